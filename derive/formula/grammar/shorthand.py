"""Shorthand written out, on tokens: θᵀx, `+ … +`, category tests, and the prose of `cases`."""

import re
from collections.abc import Callable, Sequence

from lark import Token

from derive.formula.grammar.faults import Fault, like
from derive.formula.limits import MAX_PARAMETERS
from derive.formula.names import category_name, stem_and_index
from derive.messages import Message, say

_VECTORS = ("theta", "Theta", "beta")


def with_categories(tokens: list[Token]) -> list[Token]:
    """`region == "north"` becomes a test of the 0/1 variable `[region = north]`."""
    result: list[Token] = []
    for token in tokens:
        result.append(token)
        if len(result) > 2 and result[-2] in ("==", "!=") and result[-2].type == "COMPARE":
            name, text = sorted(result[-3::2], key=lambda t: t.type == "STRING")
            if text.type == "STRING" and name.type in ("WORD", "QUOTED"):
                variable = like(name, "QUOTED", category_name(name, text[1:-1]))
                result[-3:] = [variable, result[-2], like(text, "NUMBER", "1")]
    for token in result:
        if token.type == "STRING":
            message = say(
                'Quoted text can only test a category, as in (region == "north"): '
                "put a column's name in backticks."
            )
            raise Fault(message, token)
    return result


def without_prose(tokens: list[Token]) -> list[Token]:
    """Leave each row of `cases` as a value, WHEN and a condition."""
    result: list[Token] = []
    inside = 0
    for token in tokens:
        if inside and token.type in ("WHEN", "IF", "ELSE", "ROW", "END"):
            while result[-1].type in ("COMMA", "WHEN", "ROW") or result[-1] == "*":
                result.pop()
            if token.type in ("IF", "ELSE"):
                result.append(like(token, "WHEN", token))
        if not (inside and token.type == "IF"):
            result.append(token)
        inside += (token.type == "BEGIN") - (token.type == "END")
    return result


def with_dot_products(
    tokens: list[Token], features: Callable[[Token], Sequence[str]], notes: list[Message]
) -> list[Token]:
    """θᵀx becomes θ₀ + θ₁x₁ + …, with no θ₀ where the formula adds its own intercept."""
    result: list[Token] = []
    k = 0
    while k < len(tokens):
        length = _dot_product_length(tokens[k : k + 5]) if tokens[k].type == "NAME" else 0
        if not length:
            if tokens[k].type == "MATRIX":
                raise _matrix_fault(tokens[k])
            result.append(tokens[k])
            k += 1
            continue
        x, theta = sorted((tokens[k], tokens[k + length - 1]), key=lambda t: not _is_vector(t))
        k += length
        columns = features(x)
        intercept = not (_adds_a_name(tokens[k : k + 3]) or _adds_a_name(result[:-4:-1]))
        result += _written_out(theta, x, columns, intercept)
        notes.append(say("The dot product runs over {columns}.", columns=list(columns)))
    return result


def check_no_transpose(tokens: list[Token]) -> None:
    """A ^T between two factors is a transpose, and must not become a power."""
    for caret, t, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if (caret, t) == ("^", "T") and following.type in ("NAME", "OPEN", "FUNCTION"):
            raise _matrix_fault(t)


def _matrix_fault(token: Token) -> Fault:
    return Fault(say("A matrix product must be θᵀx or Xθ: write the terms out instead."), token)


def _is_vector(token: Token) -> bool:
    return bool(re.fullmatch("[xX](_i)?", token))


def _dot_product_length(tokens: list[Token]) -> int:
    letters = {"NAME": "n", "POWER": "^", "TIMES": "*", "MATRIX": "@"}
    shape = "".join("T" if t in ("T", "⊤") else letters.get(t.type, "?") for t in tokens)
    match = re.match(r"n(\^T[*@]?|@)n", shape)
    if match and _is_vector(tokens[0]) != _is_vector(tokens[match.end() - 1]):
        return match.end()
    matrix_form = shape.startswith("nn") and tokens[0] == "X" and tokens[1] in _VECTORS
    return 2 if matrix_form else 0


