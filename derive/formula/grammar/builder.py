"""A syntax tree to a SymPy expression, unevaluated and in the order typed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

import sympy as sp
from lark import Token, Tree
from sympy.logic.boolalg import BooleanFunction

from derive.formula import functions as f
from derive.formula.evaluation import Unusable, affordable, evaluated
from derive.formula.grammar.faults import Fault, two_ways
from derive.formula.grammar.products import grouped
from derive.formula.grammar.syntax import Node, fault_at, first, kind, lone, parts
from derive.formula.limits import (
    MAX_DIGITS,
    MAX_MAGNITUDE,
    MAX_NAMES,
    MAX_NESTING,
    MAX_SYMBOLS,
    too_deep,
    too_large,
    too_many_parameters,
)
from derive.formula.model import symbol
from derive.formula.names import GREEK, category_of
from derive.messages import Message, say

_BRACKETS = {"|": "abs", "⌊": "floor", "⌈": "ceil"}
_NESTING = ("group", "call", "power", "summation", "choice", "cases")

RowSum = sp.Function("RowSum", real=True)  # Σ over the rows of a table


@dataclass
class Builder:
    """Builds one formula's parts, and keeps what it learns of them on the way."""

    text: str
    rename: Callable[[str], str] = str
    own_e: bool = False  # whether a column or a listed name is called e
    rows: sp.Symbol | None = None  # the number of rows, where a Σ runs over them
    notes: list[Message] = field(default_factory=list)
    names: dict[str, Token] = field(default_factory=dict)  # each at its first use
    _places: dict[sp.Basic, Node] = field(default_factory=dict)
    _indices: dict[str, int] = field(default_factory=dict)
    _summed: set[str] = field(default_factory=set)  # the indices of the sums that have ended
    _depth: int = 0
    _size: int = 0

    def value(self, node: Node) -> sp.Expr:
        """The node as a number: a test is 1 where it holds, and 0 elsewhere."""
        built = self._build(node)
        if isinstance(built, sp.Expr):
            return built
        if isinstance(built, sp.Eq) and built.lhs.is_Symbol and category_of(built.lhs.name)[1]:
            return built.lhs
        return f.indicator(built)

    def evaluated(self, written: sp.Expr, whole: Node) -> sp.Expr:
        try:
            return evaluated(written)
        except Unusable as error:
            raise fault_at(error.message, self._places.get(error.part, whole)) from None

    def _build(self, node: Node) -> sp.Basic:
        if isinstance(node, Token):
            return self._leaf(node)
        nests = kind(node) in _NESTING
        self._depth += nests
        if self._depth > 2 * MAX_NESTING:  # A call and its brackets count as one level.
            raise fault_at(too_deep(), node)
        built = getattr(self, f"_{kind(node)}")(*node.children)
        self._depth -= nests
        self._places.setdefault(built, node)
        return self._harmless(built, node) if built.is_Pow else built

    def _harmless(self, power: sp.Pow, node: Node) -> sp.Expr:
        """SymPy works out powers of numbers at the slightest touch, even unevaluated ones."""
        self.evaluated(power, node)
        exponent = affordable(evaluated(power.base), evaluated(power.exp))
        return f.power(power.base, exponent) if exponent.is_Float else power

    def _condition(self, node: Node) -> sp.Basic:
        built = self._build(node)
        if not isinstance(built, sp.Rel | BooleanFunction):
            raise fault_at(say("A condition is needed here, such as x > 3."), node)
        return built

    def _grow(self, symbols: int, node: Node) -> None:
        self._size += symbols
        if self._size > MAX_SYMBOLS:
            message = say("The formula is too large: keep it within {n} symbols.", n=MAX_SYMBOLS)
            raise fault_at(message, node)

    def _leaf(self, token: Token) -> sp.Expr:
        self._grow(1, token)
        if token.type == "NUMBER":
            return _number(token)
        if token.type == "CONSTANT":
            return sp.pi
        if token.type == "NAME" and token in self._indices:
            return sp.Integer(self._indices[token])
        name = str(token) if token.type == "QUOTED" else self.rename(self._indexed(token))
        if token.type == "NAME" and name.partition("_")[2] in self._summed:
            message = say("{name} is outside the sum: put the sum's terms in brackets.", name=name)
            raise Fault(message, token)
        self.names.setdefault(name, token)
        if len(self.names) > MAX_NAMES:
            raise Fault(too_many_parameters(), token)
        return symbol(name)

    def _indexed(self, token: Token) -> str:
        """Inside a sum over k, `a_k` and `a_{2k+1}` take their numbers."""
        stem, _, index = str(token).partition("_")
        if self._indices and re.fullmatch("[a-zA-Z]{1,2}|.*[^a-zA-Z].*", index):
            index = ",".join(_counted(part, self._indices) for part in index.split(","))
        if len(stem) == 2 and stem[1] in self._indices and stem not in GREEK:
            raise Fault(two_ways("_".join(stem), "*".join(stem)), token)
        if re.search(r"[^\w,.]", index):
            message = say("This index cannot be worked out: give each column its own name.")
            raise Fault(message, token)
        return f"{stem}_{index}" if index else stem

    def _sum(self, *items: Node) -> sp.Expr:
        terms: list[sp.Expr] = []
        for sign, item in zip(("+", *items[1::2]), items[::2], strict=True):
            term = f.negate(self.value(item)) if sign == "-" else self.value(item)
            terms += sp.Add.make_args(term) if first(item).type == "SUM" else [term]
        return f.add(*terms)

    def _signed(self, sign: Token, item: Node) -> sp.Expr:
        return _with_sign(sign, self.value(item))

    def _term(self, *items: Node) -> sp.Basic:
        factors = grouped(list(items), self.text)
        if len(factors) == 1:
            return self._build(factors[0])
        built, operators = [], ""
        for item in factors:
            if kind(item) in ("TIMES", "OVER", "SIGN"):
                operators += first(item)
                continue
            factor = _with_sign(operators[-1:], self.value(item))
            built.append(f.power(factor, -1) if "/" in operators else factor)
            self._places.setdefault(built[-1], item)
            operators = ""
        return f.multiply(*(b for b in built if b != 1 or not self._indices))

    def _power(self, base: Node, _: Token, exponent: Node) -> sp.Expr:
        inner = lone(exponent)
        if kind(exponent) == "power" and self._is_row_index(parts(exponent)[0]):
            return self._power(base, _, parts(exponent)[2])
        if self._is_row_index(exponent):
            return self.value(base)
        if base == "e" and kind(base) == "NAME" and not (self.own_e and kind(inner) == "NUMBER"):
            return f.exp(self.value(exponent))
        u, n = self.value(base), self.value(exponent)
        if self._indices and n.is_number:  # A sum's first terms read 1 and x, not x⁰ and x¹.
            n = self.evaluated(n, exponent)
            return {0: sp.S.One, 1: u}.get(n, f.power(u, n))
        return f.power(u, n)

    def _is_row_index(self, exponent: Node) -> bool:
        return first(exponent) == "(" and lone(exponent) == "i" and "i" not in self._indices

    def _group(self, opener: Token, *items: Node) -> sp.Basic:
        if len(items) > 2:
            message = say("These brackets cannot hold a list: remove the comma, or write a point.")
            raise fault_at(message, items[1])
        if opener in _BRACKETS:
            return f.BY_SPELLING[_BRACKETS[opener]].build(self.value(items[0]))
        return self._build(items[0])

    def _positive_part(self, group: Node, _: Token) -> sp.Expr:
        return f.largest(0, self.value(group))

    def _fraction(self, _: Token, top: Node, bottom: Node) -> sp.Expr:
        return f.divide(self.value(top), self.value(bottom))

    def _call(self, head: Node, inside: Node) -> sp.Expr:
        name, _, base, _, exponent = parts(head)
        function = f.BY_SPELLING[first(name)]
        listed = kind(inside) == "group" and first(inside) not in _BRACKETS
        nodes = parts(inside)[1::2] if listed else [inside]
        nodes += [] if base is None else [base]
        _check_arguments(function, len(nodes), head, inside)
        raised = None if exponent is None else self.value(exponent)
        if raised == -1:
            function, raised = _inverse(function, head), None
        if function.name == "log" and len(nodes) == 2 and lone(nodes[1]) == "e":
            nodes.pop()
        elif function.name == "log" and len(nodes) == 1:
            self.notes.append(say("log is the natural logarithm; log10 has base 10."))
        tests = 1 if function.name == "where" else 0
        arguments = [*map(self._condition, nodes[:tests]), *map(self.value, nodes[tests:])]
        if function.name == "heaviside":
            self._side(arguments[0], inside)
        built = function.build(*arguments)
        self._grow(_size(built) - sum(map(_size, arguments)), head)  # logit(u) holds u twice.
        return built if raised is None else f.power(built, raised)

    def _summation(self, series: Node, body: Node) -> sp.Expr:
        _, _, below, _, above, sign = parts(series)
        body = body if sign is None else Tree("signed", [sign, body])
        start = [lone(part) for part in parts(lone(below))] if below is not None else []
        bounded = len(start) == 3 and kind(start[0]) == "NAME" and start[1] == "=="
        if self.rows is not None:
            return self._row_sum(series, start[2] if bounded else None, above, body)
        names = dict(self.names)
        low, high = (self._bound(n) for n in (start[2], above)) if bounded else (None, None)
        if low is None or high is None or not 0 <= high - low < MAX_SYMBOLS:
            message = say(r"A sum needs rising whole numbers as bounds, as in \sum_{{k=0}}^{{3}}.")
            raise fault_at(message, series)
        self.names, outer, terms = names, self._indices, []
        for k in range(low, high + 1):
            self._indices = outer | {str(start[0]): k}
            terms.append(self.value(body))
        self._indices = outer
        self._summed.add(str(start[0]))
        return f.add(*terms)

    def _bound(self, node: Node | None) -> int | None:
        value = None if node is None else self.evaluated(self.value(node), node)
        return int(value) if value is not None and value.is_Integer else None

    def _row_sum(self, series: Node, low: Node | None, high: Node | None, body: Node) -> sp.Expr:
        names = dict(self.names)
        bounds = [n if n is None else self.evaluated(self.value(n), n) for n in (low, high)]
        self.names = names
        start = 1 if bounds[0] is None else bounds[0]
        if bounds[1] is not None and not (bounds[1] - start + 1).is_Symbol:
            raise fault_at(say("The sum runs over all the rows, from 1 to N."), series)
        total = RowSum(self.value(body))
        return f.divide(total, self.rows) if first(series) == "mean" else total

    def _comparison(self, *items: Node) -> sp.Basic:
        sides = [self._side(self.value(item), item) for item in items[::2]]
        pairs = zip(pairwise(sides), items[1::2], strict=True)
        return sp.And(*(sp.Rel(*pair, str(op), evaluate=False) for pair, op in pairs))

    def _side(self, side: sp.Expr, node: Node) -> sp.Expr:
        """SymPy unfolds a test of a test into all its cases, at an exponential cost."""
        if side.has(sp.Piecewise):
            raise fault_at(say("A condition cannot hold another: join them with “and”."), node)
        self.evaluated(side, node)
        return side

    def _both(self, *items: Node) -> sp.Basic:
        return sp.And(*map(self._condition, items[::2]))

    def _either(self, *items: Node) -> sp.Basic:
        return sp.Or(*map(self._condition, items[::2]))

    def _choice(self, on: Node, _if: Token, test: Node, _else: Token, off: Node) -> sp.Expr:
        return f.branches((self.value(on), self._condition(test)), (self.value(off), True))

    def _cases(self, *items: Node) -> sp.Expr:
        rows = [
            (self.value(value), sp.true if kind(test) == "ELSE" else self._condition(test))
            for value, _, test in map(parts, items[1::2])
        ]
        tests = [test for _, test in rows]
        if len(rows) == 2 and all(t.is_Relational for t in tests) and tests[0].negated == tests[1]:
            rows[1] = (rows[1][0], sp.true)
        return f.branches(*rows, *([] if rows[-1][1] is sp.true else [(0, True)]))


