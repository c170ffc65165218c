"""Small parts that tabs share: a lazy fold, a table with mathematics, a choice among columns."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import streamlit as st
from sympy import Symbol

from derive.app.settings import Setting
from derive.app.voice import input_errors, markdown
from derive.formula.latex import parameter_colours, to_latex
from derive.formula.model import Model
from derive.messages import Message

TALLEST_TABLE = 14  # rows; a longer one scrolls


def fold(
    name: str, title: Message, show: Callable[[], None], expanded: bool = False, *inputs: Hashable
) -> None:
    """An expander whose content is computed only while it is open.

    It stays as the reader left it, even under a new title, until `expanded` or `inputs` change.
    """
    key, state, asked = f"_fold_{name}", st.session_state, (expanded, *inputs)
    state[key] = state.get(key, expanded) if state.get(f"{key}_asked") == asked else expanded
    state[f"{key}_asked"] = asked
    area = st.expander(markdown(title), key=key, on_change="rerun")
    if area.open:
        with area, input_errors():
            show()


def markdown_table(titles: Sequence[Message], rows: Iterable[Sequence[str]]) -> None:
    """Cells are Markdown. The first column names the row, and the others hold numbers."""
    header, rule = [*map(markdown, titles)], [":--", *["--:"] * (len(titles) - 1)]
    lines = ["| " + " | ".join(cells) + " |" for cells in (header, rule, *rows)]
    with st.container(height=500 if len(lines) > TALLEST_TABLE + 2 else "content", border=False):
        st.markdown("\n".join(lines))


def math_cell(latex: str) -> str:
    """A bar, even inside mathematics, would end the cell."""
    return "$" + latex.replace(r"\|", r"\Vert ").replace("|", r"\vert ") + "$"


def parameter_label(model: Model, parameter: Symbol) -> str:
    return math_cell(to_latex(parameter, colours=parameter_colours(model)))


def parameter_cells(model: Model) -> dict[Symbol, str]:
    return {parameter: parameter_label(model, parameter) for parameter in model.parameters}


def pick(label: str, columns: Sequence[str], setting: Setting[str]) -> str:
    """One of the columns. A link or an earlier model may have left another name in the setting."""
    if len(columns) == 1:
        return columns[0]
    if setting.value not in columns:
        setting.set(columns[0])
    return st.selectbox(label, columns, key=setting.key, width=320)
