import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from solvers import (
    Bowl,
    GradientDescent,
    LinearProblem,
    NonlinearProblem,
    ProblemError,
    Status,
)
from tests.exact import least_squares, worst_digits

SIZES = np.arange(1000, 3000, 250.0)
PRICES = np.array([205, 232.5, 270, 317.5, 355, 382.5, 420, 467.5]) * 1000
HOUSES = LinearProblem(np.column_stack([SIZES, np.ones(8)]), PRICES)


def polynomial(x, degree, seed=0):
    noise = np.random.default_rng(seed).normal(size=len(x))
    return np.vander(x, degree + 1), np.sin(np.linspace(0, 4, len(x))) + 0.1 * noise


def decay(x, theta, wanted):
    curve = np.exp(-theta[1] * x[0])
    return [theta[0] * curve, *([curve, -theta[0] * x[0] * curve][j] for j in wanted)]


TIMES = np.linspace(0, 4, 30)
DECAY = NonlinearProblem(decay, (TIMES,), 3 * np.exp(-0.7 * TIMES), 2)


@pytest.mark.parametrize("p", [3, 600])
@pytest.mark.parametrize("rule", ["plain", "momentum", "adam"])
def test_a_given_rate_makes_the_textbook_iterates(rule, p):
    rng = np.random.default_rng(0)
    X, y, theta = rng.normal(size=(50, p)) + 0.1, 9 * rng.normal(size=50), rng.normal(size=p)
    solver = GradientDescent(0.02, max_steps=40, tolerance=0, scale=False, rule=rule)
    history = solver.solve(LinearProblem(X, y), theta).history
    m = v = 0
    for step in range(41):
        assert history.thetas[step] == pytest.approx(theta, rel=1e-9)
        assert history.costs[step] == pytest.approx(np.mean((X @ theta - y) ** 2) / 2, rel=1e-9)
        direction = g = X.T @ (X @ theta - y) / 50
        if rule == "momentum":
            direction = m = 0.9 * m + g
        if rule == "adam":
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            direction = (
                m / (1 - 0.9 ** (step + 1)) / ((v / (1 - 0.999 ** (step + 1))) ** 0.5 + 1e-8)
            )
        theta = theta - 0.02 * direction


@pytest.mark.parametrize("intercept", [True, False])
def test_scaling_is_descent_on_standardised_features(intercept):
    rng = np.random.default_rng(1)
    X, y = rng.normal(5, 2, (30, 2)) * [1e3, 1e-2], rng.normal(size=30)
    Z = X / np.sqrt(np.mean(X**2, axis=0))
    if intercept:
        Z = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(30)])
        X = np.column_stack([X, np.full(30, -2.0)])
    scaled = GradientDescent(0.3, 20, 0).solve(LinearProblem(X, y))
    plain = GradientDescent(0.3, 20, 0, scale=False).solve(LinearProblem(Z, y)).history
    history = scaled.history
    assert history.moving == pytest.approx(plain.thetas)
    assert history.thetas @ X.T == pytest.approx(plain.thetas @ Z.T)
    assert history.gradients == pytest.approx((history.thetas @ X.T - y) @ X / 30)
    assert scaled.descent.curvature.hessian == pytest.approx(Z.T @ Z / 30)


@pytest.mark.parametrize("rule", ["plain", "momentum"])
@pytest.mark.parametrize(
    ("x", "degree"),
    [
        (SIZES, 1),
        (SIZES * 1e140, 1),
        (SIZES * 1e-70, 2),
        (1.7e9 + 60 * np.arange(12), 1),
        (np.linspace(1, 10, 40), 3),
        (np.arange(2000.0, 2021), 3),
        (np.arange(21.0), 5),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-150, 1e150])
def test_defaults_converge_on_raw_data(x, degree, rule, unit):
    X, y = polynomial(x, degree)
    solution = GradientDescent(rule=rule).solve(LinearProblem(X, y * unit))
    assert solution.status is Status.CONVERGED
    assert worst_digits(solution.theta, least_squares(X, y * unit).theta) >= 7.5


