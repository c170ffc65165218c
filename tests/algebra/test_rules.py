import pytest
import sympy as sp

import derive
from derive.algebra.rules import derivative, differentiate, partials
from derive.formula.functions import FUNCTIONS
from tests.algebra.meaning import ACCEPTED, World, close, random_formula

OF_ONE_ARGUMENT = [
    f"{f.name}({'1 + ' * (f.name == 'arccosh')}a*x/20)" for f in FUNCTIONS if f.fewest == 1
]


@pytest.mark.parametrize("text", [*ACCEPTED, *OF_ONE_ARGUMENT, *map(random_formula, range(100))])
def test_partials_match_high_precision_differences(text):
    model = derive.parse(text)
    world = World.around(model)
    for column, slope in enumerate(partials(model)):
        assert not slope.has(sp.DiracDelta, sp.Derivative)
        assert close(world.down(slope), world.X[:, column])


@pytest.mark.parametrize("text", [*ACCEPTED, *map(random_formula, range(30))])
def test_partials_match_sympy(text):
    model = derive.parse(text)
    world = World.around(model)
    positive = {name: sp.Dummy(positive=True) for name in (*model.parameters, *model.variables)}
    back = {dummy: name for name, dummy in positive.items()}
    smooth = model.expression.replace(sp.Abs, lambda u: sp.sqrt(u**2, evaluate=False))
    for theta, slope in zip(model.parameters, partials(model), strict=True):
        expected = smooth.xreplace(positive).diff(positive[theta]).xreplace(back)
        assert close(world.down(slope), world.down(expected))


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("x^a", ["Exponent rule"]),
        ("sin(a x)", ["Chain rule", "The derivative of a times"]),
        ("a/(a + x)", ["Quotient rule", "Sum rule"]),
        ("a*exp(a)", ["Product rule", "Chain rule"]),
        ("x*(a + x)^3", ["Constant factor", "Power rule", "Sum rule"]),
        ("sqrt(a)", ["Root rule"]),
        ("abs(a)", ["An absolute value"]),
    ],
)
def test_each_step_names_its_rule(text, rules):
    model = derive.parse(text)
    sentences = [str(step.message) for step in differentiate(model.written, *model.parameters)]
    assert len(sentences) == len(rules)
    assert all(map(str.startswith, sentences, rules))


def test_a_branch_that_is_off_gives_zero_where_it_is_undefined():
    model = derive.parse("(x > 3)*sqrt(a*(x - 3))")
    (slope,), (a,), (x,) = partials(model), model.parameters, model.variables
    assert [slope.subs({a: 1, x: value}) for value in (2, 3, 7)] == [0, 0, 1]


def test_a_kink_may_hold_branches():
    model = derive.parse("min(3*floor(x^2), asin(where(a > log(c), 3, a)))")
    assert derivative(model.written, model.parameters[0]).has(sp.Piecewise)
    model = derive.parse("max(x, abs(where(x > 2, a*x, b - 3)))")
    world = World.around(model)
    assert all(close(world.down(d), world.X[:, k]) for k, d in enumerate(partials(model)))
