"""Columns separated by spaces, rewritten with one tab between cells."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from derive.data.files.spelling import TEXT, TIME, VALUE, spell
from derive.data.options import check_size

_WORD = re.compile(r'"[^"]*"(?![^ \t])|[^ \t]+')
_PHRASE = re.compile(r"[^ \t]+(?: [^ \t]+)*")
_NAME_AND_UNIT = re.compile(r"[^ \t]+(?: ?[(\[][^()\[\]]{0,40}[)\]]| / [^ \t]+)?")


def at_spaces(line: str) -> list[str]:
    return [word.strip('"') for word in _WORD.findall(line)]


def at_gaps(line: str) -> list[str]:
    """Split at tabs and at runs of spaces, so that a single space stays inside its cell."""
    return _PHRASE.findall(line)


def at_values(line: str) -> list[str]:
    """Split at spaces, but not between words, as in New York, nor between a date and its time."""
    if _is_words(line):
        return at_spaces(line)
    runs = groupby(at_spaces(line), lambda word: spell(word).kind & (TEXT | TIME))
    return [cell for joined, run in runs for cell in ([" ".join(run)] if joined else run)]


def with_tabs(text: str, width: int, model: str) -> str:
    """Give each line `width` cells where that can be done, as in the line `model`."""
    lines = pc.split_pattern(text.replace("\r\n", "\n").replace("\r", "\n"), "\n").values
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    check_size(1, pc.max(lengths := pc.list_value_length(words)).as_py())
    odd = pc.not_equal(lengths, width)
    odd = pc.or_(odd, pc.match_substring_regex(lines, '["#]'))
    mended = [_mend(line, width, model) for line in lines.filter(odd).to_pylist()]
    lines = pc.replace_with_mask(pc.binary_join(words, "\t"), odd, pa.array(mended, pa.string()))
    return str(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py())


def _mend(line: str, width: int, model: str) -> str:
    line = re.sub(r"^([ \t]*(?:#|//))[#/ \t]*", r"\1", line)
    for cells in _readings(line, width, model):
        if len(cells) == width:
            return "\t".join(cell.replace("\t", " ") for cell in cells)
    cells = at_spaces(line)
    values = [bool(spell(cell).kind & VALUE) for cell in cells]
    prose = 2 * sum(values) <= len(cells) and not all(values[: max(2, width)])
    return (" " if prose and len(cells) > width else "\t").join(c.replace("\t", " ") for c in cells)


def _readings(line: str, width: int, model: str) -> Iterator[list[str]]:
    yield at_spaces(line)
    yield at_spaces(re.sub(r"(?<=\d)[ \t]+#.*", "", line))
    yield at_gaps(line)
    yield _NAME_AND_UNIT.findall(line)
    yield at_spaces(re.sub(r"^[ \t]*(?:%|\w+:) ", "", line)) if _is_words(line) else []
    yield _by_position(line, width, model)
    if any(spell(cell).kind & (TEXT | TIME) for cell in at_spaces(model)):
        yield at_values(line)


def _is_words(line: str) -> bool:
    return not any(spell(word).kind & VALUE for word in at_spaces(line))


def _by_position(line: str, width: int, model: str) -> list[str]:
    """In aligned text, a short line's cells belong to the columns that they stand under."""
    cell = _WORD if len(at_spaces(model)) == width else _PHRASE
    spans = np.array([word.span() for word in cell.finditer(model)])
    if len(spans) != width or "  " not in line or "\t" in line + model:
        return []
    cells = [""] * width
    for word in cell.finditer(line):
        under = np.flatnonzero((spans[:, 0] < word.end()) & (word.start() < spans[:, 1]))
        if len(under) != 1 or cells[under[0]]:
            return []
        cells[under[0]] = word[0]
    return cells
