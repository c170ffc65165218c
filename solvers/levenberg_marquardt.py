"""Nonlinear least squares with no starting values: search, descend, polish."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from solvers.double import Array
from solvers.gauss_newton import Minimum, descend, linearised, polish, slack
from solvers.nonlinear_problem import Indices, NonlinearProblem
from solvers.normal_equation import NormalEquation
from solvers.problem import LinearProblem, Problem, ProblemError
from solvers.projection import NEGLIGIBLE
from solvers.search import SURVEY_ROWS, Progress, distinct, plausible_start, search, slide
from solvers.solution import History, Solution, Status


class NowhereDefinedError(ProblemError):
    """No Θ that was tried gives the model a finite value on every row."""

    def __init__(self) -> None:
        super().__init__("The model is undefined at every Θ tried: give a start where it is not.")


@dataclass(frozen=True, eq=False)
class BestMinimum(Solution):
    """A solution, with the other valleys that the search met."""

    minima: tuple[Minimum, ...] = ()  # best first
    rivals: tuple[Minimum, ...] = ()  # those that the data can hardly tell from the best
    from_start: Minimum | None = None  # where the given start led, if that is a worse valley


@dataclass(frozen=True)
class LevenbergMarquardt:
    """Damped Gauss-Newton steps from the best of many starts.

    A given start joins the search, and settles a tie. With `search=False` it is the only one.
    Entries of `start` that are NaN are chosen here.
    """

    max_steps: int = 500
    search: bool = True
    seed: int = 0

    def solve(
        self,
        problem: NonlinearProblem | Problem,
        start: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Solution:
        if isinstance(problem, Problem):  # the first Gauss-Newton step is exact
            return NormalEquation().solve(problem)
        progress = progress or (lambda _: None)
        survey = problem.thinned(SURVEY_ROWS)
        with np.errstate(all="ignore"):
            found = search(survey, self.seed, progress) if self.search else []
            begun = None if start is None and self.search else _completed(survey, start)
            own = [] if begun is None else descend(survey, begun[None], self.max_steps)
            if not (found := distinct(survey, found + own)):
                raise NowhereDefinedError
            if begun is not None and (tied := _ties(survey, own[0], found[0])):
                found[0] = _nearest(begun, [own[0], _plain(survey, found[0])])
            solution = self._finish(problem, survey, found, begun is None or not tied)
        progress(1.0)
        worse = own and np.isfinite(own[0].rss) and not tied
        return replace(solution, from_start=_on_all_rows(problem, own[0])) if worse else solution

    def _finish(
        self, problem: NonlinearProblem, survey: NonlinearProblem, found: list[Minimum], plain: bool
    ) -> BestMinimum:
        """Bring the best minimum, and any that might beat it, to every row and every digit."""
        close = [found[0], *_rivals(survey, found, 1 if survey is problem else 4)]
        ends = [self._settle(problem, survey, m, plain or m is not found[0]) for m in close]
        factors = {id(minimum): factor for minimum, factor in ends}
        if not (best := distinct(problem, [minimum for minimum, _ in ends])):
            raise NowhereDefinedError
        others = [m for m in found[1:] if not any(m is c for c in close)]
        theta, rss, steps = best[0].theta, best[0].rss, best[0].steps
        cost = problem.cost_factor * rss
        solution = BestMinimum(
            theta,
            cost,
            Status.CONVERGED if best[0].settled else Status.MAX_STEPS,
            steps,
            History(np.array([steps]), theta[None], np.array([cost])),
            residual_norm=float(np.sqrt(rss)),
            minima=(*best, *(_on_all_rows(problem, m) for m in others if survey is problem)),
            rivals=tuple(_rivals(problem, best)),
        )
        return with_errors(problem, solution, factors[id(best[0])])

    def _settle(
        self, problem: NonlinearProblem, survey: NonlinearProblem, minimum: Minimum, plain: bool
    ) -> tuple[Minimum, Array]:
        if not minimum.settled:
            (minimum,) = descend(survey, minimum.theta[None], self.max_steps)
        if survey is not problem:
            minimum = slide(problem, replace(minimum, rss=np.inf))
        for _ in range(2):  # polishing can carry a phase round again
            theta = (_plain(survey, minimum) if plain else minimum).theta
            end, factor = polish(problem, theta, min(self.max_steps, 100))
            if not end.settled and survey is not problem:
                (lower,) = descend(problem, end.theta[None], min(self.max_steps, 20))
                end, factor = polish(problem, lower.theta, min(self.max_steps, 20))
                minimum = lower
            end = replace(
                end, settled=end.settled or minimum.settled, steps=end.steps + minimum.steps
            )
            if not plain or (minimum := _plain(survey, end)).theta is end.theta:
                break
        return end, factor


def _completed(problem: NonlinearProblem, start: ArrayLike | None) -> Array:
    theta = np.full(problem.n_parameters, np.nan) if start is None else np.array(start, float)
    if theta.shape != (problem.n_parameters,):
        raise ProblemError(
            f"The start has shape {theta.shape}: give {problem.n_parameters} values."
        )
    theta = problem.clip(theta)
    given = {j: value for j, value in enumerate(theta.tolist()) if not np.isnan(value)}
    return theta if len(given) == len(theta) else plausible_start(problem, given)


def _plain(problem: NonlinearProblem, minimum: Minimum) -> Minimum:
    if problem.hints is None:
        return minimum
    return replace(minimum, theta=problem.hints.plain(problem, minimum.theta))


def _ties(problem: NonlinearProblem, minimum: Minimum, best: Minimum) -> bool:
    rounding = linearised(problem, best.theta[None], problem.free)[1][0]
    return minimum.rss <= best.rss + 1e3 * slack(best.rss, rounding)


def _nearest(start: Array, minima: list[Minimum]) -> Minimum:
    def distance(minimum: Minimum) -> float:
        return float(np.nansum(abs(minimum.theta - start) / (abs(minimum.theta) + abs(start))))

    return min(minima, key=distance)


def _on_all_rows(problem: NonlinearProblem, minimum: Minimum) -> Minimum:
    return replace(minimum, rss=float(problem.rss(minimum.theta)))


def _rivals(problem: NonlinearProblem, minima: list[Minimum], leeway: float = 1) -> list[Minimum]:
    """Minima within two standard deviations of the best, or within 2% of its RSS."""
    margin = leeway * max(4 / max(problem.n_rows - len(problem.free), 4), 0.02)
    return [m for m in minima[1:] if m.settled and m.rss <= minima[0].rss * (1 + margin)][:2]


def held(problem: NonlinearProblem, theta: Array) -> Indices:
    """The parameters that are fixed, or that rest on a bound."""
    return tuple(np.flatnonzero((theta == problem.limits).any(axis=0)).tolist())


def with_errors(problem: NonlinearProblem, solution, factor: Array | None = None):
    """Add what the data say about Θ, as for a linear fit whose X is the Jacobian."""
    if factor is None:
        factor = polish(problem, solution.theta, 0)[1]
    moving = np.setdiff1d(np.arange(problem.n_parameters), held(problem, solution.theta))
    if not len(moving):
        return replace(solution, covariance_factor=np.zeros((problem.n_parameters, 0)))
    upper = factor[:, moving]
    upper = upper * (abs(upper) > NEGLIGIBLE * abs(upper).max(axis=0))
    linear = NormalEquation().solve(LinearProblem(upper, np.zeros(len(upper))))
    spread = np.eye(problem.n_parameters)[moving]
    return replace(
        solution,
        covariance_factor=spread.T @ linear.covariance_factor,
        gram_factor=linear.gram_factor @ spread,
        undetermined=tuple(moving[list(linear.undetermined)].tolist()),
        combinations=linear.combinations.reshape(-1, len(moving)) @ spread,
        null_space=linear.null_space.reshape(-1, len(moving)) @ spread,
        condition=linear.condition,
    )
