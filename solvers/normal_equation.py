"""The normal equation: ∇J = 0 where XᵀXΘ = XᵀY, so Θ = (XᵀX)⁻¹XᵀY."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solvers.exact.double import Array, Double, lengths, rounded
from solvers.exact.elimination import Basis
from solvers.exact.precision import eliminate
from solvers.problem import Problem, ProblemError
from solvers.solution import Solution

WORKING_COPIES = 20  # arrays of XᵀX's size that a solve in extended precision holds at once


def textbook(XtX: Array, XtY: Array) -> Array:
    """The formula as it is taught. XᵀX has the square of X's condition number, so digits go."""
    return np.linalg.inv(XtX) @ XtY


class TooLargeError(ProblemError):
    """XᵀX would not fit in memory."""

    def __init__(self, n_parameters: int, needed: float) -> None:
        super().__init__(
            f"The normal equation for {n_parameters:,} parameters needs {needed / 1e9:,.1f} GB: "
            "use GradientDescent, which never forms XᵀX."
        )
        self.n_parameters, self.needed = n_parameters, needed


@dataclass(frozen=True)
class NormalEquation:
    """The textbook's Θ with every digit right, by the same equation in better variables.

    >>> from solvers import LinearProblem
    >>> NormalEquation().solve(LinearProblem([[1, 1], [2, 1], [3, 1]], [5, 8, 11])).theta
    array([3., 2.])
    """

    max_bytes: float = 4e9

    def solve(self, problem: Problem, start: object = None) -> Solution:
        if not isinstance(problem, Problem):
            raise ProblemError("This problem is not linear in Θ: use LevenbergMarquardt.")
        needed = WORKING_COPIES * 8 * problem.n_parameters**2
        if needed > self.max_bytes:
            raise TooLargeError(problem.n_parameters, needed)
        with np.errstate(all="ignore"):
            return _read(eliminate(problem), problem.cost_factor)


def _read(basis: Basis, cost_factor: float) -> Solution:
    """Read Θ off the residual Y − XΘ, and return from scaled columns to the user's units."""
    units, y_unit = basis.units[:-1], basis.units[-1]
    theta: Any = -basis.weights[-1, :-1]
    extended = theta.scaled(y_unit / units) if isinstance(theta, Double) else None
    residual_norm = basis.sizes[-1] * y_unit
    return Solution(
        theta=rounded(theta) * (y_unit / units) + 0.0,  # adding 0 turns −0 into 0
        cost=float(cost_factor * residual_norm * residual_norm),
        covariance_factor=basis.covariance_factor / units[:, None],
        condition=_condition(basis),
        residual_norm=float(residual_norm),
        gram_factor=basis.loadings[:-1, basis.kept].T * units,
        extended=extended,
        **(_dependence(basis) if basis.dependent.size else {}),
    )


def _dependence(basis: Basis) -> dict[str, Any]:
    """Each dependent column is a sum of kept ones, whose parameters stand in for its own."""
    dependent = basis.dependent
    null, own = rounded(basis.weights)[dependent, :-1], (np.arange(len(dependent)), dependent)
    noise = np.outer(basis.noise[dependent], lengths(basis.covariance_factor))
    null = np.where(np.abs(null) > noise, null, 0) / basis.units[:-1]
    null /= null[own][:, None]
    undetermined = np.flatnonzero(null.any(axis=0))
    tied = np.setdiff1d(undetermined, dependent)
    combinations = np.eye(null.shape[1])[tied]
    combinations[:, dependent] = -null[:, tied].T
    leading = combinations[np.arange(len(tied)), (combinations != 0).argmax(axis=1)]
    return {
        "undetermined": tuple(undetermined.tolist()),
        "combinations": combinations / leading[:, None] + 0.0,
        "null_space": null,
    }


def _condition(basis: Basis) -> float:
    """‖X‖·‖X⁻¹‖, each from its own factor, since one factor hides what lies below 1e-16."""
    if not basis.kept.size:
        return 1.0
    factor = basis.loadings[np.ix_(basis.kept, basis.kept)]
    norms = lengths(factor)[:, None]
    pair = factor / norms, basis.covariance_factor[basis.kept] * norms
    return float(np.sqrt(np.linalg.eigvalsh([part.T @ part for part in pair])[:, -1]).prod())
