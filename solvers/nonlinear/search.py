"""Find the valleys of a cost with no starting values.

Many plausible Θ are scored at once, and the best race downhill. Then each term of the best fit is
redrawn in turn against what that fit leaves unexplained, until that stops helping. Every loop has
a fixed length, so the work is bounded and the same input gives the same answer.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from solvers.exact.double import Array
from solvers.nonlinear.gauss_newton import Minimum, descend
from solvers.nonlinear.problem import Indices, NonlinearProblem
from solvers.nonlinear.projection import project

SAMPLE_ROWS = 400  # starts are scored on these
SURVEY_ROWS = 8192  # scales are read from these, and finalists checked on them
MAX_DRAWS = 1500
REDRAWS = 120  # for each group of parameters, in each round
MAX_ROUNDS = 12
KEPT = 6

Progress = Callable[[float], object]


def starts(problem: NonlinearProblem, count: int, seed: int = 0) -> Array:
    """`count` plausible Θ, with the linear parameters solved and the undefined ones last."""
    survey = problem.thinned(SURVEY_ROWS)
    drawn = _Search(survey, np.random.default_rng(seed)).draw({}, max(8 * count, 64))
    thetas, rss = project(survey.thinned(SAMPLE_ROWS), drawn)
    return thetas[np.argsort(np.isinf(rss), kind="stable")[:count]]


def plausible_start(problem: NonlinearProblem, given: Mapping[int, float] | None = None) -> Array:
    """The best of many plausible Θ that agree with `given`."""
    survey = problem.holding(given or {}).thinned(SURVEY_ROWS)
    if not survey.free:
        return survey.limits[0].copy()  # type: ignore[no-any-return]
    drawn = _Search(survey, np.random.default_rng(0)).draw({}, _draws(survey))
    thetas, rss = project(survey.thinned(SAMPLE_ROWS), drawn)
    return thetas[int(rss.argmin())]  # type: ignore[no-any-return]


def search(survey: NonlinearProblem, seed: int, progress: Progress) -> list[Minimum]:
    """The distinct minima found, best first; none if the model is undefined wherever tried."""
    sample = survey.thinned(max(SAMPLE_ROWS, 10 * survey.n_parameters))
    state = _Search(survey, np.random.default_rng(seed))
    found = state.afresh(sample) or race(sample, [state.draw_blindly({}, MAX_DRAWS)], 24)
    failures = 0
    for done in range(MAX_ROUNDS):
        progress(0.8 * (done + 1) / MAX_ROUNDS)
        if not found or failures >= _patience(sample, found[0]):
            break
        before, found = found[0].rss, state.round(sample, found, failures)
        failures = failures + 1 if found[0].rss > 0.99 * before else 0
    if found and sample is not survey:
        contenders = [minimum.theta for minimum in found if minimum.rss <= 1.25 * found[0].rss]
        found = distinct(survey, descend(survey, np.array(contenders), 30))
        if found and _patience(survey, found[0]):  # a narrow feature may lie between sampled rows
            found = distinct(survey, found + state.redraw(survey, found[0], REDRAWS // 3))
    return distinct(survey, [slide(survey, minimum) for minimum in found[:1]] + found)


def _patience(problem: NonlinearProblem, best: Minimum) -> int:
    """How many rounds may fail: more while the residuals show a pattern, and none if they are 0."""
    size = len(problem.searched)
    if not size or best.rss <= 1e-24 * (problem.y @ problem.y):
        return 0
    residuals = problem.residuals(best.theta)
    # Durbin and Watson's ratio: noise changes from one row to the next by twice its variance.
    changes = [np.diff(residuals[np.argsort(x, kind="stable")]) for x in problem.inputs]
    ratio = min((change @ change for change in changes), default=np.inf) / (2 * best.rss)
    patterned = ratio < min(1 - 2.5 / np.sqrt(problem.n_rows), 0.9) or ratio < 0.5
    return min(2 * size, 6) if patterned or not problem.hints else min(size - 1, 2)


def _draws(problem: NonlinearProblem) -> int:
    return min(100 * len(problem.searched) ** 2 or 1, MAX_DRAWS)


def race(problem: NonlinearProblem, pools: list[Array], places: int) -> list[Minimum]:
    """The best of each pool take a few steps, and the better part of those go on."""
    runners = []
    for pool in pools:
        thetas, rss = project(problem, pool)
        runners.append(thetas[np.argsort(rss, kind="stable")[:places]])
    field = np.concatenate(runners)
    for steps, survivors in ((4, max(len(field) // 3, 4)), (8, 4), (60, KEPT)):
        minima = distinct(problem, descend(problem, field, steps), survivors)
        if all(minimum.settled for minimum in minima):
            break
        field = np.array([minimum.theta for minimum in minima])
    return minima


def distinct(problem: NonlinearProblem, minima: list[Minimum], limit: int = KEPT) -> list[Minimum]:
    """Best first, and one for each curve: the others are the same valley, or its mirror image."""
    ranked = sorted((minimum for minimum in minima if np.isfinite(minimum.rss)), key=_rss)
    if len(ranked) < 2:
        return ranked
    survey = problem.thinned(SURVEY_ROWS)
    curves = survey.residuals([minimum.theta for minimum in ranked])
    near = 1e-4 * np.vecdot(curves, curves) + 1e-14 * survey.n_rows * survey.y.var()
    kept = [0]
    for k in range(1, len(ranked)):
        if len(kept) < limit and np.square(curves[kept] - curves[k]).sum(axis=1).min() > near[k]:
            kept.append(k)
    return [ranked[k] for k in kept]


@dataclass(frozen=True)
class _Search:
    survey: NonlinearProblem
    rng: np.random.Generator

    def draw(self, given: Mapping[int, float], count: int, residuals: Array | None = None) -> Array:
        problem = self.survey
        if problem.hints is None:
            return self.draw_blindly(given, count)
        if residuals is None:
            residuals = problem.y - np.median(problem.y)
        drawn = problem.hints.draw(problem, residuals, {**given, **problem.fixed}, count, self.rng)
        return self._inside(drawn)

    def draw_blindly(self, given: Mapping[int, float], count: int) -> Array:
        """With nothing known of the model: either sign, and sizes that thin out away from 1."""
        shape = count, self.survey.n_parameters
        sizes = 10 ** self.rng.laplace(0, 1.5, shape)
        drawn = sizes * self.rng.choice([1, 1, -1], shape)
        drawn[:, list(given)] = list(given.values())
        return self._inside(drawn)

    def _inside(self, drawn: Array) -> Array:
        """Bring draws within the bounds: anywhere between two, or mirrored in one."""
        for j, (low, high) in self.survey.bounds.items():
            column = drawn[:, j]
            if np.isfinite(high - low):
                other = self.rng.uniform(low, high, len(column))
            else:
                other = low + abs(column - low) if np.isfinite(low) else high - abs(column - high)
            drawn[:, j] = np.where((low <= column) & (column <= high), column, other)
        return drawn

    def round(
        self, problem: NonlinearProblem, found: list[Minimum], failures: int
    ) -> list[Minimum]:
        """Build on the best minimum; after failures, on a new one and the next best in turn."""
        fresh = self.afresh(problem) if failures % 2 else []
        parent = fresh[0] if fresh else found[failures // 2 % len(found)]
        return distinct(problem, found + fresh + self.redraw(problem, parent, REDRAWS))

    def afresh(self, problem: NonlinearProblem) -> list[Minimum]:
        places = min(6 * len(problem.searched), 24) or 1
        return race(problem, [self.draw({}, _draws(problem))], places)

    def redraw(self, problem: NonlinearProblem, best: Minimum, count: int) -> list[Minimum]:
        """Keep all of `best` but one group of parameters, for each group."""
        residuals = np.nan_to_num(-self.survey.residuals(best.theta), posinf=0, neginf=0)
        pools = [
            self.draw(
                {j: best.theta[j] for j in problem.searched if j not in group}, count, residuals
            )
            for group in self._groups()
        ]
        return race(problem, pools, max(count // (6 * len(pools)), 2))

    def _groups(self) -> list[Indices]:
        searched, hints = self.survey.searched, self.survey.hints
        groups = [*(hints.groups if hints else [(j,) for j in searched])]
        free = {tuple(j for j in group if j in searched): None for group in groups}
        return [group for group in free if group] or [searched]


def slide(problem: NonlinearProblem, minimum: Minimum) -> Minimum:
    """Try each threshold in other gaps between the rows, as no gradient leads there."""
    if problem.hints is None:
        return minimum
    for _ in range(MAX_ROUNDS):
        before = minimum.rss
        for j in problem.searched:
            gaps = _gaps(problem.hints.crossings(problem, minimum.theta, j), minimum.theta[j])
            if len(gaps):
                moved = np.tile(minimum.theta, (len(gaps), 1))
                moved[:, j] = gaps
                places = 8 if problem.n_rows <= SURVEY_ROWS else 1
                minimum = min([minimum, *race(problem, [problem.clip(moved)], places)], key=_rss)
        if minimum.rss >= before * (1 - 1e-9):
            break
    return minimum


def _gaps(crossings: Array, value: float) -> Array:
    """The middle of every gap, or of many: all those near `value`, and ever fewer further off."""
    middles = (crossings[:-1] + crossings[1:]) / 2
    if len(middles) <= SAMPLE_ROWS:
        return middles
    reach = len(middles) if len(middles) <= SURVEY_ROWS else len(middles) / 100
    jumps = np.geomspace(1, reach, 100 if len(middles) <= SURVEY_ROWS else 24).astype(int)
    ranks = np.searchsorted(crossings, value) - 1 + np.concatenate([jumps, -jumps])
    return middles[np.unique(ranks.clip(0, len(middles) - 1))]  # type: ignore[no-any-return]


def _rss(minimum: Minimum) -> float:
    return minimum.rss
