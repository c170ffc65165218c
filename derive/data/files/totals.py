"""Rows that sum up others. Neither a label alone nor numbers alone make a row one."""

import numpy as np

from derive.data.files.grid import Grid, Mask
from derive.data.files.layout import Layout
from derive.data.files.spelling import SUMMARY, VALUE
from derive.data.options import AmbiguousError
from derive.data.table import Floats
from derive.messages import say

FEWEST_SUMMED = 4  # 1, 2, 3 and 1, 2, 3, 6 end in their sums by chance


def find_totals(
    grid: Grid, layout: Layout, values: Floats, keep: Mask, answer: bool | None
) -> Mask:
    """The summary rows among those kept. `answer` settles the last ones, which may be in doubt."""
    labelled = keep & grid.has(SUMMARY).any(0)
    found = labelled & grid.has(SUMMARY)[layout.core].any(0)  # no datum has a word for a number
    found |= _confirmed(values[layout.numeric], keep & ~labelled, labelled)
    ordinary = np.flatnonzero(keep & ~labelled)
    if not len(ordinary):
        return found
    closing = ordinary[-1] + np.flatnonzero(labelled[ordinary[-1] :])
    if answer is not None:
        found[closing if len(closing) else ordinary[-1]] = answer
    elif found[closing].any():
        found[closing] = True
    elif len(closing) and not (labelled & ~found)[: ordinary[-1]].any():  # else it is a category
        raise _ask(grid, closing[0])
    elif not len(closing) and _ends_in_sums(values[layout.numeric], ordinary):
        first = int((grid.kinds[:, ordinary] != 0).any(1).argmax())
        corner = grid.kinds[first, ordinary[-1]]  # a total leaves it empty, or has a label there
        if corner & VALUE or (corner and not layout.numeric[first]):
            raise _ask(grid, ordinary[-1])
        found[ordinary[-1]] = True
    return found


def close_to(stated: Floats, computed: Floats) -> Mask:
    """Equal but for the rounding of a sheet's display."""
    return np.asarray(np.isclose(stated, computed, rtol=2e-4, atol=0))


def _confirmed(values: Floats, data: Mask, labelled: Mask) -> Mask:
    """The labelled rows that hold the sums or the means of their section, or of all rows above."""
    found, rows = np.zeros_like(labelled), np.flatnonzero(labelled)
    if not len(rows):
        return found
    stated, known = values[:, rows], data & np.isfinite(values)
    sums, counts = np.where(known, values, 0).cumsum(1)[:, rows], known.cumsum(1)[:, rows]
    for total, n in ((sums, counts), (np.diff(sums, prepend=0), np.diff(counts, prepend=0))):
        for computed in (total, total / np.maximum(n, 1)):
            agrees = close_to(stated, computed) & (n > 1)
            found[rows] |= agrees.any(0) & (agrees | np.isnan(stated)).all(0)
    return found


def _ends_in_sums(values: Floats, rows: np.ndarray) -> bool:
    stated = [column for column in values if np.isfinite(column[rows[-1]])]
    terms = (np.nan_to_num(column[rows[:-1]], posinf=0, neginf=0) for column in stated)
    return bool(stated) and all(
        np.count_nonzero(above) >= FEWEST_SUMMED and close_to(column[rows[-1]], above.sum())
        for column, above in zip(stated, terms, strict=True)
    )


def _ask(grid: Grid, row: int) -> AmbiguousError:
    return AmbiguousError(
        say(
            "Row {row} (“{cells}”) could be a total or data: say which.",
            row=str(row + 1),
            cells=grid.excerpt(row),
        ),
        "totals",
    )
