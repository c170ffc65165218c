import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from solvers import LinearProblem, NormalEquation, ProblemError, TooLargeError, UndefinedError
from tests.exact import least_squares, worst_digits


def solve(X, y):
    return NormalEquation().solve(LinearProblem(X, y))


def stderr(solution, n):
    lengths = np.hypot.reduce(solution.covariance_factor, axis=1)
    return solution.residual_norm / (n - solution.rank) ** 0.5 * lengths


def conditioned(rng, n, p, condition):
    left, right = np.linalg.qr(rng.normal(size=(n, p)))[0], np.linalg.qr(rng.normal(size=(p, p)))[0]
    return left * np.geomspace(1, 1 / condition, p) @ right


@pytest.mark.parametrize("condition", [1, 1e2, 1e4, 1e6, 1e8, 1e10, 1e12, 1e13])
@pytest.mark.parametrize("noise", [1, 1e-6, 1e-14])
def test_every_digit_at_any_condition_and_in_any_units(condition, noise):
    rng = np.random.default_rng(round(np.log10(condition / noise)))
    X = conditioned(rng, 40, 5, condition)
    y = X @ rng.normal(size=5) + noise * rng.normal(size=40)
    X = X * 10.0 ** rng.integers(-140, 140, 5)
    exact, solution = least_squares(X, y), solve(X, y)
    assert solution.undetermined == ()
    assert worst_digits(solution.theta, exact.theta) >= 12.5
    assert worst_digits(stderr(solution, 40), exact.stderr) >= 10.5
    assert worst_digits(solution.cost * 80, exact.rss) >= 10.5
    assert solution.condition == pytest.approx(exact.condition, rel=1e-3)


@pytest.mark.parametrize("condition", [10, 1e5, 1e11])
def test_many_blocks(condition):
    rng = np.random.default_rng(1)
    X, y, counts = (
        conditioned(rng, 30, 4, condition),
        rng.normal(size=30),
        rng.integers(1, 4000, 30),
    )
    exact, solution = least_squares(X, y, counts), solve(X.repeat(counts, 0), y.repeat(counts))
    assert worst_digits(solution.theta, exact.theta) >= 10
    assert worst_digits(stderr(solution, counts.sum()), exact.stderr) >= 10


@pytest.mark.parametrize("x_unit", [1e-250, 1e-150, 1e150, 1e250])
@pytest.mark.parametrize("y_unit", [1e-40, 1e40])
def test_units_whose_squares_overflow(x_unit, y_unit):
    X, y = np.array([[1, 1], [2, 1], [3, 1], [4, 1.0]]), np.array([3, 5, 8, 9.0])
    solution = solve(X * x_unit, y * y_unit)
    assert solution.theta == pytest.approx(np.array([2.1, 1]) * y_unit / x_unit, rel=1e-13, abs=0)
    assert solution.residual_norm == pytest.approx(0.7**0.5 * y_unit, rel=1e-13, abs=0)


def test_extended_precision_is_spent_only_when_needed():
    rng = np.random.default_rng(0)
    for condition, needed in [(3, False), (1e9, True)]:
        X = conditioned(rng, 5000, 3, condition)
        solution = solve(X, X @ [1, 2, 3] + 1e-3 * rng.normal(size=5000))
        assert (solution.extended is not None) == needed


