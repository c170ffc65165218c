"""The columns to keep and their names, checked against the rows under them."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from derive.data.files.grid import Grid, Mask
from derive.data.files.layout import Layout, count
from derive.data.files.spelling import BLANKS, TEXT, VALUE
from derive.data.options import CHOICES, AmbiguousError, Choice
from derive.data.table import Floats, quoted
from derive.errors import InputError
from derive.messages import Message, say, say_count

INDEX_NAMES = r"(?i)|#|unnamed: 0|index|idx|row|no\.?|nr\.?|n°|№"


def distinct(names: Iterable[str]) -> list[str]:
    """Name a blank header by its place, and number a repeated one: x, x_2."""
    names = [name or f"column{place}" for place, name in enumerate(names, 1)]
    taken, copies, result = set(names), dict.fromkeys(names, 0), []
    for name in names:
        copies[name] += 1
        while copies[name] > 1 and f"{name}_{copies[name]}" in taken:
            copies[name] += 1
        result.append(name if copies[name] == 1 else f"{name}_{copies[name]}")
    return result


def name_columns(
    grid: Grid, layout: Layout, keep: Mask, header: str | None
) -> tuple[dict[str, int], list[Message]]:
    """Each header and its column in the grid."""
    used = np.flatnonzero(((grid.kinds != 0) & keep).any(1)).tolist()
    if layout.header is None:
        _check_widths(grid, layout, keep, None)
        return _default_names(used)
    names, notes = _written_names(grid, layout, keep, used[-1], header)
    if empty := [
        names[column] for column in sorted({*range(len(names))} - {*used}) if names[column]
    ]:
        notes.append(
            say_count(
                "Left out the empty column {names}.",
                "Left out the empty columns {names}.",
                len(empty),
                names=quoted(empty),
            )
        )
    if len(used) > 2 and _is_index(grid, used[0], names[used[0]], keep):
        notes.append(say("Left out the first column: it only numbers the rows."))
        del used[0]
    headers = distinct(names[column] for column in used)
    if made := [h for h, column in zip(headers, used, strict=True) if h != names[column]]:
        notes.append(say("Blank or repeated names became {names}.", names=quoted(made)))
    return dict(zip(headers, used, strict=True)), notes


def _default_names(used: list[int]) -> tuple[dict[str, int], list[Message]]:
    inputs = ["x"] if len(used) == 2 else [f"x{k}" for k in range(1, len(used))]
    note = say("No names were found, so the columns are {names}.", names=quoted([*inputs, "y"]))
    return dict(zip([*inputs, "y"], used, strict=True)), [note]


def _written_names(
    grid: Grid, layout: Layout, keep: Mask, last: int, header: str | None
) -> tuple[list[str], list[Message]]:
    names = [_tidy(cell) for cell in grid.line(layout.start - 1)]
    names[0] = re.sub(r"^(?:#+|//) *+(?!of |$)", "", names[0])
    names = [name.removesuffix(",") for name in names] if grid.separator == " " else names
    named = max((column + 1 for column, name in enumerate(names) if name), default=0)
    # R and pandas print no name, and no separator, above the row labels.
    short = grid.widths is not None and grid.widths[layout.start - 1] == named == last
    short = short and header is None and grid.separator != ","
    if header == "shifted" or (short and _are_labels(grid, keep, last)):
        return ["", *names[:-1]], [say("The names are taken to start at the second column.")]
    _check_widths(grid, layout, keep, named)
    return names, []


def _tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    return re.sub(r"^'(.*)'$", r"\1", re.sub(r"\s*[\r\n]\s*", " ", name)).strip(BLANKS)


def counts_rows(values: Floats) -> bool:
    return bool(values[0] in (0, 1) and (values[1:] == values[:-1] + 1).all())


def _are_labels(grid: Grid, keep: Mask, last: int) -> bool:
    """Whether the column that lacks a name is the first rather than the last."""
    first, ends = grid.values[0][keep], grid.kinds[last][keep]
    plain = (grid.kinds[0][keep] & TEXT).all() or counts_rows(first)
    if not ends.all() or not (plain or len(np.unique(first[first % 1 == 0])) == len(first)):
        return False
    if plain and (ends & VALUE).any():
        return True
    raise AmbiguousError(
        say("There is one name too few, and the first or the last column may lack it: say which."),
        "header",
        (Choice("row", say("The names start at the first column")), CHOICES["header"][-1]),
    )


def _is_index(grid: Grid, column: int, name: str, keep: Mask) -> bool:
    return bool(re.fullmatch(INDEX_NAMES, name)) and counts_rows(grid.values[column][keep])


def _check_widths(grid: Grid, layout: Layout, keep: Mask, named: int | None) -> None:
    """Where commas or spaces separate, a line of another length puts values in wrong columns."""
    if grid.widths is None or grid.separator not in (",", " "):
        return
    usual = int(np.bincount(grid.widths[keep]).argmax())
    expected = usual if named is None else int(grid.widths[layout.start - 1])
    spills = count(grid.has(VALUE)[usual if named is None else named :]) > 0
    wrong = keep & spills & (grid.widths > expected)
    if grid.separator == " ":
        wrong |= keep & (grid.widths != usual)
    if wrong.any():
        row = int(wrong.argmax())
        found = int(grid.widths[row])
        raise _uneven(grid.separator, str(row + 1), found, usual if found == expected else expected)


def _uneven(separator: str, row: str, found: int, expected: int) -> InputError:
    if separator == " ":
        return InputError(
            say(
                "Row {row} splits into {found}, not {expected} cells: "
                "write NA for a missing value, or separate the cells with tabs.",
                row=row,
                found=found,
                expected=expected,
            )
        )
    return InputError(
        say(
            "Row {row} splits into {found}, not {expected} cells: "
            "name every column, and put quotation marks around a cell that holds a comma.",
            row=row,
            found=found,
            expected=expected,
        )
    )
