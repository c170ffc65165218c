"""Words to names and functions: why `ax` is a product and `Vmax` is one name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import groupby, pairwise

from lark import Token

from derive.formula.faults import Fault, like, span, touch
from derive.formula.functions import BY_SPELLING
from derive.formula.names import (
    GREEK,
    GREEK_LETTERS,
    LETTER,
    is_letter,
    loose,
    spelled,
    stem_and_index,
)
from derive.messages import Message, say

_GLUED = "arcsin|arccos|arctan|sinh|cosh|tanh|sqrt|log10|log2|sin|cos|tan|exp|log|abs|ln"
_LONG_GREEK = "|".join(name for name in GREEK if len(name) > 3)
_PIECE = re.compile(
    rf"(?P<FUNCTION>{_GLUED}|m(?:ax|in)(?=\($))|(?P<CONSTANT>pi|π)|(?P<NUMBER>[0-9]+)"
    rf"|(?P<NAME>(?:{_LONG_GREEK}|Δ?{LETTER})(?:[0-9]+|(?:_(?:[0-9]+|\{{.*?\}}|{LETTER}))*))"
)
_KEYWORDS = {"if": "IF", "else": "ELSE", "and": "AND", "or": "OR", "sum": "SUM"}
_PROSE = {"otherwise": "ELSE", "sinon": "ELSE", "et": "AND", "ou": "OR"} | dict.fromkeys(
    ("si", "for", "pour", "when"), "IF"
)
# Before a bracket these are functions in some courses, and coefficients in others.
_FUNCTION_LETTERS = {"f", "g", "H", "I", "gamma", "Gamma", "sigma", "Phi"}
_OPERAND_STARTS = {"WORD", "QUOTED", "NUMBER", "OPEN", "COMMAND", "FRAC"}
_TERM_STARTS = {"NOTHING", "SIGN", "OPEN", "TIMES", "OVER", "POWER", "COMMA"}
_LONGEST_HEADER = 60  # that a letter can be glued to
_NOTHING = Token("NOTHING", "")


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


def read_words(tokens: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """Turn each word and LaTeX command into names, functions and constants."""
    padded = [_NOTHING, *tokens, *[_NOTHING] * 3]
    typed = {spelled(token) for token in tokens if token.type == "WORD"}
    keywords = _KEYWORDS | (_PROSE if any(t.type == "BEGIN" for t in tokens) else {})
    read: list[Token] = []
    for k, token in enumerate(tokens, 1):
        after = padded[k + 1 : k + 4]
        if token.type == "COMMAND":
            read.append(_command(token))
        elif token.type == "DOT":
            read.append(_dot(padded[k - 1], token))
        elif token.type != "WORD":
            read.append(token)
        elif token.lower() == "if" and after[0] == "(" and padded[k - 1].type in _TERM_STARTS:
            read.append(like(token, "FUNCTION", "where"))
        elif token.lower() in keywords and not vocabulary.knows(token):
            read.append(like(token, keywords[token.lower()], token.lower()))
        elif _is_a_times(token, padded[k - 1], typed):
            read += [_part(token, "NAME", 0, 1), _part(token, "FUNCTION", 1, len(token))]
            vocabulary.notes.append(_read_as(token, f"{token[0]}·{token[1:]}"))
        else:
            read += _word(token, after, vocabulary)
    _check_whole_words(read, vocabulary)
    return read


def _command(token: Token) -> Token:
    name = token[1:].lower()
    if name in BY_SPELLING:
        return like(token, "FUNCTION", name)
    close = get_close_matches(token[1:], [*BY_SPELLING, *GREEK, "frac", "cdot", "sum"], 1, 0.75)
    if close:
        raise Fault(_did_you_mean(token, f"\\{close[0]}"), token)
    message = say(
        "{name} cannot be used in a model: write the formula without it.", name=f"{token}"
    )
    raise Fault(message, token)


def _did_you_mean(word: str, mend: str) -> Message:
    return say("{name} is not a known function: did you mean {mend}?", name=str(word), mend=mend)


def _dot(before: Token, dot: Token) -> Token:
    """`a.x` is a product on a French board, but `df.x` is a program's."""
    if before.type == "WORD" and len(spelled(before)) > 1 and not is_letter(spelled(before)):
        raise Fault(say("A point cannot join names: write * for a product."), dot)
    return like(dot, "TIMES", "*")


