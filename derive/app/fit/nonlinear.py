"""A rejected model on the Fit tab: fit it anyway, but only when asked."""

from collections.abc import Callable

import streamlit as st

from derive.app import settings
from derive.app.layout import markdown_table, parameter_label
from derive.app.scene import Scene
from derive.app.voice import inert, plain, tr
from derive.errors import InputError
from derive.fitting.fit import fit
from derive.fitting.judging.rounding import plus_minus, write_digits
from derive.fitting.nonlinear.options import typed_bounds, typed_values
from derive.fitting.recovery import fit_log_form
from derive.fitting.result import Fit
from derive.messages import say
from solvers import LevenbergMarquardt

START = settings.text("nl_start")
BOUNDS = settings.text("nl_bounds")
FIXED = settings.text("nl_fixed")
OPTIONS = (START, BOUNDS, FIXED)
ASKED = settings.text("nl_asked")  # the formula that the button was pressed for
SETTINGS = (*OPTIONS, ASKED)

LIMITED = "_nl_limited"  # the parameters that the settings were typed for


def show(scene: Scene) -> Fit | None:
    if not _is_asked(scene):
        ASKED.set("")
        st.markdown(
            tr(
                "The normal equation cannot fit this model. A search can: it needs no starting "
                "values, but it cannot prove that its minimum is the lowest."
            )
        )
        st.button(tr("Fit anyway"), type="primary", on_click=ASKED.set, args=(scene.model.text,))
    _options(scene)
    bar = st.empty()
    try:
        return fitted(
            scene, lambda done: bar.progress(done, tr("Searching for the lowest valley…"))
        )
    finally:
        bar.empty()


def fitted(scene: Scene, progress: Callable[[float], object] | None = None) -> Fit | None:
    """The fit, if it was asked for."""

    def search() -> Fit:
        return fit(
            scene.model,
            scene.table,
            solver=LevenbergMarquardt(),
            cost=scene.cost,
            start=typed_values(START.value),
            bounds=typed_bounds(BOUNDS.value),
            fixed=typed_values(FIXED.value),
            progress=progress,
        )

    typed = (setting.value for setting in OPTIONS)
    return scene.remember("nonlinear fit", search, *typed) if _is_asked(scene) else None


def _is_asked(scene: Scene) -> bool:
    return scene.model.text == ASKED.value


def _options(scene: Scene) -> None:
    parameters = scene.model.parameters
    if st.session_state.get(LIMITED, parameters) != parameters:
        for setting in OPTIONS:
            setting.set(setting.default)
    st.session_state[LIMITED] = parameters
    first, last = parameters[0].name, parameters[-1].name
    labels = tr("Starts"), tr("Bounds"), tr("Fixed values")
    examples = f"{first} = 1", f"{last} = 0:5", f"{last} = 2"
    in_use = any(setting.value for setting in OPTIONS)
    with st.expander(tr("Starts, bounds and fixed values"), expanded=in_use):
        for column, label, setting, example in zip(
            st.columns(3), labels, OPTIONS, examples, strict=True
        ):
            hint = plain(say("For example, {text}", text=example))
            column.text_input(label, key=setting.key, placeholder=hint)
        st.caption(
            tr(
                "All are optional. Separate them with semicolons, and leave out one end of a bound "
                "to keep it open. A start joins the search; bounds confine it."
            )
        )


def compare_log_form(scene: Scene, direct: Fit) -> None:
    """Both fits side by side, where a logarithm makes the model linear."""
    if (form := scene.verdict.log_form) is None or BOUNDS.value.strip() or direct.fixed:
        return
    try:
        logs = scene.remember("log fit", lambda: fit_log_form(scene.model, scene.table))
    except InputError:
        st.caption(tr("There is no fit of logarithms to compare with: it needs positive data."))
        return
    st.markdown(f"**{tr('The direct fit and the fit of logarithms')}**")
    rows = [
        (
            parameter_label(scene.model, parameter),
            *(
                inert(plus_minus(one.params[name], one.stderr[name], scene.lang))
                for one in (direct, logs)
            ),
        )
        for parameter in scene.model.parameters
        if (name := parameter.name) in logs.params and name not in direct.undetermined
    ]
    sums = [inert(write_digits(one.rss, 6, scene.lang)) for one in (direct, logs)]
    markdown_table(
        [say("Parameter"), say("Direct fit"), say("Fit of logarithms")],
        [*rows, (tr("Residual sum of squares"), *sums)],
    )
    st.caption(
        tr(
            "Both sums are of the errors in {left}. The fit of logarithms minimises the errors in "
            "{logarithm} instead, which suits noise that grows with the value.",
            left=scene.model.response,
            logarithm=form.model.response,
        )
    )
