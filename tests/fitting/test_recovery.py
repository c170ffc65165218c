import math

import numpy as np
import pytest
from scipy.optimize import curve_fit

from derive import InputError, parse
from derive.fitting.recovery import MAX_SOLUTIONS, fit_log_form, fit_substitution

X = np.linspace(0.5, 6, 30)
NOISE = np.random.default_rng(5).normal(0, 0.05, 30)


def solutions(formula, y, x=X):
    return [[*found.values()] for found in fit_substitution(formula, {"x": x, "y": y}).solutions]


@pytest.mark.parametrize(
    ("formula", "y", "expected"),
    [
        ("a^2*x", 4 * X, [[2], [-2]]),
        ("a(x + b)", 2 * X + 6, [[2, 3]]),
        ("x/a + b", X * 1e-12, [[1e12, 0]]),
        ("a*sin(x + b)", 2 * np.sin(X + 1), [[2, 1], [-2, 1 - math.pi]]),
        ("a*sin(x + b)", 2 * np.cos(X), [[2, math.pi / 2], [-2, -math.pi / 2]]),
        ("a^2*sin(x + b)", 4 * np.sin(X + 3), [[2, 3], [-2, 3]]),
        ("a*(x - b)^2 + c", 3 * (X - 2) ** 2 - 1, [[3, 2, -1]]),
        ("(x - a)*(x - b)", (X - 1) * (X + 2), [[1, -2], [-2, 1]]),
        ("(a^3 - 7*a)*x", -6 * X, [[1], [2], [-3]]),
        ("(a + exp(a))*x", (2 + math.exp(2)) * X, [[2]]),
        ("(a^2 + b^2)*x + a*b", 5 * X + 2, [[1, 2], [2, 1], [-1, -2], [-2, -1]]),
        ("b*log(a*x)", 3 * np.log(2 * X), [[3, 2]]),
    ],
)
def test_every_solution_is_recovered(formula, y, expected):
    assert solutions(formula, y) == [pytest.approx(one, rel=1e-11, abs=1e-14) for one in expected]


def test_three_roots_in_any_order():
    found = solutions("(x - a)*(x - b)*(x - c)", (X - 1) * (X - 2) * (X - 4))
    assert [sorted(one) for one in found] == [pytest.approx([1, 2, 4])] * 6


def test_a_broken_condition_is_reported():
    recovery = fit_substitution("a^2*x", {"x": X, "y": -X})
    assert (recovery.params, recovery.stderr, len(recovery.broken)) == ({}, {}, 1)
    assert "do not meet" in str(recovery.notes[0])


def test_values_out_of_reach_give_no_solution():
    recovery = fit_substitution("(a^4 + a)*x", {"x": X, "y": -5 * X})
    assert recovery.solutions == []
    assert "No values" in str(recovery.notes[0])


@pytest.mark.parametrize("formula", ["a*b*x", "(a^2 + b^2)*x", "a/b*x"])
def test_a_free_parameter_is_named(formula):
    recovery = fit_substitution(formula, {"x": X, "y": X / 4})
    slope = parse(formula).expression.subs(
        [(p, recovery.params[p.name]) for p in parse(formula).parameters]
    )
    assert float(slope.as_coeff_Mul()[0]) == pytest.approx(0.25)
    assert "infinitely many" in " ".join(map(str, recovery.notes))


def test_the_solutions_listed_are_bounded():
    formula = " + ".join(f"a{k}^2*(x == {k})" for k in range(30))
    found = solutions(formula, np.full(30, 4.0), x=np.arange(30.0))
    assert len(found) == MAX_SOLUTIONS
    assert found[0] == pytest.approx([2] * 30)


def test_errors_agree_with_a_direct_fit():
    y = 2 * np.sin(X + 1) + 0.5 + NOISE
    recovery = fit_substitution("a*sin(x + b) + c", {"x": X, "y": y})
    theta, covariance = curve_fit(lambda x, a, b, c: a * np.sin(x + b) + c, X, y, [2, 1, 0.5])
    assert [*recovery.params.values()] == pytest.approx(theta, rel=1e-6)
    assert [*recovery.stderr.values()] == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-5)


def test_the_log_form_is_judged_in_the_original_units():
    price = 3 * X**1.5 * np.exp(NOISE)
    recovery = fit_log_form("price = a*size^b", {"size": X, "price": price})
    b, log_a = np.polyfit(np.log(X), np.log(price), 1)
    assert recovery.params == pytest.approx({"a": math.exp(log_a), "b": b}, rel=1e-12)
    assert recovery.rss == pytest.approx(((math.exp(log_a) * X**b - price) ** 2).sum(), rel=1e-11)


def test_the_choice_of_columns_and_categories_is_kept():
    data = {"u": X, "v": 4 * X + [1, 0] * 15, "kind": ["p", "q"] * 15}
    model = parse('a^2*x + b*(kind == "p")', columns=data, assign={"x": "u", "y": "v"})
    assert fit_substitution(model, data).params == pytest.approx({"a": 2, "b": 1})


def test_refusals():
    with pytest.raises(InputError, match=r"positive data.*row 2"):
        fit_log_form("a*x^b", {"x": [1, 2, 3], "y": [1, -1, 2]})
    with pytest.raises(InputError, match="No substitution"):
        fit_substitution("a*x^b", {"x": X, "y": X})
    with pytest.raises(InputError, match="No logarithm"):
        fit_log_form("sin(a*x)", {"x": X, "y": X})