@pytest.mark.parametrize("rule", ["plain", "momentum", "adam"])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("degree", [1, 4, 9])
def test_converged_is_never_said_of_a_wrong_answer(rule, scale, degree):
    X, y = polynomial(np.linspace(3, 9, 30), degree)
    solution = GradientDescent(rule=rule, scale=scale, max_steps=1500).solve(LinearProblem(X, y))
    digits = worst_digits(solution.theta, least_squares(X, y).theta)
    assert digits >= 7.5 if solution.status is Status.CONVERGED else digits < 8.1
    assert solution.status in (Status.CONVERGED, Status.MAX_STEPS)


def test_converged_covers_the_fitted_values_when_parameters_cancel():
    X, y = polynomial(1.7e9 + np.arange(12), 1)
    best = least_squares(X, y).theta
    solution = GradientDescent(0.5).solve(LinearProblem(X, y), best * [1 + 5e-9, 1])
    assert solution.status is Status.CONVERGED
    assert X @ solution.theta == pytest.approx(X @ best, abs=1e-6)


def test_many_parameters_with_a_column_far_from_zero():
    rng = np.random.default_rng(5)
    X, y = rng.normal(size=(1500, 520)), rng.normal(size=1500)
    X[:, 0] = 1
    slopes = np.linalg.lstsq(X, y)[0][1:]
    X[:, 1] += 1e6
    solution = GradientDescent(rule="momentum").solve(LinearProblem(X, y))
    assert solution.status is Status.CONVERGED
    assert solution.theta[1:] == pytest.approx(slopes, abs=1e-8)


def test_a_huge_sparse_matrix_is_multiplied_in_halves(monkeypatch):
    monkeypatch.setattr("solvers.descent.matrix_free.HUGE", 1000)
    rng = np.random.default_rng(6)
    X, theta = sparse.random_array((4001, 900), density=0.01, rng=rng), rng.normal(size=900)
    solution = GradientDescent(rule="momentum").solve(LinearProblem(X, X @ theta))
    assert solution.status is Status.CONVERGED
    assert solution.theta == pytest.approx(theta, abs=1e-4)


def test_tiny_steps_are_not_convergence():
    solution = GradientDescent(1e-7, scale=False).solve(HOUSES)
    assert (solution.status, solution.steps) == ("max_steps", 10_000)
    assert solution.theta == pytest.approx([174.39, 4.35], abs=0.005)
    assert (
        GradientDescent(1e-7, scale=False, tolerance=1e4).solve(HOUSES).status == "small_gradient"
    )


@pytest.mark.parametrize("rate", [5.3e-7, 0.1, 1e100, 1e308])
def test_divergence_is_caught_and_gives_the_stable_rate(rate):
    solution = GradientDescent(rate, scale=False).solve(HOUSES)
    assert solution.status is Status.DIVERGED and solution.steps < 250
    assert solution.descent.stable_rate == pytest.approx(5.20325e-7, rel=1e-5)
    assert np.isfinite(solution.history.costs).all() and np.isfinite(solution.theta).all()
    assert solution.steps >= 8 or rate > 1


@pytest.mark.parametrize("rule", ["plain", "momentum"])
def test_the_stable_rate_is_the_edge(rule):
    edge = GradientDescent(0.1, 0, rule=rule).solve(HOUSES).descent.stable_rate
    assert GradientDescent(0.99 * edge, rule=rule).solve(HOUSES).status == "converged"
    assert GradientDescent(1.01 * edge, rule=rule).solve(HOUSES).status == "diverged"


def test_the_cost_keeps_its_digits_near_the_minimum():
    X = np.column_stack([np.arange(10.0), np.ones(10)])
    costs = GradientDescent(0.5, 30, 0).solve(LinearProblem(X, X @ [3, 2e3])).history.costs
    assert costs[1:] / costs[:-1] == pytest.approx(0.25, rel=1e-5)


def test_dependent_columns_converge_to_a_best_fit():
    X = np.array([[1, 1, 0, 0]] * 3 + [[1, 0, 1, 0]] * 3)
    solution = GradientDescent().solve(LinearProblem(X, [9, 10, 11, 19, 20, 21]), [5, 1, 2, 3])
    assert (solution.status, solution.undetermined) == ("converged", (0, 1, 2, 3))
    assert X @ solution.theta == pytest.approx([10] * 3 + [20] * 3)


