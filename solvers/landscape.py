"""The cost as a descent feels it, in the parameters that move, and how its minimum is known."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dnrm2 as norm

from solvers.curvature import Curvature
from solvers.double import Array, lengths
from solvers.nonlinear_problem import NonlinearProblem
from solvers.normal_equation import NormalEquation
from solvers.problem import LinearProblem, Problem, ProblemError, Rows
from solvers.scaling import Scaling
from solvers.solution import Solution, Status

ACCURACY = 1e-8  # a converged parameter's relative error
ROUNDING = 1e-13  # the share of the whole fit below which a parameter counts as zero


class Point(NamedTuple):
    theta: Array
    residual: Array
    gradient: Array
    size: float  # ‖XΘ − Y‖


class Landscape(ABC):
    """J = c·‖r(Θ)‖², whose gradient is 2c·Xᵀr."""

    problem: Any
    scaling: Scaling
    curvature: Curvature | None = None
    floor = 0.0  # the part of ‖XΘ − Y‖ that `residual` leaves out
    linear = True

    @abstractmethod
    def residual(self, theta: Array) -> Array: ...

    @abstractmethod
    def forward(self, theta: Array, direction: Array) -> Array:
        """X·d: how the residual changes along d."""

    @abstractmethod
    def backward(self, theta: Array, residual: Array) -> Array:
        """Xᵀr"""

    @abstractmethod
    def verdict(self, point: Point, step: int) -> Status | None:
        """`CONVERGED` if this point is the minimum."""

    def statistics(self, theta: Array) -> Solution:
        """A solution that holds whatever is known of Θ's uncertainty."""
        return Solution(theta, 0.0)

    def at(self, theta: Array, residual: Array | None = None) -> Point:
        residual = self.residual(theta) if residual is None else residual
        gradient = 2 * self.problem.cost_factor * self.backward(theta, residual)
        return Point(theta, residual, gradient, float(np.hypot(norm(residual), self.floor)))

    def along(self, point: Point, move: Array, image: Array, ceiling: float) -> Point:
        """The point at Θ − move, where `image` is X·move. Updating the residual spares a product."""
        return self.at(point.theta - move, point.residual - image)

    def batch_gradient(self, theta: Array, rows: Rows) -> Array:
        columns = self.problem.columns(rows)
        X, y = self.scaling.standardise(columns[:-1].T), columns[-1]
        return self._mean(X, X @ theta - y)

    def _mean(self, X: Array, residual: Array) -> Array:
        share = len(residual) / self.problem.n_rows
        return 2 * self.problem.cost_factor / share * (residual @ X)  # type: ignore[no-any-return]

    def largest_curvature(self, theta: Array) -> float:
        """λmax. With no Hessian at hand, power iteration comes near it from below."""
        if self.curvature is not None:
            return self.curvature.largest
        vector = np.random.default_rng(0).standard_normal(len(theta))
        for _ in range(30):
            vector = self.backward(theta, self.forward(theta, vector / (norm(vector) or 1)))
        return float(2 * self.problem.cost_factor * norm(vector)) or 1.0


@dataclass(frozen=True, eq=False)
class Bowl:
    """A linear problem reduced, in one pass, to p rows: J(Θ) = J(Θ*) + c·‖R(Θ − Θ*)‖².

    Since RᵀR = XᵀX, the gradient is the usual 2c·(XᵀXΘ − XᵀY), at a price that no longer depends
    on the rows, and the cost keeps its digits near the minimum. Descents may share one bowl.
    """

    problem: Problem
    exact: Solution
    factor: Array
    standard: Scaling

    @staticmethod
    def of(problem: Problem) -> "Bowl":
        exact, intercept = NormalEquation().solve(problem), problem.intercept()
        factor = np.asarray(exact.gram_factor)
        if not factor.size:
            factor = np.zeros((1, problem.n_parameters))
        features, mean = factor.T / problem.n_rows**0.5, np.zeros(problem.n_parameters)
        if intercept is not None:
            value = problem.columns(slice(0, 1))[intercept, 0]
            ones = features[intercept] / value
            mean = features @ ones / (ones @ ones)
            features, mean[intercept] = features - np.outer(mean, ones), value
        return Bowl(problem, exact, factor, Scaling.of(mean, lengths(features), intercept))

    def scaling(self, scale: bool) -> Scaling:
        return self.standard if scale else Scaling.identity(self.problem.n_parameters)

    def curvature(self, scale: bool) -> Curvature:
        return Curvature.of(self.scaling(scale).standardise(self.factor), self.problem.cost_factor)

    def cost(self, theta: Array) -> Array:
        """J at the user's Θ, or at each row of a stack of them."""
        rise = (theta - self.exact.theta) @ self.factor.T
        return self.exact.cost + self.problem.cost_factor * np.vecdot(rise, rise)  # type: ignore[no-any-return]


