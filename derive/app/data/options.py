"""The visitor's answers on how to read one source of data, and the controls that give them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from derive.app.settings import Setting
from derive.app.voice import LANGUAGE, markdown, plain, tr
from derive.data.options import CHOICES, AmbiguousError
from derive.messages import say

LABELS = {
    "separator": say("Between columns"),
    "header": say("Column names"),
    "decimal": say("Numbers such as 1,234"),
    "day_first": say("Dates such as 01/02/2024"),
    "totals": say("Totals"),
}


@dataclass(frozen=True)
class Answers:
    """Names and values kept in one setting, as `decimal=%2C&x=size`, so that a link has them."""

    setting: Setting[str]

    def get(self, name: str) -> str:
        return dict(parse_qsl(self.setting.value)).get(name, "")

    def set(self, name: str, value: object) -> None:
        given = dict(parse_qsl(self.setting.value)) | {name: str(value)}
        self.setting.set(urlencode({key: text for key, text in given.items() if text}))

    def clear(self) -> None:
        self.setting.set("")

    def options(self) -> dict[str, Any]:
        """The keywords for `read_table`. A value that is not among the choices is no answer."""
        chosen = {
            name: choice.value
            for name, choices in CHOICES.items()
            for choice in choices
            if str(choice.value) == self.get(name)
        }
        codes = [code.strip() for code in self.get("missing").split(";") if code.strip()]
        return chosen | {"sheet": self.get("sheet") or None, "missing": codes}

    def bind(self, name: str, value: str | None, place: str = "option") -> dict[str, Any]:
        """The keywords that make a widget show `value` and store what the visitor picks."""
        key = f"_{place}_{self.setting.key}_{name}_{LANGUAGE.value}"
        st.session_state[key] = value
        return {"key": key, "on_change": lambda: self.set(name, st.session_state[key] or "")}


def select(
    label: str,
    answers: Answers,
    name: str,
    values: Sequence[str],
    default: str | None = None,
    text: Callable[[str], str] = str,
) -> None:
    value = answers.get(name) if answers.get(name) in values else default
    st.selectbox(
        label,
        values,
        format_func=text,
        placeholder=plain(say("Choose")),
        **answers.bind(name, value),
    )


def ask(question: AmbiguousError, answers: Answers) -> None:
    labels = {str(choice.value): markdown(choice.label) for choice in question.choices}
    st.radio(
        markdown(question.message),
        labels,
        format_func=labels.__getitem__,
        **answers.bind(question.option, None, "question"),
    )


def offer_codes(codes: Iterable[str], answers: Answers) -> None:
    """One click declares a likely code for a missing value."""
    for code in sorted({*codes}):
        declared = "; ".join(filter(None, [answers.get("missing"), code]))
        label = tr("Treat {code} as missing", code=code)
        st.button(label, on_click=answers.set, args=("missing", declared))


def controls(answers: Answers, names: Sequence[str] = (*LABELS,)) -> None:
    """Every option, folded away: it is here that an answer can be changed."""
    fold = st.expander(tr("Reading options"), key="_reading_options", on_change="rerun")
    if not fold.open:
        return
    with fold:
        st.text_input(
            tr("Codes for a missing value"),
            placeholder="-999; 9999",
            help=tr("Separate several codes with semicolons."),
            **answers.bind("missing", answers.get("missing")),
        )
        for name in names:
            labels = {"auto": plain(say("From the data"))}
            labels |= {str(choice.value): plain(choice.label) for choice in CHOICES[name]}
            select(markdown(LABELS[name]), answers, name, [*labels], "auto", labels.__getitem__)
