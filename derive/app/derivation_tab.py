"""The Derivation tab: every step, the results alone, or the same with the data's numbers."""

from functools import partial

import streamlit as st

from derive.algebra.derivation import MOST_WORKED, explain
from derive.algebra.printing.markdown import Style, markdown_heading
from derive.algebra.steps import Section, headline
from derive.app import settings
from derive.app.layout import fold
from derive.app.scene import Scene
from derive.app.steps import page_style, show_steps, steps_area
from derive.app.voice import input_errors, markdown, tr
from derive.fitting.teaching.worked import evaluate_at, worked
from derive.messages import Message, say

VIEWS = {
    "steps": say("Every step"),
    "results": say("Results only"),
    "numbers": say("With the numbers"),
}
VIEW = settings.choice("der_view", "steps", VIEWS)
UNFOLDED = settings.flag("der_all", False)
SETTINGS = (VIEW, UNFOLDED)
PARTIALS = 3  # the section that is open at first


def show(scene: Scene) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            tr("View"),
            VIEWS,
            format_func=lambda view: markdown(VIEWS[view]),
            key=VIEW.key,
            required=True,
            label_visibility="collapsed",
        )
        if VIEW.value == "steps":
            st.toggle(tr("Unfold all sections"), key=UNFOLDED.key)
        source = st.toggle(tr("LaTeX to copy"), key="_der_source")
    style = page_style(scene.model, source)
    with steps_area():
        if VIEW.value == "numbers":
            _numbers(scene, style)
        else:
            _sections(scene, style, VIEW.value == "steps")


def _sections(scene: Scene, style: Style, every_step: bool) -> None:
    key = f"_der_opened_{hash(scene.model.parameters)}"
    opened = tuple(st.session_state.get(key, ()))
    write = partial(explain, scene.model, cost=scene.cost, every_step=every_step, opened=opened)
    lesson = scene.remember("derivation", write, every_step, opened)
    names = [theta.name for theta in scene.model.parameters]

    def body(number: int, section: Section) -> None:
        show_steps(section.steps, style)
        if number == PARTIALS and every_step and len(names) > MOST_WORKED:
            label = tr("Show the steps for other parameters")
            st.multiselect(label, names, key=key, placeholder="", width=420)

    for number, section in enumerate(lesson.sections, 1):
        # Typesetting is most of the wait after Enter, so a section is drawn when it is read.
        if every_step:
            show, unfolded = partial(body, number, section), UNFOLDED.value or number == PARTIALS
            fold(f"der_{number}", _label(number, section), show, unfolded, UNFOLDED.value)
        else:
            st.markdown(markdown_heading(number, section, style, 4), anchors=False)
            body(number, section)


def _label(number: int, section: Section) -> Message:
    """A folded section still shows its main result."""
    if (result := headline(section)) is None:
        return say("{number}. {title}", number=number, title=section.title)
    return say("{number}. {title}: {result}", number=number, title=section.title, result=result)


def _numbers(scene: Scene, style: Style) -> None:
    if scene.verdict.is_linear:
        with input_errors():
            section = scene.remember("worked", lambda: worked(scene.exact_fit(), scene.cost))
            show_steps(section.steps, style)
    st.markdown(f"#### {tr('The cost and its gradient, at values of your choice')}", anchors=False)
    theta = _typed_theta(scene, style)
    steps = scene.remember(
        "cost at", lambda: evaluate_at(scene.model, scene.table, theta, scene.cost), *theta.values()
    )
    show_steps(steps, style)


def _typed_theta(scene: Scene, style: Style) -> dict[str, float]:
    with st.container(horizontal=True):
        return {
            theta.name: st.number_input(
                f"${style.latex(theta)}$",
                value=1.0,
                step=1.0,
                format="%.12g",
                key=f"_der_at_{theta.name}",
                width=160,
            )
            for theta in scene.model.parameters
        }
