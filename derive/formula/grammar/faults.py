"""Faults that know their place in the typed text."""

from collections.abc import Iterator
from contextlib import contextmanager

from lark import Token

from derive.errors import FormulaError, InputError
from derive.messages import Message, say


def span(token: Token) -> tuple[int, int]:
    return token.start_pos or 0, token.end_pos or 0


def touch(left: Token, right: Token) -> bool:
    """Whether two tokens were typed with no space between them."""
    return span(left)[1] >= span(right)[0]


def like(token: Token, kind: str, value: str) -> Token:
    """Another token in the same place."""
    return Token.new_borrow_pos(kind, value, token)


def two_ways(one: str, other: str) -> Message:
    return say("This can be read in two ways: write {one} or {other}.", one=one, other=other)


class Fault(InputError):
    """A fault that runs from the `first` token to the `last`."""

    def __init__(self, message: Message, first: Token, last: Token | None = None) -> None:
        super().__init__(message)
        self.start, self.end = span(first)[0], span(first if last is None else last)[1]


@contextmanager
def located_in(text: str) -> Iterator[None]:
    """Give a fault the text that it points into."""
    try:
        yield
    except Fault as fault:
        raise FormulaError(fault.message, text, fault.start, fault.end) from None
