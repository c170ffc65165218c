"""The verdict under the formula: one line, any way to a linear model, and the rest folded."""

from collections.abc import Iterable
from functools import partial

import streamlit as st
from sympy import Eq, Symbol

from derive.algebra.verdict.linearity import Linearity
from derive.algebra.verdict.log_form import LogForm
from derive.algebra.verdict.substitution import Substitution
from derive.app.layout import markdown_table, math_cell, parameter_cells
from derive.app.scene import Scene
from derive.app.settings import Setting
from derive.app.voice import LANGUAGE, inert, input_errors, markdown, tr
from derive.fitting.judging.rounding import plus_minus, write_in_full
from derive.fitting.recovery import Recovery, fit_log_form, fit_substitution
from derive.formula.latex import parameter_colours, to_latex
from derive.messages import Message, say

SETTINGS: tuple[Setting[object], ...] = ()
ICONS = {True: ":blue[:material/check_circle:]", False: ":orange[:material/block:]"}
LONGEST_FORM = 12  # parameters; past that, the table alone is easier to read


def show(scene: Scene) -> None:
    verdict = scene.verdict
    causes = [reason.message for reason in verdict.reasons[:1]]
    warnings, change = verdict.warnings, verdict.substitution or verdict.log_form
    icon = ICONS.get(verdict.is_linear, ":material/help:")  # type: ignore[arg-type]
    st.markdown(f"{icon} {_paragraph([verdict.summary, *causes])}")
    if warnings:
        st.warning(_paragraph(warnings))
    if verdict.is_linear and verdict.remarks:
        st.caption(_paragraph(verdict.remarks))
    title = tr("Parameters and features") if verdict.is_linear else tr("The evidence")
    detail = st.expander(title, type="compact", key="_verdict", on_change="rerun")
    if detail.open:
        with detail:
            (_features if verdict.is_linear else _reasons)(verdict)
    if change:
        _offer(scene, change)


def _paragraph(sentences: Iterable[Message]) -> str:
    return " ".join(map(markdown, sentences))


def _features(verdict: Linearity) -> None:
    model, latex = verdict.model, partial(to_latex, lang=LANGUAGE.value)
    if len(model.parameters) <= LONGEST_FORM:
        equation = Eq(model.response, verdict.form, evaluate=False)
        st.markdown(f"$\\displaystyle {latex(equation, colours=parameter_colours(model))}$")
    features = (math_cell(latex(feature)) for feature in verdict.features)
    rows = [*zip(parameter_cells(model).values(), features, strict=True)]
    if verdict.offset != 0:
        rows.append((tr("None: an offset"), math_cell(latex(verdict.offset))))
    markdown_table([say("Parameter"), say("Feature")], rows)


def _reasons(verdict: Linearity) -> None:
    lines = (_paragraph([reason.message, reason.evidence]) for reason in verdict.reasons)
    st.markdown("".join(f"- {line}\n" for line in lines) + "\n" + _paragraph(verdict.remarks))


def _offer(scene: Scene, change: Substitution) -> None:
    """The fit is made for the model that it was asked for, and for no later one."""
    logarithmic = isinstance(change, LogForm)
    asked = st.session_state.get("_linearised") == scene.model
    short = len(change.model.parameters) <= LONGEST_FORM
    label = tr("Fit the log form") if logarithmic else tr("Fit the linear model")
    words, button = st.columns([4, 1], vertical_alignment="center")
    words.markdown(_paragraph([change.message, change.statement] if short else [change.message]))
    if isinstance(change, LogForm):
        words.caption(markdown(change.caveat))
    button.button(
        tr("Hide this fit") if asked else label,
        key="_linearise",
        on_click=st.session_state.update,
        kwargs={"_linearised": None if asked else scene.model},
        width="stretch",
    )
    if asked:
        solve = partial(fit_log_form if logarithmic else fit_substitution, cost=scene.cost)
        with st.container(border=True), input_errors():
            _recovery(scene.remember("recovery", lambda: solve(scene.model, scene.table)))


def _recovery(recovery: Recovery) -> None:
    fit, original = recovery.fit, recovery.substitution.original
    in_full = st.session_state.get("_linearised_full", False)

    def cell(name: Symbol, values: dict[str, float], errors: dict[str, float]) -> str:
        value, lang = values[name.name], LANGUAGE.value
        error = errors.get(name.name, float("nan"))
        return inert(write_in_full(value, lang) if in_full else plus_minus(value, error, lang))

    new, old = st.columns([2, 3])
    with new:
        names = (math_cell(to_latex(name)) for name in fit.model.parameters)
        values = (cell(name, fit.params, fit.stderr) for name in fit.model.parameters)
        markdown_table([say("Linear model"), say("Estimate")], zip(names, values, strict=True))
    if solutions := [*zip(recovery.solutions, recovery.stderrs, strict=True)]:
        with old:
            titles = [say("Solution {k}", k=k + 1) for k in range(len(solutions))]
            markdown_table(
                [say("Your model"), *(titles if len(titles) > 1 else [say("Estimate")])],
                [
                    (shown, *(cell(name, *solution) for solution in solutions))
                    for name, shown in parameter_cells(original).items()
                ],
            )
    (st.markdown if solutions else st.warning)(markdown(recovery.notes[0]))
    total = say(
        "The residual sum of squares of {left} is {rss}.", left=original.response, rss=recovery.rss
    )
    st.caption(_paragraph([*recovery.notes[1:], total]))
    st.toggle(tr("Full precision"), key="_linearised_full")