@pytest.mark.parametrize("y", [np.zeros(8), np.full(8, 0.1), 2 * SIZES])
def test_parameters_that_are_zero_converge(y):
    solution = GradientDescent(0.5).solve(LinearProblem(HOUSES.X, y), [1, 1])
    assert solution.status is Status.CONVERGED
    assert HOUSES.X @ solution.theta == pytest.approx(y, rel=1e-7, abs=1e-10)


@pytest.mark.parametrize("rule", ["plain", "momentum", "adam"])
def test_mini_batches_are_seeded_and_come_near(rule):
    rng = np.random.default_rng(2)
    X = np.column_stack([rng.normal(50, 9, 200), np.ones(200)])
    bowl = Bowl.of(LinearProblem(X, X @ [2, 30] + rng.normal(size=200)))
    first, again, other = (
        GradientDescent(rule=rule, batch_size=16, max_steps=1500, seed=seed).solve(bowl)
        for seed in (1, 1, 2)
    )
    assert (first.theta == again.theta).all() and (first.theta != other.theta).all()
    assert first.cost < 1.02 * bowl.exact.cost


@pytest.mark.parametrize("problem", [HOUSES, DECAY])
@pytest.mark.parametrize(
    "settings", [{}, {"rule": "momentum"}, {"batch_size": 3}, {"rule": "adam"}]
)
def test_each_recorded_update_adds_up(problem, settings):
    history = GradientDescent(max_steps=30, **settings).solve(problem).history
    moved = history.moving - history.rates[:, None] * history.directions
    assert history.moving[1:] == pytest.approx(moved[:-1])


def test_history_is_bounded():
    steps = GradientDescent(1e-9, 20_000, scale=False).solve(HOUSES).history.steps
    assert len(steps) <= 2049 and steps[-1] == 20_000
    assert steps[:1000].tolist() == list(range(1000))


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("rule", ["plain", "momentum"])
def test_many_sparse_parameters_never_form_the_square_matrix(rule, noise):
    rng = np.random.default_rng(3)
    X = sparse.random_array((12_000, 4000), density=0.003, rng=rng)
    X = sparse.hstack([X * 10.0 ** rng.integers(-6, 6, 4000), np.ones((12_000, 1))]).tocsr()
    size = sparse.linalg.norm(X, axis=0)
    y = X @ (rng.normal(size=4001) / size) + noise * rng.normal(size=12_000)
    tracemalloc.start()
    solution = GradientDescent(rule=rule).solve(LinearProblem(X, y))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert solution.status is Status.CONVERGED and peak < 4000**2 * 8 / 2
    reference = sparse.linalg.lsqr(X / size, y, atol=1e-15, btol=1e-15)[0]
    assert solution.theta * size == pytest.approx(reference, abs=1e-8)


def test_many_parameters_do_not_hide_a_narrow_valley():
    rng = np.random.default_rng(4)
    X, theta = rng.normal(size=(1500, 520)), rng.normal(size=520)
    X[:, 1] = X[:, 0] + 1e-6 * rng.normal(size=1500)
    solution = GradientDescent(rule="momentum").solve(LinearProblem(X, X @ theta))
    assert solution.status is Status.CONVERGED
    assert solution.theta == pytest.approx(theta, abs=1e-5)


@pytest.mark.parametrize(
    "settings", [{}, {"rule": "momentum"}, {"learning_rate": 0.2, "scale": False}]
)
def test_a_nonlinear_model(settings):
    solution = GradientDescent(**settings).solve(DECAY, [1, 1])
    assert solution.status is Status.CONVERGED
    assert solution.theta == pytest.approx([3, 0.7], rel=1e-7)


def test_a_nonlinear_plateau_is_not_a_minimum():
    assert GradientDescent(max_steps=50).solve(DECAY, [3, 1e4]).status != "converged"


@pytest.mark.parametrize(
    "settings",
    [
        {"learning_rate": 0},
        {"learning_rate": np.nan},
        {"max_steps": -1},
        {"max_steps": 1.5},
        {"tolerance": -1},
        {"rule": "newton"},
        {"momentum": 1},
        {"batch_size": 0},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ProblemError, match=next(iter(settings))):
        GradientDescent(**settings)
