"""The part of a grid that is the table: its rows, its named columns, and their numbers."""

from dataclasses import dataclass

import numpy as np

from derive.data.files.columns import Cells, read_column, read_words
from derive.data.files.decimals import settle
from derive.data.files.grid import Grid, Mask
from derive.data.files.headers import name_columns
from derive.data.files.layout import find_layout
from derive.data.files.rows import left_out, sort_rows
from derive.data.files.totals import find_totals, kept_totals
from derive.data.options import AmbiguousError, Options
from derive.data.table import Floats, Table
from derive.errors import InputError
from derive.messages import Message, say


@dataclass(frozen=True)
class Region:
    grid: Grid
    keep: Mask
    places: dict[str, int]
    values: Floats
    notes: tuple[Message, ...]

    def table(self, day_first: bool | None) -> Table:
        columns, questions, notes = {}, {}, [*self.notes]
        for name, place in self.places.items():
            cells = Cells(self.grid, place, self.keep, name)
            try:
                columns[name], remarks = read_column(cells, self.values[place], day_first)
            except AmbiguousError as question:  # it can wait until the column is used
                columns[name], questions[name] = read_words(cells), question.message
                remarks = [
                    say(
                        "To use “{column}” as time, say whether the day or the month comes first.",
                        column=name,
                    )
                ]
            notes += remarks
        return Table(columns, np.flatnonzero(self.keep) + 1, tuple(notes), questions=questions)


def find_region(grid: Grid, options: Options) -> Region:
    layout = find_layout(grid, options.header)
    keep, notes = sort_rows(grid, layout)
    values = settle(grid, layout.numeric, keep, options.decimal)
    totals = find_totals(grid, layout, values, keep, options.totals)
    keep &= ~totals
    notes += left_out(grid, totals, say("a summary of other rows"))
    notes += kept_totals(grid, keep) if options.totals is not False else []
    if not keep.any():
        raise InputError(say("There are no rows under the names: add some."))
    places, naming = name_columns(grid, layout, keep, options.header)
    return Region(grid, keep, places, values, (*notes, *naming))
