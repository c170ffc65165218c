"""Pictures of what a fit leaves over, and of how a descent reached it."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from derive.errors import InputError
from derive.fitting.inputs import input_named, inputs_of
from derive.fitting.judging.diagnostics import Diagnosis, diagnose
from derive.fitting.judging.splits import rms
from derive.fitting.result import Fit
from derive.messages import say
from derive.report.figures import input_title, name_levels, response_title
from derive.report.marks import MOST_POINTS, draw_points
from derive.report.style import RESIDUAL_GREEN, label, legend, new_axes, theme_of


def plot_residuals(
    fit: Fit,
    variable: str | None = None,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    dark: bool = False,
    diagnosis: Diagnosis | None = None,
) -> Axes:
    """Observed less predicted, against a variable or the prediction. A dominant row is ringed."""
    ax, inputs = ax or new_axes(dark), inputs_of(fit.sample)
    one = None if variable is None else input_named(inputs, variable)
    if one is not None:
        x, title = one.values, input_title(one, lang)
    elif inputs:
        x, title = fit.fitted, say("predicted {name}", name=response_title(fit.model)).render(lang)
    else:
        x, title = fit.sample.rows.astype(float), say("row").render(lang)
    ax.axhline(0, color=theme_of(ax).curve, lw=1.5)
    draw_points(ax, x, fit.residuals, RESIDUAL_GREEN)
    if (row := (diagnosis or diagnose(fit)).dominant) is not None:
        name = say("row {row}", row=str(fit.sample.rows[row])).render(lang)
        ax.plot(
            x[row],
            fit.residuals[row],
            "o",
            ms=13,
            mfc="none",
            mew=2,
            mec=theme_of(ax).accent,
            label=name,
        )
        legend(ax)
    label(ax, title, say("observed − predicted").render(lang), lang=lang)
    if one is not None and one.tested:
        name_levels(ax, one, lang)
    return ax


def plot_quantiles(
    fit: Fit, ax: Axes | None = None, *, lang: str = "en", dark: bool = False
) -> Axes:
    """The sorted residuals against those that normal noise would give."""
    ax, n = ax or new_axes(dark), fit.n
    # Of many rows, keep the tails whole: that is where a departure shows.
    half = np.geomspace(1, (n + 1) // 2, MOST_POINTS // 8).round().astype(int) - 1
    ranks = np.arange(n) if n <= MOST_POINTS else np.union1d(half, n - 1 - half)
    normal = ndtri((ranks + 0.625) / (n + 0.25))  # Blom's positions
    line = fit.residuals.mean() + normal[[0, -1]] * rms(fit.residuals - fit.residuals.mean())
    name = say("normal noise").render(lang)
    ax.plot(normal[[0, -1]], line, color=theme_of(ax).curve, lw=1.5, label=name)
    draw_points(ax, normal, np.sort(fit.residuals)[ranks], RESIDUAL_GREEN)
    titles = say("normal quantile"), say("observed − predicted")
    label(ax, titles[0].render(lang), titles[1].render(lang), lang=lang)
    legend(ax)
    return ax


def plot_cost(fit: Fit, ax: Axes | None = None, *, lang: str = "en", dark: bool = False) -> Axes:
    """The cost at each step of a descent."""
    steps, costs = fit.solution.history.steps, fit.solution.history.costs
    if not len(steps):
        raise InputError(say("This fit took no steps: make it with solvers.GradientDescent()."))
    ax = ax or new_axes(dark, size=(4.8, 2.7))
    marker = "o" if len(steps) <= 40 else ""
    ax.plot(steps, costs, color=theme_of(ax).curve, lw=2, marker=marker, ms=5)
    if costs.min() > 0 and costs.max() > 100 * costs.min():
        ax.set_yscale("log")
    label(ax, say("step").render(lang), say("cost J").render(lang), lang=lang)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return ax