def _size(expression: sp.Basic) -> int:
    return sum(map(_size, expression.args)) or 1


def _with_sign(sign: str, value: sp.Expr) -> sp.Expr:
    if sign != "-":
        return value
    return -value if value.is_Rational else f.negate(value)


def _number(token: Token) -> sp.Rational:
    """A typed decimal is exact: 0.1 is one tenth."""
    digits, _, exponent = token.lower().partition("e")
    if len(digits) > MAX_DIGITS:
        raise Fault(say("This number is too long: keep it within {n} digits.", n=MAX_DIGITS), token)
    if len(exponent) > 6 or abs(Decimal(token).adjusted()) > MAX_MAGNITUDE:
        raise Fault(too_large(), token)
    return sp.Rational(*Decimal(token).as_integer_ratio())


def _counted(index: str, values: dict[str, int]) -> str:
    """An index such as `2k+1` as a number, or `jk` as two."""
    if index.isalpha():
        counted = [str(values.get(letter, letter)) for letter in index]
        return index if counted == list(index) else ",".join(counted)
    match = re.fullmatch(r"([0-9]{0,3})([a-zA-Z])([-+][0-9]{1,3})?", index)
    if match and match[2] in values:
        return str(int(match[1] or 1) * values[match[2]] + int(match[3] or 0))
    return index


def _check_arguments(function: f.Function, count: int, head: Node, inside: Node) -> None:
    if not function.fewest <= count <= function.most:
        listed = "x > 3, a, b" if function.name == "where" else ", ".join("xab"[: function.fewest])
        example = f"{function.name}({listed})"
        message = say(
            "{name} has the wrong number of arguments: write it as in {example}.",
            name=function.name,
            example=example,
        )
        raise fault_at(message, head, inside)


def _inverse(function: f.Function, head: Node) -> f.Function:
    """sin⁻¹ is the arcsine."""
    if f"arc{function.name}" not in f.BY_SPELLING:
        message = say("For a reciprocal, write 1/{name}(x).", name=function.name)
        raise fault_at(message, head)
    return f.BY_SPELLING[f"arc{function.name}"]
