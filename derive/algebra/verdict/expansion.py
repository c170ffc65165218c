"""Multiply an expression out into a form in which equal terms look equal, and so cancel.

Every rule keeps the value wherever the expression is defined. The work is bounded, which that of
SymPy's `expand` and `simplify` is not: whatever is too large stays as it was.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, reduce
from math import comb, prod

import sympy as sp
from sympy import Add, Expr, Mul, S, cos, exp, log, sin

from derive.algebra.rewriting import rebuild, replace
from derive.formula.evaluation import Unusable, evaluated
from derive.formula.limits import MAX_EXPONENT

MAX_TERMS_INSIDE = 64  # of an exponent or a denominator
MAX_NODES = 20_000  # of a product
MAX_ARGUMENT_NODES = 150
MAX_HEIGHT = 16  # several of SymPy's own operations take time exponential in the nesting
MAX_POWER_TERMS = 250
MAX_MULTIPLE = 12  # of an angle
MAX_FRACTION_TERMS = 3000

_IN_SIMPLER_FUNCTIONS = {
    sp.tan: lambda u: sin(u) / cos(u),
    sp.cot: lambda u: cos(u) / sin(u),
    sp.sec: lambda u: 1 / cos(u),
    sp.csc: lambda u: 1 / sin(u),
    sp.sinh: lambda u: (exp(u) - exp(-u)) / 2,
    sp.cosh: lambda u: (exp(u) + exp(-u)) / 2,
    sp.tanh: lambda u: 1 - 2 / (exp(2 * u) + 1),
    sp.coth: lambda u: 1 + 2 / (exp(2 * u) - 1),
    sp.atanh: lambda u: log((1 + u) / (1 - u)) / 2,
    sp.acos: lambda u: sp.pi / 2 - sp.asin(u),
    sp.erfc: lambda u: 1 - sp.erf(u),
    sp.ceiling: lambda u: -sp.floor(-u),
}


class Expansion:
    """Expands parts of `whole`, all in the same terms and within one budget."""

    def __init__(self, whole: sp.Basic, max_products: int = 6000) -> None:
        self.products_left = max_products
        self.done: dict[Expr, Expr] = {}
        # The model is undefined unless the argument of each of its logarithms is positive.
        logs = () if whole.has(sp.Piecewise) else whole.atoms(log)
        self.positive = {node.args[0] for node in logs}
        self.unit_angles: dict[Expr, Expr] = {}
        for node in filter(_is_circular, sp.postorder_traversal(whole)):
            for term in Add.make_args(self._inside(node.args[0])):
                multiple, angle = term.as_coeff_Mul()
                self.unit_angles[angle] = multiple.gcd(self.unit_angles.get(angle, multiple))

    def expand(self, expr: Expr) -> Expr:
        if expr.is_Atom or self.products_left <= 0:
            return expr
        if expr not in self.done:
            self.done[expr] = expr  # ends any rule that leads back to its own start
            with suppress(Unusable):
                self.done[expr] = self._expand(expr)
        return self.done[expr]

    def reduce(self, expr: Expr) -> Expr:
        """Expand, then add up the fractions and cancel their common factors."""
        expr = self.expand(expr)
        fractions = [term for term in Add.make_args(expr) if denominators(term)]
        below = {d for term in fractions for d in denominators(term)}
        small = len(fractions) <= MAX_TERMS_INSIDE and sum(map(size, below)) <= MAX_ARGUMENT_NODES
        if not (
            0 < len(below) <= 6 and small and self.products_left > 0 and height(expr) <= MAX_HEIGHT
        ):
            return expr
        top, bottom = _cancel(*map(self.expand, Add(*fractions).as_numer_denom()))
        return expr - Add(*fractions) + self.times(top, 1 / bottom)

    def times(self, left: Expr, right: Expr) -> Expr:
        lefts, rights = Add.make_args(left), Add.make_args(right)
        nodes = len(lefts) * size(right) + len(rights) * size(left)
        if len(lefts) * len(rights) > self.products_left or nodes > MAX_NODES:
            return left * right
        self.products_left -= max(len(lefts) * len(rights), nodes // 12)
        products = (one * other for one in lefts for other in rights)
        return Add(*[self.expand(term) if _unfinished(term) else term for term in products])

    def _expand(self, expr: Expr) -> Expr:
        if expr.is_Add:
            return Add(*map(self.expand, expr.args))
        if expr.is_Mul:
            sums, others = sp.sift(map(self.expand, expr.args), lambda f: f.is_Add, binary=True)
            return reduce(self.times, sums or [S.One], Mul(*others))
        wide = any(len(p.args) > MAX_TERMS_INSIDE for p in expr.as_base_exp() if p.is_Add)
        if wide or height(expr) > MAX_HEIGHT:
            return expr
        if expr.is_Pow:
            return self._power(expr)
        if expr.is_Piecewise or not all(isinstance(argument, Expr) for argument in expr.args):
            return expr
        if isinstance(expr, sp.asinh) and isinstance(expr.args[0], sp.sinh):
            return self.expand(expr.args[0].args[0])
        arguments = [self._inside(argument) for argument in expr.args]
        if expr.func in _IN_SIMPLER_FUNCTIONS:
            return self.expand(_IN_SIMPLER_FUNCTIONS[expr.func](*expr.args))
        if expr.func in (sin, cos):
            sine, cosine = self._sine_and_cosine(arguments[0])
            return sine if expr.func is sin else cosine
        rule = {exp: _exponential, log: self._logarithm}.get(expr.func)
        result = rule(*arguments) if rule else factored(computed(rebuild(expr, arguments)))
        return self.expand(result) if _unfinished(result) else result

    def _inside(self, argument: Expr) -> Expr:
        """An argument is repeated in many terms, so with nesting any growth would compound."""
        reduced = self.reduce(argument)
        return reduced if size(reduced) <= max(MAX_ARGUMENT_NODES, size(argument)) else argument

    def _power(self, power: Expr) -> Expr:
        base, exponent = self.expand(power.base), self._inside(power.exp)
        if exponent.is_Float and exponent % 1 == 0:
            exponent = sp.Integer(exponent)
        if (
            base.is_number
            and not exponent.is_Integer
            and (exponent.is_number or not base.is_positive)
        ):
            return _raised(base, exponent)
        if not exponent.is_Integer or abs(exponent) > MAX_EXPONENT:
            return self._real_power(self._inside(power.base), exponent)
        if isinstance(base, cos) and exponent >= 2:
            square = 1 - sin(base.args[0]) ** 2
            return self.times(self.expand(square ** (exponent // 2)), base ** (exponent % 2))
        if not base.is_Add:
            return self.expand(_raised(base, exponent))
        if exponent > 0 and comb(exponent + len(base.args) - 1, exponent) <= MAX_POWER_TERMS:
            return self._multinomial(base.args, int(exponent))
        return _raised(sp.factor_terms(base, sign=True), exponent)

    def _multinomial(self, terms: tuple[Expr, ...], exponent: int) -> Expr:
        weights = sp.multinomial_coefficients(len(terms), exponent)
        products = (Mul(n, *map(_raised, terms, powers)) for powers, n in weights.items())
        return self.times(Add(*products), S.One)

    def _real_power(self, base: Expr, exponent: Expr) -> Expr:
        if exponent.is_number and abs(exponent) > MAX_EXPONENT:
            return sp.Pow(base, exponent, evaluate=False)
        if base.is_Add and exponent.is_Rational and exponent > 1:
            return self.times(self.expand(base ** (exponent // 1)), base ** (exponent % 1))
        result = _exponential(self.times(exponent, self._logarithm(base)))
        return self.expand(result) if _unfinished(result) else result

    def _logarithm(self, argument: Expr) -> Expr:
        """Split off the factors that are known to be positive; the others stay together."""
        if argument.is_number and not argument.is_positive:
            return log(argument, evaluate=False)
        top, bottom = map(_in_factors, argument.as_numer_denom())
        logs, together = [], []
        for factor in Mul.make_args(top / bottom):
            base, exponent = factor.as_base_exp()
            if factor.is_Rational:
                logs.append(_log_of_number(abs(factor)))
                together.append(sp.sign(factor))
            elif base.is_positive or base in self.positive or not exponent.is_Integer:
                logs.append(self.times(exponent, log(base)))
            elif exponent.is_even:
                logs.append(exponent * log(computed(sp.Abs(base, evaluate=False))))
            else:
                together.append(factor)
        sign, rest = Mul(*together).as_coeff_Mul()
        base, odd = rest.as_base_exp()
        return Add(*logs, odd * log(sign * base))

    def _sine_and_cosine(self, angle: Expr) -> tuple[Expr, Expr]:
        """Both at once, by the addition formulas, in the smallest multiple of each angle."""
        parts = []
        for term in Add.make_args(angle):
            multiple, rest = term.as_coeff_Mul()
            count = abs(multiple / self.unit_angles.get(rest, multiple)) if multiple else S.One
            whole = count.is_Integer and count <= (3 if term.is_number else MAX_MULTIPLE)
            parts += [term / count] * count if whole else [term]
        if len(Add.make_args(angle)) > 6:
            parts = [angle]
        sine, cosine = sin(parts[0]), cos(parts[0])
        for part in parts[1:]:
            sine, cosine = (
                self.times(sine, cos(part)) + self.times(cosine, sin(part)),
                self.times(cosine, cos(part)) + self.times(sine, -sin(part)),
            )
        return sine, cosine


@lru_cache(maxsize=8192)
def size(expr: sp.Basic) -> int:
    return 1 + sum(map(size, expr.args))


@lru_cache(maxsize=8192)
def height(expr: sp.Basic) -> int:
    return 1 + max(map(height, expr.args), default=0)


def computed(expr: sp.Basic) -> Expr:
    """Evaluated, unless that would give a number past the limits, or none."""
    try:
        return evaluated(expr)
    except Unusable:
        return expr


def substituted(expr: Expr, changes: Mapping[Expr, Expr]) -> Expr:
    return computed(replace(expr, changes))


def factored(expr: Expr) -> Expr:
    """|u·v| as |u|·|v|, and the same for the sign and for whole powers."""
    if not isinstance(expr, sp.Abs | sp.sign):
        return expr
    powers = [
        f.args if f.is_Pow and f.exp.is_Integer else (f, 1) for f in Mul.make_args(*expr.args)
    ]
    return Mul(*[computed(expr.func(base, evaluate=False)) ** count for base, count in powers])


def denominators(term: Expr) -> list[Expr]:
    """The factors below the line of a product, leaving out those that cancel by themselves."""
    powers = [f for f in Mul.make_args(term) if f.is_Pow and isinstance(f.base, Add | cos)]
    return [1 / power for power in powers if power.exp.is_negative]


def tidy(expr: Expr) -> Expr:
    """Write exp(u·log b) as b^u again, for the eye."""

    powers = {}
    for node in expr.atoms(exp):
        logs = [factor for factor in Mul.make_args(node.exp) if isinstance(factor, log)]
        if len(logs) == 1:
            powers[node] = sp.Pow(logs[0].args[0], node.exp / logs[0], evaluate=False)
    return substituted(expr, powers) if powers else expr


def _is_circular(node: sp.Basic) -> bool:
    circular = isinstance(node, sin | cos | sp.tan | sp.cot | sp.sec | sp.csc)
    return circular and height(node) <= MAX_HEIGHT


def _unfinished(term: Expr) -> bool:
    """Whether multiplying has brought back a sum, as √u·√u does, or the square of a cosine."""
    if term.is_Add:
        return any(map(_unfinished, term.args))
    powers = (factor.as_base_exp() for factor in Mul.make_args(term))
    return any(
        exponent.is_Rational and exponent >= (1 if base.is_Add else 2)
        for base, exponent in powers
        if base.is_Add or isinstance(base, cos)
    )


def _raised(base: Expr, exponent: Expr) -> Expr:
    return evaluated(sp.Pow(base, exponent, evaluate=False))


def _exponential(exponent: Expr) -> Expr:
    return Mul(*[evaluated(exp(term, evaluate=False)) for term in Add.make_args(exponent)])


def _in_factors(expr: Expr) -> Expr:
    """Take out what the terms share, and find the square in a² + 2a + 1."""
    monomials = [term.as_coeff_Mul(rational=True)[1] for term in Add.make_args(expr)]
    powers = [factor.as_base_exp() for term in monomials for factor in Mul.make_args(term)]
    small = all(base == 1 or (base.is_Symbol and n in (1, 2, 3, 4)) for base, n in powers)
    return sp.factor_terms(sp.sqf(expr) if small and 2 < len(powers) < 9 and expr.is_Add else expr)


def _log_of_number(number: sp.Rational) -> Expr:
    primes = sp.factorrat(number, limit=100) if max(number.p, number.q) < 10**30 else {number: 1}
    return Add(*[count * log(prime) for prime, count in primes.items()])


def _cancel(top: Expr, bottom: Expr) -> tuple[Expr, Expr]:
    if top == 0 or not bottom.is_Add or (top + bottom).has(sp.Piecewise):
        return top, bottom
    _, (p, q) = sp.sring([top, bottom], expand=False)
    # The cost of a greatest common divisor follows the size of the dense polynomial.
    if prod(max(pair) + 1 for pair in zip(p.degrees(), q.degrees(), strict=True)) > (
        MAX_FRACTION_TERMS
    ):
        return top, bottom
    p, q = p.cancel(q)
    return p.as_expr(), q.as_expr()
