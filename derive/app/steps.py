"""Steps of a derivation on the page."""

from collections.abc import Iterable
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from derive.algebra.printing.markdown import Style, markdown
from derive.algebra.steps import Step
from derive.app.voice import LANGUAGE, inert
from derive.formula.latex import parameter_colours
from derive.formula.model import Model

# The style sheet tints this box, so that one mark serves the light theme and the dark.
MARK = r"\colorbox{transparent}{$\displaystyle %s$}"


def steps_area() -> DeltaGenerator:
    """A container whose equations line up on the left and break to the reader's width."""
    st.html(Path(__file__).with_name("steps.css"))
    return st.container(key="derivation")


def page_style(model: Model, source: bool = False) -> Style:
    return Style(LANGUAGE.value, parameter_colours(model), MARK, inert, None, source)


def show_steps(steps: Iterable[Step], style: Style) -> None:
    st.markdown(markdown(steps, style))
