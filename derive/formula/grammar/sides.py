"""The two sides of a formula, and what the left one says: the target, and maybe the variables."""

import re
from dataclasses import dataclass

from lark import Token

from derive.errors import InputError
from derive.formula.functions import BY_SPELLING
from derive.formula.grammar.faults import Fault, like
from derive.formula.names import spelled, stem_and_index
from derive.messages import say

_NAMES = ("WORD", "QUOTED")


@dataclass(frozen=True)
class Left:
    """`y`, `log(y)` or `f(t)`. The tokens are empty where no target is named."""

    tokens: tuple[Token, ...] = ()
    arguments: tuple[str, ...] = ()


def split_sides(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    signs = [k for k, token in enumerate(tokens) if token.type == "EQUALS"]
    if not tokens:
        raise InputError(say("The formula is empty: type a model such as y = a*x + b."))
    if not signs:
        return [], tokens
    if len(signs) == 2 and signs[0] == 1 and read_left(tokens[2 : signs[1]]).arguments:
        call = tokens[3 : signs[1]]  # y = f(x) = …
        return [tokens[0], *call], _right(tokens, signs[1])
    if len(signs) > 1:
        message = say("A model has one equals sign: remove this one, or write == for a test.")
        raise Fault(message, tokens[signs[1]])
    left, right = tokens[: signs[0]], _right(tokens, signs[0])
    backwards = right in (["y"], ["Y"]) and sum(t.type in _NAMES for t in left) > 1
    return (right, left) if backwards and not read_left(left).arguments else (left, right)


def _right(tokens: list[Token], sign: int) -> list[Token]:
    if sign + 1 == len(tokens):
        raise Fault(say("Nothing follows the equals sign: add the model."), tokens[sign])
    return tokens[sign + 1 :]


def read_left(tokens: list[Token]) -> Left:
    shape = "".join("n" if t.type in _NAMES else t[0] for t in tokens)
    call = re.fullmatch(r"n[(\[](n(?:\^\(n\))?(?:,(?:n|\.))*)(?:;[n,]+)?[)\]]", shape)
    if not call or tokens[0].lower() in BY_SPELLING or _is_glued(tokens[0]):
        return Left(tuple(tokens))
    inside = tokens[2 : call.end(1)]
    arguments = tuple(_name(t) for t in inside if t.type in _NAMES and t != "i")
    if tokens[0] == "E" and arguments[0].lower() == "y":  # the expected value
        return Left((inside[0],))
    anonymous = stem_and_index(spelled(tokens[0]))[0] in ("f", "g", "h", "F", "model")
    target = like(tokens[0], "ANY", spelled(tokens[0])) if anonymous else tokens[0]
    return Left((target,), arguments)


def _is_glued(word: Token) -> bool:
    return word.type == "WORD" and word[1:] in BY_SPELLING


def _name(token: Token) -> str:
    return str(token) if token.type == "QUOTED" else spelled(token)
