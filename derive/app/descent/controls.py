"""The Descent tab's controls outside the player."""

import streamlit as st

from derive.app import settings
from derive.app.descent.choices import (
    KEPT,
    MOST_STEPS,
    MOST_TRIAL_STEPS,
    PRESETS,
    RATE,
    RULE,
    RULES,
    SCALE,
    SEED,
    START,
    STEPS,
    TOLERANCE,
    TRIAL_STEPS,
    TYPED,
    keep,
)
from derive.app.voice import markdown, plain, tr
from derive.fitting.descent.runs import Terrain
from derive.fitting.descent.surface import default_axes
from derive.messages import say

ACROSS, UP = settings.text("gd_x"), settings.text("gd_y")  # the map's parameters, by name


def scale_switch(terrain: Terrain) -> None:
    def refit_rate() -> None:
        # A rate that suited one set of units means nothing in the other.
        if RATE.value not in PRESETS:
            RATE.set(RATE.default)

    title = tr("Standardise the features") if terrain.linear else tr("Rescale the parameters")
    st.toggle(title, key=SCALE.key, on_change=refit_rate)


def pair(terrain: Terrain) -> tuple[int, ...]:
    """The map's parameters, which the user picks where there are more than two."""
    names, usual = [name.name for name in terrain.model.parameters], default_axes(terrain)
    if len(names) <= 2:
        return usual
    with st.container(horizontal=True):
        across = _pick(tr("Across the map"), ACROSS, names, names[usual[0]])
        others = [name for name in names if name != across]
        up = _pick(
            tr("Up the map"), UP, others, next(names[j] for j in usual[::-1] if names[j] != across)
        )
    return names.index(across), names.index(up)


def _pick(title: str, setting: settings.Setting[str], names: list[str], usual: str) -> str:
    """The setting stays empty until the user picks, so that each model gets its own default."""
    key = f"_{setting.key}"
    st.session_state[key] = setting.value if setting.value in names else usual
    st.selectbox(
        title, names, key=key, width=150, on_change=lambda: setting.set(st.session_state[key])
    )
    return str(st.session_state[key])


def rule_and_kept(terrain: Terrain) -> None:
    def refit_rate() -> None:
        # Adam's rate is a distance, so the Hessian says nothing about it.
        if RULE.value == "adam":
            RATE.set("auto")
        elif RATE.value == "auto":
            RATE.set(RATE.default)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            tr("Update rule"),
            RULES,
            format_func={rule: markdown(name) for rule, name in RULES.items()}.__getitem__,
            key=RULE.key,
            required=True,
            on_change=refit_rate,
        )
        if terrain.linear:
            hint = tr("Then change the rate, the rule or the start, and watch both runs.")
            st.button(tr("Keep this run"), on_click=keep, icon=":material/keep:", help=hint)
        if terrain.linear and KEPT.value:
            st.button(tr("Forget the kept runs"), on_click=KEPT.set, args=("",), type="tertiary")


def start_and_stop(terrain: Terrain) -> None:
    starts = {
        "zero": tr("At zero") if terrain.linear else tr("Spread out"),
        "random": tr("At random"),
        "typed": tr("Typed"),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            tr("Start"), starts, format_func=starts.__getitem__, key=START.key, required=True
        )
        if START.value == "random":
            st.number_input(tr("Seed"), 0, 10**6, key=SEED.key, width=150)
        if START.value == "typed":
            example = "; ".join(f"{name.name} = 0" for name in terrain.model.parameters[:3])
            hint = tr("A parameter that is left out starts at 0.")
            st.text_input(
                tr("Starting values"), key=TYPED.key, placeholder=example, help=hint, width=320
            )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            tr("Stop when ‖∇J‖ < ε, with ε ="),
            key=TOLERANCE.key,
            placeholder=plain(say("none")),
            help=tr("A run also stops on reaching the minimum. With ε = 0 it takes every step."),
            width=200,
        )
        steps, most = (STEPS, MOST_STEPS) if terrain.linear else (TRIAL_STEPS, MOST_TRIAL_STEPS)
        st.number_input(tr("Or after this many steps"), 1, most, key=steps.key, width=200)