class FewParameters(Landscape):
    """Descent in a bowl, whose bottom is known, so that `converged` is certain."""

    def __init__(self, bowl: Bowl, scale: bool) -> None:
        self.problem, self.exact, self.scaling = bowl.problem, bowl.exact, bowl.scaling(scale)
        self.curvature, self.floor = bowl.curvature(scale), bowl.exact.residual_norm or 0.0
        self.factor = self.scaling.standardise(bowl.factor)
        self.bottom = self.scaling.from_user(self.exact.theta)
        identity = np.eye(len(self.bottom))
        # Where columns are dependent, only the error that changes the fit counts.
        self.to_error = self.scaling.to_user(identity).T
        if self.exact.undetermined:
            self.to_error = (
                np.asarray(self.exact.covariance_factor) @ self.factor[: self.exact.rank]
            )
        whole = norm(bowl.standard.from_user(self.exact.theta)) or self.floor or 1.0
        zero = ROUNDING * whole * np.abs(bowl.standard.to_user(identity)).sum(axis=0)
        self.allowed = ACCURACY * np.abs(self.exact.theta) + zero

    def residual(self, theta: Array) -> Array:
        return self.factor @ (theta - self.bottom)

    def forward(self, theta: Array, direction: Array) -> Array:
        return self.factor @ direction

    def backward(self, theta: Array, residual: Array) -> Array:
        return residual @ self.factor

    def verdict(self, point: Point, step: int) -> Status | None:
        error = self.to_error @ (point.theta - self.bottom)
        return Status.CONVERGED if (np.abs(error) <= self.allowed).all() else None

    def statistics(self, theta: Array) -> Solution:
        return replace(self.exact, extended=None)


@dataclass(eq=False)
class ManyParameters(Landscape):
    """Descent on X itself: two products a step, and never XᵀX."""

    problem: LinearProblem
    scale: bool
    scaling: Scaling = field(init=False)

    def __post_init__(self) -> None:
        mean, deviation = _moments(self.problem.X)
        if not (np.isfinite(deviation).all() and np.isfinite(self.problem.y).all()):
            raise ProblemError("X or y holds NaN or an infinity: mend or drop those rows.")
        self.standard = Scaling.of(mean, deviation, self.problem.intercept())
        self.scaling = self.standard if self.scale else Scaling.identity(len(mean))

    def residual(self, theta: Array) -> Array:
        return self.forward(theta, theta) - self.problem.y if theta.any() else -self.problem.y

    def forward(self, theta: Array, direction: Array) -> Array:
        return self.problem.X @ self.scaling.to_user(direction)  # type: ignore[no-any-return]

    def backward(self, theta: Array, residual: Array) -> Array:
        return self.scaling.standardise(self.problem.X.T @ residual)

    def batch_gradient(self, theta: Array, rows: Rows) -> Array:
        X = self.problem.X[rows]
        residual = X @ self.scaling.to_user(theta) - self.problem.y[rows]
        return self.scaling.standardise(self._mean(X, residual))

    def verdict(self, point: Point, step: int) -> Status | None:
        """Θ is exact for data that differ from these by a share `slack` (Paige and Saunders)."""
        slack, n = self.slack, self.problem.n_rows
        gradient = point.gradient if self.scale else self.standard.standardise(point.gradient)
        pull = norm(gradient) / (2 * self.problem.cost_factor * n**0.5)
        solved = point.size <= slack * self.y_size or pull <= slack * point.size
        return Status.CONVERGED if solved else None

    @cached_property
    def y_size(self) -> float:
        return float(norm(self.problem.y))

    @cached_property
    def slack(self) -> float:
        return 1e-13 if self.problem.X.size <= 1e7 else 1e-7