def _is_a_times(word: Token, before: Token, typed: set[str]) -> bool:
    """`asin(x) + bcos(x)` holds no arcsine."""
    if not re.fullmatch("[aA](sin|cos|tan)h?", word) or word[0] in typed:
        return False
    if before.type not in ("NOTHING", "SIGN"):
        return False
    if word[0] == "A" or any(re.match(f"[b-z]({_GLUED})", other) for other in typed):
        return True
    if typed & {"b", "bx", "bt", "wx", "wt", "kx", "ωt", "ωx"}:
        raise Fault(two_ways(f"a*{word[1:]}", f"arc{word[1:]}"), word)
    return False


def _read_as(word: str, product: str) -> Message:
    return say("{word} is read as {product}.", word=str(word), product=product)


def two_ways(one: str, other: str) -> Message:
    return say("This can be read in two ways: write {one} or {other}.", one=one, other=other)


def _word(word: Token, after: list[Token], vocabulary: Vocabulary) -> list[Token]:
    name, called = spelled(word), after[0].type == "OPEN"
    known = vocabulary.knows(name)
    if word.lower() in BY_SPELLING and (called or not known):
        return [like(word, "FUNCTION", word.lower())]
    if word == "π" or (word.lower() == "pi" and not known):
        return [like(word, "CONSTANT", "pi")]
    if known:
        return [like(word, "NAME", name)]
    pieces = [] if name in GREEK else _pieces(word, after, vocabulary)
    if len(pieces) > 1 and _is_product(pieces, after, vocabulary):
        _check_cut(word, pieces, after[0], vocabulary)
        return [like(piece, piece.type, spelled(piece)) for piece in pieces]
    _check_not_a_function(word, after[0])
    return [like(word, "NAME", name)]


