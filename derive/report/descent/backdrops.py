"""What stays still behind a descent. None of it depends on the learning rate but the cost plot."""

import unicodedata
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgb
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from sympy import Symbol

from derive.algebra.letters import letters
from derive.fitting.descent.runs import Terrain
from derive.fitting.descent.surface import Window, ceiling
from derive.formula.latex import parameter_colours
from derive.formula.lettering import GREEK, split_name
from derive.formula.text import to_text
from derive.messages import format_number, say
from derive.report.style import label, shorten, text_style, theme_of
from solvers.exact.double import Array

RINGS = 10


def draw_data(ax: Axes, lang: str, terrain: Terrain, zoom: float) -> None:
    """The rows; with several variables, only the line where prediction equals observation."""
    model, colours, y = terrain.model, theme_of(ax), terrain.drawn.response
    response = to_text(model.response).strip("`")
    # A descent from zero starts with its curve at zero, which should show if it is not far.
    heights = _padded(np.append(y, 0) if abs(y).min() < 1.5 * np.ptp(y) else y)
    heights = _padded(heights, zoom - 1)
    if len(model.variables) > 1:
        ax.plot(heights, heights, color=colours.text, linewidth=1, linestyle="--")
        ax.set(xlim=_padded(y), ylim=heights)
        names = say("{name}, observed", name=response), say("{name}, predicted", name=response)
        label(ax, *(name.render(lang) for name in names), lang=lang)
        return
    x = abscissae(terrain)
    ax.plot(x, y, "o", color=colours.points, markersize=4.5, markeredgewidth=0, alpha=0.85)
    ax.set(xlim=_padded(x), ylim=heights)
    across = lettered(model.variables[0].name, 40) if model.variables else say("row").render(lang)
    label(ax, across, response, lang=lang)


def abscissae(terrain: Terrain) -> Array:
    drawn = terrain.drawn
    return drawn.inputs[0] if drawn.inputs else drawn.rows.astype(float)


def draw_map(ax: Axes, lang: str, window: Window) -> None:
    places, costs = window.grid()
    levels = _levels(window, costs)
    x, y, z = *np.moveaxis(places, -1, 0), np.minimum(np.ma.masked_invalid(costs), 2 * levels[-1])
    shades = _shades(ax)(np.linspace(0, 1, len(levels)))
    ax.contourf(x, y, z, levels, colors=shades, extend="max")
    ax.contour(x, y, z, levels[1:], colors=theme_of(ax).curve, linewidths=0.6, alpha=0.45)
    _mark_lowest(ax, *window.locate(window.terrain.lowest.theta))
    if (witness := window.witness) is not None:
        _chord(ax, window.locate(np.array([witness.first, witness.second])))
    ax.grid(False)
    ax.set(xlim=(window.low[0], window.high[0]), ylim=(window.low[1], window.high[1]))
    label(ax, axis_name(window, 0, lang), axis_name(window, 1, lang), lang=lang)
    ax.locator_params(axis="x", nbins=4)
    _colour_labels(window, ax.xaxis, ax.yaxis)


def draw_bowl(ax: Any, lang: str, window: Window) -> None:
    lowest, (places, costs) = (
        window.terrain.lowest,
        window.grid(31 if window.terrain.linear else 55),
    )
    x, y, top = *np.moveaxis(places, -1, 0), ceiling(costs)
    z = np.where(costs <= top, costs, np.nan)
    edges = {"edgecolor": (*to_rgb(theme_of(ax).curve), 0.3), "linewidth": 0.3}
    ax.computed_zorder = False
    ax.plot_surface(x, y, z, cmap=_shades(ax), rstride=1, cstride=1, rasterized=True, **edges)
    _mark_lowest(ax, *window.locate(lowest.theta), lowest.cost)
    ax.set(xlim=(window.low[0], window.high[0]), ylim=(window.low[1], window.high[1]))
    ax.set_zlim(lowest.cost, top)
    # A descent from zero is best seen from the side, and several valleys from the front.
    ax.view_init(elev=38, azim=-28 if window.terrain.linear else -76)
    ax.set_box_aspect((1.2, 1.3, 0.65), zoom=1.17)
    label(
        ax,
        axis_name(window, 0, lang),
        axis_name(window, 1, lang),
        _cost_name(window.terrain),
        lang=lang,
    )
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):  # the flat map gives the numbers
        axis.set_major_locator(NullLocator())
        axis.labelpad = -12
    _colour_labels(window, ax.xaxis, ax.yaxis)


