"""The choices on the page that a link carries. Each knows its default and its valid values."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

import streamlit as st

T = TypeVar("T")


@dataclass(frozen=True)
class Setting(Generic[T]):
    """A value kept in the session under `key`; a widget given that key edits it.

    `read` turns a link's text into a value, or raises ValueError. `str` is its inverse.
    """

    key: str
    default: T
    read: Callable[[str], T]

    @property
    def value(self) -> T:
        return cast(T, st.session_state.get(self.key, self.default))

    def set(self, value: T) -> None:
        st.session_state[self.key] = value


def choice(key: str, default: T, options: Iterable[T]) -> Setting[T]:
    by_text = {str(option): option for option in options}

    def read(raw: str) -> T:
        if raw not in by_text:
            raise ValueError(raw)
        return by_text[raw]

    return Setting(key, default, read)


def flag(key: str, default: bool) -> Setting[bool]:
    return choice(key, default, (False, True))


Number = TypeVar("Number", int, float)


def number(key: str, default: Number, low: Number, high: Number) -> Setting[Number]:
    def read(raw: str) -> Number:
        value = type(default)(raw)
        if not low <= value <= high:
            raise ValueError(raw)
        return value

    return Setting(key, default, read)


def text(key: str, default: str = "") -> Setting[str]:
    """Free text. Whatever reads it checks it, as it does when the text is typed."""
    return Setting(key, default, str)
