"""The formula box, the examples, and the formula as it was understood."""

from functools import cache
from urllib.parse import parse_qs, urlencode

import streamlit as st

from derive.algebra.verdict.linearity import check
from derive.algebra.verdict.remarks import on_roles
from derive.app import settings
from derive.app.data import panel as data_panel
from derive.app.scene import Scene
from derive.app.voice import LANGUAGE, inert, markdown, plain, tr
from derive.data.examples import EXAMPLES
from derive.data.table import Table
from derive.errors import InputError
from derive.fitting.fit import fit
from derive.formula.latex import model_latex
from derive.formula.model import Model
from derive.formula.parser import parse
from derive.messages import say
from derive.report.figures import plot_fit
from derive.report.style import new_axes, to_bytes

FIRST_EXAMPLE = next(iter(EXAMPLES.values()))
FORMULA = settings.text("formula", FIRST_EXAMPLE.formula)
ROLES = settings.text("roles")  # such as "variable=x&parameter=a&parameter=b"; empty by default
SETTINGS = (FORMULA, ROLES)


def formula_box() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            tr("Type a model, as plain text or LaTeX, and press Enter"),
            key=FORMULA.key,
            placeholder="y = a0 + a1 log(x)",
            autocomplete="off",
            on_change=ROLES.set,
            args=("",),
        )
        st.menu_button(
            tr("Examples"),
            EXAMPLES,
            format_func=lambda key: markdown(EXAMPLES[key].title),
            key="_gallery",
            on_click=_open_example,
        )


def show(data: Table | None) -> tuple[Model, Table | None]:
    """Read the formula against the data, and show what it was taken to mean."""
    assign = {} if data is None else data_panel.assignment(data)
    if data is None and FORMULA.value == FIRST_EXAMPLE.formula and not ROLES.value:
        data = FIRST_EXAMPLE.table()
    roles = parse_qs(ROLES.value)
    try:
        model = parse(
            FORMULA.value,
            variables=roles.get("variable"),
            parameters=roles.get("parameter"),
            columns=None if data is None else data.headers,
            assign=assign,
        )
    except InputError:
        if roles:
            st.button(tr("Undo the change of roles"), on_click=ROLES.set, args=("",))
        raise
    _as_understood(model)
    return model, data


def glimpse(scene: Scene) -> None:
    """Beside an example as it comes, what to notice; and for the first, its line."""
    example = next(
        (
            one
            for one in EXAMPLES.values()
            if one.formula == FORMULA.value and one.table() is scene.data
        ),
        None,
    )
    if example is FIRST_EXAMPLE and scene.verdict.is_linear:
        alt = plain(say("The data and the fitted model, with the residuals in green"))
        st.image(_first_picture(scene.lang, scene.dark), output_format="PNG", alt=alt)
    if example is not None:
        st.caption(markdown(example.notice))


@cache
def _first_picture(lang: str, dark: bool) -> bytes:
    line = fit(FIRST_EXAMPLE.formula, FIRST_EXAMPLE.table())
    return to_bytes(plot_fit(line, new_axes(dark, (3.6, 2.8)), lang=lang))


def _open_example() -> None:
    key = st.session_state["_gallery"]
    FORMULA.set(EXAMPLES[key].formula)
    ROLES.set("")
    data_panel.use_example(key)


def _as_understood(model: Model) -> None:
    fault = next((reason.term for reason in check(model).reasons), None)
    latex = model_latex(model, lang=LANGUAGE.value, coloured=True, highlight=fault)
    with st.container(horizontal=True, vertical_alignment="center", key="understood"):
        st.latex(latex, width="content")
        st.caption(" ".join(markdown(line) for line in (*on_roles(model), *model.notes)))
        editor = st.popover(tr("Change roles"), type="tertiary", key="_roles", on_change="rerun")
    if editor.open:
        with editor:
            _role_editor(model)


def _role_editor(model: Model) -> None:
    variables = [name.name for name in model.variables if model.source(name).equals is None]
    names = sorted(variables + [name.name for name in model.parameters])

    def store() -> None:
        chosen = st.session_state["_variables"]
        rest = [name for name in names if name not in chosen]
        ROLES.set(urlencode({"variable": chosen, "parameter": rest}, doseq=True))

    st.session_state["_variables"] = variables
    st.pills(
        tr("Select the variables, which the data gives. The other names are parameters to fit."),
        names,
        selection_mode="multi",
        format_func=inert,
        key="_variables",
        on_change=store,
    )