@pytest.mark.parametrize("rare", [1.0, 1e-200, 1e8, 1e30, 1e100, 1e200])
@pytest.mark.parametrize("common", [0.0, 1.0])
def test_a_row_that_the_sample_misses(rare, common):
    rng = np.random.default_rng(2)
    X = np.column_stack([np.ones(50_000), common * rng.normal(size=50_000)])
    X[12_345, 1] = rare
    y = rng.normal(size=50_000)
    size = np.abs(X).max(axis=0)
    solution = solve(X, y)
    assert solution.undetermined == ()
    assert solution.theta * size == pytest.approx(np.linalg.lstsq(X / size, y)[0], rel=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_planted_dependence_is_named_and_the_rest_keeps_its_digits(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([12, 60, 3000]), rng.integers(3, 8)
    X = rng.normal(size=(n, p)) + rng.choice([0, 1e3]) * rng.normal(size=p)
    y, tied = rng.normal(size=n), rng.choice(p, rng.integers(1, p), replace=False)
    order, units = rng.permutation(p + 1), 10.0 ** rng.integers(-30, 30, p + 1)
    wide = (np.column_stack([X, X[:, tied] @ rng.uniform(0.5, 2, len(tied))]) * units)[:, order]
    solution, narrow = solve(wide, y), solve(X * units[:p], y)
    assert sorted(order[list(solution.undetermined)]) == sorted([*tied, p])
    assert solution.rank == p and len(solution.combinations) == len(tied)
    assert wide @ solution.theta == pytest.approx(X * units[:p] @ narrow.theta, abs=1e-9)
    free = np.setdiff1d(np.arange(p), tied)
    assert worst_digits(solution.theta[order.argsort()[free]], narrow.theta[free]) >= 8
    other = solution.theta + solution.null_space[0] * solution.theta[solution.undetermined[0]]
    scale = np.abs(solution.combinations) @ np.abs(other)
    assert (np.abs(solution.combinations @ (other - solution.theta)) <= 1e-12 * scale).all()


def test_the_dummy_trap_gives_each_group_its_mean():
    X = [[1, 1, 0]] * 3 + [[1, 0, 1]] * 3
    solution = solve(X, [9, 10, 11, 19, 20, 21])
    assert solution.undetermined == (0, 1, 2)
    assert solution.combinations == pytest.approx(np.array([[1, 1, 0], [1, 0, 1]]))
    assert solution.combinations @ solution.theta == pytest.approx([10, 20])


def test_zero_columns():
    solution = solve([[1, 0], [2, 0]], [2, 4])
    assert (solution.theta.tolist(), solution.undetermined) == ([2, 0], (1,))
    solution = solve(np.zeros((2, 2)), [3, 4])
    assert (solution.undetermined, solution.rank, solution.residual_norm) == ((0, 1), 0, 5)


@pytest.mark.parametrize(("n", "p"), [(1, 2), (3, 7), (40, 120)])
def test_fewer_rows_than_parameters(n, p):
    rng = np.random.default_rng(n)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    solution = solve(X, y)
    assert (solution.rank, len(solution.undetermined), solution.cost) == (n, p, 0)
    assert X @ solution.theta == pytest.approx(y)


def test_hundreds_of_parameters():
    rng = np.random.default_rng(3)
    X, theta = rng.integers(-9, 10, (900, 300)), rng.integers(-5, 6, 300)
    assert solve(X, X @ theta).theta.tolist() == theta.tolist()


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_agrees_with_dense(layout):
    rng = np.random.default_rng(4)
    X, y = sparse.random_array((5000, 40), density=0.05, rng=rng), rng.normal(size=5000)
    assert solve(layout(X), y).theta == pytest.approx(np.linalg.lstsq(X.toarray(), y)[0], rel=1e-9)


def test_too_large_is_refused_before_it_is_allocated():
    problem = LinearProblem(sparse.eye_array(10**6), np.ones(10**6))
    tracemalloc.start()
    with pytest.raises(TooLargeError, match=r"GB.*GradientDescent"):
        NormalEquation().solve(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


UNDER_A_CAP = """
import resource, numpy as np, pytest, solvers
from scipy import sparse
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
X = sparse.diags_array([1.0, 3.0], offsets=[-1, 0], shape=(200_001, 200_000))
problem = solvers.LinearProblem(X, X @ np.ones(200_000))
with pytest.raises(solvers.TooLargeError):
    solvers.NormalEquation().solve(problem)
assert np.allclose(solvers.GradientDescent(rule="momentum").solve(problem).theta, 1)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_under_a_memory_cap_descent_solves_what_the_normal_equation_refuses(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves address space
    subprocess.run([sys.executable, "-c", UNDER_A_CAP], check=True)


@pytest.mark.parametrize("n", [10, 40_000])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_undefined_entry_is_located(n, bad):
    X = np.random.default_rng(5).normal(size=(n, 2))
    X[n - 3, 1] = bad
    with pytest.raises(UndefinedError) as caught:
        solve(X, np.ones(n))
    assert (caught.value.row, caught.value.column) == (n - 3, 1)


@pytest.mark.parametrize(("X", "y"), [([1, 2], [1, 2]), ([[1], [2]], [1]), (np.ones((0, 2)), [])])
def test_wrong_shapes(X, y):
    with pytest.raises(ProblemError, match="shape"):
        LinearProblem(X, y)
