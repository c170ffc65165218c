"""Which column a name reads. A name that nearly matches a header is matched, or asked about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

from lark import Token

from derive.formula.grammar.faults import Fault
from derive.formula.names import GREEK, is_letter, loose, without_unit
from derive.messages import Message, say

_SHOWN = 12


class Headers:
    """A table's headers, indexed by their looser spellings."""

    def __init__(self, headers: Iterable[str]) -> None:
        self.all = dict.fromkeys(headers)
        self.loosely: dict[str, list[str]] = defaultdict(list)
        for header in self.all:
            for key in {loose(header), loose(without_unit(header))}:
                self.loosely[key].append(header)

    def match(self, name: str, place: Token) -> str | None:
        """The header that is this name, but for case, accents, spacing or a unit."""
        if name in self.all:
            return name
        near = self.loosely.get(loose(name), [])
        near = [header for header in near if same_but_for_spacing(name, header)] or near
        if len(near) > 1:
            message = say(
                "{name} could be any of the columns {columns}: write one in backticks.",
                name=name,
                columns=near,
            )
            raise Fault(message, place)
        return near[0] if near else None

    def misspelt(self, name: str) -> str | None:
        """The header of which this name looks like a slip. `size0` and `b_size` are deliberate."""
        if is_letter(name) or name in GREEK:
            return None
        words = {loose(word) for word in re.split("_|(?<=[a-z])(?=[A-Z])|(?=[0-9])", name)}
        typo = loose(name)
        # Slips spare the first letter: `rate` is no misspelt `date`. But `asize` is `a*size`.
        alike = (key for key in self.loosely if key[:1] == typo[:1] or key == typo[1:])
        keys = [key for key in alike if key not in words and len(key) > 2]
        longer = [key for key in keys if len(typo) > 2 and key.startswith(typo)]
        close = get_close_matches(typo, keys, 1, 0.75) or longer
        return self.loosely[close[0]][0] if close else None

    def shown(self) -> list[str] | str:
        headers = [header.strip() for header in self.all]
        return headers if len(headers) <= _SHOWN else ", ".join([*headers[:_SHOWN], "…"])

    def no_target(self) -> Message:
        return say(
            "Say what to predict: start the formula with one of the columns {columns}, then =.",
            columns=self.shown(),
        )

    def missing(self, name: str) -> Message:
        if header := self.misspelt(name):
            return say(
                "The data has no column {name}: did you mean {column}?",
                name=name,
                column=typed(header),
            )
        return say(
            "The data has no column {name}: replace it with one of the columns {columns}.",
            name=name,
            columns=self.shown(),
        )


def same_but_for_spacing(name: str, header: str) -> bool:
    return name.replace("_", "") == re.sub(r"[\s_]", "", without_unit(header))


def typed(header: str) -> str:
    """A header as a formula writes it."""
    return header if header.isidentifier() else f"`{header.strip()}`"
