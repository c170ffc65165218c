"""Downloads of the lesson: a handout, an exercise sheet and a script. Each is made on click."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from derive.app.fit import nonlinear as nonlinear_panel
from derive.app.layout import fold
from derive.app.scene import Scene
from derive.app.voice import input_errors, tr
from derive.fitting.result import Fit
from derive.messages import say
from derive.report.documents import document
from derive.report.script.program import to_script


def show(scene: Scene) -> None:
    fold("export", say("Export"), partial(_downloads, scene))


def _downloads(scene: Scene) -> None:
    fit = _fit(scene)
    write = partial(document, scene.model, fit=fit, lang=scene.lang, cost=scene.cost)
    for label, stem, sheet in (
        (tr("Handout, with every step"), "handout", False),
        (tr("Exercise sheet, answers apart"), "exercises", True),
    ):
        st.caption(label)
        with st.container(horizontal=True):
            _download("LaTeX", f"{stem}.tex", partial(write, format="tex", sheet=sheet))
            _download("Markdown", f"{stem}.md", partial(write, format="md", sheet=sheet))
    if fit is not None:
        st.caption(tr("A NumPy script that repeats the fit"))
        _download("Python", "fit.py", partial(to_script, fit, lang=scene.lang))


def _fit(scene: Scene) -> Fit | None:
    """The fit to export. A derivation is worth a handout even where there is none."""
    with input_errors():
        return scene.exact_fit() if scene.verdict.is_linear else nonlinear_panel.fitted(scene)
    return None


def _download(label: str, file_name: str, write: Callable[[], str]) -> None:
    st.download_button(
        label, write, file_name, "text/plain", key=f"_{file_name}", on_click="ignore"
    )
