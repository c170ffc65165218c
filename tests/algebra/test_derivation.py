import re

import pytest
import sympy as sp

import derive
from derive.algebra import notation
from derive.algebra.cost import Convention
from derive.algebra.letters import letters
from derive.algebra.steps import walk
from derive.formula.latex import to_latex
from derive.formula.lettering import width
from tests.algebra.meaning import ACCEPTED, ROWS, Elided, World, close, random_formula

AWKWARD = [
    "a",
    "a*x",
    "a*x + b*x^2",
    "log(y) = a + b*x + x^2",
    "N*x + i + J*x^2 + alpha*x^3",
    "a*(x > 3)*log(x - 3) + b",
    "a*abs(x - c) + b*max(0, x - d)",
    "a*sqrt(max(0, x - c))",
    "floor(a)*x + b",
    "(a + b*x)/(1 + c*x)",
    "a*sigmoid(b*(x - c))",
    "(a*x)^(b*x)",
    "cbrt(a*x - 2) + log10(b*x)",
]


def statements(equation):
    if isinstance(equation, notation.Boxed | notation.Together | notation.System):
        for part in equation.args:
            yield from statements(part)
    elif equation != notation.DOTS:
        yield equation


def holds(statement, world):
    match type(statement).__name__, statement.args:
        case "Chain", sides:
            first, *others = map(world.value, sides)
            return all(close(first, other) for other in others)
        case "Update", (name, new):
            if new.has(letters(world.model).shift):
                return True
            return close(world.descended(name), world.value(new))
        case "Shape", (name, *shape):
            matrix = world.value(name)
            return [matrix.rows, matrix.cols] == [*map(world.value, shape)]
        case "GreaterThan", (chain, _):
            return holds(chain, world) and world.value(chain.args[-1]) >= 0
    # A tangent and a stop rule are no identities.
    assert isinstance(statement, notation.About | sp.Lt)
    return True


def check_every_equality(text, convention=Convention.HALF_MEAN):
    model = derive.parse(text)
    lesson = derive.explain(model, cost=convention, opened=model.parameters)
    anywhere, checked = World.around(model, convention), 0
    for number, section in enumerate(lesson.sections[1:], 2):
        at_minimum = derive.check(model).is_linear and number in (7, 8)
        world = anywhere.solved() if at_minimum else anywhere
        for step in walk(section.steps):
            for statement in (s for equation in step.equations for s in statements(equation)):
                if lesson.board.verdict.dependent and statement.has(notation.Inverse):
                    continue
                try:
                    assert holds(statement, world), to_latex(statement)
                    checked += 1
                except Elided:
                    assert len(model.parameters) > 3
    assert checked > 15


@pytest.mark.parametrize("text", [*ACCEPTED, *AWKWARD, *map(random_formula, range(12))])
def test_every_displayed_equality_holds(text):
    check_every_equality(text)


@pytest.mark.parametrize("convention", [*Convention][1:])
@pytest.mark.parametrize("text", ["a x + b", "a*x^b"])
def test_every_equality_follows_the_cost_convention(text, convention):
    check_every_equality(text, convention)


@pytest.mark.parametrize("text", ["a x + b", "log(y) = a + b*x + x^2", "a*x^b", "a*(x > 3) + b"])
@pytest.mark.parametrize("convention", [Convention.HALF_MEAN, Convention.SUM])
def test_the_cost_and_gradient_can_be_evaluated(text, convention):
    lesson = derive.explain(text, cost=convention)
    world = World.around(lesson.model, convention)
    values = {name: sp.Float(str(value)) for name, value in world.theta.items()}
    for name, column in world.data.items():
        values |= {sp.IndexedBase(name)[k]: sp.Float(str(v)) for k, v in enumerate(column, 1)}

    def evaluate(expr):
        return float(expr.subs(letters(lesson.model).n, ROWS).doit().subs(values))

    assert evaluate(lesson.cost) == pytest.approx(float(world.J), rel=1e-14)
    assert [*map(evaluate, lesson.gradient)] == pytest.approx([*map(float, world.gradient)], 1e-14)


def squeezed(latex):
    return re.sub(r"\\(left|right|displaystyle|boxed|,)|\[[\d.]+ex\]|[\s{}]", "", latex)


