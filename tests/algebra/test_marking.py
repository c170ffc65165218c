from random import Random

import pytest
import sympy as sp

from derive import InputError, check_derivative, explain, parse
from derive.algebra.marking.derivative import hints
from derive.fitting.teaching.exercises import quiz
from derive.formula.text import to_text

RIGHT = r"""
1/N*sum((a*x + b - y)*x)
\frac{\partial J}{\partial a} = \frac{1}{N}\sum_{i=1}^{N} (a x_i + b - y_i) x_i
∂J/∂a = 1/N Σ xᵢ(axᵢ+b−yᵢ)
dJ/da = -1/n sum_{i=1}^n x_i (y_i - a x_i - b)
2/(2N) * sum(x*(a*x+b-y))
(1/2N) Σ 2(ax+b-y)x
\frac1{2m}\sum_{i=1}^m 2(h_\theta(x^{(i)}) - y^{(i)})x^{(i)}
\frac1N(a\sum x_i^2+b\sum x_i-\sum x_iy_i)
sum((a*x+b-y)*x/N)
np.mean((a*x+b-y)*x)
a\overline{x^2}+b\bar{x}-\overline{xy}
\frac{1}{N}\sum_j (\hat{y} - y_j) x_j
1/N Σ r_i x_i
\frac1N \sum x_ir_i
\frac1N \sum_{i=1}^N -x_i(y_i - ax_i - b)
J'(a) = (aΣxi² + bΣxi − Σxiyi)/n
\frac1N\sum_{j=1}^{N} (ax^{(j)}+b-y^{(j)})x^{(j)}
1/n somme((aX_i + b - Y_i)X_i)
np.sum((hθ(x) - y)*x)/len(x)
Sum((a*x[i] + b - y[i])*x[i], (i, 1, N))/N
"""


@pytest.mark.parametrize("answer", RIGHT.strip().splitlines())
def test_any_equivalent_form_is_right(answer):
    mark = check_derivative("a*x + b", "a", answer)
    assert mark.correct
    assert not mark.hint


@pytest.mark.parametrize(
    ("model", "theta", "answer", "diagnosis"),
    [
        ("ax + b", "a", "1/N*sum((y - ax - b)*x)", "sign"),
        ("ax + b", "a", "1/(2N)*sum(r*x)", "2 is lost"),
        ("ax + b", "a", "2/N*sum(r*x)", "2 too many"),
        ("ax + b", "a", "sum(r*x)", "1/N is lost"),
        ("ax + b", "a", "1/2*sum(r*x)", "factor"),
        ("ax + b", "a", "2/N*sum(r)", "inner derivative is missing"),
        ("ax + b", "b", "1/N*sum(r*x)", "wrong parameter"),
        ("ax + b", "a", "1/N*sum(r)*sum(x)", "product of sums"),
        ("ax + b", "a", "1/N*sum(r)*x", "inside the sum"),
        ("ax + b", "a", "1/N*r*x", "sum over the rows is missing"),
        ("ax + b", "a", "1/N*sum(r*a)", "differentiates in x"),
        ("ax + b", "a", "1/N*sum(r^2*x)", "still squared"),
        ("ax + b", "a", "1/N*sum(r*u)", "has no u"),
        ("ax + b", "a", "1/N*sum(r*abs(x))", "not the derivative"),
        ("ax + b", "a", "1/N*sum(r*x) + 1e-30", "not the derivative"),
        ("ax + b", "a", "(a*sum(x)^2 + b*sum(x) - sum(x*y))/N", "not the derivative"),
        ("ax + b", "b", "(a*sum(x) + b - sum(y))/N", "not the derivative"),
        ("ax + b", "a", "-1/N*sum((y - ax + b)*x)", "each of its terms"),
        ("a x^b", "b", "1/N*sum(r*x^b*ln(x))", "lost its factor a"),
        ("a exp(-b x)", "b", "1/N*sum(r*a*x*exp(-b x))", "a minus of its own"),
        ("a x^b", "b", "1/N*sum(r*a*b*x^(b - 1))", "b is in the exponent"),
        ("a sin(b x)", "b", "1/N*sum(r*a*cos(b x))", "also differentiates b*x"),
        ("a exp(-a x)", "a", "-1/N*sum(r*x*exp(-a x))", "(u v)′"),
        ("a (x > 1000)", "a", "1/N*sum(r*(x >= 1000))", "not the derivative"),
        ("a (x > 3) ln(x - 3) + b", "a", "1/N*sum(r*ln(x - 3))", "threshold is missing"),
        ("a exp(-(x - 500)^2)", "a", "0", "not the derivative"),
    ],
)
def test_a_wrong_answer_is_diagnosed(model, theta, answer, diagnosis):
    mark = check_derivative(model, theta, answer)
    assert not mark.correct
    assert diagnosis in mark.hint


@pytest.mark.parametrize(
    ("model", "theta", "answer"),
    [
        ("ax + b", "b", "(a*sum(x) + N*b - sum(y))/N"),
        ("a max(0, x - c)", "c", "-a/N*sum(r*(x >= c))"),
        ("a |x - c|", "c", "-a/N*sum(r*(x - c)/|x - c|)"),
        ("a sin(b t)", "b", "1/N Σ (asin(bti) - yi) a ti cos(bti)"),
        ("N exp(-x/m)", "N", "1/n*sum(r*exp(-x/m))"),
        ("ln y = θ₀ + θ₁x₁", "θ_1", "1/m*sum((θ0 + θ1*x1 - ln y)*x_{i1})"),
        ('a + b*(side == "n")', "b", '1/N*sum((a + b - y)*(side == "n"))'),
    ],
)
def test_right_answers_for_other_models(model, theta, answer):
    assert check_derivative(model, theta, answer).correct


def test_the_cost_convention_is_followed():
    factors = {"half_mean": "1/N", "mean": "2/N", "half_sum": "1", "sum": "2"}
    for cost in factors:
        marks = {
            k: check_derivative("ax", "a", f"{f}*sum(r*x)", cost=cost) for k, f in factors.items()
        }
        assert [name for name, mark in marks.items() if mark.correct] == [cost]


@pytest.mark.parametrize("seed", range(12))
def test_sympys_derivative_is_right_and_a_nudged_one_is_not(seed):
    model = quiz(seed).model
    theta = Random(seed).choice(model.parameters)
    term = to_text(sp.diff((model.expression - model.target) ** 2 / 2, theta))
    assert check_derivative(model, theta, f"sum({term})/N").correct
    assert not check_derivative(model, theta, f"sum({term} + y/1e9)/N").correct


@pytest.mark.parametrize(
    ("theta", "answer"), [("c", "0"), ("a", ""), ("a", "sum("), ("a", r"\sum_{i=0}^N r x")]
)
def test_bad_input(theta, answer):
    with pytest.raises(InputError):
        check_derivative("ax + b", theta, answer)


def test_hints_are_the_derivations_own_steps():
    model = parse("a*exp(b*x)")
    steps, whole = hints(model, "b"), explain(model).partial("b")
    assert (steps[0], steps[-1]) == (whole.steps[0], whole.steps[-1])
    assert len(steps) > len(whole.steps)
