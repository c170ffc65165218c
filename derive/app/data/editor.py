"""A small table typed on the page. It is kept as CSV text, and read like any file."""

import csv
import io
from itertools import islice

import pandas as pd
import streamlit as st

from derive.app import settings
from derive.app.voice import tr
from derive.data.files.headers import distinct
from derive.errors import InputError
from derive.messages import say

TYPED = settings.text("data_typed", "x,y\n1,2\n2,3\n3,5\n")
MAX_ROWS, MAX_COLUMNS = 500, 12


def show() -> str:
    """Draw the editor, and give its table as text."""
    header, *body = _rows(TYPED.value)
    st.session_state["_typed_names"] = ", ".join(header)
    st.text_input(tr("Column names, with commas between"), key="_typed_names", on_change=_rename)
    # The editor holds its changes against the table that it started from, so that one must stay.
    if "_typed_start" not in st.session_state or _editor_key() not in st.session_state:
        st.session_state["_typed_start"] = pd.DataFrame(body, columns=header, dtype="str")
    edited = st.data_editor(
        st.session_state["_typed_start"],
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        key=_editor_key(),
    )
    _store([header, *edited.fillna("").to_numpy().tolist()])
    return TYPED.value


def _editor_key() -> str:
    return f"_typed_editor_{st.session_state.get('_typed_version', 0)}"


def _rows(text: str) -> list[list[str]]:
    rows = list(islice(csv.reader(io.StringIO(text, newline="")), MAX_ROWS + 2)) or [[]]
    width = max(map(len, rows))
    if len(rows) > MAX_ROWS + 1 or width > MAX_COLUMNS:
        st.code(text, language=None, height=150)
        st.button(tr("Start a new table"), on_click=TYPED.set, args=(TYPED.default,))
        raise InputError(
            say(
                "A typed table holds at most {rows} rows and {columns} columns: paste this one.",
                rows=MAX_ROWS,
                columns=MAX_COLUMNS,
            )
        )
    header, *body = (row + [""] * (max(width, 1) - len(row)) for row in rows)
    header = ["index" if name == "_index" else name for name in header]  # the editor reserves it
    return [distinct(header), *body]


def _rename() -> None:
    """Rename or add columns. A column that holds cells stays, even if its name is taken away."""
    header, *body = _rows(TYPED.value)
    names = [name.strip() for name in st.session_state["_typed_names"].split(",")][:MAX_COLUMNS]
    used = max((i + 1 for row in body for i, cell in enumerate(row) if cell), default=0)
    names += header[len(names) : used]
    _store([names, *(row[: len(names)] for row in body)])
    st.session_state["_typed_version"] = st.session_state.get("_typed_version", 0) + 1


def _store(rows: list[list[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    TYPED.set(text.getvalue())