def _adds_a_name(tokens: list[Token]) -> bool:
    kinds = [token.type for token in tokens]
    alone = kinds[:2] == ["SIGN", "NAME"] and kinds[2:] in ([], ["SIGN"], ["CLOSE"], ["OPEN"])
    return alone and stem_and_index(tokens[1])[0] not in ("epsilon", "e")


def _written_out(theta: Token, x: Token, columns: Sequence[str], intercept: bool) -> list[Token]:
    plus, times = like(theta, "SIGN", "+"), like(theta, "TIMES", "*")
    terms = [plus, like(theta, "QUOTED", f"{theta}_0")] if intercept else []
    for j, column in enumerate(columns, 1):
        terms += [plus, like(theta, "QUOTED", f"{theta}_{j}"), times, like(x, "QUOTED", column)]
    return [like(theta, "OPEN", "("), *terms[1:], like(x, "CLOSE", ")")]


def with_missing_terms(tokens: list[Token]) -> list[Token]:
    """`a2 x^2 + ... + a5 x^5` gets the terms between, if its two ends follow one pattern."""
    while dots := next((k for k, token in enumerate(tokens) if token.type == "DOTS"), None):
        before = _term(tokens[: dots - 1][::-1], "CLOSE", "OPEN")[::-1]
        after = _term(tokens[dots + 2 :], "OPEN", "CLOSE")
        joined = tokens[dots - 1 : dots + 2 : 2] == ["+", "+"]
        terms = _between(before, after) if joined else None
        if terms is None or len(tokens) > 10 * MAX_PARAMETERS:
            message = say(
                "The missing terms are unclear: end on numbers, as in a2*x^2 + ... + a5*x^5."
            )
            raise Fault(message, tokens[dots])
        filled = [token for term in terms for token in (*term, tokens[dots + 1])]
        tokens = [*tokens[:dots], *filled, *tokens[dots + 2 :]]
    return tokens


def _term(tokens: list[Token], opens: str, closes: str) -> list[Token]:
    depth = 0
    for k, token in enumerate(tokens):
        depth += (token.type == opens) - (token.type == closes)
        if depth < 0 or (depth == 0 and token.type == "SIGN"):
            return tokens[:k]
    return tokens


def _between(before: list[Token], after: list[Token]) -> list[list[Token]] | None:
    """The terms between two: the numbers that differ go up by one together."""
    start, end = _pattern(before), _pattern(after)
    if len(end) == len(start) + 2 and end[-2] == "^":  # x is x^1.
        start += ["^", "1"]
    pairs = list(zip(start, end, strict=False))
    changes = [(a, b) for a, b in pairs if a != b]
    if len(start) != len(end) or not all(a.isdigit() and b.isdigit() for a, b in changes):
        return None
    gaps = {int(b[:9]) - int(a[:9]) for a, b in changes}
    if len(gaps) != 1 or not 0 < (gap := gaps.pop()) <= MAX_PARAMETERS or len(after) > 50:
        return None
    moves = [a != b for a, b in pairs if b.isdigit()]
    return [_shifted(after, moves, step - gap) for step in range(1, gap)]


def _pattern(term: list[Token]) -> list[str]:
    kept = (t for t in term if t.type not in ("OPEN", "CLOSE", "TIMES"))
    return [part for token in kept for part in re.findall("[0-9]+|[^0-9]+", token)]


def _shifted(term: list[Token], moves: list[bool], by: int) -> list[Token]:
    move = iter(moves)

    def shift(number: re.Match[str]) -> str:
        return str(int(number[0]) + by) if next(move) else number[0]

    return [like(token, token.type, re.sub("[0-9]+", shift, token)) for token in term]
