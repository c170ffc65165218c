"""The nonlinear solver on bare arrays, with no formula to give it hints."""

import numpy as np
import pytest
from scipy.optimize import least_squares, lsq_linear

from solvers import LevenbergMarquardt, LinearProblem, NonlinearProblem, ProblemError
from solvers.nonlinear.problem import BLOCK
from solvers.nonlinear.projection import project, triangle
from solvers.nonlinear.search import starts

TRUTH = np.array([3.0, 0.7, 1.0])


def decay(inputs, theta, wanted):
    (x,), (a, b, c) = inputs, theta
    with np.errstate(all="ignore"):
        fall = np.exp(-b * x)
        partials = [fall, -a * x * fall, 1.0]
        return [a * fall + c, *(partials[j] for j in wanted)]


def problem_of(rows=50, noise=0.05, **options):
    x = np.linspace(0, 6, rows)
    y = decay([x], TRUTH, ())[0] + np.random.default_rng(0).normal(0, noise, rows)
    return NonlinearProblem(decay, (x,), y, 3, **options)


def by_scipy(problem, start=TRUTH, **options):
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15}
    return least_squares(problem.residuals, start, **tight, **options)


@pytest.mark.parametrize("linear", [(), (0,), (0, 2)])
@pytest.mark.parametrize("rows", [50, 3000, 3 * BLOCK + 5])
def test_agrees_with_scipy_however_much_is_known_to_be_linear(linear, rows):
    problem = problem_of(rows, linear=linear)
    solution, reference = LevenbergMarquardt().solve(problem), by_scipy(problem, jac="3-point")
    assert solution.status == "converged"
    assert solution.theta == pytest.approx(reference.x, rel=1e-8)
    assert solution.cost == pytest.approx(reference.cost / rows, rel=1e-11)
    covariance = solution.covariance_factor @ solution.covariance_factor.T
    assert covariance == pytest.approx(np.linalg.inv(reference.jac.T @ reference.jac), rel=1e-6)


def test_a_planted_answer_comes_back_to_rounding():
    solution = LevenbergMarquardt().solve(problem_of(noise=0, linear=(0, 2)))
    assert solution.theta == pytest.approx(TRUTH, rel=1e-13)


@pytest.mark.parametrize("seed", range(12))
def test_bounds_give_the_constrained_minimum(seed):
    rng = np.random.default_rng(seed)
    low = TRUTH * rng.uniform(0.3, 1.3, 3)
    high = low + TRUTH * rng.uniform(0.1, 1, 3)
    problem = problem_of(linear=(0, 2), bounds=dict(enumerate(zip(low, high, strict=True))))
    solution = LevenbergMarquardt().solve(problem)
    assert solution.status == "converged"
    reference = by_scipy(problem, (low + high) / 2, bounds=(low, high))
    assert solution.theta == pytest.approx(reference.x, rel=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_bounded_linear_parameters_match_bounded_least_squares(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, 5)) + 3 * rng.normal(size=(30, 1)), 3 * rng.normal(size=30)

    def line(inputs, theta, wanted):
        return [
            sum(t * x for t, x in zip(theta, inputs, strict=True)),
            *(inputs[j] for j in wanted),
        ]

    limits = dict.fromkeys(range(5), (-0.1, 0.2))
    problem = NonlinearProblem(line, tuple(X.T), y, 5, linear=tuple(range(5)), bounds=limits)
    reference = lsq_linear(X, y, (-0.1, 0.2), method="bvls").x
    assert LevenbergMarquardt().solve(problem).theta == pytest.approx(reference, abs=1e-10)


def test_projection_solves_the_linear_parameters_of_each_start():
    problem = problem_of(linear=(0, 2))
    thetas, rss = project(problem, np.array([[0, 0.2, 0], [9, 2.0, 9], [0, 0, 0], [0, -1e6, 0.0]]))
    for theta, total in zip(thetas[:3], rss, strict=False):
        X = problem.jacobian(theta)[:, [0, 2]]
        assert theta[[0, 2]] == pytest.approx(np.linalg.lstsq(X, problem.y)[0])
        assert total == pytest.approx(problem.rss(theta))
    assert rss[3] == np.inf


@pytest.mark.parametrize("noise", [0.05, 1e-9])
def test_a_tall_triangle_keeps_even_a_tiny_residual(noise):
    problem = problem_of(2 * BLOCK + 1, noise)
    (upper,) = triangle(problem, np.array([[0, 0.7, 0]]), (0, 2))
    X = problem.jacobian(TRUTH)[:, [0, 2]]
    assert upper[-1, -1] ** 2 == pytest.approx(np.linalg.lstsq(X, problem.y)[1][0], rel=1e-6)


def test_the_cost_takes_any_stack_and_is_infinite_where_undefined():
    problem = problem_of(factor=1.0)
    costs = problem.cost([[TRUTH, [1, -1e6, 0]], [[0, 0, 0], [np.nan, 0, 0]]])
    assert costs[0, 0] == pytest.approx(np.sum(problem.residuals(TRUTH) ** 2))
    assert costs[1, 0] == pytest.approx(problem.y @ problem.y)
    assert list(costs[:, 1]) == [np.inf, np.inf]


def test_the_work_is_bounded_and_progress_only_rises():
    calls, seen = [], []

    def counted(inputs, theta, wanted):
        calls.append(np.size(theta[0]) * len(inputs[0]))
        return decay(inputs, theta, wanted)

    x = np.linspace(0, 6, 200)
    LevenbergMarquardt().solve(NonlinearProblem(counted, (x,), np.sin(9 * x), 3), None, seen.append)
    assert sum(calls) < 2e7
    assert seen == sorted(seen) and seen[0] > 0 and seen[-1] == 1


def test_starts_are_seeded_and_defined():
    problem = problem_of(linear=(0, 2))
    assert np.isfinite(problem.cost(starts(problem, 5))).all()
    assert np.array_equal(starts(problem, 5), starts(problem, 5))
    assert not np.array_equal(starts(problem, 5), starts(problem, 5, seed=1))


def test_running_out_of_steps_is_a_status():
    solver = LevenbergMarquardt(max_steps=1, search=False)
    assert solver.solve(problem_of(), [1, 9, 0]).status == "max_steps"


def test_a_linear_problem_takes_one_exact_step():
    solution = LevenbergMarquardt().solve(LinearProblem([[1, 1], [2, 1], [3, 1]], [5, 8, 11]))
    assert list(solution.theta) == [3, 2]


def test_bad_settings_and_starts_are_refused():
    with pytest.raises(ProblemError, match="max_steps"):
        LevenbergMarquardt(max_steps=-1)
    with pytest.raises(ProblemError, match="3 values"):
        LevenbergMarquardt().solve(problem_of(), [1, 2])
    with pytest.raises(ProblemError, match="undefined"):
        LevenbergMarquardt(search=False).solve(problem_of(), [1, -1e6, 0])
