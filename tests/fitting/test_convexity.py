import numpy as np
import pytest

import derive
from derive.data.reader import as_table
from derive.fitting.descent.convexity import witness
from derive.fitting.nonlinear.fit import nonlinear_problem
from derive.fitting.observations import observe

X = np.linspace(0.5, 6, 30)


def problem_of(formula, y, x=X):
    model = derive.parse(formula)
    return nonlinear_problem(model, observe(model, as_table({"x": x, "y": y})))


@pytest.mark.parametrize(
    ("formula", "f", "centre", "low", "high"),
    [
        ("sin(a*x)", lambda a: np.sin(a * X), [2], [0], [6]),
        ("a*x^b", lambda a, b: a * X**b, [2, 1.5], [0, 0], [5, 3]),
        ("a*(x > c)", lambda a, c: a * (c < X), [2, 3], [0, 0], [4, 6]),
        ("sqrt(x - c)", lambda c: np.sqrt(X - c), [0], [-400], [50]),
    ],
)
def test_the_chord_really_passes_below_the_cost(formula, f, centre, low, high):
    y = f(*centre) + (formula == "sqrt(x - c)") * -3
    found = witness(problem_of(formula, y), centre, range(len(centre)), low, high)
    points = found.first, (found.first + found.second) / 2, found.second
    costs = [np.mean((f(*theta) - y) ** 2) / 2 for theta in points]
    assert found.costs == pytest.approx(costs) and costs[1] > (costs[0] + costs[2]) / 2
    assert np.all((np.array(points) >= low) & (np.array(points) <= high))
    assert "not convex" in str(found.message)


def test_a_convex_cost_has_no_witness():
    assert witness(problem_of("a*x + b", np.sin(X)), [0, 0], (0, 1), [-5, -5], [5, 5]) is None
    assert witness(problem_of("exp(a*x)", 0 * X), [0], (0,), [-3], [3]) is None
    assert witness(problem_of("a*x^b", X), [1, 1], (0,), [-3], [3]) is None


@pytest.mark.parametrize("width", [1e-15, 1e-13, 1e-10])
def test_rounding_is_no_witness(width):
    problem, centre = problem_of("a*x + b", X / 3, X + 1e9), np.array([1 / 3, -1e9 / 3])
    assert witness(problem, centre, (0, 1), centre * (1 - width), centre * (1 + width)) is None


def test_an_undefined_cost_is_no_witness():
    assert witness(problem_of("sqrt(a^2 - 1)*x", -X), [2], (0,), [-1.01], [1.01]) is None
