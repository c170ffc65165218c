"""Make a model linear with new parameters.

Write it as Σ gₖ(θ)·φₖ(x). If the gₖ can vary independently, each of them can be a parameter.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, count, product

import sympy as sp
from sympy import Add, Expr, Rel, S, Symbol

from derive.algebra.rules import derivative
from derive.algebra.verdict.cases import by_cases
from derive.algebra.verdict.counterexample import defined_points
from derive.algebra.verdict.dependence import Vector, coefficients, combinations
from derive.algebra.verdict.expansion import MAX_HEIGHT, Expansion, computed, height, tidy
from derive.algebra.verdict.intervals import Interval, Point, Undefined, enclose, middle, sign_of
from derive.algebra.verdict.inversion import Plan, plan
from derive.algebra.verdict.reduction import Blocks
from derive.algebra.verdict.remarks import as_text, name_list
from derive.algebra.verdict.separation import Terms, separate
from derive.formula.model import Model, symbol
from derive.formula.text import to_text
from derive.messages import Message, say

MAX_JACOBIAN_NODES = 20_000
# A parameter that the definitions leave free takes the first of these that gives a solution.
_CHOICES = (0, 1, -1, 2**-20, 2**20)


@dataclass(frozen=True, eq=False)
class Substitution:
    """`model` is linear; `definitions` gives each of its parameters in those of `original`."""

    original: Model
    model: Model
    definitions: dict[Symbol, Expr]

    @property
    def equations(self) -> tuple[Rel, ...]:
        """The definitions of the parameters that are new."""
        new = ((name, g) for name, g in self.definitions.items() if name != g)
        return tuple(sp.Eq(name, g, evaluate=False) for name, g in new)

    @cached_property
    def jacobian(self) -> list[dict[Symbol, Expr]]:
        """Each definition's derivatives, in the parameters that it holds."""
        return [*map(_gradient, self.definitions.values())]

    @cached_property
    def plan(self) -> Plan | None:
        """The way back to the original parameters."""
        return plan(self.definitions, self.original.parameters)

    @cached_property
    def conditions(self) -> tuple[Rel, ...]:
        """What the new parameters must satisfy for real values of the old ones to exist."""
        found = self.plan.conditions() if self.plan else ()
        tests = [t for t in found if t.free_symbols and t.free_symbols <= self.definitions.keys()]
        tests = [*map(_isolate, tests)]
        for name, g in self.definitions.items():
            if g.is_nonnegative and not any(name in test.free_symbols for test in tests):
                tests.append(name > 0 if g.is_positive else name >= 0)
        return tuple(dict.fromkeys(test for test in tests if test.is_Relational))

    def solutions(self, values: Point) -> Iterator[Point]:
        """The original parameters at which the new ones take these values."""
        if self.plan is None:
            return
        # An exact zero can make 0/0 of a step on the way, as in a = b₁/cos b, where no limit does.
        tiny = max(map(abs, values.values())) / 2**120
        nudged = {name: value or tiny for name, value in values.items()}
        for known, choice in product((values, nudged), _CHOICES if self.plan.free else [0]):
            chosen = dict.fromkeys(self.plan.free, Fraction(choice))
            found = filter(self._gives, self.plan.solve({**known, **chosen}))
            if (first := next(found, None)) is not None:
                yield from chain([first], found)
                return

    def _gives(self, point: Point) -> bool:
        try:
            pairs = [(middle(enclose(g, point)), point[b]) for b, g in self.definitions.items()]
            fits = all(abs(point[name]) < 10**308 for name in self.original.parameters)
        except ArithmeticError:
            return False
        size = max(abs(value) for _, value in pairs) or 1
        return fits and all(abs(g - b) <= abs(b) / 10**15 + size / 10**50 for g, b in pairs)

    @property
    def message(self) -> Message:
        if not self.conditions:
            return say(
                "Linear after the substitution {equations}.", equations=name_list(self.equations)
            )
        return say(
            "Linear after the substitution {equations}, on condition that {conditions}.",
            equations=name_list(self.equations),
            conditions=name_list(self.conditions),
        )

    @property
    def statement(self) -> Message:
        equation = sp.Eq(self.model.response, self.model.written, evaluate=False)
        return say("The model becomes {equation}.", equation=equation)

    def __str__(self) -> str:
        return as_text(self.message)


def find_substitution(model: Model) -> Substitution | None:
    found = linearised(model, model.response, model.expression)
    return found and Substitution(model, *found)


def linearised(model: Model, response: Expr, expr: Expr) -> tuple[Model, dict[Symbol, Expr]] | None:
    """The model `response = expr` in as few new parameters as will do, and their definitions."""
    for opened in (False, True) if height(expr) <= MAX_HEIGHT else ():
        terms = _separated(expr, model, opened)
        for form in sorted([terms, _by_feature(terms)] if terms else [], key=_count):
            if _independent([g for g in form if g != 1], model.parameters):
                return _rename(model, response, form)
    return None


def _count(terms: Terms) -> int:
    return len(terms.keys() - {S.One})


