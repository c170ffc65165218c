"""Tell a minimum from a valley that flattens out on its way to infinity.

a·exp(bx) + c fits a straight line ever better as a grows. Rounding ends that search somewhere, at
parameters that mean nothing, and so does float64's range when x is far from its origin.
"""

from dataclasses import replace

import numpy as np

from solvers import NonlinearProblem, Solution
from solvers.exact.double import Array, lengths
from solvers.levenberg_marquardt import with_errors
from solvers.nonlinear.gauss_newton import Tangent
from solvers.nonlinear.search import SAMPLE_ROWS, starts

NARROW = 1e3  # the Jacobian's condition number is far past this in a valley that has flattened
FAR = 10  # spans of a variable between its values and 0


def has_run_away(problem: NonlinearProblem, solution: Solution) -> bool:
    """For a smooth model, at the end of a search."""
    if not solution.undetermined:
        return solution.condition > NARROW and _still_pulled(problem, solution.theta)
    exact = solution.cost <= 1e-24 * problem.cost_factor * (problem.y @ problem.y)
    return not exact and solution.rank < _usual_rank(problem, solution.theta)


def far_origin(x: Array) -> float:
    """A round number among the values, if they lie far from 0 for their span; otherwise 0."""
    low, high = float(x.min()), float(x.max())
    if not 0 < FAR * (high - low) < min(abs(low), abs(high)):
        return 0.0
    return round(low, -int(np.floor(np.log10(high - low))))


def _still_pulled(problem: NonlinearProblem, theta: Array) -> bool:
    """Whether the Gauss-Newton step, which is 0 at a minimum, would change a term that matters."""
    here = Tangent.at(problem, theta)
    with np.errstate(all="ignore"):
        change = np.abs(here.step) * lengths(here.factor.T)
    large = np.abs(here.step) > 0.01 * np.abs(theta)
    return bool((large & (change > 0.01 * np.linalg.norm(problem.y))).any())


def _usual_rank(problem: NonlinearProblem, theta: Array) -> int:
    """How many parameters such rows fix at ordinary values. A redundant one is never among them."""
    rows = problem.holding({j: theta[j] for j in problem.held(theta)}).thinned(SAMPLE_ROWS)
    near = replace(rows, inputs=tuple(x - far_origin(x) for x in rows.inputs))
    with np.errstate(all="ignore"):
        return max(with_errors(near, Solution(other, 0.0)).rank for other in starts(near, 6))