def draw_profile(ax: Axes, lang: str, window: Window) -> None:
    """The whole cost of a model with one parameter."""
    (places, costs), lowest = window.grid(), window.terrain.lowest
    ax.plot(places[:, 0], costs, color=axis_colour(window, 0), linewidth=2)
    _mark_lowest(ax, *window.locate(lowest.theta), lowest.cost)
    if (witness := window.witness) is not None:
        ends = window.locate(np.array([witness.first, witness.second]))
        _chord(ax, np.column_stack([ends, witness.costs[::2]]))
    ax.set(xlim=(window.low[0], window.high[0]), ylim=_padded([lowest.cost, ceiling(costs)]))
    label(ax, axis_name(window, 0, lang), _cost_name(window.terrain), lang=lang)
    _colour_labels(window, ax.xaxis)


def draw_slice(ax: Axes, lang: str, window: Window, axis: int, top: float) -> None:
    """Bare axes for a parabola, which itself moves as the other parameters do."""
    ax.set(xlim=(window.low[axis], window.high[axis]))
    ax.set(ylim=_padded([window.terrain.lowest.cost, top]))
    label(ax, axis_name(window, axis, lang), _cost_name(window.terrain), lang=lang)
    ax.xaxis.label.set_color(axis_colour(window, axis))
    ax.locator_params(axis="x", nbins=2, min_n_ticks=2)
    ax.yaxis.set_major_locator(NullLocator())
    ax.yaxis.set_label_coords(-0.03, 0.5)
    box = ax.get_position()
    if len(ax.figure.axes) == 1:  # with no ticks, it needs little margin
        ax.set_position((0.12, box.y0, 0.8, box.height))


def draw_costs(ax: Axes, lang: str, terrain: Terrain, last: int, low: float, high: float) -> None:
    """Later steps are drawn closer together, so that the first ones show in a run of any length."""
    ax.set_xscale("function", functions=(np.arcsinh, np.sinh))
    ax.set(yscale="log", xlim=(-0.15, 1.3 * last), ylim=(low / 1.6, high * 1.6))
    if terrain.lowest.cost >= low:
        ax.axhline(terrain.lowest.cost, color=theme_of(ax).text, linewidth=0.9, linestyle=":")
    label(ax, say("step").render(lang), _cost_name(terrain), lang=lang)
    firsts = (1, 2, 5) if last <= 200 else (1,)
    ax.xaxis.set_major_locator(FixedLocator([0, *(k * 10**e for e in range(7) for k in firsts)]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda step, _: format_number(int(step), lang)))


def draw_witness(ax: Axes, lang: str, window: Window) -> None:
    """The cost along the line through the witness's two points, and the chord that passes below."""
    witness, colours = window.witness, theme_of(ax)
    assert witness is not None
    shares = np.linspace(-0.12, 1.12, 249)
    costs = window.terrain.cost(witness.first + np.outer(shares, witness.second - witness.first))
    chord = witness.costs[0] + shares * (witness.costs[2] - witness.costs[0])
    above = (costs > chord) & (np.abs(shares - 0.5) <= 0.5) & np.isfinite(costs)
    ax.fill_between(
        shares, chord, costs, where=above, color=colours.accent, alpha=0.15, linewidth=0
    )
    ax.plot(shares, costs, color=colours.curve, linewidth=2)
    ax.plot([0.5, 0.5], [witness.chord, witness.costs[1]], ":o", color=colours.text, markersize=4)
    _chord(ax, np.column_stack([(0, 1), witness.costs[::2]]))
    low, high = _padded([*witness.costs, *np.minimum(costs[above], 2 * witness.costs[1])])
    ax.set(xlim=shares[[0, -1]], ylim=(low, high))
    label(
        ax, say("share of the way from P to Q").render(lang), _cost_name(window.terrain), lang=lang
    )


