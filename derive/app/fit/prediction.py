"""Predict at typed values, and download the predictions for every row."""

import math
from functools import partial

import streamlit as st

from derive.app.layout import markdown_table
from derive.app.scene import Scene
from derive.app.voice import inert, markdown, tr
from derive.fitting.inputs import Input
from derive.fitting.judging.bands import Band
from derive.fitting.judging.intervals import Prediction, predict
from derive.fitting.judging.rounding import MISSING, round_to_error, write
from derive.fitting.result import Fit
from derive.messages import say
from derive.report.figures import response_title
from derive.report.spreadsheet import to_csv


def show(scene: Scene, fit: Fit, inputs: tuple[Input, ...], level: float) -> None:
    by_column = {one.column: one for one in inputs}
    # The boxes start on one real row: a mix of medians could be unlike any.
    with st.container(horizontal=True):
        row = {
            name: [_ask(scene, one, one.cell(inputs[0].typical_row))]
            for name, one in by_column.items()
        }
    answer = st.container()
    st.download_button(
        tr("Predictions and residuals for every row (CSV)"),
        partial(to_csv, fit, lang=scene.lang, level=level),
        "predictions.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )
    with answer:
        _answer(scene, fit, predict(fit, row or fit.sample.table.take([0]), level), level)


def _ask(scene: Scene, one: Input, typical: str) -> object:
    """A widget for one input. What was typed lasts as long as the table does."""
    table, label = scene.table, inert(one.column)
    key = f"_predict_{hash(table)}_{one.column}"
    if one.tested and table.is_text(one.column):
        names = dict.fromkeys([typical, *one.tested, *table.categories(one.column)[:100]])
        return st.selectbox(label, names, key=key, width=180)
    if table.time_scale(one.column):
        return st.text_input(label, typical, key=key, width=180)
    return st.number_input(
        label, value=float(typical), format="%.12g", step=1.0, key=key, width=180
    )


def _answer(scene: Scene, fit: Fit, prediction: Prediction, level: float) -> None:
    bands: dict[str, Band] = {response_title(fit.model): prediction}
    if prediction.original is not None:
        bands[fit.model.source(fit.model.target).column] = prediction.original
    columns = [_cells(band, scene.lang) for band in bands.values()]
    labels = (
        tr("Prediction"),
        tr("The true curve, with {level} % confidence", level=100 * level),
        tr("A new observation, with {level} % confidence", level=100 * level),
    )
    markdown_table(
        [say("Result"), *(say("{name}", name=name) for name in bands)],
        zip(labels, *columns, strict=True),
    )
    for note in prediction.notes:
        st.warning(markdown(note))
    if prediction.original is not None:
        st.caption(
            tr("Turned back into the target's units, the prediction is a median, not a mean.")
        )


def _cells(band: Band, lang: str) -> list[str]:
    value, (low, high) = float(band.value[0]), (float(end[0]) for end in band.confidence)
    error = min(value - low, high - value)

    def cell(number: float) -> str:
        return write(round_to_error(float(number), error), lang)

    ranges = [
        MISSING if math.isnan(a[0]) else tr("{low} to {high}", low=cell(a[0]), high=cell(b[0]))
        for a, b in (band.confidence, band.prediction)
    ]
    return [f"**{cell(value)}**", *ranges]
