"""The sidebar's data: an example, a file, a pasted or a typed table, and what was read from it."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from derive.app import settings
from derive.app.data import editor as data_editor
from derive.app.data import options as data_options
from derive.app.data.options import Answers
from derive.app.scene import remember
from derive.app.voice import markdown, plain, tr
from derive.data.axes import default_axes
from derive.data.codes import likely_codes
from derive.data.examples import EXAMPLES
from derive.data.files.workbook import sheet_names
from derive.data.options import MAX_BYTES, AmbiguousError
from derive.data.reader import read_table
from derive.data.table import Table, write_cell
from derive.errors import InputError
from derive.messages import say, say_count

SOURCES = {
    "example": say("Example"),
    "file": say("File"),
    "paste": say("Paste"),
    "type": say("Type"),
}
AUTOMATIC = "auto"
PREVIEW_ROWS, PREVIEW_COLUMNS = 200, 50

SOURCE = settings.choice("data", "example", SOURCES)
EXAMPLE = settings.choice("example", AUTOMATIC, [AUTOMATIC, *EXAMPLES])
PASTED = settings.text("data_pasted")
ANSWERS = {source: Answers(settings.text(f"data_{source}_how")) for source in SOURCES}
SETTINGS = (
    *(SOURCE, EXAMPLE, PASTED, data_editor.TYPED),
    *(answers.setting for source, answers in ANSWERS.items() if source != "file"),
)


def show() -> Table | None:
    """The data picked, or None while there is none. Raises `InputError` if it cannot be read."""
    source = _select_source()
    table = {"example": _example, "file": _file, "paste": _pasted, "type": _typed}[source]()
    if table is not None:
        summary(table)
        if question := next(iter(table.questions.values()), None):
            data_options.ask(AmbiguousError(question, "day_first"), ANSWERS[source])
        _pick_columns(table)
    if table is not None and picked():
        codes = remember("likely codes", table, lambda: likely_codes(table))
        data_options.offer_codes(codes.values(), ANSWERS[source])
        _controls()
    return table


def use_example(key: str) -> None:
    SOURCE.set("example")
    EXAMPLE.set(key)
    ANSWERS["example"].clear()


def uploaded() -> bool:
    """Whether the data in use is a file, which no link can carry."""
    return SOURCE.value == "file" and st.session_state.get("upload") is not None


def picked() -> bool:
    """Whether the data in use is the visitor's own."""
    return SOURCE.value != "example"


def assignment(table: Table) -> dict[str, str]:
    """The columns that x and y read, but for those that have these very names."""
    answers = ANSWERS[SOURCE.value]
    axes = default_axes(table, {name: answers.get(name) for name in "xy"})
    return {name: header for name, header in axes.items() if header != name}


def summary(table: Table) -> None:
    """What was read, and what was left out and why."""
    rows = say_count("{n} row", "{n} rows", len(table))
    columns = say_count("{n} column", "{n} columns", len(table.headers))
    size = tr("Data: {rows}, {columns}", rows=rows, columns=columns)
    fold = st.expander(size, key="_preview", on_change="rerun")
    if fold.open:
        fold.dataframe(_preview(table), height=250)
    times = filter(None, map(table.describe, table.headers[:PREVIEW_COLUMNS]))
    if notes := [*table.notes, *times]:
        area = st.container(height=200 if len(notes) > 8 else "content", border=False)
        area.caption("  \n".join(map(markdown, notes)))


def _select_source() -> str:
    labels = {source: markdown(label) for source, label in SOURCES.items()}
    st.radio(tr("Data"), labels, format_func=labels.__getitem__, key=SOURCE.key, horizontal=True)
    return SOURCE.value


def _example() -> Table | None:
    titles = {AUTOMATIC: plain(say("Made to suit the formula"))}
    titles |= {key: plain(example.title) for key, example in EXAMPLES.items()}
    st.selectbox(
        tr("Example data"),
        titles,
        format_func=titles.__getitem__,
        key=EXAMPLE.key,
        on_change=ANSWERS["example"].clear,
        label_visibility="collapsed",
    )
    return EXAMPLES[EXAMPLE.value].table() if EXAMPLE.value in EXAMPLES else None


def _file() -> Table | None:
    shown = st.file_uploader(
        tr("CSV, text or workbook"),
        key="_uploader",
        on_change=_keep_upload,
        max_upload_size=MAX_BYTES // 10**6,
    )
    if (upload := st.session_state.get("upload")) is None:
        return None
    if shown is None:
        st.caption(tr("In use: {name}", name=upload.name))
    sheets = remember("sheets", upload.file_id, lambda: _sheets(upload.getvalue()))
    if len(sheets) > 1:
        data_options.select(tr("Sheet"), ANSWERS["file"], "sheet", sheets)
    return _read(upload.file_id, upload.getvalue())


def _keep_upload() -> None:
    """The widget forgets its file once hidden. Answers about the previous file are dropped."""
    st.session_state["upload"] = st.session_state["_uploader"]
    ANSWERS["file"].clear()


def _sheets(data: bytes) -> tuple[str, ...]:
    with suppress(InputError):  # reading the table reports it
        return sheet_names(data)
    return ()


def _pasted() -> Table | None:
    text = st.text_area(
        tr("Paste cells from a spreadsheet, then press Ctrl+Enter"),
        key=PASTED.key,
        on_change=ANSWERS["paste"].clear,
        height=170,
    )
    return _read(text, text.encode(errors="replace")) if text.strip() else None


def _typed() -> Table:
    text = data_editor.show()
    return _read(text, text.encode(errors="replace"), separator="comma", header="row", totals=False)


def _read(identity: Hashable, data: bytes, **fixed: Any) -> Table:
    answers = ANSWERS[SOURCE.value]
    options = answers.options() | fixed

    def attempt() -> Table | InputError:
        try:
            return read_table(data, **options)
        except InputError as error:
            return error.with_traceback(None)

    result = remember(f"table from {SOURCE.value}", (identity, options), attempt)
    if isinstance(result, Table):
        return result
    if not isinstance(result, AmbiguousError):
        st.error(markdown(result.message))
    elif result.option != "sheet":  # the sheets are already on offer
        data_options.ask(result, answers)
    _controls()
    raise InputError(say("{cause} See Data, in the sidebar.", cause=result.message))


def _controls() -> None:
    names = ("decimal", "day_first") if SOURCE.value == "type" else (*data_options.LABELS,)
    data_options.controls(ANSWERS[SOURCE.value], names)


def _pick_columns(table: Table) -> None:
    if table.headers == ("x", "y") and not picked():
        return
    current = assignment(table)
    for name, area in zip("xy", st.columns(2), strict=True):
        with area:
            default = current.get(name, name if name in table.headers else None)
            label = tr("{name} reads", name=name)
            data_options.select(label, ANSWERS[SOURCE.value], name, table.headers, default)


def _preview(table: Table) -> pd.DataFrame:
    top = table.take(slice(PREVIEW_ROWS))
    cells = {h: [*map(write_cell, top.columns[h])] for h in table.headers[:PREVIEW_COLUMNS]}
    return pd.DataFrame(cells, index=top.rows)
