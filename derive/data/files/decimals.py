"""Whether 1,234 is about one or over a thousand."""

import numpy as np

from derive.data.files.grid import Grid, Mask
from derive.data.files.spelling import COMMA, EITHER, POINT
from derive.data.options import AmbiguousError
from derive.data.table import Floats
from derive.messages import say

MARKS = {".": POINT, ",": COMMA}


def settle(grid: Grid, numeric: Mask, keep: Mask, decimal: str | None) -> Floats:
    """The grid's numbers, with those that read two ways read as their neighbours show.

    The cell's own column decides, then the user, then the other columns.
    """
    doubtful = grid.has(EITHER) & keep
    columns = np.flatnonzero(doubtful.any(1) & numeric).tolist()
    if not columns:
        return grid.values
    shown = np.bitwise_or.reduce(grid.kinds * (keep & ~doubtful), 1) & (POINT | COMMA)
    general = MARKS.get(decimal or "") or np.bitwise_or.reduce(shown[numeric])
    # A file with commas or spaces between its cells, and no comma in any, groups no thousands.
    if not general and grid.separator in (",", " ") and not (doubtful & grid.has(COMMA)).any():
        general = POINT
    values = grid.values.copy()
    for column in columns:
        mark = shown[column] or general
        mark = MARKS.get(decimal or "", 0) if mark not in MARKS.values() else mark
        if not mark:
            raise _ask(grid, column, int(doubtful[column].argmax()))
        grouped = doubtful[column] & (grid.kinds[column] & mark == 0)
        values[column, grouped] = np.rint(values[column, grouped] * 1e5) / 100  # exact, with % too
    return values


def _ask(grid: Grid, column: int, row: int) -> AmbiguousError:
    return AmbiguousError(
        say(
            "In “{cell}”, row {row}, the mark could be decimal or group thousands: say which.",
            cell=grid.text(column, row),
            row=str(row + 1),
        ),
        "decimal",
    )
