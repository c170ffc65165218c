"""Named columns of numbers, text and times, and how a formula reads them as numbers."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.data.options import AmbiguousError
from derive.data.timescale import TimeScale, time_scale, write_time
from derive.errors import InputError
from derive.messages import Message, say

Column = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

TRUTH = {"true": 1.0, "false": 0.0, "vrai": 1.0, "faux": 0.0, "wahr": 1.0, "falsch": 0.0}


class Stray(str):
    """The cell that keeps a column from being read as numbers or as times."""


class LazyColumns(Mapping[str, Column]):
    """Columns made on first use, so that those which a formula ignores cost nothing."""

    def __init__(self, headers: Iterable[str], make: Callable[[str], Column]) -> None:
        self._made: dict[str, Column | None] = dict.fromkeys(headers)
        self._make = make

    def __getitem__(self, header: str) -> Column:
        if (column := self._made[header]) is None:
            column = self._made[header] = self._make(header)
        return column

    def __contains__(self, header: object) -> bool:
        return header in self._made

    def __iter__(self) -> Iterator[str]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Columns of equal length: float64, text (object), datetime64 or timedelta64.

    A missing cell is NaN, None or NaT. `notes` say what was left out and why. `questions` holds
    the columns of dates that read two ways, which stay text until the reader is told the order.
    """

    columns: Mapping[str, Column]
    source_rows: Indices | range | None = None
    notes: tuple[Message, ...] = ()
    parent: "Table | None" = None  # whose time scales and categories this table shares
    questions: Mapping[str, Message] = field(default_factory=dict)
    _scales: dict[str, TimeScale] = field(default_factory=dict, init=False)

    @property
    def headers(self) -> tuple[str, ...]:
        return tuple(self.columns)

    @cached_property
    def rows(self) -> Indices:
        """Each row's number in its source, from 1."""
        rows = range(1, len(self) + 1) if self.source_rows is None else self.source_rows
        return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows

    def __len__(self) -> int:
        if self.source_rows is not None:
            return len(self.source_rows)
        return len(next(iter(self.columns.values()), ()))

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows: {', '.join(self.headers)}>"

    def take(self, indices: ArrayLike | slice) -> "Table":
        """Some of the rows, with the same source numbers and the same time scales."""
        picked: Any = indices if isinstance(indices, slice) else np.asarray(indices)
        if not isinstance(picked, slice) and not picked.size:
            picked = slice(0)
        columns = LazyColumns(self.columns, lambda header: self.columns[header][picked])
        return Table(columns, self.rows[picked], self.notes, questions=self.questions).like(self)

    def like(self, other: "Table") -> "Table":
        """This table, counting time as `other` does, which predictions must."""
        return replace(self, parent=other if other.parent is None else other.parent)

    def numbers(self, column: str, equals: str | None = None) -> Floats:
        """The column as float64, NaN where missing; with `equals`, that category as 0 or 1."""
        cells = self._column(column)
        if equals is not None:
            return self._indicator(column, equals)
        if column in self.questions:
            raise AmbiguousError(self.questions[column], "day_first")
        if cells.dtype == object:
            raise self._not_numbers(column)
        scale = self.time_scale(column) if cells.dtype.kind in "Mm" else None
        return np.asarray(cells, np.float64) if scale is None else scale.numbers(cells)

    def is_text(self, column: str) -> bool:
        return bool(self._column(column).dtype == object)

    def categories(self, column: str) -> tuple[str, ...]:
        """The column's distinct cells as text, in order of appearance."""
        return tuple(filter(None, map(write_cell, dict.fromkeys(self._home(column)))))

    def time_scale(self, column: str) -> TimeScale | None:
        """How a column of dates or clock times counts time. None for any other column."""
        cells, home = self._column(column), self._home(column)
        if cells.dtype.kind in "Mm" and cells.dtype.kind != home.dtype.kind:
            raise InputError(
                say("Give “{column}” in the same form as in the fitted data.", column=column)
            )
        if home.dtype.kind in "Mm" and column not in self._scales:
            self._scales[column] = time_scale(home)
        return self._scales.get(column)

    def describe(self, column: str) -> Message | None:
        """The origin and unit of a column used as time. None for any other column."""
        scale = self.time_scale(column)
        return None if scale is None else scale.describe(column)

    def _column(self, column: str) -> Column:
        if column not in self.columns:
            raise InputError(
                say(
                    "The data has no column “{column}”: choose among {known}.",
                    column=column,
                    known=quoted(self.headers),
                )
            )
        return self.columns[column]

    def _home(self, column: str) -> Column:
        shared = self.parent is not None and column in self.parent.columns
        return (self.parent if self.parent is not None and shared else self)._column(column)

    def _indicator(self, column: str, equals: str) -> Floats:
        cells, home = self._column(column), self._home(column)
        found = _matches(cells, equals)
        if len(home) and not found.any() and not _matches(home, equals).any():
            raise InputError(
                say(
                    "No row of “{column}” holds “{value}”: choose among {known}.",
                    column=column,
                    value=equals,
                    known=quoted(self.categories(column)),
                )
            )
        missing = np.equal(cells, np.array(None)) if cells.dtype == object else np.isnan(cells)
        return np.where(missing, np.nan, found)

    def _not_numbers(self, column: str) -> InputError:
        cells = self.columns[column]
        strays = (index for index, cell in enumerate(cells) if isinstance(cell, Stray))
        filled = (index for index, cell in enumerate(cells) if cell is not None)
        index = next(strays, next(filled, None))
        if index is None:
            return InputError(say("“{column}” is empty: choose another column.", column=column))
        return InputError(
            say(
                "Row {row} of “{column}” holds “{cell}”, which cannot be used as a number: "
                "correct it, declare it missing, or test it as a category.",
                row=str(self.rows[index]),
                column=column,
                cell=shorten(cells[index]),
            )
        )


def write_cell(cell: Any) -> str:
    """Any cell as text that reads back to it; empty where missing."""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return write_time(cell)
    if isinstance(cell, float):
        return "" if np.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return "" if cell is None else str(cell)


def shorten(text: str, most: int = 40) -> str:
    return str(text) if len(text) <= most else f"{text[: most - 1]}…"


def quoted(texts: Iterable[str], most: int = 8) -> list[str]:
    """The first few texts, for a message."""
    shown = [f"“{shorten(text)}”" for text, _ in zip(texts, range(most + 1), strict=False)]
    return shown if len(shown) <= most else [*shown[:most], "…"]


def _matches(cells: Column, value: str) -> NDArray[np.bool_]:
    if cells.dtype == object:
        wanted = _category(value)
        alike = (cell for cell in set(cells) if cell is not None and _category(cell) == wanted)
        return sum((cells == cell for cell in alike), np.zeros(len(cells), bool))
    try:
        return np.asarray(cells == np.array(TRUTH.get(value.lower(), value)).astype(cells.dtype))
    except ValueError:
        return np.zeros(len(cells), bool)


def _category(text: str) -> str:
    """North, NORTH and north are one word. Codes such as Aa and AA are two."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")
    return text.casefold() if len(text) > 3 else text
