"""Runs put on one map and one time line."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from derive.fitting.descent.runs import Run, Terrain
from derive.fitting.descent.surface import Window, default_axes, frame
from derive.report.style import Theme, theme
from solvers import Status
from solvers.exact.double import Array

EVERY_STEP, LATER_FRAMES = 500, 100


@dataclass(frozen=True)
class Showing:
    """Runs on one map. The first is the one followed in detail; there may be none."""

    window: Window
    runs: tuple[Run, ...] = ()
    bowl: bool = False
    dark: bool = False

    @property
    def terrain(self) -> Terrain:
        return self.window.terrain

    @property
    def theme(self) -> Theme:
        return theme(self.dark)

    @property
    def slope_colour(self) -> str:
        """Like the runs' colours, it is neither the first parameter's nor the second's."""
        return self.theme.series[4]

    @cached_property
    def steps(self) -> Array:
        """The step that each frame shows: every early one, then a selection, and the last."""
        if not self.runs:
            return np.zeros(1, dtype=int)
        own = self.runs[0].history.steps
        kept = np.unique(np.concatenate([run.history.steps for run in self.runs]))
        kept = np.append(own, kept[kept > own[-1]])
        later = np.geomspace(EVERY_STEP, max(kept[-1], EVERY_STEP), LATER_FRAMES).round()
        chosen = kept[np.searchsorted(kept, later, side="right") - 1]
        return np.unique(np.concatenate([kept[:EVERY_STEP], chosen, own[-1:]]))

    def rows(self, run: Run) -> Any:
        """The history's row for each frame, up to the one where this run ends."""
        return run.rows(self.steps[: np.searchsorted(self.steps, run.history.steps[-1]) + 1])

    def thetas(self, run: Run) -> Array:
        return np.asarray(run.history.thetas[self.rows(run)])

    @property
    def coloured(self) -> list[tuple[Run, str]]:
        """The runs in drawing order: the followed one last, in the colour of the text."""
        others = [colour for colour in self.theme.series[2:] if colour != self.slope_colour]
        colours = [self.theme.text, *(others[k % len(others)] for k in range(len(self.runs)))]
        return [*zip(self.runs, colours, strict=False)][::-1]


def showing_of(
    terrain: Terrain,
    *runs: Run,
    axes: tuple[int, ...] | None = None,
    bowl: bool = False,
    dark: bool = False,
) -> Showing:
    """These runs on a map that suits the first. `axes` are the places in Θ of its parameters."""
    scale, start = (runs[0].solver.scale, runs[0].start) if runs else (False, None)
    window = frame(terrain, scale, axes or default_axes(terrain), start)
    if terrain.linear and runs and runs[0].solution.status is Status.DIVERGED:
        window = window.widened()
    return Showing(window, runs, bowl, dark)
