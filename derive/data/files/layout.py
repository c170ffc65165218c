"""Where the table lies in a grid: its columns of values, its names, and its first row of data."""

import re
from dataclasses import dataclass

import numpy as np

from derive.data.files.grid import Grid, Mask
from derive.data.files.spelling import COMMENT, GARBLED, MISSING, TEXT, UNITS, VALUE
from derive.data.options import CHOICES, AmbiguousError
from derive.data.table import Indices
from derive.errors import InputError
from derive.messages import say

PREAMBLE = 2000  # rows searched for the names
_MORE_UNITS = (  # those that head a column, but seldom follow a number
    r"[µμmk]S|[nµμm]H|[µμn]T|[nµμm]C|k?Nm|Bq|cps|lx|°|deg ?[CF]|[Dd]egr[eé]e?s?|[Rr]adians?"
    r"|(?i:a\.?u\.?|counts|amps?|newtons?|kelvins?|celsius)"
)


@dataclass(frozen=True)
class Layout:
    numeric: Mask  # the columns that hold mostly numbers or times
    core: Mask  # those of them that seldom lack a value
    full: Mask  # the rows that are surely data: they have most of their values
    header: int | None
    units: int | None
    start: int


def count(cells: Mask) -> Indices:
    """How many cells of each row are marked."""
    return np.asarray(cells.sum(0, dtype=np.uint16))


