import mpmath
import numpy as np
import pytest

import derive
import solvers
from derive.algebra.printing.markdown import Style, markdown
from derive.fitting.teaching.worked import evaluate_at, worked
from derive.formula.evaluation import evaluated

SMALL = {"x": [1, 2, 4], "y": [2, 3, 7]}


def text(steps):
    return markdown(steps, Style(line=999)).replace(r"\displaystyle ", "").replace("[2.4ex]", "")


def numbers(equation):
    """The last side of an equation, as an array."""
    side = equation.args[-1]
    side = side.args[0] if type(side).__name__ == "Rounded" else side
    if type(side).__name__ != "Grid":
        return float(evaluated(side))
    return np.array([[float(evaluated(cell)) for cell in row] for row in side.args]).squeeze()


def test_a_small_table_of_integers_is_worked_in_fractions():
    written = text(worked(derive.fit("a x + b", SMALL)).steps)
    assert r"\Sigma & 7 & 12 & 21 & 36" in written
    assert r"X^T X = \begin{pmatrix} 21 & 7 \\ 7 & 3 \end{pmatrix}" in written
    assert r"\frac{3}{14} & -\frac{1}{2} \\ -\frac{1}{2} & \frac{3}{2}" in written
    assert r"\begin{pmatrix} \frac{12}{7} \\ 0 \end{pmatrix}" in written
    assert r"a = \frac{3 \cdot 36 - 7 \cdot 12}{3 \cdot 21 - 7^{2}} = \frac{12}{7}" in written
    assert r"\approx" not in written


@pytest.mark.parametrize("rows", [9, 40_000])
@pytest.mark.parametrize(("cost", "factor"), [("half_mean", lambda n: 1 / n), ("sum", lambda n: 2)])
def test_the_numbers_are_those_of_the_textbook_formulas(rows, cost, factor):
    rng = np.random.default_rng(1)
    x, y = rng.uniform(1, 5, rows), rng.uniform(1, 9, rows)
    X, Y = np.c_[np.ones(rows), np.sqrt(x), x], np.log(y) - x**2
    fit = derive.fit("log(y) = a + b*sqrt(x) + c*x + x^2", {"x": x, "y": y}, cost=cost)
    _, _, normal, inverse, theta, gradient, moved, costs = worked(fit, cost).steps
    gram, moments = normal.equations[0].args
    assert numbers(gram) == pytest.approx(X.T @ X, rel=1e-5)
    assert numbers(moments) == pytest.approx(X.T @ Y, rel=1e-5)
    assert numbers(*inverse.equations) == pytest.approx(np.linalg.inv(X.T @ X), rel=1e-5)
    assert numbers(*theta.equations) == pytest.approx(np.linalg.lstsq(X, Y)[0], rel=1e-5)
    assert numbers(*gradient.equations) == pytest.approx(-factor(rows) * X.T @ Y, rel=1e-5)
    rate = numbers(dict(moved.message.values)["rate"])
    assert numbers(*moved.equations) == pytest.approx(rate * factor(rows) * X.T @ Y, rel=1e-5)
    before, after = map(numbers, costs.equations[0].args)
    assert after < before == pytest.approx(factor(rows) / 2 * Y @ Y, rel=1e-5)


def test_the_cost_and_gradient_at_typed_values_are_exact():
    written = text(evaluate_at("a x + b", SMALL, {"a": 1.5, "b": 0.1}))
    assert r"= \frac{49}{300}" in written
    assert r"\begin{pmatrix} -\frac{19}{15} \\ -\frac{2}{5} \end{pmatrix}" in written


def test_a_rejected_model_is_evaluated_too():
    data = {"x": [0, 1, 2, 3], "y": [0.1, 2, 5, 11]}

    def cost(a, b):
        return sum((a * x**b - y) ** 2 for x, y in zip(*data.values(), strict=True)) / 4

    J, gradient = evaluate_at("a*x^b", data, {"a": 2, "b": 1.5}, "mean")[1].equations
    slopes = [float(mpmath.diff(cost, (2, 1.5), order)) for order in ((1, 0), (0, 1))]
    assert numbers(J) == pytest.approx(cost(2, 1.5), rel=1e-5)
    assert numbers(gradient) == pytest.approx(slopes, rel=1e-5)
    fit = derive.fit("a*x^b", data, solver=solvers.LevenbergMarquardt())
    assert abs(numbers(worked(fit).steps[1].equations[1])).max() < 1e-8


def test_a_singular_matrix_is_not_inverted():
    written = text(worked(derive.fit("(a + b)*x", SMALL)).steps)
    assert "has no inverse" in written
    assert "^{-1}" not in written


def test_many_parameters_are_abridged():
    rng = np.random.default_rng(2)
    data = {f"x{k}": rng.normal(size=90) for k in range(40)} | {"y": rng.normal(size=90)}
    fit = derive.fit(" + ".join(f"a{k}*x{k}" for k in range(40)), data)
    assert len(text(worked(fit).steps)) < 5000


@pytest.mark.parametrize("theta", [{"a": 1}, {"a": 1, "b": np.nan}, {"a": -1, "b": 0}])
def test_unusable_values_are_bad_input(theta):
    with pytest.raises(derive.InputError):
        evaluate_at("sqrt(a*x) + b", SMALL, theta)


def test_a_descent_that_stopped_short_is_not_shown_as_the_solution():
    data = {"x": [1.5, 2, 4], "y": [2, 3, 7]}
    short = derive.fit("a x + b", data, solver=solvers.GradientDescent(0.001, max_steps=1))
    assert worked(short) == worked(derive.fit("a x + b", data))


def test_an_undefined_feature_and_a_huge_value_are_bad_input():
    with pytest.raises(derive.InputError, match="no finite value on row"):
        evaluate_at("a*log(x - 2)", SMALL, {"a": 1})
    with pytest.raises(derive.InputError, match="too large"):
        evaluate_at("a*x", SMALL, {"a": 1e300})
