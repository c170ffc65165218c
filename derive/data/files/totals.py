"""Rows that sum up others. Neither a label alone nor numbers alone make a row one."""

import numpy as np

from derive.data.files.grid import Grid, Kinds, Mask
from derive.data.files.layout import Layout
from derive.data.files.spelling import MEAN, SUMMARY, TOTAL, VALUE
from derive.data.options import AmbiguousError
from derive.data.table import Floats
from derive.messages import Message, say

FEWEST_SUMMED = 4  # 1, 2, 3 and 1, 2, 3, 6 end in their sums by chance. Below a gap, two will do.


def find_totals(
    grid: Grid, layout: Layout, values: Floats, keep: Mask, answer: bool | None
) -> Mask:
    """The summary rows among those kept. `answer` settles the last ones, which may be in doubt."""
    labels = _labels(grid, keep)
    labelled = labels != 0
    found: Mask = labelled & grid.has(SUMMARY)[layout.core].any(0)  # a word in place of a number
    ordinary = np.flatnonzero(keep & ~labelled)
    if not len(ordinary) or answer is False:
        return found
    found |= _confirmed(values[layout.numeric], keep & ~labelled, labels)
    closing = ordinary[-1] + np.flatnonzero(labelled[ordinary[-1] :])
    if answer:
        found[closing if len(closing) else ordinary[-1]] = True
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


def kept_totals(grid: Grid, keep: Mask) -> list[Message]:
    """A note on the first row that is kept although its label calls it a total."""
    return [
        say(
            "Row {row} (“{cells}”) is kept as data: if it is a total, delete it.",
            row=str(row + 1),
            cells=grid.excerpt(row),
        )
        for row in np.flatnonzero(_labels(grid, keep) & TOTAL)[:1]
    ]


def _labels(grid: Grid, keep: Mask) -> Kinds:
    """Each row's label. To the right of a value, “max” or “average” is a remark or a category."""
    labels = np.zeros(len(keep), np.uint16)
    rows = np.flatnonzero(keep & grid.has(SUMMARY).any(0))
    kinds = grid.kinds[:, rows]
    leading = np.bitwise_or.accumulate(kinds) & VALUE == 0
    leading |= (kinds & TOTAL).astype(bool)
    labels[rows] = np.bitwise_or.reduce(kinds * leading) & (SUMMARY | TOTAL | MEAN)
    return labels


def close_to(stated: Floats, computed: Floats) -> Mask:
    """Equal but for the rounding of a sheet's display."""
    return np.asarray(np.isclose(stated, computed, rtol=2e-4, atol=0))


def _confirmed(values: Floats, data: Mask, labels: Kinds) -> Mask:
    """The rows that hold what their label says, of their section, the rows above, or all rows."""
    found, rows = np.zeros_like(data), np.flatnonzero(labels)
    if not len(rows):
        return found
    stated, known = values[:, rows], data & np.isfinite(values)
    for total, n in zip(_sums(np.where(known, values, 0), rows), _sums(known, rows), strict=True):
        for label, computed in ((TOTAL, total), (MEAN, total / np.maximum(n, 1))):
            agrees = close_to(stated, computed) & (n > 1) & (labels[rows] & label != 0)
            found[rows] |= agrees.any(0) & (agrees | np.isnan(stated)).all(0)
    return found


def _sums(terms: np.ndarray, rows: np.ndarray) -> tuple[Floats, ...]:
    running = terms.cumsum(1)
    return np.diff(running[:, rows], prepend=0), running[:, rows], running[:, -1:]


def _ends_in_sums(values: Floats, rows: np.ndarray) -> bool:
    fewest = FEWEST_SUMMED if len(rows) < 2 or rows[-1] - rows[-2] <= rows[1] - rows[0] else 2
    stated = [column for column in values if np.isfinite(column[rows[-1]])]
    terms = (above[np.isfinite(above)] for above in (column[rows[:-1]] for column in stated))
    return bool(stated) and all(
        np.count_nonzero(above) >= fewest and close_to(column[rows[-1]], above.sum())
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
