"""Text to tokens. What a bar, a comma or an equals sign means depends on the brackets around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lark import Token

from derive.errors import InputError
from derive.formula.functions import BY_SPELLING
from derive.formula.grammar.faults import Fault, like, span, touch
from derive.formula.grammar.notation import Plain, Rule, plain_notation
from derive.formula.limits import MAX_LENGTH, MAX_NESTING, too_deep
from derive.formula.names import WORD
from derive.messages import Message, say

_KINDS = {
    "SPACE": r"\s+",
    "QUOTED": r"`[^`]+`(?:_i\b|_\{i\})?",
    "STRING": r'"[^"]*"',
    "DATE": "[0-9]{4}-[01][0-9]-[0-3][0-9]",
    "DOTS": r"\.\.\.",
    "NUMBER": r"(?:[0-9]+(?:\.(?!\.\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "BEGIN": r"\\begin\{cases\}",
    "END": r"\\end\{cases\}",
    "ROW": r"\\\\",
    "FRAC": r"\\frac(?![a-zA-Z])",
    "COMMAND": r"\\(?:log(?:10|2)(?= )|[a-zA-Z]+)",
    "POSITIVE": "⁺",
    "MIXED": "[¼-¾⅐-⅞]",  # 2½ is no product.
    "WORD": WORD,
    "OPEN": r"[(\[{⌊⌈]",
    "CLOSE": r"[)\]}⌋⌉]",
    "COMPARE": r"[<>=!]=|[<>]",
    "EQUALS": "=",
    "SIGN": "[-+]",
    "TIMES": r"\*",
    "OVER": "/",
    "POWER": r"\^",
    "SUB": "_",
    "SUM": "∑",
    "COMMA": "[,;]",
    "AND": "&&?",
    "BAR": r"\|",
    "DOT": r"\.",
    "MATRIX": "[⊤@]",
    "STRAY": ".",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_CLOSERS = dict(zip("([{⌊⌈|", ")]}⌋⌉|", strict=True)) | {r"\begin{cases}": r"\end{cases}"}
OPERAND_ENDS = {"NUMBER", "WORD", "NAME", "QUOTED", "CLOSE", "END", "POSITIVE", "CONSTANT"}


def tokenize(text: str, headers: Iterable[str] = (), rules: Iterable[Rule] = ()) -> list[Token]:
    """Words come out whole: which of them are products depends on the variables."""
    if len(text) > MAX_LENGTH:
        raise InputError(
            say("The formula is too long: keep it within {n} characters.", n=MAX_LENGTH)
        )
    return list(_flatten(_nest(list(_scan(plain_notation(text, headers, rules))))))


def _scan(plain: Plain) -> Iterator[Token]:
    for match in _TOKEN.finditer(plain.text):
        start, end = plain.spans[match.start()][0], plain.spans[match.end() - 1][1]
        token = Token(match.lastgroup or "", match[0], start, end_pos=end)
        if token.type in ("STRAY", "DATE", "MIXED"):
            raise Fault(_stray(token), token)
        if token.type == "QUOTED":
            yield like(token, "QUOTED", token.split("`")[1])
        elif token.type != "SPACE":
            yield token


def _stray(sign: Token) -> Message:
    if sign.type == "MIXED":
        return say("Write this number as a decimal, such as 2.5.")
    if sign.type == "DATE":
        return say("A formula cannot hold a date: write it as a number in the time column's unit.")
    if sign in '`"':
        return say("This quotation mark is never closed: add the other one.")
    if sign == "~":
        return say("Write the model with = and a parameter in each term, as in y = a*x + b.")
    return say(
        "“{sign}” has no meaning in a formula: remove it, or put a column's name in backticks.",
        sign=str(sign) if sign.isprintable() else ascii(str(sign))[1:-1],
    )


@dataclass
class _Bracket:
    """An opening bracket, all that it holds, and at last its closing bracket."""

    opener: Token
    most: int = 1  # arguments that the word before it takes
    items: list["Token | _Bracket"] = field(default_factory=list)

    def holds(self, kind: str) -> bool:
        return any(isinstance(item, Token) and item.type == kind for item in self.items)


def _nest(tokens: list[Token]) -> _Bracket:
    stack = [_Bracket(Token("START", ""))]
    for k, token in enumerate(tokens):
        if token.type == "BAR":
            token = like(token, _bar_kind(stack[-1], tokens[k + 1 : k + 2]), "|")
        if token.type in ("OPEN", "BEGIN"):
            stack.append(_Bracket(token, _most_arguments(tokens[k - 1]) if k else 1))
            stack[-2].items.append(stack[-1])
            if len(stack) > MAX_NESTING + 1:
                raise Fault(too_deep(), token)
        elif token.type in ("CLOSE", "END"):
            _check_pair(stack[-1].opener, token)
            stack.pop().items.append(token)
        else:
            stack[-1].items.append(token)
    if len(stack) > 1:
        opener = stack[-1].opener
        message = say("This bracket is never closed: add “{closer}”.", closer=_CLOSERS[opener])
        raise Fault(message, opener)
    return stack[0]


def _most_arguments(before: Token) -> int:
    name = before.lower().lstrip("\\")
    if name in ("if", "si", "sum"):
        return 3
    endings = (name, name[1:], name.lstrip("abcdefghijk0123456789_{}"))
    return next((BY_SPELLING[ending].most for ending in endings if ending in BY_SPELLING), 1)


def _bar_kind(inside: _Bracket, following: list[Token]) -> str:
    last = inside.items[-1] if inside.items else inside.opener
    if inside.opener == "|" and (isinstance(last, _Bracket) or last.type in OPERAND_ENDS):
        return "CLOSE"
    if isinstance(last, _Bracket) and last.holds("COMPARE") and following == ["("]:
        return "OR"
    return "OPEN"


def _check_pair(opener: Token, closer: Token) -> None:
    if opener.type == "START":
        raise Fault(say("This bracket closes nothing: remove it, or open one before it."), closer)
    if _CLOSERS[opener] != closer:
        message = say(
            "“{opener}” is still open here: close it with “{closer}”.",
            opener=str(opener),
            closer=_CLOSERS[opener],
        )
        raise Fault(message, closer)


def _flatten(bracket: _Bracket) -> Iterator[Token]:
    inner = bracket.opener.type != "START"
    if inner:
        yield bracket.opener
    for item in _with_decimal_commas(bracket):
        if isinstance(item, _Bracket):
            yield from _flatten(item)
        elif inner and item.type == "EQUALS":
            yield like(item, "COMPARE", "==")
        elif bracket.opener.type == "BEGIN" and item == "&":
            yield like(item, "WHEN", item)
        else:
            yield item


def _with_decimal_commas(bracket: _Bracket) -> list[Token | _Bracket]:
    """Join `0`, `,` and `5` wherever that comma cannot separate arguments."""
    items: list[Token | _Bracket] = []
    commas = [item for item in bracket.items if isinstance(item, Token) and item.type == "COMMA"]
    separates = bracket.most > 1 and ";" not in commas
    for item in bracket.items:
        items.append(item)
        match items[-3:]:
            case [Token(type="NUMBER") as whole, Token(value=",") as comma, Token() as part] if (
                (
                    whole.isdigit()
                    and part[:1].isdigit()
                    and part.type == "NUMBER"
                    and "." not in part
                )
                and touch(whole, comma)
                and touch(comma, part)
            ):
                if not separates:
                    items[-3:] = [_decimal(whole, part)]
                elif _may_be_decimal(bracket, len(commas)):
                    raise Fault(_comma_in_call(f"{whole}.{part}"), whole, part)
    return items


def _may_be_decimal(call: _Bracket, commas: int) -> bool:
    """Whether the call would still have enough arguments with one comma fewer."""
    optional_second = call.most == 2 and commas == 1
    return optional_second or (call.most > 3 and commas > 1)


def _comma_in_call(decimal: str) -> Message:
    return say(
        "This comma could be decimal or a separator: write {decimal}, or put a space after it.",
        decimal=decimal,
    )


def _decimal(whole: Token, part: Token) -> Token:
    decimal = f"{whole}.{part}"
    if re.fullmatch("[1-9][0-9]{0,2}", whole) and re.fullmatch("[0-9]{3}", part):
        message = say(
            "This number can be read in two ways: write {one} or {other}.",
            one=whole + part,
            other=decimal,
        )
        raise Fault(message, whole, part)
    return Token("NUMBER", decimal, span(whole)[0], end_pos=span(part)[1])
