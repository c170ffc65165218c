"""A descent's panels: for each, a still backdrop and the marks that move over it."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from derive.fitting.descent.story import describe
from derive.fitting.descent.surface import ASPECT, ceiling, parabolas
from derive.messages import Message, say
from derive.report.descent import backdrops
from derive.report.descent.showing import Showing
from derive.report.style import RESIDUAL_GREEN, new_axes, new_axes_3d
from solvers.exact.double import Array, lengths

# In inches. A map's axes are then half as wide again as they are high.
LARGE, LOW, NARROW = (5.4, 3.733), (5.4, 2.5), (2.515, 2.5)
MAP_TITLES = {
    backdrops.draw_profile: say("The cost"),
    backdrops.draw_map: say("The cost's contours"),
    backdrops.draw_bowl: say("The cost's surface"),
}


@dataclass(frozen=True, eq=False)
class Mark:
    """`points` has shape [frame, point, coordinate]. Segments and arrows start at `anchors`."""

    name: str
    kind: str  # "curve", "dots", "segments", "arrow", or "trail": the way that one point has come
    colour: str
    width: float  # in points
    points: Array
    anchors: Array | None = None
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Panel:
    name: str
    title: Message
    size: tuple[float, float]
    draw: Callable[..., None]
    inputs: tuple[Hashable, ...]  # all that the backdrop depends on
    marks: tuple[Mark, ...] = ()
    note: Message | None = None
    legend: tuple[tuple[str, Message], ...] = ()

    def backdrop(self, lang: str, dark: bool, ax: Any = None) -> Any:
        if ax is None:
            ax = (new_axes_3d if self.draw is backdrops.draw_bowl else new_axes)(dark, self.size)
        self.draw(ax, lang, *self.inputs)
        return ax


def panels(showing: Showing) -> list[Panel]:
    window = showing.window
    with np.errstate(all="ignore"):
        shown = [_data(showing), _map(showing)] if showing.runs else [_map(showing)]
        if showing.runs and showing.terrain.linear and len(window.axes) == 2:
            shown += [_slice(showing, 0), _slice(showing, 1)]
        if window.witness is not None:
            title, size = say("A chord below the cost"), LOW if showing.runs else LARGE
            shown.append(Panel("witness", title, size, backdrops.draw_witness, (window,)))
        return [*shown, _costs(showing)] if showing.runs else shown


def _data(showing: Showing) -> Panel:
    terrain, several = showing.terrain, len(showing.terrain.model.variables) > 1
    drawn, note = terrain.drawn, None
    x = drawn.response if several else backdrops.abscissae(terrain)
    fitted = _points(x, terrain.predict(showing.thetas(showing.runs[0]), drawn.inputs, len(x)))
    marks = [Mark("residuals", "segments", RESIDUAL_GREEN, 1.3, fitted, _points(x, drawn.response))]
    if several:
        marks.append(Mark("predictions", "dots", showing.theme.curve, 5, fitted))
    else:
        marks += _curves(showing, x)
    if len(drawn) < len(terrain.sample):
        note = say(
            "{drawn} rows are drawn; the descent uses all {n}.",
            drawn=len(drawn),
            n=len(terrain.sample),
        )
    title = say("Predicted against observed") if several else say("The model and its residuals")
    inputs = terrain, showing.window.zoom
    return Panel("data", title, LARGE, backdrops.draw_data, inputs, tuple(marks), note)


def _curves(showing: Showing, x: Array) -> Iterator[Mark]:
    terrain = showing.terrain
    pad = 0.02 * np.ptp(x) or 0.25 * abs(x[0]) or 0.5
    grid = np.linspace(x.min() - pad, x.max() + pad, 120 if terrain.linear else 200)
    inputs = (grid,) * len(terrain.model.variables)
    for run, colour in showing.coloured:
        points = _points(grid, terrain.predict(showing.thetas(run), inputs, len(grid)))
        if run is showing.runs[0]:
            alone = len(showing.runs) == 1
            yield Mark("curve", "curve", showing.theme.curve if alone else colour, 2.4, points)
        else:
            yield Mark("other", "curve", colour, 1.2, points, opacity=0.7)


def _map(showing: Showing) -> Panel:
    window = showing.window
    single, bowl = len(window.axes) == 1, showing.bowl and len(window.axes) == 2

    def lift(places: Array) -> Array:
        if not (single or bowl):
            return places
        return np.concatenate([places, window.cost(places)[..., None]], axis=-1)

    paths = [(lift(window.locate(showing.thetas(run))[:, None]), c) for run, c in showing.coloured]
    marks = [mark for path, colour in paths for mark in _walker(path, colour)]
    if paths and single:
        marks.insert(-1, _profile_tangent(showing, paths[-1][0]))
    elif paths:
        here = paths[-1][0]
        tips = lift(here[..., :2] + _downhill(showing)[:, None])
        marks.insert(-1, Mark("gradient", "arrow", showing.slope_colour, 2, tips, here))
    draw = backdrops.draw_profile if single else backdrops.draw_bowl if bowl else backdrops.draw_map
    legend = ((showing.slope_colour, say("−∇J, downhill")),) if paths and not single else ()
    note = _map_note(showing)
    return Panel("map", MAP_TITLES[draw], LARGE, draw, (window,), tuple(marks), note, legend)


def _map_note(showing: Showing) -> Message:
    terrain, count = showing.terrain, len(showing.terrain.model.parameters)
    if count > 2 and showing.runs:
        return say(
            "The map holds the other parameters at their best values, ☆. "
            "The descent moves them all, and the path is its shadow."
        )
    if count > 2:
        return say("The map holds the other parameters at the lowest point found, ☆.")
    if not terrain.linear:
        return say("☆ the lowest point found.")
    if terrain.lowest.undetermined:
        return say("☆ one minimum among many: the valley's floor is flat.")
    if count == 2 and not np.isclose(np.divide(*showing.window.size), ASPECT):
        return say("☆ the minimum. The axes differ in scale, which makes the valley look wider.")
    return say("☆ the minimum.")


def _walker(path: Array, colour: str) -> tuple[Mark, Mark]:
    return Mark("path", "trail", colour, 1.5, path), Mark("position", "dots", colour, 8.5, path)


def _downhill(showing: Showing) -> Array:
    """−∇J on the map, all to one scale at which the first arrow has a handy length."""
    window, run = showing.window, showing.runs[0]
    assert run.solution.descent is not None
    moves = run.solution.descent.scaling.to_user(-run.history.moving_gradients[showing.rows(run)])
    arrows = window.locate(moves)
    shares = lengths(arrows / window.size)
    return np.asarray(0.17 * arrows / np.maximum(shares[0], shares / 1.5)[:, None])


def _profile_tangent(showing: Showing, here: Array) -> Mark:
    window, run = showing.window, showing.runs[0]
    slopes = window.chart.standardise(run.history.gradients[showing.rows(run)])[:, 0]
    rise = ceiling(window.grid()[1]) - showing.terrain.lowest.cost
    return _tangent(here, slopes, (window.size[0], rise), showing.slope_colour)


def _tangent(here: Array, slopes: Array, extent: tuple[float, float], colour: str) -> Mark:
    """Of the same length on the page, whatever its slope."""
    run = 0.22 / np.hypot(1 / extent[0], slopes / extent[1])
    half = np.stack([run, run * slopes], axis=-1)[:, None]
    return Mark("tangent", "segments", colour, 1.6, here + half, here - half)


def _slice(showing: Showing, axis: int) -> Panel:
    window, run, lowest = showing.window, showing.runs[0], showing.terrain.lowest.cost
    thetas, costs = showing.thetas(run), run.history.costs[showing.rows(run)]
    # High enough for the start, and not too low where the start is near the minimum.
    least = float(window.cost(window.place([0.6, 0.6]))) - lowest
    top = lowest + 1.3 * (max(window.zoom**2 * (costs[0] - lowest), least) or 1.0)
    curves, slopes = parabolas(window, thetas, axis, top)
    here = np.stack([window.locate(thetas)[:, axis], costs], axis=-1)[:, None]
    marks = (
        Mark("parabola", "curve", backdrops.axis_colour(window, axis), 2.2, curves),
        _tangent(here, slopes, (window.size[axis], top - lowest), showing.theme.text),
        Mark("position", "dots", showing.theme.text, 8.5, here),
    )
    title = say("Along {name}", name=backdrops.lettered(backdrops.parameter(window, axis).name))
    return Panel(f"slice{axis}", title, NARROW, backdrops.draw_slice, (window, axis, top), marks)


def _costs(showing: Showing) -> Panel:
    terrain, everything = showing.terrain, np.concatenate([r.history.costs for r in showing.runs])
    first = max(run.history.costs[0] for run in showing.runs)
    high = float(min(everything.max(), 1e7 * first)) or 1.0
    low = max(min(terrain.lowest.cost, float(everything.min())), 1e-18 * high)
    marks: list[Mark] = []
    for run, colour in showing.coloured:
        rows = showing.rows(run)
        path = np.column_stack([run.history.steps, np.maximum(run.history.costs, low)])[rows]
        marks += _walker(path[:, None], colour)
    # A round end lets runs of about the same length share a backdrop.
    ends = (k * 10**e for e in range(1, 19) for k in (1, 2, 5))
    last = next(end for end in ends if end >= showing.steps[-1])
    inputs, title = (terrain, last, low, high), say("The cost by step, on a log scale")
    return Panel(
        "cost", title, LOW, backdrops.draw_costs, inputs, tuple(marks), None, _key(showing)
    )


def _key(showing: Showing) -> tuple[tuple[str, Message], ...]:
    """Names for kept runs. Those of a rejected model differ only by their start."""
    if len(showing.runs) == 1 or not showing.terrain.linear:
        return ()
    mixed = len({run.solver.scale for run in showing.runs}) > 1
    return tuple((colour, describe(run, mixed)) for run, colour in showing.coloured[::-1])


def _points(x: Array, y: Array) -> Array:
    return np.stack(np.broadcast_arrays(x, np.atleast_2d(y)), axis=-1)
