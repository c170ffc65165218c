"""The cost as a descent feels it, in the parameters that move, and how its minimum is known."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import dnrm2 as norm

from solvers.descent.curvature import Curvature
from solvers.descent.scaling import Scaling
from solvers.exact.double import Array
from solvers.problem import Rows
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
    check_every = 1  # steps between verdicts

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

    def along(
        self, point: Point, direction: Array, image: Array, rate: float, ceiling: float
    ) -> tuple[float, Point]:
        """Step to Θ − α·d, where `image` is X·d. Updating the residual spares a product."""
        return rate, self.at(-rate * direction + point.theta, -rate * image + point.residual)

    def batch_gradient(self, theta: Array, rows: Rows) -> Array:
        columns = self.problem.columns(rows)
        X, y = self.scaling.standardise(columns[:-1].T), columns[-1]
        return self.gradient_from(X, X @ theta - y)

    def gradient_from(self, X: Array, residual: Array) -> Array:
        """The whole gradient, estimated from some of the rows."""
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
