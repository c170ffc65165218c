"""Descent on a model that is not linear in Θ."""

from dataclasses import replace

import numpy as np
from scipy.linalg.blas import dnrm2 as norm

from solvers.descent.scaling import Scaling
from solvers.descent.slope import ACCURACY, ROUNDING, Landscape, Point
from solvers.exact.double import Array, lengths
from solvers.nonlinear.problem import NonlinearProblem
from solvers.normal_equation import NormalEquation
from solvers.problem import LinearProblem, Rows
from solvers.solution import Solution, Status


class Curved(Landscape):
    """The Jacobian stands in for X, and its columns at the start set the scale."""

    linear = False
    check_every = 5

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

    def along(
        self, point: Point, direction: Array, image: Array, rate: float, ceiling: float
    ) -> tuple[float, Point]:
        """The cost is no parabola here, so a step that climbs past the ceiling is shortened."""
        for shorter in rate / 4.0 ** np.arange(40):
            theta = point.theta - shorter * direction
            residual = self.residual(theta)
            if norm(residual) <= ceiling + ROUNDING * norm(self.problem.y):
                return shorter, self.at(theta, residual)
        return 0.0, point

    def batch_gradient(self, theta: Array, rows: Rows) -> Array:
        batch, theta = self.problem.take(rows), self.scaling.to_user(theta)
        return self.scaling.standardise(
            self.gradient_from(batch.jacobian(theta), batch.residuals(theta))
        )

    def verdict(self, point: Point, step: int) -> Status | None:
        """Near a minimum, the Gauss-Newton step is the way to it. A flat spot proves nothing."""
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
