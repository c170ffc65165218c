"""Text to a grid of cells."""

import csv
import io
import re
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from derive.data.files import aligned
from derive.data.files.grid import Grid, from_strings
from derive.data.files.separators import find_split, split_at
from derive.data.files.spelling import NUMBER, spell
from derive.data.options import SEPARATORS, check_size
from derive.errors import InputError
from derive.messages import say

TYPED = 20_000  # characters: nobody types more by hand
_ITEMS = r"[-+.\d][-+.,;\deE \t]*+"
_LIST = re.compile(
    rf" *+(?=.*[:=(\[])(?:(?P<name>[^\W\d][\w ]*+)(?:[:=]|<-)\s*+)?"
    rf"(?:(?:c|[a-z.]*array)?[(\[]++ *+(?P<bracketed>{_ITEMS})[)\]]++[,; ]*|(?P<items>{_ITEMS}))"
)
_STAMP = r"(?m)^(\d\d:\d\d:\d\d\.\d{3}) -> "

Odd = dict[int, list[str]]  # rows with an unusual number of cells, by position


def read_text(text: str, separator: str | None = None) -> Grid:
    """Split text at the named separator, or else at the one that suits it."""
    mark = SEPARATORS.get(separator or "")
    if declared := re.match(r'"?sep=([;,|\t])"?[ ;,]*(?=[\r\n])', text):  # Excel's hint
        mark, text = mark or declared[1], text[declared.end() :]
    if mark == " ":
        text = re.sub(r",(?<=\d,)(?= +[-+−]?\d)", "", text)  # as in `1,5, 2,5`
    text = _without_arrows(_without_punctuation(text), mark)
    mark, width, model = find_split(text, mark)
    check_size(1, width)
    text = _with_corner(text, mark, width)
    delimiter = mark.strip(" ") or "\t"
    if mark == " ":
        text = aligned.with_tabs(text, width, model)
    elif '"' in text and f'{delimiter} "' in text:
        text = text.replace(f'{delimiter} "', f'{delimiter}"')
    quoted = mark != " " and '"' in text
    columns, odd = _split(text, delimiter, width, quoted)
    grid = from_strings(_splice(columns, odd) if odd else columns)
    if quoted:
        _check_quotes(grid, delimiter, width)
    widths = np.full(grid.kinds.shape[1], width, np.intp) if odd else None
    if widths is not None:
        widths[[*odd]] = [*map(len, odd.values())]
    return replace(grid, separator=mark, widths=widths)


def _without_punctuation(text: str) -> str:
    """Rewrite lists typed as `x = [1, 2]` or as pairs, and lines that all end in semicolons."""
    if ";" in text[:TYPED] and not re.search(r";[^;\r\n]", text[:TYPED]):
        text = re.sub(r"(?<!;);++(?![^\r\n])", "", text)
    lines = re.split(r"[\r\n]+|(?<=[)\]])[,; ]*+(?=[(\[])", text) if len(text) < TYPED else []
    if lines and all(not line.strip() or _LIST.fullmatch(line) for line in lines):
        return "\n".join(_LIST.sub(_as_row, line) for line in lines)
    return text


def _without_arrows(text: str, mark: str | None) -> str:
    """The times that Arduino's monitor puts before each line become a column."""
    if not re.search(_STAMP, text[:TYPED]):
        return text
    mark = find_split(re.sub(_STAMP, "", text[:TYPED]), mark).separator or "\t"
    return re.sub(_STAMP, rf"\1{mark}", re.sub(rf"{_STAMP}(?!.*\b\d)", f"clock{mark}", text))


def _with_corner(text: str, mark: str, width: int) -> str:
    """R writes no name, and no separator, above its quoted row labels."""
    names = re.match(r'("[^\r\n]*")\r?\n"[^"\r\n]*"[ \t,;]', text)
    sure = mark != "," or "." in text[:TYPED]  # else the extra cell may come of a decimal comma
    if mark and sure and names and len(split_at(mark, names[1])) == width - 1 > 1:
        return f'""{mark}{text}'
    return text


def _as_row(typed: re.Match[str]) -> str:
    name, items = typed["name"], typed["items"] or typed["bracketed"]
    marks = [mark for mark in ("\t", ";", ", ", " ", ",") if mark in items] or [","]
    return f"{name.strip()}{marks[0]}{items}" if name else items


def _split(text: str, mark: str, width: int, quoted: bool) -> tuple[list[pa.ChunkedArray], Odd]:
    data = text.encode()
    ends = np.frombuffer(data, np.uint8) == ord("\n" if "\n" in text else "\r")
    check_size(int(np.count_nonzero(ends)), width)
    lines: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        lines[row.number - 1] = row.text
        return "skip"

    names = [str(number) for number in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(data or b"\n"),
        # One thread, because Arrow numbers the rows that it sets aside only then.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        arrow_csv.ParseOptions(
            delimiter=mark,
            quote_char='"' if quoted else False,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    check_size(len(lines), max((line.count(mark) for line in lines.values()), default=0))
    return table.columns, {row: _cells(line, mark, quoted, row) for row, line in lines.items()}


def _cells(line: str, mark: str, quoted: bool, row: int) -> list[str]:
    try:
        return next(csv.reader(io.StringIO(line), delimiter=mark)) if quoted else line.split(mark)
    except csv.Error as error:  # a cell that swallowed the rest of a long file
        raise _open_quote(row) from error


def _splice(columns: list[pa.ChunkedArray], odd: Odd) -> list[pa.ChunkedArray]:
    """Put the rows that were set aside back in their places."""
    usual, width = len(columns[0]), max(len(columns), *map(len, odd.values()))
    check_size(usual + len(odd), width)
    is_odd = np.zeros(usual + len(odd), bool)
    is_odd[[*odd]] = True
    order = np.where(is_odd, usual + is_odd.cumsum(), (~is_odd).cumsum()) - 1
    spliced = []
    for column, cells in zip_longest(columns, zip_longest(*odd.values())):
        above = [pa.nulls(usual, pa.string())] if column is None else column.chunks
        below = pa.array(cells or [None] * len(odd), pa.string())
        spliced.append(pa.chunked_array([*above, below]).take(order))
    return spliced


def _check_quotes(grid: Grid, mark: str, width: int) -> None:
    """A quote left open takes the following rows into its cell, where they would be lost."""
    broken = pc.or_(*(pc.match_substring(grid.cells, end) for end in "\r\n"))
    for index in pc.indices_nonzero(broken).to_pylist():
        for line in grid.cells[index].as_py().splitlines()[1:]:
            cells = split_at(mark, line.replace('"', ""))
            numbers = sum(bool(spell(cell).kind & NUMBER) for cell in cells)
            if numbers > 1 or (numbers and len(cells) >= width):
                raise _open_quote(index % grid.kinds.shape[1])


def _open_quote(row: int) -> InputError:
    return InputError(
        say(
            "A quotation mark opens in row {row} and runs over the next rows: close or remove it.",
            row=str(row + 1),
        )
    )
