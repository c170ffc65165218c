import pytest
import sympy as sp

import derive
from derive.formula.latex import PALETTE, model_latex, parameter_colours, to_latex
from derive.formula.model import symbol
from tests.algebra.meaning import ACCEPTED, World, close, random_formula


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("w*x + b", "w x + b"),
        ("-1 + a*x - b*x^2", "-1 + a x - b x^{2}"),
        ("a - (b - x)", r"a - \left(b - x\right)"),
        ("a - (-x)", "a - (-x)"),
        ("a*2*x", r"a \cdot 2 x"),
        ("0.25*a + 1e-30*x", "0.25 a + 10^{-30} x"),
        ("a*(-2)^3", "a (-2)^{3}"),
        ("a*(x^2)^3", "a (x^{2})^{3}"),
        ("a*exp(-x/tau)", r"a \, \mathrm{e}^{-x/\tau}"),
        ("a*exp(x/(2*b))", r"a \, \mathrm{e}^{x/(2 b)}"),
        ("a*log10(x1)", r"a \log_{10}(x_1)"),
        ("a*sin(x)^2", r"a \sin^{2}(x)"),
        ("Vmax*x/(Km + x)", r"\frac{\text{Vmax} \, x}{\text{Km} + x}"),
        ("a*(x > 3)", r"a \, \mathbf{1}_{\{x > 3\}}"),
    ],
)
def test_a_formula_is_printed_as_typed(text, latex):
    assert model_latex(derive.parse(text), coloured=False) == f"y = {latex}"


@pytest.mark.parametrize("text", [*ACCEPTED, *map(random_formula, range(60))])
def test_printed_latex_reads_back_as_the_same_function(text):
    model = derive.parse(text)
    latex = to_latex(model.written).replace(r"\allowbreak", "")
    latex = latex.replace(r"\left.", "").replace(r"\right\}", "")
    if r"\mathbf{1}" in latex:
        latex = latex.replace(r"\mathbf{1}_{\{", "(").replace(r"\}}", ")")
    again = derive.parse(latex)
    world = World.around(model)
    by_letters = {to_latex(name): name for name in (*model.parameters, *model.variables)}
    renamed = {name: by_letters[to_latex(name)] for name in again.expression.free_symbols}
    assert close(world.down(again.expression.xreplace(renamed)), world.down(model.expression))


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("sidebar", r"\text{sidebar}"),
        ("theta_0", r"\theta_0"),
        ("λ", r"\lambda"),
        ("x12", "x_{12}"),
        ("price%", r"\text{price\%}"),
        ("$a_b$\n", r"\text{\textdollar{}a\_b\textdollar{} }"),
        (r"\input{x}", r"\text{\textbackslash{}input\{x\}}"),
    ],
)
def test_a_name_stays_a_name(name, latex):
    assert to_latex(symbol(name)) == latex


def test_the_row_comes_before_a_variable_s_own_index():
    assert to_latex(sp.IndexedBase(symbol("x1"))[symbol("i")] ** 2) == "x_{i,1}^{2}"


def test_numbers_follow_the_language_and_keep_their_digits():
    assert to_latex(sp.Rational(5, 2), lang="fr") == "2{,}5"
    assert to_latex(sp.Float("2.50", 3)) == "2.50"
    assert to_latex(sp.Float(0.1)) == "0.1"
    assert to_latex(sp.Float("-1.20e-7", 3), lang="fr") == r"-1{,}20 \times 10^{-7}"
    assert to_latex(sp.Rational(-1, 3)) == r"-\frac{1}{3}"


def test_a_term_can_be_highlighted():
    model = derive.parse("c + a*x^b")
    latex = model_latex(model, coloured=False, highlight=model.written.args[1])
    assert latex == r"y = c + \boxed{a x^{b}}"


def test_each_parameter_has_its_colour():
    model = derive.parse("a x + b")
    assert [*parameter_colours(model).values()] == [*PALETTE[:2]]
    assert rf"\textcolor{{{PALETTE[1]}}}{{b}}" in model_latex(model)


@pytest.mark.parametrize("colour", PALETTE)
def test_a_colour_is_legible_on_both_themes_and_is_not_green(colour):
    red, green, blue = (((c / 255 + 0.055) / 1.055) ** 2.4 for c in bytes.fromhex(colour[1:]))
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05
    assert min(1.05 / luminance, luminance / 0.056) > 3.5
    assert green < max(red, blue)