def _separated(expr: Expr, model: Model, opened: bool) -> Terms | None:
    """Σ g(θ)·φ(x), if it comes apart. Unless `opened`, only parts that mix the two are expanded."""
    parameters, variables = frozenset(model.parameters), frozenset(model.variables)
    parts = []
    for g, phi in separate(expr, parameters).items():
        if opened:
            parts.append(_expanded(g * phi, variables))
        elif g.free_symbols & variables:
            inner, outer = Blocks(), Blocks()
            closed = outer.close(inner.close(g, parameters), {*variables, *inner.symbols.values()})
            positive = variables | {*inner.symbols.values()}
            parts.append(inner.open(outer.open(_expanded(closed, positive))) * phi)
        else:
            parts.append(g * phi)
        if any(key.free_symbols & variables for key in separate(parts[-1], parameters)):
            return None
    return {g: phi for g, phi in separate(Add(*parts), parameters).items() if phi != 0}


def _expanded(expr: Expr, variables: frozenset[Symbol]) -> Expr:
    if expr.has(sp.Piecewise):
        return tidy(by_cases(expr) or expr)
    expansion = Expansion(expr)
    # log(a·x) becomes log a + log x: the new model then asks for positive x by itself.
    expansion.positive |= variables
    return tidy(expansion.expand(expr))


def _by_feature(terms: Terms) -> Terms:
    """Collect what multiplies each feature, then merge the features whose g are dependent."""
    columns: dict[Expr, Vector] = defaultdict(dict)
    for g, phi in terms.items():
        for feature, weight in coefficients(phi).items() if g != 1 else ():
            columns[feature][g] = weight
    features, vectors = [*columns], [*columns.values()]
    for k, weights in (dependent := combinations(vectors)).items():
        for j, weight in weights.items():
            features[j] += weight * features[k]
    merged = {S.One: terms.get(S.One, S.Zero)}
    for k, vector in enumerate(vectors):
        if k not in dependent:
            scale = next(iter(vector.values())) if len(vector) == 1 else S.One
            merged[Add(*[g * weight / scale for g, weight in vector.items()])] = scale * features[k]
    return merged


def _independent(functions: Sequence[Expr], parameters: Sequence[Symbol]) -> bool:
    """Whether their Jacobian has full rank somewhere."""
    lone = {g for g in functions if g.is_Symbol}
    rows = [(g, g.free_symbols - lone) for g in functions if not g.is_Symbol]
    work = sum(len(names) * sp.count_ops(g) for g, names in rows)
    if not 0 < len(functions) <= len(parameters) or work > MAX_JACOBIAN_NODES:
        return False
    jacobian = [{k: e for k, e in _gradient(g).items() if k in names} for g, names in rows]
    for point in defined_points(sp.Tuple(*[g for g, _ in rows]), 40):
        try:
            if _full_rank([{k: enclose(e, point) for k, e in row.items()} for row in jacobian]):
                return True
        except Undefined:
            continue
    return False


def _gradient(g: Expr) -> dict[Symbol, Expr]:
    return {name: computed(derivative(g, name)) for name in g.free_symbols}


def _full_rank(rows: list[dict[Symbol, Interval]]) -> bool:
    """Gaussian elimination, on pivots that are certainly not zero."""
    while rows:
        row = rows.pop()
        pivot = min((name for name in row if sign_of(row[name])), key=str, default=None)
        if pivot is None:
            return False
        for other in (other for other in rows if pivot in other):
            weight = other[pivot] / row[pivot]
            other.update({name: other.get(name, 0) - weight * row[name] for name in row})
            del other[pivot]
    return True


def _rename(model: Model, response: Expr, terms: Terms) -> tuple[Model, dict[Symbol, Expr]]:
    place = {name: k for k, name in enumerate(model.parameters)}
    functions = sorted(
        terms.keys() - {S.One},
        key=lambda g: (sorted(place[name] for name in g.free_symbols), str(g)),
    )
    fresh = _fresh_names(model)
    definitions = {g if g.is_Symbol else next(fresh): g for g in functions}
    pieces = [_term(name, terms[g]) for name, g in definitions.items()]
    offset = [terms[S.One]] if terms.get(S.One, 0) != 0 else []
    written = Add(*pieces, *offset, evaluate=False)
    linear = replace(
        model,
        text=f"{to_text(response)} = {to_text(written)}",
        expression=computed(written),
        written=written,
        response=response,
        parameters=tuple(definitions),
        notes=(),
        given=replace(model.given, variables=None, parameters=tuple(map(str, definitions))),
    )
    return linear, definitions


def _term(name: Symbol, feature: Expr) -> Expr:
    number, rest = feature.as_coeff_Mul()
    return sp.Mul(*[f for f in (number, name, *sp.Mul.make_args(rest)) if f != 1], evaluate=False)


def _fresh_names(model: Model) -> Iterator[Symbol]:
    """b1, b2 and so on, or another letter if the model has a b."""
    taken = {name.name for name in (*model.parameters, *model.variables, model.target)}
    stems = {name.rstrip("0123456789_") for name in taken}
    letter = next((letter for letter in "bcdkuvw" if letter not in stems), "b")
    return (symbol(f"{letter}{k}") for k in count(1) if f"{letter}{k}" not in taken)


def _isolate(test: Rel) -> Rel:
    """Write 2·b − 6 ≥ 0 as b ≥ 3."""
    name, *others = test.free_symbols
    left = computed(test.lhs)
    terms = separate(left - test.rhs, {name})
    if others or terms.keys() - {S.One} != {name}:
        return test.func(left, test.rhs, evaluate=False)
    compare = test.func if terms[name] > 0 else test.reversed.func
    return compare(name, -terms.get(S.One, 0) / terms[name])
