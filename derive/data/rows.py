"""Which rows under the names are data. Each row that is not gets a note."""

import numpy as np
import pyarrow.compute as pc

from derive.data.grid import Grid, Mask
from derive.data.layout import Layout, count
from derive.data.options import AmbiguousError
from derive.data.spelling import BLANKS, COMMENT, GARBLED, SUMMARY, TEXT, VALUE
from derive.data.table import Floats, shorten
from derive.messages import Message, say, say_count

FEWEST_SUMMED = 4  # 1, 2, 3 and 1, 2, 3, 6 end in their sums by chance

Reasons = list[tuple[Message, Mask]]


def sort_rows(grid: Grid, layout: Layout) -> tuple[Mask, list[Message]]:
    """The rows to keep, but for totals, which are told by their numbers."""
    filled = count(grid.has(TEXT | VALUE))
    keep, notes = filled > 0, []
    if layout.header is not None:
        keep[layout.header] = False
    blank = np.count_nonzero(filled[layout.start : len(keep) - keep[::-1].argmax()] == 0)
    for reason, rows in _reasons(grid, layout, filled):
        notes += left_out(grid, rows & keep, reason)
        keep &= ~rows
    return keep, notes + empty_rows(int(blank))


def empty_rows(n: int) -> list[Message]:
    return [say_count("Left out {n} empty row.", "Left out {n} empty rows.", n)] if n else []


def left_out(grid: Grid, rows: Mask, reason: Message) -> list[Message]:
    found = np.flatnonzero(rows)
    if not len(found):
        return []
    numbers = [str(row + 1) for row in found[:6]] + ["…"] * (len(found) > 6)
    return [
        say_count(
            "Left out row {rows} (“{text}”): {reason}.",
            "Left out {n} rows, {rows} (the first is “{text}”): {reason}.",
            len(found),
            rows=numbers,
            text=shorten(", ".join(filter(None, grid.line(found[0])))),
            reason=reason,
        )
    ]


def _reasons(grid: Grid, layout: Layout, filled: np.ndarray) -> Reasons:
    position = np.arange(len(filled), dtype=np.int32)
    kinds = np.bitwise_or.reduce(grid.kinds, 0)
    has_value, garbled = (kinds & VALUE).astype(bool), (kinds & GARBLED).astype(bool)
    misplaced = (np.bitwise_or.reduce(grid.kinds[layout.numeric], 0) & TEXT).astype(bool)
    words = (kinds & TEXT).astype(bool) & ~has_value & ~garbled
    data = np.flatnonzero(has_value & ~misplaced & (position >= layout.start))
    first, last = data[[0, -1]] if len(data) else (0, len(filled))
    comment = (grid.kinds[0] & COMMENT).astype(bool) & ~layout.full
    comment &= layout.numeric[0] | ~has_value | misplaced
    lone = (count(grid.kinds != 0) == 1) & (filled[layout.full].max() > 1)
    remark = words & ((misplaced & (lone | (position < first))) | (position > last))
    # After a blank line, even a label with a number is a footer.
    gap = np.flatnonzero(filled[last:] == 0)
    if len(gap) and 4 * np.count_nonzero(filled[first:last] == 0) <= len(data):
        remark |= misplaced & (position > last + gap[0]) & ~garbled
    return [
        (say("above the table"), position < layout.start),
        (say("units"), position == (-1 if layout.units is None else layout.units)),
        (say("a repeated header"), _repeats(grid, layout, misplaced & (position >= layout.start))),
        (say("a remark, not data"), comment | remark),
    ]


def _repeats(grid: Grid, layout: Layout, suspects: Mask) -> Mask:
    """Rows that spell the names or the units again, as where files were joined."""
    found, rows = np.zeros_like(suspects), np.flatnonzero(suspects)
    for original in {layout.header, layout.units} - {None} if len(rows) else ():
        same = np.ones(len(rows), bool)
        for column in np.flatnonzero(layout.numeric).tolist():
            cells = pc.utf8_trim(grid.strings(column).take([original, *rows]), BLANKS)
            first, *others = pc.utf8_lower(cells).to_pylist()
            same &= [cell == first for cell in others]
        found[rows[same]] = True
    return found


def find_totals(grid: Grid, numeric: Mask, values: Floats, keep: Mask, totals: bool | None) -> Mask:
    """Rows that sum up others. A row is never taken for one by its numbers alone."""
    labelled = keep & grid.has(SUMMARY).any(0)
    found = labelled & (grid.kinds[numeric] & SUMMARY).any(0)  # no datum has a word for a number
    rows = np.flatnonzero(keep)
    if 3 * np.count_nonzero(labelled) <= len(rows):  # otherwise "max" or "total" is a category
        found |= _confirmed(values, numeric, keep & ~labelled, labelled)
    ordinary = np.flatnonzero(keep & ~labelled)
    if len(ordinary) and found[ordinary[-1] :].any():
        found[ordinary[-1] :] |= labelled[ordinary[-1] :]
    if not len(rows):
        return found
    last = rows[-1]
    if totals is not None:
        found[last] = totals
    elif not found[last] and len(rows) > 2:
        found[last] = _is_total(grid, numeric, values, keep & ~found, last, labelled)
    return found


def _confirmed(values: Floats, numeric: Mask, data: Mask, labelled: Mask) -> Mask:
    """The labelled rows that hold the sum or mean of their section, or of all the rows above."""
    found, rows = np.zeros_like(labelled), np.flatnonzero(labelled)
    for column in np.flatnonzero(numeric) if len(rows) else ():
        known = data & np.isfinite(values[column])
        sums, counts = np.where(known, values[column], 0).cumsum()[rows], known.cumsum()[rows]
        for total, n in ((sums, counts), (np.diff(sums, prepend=0), np.diff(counts, prepend=0))):
            stated = values[column, rows]
            mean = total / np.maximum(n, 1)
            found[rows] |= (n > 1) & (close_to(stated, total) | close_to(stated, mean))
    return found


def _is_total(
    grid: Grid, numeric: Mask, values: Floats, data: Mask, last: int, labelled: Mask
) -> bool:
    """Judge a last row with no confirmed label. Where it could be either, ask."""
    above = values[:, :last]
    columns = np.flatnonzero(numeric & np.isfinite(values[:, last]))
    sums = len(columns) > 0 and all(
        close_to(values[c, last], np.nansum(above[c], where=data[:last]))
        and np.count_nonzero(abs(above[c][data[:last]]) > 0) >= FEWEST_SUMMED
        for c in columns
    )
    first = (grid.kinds[:, data] != 0).any(1).argmax() if sums else 0
    text_is_data = not numeric[first] and grid.kinds[first, last]
    if sums and not grid.kinds[first, last] & VALUE and not text_is_data:
        return True
    if sums or (labelled[last] and not labelled[:last].any()):
        raise AmbiguousError(
            say(
                "Row {row} (“{cells}”) could be a total or data: say which.",
                row=str(last + 1),
                cells=shorten(", ".join(filter(None, grid.line(last)))),
            ),
            "totals",
        )
    return False


def close_to(stated: Floats, computed: Floats) -> Mask:
    """Equal but for the rounding of a sheet's display, and not merely both zero."""
    return np.asarray(np.isclose(stated, computed, rtol=2e-4, atol=0) & (computed != 0))