@pytest.mark.parametrize(
    "formula",
    [
        r"J(a, b) = \frac{1}{2N} \sum_{i=1}^N (a x_i + b - y_i)^2",
        r"\frac{\partial J}{\partial a} = \frac{1}{N} \sum_{i=1}^N (a x_i + b - y_i) x_i",
        r"\sum_{i=1}^N (a x_i + b - y_i) = 0",
        r"b = \frac{\sum y_i - a \sum x_i}{N}",
        r"a = \frac{N \sum x_i y_i - (\sum x_i) \sum y_i}{N \sum x_i^2 - (\sum x_i)^2}",
        r"X = \begin{pmatrix} x_1 & 1 \\ x_2 & 1 \\ \vdots & \vdots \\ x_N & 1 \end{pmatrix}",
        r"X^T = \begin{pmatrix} x_1 & x_2 & \cdots & x_N \\ 1 & 1 & \cdots & 1 \end{pmatrix}",
        r"F = X \Theta",
        r"J(\Theta) = \frac{1}{2N} \|X \Theta - Y\|^2",
        r"J(\Theta) = \frac{1}{2N} \sum_{i=1}^N ((X \Theta)_i - Y_i)^2",
        r"\nabla J(\Theta) = \frac{1}{N} X^T (X \Theta - Y)",
        r"X^T X \Theta = X^T Y",
        r"\Theta = (X^T X)^{-1} X^T Y",
        r"a^{(t+1)} = a^{(t)} - \alpha \frac{\partial J}{\partial a}",
        r"b \leftarrow b - \alpha \frac{1}{N} \sum_{i=1}^N (a x_i + b - y_i)",
        r"\Theta \leftarrow \Theta - \alpha \nabla J(\Theta)",
        r"\|\nabla J(\Theta)\| < \varepsilon",
        r"\frac{\mathrm{cov}(x, y)}{\mathrm{var}(x)}",
    ],
)
def test_the_line_gives_the_textbook_formulas(formula):
    assert squeezed(formula) in squeezed(derive.explain("y = a x + b").to_markdown())


@pytest.mark.parametrize("text", [*ACCEPTED, *AWKWARD])
def test_it_prints_as_people_write(text):
    markdown = derive.explain(text).to_markdown()
    assert not re.search(
        r"[-+] +-|(?<![\d.{_^])1 \\cdot|\\cdot 1(?![\d.])|\\left\(\\left\([^()]*\)\\right\)",
        markdown,
    )


def test_a_rejected_model_gets_no_matrix_form():
    lesson = derive.explain("a*x^b")
    titles = [str(section.title) for section in lesson.sections]
    assert titles[4:] == [
        "Where the matrix form breaks down",
        "Gradient descent",
        "The Jacobian and the Gauss-Newton step",
    ]
    assert "X^T" not in lesson.to_markdown()
    assert r"D^T D \Delta = -D^T R" in lesson.to_markdown()


def test_the_derivation_leaves_the_model_its_letters():
    model = derive.parse("Y = N*X + i + J*X^2 + alpha*X^3 + r*X^4")
    chosen = vars(letters(model)).values()
    assert len({*chosen}) == len(chosen)
    assert {*chosen}.isdisjoint({*model.parameters, *model.variables, model.target})
    assert r"\sum_{j=1}^{n}" in derive.explain(model).to_markdown()


def test_many_parameters_show_the_pattern_once_and_others_on_request():
    text = " + ".join(f"a{k}*x{k}" for k in range(200))
    markdown = derive.explain(text).to_markdown()
    assert markdown.count("With respect to") == 1
    assert all(rf"\partial a_{{{k}}}" in markdown for k in range(10, 200))
    assert "With respect to $a_{77}$" in derive.explain(text, opened=["a77"]).to_markdown()


def test_results_only_keeps_the_results():
    markdown = derive.explain("a x + b", every_step=False).to_markdown()
    assert "Chain rule" not in markdown
    assert r"\frac{\partial J}{\partial b} = \frac{1}{N}" in markdown
    assert "X^T Y" in markdown


def test_dependent_features_get_no_solved_formula():
    markdown = derive.explain("(a + b)*x").to_markdown()
    assert "Here it has none" in markdown
    assert "Cramer" not in markdown


@pytest.mark.parametrize("options", [{"cost": "median"}, {"lang": "xx"}, {"opened": ["z"]}])
def test_a_bad_option_is_bad_input(options):
    with pytest.raises(derive.InputError, match="choose among"):
        derive.explain("a x + b", **options)


def test_a_derivation_stays_readable_where_every_line_would_fill_a_screen():
    text = "*".join(f"(a + {k}*x)" for k in range(1, 16))
    steps = [*walk(derive.explain(text).partial("a").steps)]
    assert any("too long to show" in str(step.message) for step in steps)
    dense = "exp(" + " + ".join(f"a{k}*x{k}" for k in range(200)) + ")"
    assert len(derive.explain(dense).to_markdown()) < 200_000


def test_long_lines_are_broken():
    text = " + ".join(f"a{k}*x{k}" for k in range(30))
    for equation in derive.explain(text).to_markdown().split("$$")[1::2]:
        assert width(equation) < 90 or "pmatrix" in equation


def test_a_category_is_explained():
    model = derive.parse('price = a*size + b*(region == "north") + c')
    assert "is 1 in the rows where region is “north”" in derive.explain(model).to_markdown()


def test_a_kink_may_hold_a_branch_with_no_real_value():
    assert "arcsin" in derive.explain("min(x, asin(where(a > log(c), 3, a)))").to_markdown()


def test_the_gradient_of_branches_under_a_kink():
    a, b, x, y, n = sp.symbols("a b x y N", real=True)
    x, y = sp.IndexedBase(x), sp.IndexedBase(y)
    gradient = derive.explain("max(a*x, b*(x > 1))*(x > 2)").gradient.subs(n, 1).doit()
    assert list(gradient.subs({a: 2, b: 1, x[1]: 3, y[1]: 1})) == [15, 0]
