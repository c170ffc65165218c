"""One column of a grid as numbers, times or text."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derive.data.files import dates
from derive.data.files.grid import Grid, Kinds, Mask, digits_of, shapes_of
from derive.data.files.spelling import BLANKS, MISSING, NUMBER, TEXT, TIME, UNIT, WORD, spell_shape
from derive.data.options import AmbiguousError
from derive.data.table import TRUTH, Column, Floats, Stray, write_cell
from derive.messages import Message, say

Read = tuple[Column, list[Message]]


@dataclass(frozen=True)
class Cells:
    """The kept rows of one column."""

    grid: Grid
    column: int
    keep: Mask
    name: str

    @cached_property
    def kinds(self) -> Kinds:
        return np.asarray(self.grid.kinds[self.column][self.keep])

    def strings(self) -> pa.Array:
        return self.grid.strings(self.column).filter(self.keep).combine_chunks()

    def has(self, bits: int) -> Mask:
        return (self.kinds & bits).astype(bool)


def read_column(cells: Cells, values: Floats, day_first: bool | None) -> Read:
    present = np.bitwise_or.reduce(cells.kinds)
    if present & (TEXT | NUMBER | TIME) == TIME:
        return _times(cells, day_first)
    if present & (TEXT | TIME) or (present & WORD and not present & NUMBER):
        minority = NUMBER if cells.has(TIME).sum() > cells.has(NUMBER).sum() else TIME
        return _text(cells, cells.has(TEXT if present & TEXT else minority))
    return _with_unit(cells, values) if present & UNIT else (values[cells.keep], [])


def _with_unit(cells: Cells, values: Floats) -> Read:
    """Numbers that all carry the same sign or unit. Grams among kilograms are not a column."""
    shapes, which = shapes_of(cells.strings())
    units = np.array([spell_shape(shape).unit for shape in shapes.to_pylist()], dtype=object)
    tally: Counter[str] = Counter()
    for unit, n in zip(units, np.bincount(which[cells.has(UNIT)]), strict=False):
        tally[unit] += n
    unit = tally.most_common(1)[0][0]
    numbers = values[cells.keep]
    others = ~np.isin(units, [unit] if unit == "%" else [unit, ""])[which]
    if (others := others & cells.has(NUMBER) & (numbers != 0)).any():
        return _text(cells, others)
    if unit == "%":
        return numbers, [say("“{column}” is read as fractions: 12% is 0.12.", column=cells.name)]
    return numbers, [say("“{column}” is in {unit}.", column=cells.name, unit=unit)]


def read_words(cells: Cells) -> Column:
    return _text(cells, np.zeros(len(cells.kinds), bool))[0]


def _text(cells: Cells, strays: Mask) -> Read:
    encoded = pc.utf8_trim(cells.strings(), BLANKS).fill_null("").dictionary_encode()
    words, which = encoded.dictionary, encoded.indices.to_numpy()
    missing = cells.has(MISSING) | (cells.kinds == 0)
    if len(words) < 20 and cells.has(TEXT).any():
        truth = np.array([TRUTH.get(word.lower(), np.nan) for word in words.to_pylist()])[which]
        if (np.isnan(truth) == missing).all():
            return truth, []
    text = words.to_numpy(zero_copy_only=False)[which]
    typed = np.flatnonzero(cells.has(NUMBER) & (text == ""))  # a sheet's numbers have no text
    text[typed] = [*map(write_cell, cells.grid.values[cells.column][cells.keep][typed])]
    text[missing & ~cells.has(WORD)] = None
    if strays.any():
        text[strays.argmax()] = Stray(text[strays.argmax()])
    return text, _text_notes(cells, text, strays)


def _text_notes(cells: Cells, text: Column, strays: Mask) -> list[Message]:
    if strays.any() and 2 * np.count_nonzero(cells.has(NUMBER | TIME)) >= len(text):
        return [
            say(
                "“{column}” is read as text, because row {row} holds “{cell}”.",
                column=cells.name,
                row=str(np.flatnonzero(cells.keep)[strays.argmax()] + 1),
                cell=text[strays.argmax()][:40],
            )
        ]
    if (words := cells.has(WORD)).any():
        return [
            say(
                "In “{column}”, “{cell}” is kept as a category. If it means missing, declare it.",
                column=cells.name,
                cell=text[words.argmax()],
            )
        ]
    return []


def _times(cells: Cells, day_first: bool | None) -> Read:
    known = cells.has(TIME)
    strings = cells.strings().filter(known)
    texts, which = shapes_of(strings)
    shapes = [s for text in texts.to_pylist() if (s := dates.read_shape(text.strip(BLANKS)))]
    alike = np.array([shape.is_date == shapes[0].is_date for shape in shapes])[which]
    orders = (True, False) if day_first is None else (day_first,)
    orders = orders if any(shape.is_ambiguous for shape in shapes) else (True,)
    readings = [_convert(strings, shapes, which, order) for order in orders] if alike.all() else []
    times = min(readings, key=lambda times: np.isnat(times).sum(), default=None)
    strays = np.zeros_like(known)
    strays[known] = ~alike if times is None else np.isnat(times)
    if times is not None and _year_may_lead(shapes, times):
        strays = known
    if times is None or strays.any():
        return _text(cells, strays)
    if not np.isnat(readings).any() and (differ := readings[0] != readings[-1]).any():
        raise _ask(cells, np.flatnonzero(cells.keep)[known][differ.argmax()])
    column = np.full(len(known), "NaT", times.dtype)
    column[known] = times
    return column, _time_notes(cells.name, shapes)


def _convert(
    strings: pa.Array, shapes: list[dates.TimeShape], which: np.ndarray, day_first: bool
) -> Column:
    times = np.empty(len(strings), "M8[us]" if shapes[0].is_date else "m8[us]")
    for index, shape in enumerate(shapes):
        group = strings.filter(which == index)
        digits = digits_of(group).reshape(len(group), -1) - np.uint8(ord("0"))
        times[which == index] = dates.to_times(shape, digits, day_first)
    return times


def _year_may_lead(shapes: list[dates.TimeShape], times: Column) -> bool:
    """24-01-05 and 24-01-06 are likelier two days of 2024 than one day of two years."""
    if not any(shape.is_ambiguous and shape.short_year for shape in shapes):
        return False
    days, years = times - times.astype("M8[M]"), times.astype("M8[Y]")
    day = np.unique(days.astype("m8[D]").astype(int)) + 1
    return bool(len(day) == 1 and 12 < day[0] < 30 and (years != years[0]).any())


def _time_notes(name: str, shapes: list[dates.TimeShape]) -> list[Message]:
    if any(shape.east for shape in shapes):
        return [say("“{column}” is converted to UTC.", column=name)]
    if any(not s.is_date and not s.half and "second" not in s.places for s in shapes):
        return [say("“{column}” is read as hours and minutes.", column=name)]
    return []


def _ask(cells: Cells, row: int) -> AmbiguousError:
    return AmbiguousError(
        say(
            "In “{cell}”, row {row}, the day or the month could come first: say which.",
            cell=cells.grid.text(cells.column, row),
            row=str(row + 1),
        ),
        "day_first",
    )
