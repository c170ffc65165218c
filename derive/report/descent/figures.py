"""Still figures of a descent, and of the experiment on when it wins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from derive.errors import InputError
from derive.fitting.descent.sizes import MILLION, Measure, at_a_million
from derive.messages import say
from derive.report.descent.panels import Mark, panels
from derive.report.descent.showing import Showing
from derive.report.style import label, legend, new_axes, theme_of
from solvers.exact.double import Array

METHODS = {"normal": say("normal equation"), "descent": say("gradient descent")}


def plot_descent(
    showing: Showing, panel: str = "map", step: int | None = None, ax: Any = None, lang: str = "en"
) -> Axes:
    """One of the player's panels, as it stands at a step: by default the last."""
    by_name = {shown.name: shown for shown in panels(showing)}
    if panel not in by_name:
        raise InputError(
            say("There is no panel “{name}”: choose among {names}.", name=panel, names=[*by_name])
        )
    drawn: Axes = by_name[panel].backdrop(lang, showing.dark, ax)
    drawn.set_autoscale_on(False)
    frames = len(showing.steps) if step is None else np.searchsorted(showing.steps, step, "right")
    for mark in by_name[panel].marks:
        _draw_mark(drawn, mark, max(int(frames), 1))
    for colour, name in by_name[panel].legend:
        drawn.plot(*[[]] * (3 if drawn.name == "3d" else 2), color=colour, label=name.render(lang))
    if by_name[panel].legend:
        legend(drawn, above=False, loc="upper right", ncols=1)
    return drawn


def _draw_mark(ax: Any, mark: Mark, frames: int) -> None:
    look = {"color": mark.colour, "linewidth": mark.width, "alpha": mark.opacity, "zorder": 7}
    points = mark.points[:frames][-1]
    if mark.kind == "trail":
        walked = mark.points[:frames, 0]
        ax.plot(*walked.T, "-o", markersize=2.4 * mark.width, markeredgewidth=0, **look)
    elif mark.kind == "dots":
        ax.plot(*points.T, "o", markersize=mark.width, markeredgewidth=0, **look)
    elif mark.anchors is None:
        ax.plot(*points.T, **look)
    elif mark.kind == "arrow" and points.shape[-1] == 2:
        arrow = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0} | look
        ax.annotate("", points[0], mark.anchors[:frames][-1][0], arrowprops=arrow)
    else:
        ax.plot(*_broken(mark.anchors[:frames][-1], points).T, **look)


def _broken(starts: Array, ends: Array) -> Array:
    """Segments as one line with gaps."""
    return np.stack([starts, ends, np.full_like(ends, np.nan)], axis=1).reshape(-1, ends.shape[-1])


def plot_sizes(
    measures: Sequence[Measure],
    quantity: str = "seconds",
    ax: Axes | None = None,
    lang: str = "en",
    dark: bool = False,
) -> Axes:
    """Each method's "seconds" or "memory": measured, then extrapolated to 10⁶ parameters."""
    ax, memory = ax or new_axes(dark), quantity == "memory"
    colours, unit = theme_of(ax), 1e6 if memory else 1
    laws = {"normal": "O(d²)" if memory else "O(d³)", "descent": "O(d)"}
    for (method, far), colour in zip(
        sorted(at_a_million(measures).items()), colours.series, strict=False
    ):
        own = [(m.parameters, getattr(m, quantity) / unit) for m in measures if m.method == method]
        ax.plot(
            *np.transpose(own), "-o", color=colour, markersize=4, label=METHODS[method].render(lang)
        )
        beyond = say("{law}, extrapolated", law=laws[method]).render(lang)
        ends = np.transpose([max(own), (MILLION, getattr(far, quantity) / unit)])
        ax.plot(*ends, "--", color=colour, linewidth=1.2, label=beyond)
    ax.set(xscale="log", yscale="log")
    height = say("memory, in megabytes") if memory else say("time, in seconds")
    label(ax, say("parameters, d").render(lang), height.render(lang), lang=lang)
    legend(ax, above=False, loc="upper left", ncols=1)
    return ax
