"""Which mark separates a text's columns: the one that leaves its numbers whole."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from derive.data.files import aligned, doubts
from derive.data.files.layout import full_rows
from derive.data.files.spelling import COMMENT, GARBLED, TEXT, VALUE, spell
from derive.data.options import SEPARATORS

SAMPLE_CHARACTERS, SAMPLE_LINES, LONGEST_LINE = 100_000, 100, 100_000


class Split(NamedTuple):
    separator: str
    width: int  # the usual number of cells on a line
    model: str = ""  # a line of data that has that many


class _Trial(NamedTuple):
    split: Split
    score: int
    suits_header: bool


def split_at(separator: str, line: str) -> list[str]:
    if '"' not in line or len(line) > LONGEST_LINE:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


# In order of preference. Commas and spaces come late, as they also occur inside numbers.
_WAYS: list[tuple[str, Callable[[str], list[str]]]] = [
    *((mark, partial(split_at, mark)) for mark in SEPARATORS.values() if mark != " "),
    (" ", aligned.at_spaces),
    (" ", aligned.at_gaps),
    (" ", aligned.at_values),
    ("", lambda line: [line.strip('"')]),
]


def find_split(text: str, separator: str | None) -> Split:
    lines = _sample(text)
    ways = [(mark, split) for mark, split in _WAYS if separator in (None, mark)]
    kinds = [[_kinds(mark, split(line)) for line in lines] for mark, split in ways]
    counts = [max(sum(bool(k & VALUE) for k in way[i]) for way in kinds) for i in range(len(lines))]
    data = np.flatnonzero(full_rows(np.array(counts, int))).tolist()
    trials = [_try(mark, way, lines, data) for (mark, _), way in zip(ways, kinds, strict=True)]
    best = max(trial.score for trial in trials)
    good = [trial for trial in trials if trial.score >= 0.75 * best]
    if good[0].split.separator == "\t" and not separator and _padded(kinds[0], data):
        return find_split(text, " ")
    sure = best and good[0].split.separator in ("\t", ";", "|")
    split, _, named = next((t for t in good if t.suits_header and best and not sure), good[0])
    rows = [lines[i] for i in data]
    if not separator and split.separator == "," and not named:
        doubts.check_commas(rows)
    if not separator and split.separator in ("", " ") and data:
        doubts.check_spaces(rows, lines[data[0] - 1] if data[0] else "", split.width)
    return split


def _sample(text: str) -> list[str]:
    """Lines from both ends, so that neither a long preamble nor a long footer decides."""
    head = re.split(r"\r\n?|\n", text[:SAMPLE_CHARACTERS])
    tail = re.split(r"\r\n?|\n", text[-SAMPLE_CHARACTERS:])
    most = max(4, min(SAMPLE_LINES, 8000 * len(head) // len(text[:SAMPLE_CHARACTERS] or " ")))
    if len(text) > SAMPLE_CHARACTERS:
        head, tail = head[:-1] or head, tail[1:]
    whole = len(text) <= SAMPLE_CHARACTERS and len(head) <= 2 * most
    lines = [line for line in (head if whole else head[:most] + tail[-most:]) if line.strip()]
    plain = [line for line in lines if not spell(line[:20]).kind & COMMENT]
    return plain if any(re.search("[0-9]", line) for line in plain[1:]) else lines


def _kinds(mark: str, cells: list[str]) -> list[int]:
    """A tab, a semicolon or a bar is no part of a number, so it can hardly garble one."""
    kinds = [spell(cell).kind for cell in cells]
    if mark in ("\t", ";", "|"):
        return [k if c.endswith(",") else k & ~GARBLED for k, c in zip(kinds, cells, strict=True)]
    return kinds


def _try(mark: str, kinds: list[list[int]], lines: list[str], data: list[int]) -> _Trial:
    """Score the lines of data that split into the usual cells, more if none is garbled."""
    split = [i for i in data if any(k & VALUE for k in kinds[i]) and (kinds[i][1:] or not mark)]
    widths = Counter(len(kinds[i]) for i in split or range(len(lines)))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    usual = [i for i in split if len(kinds[i]) == width]
    counted = usual if mark == " " else split
    score = sum(1 if any(k & GARBLED for k in kinds[i]) else 3 for i in counted)
    above = [kinds[i] for i in range(min(usual, default=0)) if _has_words(lines[i])]
    above = [row for row in above if row and not row[0] & VALUE]  # not data with a cell missing
    suits = bool(above) and len(above[-1]) == width and any(kind & TEXT for kind in above[-1])
    return _Trial(Split(mark, width, lines[usual[0]] if usual else ""), score, suits)


def _has_words(line: str) -> bool:
    return any(spell(word).kind & (TEXT | GARBLED) == TEXT for word in re.split(r"[,;|\s]", line))


def _padded(kinds: list[list[int]], data: list[int]) -> bool:
    """Whether tabs were typed in runs to line the columns up, and mark no empty cells."""
    rows = [kinds[i] for i in data]
    rows += [row for row in kinds[: min(data, default=0)][-1:] if sum(map(bool, row)) > 1]
    filled = {sum(map(bool, row)) for row in rows}
    ends = {max((i for i, kind in enumerate(row) if kind), default=0) for row in rows}
    return len(filled) == 1 and len(ends) > 1 and len(set(map(len, rows))) > 1
