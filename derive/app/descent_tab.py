"""The Descent tab: watch gradient descent on the user's own model and data."""

from typing import Any

import streamlit as st

from derive.app import descent_choices, descent_lessons, descent_screen, settings
from derive.app import descent_controls as controls
from derive.app.descent_choices import KEPT, OF_A_RUN, Choices
from derive.app.descent_screen import VIEW
from derive.app.layout import fold
from derive.app.scene import Scene
from derive.app.settings import Setting
from derive.app.voice import markdown, tr
from derive.fitting.descent import Run, Terrain, survey
from derive.fitting.descent_rates import scaling_compared
from derive.fitting.descent_story import why_it_stopped
from derive.fitting.descent_surface import frame
from derive.fitting.descent_valleys import compare_ends, convexity
from derive.messages import Message, say
from derive.report.descent_panels import Showing
from solvers import Status

ASKED = settings.text("gd_asked")  # the rejected model on which the user has asked for descents
SETTINGS: tuple[Setting[Any], ...] = (*OF_A_RUN, KEPT, VIEW, controls.ACROSS, controls.UP, ASKED)


def show(scene: Scene) -> None:
    # The player has a place of its own, so that nothing that comes and goes above can restart it.
    top, stage, waiting = st.container(), st.container(), st.empty()
    with waiting, st.spinner(tr("Mapping the cost…")):
        terrain = scene.remember(
            "descent terrain", lambda: survey(scene.model, scene.table, scene.cost)
        )
        asked = terrain.linear or scene.model.text == ASKED.value
        runs, faults = _runs(scene, terrain) if asked else ((), [])
    with top:
        showing = _heading(scene, terrain, runs)
        for fault in faults:
            st.error(markdown(fault))
    with stage:
        descent_screen.show(scene, showing)
    if runs:
        _outcome(scene, showing)
    else:
        title, text = tr("Run descent from several starts"), scene.model.text
        st.button(title, on_click=ASKED.set, args=(text,), type="primary")
    fold(
        "descent_figures",
        say("Download a figure"),
        lambda: descent_lessons.downloads(scene, showing),
    )


def _runs(scene: Scene, terrain: Terrain) -> tuple[tuple[Run, ...], list[Message]]:
    def remembered(slot: int, choices: Choices) -> tuple[tuple[Run, ...], list[Message]]:
        name = f"descent run {slot}"
        return scene.remember(name, lambda: descent_choices.runs_of(terrain, choices), choices)

    runs, faults = remembered(0, Choices.current())
    for slot, choices in enumerate(descent_choices.kept() if terrain.linear else (), 1):
        runs += remembered(slot, choices)[0]
    return runs, faults


def _heading(scene: Scene, terrain: Terrain, runs: tuple[Run, ...]) -> Showing:
    scale, start = (runs[0].solver.scale, runs[0].start) if runs else (False, None)
    lead, axes = st.container(), controls.pair(terrain)
    key = scale, axes, None if start is None else start.tobytes()
    window = scene.remember("descent window", lambda: frame(terrain, scale, axes, start), *key)
    if terrain.linear and runs[0].solution.status is Status.DIVERGED:
        window = window.widened()
    if terrain.linear:
        compared = scene.remember(
            "descent scaling",
            lambda: scaling_compared(terrain, runs[0]),
            *(key[-1], runs[0].solver.tolerance),
        )
        with lead, st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            controls.scale_switch(terrain)
            st.caption("  \n".join(map(markdown, compared)), width="content")
    else:
        lead.markdown(" ".join(map(markdown, convexity(window))))
    return Showing(window, runs, VIEW.value == "bowl", scene.dark)


def _outcome(scene: Scene, showing: Showing) -> None:
    terrain, runs, run = showing.terrain, showing.runs, showing.runs[0]
    story = why_it_stopped(terrain, run)
    if not terrain.linear and run.solution.status is not Status.DIVERGED:
        story = [compare_ends(terrain, runs)]
    alert = st.warning if run.solution.status is Status.DIVERGED else st.markdown
    alert(" ".join(map(markdown, story)))
    controls.rule_and_kept(terrain)
    if terrain.linear:
        descent_lessons.side_by_side(terrain, run)
    else:
        descent_lessons.ends(terrain, runs, showing.window.axes)
        controls.scale_switch(terrain)
    fold("descent_stop", say("Start and stop rules"), lambda: controls.start_and_stop(terrain))
    if terrain.linear:
        fold(
            "descent_rates",
            say("Where the slider's marks come from"),
            lambda: descent_lessons.rates(terrain, run),
        )
        fold(
            "descent_sizes",
            say("When descent wins"),
            lambda: descent_lessons.when_descent_wins(scene),
        )
