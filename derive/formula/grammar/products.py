"""How far things reach in a term such as `1/2 a sin 2x cos x`.

Where readers disagree, as on `a/bx` or `e^2x`, the term is refused with both readings.
"""

import re

from lark import Token, Tree

from derive.formula.grammar.faults import Fault, span, touch, two_ways
from derive.formula.grammar.syntax import (
    Node,
    fault_at,
    first,
    kind,
    last,
    lone,
    no_argument,
    parts,
)
from derive.formula.limits import MAX_NESTING, too_deep
from derive.messages import say

_OPERATORS = ("TIMES", "OVER", "SIGN")
_POWER_OF_TEN = re.compile(r"[0-9]\.10\^?[-+−⁻{(]*[0-9⁰¹²³⁴-⁹]+[})]?")
_ROOTS = ("sqrt", "cbrt", "nthroot")


def grouped(items: list[Node], text: str) -> list[Node]:
    """The term's factors and operators, once each Σ and bare function has taken its argument."""
    if sum(kind(item) in ("head", "series") for item in items) > MAX_NESTING:
        raise fault_at(too_deep(), items[0], items[-1])
    result: list[Node] = []
    k = 0
    while k < len(items):
        item, end = items[k], k + 1
        if kind(item) == "series":
            item, end = _summation(items, k)
        elif kind(item) == "head":
            end = _argument_end(items, k, text)
            item = Tree("call", [item, Tree("term", items[k + 1 : end])])
        result.append(item)
        k = end
    for item in result:
        _check_power_of_ten(item, text)
    for k in range(len(result) - 1):
        _check_denominator(result, k, text)
        _check_exponent(result[k], result[k + 1 : k + 3], text)
        _check_number(result[k], result[k + 1])
        _check_index(result[k], result[k + 1])
    return result


def _typed(text: str, start: Node, end: Node | None = None) -> str:
    return text[span(first(start))[0] : span(last(start if end is None else end))[1]]


def _is_function(node: Node) -> bool:
    base = parts(node)[0] if kind(node) == "power" else node
    is_exponential = kind(node) == "power" and base == "e"
    return is_exponential or kind(base) in ("head", "call", "series", "summation")


def _summation(items: list[Node], k: int) -> tuple[Node, int]:
    """Σ takes the rest of the term, but `sum(…)` and a mean are calls. Returns where it ends."""
    series, sign = items[k], first(items[k])
    if k + 1 == len(items) or kind(items[k + 1]) in _OPERATORS:
        raise Fault(say("This sum has nothing to add: write its term after it."), sign)
    body = items[k + 1]
    called = sign == "sum" and first(body) == "(" and touch(sign, first(body))
    if not (called or sign == "mean"):
        return Tree("summation", [series, Tree("term", items[k + 1 :])]), len(items)
    if kind(body) == "power":
        inside, *raised = parts(body)
        return Tree("power", [Tree("summation", [series, inside]), *raised]), k + 2
    return Tree("summation", [series, Tree("term", [body])]), k + 2


def _argument_end(items: list[Node], k: int, text: str) -> int:
    """A function without brackets takes the factors up to the next operator or function."""
    head, end = items[k], k + 1
    while end < len(items) and kind(items[end]) == "head":
        end += 1
    if end == len(items) or kind(items[end]) in _OPERATORS:
        raise fault_at(no_argument(first(items[end - 1])), items[end - 1])
    end += 1
    while end < len(items) and kind(items[end]) not in _OPERATORS and not _is_function(items[end]):
        spaced_bracket = first(items[end]) == "(" and not touch(
            last(items[end - 1]), first(items[end])
        )
        if first(head) in _ROOTS or spaced_bracket:
            raise _unclear_argument(head, items[k + 1 : end], items[end], text)
        end += 1
    if end + 1 < len(items) and kind(items[end]) in _OPERATORS:
        argument, operator, following = items[k + 1 : end], first(items[end]), items[end + 1]
        set_apart = kind(argument[-1]) != "NUMBER" and not touch(last(argument[-1]), operator)
        simple = len(argument) == 1 and (set_apart or argument[0] == following)
        if not (simple or _is_function(following) or first(head) in _ROOTS):
            raise _unclear_argument(head, argument, following, text)
    return end