def parameter(window: Window, axis: int) -> Symbol:
    return window.terrain.model.parameters[window.axes[axis]]


def lettered(name: str, limit: int = 16) -> str:
    """A name as the derivation typesets it, as far as plain text can.

    >>> lettered("theta_0"), lettered("a1"), lettered("k_on")
    ('θ₀', 'a₁', 'k_on')
    """
    stem, index = split_name(name)
    if stem in GREEK:
        case, word = "CAPITAL" if stem.istitle() else "SMALL", stem.removeprefix("var").upper()
        stem = unicodedata.lookup(f"GREEK {case} LETTER {word.replace('LAMBDA', 'LAMDA')}")
    if index.isdigit():
        return stem + index.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
    return shorten(f"{stem}_{index}" if index else stem, limit)


def axis_name(window: Window, axis: int, lang: str) -> str:
    name = lettered(parameter(window, axis).name)
    return say("{name}, standardised", name=name).render(lang) if window.scale else name


def axis_colour(window: Window, axis: int) -> str:
    return parameter_colours(window.terrain.model)[parameter(window, axis)]


def _colour_labels(window: Window, *axes: Any) -> None:
    for index, axis in enumerate(axes):
        axis.label.set_color(axis_colour(window, index))


def _cost_name(terrain: Terrain) -> str:
    return str(letters(terrain.model).cost.name)


def _levels(window: Window, costs: Array) -> Array:
    """Rings a little closer near the bottom. A rejected model's follow the costs that occur."""
    lowest, top = min(window.terrain.lowest.cost, costs.min()), ceiling(costs)
    levels = lowest + (top - lowest) * np.linspace(0, 1, RINGS + 1) ** 2.6
    if not window.terrain.linear and (costs <= top).any():
        levels = np.quantile(costs[costs <= top], np.linspace(0, 1, RINGS + 1) ** 1.8)
    inner = np.unique(levels[(levels > lowest + 1e-6 * (top - lowest)) & (levels < top)])
    return np.array([lowest - 0.01 * (top - lowest), *inner, top])


def _shades(ax: Axes) -> Colormap:
    """Deep colour at the bottom of the valley, fading into the page on the heights."""
    colours = theme_of(ax)
    deep, page = np.array(to_rgb(colours.curve)), np.array(to_rgb(colours.background))
    return LinearSegmentedColormap.from_list(
        "valley", [page + s * (deep - page) for s in (0.5, 0.04)]
    )


def _mark_lowest(ax: Any, *place: float) -> None:
    colours = theme_of(ax)
    look = {"markerfacecolor": colours.background, "markeredgecolor": colours.text, "zorder": 5}
    ax.plot(*([value] for value in place), "*", markersize=14, markeredgewidth=0.9, **look)


def _chord(ax: Axes, ends: Array) -> None:
    colour = theme_of(ax).accent
    ax.plot(*ends.T, "--o", color=colour, linewidth=1.8, markersize=5, zorder=6, clip_on=False)
    style: dict[str, Any] = text_style(ax) | {"color": colour, "zorder": 6}
    for name, end in zip("PQ", ends, strict=True):
        ax.annotate(name, end, (5, 6), textcoords="offset points", **style)


def _padded(values: Any, share: float = 0.06) -> tuple[float, float]:
    low, high = float(np.min(values)), float(np.max(values))
    pad = max(share * (high - low), 1e-9 * abs(high)) if high > low else 0.5 * abs(high) or 1.0
    return low - pad, high + pad
