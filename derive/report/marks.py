"""Rows as marks on a plot, quick and readable from three rows to millions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from derive.data.table import Floats
from derive.fitting.inputs import some_rows
from derive.report.style import RESIDUAL_GREEN, theme_of

MOST_POINTS = 4000
CELLS = (210, 140)


def draw_points(ax: Axes, x: Floats, y: Floats, colour: str | None = None, **style: Any) -> None:
    """A dot for each row; past a few thousand, a density in which a lone row still shows."""
    colour = colour or theme_of(ax).points
    shown = np.isfinite(x) & np.isfinite(y)
    if not shown.all():
        x, y = x[shown], y[shown]
    if len(x) > MOST_POINTS:
        _draw_density(ax, x, y, colour)
        x, y = x[:0], y[:0]  # an empty line still gives the legend its entry
    ax.plot(x, y, **(dots(len(x), colour) | style))


def dots(n: int, colour: str) -> dict[str, Any]:
    size, alpha = (5, 1) if n <= 100 else (3.5, 0.7) if n <= 600 else (2.2, 0.5)
    return {"ls": "", "marker": "o", "ms": size, "mew": 0, "alpha": alpha, "color": colour}


def draw_residuals(
    ax: Axes, start: tuple[Floats, ...], end: tuple[Floats, ...], label: str
) -> None:
    """Green strokes between two sets of coordinates. Of many rows, only some are drawn."""
    n = len(start[0])
    rows = some_rows(n, n if n <= 300 else 80)
    gaps = np.full(len(rows), np.nan)
    # One line with gaps draws far faster than a line for each row.
    path = [
        np.column_stack([a[rows], b[rows], gaps]).ravel() for a, b in zip(start, end, strict=True)
    ]
    width = 1.5 if n <= 100 else 0.8
    ax.plot(*path, color=RESIDUAL_GREEN, lw=width, solid_capstyle="butt", label=label, zorder=1.9)


def frame(ax: Axes, data: Floats, *others: Floats) -> None:
    """Show all the data, and the other heights too unless they would dwarf it."""
    data = data[np.isfinite(data)]
    if not len(data) or data.min() == data.max():
        return
    low, high = data.min(), data.max()
    reach = 0.4 * (high - low)
    heights = np.clip(np.concatenate([[low, high], *others]), low - reach, high + reach)
    low, high = np.nanmin(heights), np.nanmax(heights)
    ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def with_breaks(heights: Floats) -> Floats:
    """The curve with a gap at each pole, so that no line joins its two branches."""
    steps = np.diff(heights)
    middle, before, after = steps[1:-1], steps[:-2], steps[2:]
    with np.errstate(all="ignore"):
        reversal = (np.sign(middle) == -np.sign(before)) & (np.sign(middle) == -np.sign(after))
        pole = reversal & (np.abs(middle) > np.abs(before) + np.abs(after))
        pole &= np.abs(middle) > 1e-9 * np.abs(heights[1:-2])  # not the jitter of a flat curve
    return np.where(np.pad(pole, (1, 2)), np.nan, heights) if len(middle) else heights


def _draw_density(ax: Axes, x: Floats, y: Floats, colour: str) -> None:
    (across, x_span), (up, y_span) = _cells(x, CELLS[0]), _cells(y, CELLS[1])
    counts = np.bincount(up * CELLS[0] + across, minlength=CELLS[0] * CELLS[1]).reshape(CELLS[::-1])
    image = np.empty((*counts.shape, 4))
    image[..., :3] = to_rgb(colour)
    image[..., 3] = np.where(counts, 0.3 + 0.35 * np.sqrt(counts / counts.max()), 0)
    picture = ax.imshow(
        image, extent=(*x_span, *y_span), origin="lower", aspect="auto", interpolation="nearest"
    )
    picture.set_zorder(0.9)
    picture.sticky_edges.x.clear()
    picture.sticky_edges.y.clear()
    ax.autoscale()


def _cells(values: Floats, count: int) -> tuple[Any, tuple[float, float]]:
    low, high = float(values.min()), float(values.max())
    if low == high:
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    cells = ((values - low) / (high - low) * count).astype(np.intp)
    return np.minimum(cells, count - 1), (low, high)
