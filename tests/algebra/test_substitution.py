import random

import pytest
import sympy as sp

from derive import check, parse
from derive.algebra.verdict.remarks import as_text
from derive.messages import say
from tests.algebra import formulas


def shown(relations):
    return [as_text(say("{relation}", relation=relation)) for relation in relations]


def assert_same_function(change):
    """The new model, with its definitions put in, is the old one or its logarithm."""
    original, rng = change.original, random.Random(0)
    point = {s: sp.Rational(rng.randint(11, 29), 10) for s in original.parameters}
    point |= {s: sp.Rational(7, 5) for s in original.variables}
    new = change.model.expression.xreplace(change.definitions).xreplace(point)
    old = change.model.response.xreplace({original.response: original.expression.xreplace(point)})
    assert complex(new.evalf(30)) == pytest.approx(complex(old.evalf(30)), rel=1e-13, abs=1e-20)
    assert check(change.model).is_linear
    again = parse(change.model.text, parameters=change.model.parameters)
    assert complex(
        (again.expression - change.model.expression).evalf(
            subs=point | {name: sp.Rational(3, 7) for name in again.parameters}
        )
    ) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("text", "equations", "conditions"),
    [
        ("a1^2*x1", ["b1 = a1^2"], ["b1 ≥ 0"]),
        ("a(x + b)", ["c1 = a*b"], ["a ≠ 0"]),
        ("x/a + b", ["c1 = 1/a"], ["c1 ≠ 0"]),
        ("a*sin(x + b)", ["c1 = a*cos(b)", "c2 = a*sin(b)"], []),
        ("exp(a + x)", ["b1 = exp(a)"], ["b1 > 0"]),
        ("(a^2 + a)*x", ["b1 = a + a^2"], ["b1 ≥ -0.25"]),
        ("a^2*x + (a^2 + 1)*x^2", ["b1 = a^2"], ["b1 ≥ 0"]),
        ("(x - a)*(x - b)", ["c1 = -a - b", "c2 = a*b"], ["c1^2 - 4*c2 ≥ 0"]),
        ("b*log(a*x)", ["c1 = b*log(a)"], ["b ≠ 0"]),
        ("max(a, 1000)*x", ["b1 = max(1000, a)"], ["b1 ≥ 1000"]),
        ("tanh(a)*x", ["b1 = tanh(a)"], ["b1 > -1", "b1 < 1"]),
        ("a^2*b^2*x", ["c1 = a^2*b^2"], ["c1 ≥ 0"]),
        ("b*where(x < 3, a*x, 1)", ["c1 = a*b"], ["b ≠ 0"]),
    ],
)
def test_substitutions(text, equations, conditions):
    substitution = check(text).substitution
    assert (shown(substitution.equations), shown(substitution.conditions)) == (
        equations,
        conditions,
    )
    assert_same_function(substitution)


@pytest.mark.parametrize(
    "text",
    [
        *("a1^2*x1 + a1", "(a*x + b)^2", "a*(x + b)^3", "sin(x + b)", "a*b*x + (a*b)^2"),
        *("floor(a)*x", "(a > 0)*x", "a*x/(b + x)", "a*x^b + c", "a*x + b"),
    ],
)
def test_no_substitution_where_the_functions_cannot_vary_freely(text):
    assert check(text).substitution is check(text).log_form is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a*x^b", "log(y) = c1 + b*log(x)"),
        ("a*exp(b*x)", "log(y) = c1 + b*x"),
        ("a*b^x", "log(y) = c1 + c2*x"),
        ("exp(a*x + b)", "log(y) = a*x + b"),
        ("f(t) = A*exp(-t/tau)", "log(y) = b1 - b2*t"),
        ("a*x1^b*x2^c", "log(y) = d1 + b*log(x1) + c*log(x2)"),
        ("a*exp(-(x - m)^2/s)", "log(y) = b1 + 2*b2*x - b3*x^2"),
    ],
)
def test_log_forms(text, expected):
    form = check(text).log_form
    assert form.model.text == expected
    assert "positive data" in str(form.caveat)
    assert_same_function(form)


def test_random_substitutions_keep_the_function():
    rng, found = random.Random(2), 0
    for _ in range(40):
        gs = [formulas.tree(rng, 1, ("a", "b", "c")) for _ in range(2)]
        shift = rng.choice(["x", "(x + c)", "sin(x + c)", "exp(x - c)", "(x - c)**2"])
        if substitution := check(f"({gs[0]})*{shift} + ({gs[1]})*x**3").substitution:
            assert_same_function(substitution)
            found += 1
    assert found > 10