def series_in_rows(grid: Grid) -> bool:
    """Whether each row is one series: a few long rows, each of one kind after its name."""
    if grid.separator == " " and grid.widths is not None:
        widths = grid.widths[count(grid.has(VALUE)) > 1]
        if (widths != widths[:1]).any():  # nothing tells which values belong together
            return False
    used = grid.kinds.any(1)
    rows = np.flatnonzero(count(grid.kinds != 0) > max(2, used.sum() // 2))
    if not 0 < np.count_nonzero(count(grid.has(VALUE)) > 1) <= len(rows) < used.sum():
        return False
    if np.count_nonzero(grid.has(VALUE).any(0)) > 2 * len(rows):
        return False
    text, value = (grid.has(kind)[used][:, rows] for kind in (TEXT, VALUE))
    if not text[0].all():
        return not text.any() and 2 * len(rows) <= used.sum() and len(rows) > 1
    labels = 2 * text[1:].sum(0) > value[1:].sum(0)
    # A first row of text is the header, unless rows further down are text too.
    return bool(not labels.all() and (not labels[0] or labels[1:].any()))


def full_rows(counts: Indices) -> Mask:
    """Rows with over half as many values as a complete one, judged far from any preamble."""
    some = counts[counts > 0]
    last = np.sort(some[-min(PREAMBLE, max(5, len(some) // 4)) :])
    return np.asarray(counts > (last[3 * (len(last) - 1) // 4] // 2 if len(last) else 0))


def _numeric(value: Mask, text: Mask, rows: Mask) -> tuple[Mask, Mask]:
    """The columns that hold mostly values in these rows, and those that seldom lack one."""
    values, texts = (np.array([*map(np.count_nonzero, cells & rows)]) for cells in (value, text))
    return (values > 0) & (values >= texts), 2 * values > np.count_nonzero(rows)


def find_layout(grid: Grid, header: str | None) -> Layout:
    value, text, comment = grid.has(VALUE), grid.has(TEXT), grid.has(COMMENT)[0]
    counts = count(value)
    if not counts.any():
        raise InputError(say("No numbers were found: give a table with a row per observation."))
    if (value[0] & ~comment).any():
        counts[comment] = 0
    full = full_rows(counts)
    _, core = _numeric(value, text, full)
    clean = full & ~text[core].any(0)
    anchor = int((clean if clean.any() else full).argmax())
    full[:anchor] = False
    numeric, core = _numeric(value, text, full)
    if header != "none" and len(rows := _rows_of_names(grid, numeric, full, anchor)):
        row = int(rows[0]) if header == "row" else _header(grid, rows)
        under = grid.kinds[:, row + 1 : anchor][:, :1]
        worded = (under & TEXT).any() and not (under & VALUE).any()
        units = row + 1 if worded and _are_units(grid.line(row + 1)) else None
        return Layout(numeric, core, full, row, units, row + 1)
    first = int((value[numeric].any(0) & ~(comment & ~full)).argmax())
    if header in ("row", "shifted"):
        return Layout(numeric, core, full, first, None, first + 1)
    if header is None and _doubtful(grid, numeric, first):
        raise _ask(grid, first)
    return Layout(numeric, core, full, None, None, first)


def _rows_of_names(grid: Grid, numeric: Mask, full: Mask, anchor: int) -> Indices:
    """The rows above the data that have words over the most columns."""
    kinds = grid.kinds[:, : anchor + PREAMBLE]
    used = np.flatnonzero((kinds[:, full[: kinds.shape[1]]] != 0).any(1))
    words = (kinds & (TEXT | MISSING)).astype(bool) & ~(kinds & GARBLED).astype(bool)
    candidate = (kinds[numeric] & TEXT).any(0) & ~(kinds[numeric] & VALUE).any(0)
    named = count(words[used[1:] if len(used) > 1 else used]) * candidate  # an index has no name
    rows = np.flatnonzero(named[:anchor])
    if not len(rows):  # a line of figures, such as the table's size, may stand above the names
        above = full[: len(named)].cumsum()
        complete = candidate & words[numeric].all(0) & (above <= 3) & (2 * above < full.sum())
        rows = np.flatnonzero(complete)[:1]
    rows = rows[named[rows] == named[rows].max(initial=0)]
    comments = (kinds[0, rows] & COMMENT).astype(bool)
    return np.asarray(rows if comments.all() else rows[~comments])


def _header(grid: Grid, rows: Indices) -> int:
    """The last row of names, as those above are titles, unless it describes the one above."""
    if len(rows) > 1 and rows[-1] - rows[-2] == 1 and not _is_title(grid, rows[-2]):
        upper, lower = grid.line(rows[-2]), grid.line(rows[-1])
        names, below = ([*filter(None, cells)] for cells in (upper, lower))
        # Neither a title split at its commas nor a setting and its value is three bare words.
        bare = len({*upper}) == len(upper) > 2 and not any(" " in cell for cell in upper)
        repeats = len({*below}) < len(below) == len({*names})
        if _are_units(lower) or (len(rows) == 2 and (bare or repeats)):
            return int(rows[-2])
        if len(rows) == 3 and rows[1] - rows[0] == 1 and _are_units(upper):  # then comments
            return int(rows[0])
    return int(rows[-1])


def _is_title(grid: Grid, row: int) -> bool:
    """`Name:,Jane`, or `Density, group B` above a line with no space after its comma."""
    second = grid.strings(min(1, len(grid.kinds) - 1))[row : row + 2]
    spaced = [(cell or "").startswith(" ") for cell in second.to_pylist()]
    return grid.text(0, row).endswith(":") or (grid.separator == "," and spaced == [True, False])


def _are_units(cells: list[str]) -> bool:
    """All units, or half of them with one that is longer than a symbol such as m or V."""
    cells = [re.sub(r"(?<=[a-zL])(?:\^?[23]|\^?-[123]|⁻[¹²³])", "", c) for c in cells if c]
    cells = [re.sub(r"^(?:in|en) |^1?/|^#\s*", "", cell) for cell in cells]
    unit = f"(?:{UNITS}|{_MORE_UNITS})"
    pattern = rf"{unit}(?:[ .*/]{unit})*|[(\[].*[)\]]|-|(?i:units?|unités?)"
    units = [cell for cell in cells if len(cell) < 40 and re.fullmatch(pattern, cell)]
    plain = any(len(unit) > 1 or not unit.isalpha() for unit in units)
    return len(units) == len(cells) or (2 * len(units) >= len(cells) and plain)


def _doubtful(grid: Grid, numeric: Mask, row: int) -> bool:
    """Whether a first row with numbers in it could be names: `dose,1,2` or `land,2023,2024`."""
    if (grid.kinds[numeric, row] & TEXT).any():
        return True
    first, rest = grid.values[numeric, row], grid.values[numeric, row + 1 : row + 50]
    known = first[np.isfinite(first)]
    years = len(known) > 1 and np.isin(known, np.arange(1800, 2200)).all()
    counts = len(known) > 2 and known[0] in (0, 1) and (np.diff(known) == 1).all()
    corner = len(known) > 1 and not grid.kinds[numeric, row][0] and not np.isnan(rest[0]).any()
    if len(first) == 2 and grid.line(row) == ["0", "1"]:  # pandas' names, if over its floats
        below = range(row + 1, row + 1 + rest.shape[1])
        return all("." in cell for under in below for cell in grid.line(under))
    alike = (np.isin(rest, np.arange(1800, 2200)) if years else rest == rest.round()).all(0).any()
    return bool(corner or ((years or counts) and not alike))


def _ask(grid: Grid, row: int) -> AmbiguousError:
    return AmbiguousError(
        say(
            "Row {row} (“{cells}”) could be names or data: say which.",
            row=str(row + 1),
            cells=grid.excerpt(row),
        ),
        "header",
        (choice for choice in CHOICES["header"] if choice.value != "shifted"),
    )
