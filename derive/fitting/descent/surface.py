"""The part of the cost that a map shows: one or two parameters, the others at their best."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from derive.fitting.descent.convexity import Witness, witness
from derive.fitting.descent.rates import reach
from derive.fitting.descent.runs import Terrain
from solvers import Bowl, NonlinearProblem
from solvers.descent.scaling import Scaling
from solvers.exact.double import Array, lengths

ASPECT = 1.5  # a map's width over its height
MARGIN = 1.2
INNER = [[0.06, 0.06], [0.94, 0.94]]  # the shares of a map that leave room for a label
GRID_VALUES = 6e6  # of a rejected model, for one map


@dataclass(frozen=True)
class Window:
    """A range for each of `axes`, in the terrain's chart. Equal windows show the same picture."""

    terrain: Terrain
    scale: bool
    axes: tuple[int, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    zoom: float = 1.0  # how many times wider than it need be

    @cached_property
    def chart(self) -> Scaling:
        return self.terrain.chart(self.scale)

    @property
    def size(self) -> Array:
        return np.subtract(self.high, self.low)

    def locate(self, thetas: Array) -> Array:
        """Where the user's Θ falls on the map."""
        return self.chart.from_user(thetas)[..., list(self.axes)]

    def theta(self, places: Array) -> Array:
        """The user's Θ at places on the map."""
        moving = np.tile(self.chart.from_user(self.terrain.lowest.theta), (*places.shape[:-1], 1))
        moving[..., list(self.axes)] = places
        return self.chart.to_user(moving)

    def place(self, shares: ArrayLike) -> Array:
        """The place at these shares of the map's width and height."""
        return np.asarray(self.low + np.asarray(shares)[..., : len(self.axes)] * self.size)

    def widened(self) -> "Window":
        """Room to watch a run swing away."""
        low, high = (tuple(self.place([share] * 2).tolist()) for share in (-0.5, 1.5))
        return replace(self, low=low, high=high, zoom=2 * self.zoom)

    def holds(self, theta: Array) -> bool:
        place = self.locate(theta)
        return bool((self.low <= place).all() and (place <= self.high).all())

    def cost(self, places: Array) -> Array:
        return self.terrain.cost(self.theta(places))

    def grid(self, finest: int = 91) -> tuple[Array, Array]:
        """Places, of shape [row, column, axis] or [column, axis], and the cost at each."""
        side = finest if len(self.axes) == 2 else 601
        if len(self.axes) == 2 and not self.terrain.linear:
            side = min(side, int((GRID_VALUES / len(self.terrain.sample)) ** 0.5))
        shares = np.meshgrid(*[np.linspace(0, 1, side)] * len(self.axes))
        places = self.place(np.stack(shares, axis=-1))
        return places, self.cost(places)

    @cached_property
    def witness(self) -> Witness | None:
        """Proof that the cost is not convex, if one is found in this window."""
        terrain = self.terrain
        if isinstance(terrain.problem, Bowl):
            return None
        return witness(terrain.problem, terrain.lowest.theta, self.axes, *self.place(INNER))


def default_axes(terrain: Terrain) -> tuple[int, ...]:
    """The most telling pair: the parameters at fault if any, and an intercept only at need."""
    problem, everyone = terrain.problem, range(len(terrain.model.parameters))
    if isinstance(problem, Bowl):
        return tuple(sorted(sorted(everyone, key=lambda j: j == problem.standard.intercept)[:2]))
    return tuple(sorted(everyone, key=lambda j: j not in problem.searched)[:2])


def frame(
    terrain: Terrain, scale: bool, axes: tuple[int, ...], start: Array | None = None
) -> Window:
    """A window on the lowest point. It moves for no rate, and only for a start outside it."""
    problem, centre = terrain.problem, terrain.chart(scale).from_user(terrain.lowest.theta)
    scale = scale and terrain.linear

    def window(below: Array, above: Array) -> Window:
        low, high = centre[list(axes)] - below, centre[list(axes)] + above
        return Window(terrain, scale, axes, tuple(low.tolist()), tuple(high.tolist()))

    if isinstance(problem, Bowl):
        usual = window(*[_bowl_halves(problem, scale, axes, np.zeros(len(centre)))] * 2)
        if start is None or usual.holds(start):
            return usual
        return window(*[_bowl_halves(problem, scale, axes, start)] * 2)
    below, above = np.transpose([_valley_sides(problem, centre, axis) for axis in axes])
    if start is None or window(below, above).holds(start):
        return window(below, above)
    away = MARGIN * (start - centre)[list(axes)]
    return window(np.maximum(below, -away), np.maximum(above, away))


def _bowl_halves(bowl: Bowl, scale: bool, axes: tuple[int, ...], start: Array) -> Array:
    """Wide enough for the path, and for the cost to rise along each axis."""
    scaling, shown = bowl.scaling(scale), list(axes)
    columns = scaling.standardise(bowl.factor)[:, shown]
    error, pull = scaling.from_user(start - bowl.exact.theta)[shown], lengths(columns.T)
    height = max(float(lengths(columns @ error)), bowl.exact.residual_norm or 0) or 1.0
    rising = np.divide(0.8 * height, pull, out=np.zeros_like(pull), where=pull > 0)
    halves = MARGIN * np.maximum(reach(bowl, scale, start)[shown], rising)
    halves[halves == 0] = halves.max() or 1
    # Only with one scale on both axes does a round bowl look round.
    if len(axes) == 2 and halves.max() < 8 * halves.min():
        return np.asarray(max(halves[0] / ASPECT, halves[1]) * np.array([ASPECT, 1]))
    return np.asarray(halves)


def _valley_sides(problem: NonlinearProblem, centre: Array, axis: int) -> list[float]:
    """How far to look each way: over several valleys, but not up a wall that dwarfs them."""
    lowest = float(problem.cost(centre))
    spread = max(problem.cost_factor * problem.n_rows * float(problem.y.var()), lowest) or 1.0
    size = abs(centre[axis]) or 1.0
    offsets = size * np.geomspace(1e-9, 1e3, 241)
    moved = centre + np.multiply.outer([-offsets, offsets], np.arange(len(centre)) == axis)
    rises = (problem.cost(moved) - lowest) / spread

    def first(passed: Any, otherwise: float) -> float:
        return float(offsets[passed.argmax()]) if passed.any() else otherwise

    valley = first((rises > 0.25).any(axis=0), size)
    widest = min(25 * valley, max(MARGIN * size, 3 * valley))
    return [min(widest, first(rise > 8, widest)) for rise in rises]


def ceiling(costs: Array) -> float:
    """The highest cost worth drawing. A few huge values would flatten all the rest."""
    finite = costs[np.isfinite(costs)]
    lowest, usual, highest = np.quantile(finite, [0, 0.6, 1]) if finite.size else (0, 0, 0)
    return float(max(min(highest, lowest + 5 * (usual - lowest)), lowest * (1 + 1e-6)) or 1)


def parabolas(window: Window, thetas: Array, axis: int, top: float) -> tuple[Array, Array]:
    """For each Θ, the cost along one axis with all else held: points up to `top`, and the slope."""
    bowl = window.terrain.problem
    assert isinstance(bowl, Bowl)
    j, factor = window.axes[axis], bowl.problem.cost_factor
    column = window.chart.standardise(bowl.factor)[:, j]
    slopes = 2 * factor * (thetas - bowl.exact.theta) @ bowl.factor.T @ column
    bend = factor * column @ column
    here = window.locate(thetas)[:, axis, None]
    vertex = here - slopes[:, None] / (2 * bend) if bend else here
    half = np.sqrt((top - bowl.exact.cost) / bend) if bend else np.inf
    left, right = (
        np.clip(vertex + side, window.low[axis], window.high[axis]) for side in (-half, half)
    )
    x = left + (right - left) * np.linspace(0, 1, 33)
    y = bowl.cost(thetas)[:, None] + (x - here) * (slopes[:, None] + bend * (x - here))
    return np.stack([x, y], axis=-1), slopes
