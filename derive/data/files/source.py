"""From a path, bytes or an open file to a grid of cells."""

import os
import re
from pathlib import Path
from typing import IO

import charset_normalizer
import numpy as np

from derive.data.files.delimited import read_text
from derive.data.files.grid import Grid
from derive.data.files.spelling import TEXT
from derive.data.files.workbook import is_workbook, read_sheet
from derive.data.options import MAX_BYTES, Options
from derive.data.table import shorten
from derive.errors import InputError
from derive.messages import Message, say

Source = str | os.PathLike[str] | bytes | IO[bytes] | IO[str]
Content = Path | bytes | str  # a file left on disk, a file's bytes, or its text

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
OTHER_FORMATS = re.compile(  # PDF, XML, HTML, JSON, and anything binary
    r"\s*(?:%PDF|<(?i:\?xml|!doctype|html|table)|\{\s*\"|\[\s*\{)|(?s:.*)\0[^\0\s,;|]"
)


def open_source(source: Source) -> Content:
    """The source's content, if it is within the limit. A path is only ever a local file."""
    content: Content
    if isinstance(source, str | os.PathLike):
        content = _open_path(os.fspath(source))
    elif isinstance(source, bytes | bytearray):
        content = bytes(source)
    elif hasattr(source, "read"):
        content = source.read(MAX_BYTES + 1)
    else:
        raise InputError(say("Give the data as a file, a DataFrame or a mapping of columns."))
    if size_of(content) > MAX_BYTES:
        raise InputError(
            say(
                "The file passes the limit of {size} MB: keep only the part that you need.",
                size=MAX_BYTES // 10**6,
            )
        )
    return content


def size_of(content: Content) -> int:
    return content.stat().st_size if isinstance(content, Path) else len(content)


def _open_path(name: str) -> Content:
    try:
        path = Path(name).expanduser().absolute()
        with path.open("rb") as file:
            return path if path.is_file() else file.read(MAX_BYTES + 1)  # a pipe reads only once
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            say(
                "No file can be read at “{path}”: give the path of a file on this computer.",
                path=shorten(name, 200),
            )
        ) from error


def read_grid(content: Content, options: Options) -> tuple[Grid, list[Message]]:
    content = content.read_bytes() if isinstance(content, Path) else content
    notes: list[Message] = []
    if isinstance(content, bytes) and is_workbook(content):
        grid, notes = read_sheet(content, options.sheet)
    else:
        grid = read_text(_text(content), options.separator)
    # A spreadsheet that expected another separator puts each whole line in one cell.
    used = np.flatnonzero(grid.kinds.any(1))
    if len(used) == 1 and 2 * np.count_nonzero(grid.has(TEXT)) > np.count_nonzero(grid.kinds):
        lines = grid.strings(used[0]).fill_null("").to_pylist()
        grid = read_text("\n".join(lines), options.separator)
    return grid, notes


def _text(content: bytes | str) -> str:
    if isinstance(content, str):
        return content
    # No sample is weighed as prose: one rich in € or − would pass for garbled UTF-8.
    match = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=1.0, steps=1, chunk_size=0
    ).best()
    if match is None or OTHER_FORMATS.match(str(match)[:1000]):
        raise InputError(say("This file is not a table of text or a workbook: save it as CSV."))
    return str(match)
