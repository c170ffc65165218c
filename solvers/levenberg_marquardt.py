"""Nonlinear least squares with no starting values: search, descend, polish."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from solvers.exact.double import Array, Double
from solvers.nonlinear.gauss_newton import Minimum, Tangent, descend, polish, slack
from solvers.nonlinear.problem import NonlinearProblem
from solvers.nonlinear.projection import project
from solvers.nonlinear.search import SURVEY_ROWS, Progress, distinct, plausible_start, search, slide
from solvers.normal_equation import NormalEquation
from solvers.problem import LinearProblem, Problem, ProblemError, Rows, nudges
from solvers.solution import History, Solution, Status

MAX_RIVALS = 2
MAX_PASSES = 20  # steps on a table too large to survey whole, which start close to the minimum

S = TypeVar("S", bound=Solution)


class NowhereDefinedError(ProblemError):
    """No Θ that was tried gives the model a finite value on every row."""

    def __init__(self) -> None:
        super().__init__("The model is undefined at every Θ tried: give a start where it is not.")


@dataclass(frozen=True, eq=False)
class BestMinimum(Solution):
    """A solution, with the other valleys that are worth a mention."""

    rivals: tuple[Minimum, ...] = ()  # those that the data can hardly tell from the best
    from_start: Minimum | None = None  # where the given start led, if that is a higher valley


@dataclass(frozen=True)
class LevenbergMarquardt:
    """Damped Gauss-Newton steps from the best of many starts.

    A given start joins the search, and settles a tie. With `search=False` it is the only one.
    Entries of `start` that are NaN are chosen here.
    """

    max_steps: int = 500
    search: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("max_steps", "seed"):
            if not isinstance(value := getattr(self, name), int | np.integer) or value < 0:
                raise ProblemError(f"{name} cannot be {value!r}: give a whole number from 0.")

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
            if start is None and self.search:
                solution = self._finish(problem, survey, found, progress)
            else:
                solution = self._with_start(
                    problem, survey, found, _completed(survey, start), progress
                )
        progress(1.0)
        return solution

    def _with_start(
        self,
        problem: NonlinearProblem,
        survey: NonlinearProblem,
        found: list[Minimum],
        start: Array,
        progress: Progress,
    ) -> BestMinimum:
        (own,) = descend(survey, start[None], self.max_steps)
        found = distinct(survey, [*found, own])
        if not found or np.isinf(own.rss):
            return self._finish(problem, survey, found, progress)
        rounding = Tangent.at(survey, found[0].theta).rounding
        if own.rss > found[0].rss + 1e3 * slack(found[0].rss, rounding):
            higher = replace(own, rss=float(problem.rss(own.theta)))
            return replace(self._finish(problem, survey, found, progress), from_start=higher)
        if _distance(own.theta, start) < _distance(_plain(survey, found[0].theta), start):
            return self._finish(problem, survey, [own, *found[1:]], progress, plain=False)
        return self._finish(problem, survey, found, progress)

    def _finish(
        self,
        problem: NonlinearProblem,
        survey: NonlinearProblem,
        found: list[Minimum],
        progress: Progress,
        plain: bool = True,
    ) -> BestMinimum:
        """Bring the best minimum, and any that might beat it, to every row and every digit."""
        ends: dict[Minimum, Array] = {}
        for minimum in found[:1] + _rivals(survey, found):
            progress(0.85 + 0.05 * len(ends))
            end, factor = self._polished(problem, survey, minimum)
            if plain and (theta := _plain(survey, end.theta)) is not end.theta:
                there = Tangent.at(problem, project(problem, theta[None])[0][0])
                end, factor = replace(end, theta=there.theta, rss=there.rss), there.factor
            ends[end] = factor
        if not (ranked := distinct(problem, list(ends))):
            raise NowhereDefinedError
        solution = _solution(problem, ranked[0], _rivals(problem, ranked))
        return with_errors(problem, solution, ends[ranked[0]])

    def _polished(
        self, problem: NonlinearProblem, survey: NonlinearProblem, minimum: Minimum
    ) -> tuple[Minimum, Array]:
        if not minimum.settled:
            (minimum,) = descend(survey, minimum.theta[None], self.max_steps)
        if survey is problem:
            return polish(problem, minimum, min(self.max_steps, 100))
        passes = min(self.max_steps, MAX_PASSES)
        nearly = slide(problem, replace(minimum, rss=np.inf, settled=False))
        end, factor = polish(problem, nearly, passes)
        if end.settled:
            return end, factor
        return polish(problem, descend(problem, end.theta[None], passes)[0], passes)


def _completed(problem: NonlinearProblem, start: ArrayLike | None) -> Array:
    size = problem.n_parameters
    theta = np.full(size, np.nan) if start is None else np.array(start, dtype=float)
    if theta.shape != (size,):
        raise ProblemError(f"The start has shape {theta.shape}: give {size} values.")
    given = {j: v for j, v in enumerate(problem.clip(theta).tolist()) if not np.isnan(v)}
    return plausible_start(problem, given)


def _plain(problem: NonlinearProblem, theta: Array) -> Array:
    return theta if problem.hints is None else problem.hints.plain(problem, theta)


def _distance(theta: Array, start: Array) -> float:
    """In relative terms, and to three places, so that the same point found twice is a tie."""
    return round(float(np.nansum(abs(theta - start) / (abs(theta) + abs(start)))), 3)


def _rivals(problem: NonlinearProblem, minima: list[Minimum]) -> list[Minimum]:
    """The minima that are within two standard deviations of the first, or 2% of its RSS."""
    margin = max(4 / max(problem.n_rows - len(problem.free), 4), 0.02)
    close = [m for m in minima[1:] if m.settled and m.rss <= minima[0].rss * (1 + margin)]
    return close[:MAX_RIVALS]


def _solution(problem: NonlinearProblem, best: Minimum, rivals: list[Minimum]) -> BestMinimum:
    cost = problem.cost_factor * best.rss
    return BestMinimum(
        best.theta + 0.0,  # adding 0 turns −0 into 0
        cost,
        Status.CONVERGED if best.settled else Status.MAX_STEPS,
        best.steps,
        History(np.array([best.steps]), best.theta[None], np.array([cost])),
        residual_norm=float(np.sqrt(best.rss)),
        rivals=tuple(rivals),
    )


class _Triangle(LinearProblem):
    """A Jacobian's triangle. Being computed, it is true to fewer digits than data would be."""

    def extended_columns(self, rows: Rows, blur: float = 0.0) -> Double:
        columns = self.columns(rows)
        sizes = np.abs(self.columns(slice(None))).max(axis=1, keepdims=True)
        errors = nudges(np.broadcast_to(sizes, columns.shape), 8 * blur)
        return Double.of(columns) + errors


def with_errors(problem: NonlinearProblem, solution: S, factor: Array | None = None) -> S:
    """Add what the data say about Θ, as for a linear fit whose X is the Jacobian.

    `factor` is the Jacobian's triangle, if it is at hand.
    """
    if factor is None:
        factor = Tangent.at(problem, solution.theta).factor
    moving = np.setdiff1d(np.arange(problem.n_parameters), problem.held(solution.theta))
    widen = np.eye(problem.n_parameters)[moving]
    if not len(moving):
        return replace(solution, covariance_factor=widen.T)
    linear = NormalEquation().solve(_Triangle(factor[:, moving], np.zeros(len(factor))))
    return replace(
        solution,
        covariance_factor=widen.T @ np.asarray(linear.covariance_factor),
        gram_factor=np.asarray(linear.gram_factor) @ widen,
        undetermined=tuple(moving[list(linear.undetermined)].tolist()),
        combinations=linear.combinations.reshape(-1, len(moving)) @ widen,
        null_space=linear.null_space.reshape(-1, len(moving)) @ widen,
        condition=linear.condition,
    )
