"""Why `ax` is a product and `Vmax` is one name."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from lark import Token

from derive.formula.grammar.faults import like, span, touch
from derive.formula.names import (
    GREEK,
    GREEK_LETTERS,
    LETTER,
    is_letter,
    loose,
    spelled,
    stem_and_index,
)
from derive.messages import Message

GLUED = "arcsin|arccos|arctan|sinh|cosh|tanh|sqrt|log10|log2|sin|cos|tan|exp|log|abs|ln"
_LONG_GREEK = "|".join(name for name in GREEK if len(name) > 3)
_PIECE = re.compile(
    rf"(?P<FUNCTION>{GLUED}|m(?:ax|in)(?=\($))|(?P<CONSTANT>pi|π)|(?P<NUMBER>[0-9]+)"
    rf"|(?P<NAME>(?:{_LONG_GREEK}|{LETTER}m(?:ax|in)(?=[A-Ztxe]$)|Δ?{LETTER})"
    rf"(?:[0-9]+|(?:_(?:[0-9]+|\{{.*?\}}|{LETTER}))*))"
)
# A word's shape has a letter for each piece: a variable, function, number, π, Euler's e,
# a Greek coefficient, or a Latin one. Between functions, a product has one Latin coefficient.
_RUN = re.compile("n?[gp]*c?[gp]*v*e?|v+g")
OPERAND_STARTS = {"WORD", "QUOTED", "NUMBER", "OPEN", "COMMAND", "FRAC"}
_LONGEST_HEADER = 60  # that a letter can be glued to


@dataclass(frozen=True)
class Vocabulary:
    """What is known before a word is read."""

    names: frozenset[str]  # They stay whole.
    variables: frozenset[str]  # A letter may be glued to them.
    notes: list[Message] = field(default_factory=list)
    loosely: frozenset[str] = frozenset()  # Headers, as `loose` writes them.

    def knows(self, name: str) -> bool:
        return name in self.names or (not is_letter(name) and loose(name) in self.loosely)

    def is_variable(self, name: str) -> bool:
        return name in self.variables or stem_and_index(name)[0] in self.variables & {*"xXyYt"}

    def including(self, variable: str) -> "Vocabulary":
        return replace(self, variables=self.variables | {variable})


def cut(word: Token, after: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """The factors of a word, given the three tokens after it. Empty if it is one name."""
    pieces = [] if spelled(word) in GREEK else _pieces(word, after, vocabulary)
    if len(pieces) < 2 or not _is_complete(pieces, after[0]):
        return []
    evident = _is_evident(pieces, vocabulary) or _is_exponential(pieces, after, vocabulary)
    return pieces if evident or _has_the_shape(pieces, after, vocabulary) else []


def _pieces(word: Token, after: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """Cut a word into letters with their indices, functions and numbers. Empty if it cannot be."""
    text = word + ("(" if after[0] == "(" and word[1:].islower() and word[0].islower() else "")
    pieces: list[Token] = []
    at = 0
    while at < len(word):
        match = _PIECE.match(text, at)
        glued = word[at] != "_" and len(word) - at < _LONGEST_HEADER
        if pieces and glued and _is_marked(pieces[-1]) and vocabulary.knows(word[at:]):
            return [*pieces, part_of(word, "NAME", at, len(word))]
        if not match:
            return []
        pieces.append(part_of(word, match.lastgroup or "", at, match.end()))
        at = match.end()
    return pieces


def part_of(word: Token, kind: str, start: int, end: int) -> Token:
    left, right = span(word)
    if right - left != len(word):  # It was rewritten, so its letters have no places of their own.
        return like(word, kind, word[start:end])
    return Token(kind, word[start:end], left + start, end_pos=left + end)


def _is_marked(piece: Token) -> bool:
    """Whether a piece clearly ends where it does: no word goes on after `a_1` or `θ`."""
    ends = piece[-1] in "}0123456789" or piece[-1] in GREEK_LETTERS
    return ends or piece.type == "FUNCTION"


def _is_complete(pieces: list[Token], following: Token) -> bool:
    """Whether each function has an argument, and each number is one."""
    if pieces[-1].type == "FUNCTION" and following.type not in {*OPERAND_STARTS, "POWER", "SUB"}:
        return False
    return all(a.type == "FUNCTION" for a, b in pairwise(pieces) if b.type == "NUMBER")


def _is_evident(pieces: list[Token], vocabulary: Vocabulary) -> bool:
    """Known names in a row, indexed names in a row, or the start of the alphabet."""
    if all(spelled(piece) in vocabulary.names for piece in pieces):
        return True
    indexed = all(map(_is_marked, pieces[:-1])) and (_is_marked(pieces[-1]) or "_" in pieces[0])
    return indexed or "".join(pieces) in ("ab", "abc")


def _is_exponential(pieces: list[Token], after: list[Token], vocabulary: Vocabulary) -> bool:
    """`ar^x` is a·rˣ."""
    raised = len(pieces) == 2 and _is_raised(after)
    return raised and any(vocabulary.is_variable(token) for token in after[1:])


def _is_raised(after: list[Token]) -> bool:
    """Whether an exponent follows that is more than a number."""
    caret, first, second = after
    plain_number = first.type == "NUMBER" and not (second.type == "WORD" and touch(first, second))
    return caret.type == "POWER" and not plain_number


def _has_the_shape(pieces: list[Token], after: list[Token], vocabulary: Vocabulary) -> bool:
    shape = "".join(_shape(piece, vocabulary) for piece in pieces)
    if pieces[-1] == "e" and _is_raised(after):
        shape = shape[:-1] + "e"
    greek = any(piece[0] in GREEK_LETTERS for piece in pieces)
    return all(map(_RUN.fullmatch, shape.split("f"))) and (greek or shape[-1] in "vef")


def _shape(piece: Token, vocabulary: Vocabulary) -> str:
    name = spelled(piece)
    if piece.type != "NAME":
        return {"FUNCTION": "f", "NUMBER": "n", "CONSTANT": "p"}[piece.type]
    if vocabulary.is_variable(name) or (len(name) > 1 and vocabulary.knows(name)):
        return "v"
    return "g" if piece[0] in GREEK_LETTERS else "c"
