"""The Derivation tab: every step, the results alone, or the same with the data's numbers."""

from pathlib import Path

import streamlit as st

from derive.algebra.derivation import MOST_WORKED, explain
from derive.algebra.printing import Style, markdown, markdown_section
from derive.app import settings, voice
from derive.app.scene import Scene
from derive.app.voice import inert, input_errors, tr
from derive.fitting.worked import evaluate_at, worked
from derive.formula.latex import parameter_colours
from derive.messages import say

VIEWS = {
    "steps": say("Every step"),
    "results": say("Results only"),
    "numbers": say("With the numbers"),
}
VIEW = settings.choice("der_view", "steps", VIEWS)
SETTINGS = (VIEW,)

# The style sheet tints this box, so that one mark serves the light theme and the dark.
MARK = r"\colorbox{transparent}{$\displaystyle %s$}"


def show(scene: Scene) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.segmented_control(
            tr("View"),
            VIEWS,
            format_func=lambda view: voice.markdown(VIEWS[view]),
            key=VIEW.key,
            required=True,
            label_visibility="collapsed",
        )
        source = st.toggle(tr("LaTeX to copy"), key="_der_source")
    st.html(Path(__file__).with_name("derivation.css"))
    style = Style(scene.lang, parameter_colours(scene.model), MARK, inert, None, source)
    with st.container(key="derivation"):
        if VIEW.value == "numbers":
            _numbers(scene, style)
        else:
            _sections(scene, style, VIEW.value == "steps")


def _sections(scene: Scene, style: Style, every_step: bool) -> None:
    key = f"_der_opened_{hash(scene.model)}"
    opened = tuple(st.session_state.get(key, ()))

    def write() -> list[str]:
        lesson = explain(scene.model, cost=scene.cost, every_step=every_step, opened=opened)
        return [markdown_section(k, s, style, 4) for k, s in enumerate(lesson.sections, 1)]

    blocks = scene.remember("derivation", write, scene.lang, style.source, every_step, opened)
    st.markdown("\n\n".join(blocks[:3]), anchors=False)
    if every_step and len(scene.model.parameters) > MOST_WORKED:
        names = [theta.name for theta in scene.model.parameters]
        st.multiselect(tr("Show the steps for other parameters"), names, key=key)
    st.markdown("\n\n".join(blocks[3:]), anchors=False)


def _numbers(scene: Scene, style: Style) -> None:
    if scene.verdict.is_linear:
        with input_errors():
            section = scene.remember("worked", lambda: worked(scene.exact_fit(), scene.cost))
            st.markdown(markdown(section.steps, style))
    st.markdown(f"#### {tr('The cost and its gradient, at values of your choice')}", anchors=False)
    theta = _typed_theta(scene, style)
    steps = scene.remember(
        "cost at", lambda: evaluate_at(scene.model, scene.table, theta, scene.cost), *theta.values()
    )
    st.markdown(markdown(steps, style))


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
