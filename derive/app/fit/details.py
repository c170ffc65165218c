"""The Fit tab's folded tables: the two solvers side by side, and the tests of each parameter."""

import math
from functools import partial

import streamlit as st

from derive.app.figure import show_figure
from derive.app.layout import markdown_table, parameter_label
from derive.app.scene import Scene
from derive.app.voice import inert, markdown, tr
from derive.fitting.fit import fit
from derive.fitting.judging.rounding import (
    MISSING,
    round_to_error,
    write,
    write_digits,
    write_in_full,
)
from derive.fitting.judging.statistics import Estimate, estimates, quality
from derive.fitting.judging.summary import rounded_share
from derive.fitting.method import conditioning, explain_status
from derive.fitting.result import Fit
from derive.messages import say
from derive.report.residual_figures import plot_cost
from solvers import GradientDescent


def solvers(scene: Scene, exact: Fit, in_full: bool) -> None:
    descent = scene.remember("default descent", partial(_descend, exact))
    method = scene.remember("conditioning", partial(conditioning, exact))
    numbers, picture = st.columns([2, 1] if in_full else 2, gap="medium")
    with numbers:
        _side_by_side(scene, (exact, descent), in_full)
        defaults = say("The descent scaled the features and chose its own learning rate.")
        st.markdown(" ".join(map(markdown, (defaults, explain_status(descent.solution)))))
        if descent.solution.steps == 1:
            st.caption(
                tr(
                    "Once scaled, this cost is a round bowl, where one step of the right length "
                    "is enough. The Descent tab takes smaller ones."
                )
            )
    with picture:
        show_figure(scene, "cost", partial(plot_cost, descent), alt=say("The cost by step"))
    st.caption(f"{markdown(method.method)} {markdown(method.summary)}")


def tests(scene: Scene, fit: Fit, level: float, in_full: bool) -> None:
    name, measures = partial(parameter_label, fit.model), quality(fit)
    if not fit.dof:
        st.info(tr("No row is left over to measure the noise: add rows or remove parameters."))
        return
    markdown_table(
        [say("Parameter"), say("From"), say("To"), say("t"), say("p")],
        [(name(e.parameter), *_test(e, scene.lang, in_full)) for e in estimates(fit, level)],
    )
    write_measure = write_in_full if in_full else partial(write_digits, digits=6)
    st.markdown(
        tr(
            "Adjusted R² = {adjusted}. The residual sum of squares is {rss}, and the residual "
            "standard deviation {sigma}. Degrees of freedom: {dof}.",
            adjusted=write_in_full(measures.adjusted_r2, scene.lang)
            if in_full
            else write(rounded_share(measures.adjusted_r2), scene.lang),
            rss=write_measure(fit.rss, lang=scene.lang),
            sigma=write_measure(fit.sigma, lang=scene.lang),
            dof=fit.dof,
        )
    )
    st.caption(tr("p is the chance of an estimate this far from 0 if the true value were 0."))
    if not scene.verdict.is_linear:
        st.caption(tr("For a model that is not linear, intervals and tests are approximate."))


def _descend(exact: Fit) -> Fit:
    solver = GradientDescent()
    return fit(exact.model, exact.sample, solver=solver, cost=exact.convention)


def _side_by_side(scene: Scene, fits: tuple[Fit, Fit], in_full: bool) -> None:
    def cell(value: float) -> str:
        return write_in_full(value, scene.lang) if in_full else write_digits(value, 8, scene.lang)

    unknown = {name for fit in fits for name in fit.undetermined}
    values = zip(*(fit.params.values() for fit in fits), strict=True)
    rows = [
        (
            parameter_label(scene.model, name),
            *([tr("undetermined")] * 2 if name.name in unknown else map(cell, pair)),
        )
        for name, pair in zip(scene.model.parameters, values, strict=True)
    ]
    markdown_table(
        [say("Parameter"), say("Normal equation"), say("Gradient descent")],
        [*rows, (tr("cost J"), *(cell(fit.cost) for fit in fits))],
    )


def _test(row: Estimate, lang: str, in_full: bool) -> list[str]:
    if in_full:
        return [write_in_full(value, lang) for value in (row.low, row.high, row.t, row.p)]
    ends = [write(round_to_error(end, row.stderr), lang) for end in (row.low, row.high)]
    p = inert("< 10⁻³⁰⁰") if row.p < 1e-300 else write_digits(row.p, 2, lang)
    return [MISSING] * 4 if math.isnan(row.low) else [*ends, write_digits(row.t, 3, lang), p]
