"""Numbers that probably stand for a missing value, such as −999."""

import re

import numpy as np

from derive.data.table import Column, Table, write_cell
from derive.messages import Message, say

_CODE = r"-?(?:9{2,}(?:\.9+)?|9\.9{2,}|8{4,}|7{4,})|-32768|-?9\.9+e\+\d+"


def likely_codes(table: Table) -> dict[str, str]:
    """The columns that seem to hold such a code, and the code."""
    found = {header: _code(column) for header, column in table.columns.items()}
    return {header: code for header, code in found.items() if code}


def code_notes(table: Table) -> list[Message]:
    return [
        say(
            "“{column}” holds {code}, far from its other values. If it means missing, declare it.",
            column=header,
            code=code,
        )
        for header, code in likely_codes(table).items()
    ]


def _code(column: Column) -> str | None:
    """A row of nines at one end of the column, that is far off or alone in being negative."""
    if column.dtype != np.float64 or not len(column):
        return None
    for end in (np.fmin.reduce(column), np.fmax.reduce(column)):
        if re.fullmatch(_CODE, write_cell(end)):
            rest = column[np.isfinite(column) & (column != end)]
            far = len(rest) > 1 and abs(rest - end).min() > 2 * np.ptp(rest)
            if far or (len(rest) and end < 0 <= rest.min()):
                return write_cell(end)
    return None
