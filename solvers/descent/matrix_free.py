"""Descent with many parameters: two products with X a step, and never XᵀX."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dnrm2 as norm

from solvers.descent.scaling import Scaling
from solvers.descent.slope import ROUNDING, Landscape, Point
from solvers.exact.double import Array, lengths
from solvers.problem import LinearProblem, Rows
from solvers.solution import Status

HUGE = 10**7  # entries of a sparse X, past which each step takes a noticeable time
HUGE_SLACK = 1e-6


class ManyParameters(Landscape):
    def __init__(self, problem: LinearProblem, scale: bool) -> None:
        self.problem, self.scale, self.y_size = problem, scale, norm(problem.y)
        mean, deviation = _moments(problem.X)
        if not np.isfinite(deviation.sum() + problem.y.sum()):
            for rows in problem.blocks():
                problem.finite_columns(rows)
        self.standard = Scaling.of(mean, deviation, problem.intercept())
        self.scaling = self.standard if scale else Scaling.identity(len(mean))
        # Rounding weighs more on a column whose values lie far from 0 for their spread.
        offset = np.abs(self.standard.centre / self.standard.spread).max()
        self.rounding = max(ROUNDING, 1e-15 * offset)
        self.huge = problem.is_sparse and problem.X.nnz > HUGE
        self.X = _Halves(problem.X) if self.huge else problem.X

    def residual(self, theta: Array) -> Array:
        y: Array = self.problem.y
        return self.forward(theta, theta) - y if theta.any() else -y

    def forward(self, theta: Array, direction: Array) -> Array:
        return np.asarray(self.X @ self.scaling.to_user(direction))

    def backward(self, theta: Array, residual: Array) -> Array:
        return self.scaling.standardise(residual @ self.X)

    def batch_gradient(self, theta: Array, rows: Rows) -> Array:
        X = self.problem.X[rows]
        residual = X @ self.scaling.to_user(theta) - self.problem.y[rows]
        return self.scaling.standardise(self.gradient_from(X, residual))

    def verdict(self, point: Point, step: int) -> Status | None:
        """Paige and Saunders' test: Θ is exact for data that differ from these by `slack`.

        That is rounding alone, unless X is huge and quick progress shows it well conditioned.
        """
        slack = max(self.huge * HUGE_SLACK / max(step / 50, 1) ** 2, self.rounding)
        gradient = point.gradient if self.scale else self.standard.standardise(point.gradient)
        pull = norm(gradient) / (2 * self.problem.cost_factor * self.problem.n_rows**0.5)
        solved = point.size <= slack * self.y_size or pull <= slack * point.size
        return Status.CONVERGED if solved else None


class _Halves:
    """A sparse matrix whose products run on two threads, since SciPy's use one."""

    __array_ufunc__ = None  # so that `array @ halves` is left to this class

    def __init__(self, X: Any) -> None:
        self.middle = X.shape[0] // 2
        self.top, self.bottom = X[: self.middle], X[self.middle :]

    def __matmul__(self, vector: Array) -> Array:
        with ThreadPoolExecutor(1) as pool:
            top = pool.submit(self.top.dot, vector)
            bottom = self.bottom @ vector
        return np.concatenate([top.result(), bottom])

    def __rmatmul__(self, vector: Array) -> Array:
        with ThreadPoolExecutor(1) as pool:
            top = pool.submit(self.top.T.dot, vector[: self.middle])
            bottom = self.bottom.T @ vector[self.middle :]
        return np.asarray(top.result() + bottom)


def _moments(X: Any) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, with no dense copy of X."""
    n = X.shape[0]
    shares = np.full(n, 1 / n)
    mean = shares @ X
    if not sparse.issparse(X):
        blocks = [lengths((X[first : first + 256] - mean).T) for first in range(0, n, 256)]
        return mean, lengths(np.transpose(blocks)) / n**0.5
    unit = np.abs(mean).max() or 1.0  # keeps the squares within range
    squares = sparse.csr_array((np.square(X.data / unit), X.indices, X.indptr), X.shape)
    return mean, unit * np.sqrt(np.maximum(shares @ squares - (mean / unit) ** 2, 0))