def _pieces(word: Token, after: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """Cut a word into letters with their indices, functions and numbers. Empty if it cannot be."""
    text = word + ("(" if after[0] == "(" and word[1:].islower() and word[0].islower() else "")
    pieces: list[Token] = []
    at = 0
    while at < len(word):
        match = _PIECE.match(text, at)
        short = len(word) - at < _LONGEST_HEADER
        if pieces and short and _is_marked(pieces[-1]) and vocabulary.knows(word[at:]):
            return [*pieces, _part(word, "NAME", at, len(word))]
        if not match:
            return []
        pieces.append(_part(word, match.lastgroup or "", at, match.end()))
        at = match.end()
    return pieces


def _part(word: Token, kind: str, start: int, end: int) -> Token:
    left, right = span(word)
    if right - left != len(word):  # It was rewritten, so its letters have no places of their own.
        return like(word, kind, word[start:end])
    return Token(kind, word[start:end], left + start, end_pos=left + end)


def _is_marked(piece: Token) -> bool:
    """Whether a piece clearly ends where it does: no word goes on after `a_1` or `θ`."""
    ends = piece[-1] in "}0123456789" or piece[-1] in GREEK_LETTERS
    return ends or piece.type == "FUNCTION"


def _is_product(pieces: list[Token], after: list[Token], vocabulary: Vocabulary) -> bool:
    """A word is a product if it is at most one letter, and then variables or a function."""
    names = [spelled(piece) for piece in pieces]
    if pieces[-1].type == "FUNCTION" and after[0].type not in {*_OPERAND_STARTS, "POWER", "SUB"}:
        return False
    if any(b.type == "NUMBER" and a.type != "FUNCTION" for a, b in pairwise(pieces)):
        return False
    if all(name in vocabulary.names for name in names) or "".join(names) in ("ab", "abc"):
        return True
    if all(_is_marked(p) for p in pieces[:-1]) and (_is_marked(pieces[-1]) or "_" in pieces[0]):
        return True
    plain_number = after[1].type == "NUMBER" and not (after[2].type == "WORD" and touch(*after[1:]))
    raised = after[0].type == "POWER" and not plain_number
    if raised and len(pieces) == 2 and any(vocabulary.is_variable(t) for t in after[1:]):
        return True
    roles = "".join(_role(p, vocabulary) for p in pieces)
    roles = roles[:-1] + "e" if raised and pieces[-1] == "e" else roles
    runs = ("".join(run) for is_function, run in groupby(roles, "f".__eq__) if not is_function)
    shaped = all(re.fullmatch("n?[gp]*c?[gp]*v*e?|v+g", run) for run in runs)
    greek = any(piece[0] in GREEK_LETTERS for piece in pieces)
    return shaped and (greek or roles[-1] in "vef")


def _role(piece: Token, vocabulary: Vocabulary) -> str:
    """A letter for each kind of piece, so that a pattern can describe a product."""
    name = spelled(piece)
    if piece.type != "NAME":
        return {"FUNCTION": "f", "NUMBER": "n", "CONSTANT": "p"}[piece.type]
    if vocabulary.is_variable(name) or (len(name) > 1 and vocabulary.knows(name)):
        return "v"
    return "g" if piece[0] in GREEK_LETTERS else "c"


def _check_cut(word: Token, pieces: list[Token], after: Token, vocabulary: Vocabulary) -> None:
    if word == "cost":
        raise Fault(two_ways("cos(t)", "`cost`"), word)
    if "log2" in pieces[:-1]:
        raise Fault(two_ways("log2(x)", "log(2*x)"), word)
    if pieces[-1].type == "NUMBER" and after.type == "OPEN":
        function, n = pieces[-2:]
        mend = f"log(x, {n})" if function == "log" else f"{function}(x)^{n}"
        raise Fault(two_ways(mend, f"{function}({n}*x)"), word)
    if word.isalpha() and word.isascii() and len(word) == 2 and word[1] not in "xXyzte":
        vocabulary.notes.append(_read_as(word, "·".join(word)))


def _check_not_a_function(word: Token, after: Token) -> None:
    name = spelled(word)
    called = after in ("(", "[") and touch(word, after)
    if is_letter(name) and not (called and name in _FUNCTION_LETTERS):
        return
    if called or after.type in _OPERAND_STARTS:
        typos = get_close_matches(name.lower(), BY_SPELLING, 1, 0.78 if called else 0.8)
        if typos and not re.fullmatch(".(max|min|abs|exp)", name):
            raise Fault(_did_you_mean(name, typos[0]), word)
    if called and not re.fullmatch(".(max|min)", name):
        message = say("{name} is not a known function: for a product, write {name}*(…).", name=name)
        raise Fault(message, word)


def _check_whole_words(tokens: list[Token], vocabulary: Vocabulary) -> None:
    """Ask about a short word that is as likely to be a product of its letters."""
    names = {str(token) for token in tokens if token.type == "NAME"}
    has_variable = any(vocabulary.is_variable(name) for name in names)
    for token, after in pairwise([*tokens, _NOTHING]):
        if token.type != "NAME" or not re.fullmatch("[a-zA-Z]{2,3}", token):
            continue
        if token in GREEK or vocabulary.knows(token):
            continue
        hides_x = "x" in token and not has_variable
        hides_e = token[-1] == "e" and after.type == "POWER" and not token.islower()
        if hides_x or hides_e or set(token) <= names or token == "abx":
            raise Fault(two_ways("*".join(token), f"`{token}`"), token)


def names_in(tokens: list[Token]) -> Iterator[Token]:
    return (token for token in tokens if token.type in ("NAME", "QUOTED"))
