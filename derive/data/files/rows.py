"""Which rows under the names are data. Each row that is not gets a note."""

import numpy as np
import pyarrow.compute as pc

from derive.data.files.grid import Grid, Mask
from derive.data.files.layout import Layout, count
from derive.data.files.spelling import BLANKS, COMMENT, GARBLED, TEXT, VALUE
from derive.messages import Message, say, say_count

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
    numbers = [str(row + 1) for row in found[:6]]
    numbers[-1] += "…" * (len(found) > 6)
    return [
        say_count(
            "Left out row {rows} (“{text}”): {reason}.",
            "Left out {n} rows, {rows} (the first is “{text}”): {reason}.",
            len(found),
            rows=numbers,
            text=grid.excerpt(found[0]),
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
    if layout.core.sum() > 1:  # a second line of names may have settings beside it
        remark[:first] |= (grid.kinds[layout.core, :first] & (TEXT | GARBLED) == TEXT).all(0)
    # Settings that run on under the names end at a line of words, such as XYDATA.
    settings = np.flatnonzero((words & misplaced)[layout.start : first]) + layout.start
    if len(settings) and layout.header is not None:
        remark[: settings[-1]] |= (misplaced & ~garbled)[: settings[-1]]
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
