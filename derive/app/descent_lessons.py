"""What folds away under the player: the rates derived, the size experiment, and the figures."""

from collections.abc import Iterable, Sequence
from functools import partial

import streamlit as st

from derive.app.figure import figure_downloads, show_figure
from derive.app.scene import Scene
from derive.app.voice import LANGUAGE, markdown, plain, tr
from derive.fitting.descent import Run, Terrain
from derive.fitting.descent_sizes import ENTRIES_PER_ROW, ROWS_PER_PARAMETER, measure_sizes
from derive.fitting.descent_story import ending, gaps, rates_derived, size_verdict
from derive.fitting.rounding import write_digits
from derive.messages import Message, say
from derive.report.descent_figures import plot_descent, plot_sizes
from derive.report.descent_panels import Showing, panels
from solvers.double import Array

MEASURES = "descent measures"


def side_by_side(terrain: Terrain, run: Run) -> None:
    _table(
        [say("Parameter"), say("Gradient descent"), say("Normal equation"), say("Relative gap")],
        zip(
            [say("{name}", name=name) for name in terrain.model.parameters],
            _written(run.solution.theta, 10),
            _written(terrain.lowest.theta, 10),
            _written(gaps(terrain, run), 2),
            strict=True,
        ),
    )


def ends(terrain: Terrain, runs: Sequence[Run], axes: Sequence[int]) -> None:
    """Where each run on a rejected model began and ended, lowest first."""

    def place(theta: Array) -> Message:
        names = terrain.model.parameters
        values = [say("{name} = {value:.4g}", name=names[j], value=float(theta[j])) for j in axes]
        return say("{values}", values=values)

    rows = [
        (
            place(run.start),
            place(run.solution.theta),
            *_written([run.solution.cost], 4),
            ending(run),
        )
        for run in sorted(runs, key=lambda run: run.solution.cost)
    ]
    _table([say("Start"), say("End"), say("Cost"), say("Outcome")], rows)


def _written(values: Iterable[float], digits: int) -> list[str]:
    return [write_digits(float(value), digits, LANGUAGE.value) for value in values]


def _table(titles: Sequence[Message], rows: Iterable[Sequence[Message | str]]) -> None:
    def line(cells: Sequence[Message | str]) -> str:
        return "|".join(["", *(c if isinstance(c, str) else markdown(c) for c in cells), ""])

    lines = [line(titles), line(["---"] * len(titles)), *map(line, rows)]
    with st.container(height=320 if len(lines) > 12 else "content", border=False):
        st.markdown("\n".join(lines))


def rates(terrain: Terrain, run: Run) -> None:
    curvature = terrain.curvature(run.solver.scale)
    st.markdown("\n\n".join(map(markdown, rates_derived(curvature))))


def when_descent_wins(scene: Scene) -> None:
    st.markdown(
        tr(
            "With d parameters, the normal equation stores XᵀX, which is d² numbers, and solving it "
            "takes about d³ operations. Descent only multiplies by X and by Xᵀ. Measure both on this "
            "computer, on made-up data with {rows} rows a parameter and {entries} non-zero entries a row.",
            rows=ROWS_PER_PARAMETER,
            entries=ENTRIES_PER_ROW,
        )
    )
    if st.button(tr("Measure, for about 15 seconds"), icon=":material/timer:"):
        bar = st.progress(0.0, tr("Solving larger and larger problems…"))
        try:
            st.session_state[MEASURES] = measure_sizes(progress=bar.progress)
        finally:
            bar.empty()
    if not (measures := st.session_state.get(MEASURES)):
        return
    st.markdown(markdown(size_verdict(measures)))
    titles = {
        "seconds": say("Time by number of parameters"),
        "memory": say("Memory by number of parameters"),
    }
    for column, (quantity, title) in zip(st.columns(2), titles.items(), strict=True):
        with column:
            show_figure(
                scene, quantity, partial(plot_sizes, measures, quantity), measures, alt=title
            )


def downloads(scene: Scene, showing: Showing) -> None:
    titles = {panel.name: plain(panel.title) for panel in panels(showing)}
    last = int(showing.steps[-1])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(tr("Figure"), titles, format_func=titles.__getitem__, width=280)
        step = st.number_input(tr("At step"), 0, last, last, width=150) if last else 0
        figure_downloads(
            scene,
            f"descent-{name}",
            lambda lang, dark: plot_descent(showing, name, step, lang=lang),
        )
