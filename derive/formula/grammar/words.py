"""Words to names, functions and keywords. A word with two likely readings is asked about."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import pairwise

from lark import Token

from derive.formula.functions import BY_SPELLING
from derive.formula.grammar.cutting import GLUED, OPERAND_STARTS, Vocabulary, cut, part_of
from derive.formula.grammar.faults import Fault, like, touch, two_ways
from derive.formula.names import (
    GREEK,
    is_letter,
    spelled,
)
from derive.messages import Message, say

_KEYWORDS = {"if": "IF", "else": "ELSE", "and": "AND", "or": "OR", "sum": "SUM"}
_PROSE = {"otherwise": "ELSE", "sinon": "ELSE", "et": "AND", "ou": "OR"} | dict.fromkeys(
    ("si", "for", "pour", "when"), "IF"
)
# Before a bracket these are functions in some courses, and coefficients in others.
_FUNCTION_LETTERS = {"f", "g", "H", "I", "gamma", "Gamma", "sigma", "Phi"}
_FRENCH = {"ch": "cosh", "sh": "sinh", "th": "tanh"}  # With no argument, these are names.
_TERM_STARTS = {"NOTHING", "SIGN", "OPEN", "TIMES", "OVER", "POWER", "COMMA"}
_NOTHING = Token("NOTHING", "")


def read_words(tokens: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """Turn each word and LaTeX command into names, functions and constants."""
    padded = [_NOTHING, *tokens, *[_NOTHING] * 3]
    typed = {spelled(token) for token in tokens if token.type == "WORD"}
    has_cases = any(token.type == "BEGIN" for token in tokens)
    keywords = _KEYWORDS | (_PROSE if has_cases else {})
    read: list[Token] = []
    for k, token in enumerate(tokens, 1):
        after = padded[k + 1 : k + 4]
        if token.type == "COMMAND":
            read.append(_command(token))
        elif token.type == "DOT":
            read.append(_dot(padded[k - 1], token))
        elif token.type != "WORD":
            read.append(token)
        elif _is_spreadsheet_if(padded[k - 1], token, after[0]) and not has_cases:
            read.append(like(token, "FUNCTION", "where"))
        elif _is_indicator(padded[k - 1], token, after) and not vocabulary.knows(token):
            continue
        elif token.lower() in keywords and not vocabulary.knows(token):
            read.append(like(token, keywords[token.lower()], token.lower()))
        elif _is_a_times(token, padded[k - 1], typed):
            read += [part_of(token, "NAME", 0, 1), part_of(token, "FUNCTION", 1, len(token))]
            vocabulary.notes.append(_read_as(token, f"{token[0]}·{token[1:]}"))
        else:
            read += _word(token, after, vocabulary)
    _check_whole_words(read, vocabulary)
    return read


def _is_spreadsheet_if(before: Token, word: Token, after: Token) -> bool:
    return word.lower() in ("if", "si") and after == "(" and before.type in _TERM_STARTS


def _is_indicator(before: Token, word: Token, after: list[Token]) -> bool:
    """After a coefficient, `I(x > 3)` is the test alone."""
    tests = after[0].type == "OPEN" and after[2].type == "COMPARE"
    return word == "I" and tests and before.type in ("WORD", "TIMES")


def _command(token: Token) -> Token:
    name = token[1:].lower()
    if name in BY_SPELLING:
        return like(token, "FUNCTION", name)
    if name in ("bar", "overline"):
        raise Fault(say("A model cannot hold a mean: type its value."), token)
    close = get_close_matches(token[1:], [*BY_SPELLING, *GREEK, "frac", "cdot", "sum"], 1, 0.75)
    if close:
        raise Fault(_did_you_mean(token, f"\\{close[0]}"), token)
    message = say(
        "{name} cannot be used in a model: write the formula without it.", name=str(token)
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
    if word[0] == "A" or any(re.match(f"[b-z]({GLUED})", other) for other in typed):
        return True
    if typed & {"b", "bx", "bt", "wx", "wt", "kx", "ωt", "ωx"}:
        raise Fault(two_ways(f"a*{word[1:]}", f"arc{word[1:]}"), word)
    return False


def _read_as(word: str, product: str) -> Message:
    return say("{word} is read as {product}.", word=str(word), product=product)


def _word(word: Token, after: list[Token], vocabulary: Vocabulary) -> list[Token]:
    name, called = spelled(word), after[0].type == "OPEN"
    known = vocabulary.knows(name)
    if word in _FRENCH and not known and (called or (word != "th" and after[0].type == "WORD")):
        return [like(word, "FUNCTION", _FRENCH[word])]
    if word.lower() in BY_SPELLING and (called or not known):
        return [like(word, "FUNCTION", word.lower())]
    if word == "π" or (word.lower() == "pi" and not known):
        return [like(word, "CONSTANT", "pi")]
    if known:
        return [like(word, "NAME", name)]
    if pieces := cut(word, after, vocabulary):
        _check_cut(word, pieces, after[0], vocabulary)
        return [like(piece, piece.type, spelled(piece)) for piece in pieces]
    _check_not_a_function(word, after[0])
    return [like(word, "NAME", name)]


def _check_cut(word: Token, pieces: list[Token], after: Token, vocabulary: Vocabulary) -> None:
    if word == "cost":
        raise Fault(two_ways("cos(t)", "`cost`"), word)
    if "log2" in pieces[:-1]:
        raise Fault(two_ways("log2(x)", "log(2*x)"), word)
    if pieces[-1].type == "NUMBER" and after.type == "OPEN":
        function, n = pieces[-2:]
        mend = f"log(x, {n})" if function == "log" else f"{function}(x)^{n}"
        raise Fault(two_ways(mend, f"{function}({n}*x)"), word)
    if re.fullmatch("[a-zA-Z]([a-df-su-wA-WYZ]|_[a-z]{2})", word):  # ax needs no note; RT does.
        vocabulary.notes.append(_read_as(word, "·".join(pieces)))


def _check_not_a_function(word: Token, after: Token) -> None:
    name = spelled(word)
    if name in ("not", "NOT"):
        raise Fault(say("Write the opposite test instead, such as x <= 3."), word)
    if re.fullmatch(".+[0-9]e", name) and after.type == "POWER":
        raise Fault(two_ways(f"{name[:-1]}*e", f"`{name}`"), word)
    called = after in ("(", "[") and touch(word, after)
    if is_letter(name) and not (called and name in _FUNCTION_LETTERS):
        return
    if called or after.type in OPERAND_STARTS:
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
    places = set(measured_against_x(tokens))
    for token, after in pairwise([*tokens, _NOTHING]):
        if token.type != "NAME" or not re.fullmatch("[a-zA-Z]{2,3}", token):
            continue
        if token in GREEK or token in places or vocabulary.knows(token):
            continue
        hides_x = re.fullmatch("x.|.[^aeiou]x", token) or ("x" in token and not has_variable)
        hides_e = token[-1] == "e" and after.type == "POWER" and not token.islower()
        if hides_x or hides_e or set(token) <= names:
            raise Fault(two_ways("*".join(token), f"`{token}`"), token)


def measured_against_x(tokens: list[Token]) -> Iterator[str]:
    """The names that stand for a place or a length on the x axis, as in x - x0 or x/xs."""
    triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return (str(name) for x, sign, name in triples if x == "x" and sign[0] in "-/<>")


def names_in(tokens: list[Token]) -> Iterator[Token]:
    return (token for token in tokens if token.type in ("NAME", "QUOTED"))
