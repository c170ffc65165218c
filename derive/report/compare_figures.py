"""Pictures of formulas set against each other, and of a sweep over polynomial degree."""

import numpy as np
from matplotlib.axes import Axes

from derive.data.table import Floats, Indices
from derive.errors import InputError
from derive.fitting.inputs import inputs_of, some_rows
from derive.fitting.judging.splits import Split, rounding_noise
from derive.fitting.judging.sweep import Sweep
from derive.fitting.judging.validation import Comparison, Score
from derive.messages import say
from derive.report.figures import draw_diagonal, input_title, label_observed
from derive.report.marks import MOST_POINTS, dots, draw_points, frame, with_breaks
from derive.report.style import Theme, label, legend, new_axes, theme_of

MARKERS = "osD^vPX*"  # so that colour is not the only clue


def colour_of(letter: str, colours: Theme) -> str:
    return colours.series[ord(letter) - ord("A")]


def plot_comparison(
    comparison: Comparison, ax: Axes | None = None, *, lang: str = "en", dark: bool = False
) -> Axes:
    """The curves of the first split or, in several variables, the held-out predictions."""
    if comparison.split is None:
        raise InputError(say("No formula could be fitted: correct one."))
    ax, scores = ax or new_axes(dark), sorted(comparison.ranking, key=lambda score: score.letter)
    (_plot_curves if has_curves(comparison) else _plot_predictions)(
        ax, scores, comparison.split, lang
    )
    return ax


def has_curves(comparison: Comparison) -> bool:
    """Whether all the formulas can be drawn along one numeric column."""
    inputs = [one for score in comparison.ranking for one in inputs_of(score.sample)]
    return len({one.column for one in inputs}) == 1 and not any(one.tested for one in inputs)


def plot_sweep(
    sweep: Sweep,
    ax: Axes | None = None,
    *,
    lang: str = "en",
    dark: bool = False,
    degree: int | None = None,
) -> Axes:
    """Training and held-out error by degree, with a mark at `degree` or at the best one."""
    ax = ax or new_axes(dark)
    colours, degrees = theme_of(ax), np.arange(len(sweep.training))
    errors = np.maximum([sweep.training, sweep.held_out], rounding_noise(sweep.y))
    ax.axvspan(
        *np.add(sweep.best if degree is None else degree, [-0.4, 0.4]), color=colours.grid, lw=0
    )
    ax.plot(degrees, errors[0], "o-", color=colours.curve, ms=5, label=say("training").render(lang))
    ax.plot(
        degrees, errors[1], "s-", color=colours.accent, ms=5, label=say("held out").render(lang)
    )
    # The held-out error can grow so large that it would flatten everything else.
    low, top = errors.min(), min(errors.max(), 2 * errors[1, 0])
    if top > 6 * low > 0:
        ax.set(yscale="log", ylim=(low / 1.2, 1.2 * top))
    elif top > 0:
        ax.set_ylim(0, 1.05 * top)
    titles = say("degree"), say("root mean square error")
    label(ax, titles[0].render(lang), titles[1].render(lang), lang=lang)
    ax.locator_params(axis="x", integer=True, nbins=8, min_n_ticks=1)
    legend(ax)
    return ax


def plot_degree(
    sweep: Sweep, degree: int, ax: Axes | None = None, *, lang: str = "en", dark: bool = False
) -> Axes:
    """The polynomial of one degree: bold on the first split, and faint on the others."""
    if not 0 <= degree < len(sweep.training):
        raise InputError(say("Choose a degree from 0 to {most}.", most=len(sweep.training) - 1))
    ax, grid = ax or new_axes(dark), np.linspace(sweep.x.min(), sweep.x.max(), 400)
    (first, *others), colour = (
        (curves.at(grid)[degree] for curves in sweep.curves),
        theme_of(ax).curve,
    )
    for heights in others:
        ax.plot(grid, heights, color=colour, lw=1, alpha=0.35)
    name = say("degree {degree}", degree=degree).render(lang)
    ax.plot(grid, first, color=colour, lw=2.2, label=name, zorder=2.1)
    _draw_split(ax, sweep.x, sweep.y, sweep.split, lang)
    span = np.ptp(sweep.y)
    frame(ax, sweep.y, np.array([sweep.y.min() - span / 6, sweep.y.max() + span / 6]))
    label(ax, sweep.variable, sweep.target, lang=lang)
    legend(ax)
    return ax


def _plot_curves(ax: Axes, scores: list[Score], split: Split, lang: str) -> None:
    one = next(one for score in scores for one in inputs_of(score.sample))
    grid, y, curves = one.grid(), one.sample.target, []
    for score in scores:
        curves.append(np.resize(score.curve([grid] * len(score.model.variables)), len(grid)))
        colour, on_top = colour_of(score.letter, theme_of(ax)), 2.2 if score is scores[0] else 2.1
        ax.plot(
            grid, with_breaks(curves[-1]), color=colour, lw=2, label=score.letter, zorder=on_top
        )
    _draw_split(ax, one.values, y, split, lang)
    frame(ax, y, *curves)
    label(ax, input_title(one, lang), _target(scores[0]), lang=lang)
    legend(ax)


def _plot_predictions(ax: Axes, scores: list[Score], split: Split, lang: str) -> None:
    rows = some_rows(len(split.held_out), MOST_POINTS // len(scores))
    observed = scores[0].sample.target[split.held_out[rows]]
    draw_diagonal(ax, observed, theme_of(ax).points, lang)
    for score, marker in zip(scores, MARKERS, strict=False):
        style = dots(len(rows) * len(scores), colour_of(score.letter, theme_of(ax)))
        style |= {
            "marker": marker,
            "label": score.letter,
            "zorder": 2.1 if score is scores[0] else 2,
        }
        ax.plot(observed, observed + score.errors[rows], **style)
    frame(ax, observed, *(observed + score.errors[rows] for score in scores))
    label_observed(ax, _target(scores[0]), lang)
    legend(ax)


def _draw_split(ax: Axes, x: Floats, y: Floats, split: Split, lang: str) -> None:
    """Training rows as dots, and held-out rows as rings."""
    fold, colour = split.folds[0], theme_of(ax).points
    seen, held = split.training(fold), _at_most(fold, 60)
    draw_points(ax, x[seen], y[seen], label=say("training").render(lang))
    ring = {"mfc": theme_of(ax).background, "mec": colour, "mew": 1.3, "zorder": 2.05}
    size = 7 if len(held) < 40 else 4
    ax.plot(x[held], y[held], "o", ms=size, label=say("held out").render(lang), **ring)  # type: ignore[arg-type]


def _at_most(rows: Indices, most: int) -> Indices:
    return rows[some_rows(len(rows), most)]


def _target(score: Score) -> str:
    return score.model.source(score.model.target).column
