"""The Practice tab: the student answers, and learns what was right and where it went wrong."""

from collections.abc import Callable

import streamlit as st

from derive.algebra.derivation import explain
from derive.algebra.marking.derivative import check_derivative, hints
from derive.algebra.notation import Together, equal, partial
from derive.algebra.printing.markdown import Style
from derive.app import settings
from derive.app.layout import fold, pick
from derive.app.scene import Scene
from derive.app.steps import page_style, show_steps, steps_area
from derive.app.voice import input_errors, markdown, tr
from derive.fitting.teaching.exercises import Blank, Exercise, descent_step, design_row, quiz
from derive.formula.latex import model_latex
from derive.messages import say

KINDS = {
    "derivative": say("Your derivative"),
    "linear": say("Linear or not?"),
    "row": say("A row of X"),
    "step": say("One step by hand"),
}
MOST_SEEDS = 1_000_000
KIND = settings.choice("pr_kind", "derivative", KINDS)
PARAMETER = settings.text("pr_theta")
SEED = settings.number("pr_seed", 1, 0, MOST_SEEDS)
SETTINGS = (KIND, PARAMETER, SEED)


def show(scene: Scene) -> None:
    st.pills(
        tr("Exercise"),
        KINDS,
        format_func=lambda kind: markdown(KINDS[kind]),
        key=KIND.key,
        required=True,
        label_visibility="collapsed",
    )
    with steps_area():
        if KIND.value == "derivative":
            _derivative(scene)
            return
        if KIND.value == "linear":
            _quiz(scene)
        elif KIND.value == "row":
            _exercise(scene, lambda: design_row(scene.model, SEED.value))
        else:
            _exercise(scene, lambda: descent_step(scene.model, SEED.value, scene.cost))
        st.button(tr("Another one"), on_click=SEED.set, args=((SEED.value + 1) % MOST_SEEDS,))


def _key(scene: Scene, *what: object) -> str:
    """A widget's key, which changes with the question so that no old answer stays."""
    return f"_pr_{hash((scene.model, scene.cost, KIND.value, *what))}"


def _derivative(scene: Scene) -> None:
    model, style = scene.model, page_style(scene.model)
    board = explain(model, cost=scene.cost).board
    own = board.letters
    cost = equal(own.cost, board.cost(own.residual))
    residual = equal(board.at(own.residual), board.at(board.difference))
    st.markdown(f"$$\n{style.equation(Together(cost, residual))}\n$$")
    names = [theta.name for theta in model.parameters]
    theta = model.parameter(pick(tr("With respect to"), names, PARAMETER))
    answer = st.text_input(
        tr(
            "Type {slope}, as plain text or LaTeX, and press Enter",
            slope=partial(own.cost, theta),
        ),
        key=_key(scene, theta),
        placeholder=f"1/{own.n} * sum( … )",
        autocomplete="off",
        persist_state="session",
    )
    if answer.strip():
        with input_errors():
            mark = scene.remember(
                "mark",
                lambda: check_derivative(model, theta, answer, cost=scene.cost),
                theta,
                answer,
            )
            (st.success if mark.correct else st.warning)(markdown(mark.message))
    _hints(scene, theta.name, style)


def _hints(scene: Scene, name: str, style: Style) -> None:
    key = _key(scene, name, "hints")
    shown = st.session_state.get(key, 0)
    steps = scene.remember("hints", lambda: hints(scene.model, name, scene.cost), name)
    if shown:
        show_steps(steps[:shown], style)
    st.button(
        tr("Next hint") if shown else tr("Give me a hint"),
        key="_pr_hint",
        disabled=shown >= len(steps),
        on_click=st.session_state.update,
        args=({key: shown + 1},),
    )


def _quiz(scene: Scene) -> None:
    verdict = quiz(SEED.value)
    st.markdown(tr("Is this model linear in its parameters?"))
    st.latex(model_latex(verdict.model, scene.lang))
    answer = st.segmented_control(
        tr("Your answer"),
        (True, False),
        format_func=lambda linear: tr("Linear") if linear else tr("Not linear"),
        key=_key(scene, SEED.value),
        label_visibility="collapsed",
    )
    if answer is None:
        return
    if answer == verdict.is_linear:
        st.success(tr("That is right."))
    else:
        st.warning(tr("Not this time."))
    reasons = (reason.message for reason in verdict.reasons)
    for message in (verdict.summary, *reasons, *verdict.notes):
        st.markdown(markdown(message))


def _exercise(scene: Scene, make: Callable[[], Exercise]) -> None:
    exercise = scene.remember("exercise", make, KIND.value, SEED.value)
    style = page_style(exercise.model)
    if exercise.model != scene.model:
        st.markdown(tr("Your model does not suit this exercise, so here is another:"))
        st.latex(model_latex(exercise.model, scene.lang))
    show_steps(exercise.task, style)
    with st.container(horizontal=True):
        typed = [_blank(scene, blank, style) for blank in exercise.blanks]
    st.caption(tr("Three digits are enough. A calculation such as 14/15 will do."))
    _feedback(exercise, typed)
    fold(_key(scene, SEED.value), say("Solution"), lambda: show_steps(exercise.solution, style))


def _blank(scene: Scene, blank: Blank, style: Style) -> str:
    label = rf"$\displaystyle {style.latex(blank.label)}$"
    key = _key(scene, SEED.value, blank.label)
    return st.text_input(label, key=key, autocomplete="off", width=165).strip()


def _feedback(exercise: Exercise, typed: list[str]) -> None:
    right = []
    for blank, text in zip(exercise.blanks, typed, strict=True):
        with input_errors():
            if text and (fault := blank.fault(text)):
                st.warning(tr("{label}: {fault}", label=blank.label, fault=fault))
            elif text:
                right.append(blank.label)
    if len(right) == len(typed):
        st.success(tr("That is right."))
    elif right:
        st.success(tr("Right so far: {labels}.", labels=right))
