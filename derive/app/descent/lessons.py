"""What folds away under the player: the rates derived, the size experiment, and the figures."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from derive.app.figure import figure_downloads, show_figure
from derive.app.layout import markdown_table, parameter_cells
from derive.app.scene import Scene
from derive.app.voice import LANGUAGE, markdown, plain, tr
from derive.fitting.descent.rates import rates_derived
from derive.fitting.descent.runs import Run, Terrain
from derive.fitting.descent.sizes import (
    ENTRIES_PER_ROW,
    ROWS_PER_PARAMETER,
    measure_sizes,
    size_verdict,
)
from derive.fitting.descent.valleys import ending
from derive.fitting.judging.rounding import write_digits
from derive.messages import say
from derive.report.descent.figures import plot_descent, plot_sizes
from derive.report.descent.panels import panels
from derive.report.descent.showing import Showing

MEASURES = "descent measures"


def side_by_side(terrain: Terrain, run: Run) -> None:
    names = parameter_cells(terrain.model).values()
    rows = zip(names, run.solution.theta, terrain.lowest.theta, strict=True)
    markdown_table(
        [say("Parameter"), say("Gradient descent"), say("Normal equation")],
        [(name, _written(found, 10), _written(exact, 10)) for name, found, exact in rows],
    )


def ends(terrain: Terrain, runs: Sequence[Run], axes: Sequence[int]) -> None:
    """Where each run on a rejected model began and ended, lowest first."""

    def row(run: Run) -> list[str]:
        end = run.solution
        moves = [f"{_written(run.start[j], 3)} → {_written(end.theta[j], 4)}" for j in axes]
        return [markdown(ending(terrain, run)), *moves, _written(end.cost, 4)]

    titles = [say("{name}", name=terrain.model.parameters[j]) for j in axes]
    ordered = sorted(runs, key=lambda run: run.solution.cost)
    markdown_table([say("Outcome"), *titles, say("Cost")], map(row, ordered))


def _written(value: float, digits: int) -> str:
    return write_digits(float(value), digits, LANGUAGE.value)


def rates(terrain: Terrain, run: Run) -> None:
    curvature = terrain.curvature(run.solver.scale)
    st.markdown("\n\n".join(map(markdown, rates_derived(curvature))))


def when_descent_wins(scene: Scene) -> None:
    st.markdown(
        tr(
            "With d parameters, the normal equation stores XᵀX, which is d² numbers, and solving "
            "it takes about d³ operations. Descent only multiplies by X and by Xᵀ. Measure both on "
            "this computer, on made-up data with {rows} rows a parameter and {entries} non-zero "
            "entries a row.",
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
