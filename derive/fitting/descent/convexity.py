"""Proof that a cost is not convex: two points whose chord passes below it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from derive.messages import Message, say
from solvers.exact.double import Array
from solvers.nonlinear.gauss_newton import EPSILON, linearised, slack
from solvers.nonlinear.problem import NonlinearProblem

GRID_POINTS = 729  # in all: 27 by 27 for two parameters
TRIED = 5


@dataclass(frozen=True, eq=False)
class Witness:
    """A convex cost is never above its chord. Halfway between these ends, this one is."""

    first: Array
    middle: Array
    second: Array
    costs: tuple[float, float, float]

    @property
    def chord(self) -> float:
        return (self.costs[0] + self.costs[2]) / 2

    @property
    def message(self) -> Message:
        return say(
            "The cost is not convex: halfway between two points where J is {first} and {second}, "
            "it is {middle}, above their mean of {chord}.",
            first=self.costs[0],
            middle=self.costs[1],
            second=self.costs[2],
            chord=self.chord,
        )


def witness(
    problem: NonlinearProblem,
    centre: ArrayLike,
    axes: Sequence[int],
    low: ArrayLike,
    high: ArrayLike,
) -> Witness | None:
    """The clearest witness with the parameters `axes` between `low` and `high`, the rest held.

    None means that none was found in this window, and says nothing of the cost elsewhere.
    """
    side = min(round(GRID_POINTS ** (1 / len(axes))), 201)
    cells = np.indices([side] * len(axes)).reshape(len(axes), -1).T
    thetas = np.tile(np.asarray(centre, dtype=float), (len(cells), 1))
    thetas[:, list(axes)] = low + np.subtract(high, low) * cells / (side - 1)
    costs = problem.cost(thetas)
    # Two cells of the same parity have a third halfway, and its index is the mean of theirs.
    parity = (cells % 2) @ 2 ** np.arange(len(axes))
    first, second = np.nonzero(np.triu(parity[:, None] == parity, 1))
    with np.errstate(all="ignore"):
        middle = costs[(first + second) // 2]
        gap = np.nan_to_num(1 - (costs[first] + costs[second]) / 2 / middle, neginf=0)
        gap[np.isinf(middle)] = 0
        clearest = np.argsort(-gap, kind="stable")[:TRIED]
        checked = (_checked(problem, thetas[first[k]], thetas[second[k]]) for k in clearest)
        return next(filter(None, checked), None)


def _checked(problem: NonlinearProblem, first: Array, second: Array) -> Witness | None:
    """The witness, if its gap is far beyond rounding, and shows in the six digits printed."""
    points = np.array([first, (first + second) / 2, second])
    rss = problem.rss(points)
    rounding = linearised(problem, points, problem.free)[1].max()
    rounding += EPSILON * np.linalg.norm(problem.y)
    margin = 1e-4 * rss[1] + 100 * slack(rss.max(), rounding)
    if not np.isfinite(rss).all() or not rss[1] - (rss[0] + rss[2]) / 2 > margin:
        return None
    return Witness(first, points[1], second, tuple((problem.cost_factor * rss).tolist()))
