"""The page from top to bottom: the address, the sidebar, the model, and the open tab."""

import gc
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from derive.algebra.cost import Convention
from derive.app import (
    compare_tab,
    derivation_tab,
    export_panel,
    link,
    model_panel,
    practice_tab,
    settings,
    verdict_panel,
)
from derive.app.data import panel as data_panel
from derive.app.descent import tab as descent_tab
from derive.app.fit import tab as fit_tab
from derive.app.scene import Scene
from derive.app.voice import LANGUAGE, input_errors, markdown, plain, tr
from derive.messages import LANGUAGES, say

TABS = {
    "derivation": (say("Derivation"), derivation_tab),
    "fit": (say("Fit"), fit_tab),
    "descent": (say("Descent"), descent_tab),
    "compare": (say("Compare"), compare_tab),
    "practice": (say("Practice"), practice_tab),
}
COSTS = {
    Convention.HALF_MEAN: "J = 1/(2N) Σ r²",
    Convention.MEAN: "J = 1/N Σ r²",
    Convention.HALF_SUM: "J = ½ Σ r²",
    Convention.SUM: "J = Σ r²",
}
TAB = settings.choice("tab", "derivation", TABS)
COST = settings.choice("cost", Convention.HALF_MEAN, Convention)
SETTINGS: tuple[settings.Setting[Any], ...] = (
    *model_panel.SETTINGS,
    *(TAB, COST, LANGUAGE),
    *data_panel.SETTINGS,
    *verdict_panel.SETTINGS,
    *(setting for _, tab in TABS.values() for setting in tab.SETTINGS),
)

# A drawn figure holds its pixels until a full collection, and those come more rarely as the heap
# grows. With the libraries' own objects set aside they come often, and each is short.
gc.freeze()


def show() -> None:
    st.set_page_config(page_title="Derive Explorer", page_icon="📐", layout="wide")
    st.html(Path(__file__).with_name("page.css"))
    _restore_settings()
    st.sidebar.header("Derive Explorer", anchor=False)
    data_area, choices_area, export_area, link_area = (st.sidebar.container() for _ in range(4))
    with choices_area:
        _choices()
    model_panel.formula_box()
    # The spinner shows only after half a second, and floats above whatever is being read.
    with st.container(key="working").spinner(tr("Working…")), input_errors():
        with data_area:
            data = data_panel.show()
        scene = Scene(*model_panel.show(data), COST.value)
        with st.container(), input_errors():
            verdict_panel.show(scene)
        _tabs(scene)
        if data is None:
            with data_area, input_errors():
                data_panel.summary(scene.table)
        with data_area:
            model_panel.glimpse(scene)
        with export_area:
            export_panel.show(scene)
    with link_area:
        _write_address()


def _restore_settings() -> None:
    """Follow the address on arrival and on Back or Forward. Otherwise the address follows."""
    notices = st.container()
    run = get_script_run_ctx()
    if LANGUAGE.key not in st.session_state or (run and run.is_history_navigation):
        values, faults = link.read(st.query_params.to_dict(), SETTINGS)
        if (preferred := (st.context.locale or "")[:2].lower()) in LANGUAGES:
            values.setdefault(LANGUAGE.key, preferred)
        for setting in SETTINGS:
            setting.set(values.get(setting.key, setting.default))
        for fault in faults:
            notices.warning(markdown(fault))
    # Streamlit forgets the value of a widget that is not drawn, unless the value is set again.
    for setting in SETTINGS:
        setting.set(setting.value)


def _choices() -> None:
    st.selectbox(
        tr("Cost convention"),
        COSTS,
        format_func=COSTS.__getitem__,
        key=COST.key,
        help=tr("Match your course. The residual r is one row's prediction minus its observation."),
    )
    st.segmented_control(
        tr("Language"),
        LANGUAGES,
        format_func=LANGUAGES.__getitem__,
        key=LANGUAGE.key,
        required=True,
    )


def _tabs(scene: Scene) -> None:
    names = {plain(title): name for name, (title, _) in TABS.items()}
    key = f"_tab_{scene.lang}"
    st.session_state[key] = plain(TABS[TAB.value][0])
    areas = st.tabs([*names], key=key, on_change=lambda: TAB.set(names[st.session_state[key]]))
    with areas[[*TABS].index(TAB.value)], input_errors():
        TABS[TAB.value][1].show(scene)


def _write_address() -> None:
    query, too_long = link.write({setting.key: setting.value for setting in SETTINGS})
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)
    st.caption(tr("To share this lesson, copy the page's address."))
    if data_panel.uploaded():
        st.caption(tr("An uploaded file does not travel with it: send the file too."))
    if too_long:
        st.warning(tr("Too long to travel in the address: {keys}. Send it apart.", keys=too_long))
