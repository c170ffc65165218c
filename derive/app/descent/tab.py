"""The Descent tab: watch gradient descent on the user's own model and data."""

from functools import partial
from typing import Any

import streamlit as st

from derive.app import settings
from derive.app.descent import choices as descent_choices
from derive.app.descent import controls, lessons
from derive.app.descent import screen as descent_screen
from derive.app.descent.choices import KEPT, OF_A_RUN, Choices
from derive.app.descent.screen import VIEW
from derive.app.layout import fold
from derive.app.scene import Scene
from derive.app.settings import Setting
from derive.app.voice import markdown, tr
from derive.fitting.descent.rates import scaling_compared
from derive.fitting.descent.runs import Run, Terrain, survey
from derive.fitting.descent.story import why_it_stopped
from derive.fitting.descent.valleys import compare_ends, convexity
from derive.messages import Message, say
from derive.report.descent.showing import Showing, showing_of
from solvers import Status

ASKED = settings.text("gd_asked")  # the rejected model on which the user has asked for descents
SETTINGS: tuple[Setting[Any], ...] = (*OF_A_RUN, KEPT, VIEW, controls.ACROSS, controls.UP, ASKED)


def show(scene: Scene) -> None:
    # The player has a place of its own, so that nothing that comes and goes above can restart it.
    top, stage = st.container(), st.container()
    model, table = scene.model, scene.table
    terrain = scene.remember("descent terrain", lambda: survey(model, table, scene.cost))
    asked = terrain.linear or model.text == ASKED.value
    runs, faults = _runs(scene, terrain) if asked else ((), [])
    with top:
        heading = st.container()
        view: dict[str, Any] = {
            "axes": controls.pair(terrain),
            "bowl": VIEW.value == "bowl",
            "dark": scene.dark,
        }
        for fault in faults:
            st.error(markdown(fault))
    draw = partial(showing_of, terrain, *runs, **view)
    showing = scene.remember("descent showing", draw, runs, *view.values())
    with heading:
        _heading(scene, showing)
    with stage:
        descent_screen.show(scene, showing)
    if runs:
        _outcome(showing)
    else:
        title = tr("Run descent from several starts")
        st.button(title, on_click=ASKED.set, args=(model.text,), type="primary")
    _folds(scene, showing)


def _runs(scene: Scene, terrain: Terrain) -> tuple[tuple[Run, ...], list[Message]]:
    def remembered(slot: int, choices: Choices) -> tuple[tuple[Run, ...], list[Message]]:
        name = f"descent run {slot}"
        return scene.remember(name, lambda: descent_choices.runs_of(terrain, choices), choices)

    runs, faults = remembered(0, Choices.current())
    for slot, choices in enumerate(descent_choices.kept() if terrain.linear else (), 1):
        runs += remembered(slot, choices)[0]
    return runs, faults


def _heading(scene: Scene, showing: Showing) -> None:
    terrain = showing.terrain
    if not terrain.linear:
        st.markdown(" ".join(map(markdown, convexity(showing.window))))
        return
    run = showing.runs[0]
    inputs = run.start.tobytes(), run.solver.tolerance
    compared = scene.remember("descent scaling", partial(scaling_compared, terrain, run), *inputs)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        controls.scale_switch(terrain)
        st.caption("  \n".join(map(markdown, compared)), width="content")


def _outcome(showing: Showing) -> None:
    terrain, runs, run = showing.terrain, showing.runs, showing.runs[0]
    story = why_it_stopped(terrain, run)
    if not terrain.linear and run.solution.status is not Status.DIVERGED:
        story = [compare_ends(terrain, runs)]
    alert = st.warning if run.solution.status is Status.DIVERGED else st.markdown
    alert(" ".join(map(markdown, story)))
    controls.rule_and_kept(terrain)
    if terrain.linear:
        lessons.side_by_side(terrain, run)
    else:
        lessons.ends(terrain, runs, showing.window.axes)
        controls.scale_switch(terrain)


def _folds(scene: Scene, showing: Showing) -> None:
    terrain, runs = showing.terrain, showing.runs
    if runs:
        fold("gd_stop", say("Start and stop rules"), partial(controls.start_and_stop, terrain))
    if terrain.linear:
        marks = partial(lessons.rates, terrain, runs[0])
        fold("gd_rates", say("Where the slider's marks come from"), marks)
        fold("gd_sizes", say("When descent wins"), partial(lessons.when_descent_wins, scene))
    fold("gd_figures", say("Download a figure"), partial(lessons.downloads, scene, showing))