def _moments(X: Any) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, without a dense copy of a sparse X."""
    if not sparse.issparse(X):
        mean = X.mean(axis=0)
        return mean, lengths((X - mean).T) / len(X) ** 0.5
    ones, unit = np.ones(X.shape[0]) / X.shape[0], norm(X.data) if X.nnz else 1.0
    squares = sparse.csr_array(((X.data / unit) ** 2, X.indices, X.indptr), X.shape)
    mean = ones @ X
    return mean, unit * np.sqrt(np.maximum(ones @ squares - (mean / unit) ** 2, 0))


class Curved(Landscape):
    """Descent on a model that is not linear in Θ: the Jacobian stands in for X."""

    linear = False

    def __init__(self, problem: NonlinearProblem, start: Array, scale: bool) -> None:
        self.problem, jacobian = problem, problem.jacobian(start)
        spread = lengths(jacobian.T) / problem.n_rows**0.5 if scale else np.ones(len(start))
        self.scaling = Scaling(0 * start, np.where(np.isfinite(spread) & (spread > 0), spread, 1))
        self._last = start * self.scaling.spread, self.scaling.standardise(jacobian)

    def _jacobian(self, theta: Array) -> Array:
        if theta is not self._last[0]:
            jacobian = self.problem.jacobian(self.scaling.to_user(theta))
            self._last = theta, self.scaling.standardise(jacobian)
        return self._last[1]

    def residual(self, theta: Array) -> Array:
        return self.problem.residuals(self.scaling.to_user(theta))  # type: ignore[no-any-return]

    def forward(self, theta: Array, direction: Array) -> Array:
        return self._jacobian(theta) @ direction

    def backward(self, theta: Array, residual: Array) -> Array:
        return residual @ self._jacobian(theta)

    def along(self, point: Point, move: Array, image: Array, ceiling: float) -> Point:
        """The cost is no parabola here, so a move that climbs past the ceiling is shortened."""
        for _ in range(40):
            residual = self.residual(point.theta - move)
            if norm(residual) <= ceiling * (1 + ROUNDING):
                return self.at(point.theta - move, residual)
            move /= 4
        move *= 0
        return point

    def batch_gradient(self, theta: Array, rows: Rows) -> Array:
        batch, theta = self.problem.take(rows), self.scaling.to_user(theta)
        return self.scaling.standardise(self._mean(batch.jacobian(theta), batch.residuals(theta)))

    def verdict(self, point: Point, step: int) -> Status | None:
        """Near a minimum, the Gauss-Newton step is the way to it. A flat spot proves nothing."""
        if step % 5:
            return None
        jacobian = np.delete(self._jacobian(point.theta), list(self.problem.fixed), axis=1)
        spread = lengths(jacobian.T)
        way, _, rank, _ = np.linalg.lstsq(jacobian / np.where(spread, spread, 1), point.residual)
        theta = np.delete(point.theta, list(self.problem.fixed)) * spread
        if (np.abs(way) > ACCURACY * np.abs(theta) + ROUNDING * norm(self.problem.y)).any():
            return None
        return Status.CONVERGED if rank == len(way) else Status.SMALL_GRADIENT

    def statistics(self, theta: Array) -> Solution:
        jacobian = self.problem.jacobian(theta)
        tangent = NormalEquation().solve(LinearProblem(jacobian, np.zeros(len(jacobian))))
        return replace(tangent, extended=None)
