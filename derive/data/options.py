"""What a reader can be told, what it asks when a file reads two ways, and its limits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from derive.errors import InputError
from derive.messages import Message, say

MAX_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_CELLS = 30_000_000
MAX_COLUMNS = 20_000

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


class Choice(NamedTuple):
    value: str | bool
    label: Message


CHOICES = {
    "separator": (
        Choice("comma", say("Commas")),
        Choice("semicolon", say("Semicolons")),
        Choice("tab", say("Tabs")),
        Choice("space", say("Spaces")),
        Choice("bar", say("Vertical bars")),
    ),
    "header": (
        Choice("row", say("The first row holds names")),
        Choice("none", say("The first row holds data")),
        Choice("column", say("Each row is one series")),
        Choice("shifted", say("The names start at the second column")),
    ),
    "decimal": (
        Choice(".", say("Decimal point, as in 1,234.5")),
        Choice(",", say("Decimal comma, as in 1.234,5")),
    ),
    "day_first": (Choice(True, say("Day first")), Choice(False, say("Month first"))),
    "totals": (
        Choice(True, say("The last row is a total")),
        Choice(False, say("The last row is data")),
    ),
}


@dataclass(frozen=True)
class Options:
    """The answers to `read_table`'s questions. None leaves one to the file."""

    sheet: str | None = None
    separator: str | None = None
    header: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    totals: bool | None = None
    missing: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *(choice.value for choice in choices)):
                known = [f"“{choice.value}”" for choice in choices]
                raise InputError(say("For {name}, choose among {known}.", name=name, known=known))


class AmbiguousError(InputError):
    """A file that reads in several ways. Read it again with `option` set to a choice's value."""

    def __init__(self, message: Message, option: str, choices: Iterable[Choice] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, tuple(choices) or CHOICES[option]

    def __str__(self) -> str:
        ways = (f"  {self.option}={choice.value!r}: {choice.label}" for choice in self.choices)
        return "\n".join([str(self.message), *ways])


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            say(
                "The table reaches past the limit of {cells} cells or {width} columns: "
                "keep only the part that you need, and clear any stray cell far from it.",
                cells=MAX_CELLS,
                width=MAX_COLUMNS,
            )
        )
