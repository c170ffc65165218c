"""Down to the bottom of one valley: the normal equation again, with the Jacobian as X.

Gauss-Newton steps by δ = −(XᵀX)⁻¹Xᵀr. Levenberg and Marquardt shorten a step that goes too far by
damping it: δ = −(XᵀX + λ·diag(XᵀX))⁻¹Xᵀr.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from solvers.exact.double import Array
from solvers.nonlinear.problem import Indices, NonlinearProblem
from solvers.nonlinear.projection import NEGLIGIBLE, least_squares, project, triangle, without

EPSILON = float(np.finfo(float).eps)
LADDER = np.array([0, 0.1, 10])  # multiples of λ tried at once; 0 is the Gauss-Newton step
NEXT_DAMPING = np.array([0.03, 0.1, 10])  # what λ is multiplied by when that rung wins
STUCK = 1e8  # no step at this damping lowers the cost


@dataclass(frozen=True, eq=False)
class Minimum:
    """The lowest point reached in one valley."""

    theta: Array
    rss: float
    settled: bool = True  # False if the steps ran out first
    steps: int = 0


def damped_steps(upper: Array, target: Array, dampings: Array) -> tuple[Array, Array]:
    """Minimise ‖R·δ + target‖² + λ‖δ‖² for each λ. Also gives the fall in RSS promised at λ = 0."""
    left, sigma, right = np.linalg.svd(upper)
    along = np.vecmat(target, left) * (sigma > NEGLIGIBLE)
    shrunk = (sigma * along)[:, None] / (sigma[:, None] ** 2 + dampings[..., None] + 1e-300)
    return -shrunk @ right, np.vecdot(along, along)


def descend(problem: NonlinearProblem, starts: Array, max_steps: int) -> list[Minimum]:
    """Run Levenberg-Marquardt from every start at once, moving only the nonlinear parameters."""
    thetas, rss = project(problem, starts.copy())
    damping, scale = np.full(len(rss), 0.03), np.zeros((len(rss), len(problem.searched)))
    steps, moving = np.zeros(len(rss), dtype=int), np.isfinite(rss) & bool(problem.searched)
    for _ in range(max_steps):
        if not len(live := np.flatnonzero(moving)):
            break
        upper, target, rounding = _projected_jacobian(problem, thetas[live])
        # A column's scale shrinks slowly, or a parameter that stops mattering would fly off.
        scale[live] = np.maximum(0.5 * scale[live], np.abs(upper).max(axis=1, initial=1e-300))
        units = scale[live, None]
        moves, promised = damped_steps(upper / units, target, damping[live, None] * LADDER)
        trials, costs, rung = _best_trials(problem, thetas[live], moves / units)
        better = costs < rss[live]
        thetas[live[better]], rss[live[better]] = trials[better], costs[better]
        damping[live] = np.maximum(damping[live], 1e-28) * np.where(better, NEXT_DAMPING[rung], 1e3)
        steps[live] += 1
        moving[live] = (promised > 1e-9 * rss[live] + rounding**2) & (damping[live] < STUCK)
    ends = zip(thetas, rss.tolist(), (~moving).tolist(), steps.tolist(), strict=True)
    return [Minimum(*end) for end in ends]


def _best_trials(
    problem: NonlinearProblem, thetas: Array, moves: Array
) -> tuple[Array, Array, NDArray[np.intp]]:
    """For each Θ, where the best of its moves leads, the RSS there, and which move that is."""
    steps = np.zeros((*moves.shape[:2], problem.n_parameters))
    steps[..., problem.searched] = moves
    trials = problem.moved(thetas[:, None], steps).reshape(-1, problem.n_parameters)
    trials, costs = project(problem, trials)
    best = costs.reshape(moves.shape[:2]).argmin(axis=1)
    chosen = np.arange(len(thetas)) * moves.shape[1] + best
    return trials[chosen], costs[chosen], best


def _projected_jacobian(problem: NonlinearProblem, thetas: Array) -> tuple[Array, Array, Array]:
    """What the linear parameters cannot mimic of the other columns and of the residuals."""
    upper, rounding = linearised(problem, thetas, problem.solved + problem.searched)
    rest = slice(len(problem.solved), -1)
    own = upper[:, rest, rest]
    matters = np.abs(own).max(axis=1) > NEGLIGIBLE * np.abs(upper[:, :, rest]).max(axis=1)
    return own * matters[:, None], upper[:, rest, -1], rounding


def linearised(problem: NonlinearProblem, thetas: Array, columns: Indices) -> tuple[Array, Array]:
    """The Jacobian's triangle, less what presses on a bound, and the residuals' rounding error."""
    upper = triangle(problem, thetas, columns)
    undefined = ~np.isfinite(upper).all(axis=(1, 2))
    upper[undefined] = 0
    values = thetas[:, columns]
    rounding = EPSILON * np.vecdot(np.abs(upper[..., :-1]).max(axis=1), np.abs(values))
    if problem.bounds:
        gradient = np.vecmat(upper[..., -1], upper[..., :-1])
        low, high = problem.limits[:, columns]
        upper = without(upper, (values <= low) & (gradient > 0) | (values >= high) & (gradient < 0))
    upper[undefined, -1, -1] = np.inf
    return upper, rounding


def polish(problem: NonlinearProblem, start: Minimum, max_steps: int) -> tuple[Minimum, Array]:
    """Take Gauss-Newton steps for as long as they shrink. Also gives the Jacobian's triangle.

    The cost is flat to rounding once Θ has eight digits, so it cannot judge these last steps. Their
    length can: it is in proportion to the error in Θ.
    """
    best = here = Tangent.at(problem, start.theta)
    rate, misses, steps = 1.0, 0, start.steps
    while steps < start.steps + max_steps and misses < 3 and best.length > best.rounding:
        last, here = here, Tangent.at(problem, problem.moved(here.theta, rate * here.step))
        steps += 1
        if here.length >= best.length or here.rss > best.rss + slack(best.rss, best.rounding):
            misses += 1
        else:
            best, misses = here, 0
            shrink = here.length / last.length
            if shrink < 0.01 and np.all(shrink * abs(here.step) <= 1e-12 * abs(here.theta)):
                # One more step is exact, and needs no pass over the rows to confirm it.
                theta = problem.moved(here.theta, here.step)
                return Minimum(theta, max(here.rss - here.length**2, 0), True, steps), here.factor
        rate = _secant_rate(here.image(last.step), here.image(here.step), rate)
    settled = start.settled or best.length**2 <= slack(best.rss, best.rounding)
    return Minimum(best.theta, best.rss, settled, steps), best.factor


@dataclass(frozen=True)
class Tangent:
    """The linear problem that touches the true one at Θ, and its solution."""

    theta: Array
    rss: float
    step: Array
    factor: Array  # R, with RᵀR = XᵀX; a column is zero if its parameter is held
    rounding: float

    @classmethod
    def at(cls, problem: NonlinearProblem, theta: Array) -> "Tangent":
        with np.errstate(all="ignore"):
            (upper,), (rounding,) = linearised(problem, theta[None], problem.free)
            solved = least_squares(upper[None, :-1, :-1], -upper[None, :-1, -1])[0]
        step, factor = np.zeros_like(theta), np.zeros((len(upper) - 1, len(theta)))
        step[list(problem.free)], factor[:, problem.free] = solved, upper[:-1, :-1]
        return cls(theta, float(upper[:, -1] @ upper[:, -1]), step, factor, float(rounding))

    def image(self, step: Array) -> Array:
        return self.factor @ step

    @property
    def length(self) -> float:
        """How far the step moves the fitted values."""
        return float(np.linalg.norm(self.image(self.step)))


def _secant_rate(previous: Array, step: Array, rate: float) -> float:
    """Large residuals make Gauss-Newton fall short or overshoot. Two steps show by how much."""
    change = previous - step
    return float(np.clip(np.nan_to_num(rate * (previous @ change) / (change @ change)), 0.05, 5))


def slack(rss: float, rounding: float) -> float:
    """Residual sums that differ by less than this are equal."""
    return float(1e-10 * rss + 8 * rounding * (np.sqrt(rss) + 8 * rounding))
