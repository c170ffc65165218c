"""Pictures of a fit. Each function draws on `ax`, or on new axes, and returns them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from derive.data.table import Floats
from derive.errors import InputError
from derive.fitting.inputs import Input, input_named, inputs_of, some_rows, variables_at
from derive.fitting.judging.bands import Band, Spread, determined_values
from derive.fitting.result import Fit
from derive.formula.model import Model, symbol
from derive.formula.text import to_text
from derive.messages import say
from derive.report.marks import MOST_POINTS, dots, draw_points, draw_residuals, frame, with_breaks
from derive.report.style import (
    LIGHT,
    label,
    legend,
    new_axes,
    new_axes_3d,
    shorten,
    text_style,
    theme_of,
)

AZIMUTHS = np.array([-55, 35, 125, -145])


def plot_fit(
    fit: Fit, ax: Any = None, *, lang: str = "en", dark: bool = False, level: float = 0.95
) -> Any:
    """The data with the fitted curve or surface, or else predicted against observed."""
    inputs, kind = inputs_of(fit.sample), picture_for(fit)
    if kind == "surface" and (ax is None or ax.name == "3d"):
        return plot_surface(fit, ax, lang=lang, dark=dark)
    ax = ax or new_axes(dark)
    if kind == "constant":
        return _plot_constant(fit, ax, lang, level)
    if kind == "curve":
        return plot_effect(fit, inputs[0].column, ax, lang=lang, level=level)
    if kind == "groups":
        return _plot_groups(fit, inputs, ax, lang, level)
    return plot_predicted(fit, ax, lang=lang)


def picture_for(fit: Fit) -> str:
    """What `plot_fit` draws: "constant", "curve", "groups", "surface" or "predicted"."""
    inputs = inputs_of(fit.sample)
    if len(inputs) != 2:
        return {0: "constant", 1: "curve"}.get(len(inputs), "predicted")
    categories = [one for one in inputs if one.tested]
    if len(categories) == 1 and len(categories[0].levels) <= len(LIGHT.series):
        return "groups"
    if categories or (fit.undetermined and np.isnan(_surface(fit, inputs)[2]).mean() > 0.5):
        return "predicted"  # off the line where dependent variables lie, any surface would do
    return "surface"


def plot_effect(
    fit: Fit,
    variable: str,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    dark: bool = False,
    level: float = 0.95,
) -> Axes:
    """The curve along one variable, with the others held at their typical values.

    Each row is drawn at its own residual from that curve, which for a lone variable is its place.
    """
    ax, inputs = ax or new_axes(dark), inputs_of(fit.sample)
    one = input_named(inputs, variable)
    x, grid = one.values, one.grid()
    band = Spread(fit).band(variables_at(inputs, {one: grid}), level)
    curve = (
        fit.fitted if len(inputs) == 1 else determined_values(fit, variables_at(inputs, {one: x}))
    )
    if one.tested:
        x = x + np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
        grid, band = _as_steps(grid, band)
    _draw_fit(ax, x, curve, fit.residuals, grid, band, lang)
    label(ax, input_title(one, lang), response_title(fit.model), lang=lang)
    if one.tested:
        name_levels(ax, one, lang)
    return ax


def plot_predicted(
    fit: Fit, ax: Axes | None = None, *, lang: str = "en", dark: bool = False
) -> Axes:
    ax, observed = ax or new_axes(dark), fit.sample.response
    draw_diagonal(ax, observed, theme_of(ax).curve, lang)
    draw_residuals(ax, (observed, observed), (observed, fit.fitted), say("residuals").render(lang))
    draw_points(ax, observed, fit.fitted)
    label_observed(ax, response_title(fit.model), lang)
    legend(ax)
    return ax


def plot_surface(
    fit: Fit, ax: Any = None, *, lang: str = "en", dark: bool = False, turn: float = 0
) -> Any:
    """The plane or surface of a model in two variables, among the points. `ax` must be 3-D."""
    inputs = inputs_of(fit.sample)
    if len(inputs) != 2 or any(one.tested for one in inputs) or (ax and ax.name != "3d"):
        raise InputError(say("A surface needs two numeric variables and 3-D axes: use plot_fit."))
    ax, rows, observed = ax or new_axes_3d(dark), some_rows(fit.n, 2000), fit.sample.response
    colours, (u, v, heights) = theme_of(ax), _surface(fit, inputs)
    heights[np.abs(heights - observed.mean()) > 3 * np.ptp(observed) + 1e-9 * abs(observed[0])] = (
        np.nan
    )
    ax.computed_zorder = False
    if np.isfinite(heights).any():
        ax.plot_surface(u, v, heights, color=colours.curve, alpha=0.22, lw=0, shade=False)
        ax.plot_wireframe(u, v, heights, rstride=2, cstride=2, color=colours.curve, lw=0.5)
    across = [one.values[rows] for one in inputs]
    draw_residuals(ax, (*across, fit.fitted[rows]), (*across, observed[rows]), "")
    ax.plot(*across, observed[rows], **dots(len(rows), colours.points))
    ax.view_init(elev=20, azim=_facing(heights) + turn)
    first, second = (input_title(one, lang) for one in inputs)
    label(ax, first, second, response_title(fit.model), lang=lang)
    return ax


def input_title(one: Input, lang: str) -> str:
    time = None if one.tested else one.sample.table.describe(one.column)
    return one.column if time is None else time.render(lang).removesuffix(".")


def response_title(model: Model) -> str:
    column = model.source(model.target).column
    if model.response == model.target:
        return column
    return to_text(model.response.xreplace({model.target: symbol(column)})).replace("`", "")


def name_levels(ax: Axes, one: Input, lang: str) -> None:
    names, step = one.level_names(lang), 1 + len(one.levels) // 9
    shown = [shorten(name, 48 * step // len(names)) for name in names[::step]]
    ax.set_xticks(range(0, len(names), step), shown, **text_style(ax, 10))


def draw_diagonal(ax: Axes, observed: Floats, colour: str, lang: str) -> None:
    ends = [observed.min(), observed.max()]
    ax.plot(ends, ends, color=colour, lw=1.5, label=say("perfect prediction").render(lang))


def label_observed(ax: Axes, name: str, lang: str) -> None:
    titles = say("observed {name}", name=name), say("predicted {name}", name=name)
    label(ax, titles[0].render(lang), titles[1].render(lang), lang=lang)


def _plot_constant(fit: Fit, ax: Axes, lang: str, level: float) -> Axes:
    rows = fit.sample.rows.astype(float)
    grid, band = np.array([rows[0] - 0.5, rows[-1] + 0.5]), Spread(fit).band((), level).repeated(2)
    _draw_fit(ax, rows, fit.fitted, fit.residuals, grid, band, lang)
    label(ax, say("row").render(lang), response_title(fit.model), lang=lang)
    return ax


def _plot_groups(fit: Fit, inputs: tuple[Input, ...], ax: Axes, lang: str, level: float) -> Axes:
    """One curve for each category, with its confidence band."""
    number, category = sorted(inputs, key=lambda one: bool(one.tested))
    x, y, grid, spread = number.values, fit.sample.response, number.grid(), Spread(fit)
    for k, (name, colour) in enumerate(
        zip(category.level_names(lang), theme_of(ax).series, strict=False)
    ):
        moved: Mapping[Input, Floats] = {number: grid, category: np.full(len(grid), k)}
        band, rows = spread.band(variables_at(inputs, moved), level), category.values == k
        text = shorten(name, 36 // min(len(category.levels), 4))
        ax.fill_between(grid, *band.confidence, color=colour, alpha=0.15, lw=0)
        # matplotlib leaves a label that starts with an underscore out of the legend.
        ax.plot(grid, with_breaks(band.value), color=colour, lw=2, label=f" {text}")
        draw_points(ax, x[rows], y[rows], colour)
    draw_residuals(ax, (x, fit.fitted), (x, y), "")
    frame(ax, y, fit.fitted)
    label(ax, input_title(number, lang), response_title(fit.model), lang=lang)
    legend(ax)
    return ax


def _draw_fit(
    ax: Axes, x: Floats, curve: Floats, residuals: Floats, grid: Floats, band: Band, lang: str
) -> None:
    colour, y = theme_of(ax).curve, curve + residuals
    ax.plot(grid, with_breaks(band.value), color=colour, lw=2, zorder=2.1)
    draw_residuals(ax, (x, curve), (x, y), say("residuals").render(lang))
    if np.isfinite(band.prediction[0]).any():
        for limits, alpha, name in (
            (band.confidence, 0.3, say("confidence")),
            (band.prediction, 0.12, say("prediction")),
        ):
            ax.fill_between(grid, *limits, color=colour, alpha=alpha, lw=0, label=name.render(lang))
    if len(x) > MOST_POINTS:  # the density would hide the band
        ax.plot(grid, np.transpose(band.prediction), color=colour, lw=1, ls="--")
    draw_points(ax, x, y)
    frame(ax, y, band.value, *band.prediction)
    legend(ax)


def _as_steps(levels: Floats, band: Band) -> tuple[Floats, Band]:
    """A short flat piece for each category, with a gap after it."""

    def flat(heights: Floats) -> Floats:
        return (heights[:, None] + [0, 0, np.nan]).ravel()

    return (levels[:, None] + [-0.35, 0.35, 0.5]).ravel(), band.mapped(flat)


def _facing(heights: Floats) -> float:
    """The corner from which the surface slopes up and away, and so is not seen edge on."""
    up_v, up_u = (np.nansum(np.diff(heights, axis=axis)) for axis in (0, 1))
    angles = np.radians(AZIMUTHS)
    return float(AZIMUTHS[np.argmin(up_u * np.cos(angles) + up_v * np.sin(angles))])


def _surface(fit: Fit, inputs: tuple[Input, ...]) -> tuple[Floats, Floats, Floats]:
    u, v = np.meshgrid(*(np.linspace(one.values.min(), one.values.max(), 17) for one in inputs))
    moved = {inputs[0]: u.ravel(), inputs[1]: v.ravel()}
    return u, v, determined_values(fit, variables_at(inputs, moved)).reshape(u.shape)
