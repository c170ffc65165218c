"""Descent with many parameters: two products with X a step, and never XᵀX."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise
from operator import iadd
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
HUGE_SLACK = 1e-5


class ManyParameters(Landscape):
    def __init__(self, problem: LinearProblem, scale: bool) -> None:
        self.problem, self.scale, self.y_size = problem, scale, norm(problem.y)
        self.huge = problem.is_sparse and problem.X.nnz > HUGE
        self.X = _Parts(problem.X, 2 if self.huge else 1) if problem.is_sparse else problem.X
        mean, deviation = _moments(self.X)
        if not np.isfinite(deviation.sum() + problem.y.sum()):
            for rows in problem.blocks():
                problem.finite_columns(rows)
        self.standard = Scaling.of(mean, deviation, problem.intercept())
        self.scaling = self.standard if scale else Scaling.identity(len(mean))
        # Rounding weighs more on a column whose values lie far from 0 for their spread.
        offset = np.abs(self.standard.centre / self.standard.spread).max()
        self.rounding = max(ROUNDING, 1e-15 * offset)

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


class _Parts:
    """A sparse matrix as runs of rows, each multiplied on its own thread: SciPy uses one."""

    __array_ufunc__ = None  # so that `array @ parts` is left to this class

    def __init__(self, X: Any, count: int) -> None:
        edges = [X.shape[0] * k // count for k in range(count + 1)]
        self.shape, self.parts = X.shape, [_Part(X, *ends) for ends in pairwise(edges)]

    def __matmul__(self, theta: Array) -> Array:
        product = np.empty(self.shape[0])
        self._each(lambda part: np.copyto(product[part.rows], part.X @ theta))
        return product

    def __rmatmul__(self, residual: Array) -> Array:
        return self._sum(lambda part: part.transposed @ residual[part.rows])

    def square_sums(self, unit: float) -> Array:
        """Σ (x/unit)² down each column."""
        return self._sum(lambda part: part.square_sums(unit))

    def _sum(self, work: Callable[["_Part"], Array]) -> Array:
        return np.asarray(reduce(iadd, self._each(work)))

    def _each(self, work: Callable[["_Part"], Any]) -> list[Any]:
        with ThreadPoolExecutor() as pool:
            others = pool.map(work, self.parts[1:])
            return [work(self.parts[0]), *others]


class _Part:
    """Some rows of X, and their transpose, both on X's own memory, which SciPy's slices copy."""

    def __init__(self, X: Any, first: int, last: int) -> None:
        self.rows, ends = slice(first, last), X.indptr[first : last + 1]
        self.X = sparse.csr_array((last - first, X.shape[1]))
        self.transposed = self.X.T
        entries, starts = slice(ends[0], ends[-1]), ends - ends[0]
        for view in (self.X, self.transposed):
            view.data, view.indices, view.indptr = X.data[entries], X.indices[entries], starts

    def square_sums(self, unit: float) -> Array:
        sums = np.zeros(self.X.shape[1])
        for run in (slice(first, first + 2**16) for first in range(0, self.X.nnz, 2**16)):
            np.add.at(sums, self.X.indices[run], np.square(self.X.data[run] / unit))
        return sums


def _moments(X: Any) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, with no dense copy of X."""
    n = X.shape[0]
    mean = np.full(n, 1 / n) @ X
    if isinstance(X, np.ndarray):
        blocks = [lengths((X[first : first + 256] - mean).T) for first in range(0, n, 256)]
        return mean, lengths(np.transpose(blocks)) / n**0.5
    unit = np.abs(mean).max() or 1.0  # keeps the squares within range
    return mean, unit * np.sqrt(np.maximum(X.square_sums(unit) / n - (mean / unit) ** 2, 0))