def _unclear_argument(head: Node, argument: list[Node], following: Node, text: str) -> Fault:
    name, short = _typed(text, head), _typed(text, argument[0], argument[-1])
    long = _typed(text, argument[0], following)
    message = two_ways(f"{name}({long})", f"{name}({short}){long[len(short) :]}")
    return fault_at(message, head, following)


def _check_denominator(items: list[Node], k: int, text: str) -> None:
    """`1/2 x` and `a/b sin(x)` are clear from their spacing. `1/2x` and `E/k T` are not."""
    if kind(items[k]) != "OVER":
        return
    below = k + 1 + (kind(items[k + 1]) == "SIGN")
    if below + 1 == len(items) or kind(items[below + 1]) in (*_OPERATORS, "summation"):
        return
    top, slash, bottom, following = items[k - 1], items[k], items[below], items[below + 1]
    spaced = touch(last(slash), first(bottom)) and not touch(last(bottom), first(following))
    numeric = kind(top) == kind(bottom) == "NUMBER"
    apart = _is_function(following) or "group" in (kind(following), kind(bottom))
    if spaced and (numeric or apart):
        return
    a, b, c = (_typed(text, node) for node in (top, bottom, following))
    raise fault_at(two_ways(f"{a}/({b}*{c})", f"({a}/{b})*{c}"), top, following)


def _check_exponent(power: Node, rest: list[Node], text: str) -> None:
    """An exponent without brackets is one symbol, which `e^2x` and `x^1/2` do not intend."""
    if kind(power) != "power" or last(power).type == "CLOSE":
        return
    base, _, exponent = parts(power)
    operator = rest[0] if kind(rest[0]) in _OPERATORS else None
    following = rest[-1] if operator else rest[0]
    if _is_function(following):
        return
    tight = touch(last(power), first(rest[0]))
    exponential = base == "e" or kind(base) == "NUMBER"
    numeric = last(exponent).type == "NUMBER"
    if operator is None:
        unclear = (tight and (exponential or not numeric)) or base == "e"
        unclear &= kind(following) != "group" or not (last(exponent) in ("x", "t") or numeric)
    else:
        unit_fraction = operator == "/" and last(exponent) == "1" and kind(following) == "NUMBER"
        decay = base == "e" and kind(exponent) == "signed" and kind(following) != "group"
        unclear = tight and (unit_fraction or decay)
    if unclear:
        b, short = _typed(text, base), _typed(text, exponent)
        long = _typed(text, exponent, following)
        message = two_ways(f"{b}^({long})", f"{b}^({short}){long[len(short) :]}")
        raise fault_at(message, power, following)


def _check_power_of_ten(power: Node, text: str) -> None:
    """On a French board, `3.10^-2` is three hundredths."""
    if kind(power) == "power" and _POWER_OF_TEN.fullmatch(_typed(text, power)):
        base, rest = _typed(text, power).split(".10")
        raise fault_at(two_ways(f"{base}*10{rest}", f"{base}.1{rest}"), power)


def _check_index(name: Node, group: Node) -> None:
    """In some languages `x(1)` is an entry of x."""
    number = lone(group)
    called = kind(name) == "NAME" and first(group) == "(" and touch(last(name), first(group))
    if called and kind(number) == "NUMBER" and first(number).isdigit():
        raise fault_at(two_ways(f"{name}_{number}", f"{name}*{number}"), name, group)


def _check_number(before: Node, number: Node) -> None:
    """In `1 000` or `(x + 1)2`, something was lost on the way here."""
    ends = last(before)
    if isinstance(number, Token) and number.type == "NUMBER" and kind(before) not in _OPERATORS:
        lost = kind(before) != "fraction" and first(before) != "("
        lost |= ends == ")" and touch(ends, number)
    else:
        lost = kind(before) == "NUMBER" and first(number).type == "NUMBER"
    if lost:
        message = say(
            "An operator is missing before this number: write * or ^, or join the digits."
        )
        raise fault_at(message, first(number))
