"""Descent with few parameters: the rows are read once, and each step is on XᵀXΘ − XᵀY."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.blas import dnrm2 as norm

from solvers.descent.curvature import Curvature
from solvers.descent.scaling import Scaling
from solvers.descent.slope import ACCURACY, ROUNDING, Landscape, Point
from solvers.exact.double import Array, lengths
from solvers.normal_equation import NormalEquation
from solvers.problem import Problem
from solvers.solution import Solution, Status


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
        self.to_error, self.allowed = self._targets(bowl.standard)

    def _targets(self, standard: Scaling) -> tuple[Array, Array]:
        """What must be right, as rows that multiply the way left to go, and how right.

        That is each of the user's parameters, and the fitted values too, in which they may cancel.
        """
        exact, identity = self.exact, np.eye(len(self.bottom))
        to_user = self.scaling.to_user(identity).T
        if exact.undetermined:  # only an error that changes the fit counts
            to_user = np.asarray(exact.covariance_factor) @ self.factor[: exact.rank]
        zero = ROUNDING * (norm(standard.from_user(exact.theta)) or self.floor or 1.0)
        parameters = ACCURACY * np.abs(exact.theta) + zero * np.abs(standard.to_user(identity)).sum(
            0
        )
        values = ACCURACY * norm(self.factor @ self.bottom) + zero * self.problem.n_rows**0.5
        return np.vstack([to_user, self.factor]), np.append(parameters, [values] * len(self.factor))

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
