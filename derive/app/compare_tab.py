"""The Compare tab: formulas ranked on held-out rows, and overfitting degree by degree."""

from functools import partial

import streamlit as st
from sympy import Add, Eq

from derive.app import settings
from derive.app.figure import show_figure
from derive.app.layout import fold, markdown_table, math_cell, pick
from derive.app.scene import Scene
from derive.app.voice import inert, input_errors, markdown, tr
from derive.errors import NotLinearError
from derive.fitting.inputs import inputs_of
from derive.fitting.judging.rivals import propose_rivals
from derive.fitting.judging.rounding import write_digits
from derive.fitting.judging.splits import check_enough
from derive.fitting.judging.sweep import sweep_degrees
from derive.fitting.judging.validation import Comparison, Score, compare
from derive.fitting.observations import observe
from derive.formula.latex import to_latex
from derive.formula.model import Model
from derive.messages import say
from derive.report.compare_figures import (
    colour_of,
    has_curves,
    plot_comparison,
    plot_degree,
    plot_sweep,
)
from derive.report.style import shorten, theme
from solvers import LevenbergMarquardt

FORMULAS = settings.text("cmp_formulas")
SEED = settings.number("cmp_seed", 0, 0, 10**6)
VARIABLE = settings.text("cmp_variable")
DEGREE = settings.number("cmp_degree", -1, -1, 12)  # −1 follows the best degree
SETTINGS = (FORMULAS, SEED, VARIABLE, DEGREE)
MOST_TERMS = 5


def show(scene: Scene) -> None:
    check_enough(len(scene.table))
    proposed = scene.remember("rivals", lambda: propose_rivals(scene.model, scene.table))
    results = st.container()
    st.text_area(
        tr("Your own formulas to compare with the model, one on each line"),
        key=FORMULAS.key,
        placeholder="\n".join(shorten(text, 60) for text in proposed),
        height=120,
    )
    typed = [line.strip() for line in FORMULAS.value.splitlines() if line.strip()]
    with results, input_errors():
        _formulas(scene, tuple(typed or proposed))
    inputs = inputs_of(observe(scene.model, scene.table))
    if columns := [one.column for one in inputs if not one.tested]:
        title = say("How flexible should a curve be? Try each polynomial degree")
        fold("degrees", title, partial(_degrees, scene, columns))


def _formulas(scene: Scene, others: tuple[str, ...]) -> None:
    request = scene, others  # a request to fit does not outlive what it was made for
    asked = st.session_state.get("_compare_request") == request
    comparison = scene.remember(
        "comparison", partial(_compare, scene, others, asked), others, SEED.value, asked
    )
    if comparison.lesson:
        st.markdown("**" + " ".join(map(markdown, comparison.lesson)) + "**")
    if comparison.ranking:
        _results(scene, comparison)
    for failure in comparison.failures:
        text, why = shorten(failure.text, 80), failure.error.message
        alert = st.info if isinstance(failure.error, NotLinearError) else st.warning
        alert(tr("{letter} ({text}) is left out. {why}", letter=failure.letter, text=text, why=why))
    if any(isinstance(failure.error, NotLinearError) for failure in comparison.failures):
        st.button(
            tr("Fit the nonlinear formulas too"),
            on_click=partial(st.session_state.__setitem__, "_compare_request", request),
            type="primary",
        )


def _compare(scene: Scene, others: tuple[str, ...], asked: bool) -> Comparison:
    solver, bar = LevenbergMarquardt() if asked else None, st.empty()
    progress = bar.progress if asked else None
    formulas: list[Model | str] = [scene.model, *others]
    comparison = compare(formulas, scene.table, seed=SEED.value, solver=solver, progress=progress)
    bar.empty()
    return comparison


def _results(scene: Scene, comparison: Comparison) -> None:
    picture, ranking = st.columns(2, gap="medium")
    with ranking:
        markdown_table(
            [say("Formula"), say("Training error"), say("Held-out error")],
            [_row(scene, score) for score in comparison.ranking],
        )
        errors = say("Errors are root mean squares. A is your model.")
        st.caption(" ".join(map(markdown, (errors, *comparison.notes))))
        st.button(tr("Hold out other rows"), on_click=SEED.set, args=((SEED.value + 1) % 10**6,))
    with picture:
        alt = say("Each formula's prediction for the held-out rows.")
        if has_curves(comparison):
            alt = say("Each formula's curve, fitted without the ringed rows.")
        show_figure(scene, "comparison", partial(plot_comparison, comparison), comparison, alt=alt)
        st.caption(markdown(alt))


def _row(scene: Scene, score: Score) -> tuple[str, ...]:
    model, colour = score.model, colour_of(score.letter, theme(scene.dark))
    terms, typeset = Add.make_args(model.written), partial(to_latex, lang=scene.lang, typed=True)
    if len(terms) <= MOST_TERMS:
        formula = typeset(Eq(model.response, model.written, evaluate=False))
    else:
        start = Eq(model.response, Add(*terms[:2], evaluate=False), evaluate=False)
        formula = rf"{typeset(start)} + \cdots + {typeset(terms[-1])}".replace("+ -", "-")
    name = rf"\textcolor{{{colour}}}{{\textbf{{{score.letter}}}}}\quad {formula}"
    training, held_out = (write_digits(e, 4, scene.lang) for e in (score.training, score.held_out))
    return math_cell(name), inert(training), f"**{inert(held_out)}**"


def _degrees(scene: Scene, columns: list[str]) -> None:
    column = pick(tr("Fit polynomials in this variable alone"), columns, VARIABLE)
    run = partial(sweep_degrees, scene.model, scene.table, column, seed=SEED.value)
    sweep = scene.remember("sweep", run, column, SEED.value)
    st.markdown(markdown(sweep.lesson))
    highest = len(sweep.training) - 1
    degree = st.session_state["_degree"] = (
        sweep.best if DEGREE.value < 0 else min(DEGREE.value, highest)
    )
    if highest:
        st.slider(
            tr("Degree of the polynomial"),
            *(0, highest),
            key="_degree",
            on_change=lambda: DEGREE.set(st.session_state["_degree"]),
        )
    errors, curve = st.columns(2, gap="medium")
    with errors:
        alt = say("Training and held-out error by degree")
        show_figure(
            scene, "degrees", partial(plot_sweep, sweep, degree=degree), sweep, degree, alt=alt
        )
    with curve:
        alt = say("The polynomial of degree {degree}", degree=degree)
        show_figure(
            scene, "polynomial", partial(plot_degree, sweep, degree), sweep, degree, alt=alt
        )
        if len(sweep.curves) > 1:
            st.caption(
                tr("Each faint curve holds out another group. Where they part, they follow noise.")
            )
