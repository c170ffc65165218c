"""Messages on the page, in this visitor's language and with users' text kept as text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from derive.app import settings
from derive.errors import FormulaError, InputError
from derive.formula.latex import to_latex
from derive.messages import LANGUAGES, Markup, Message, escape_markdown, say

LANGUAGE = settings.choice("lang", "en", LANGUAGES)


def inert(text: str) -> str:
    """Escape text for any Streamlit element that renders Markdown.

    Streamlit finds addresses, `:icons:` and arrows after the escapes are gone, so an invisible
    joiner breaks those up.
    """
    marks = r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=-)(?=[->])|(?<=<)(?=[-=])|(?<=[>~])(?==)"
    return escape_markdown(re.sub(marks, "\N{WORD JOINER}", text, flags=re.IGNORECASE))


def markdown(message: Message) -> str:
    """A message for labels, captions, alerts and `st.markdown`."""
    lang = LANGUAGE.value
    return message.render(lang, Markup(inert, lambda math: f"${to_latex(math, lang=lang)}$"))


def plain(message: Message) -> str:
    """A message for what shows no Markdown: select boxes, data frames, placeholders."""
    return message.render(LANGUAGE.value)


def tr(template: str, /, **values: object) -> str:
    """Short for `markdown(say(...))`."""
    return markdown(say(template, **values))


@contextmanager
def input_errors() -> Iterator[None]:
    """Show bad input's message in place of the rest of the block."""
    try:
        yield
    except InputError as error:
        st.error(markdown(error.message))
        if isinstance(error, FormulaError):
            st.code(error.pointer, language=None)
