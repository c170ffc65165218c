"""Predictions at new rows, with intervals, and a note for those that lie outside the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from derive.data.reader import as_table
from derive.fitting.inputs import inputs_of, some_rows
from derive.fitting.inverse import inverse
from derive.fitting.judging.bands import Band, Spread, Variables
from derive.fitting.observations import read_column
from derive.fitting.result import Fit
from derive.messages import Message, say


@dataclass(frozen=True, eq=False)
class Prediction(Band):
    """A band of the left side. If that is transformed, `original` is in the target's units."""

    original: Band | None
    notes: tuple[Message, ...]


def predict(fit: Fit, data: Any, level: float = 0.95) -> Prediction:
    """Predict at each row of `data`, which needs only the model's variables."""
    table, spread = as_table(data).like(fit.sample.table), Spread(fit)
    variables = [read_column(fit.model, table, name) for name in fit.model.variables]
    band = spread.band(variables, level).repeated(len(table) if variables else len(table) or 1)
    notes = (*_on_gaps(fit, variables, band), *_on_reach(spread, variables))
    return Prediction(**vars(band), original=in_original_units(fit, band), notes=notes)


def in_original_units(fit: Fit, band: Band) -> Band | None:
    """Undo a transformed left side. The value is then a median, no longer a mean."""
    if fit.model.response == fit.model.target:
        return None
    undo = inverse(fit.model, fit.sample.target)
    return None if undo is None else band.mapped(undo)


def _on_gaps(fit: Fit, variables: Variables, band: Band) -> Iterator[Message]:
    missing = np.isnan(band.value)
    if not missing.any():
        return
    undefined = np.isnan(fit.values_at(variables))
    if undefined.any():
        yield say("Where a value is missing or the model is undefined, there is no prediction.")
    if (missing & ~undefined).any():
        yield say("Where the value rests on undetermined parameters, there is no prediction.")


def _on_reach(spread: Spread, variables: Variables) -> Iterator[Message]:
    sample = spread.fit.sample
    numeric = [one for one in inputs_of(sample) if not one.tested]
    outside = [
        one.column
        for one in numeric
        for asked in [variables[one.places[0]]]
        if (asked < one.values.min()).any() or (asked > one.values.max()).any()
    ]
    if outside:
        yield say(
            "This is outside the data's range of {columns}. The interval holds only if the model "
            "is still right there.",
            columns=outside,
        )
    elif len(numeric) > 1:
        usual = spread.leverage(sample.at(some_rows(len(sample), 20_000))[:-1]).max()
        if (spread.leverage(variables) > 1.5 * usual).any():
            yield say("Each value is within its range, but together they are far from the data.")
