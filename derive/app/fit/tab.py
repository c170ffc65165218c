"""The Fit tab: the fitted formula and its picture, with the evidence folded away below."""

from functools import partial

import streamlit as st

from derive.app import settings
from derive.app.figure import show_figure
from derive.app.fit import details as fit_details
from derive.app.fit import nonlinear as nonlinear_panel
from derive.app.fit import prediction as prediction_panel
from derive.app.layout import fold, markdown_table, parameter_label, pick
from derive.app.scene import Scene
from derive.app.voice import inert, markdown, plain, tr
from derive.fitting.inputs import Input, inputs_of
from derive.fitting.judging.bands import has_effect
from derive.fitting.judging.diagnostics import Diagnosis, diagnose
from derive.fitting.judging.summary import estimate_rows, fit_latex, on_quality, on_undetermined
from derive.fitting.result import Fit
from derive.messages import say
from derive.report.figures import picture_for, plot_effect, plot_fit, plot_surface
from derive.report.residual_figures import plot_quantiles, plot_residuals

LEVELS = (68, 90, 95, 99)
LEVEL = settings.choice("fit_level", 95, LEVELS)
EFFECT = settings.text("fit_effect")
TURN = settings.number("fit_turn", 0, -180, 180)
IN_FULL = settings.flag("fit_full", False)
SETTINGS = (LEVEL, EFFECT, TURN, IN_FULL, *nonlinear_panel.SETTINGS)
LONGEST_FORMULA = 40  # parameters; past that, the table alone is easier to read


def show(scene: Scene) -> None:
    fit = _fit(scene)
    if fit is None:
        return
    level = LEVEL.value / 100
    if len(fit.model.parameters) <= LONGEST_FORMULA:
        st.latex(scene.remember("fit latex", partial(fit_latex, fit, scene.lang), fit, scene.lang))
    warnings = st.container()
    picture, numbers = st.columns([1, 2] if IN_FULL.value else [3, 2], gap="medium")
    with numbers:
        _estimates(scene, fit)
    with picture:
        _picture(scene, fit, level)
    with warnings:
        diagnosis = _warnings(scene, fit)
    if not scene.verdict.is_linear:
        nonlinear_panel.compare_log_form(scene, fit)
    _details(scene, fit, diagnosis, level)


def _warnings(scene: Scene, fit: Fit) -> Diagnosis:
    if fit.undetermined:
        st.warning(" ".join(map(markdown, on_undetermined(fit))))
    diagnosis = scene.remember("diagnosis", partial(diagnose, fit), fit)
    for warning in diagnosis.warnings:
        st.warning(markdown(warning))
    return diagnosis


def _details(scene: Scene, fit: Fit, diagnosis: Diagnosis, level: float) -> None:
    inputs = inputs_of(fit.sample)
    if len(inputs) > 1:
        effects, hard_to_see = partial(_effects, scene, fit, inputs, level), len(inputs) > 2
        fold("effects", say("Each variable's effect"), effects, expanded=hard_to_see)
    if scene.verdict.is_linear:
        solvers = partial(fit_details.solvers, scene, fit, IN_FULL.value)
        quick = fit.n <= 100_000 and len(fit.params) <= 20
        fold("solvers", say("Normal equation and gradient descent"), solvers, expanded=quick)
    fold("residuals", say("Residuals"), partial(_residuals, scene, fit, inputs, diagnosis))
    fold("predict", say("Predict"), partial(prediction_panel.show, scene, fit, inputs, level))
    fold("tests", say("Confidence intervals and tests"), partial(_tests, scene, fit, level))


def _fit(scene: Scene) -> Fit | None:
    if not scene.verdict.is_linear:
        return nonlinear_panel.show(scene)
    return scene.exact_fit()


def _estimates(scene: Scene, fit: Fit) -> None:
    rows = estimate_rows(fit, scene.lang, IN_FULL.value)
    markdown_table(
        [say("Parameter"), say("Estimate"), say("Standard error")],
        [(parameter_label(fit.model, name), *map(inert, cells)) for name, *cells in rows],
    )
    st.toggle(tr("Full precision"), key=IN_FULL.key)
    st.markdown(" ".join(map(markdown, scene.remember("quality", lambda: [*on_quality(fit)], fit))))
    for note in fit.notes:
        st.caption(markdown(note))


def _picture(scene: Scene, fit: Fit, level: float) -> None:
    alt, kind = say("The data and the fitted model, with the residuals in green"), picture_for(fit)
    if kind == "surface":
        draw = partial(plot_surface, fit, turn=TURN.value)
        show_figure(scene, "fit", draw, fit, TURN.value, alt=alt)
        st.slider(tr("Turn the view"), -180, 180, step=5, format="%d°", key=TURN.key)
        return
    show_figure(scene, "fit", partial(plot_fit, fit, level=level), fit, level, alt=alt)
    if kind in ("constant", "curve") and fit.dof:
        st.caption(
            tr(
                "With {level} % confidence, the true curve is in the narrow band and a new "
                "observation in the wide one.",
                level=LEVEL.value,
            )
        )


def _effects(scene: Scene, fit: Fit, inputs: tuple[Input, ...], level: float) -> None:
    column = pick(tr("Variable"), [one.column for one in inputs], EFFECT)
    if not has_effect(fit, column):
        st.info(
            tr(
                "The data cannot tell the effect of “{column}” from that of the others.",
                column=column,
            )
        )
        return
    draw = partial(plot_effect, fit, column, level=level)
    alt = say("The effect of {name}, with the other variables held", name=column)
    show_figure(scene, "effect", draw, fit, column, level, alt=alt)
    st.caption(
        tr(
            "The other variables are held at their median, or their commonest category. "
            "Each point is moved there too, and keeps its residual."
        )
    )


def _residuals(scene: Scene, fit: Fit, inputs: tuple[Input, ...], diagnosis: Diagnosis) -> None:
    column = inputs[0].column if len(inputs) == 1 else None
    if len(inputs) > 1:
        options, prediction = [None, *(one.column for one in inputs)], plain(say("the prediction"))
        column = st.selectbox(
            tr("Plot against"),
            options,
            options.index(diagnosis.along),
            format_func=lambda name: prediction if name is None else name,
        )
    left, right = st.columns(2)
    with left:
        draw = partial(plot_residuals, fit, column, diagnosis=diagnosis)
        show_figure(scene, "residuals", draw, fit, column, alt=say("Residuals"))
        st.caption(tr("A good fit leaves a shapeless cloud around 0."))
    with right:
        alt = say("The residuals against normal quantiles")
        show_figure(scene, "quantiles", partial(plot_quantiles, fit), fit, alt=alt)
        st.caption(tr("The intervals assume normal noise, whose points follow the line."))


def _tests(scene: Scene, fit: Fit, level: float) -> None:
    st.segmented_control(
        tr("Confidence level"), LEVELS, format_func="{} %".format, key=LEVEL.key, required=True
    )
    fit_details.tests(scene, fit, level, IN_FULL.value)
