"""Look for three evenly spaced values of Θ at which a model's values are not evenly spaced.

Finding them proves that the model is not linear. Finding none proves nothing.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, pairwise
from random import Random

import sympy as sp
from sympy import Add, Expr, Symbol

from derive.algebra.rewriting import names
from derive.algebra.rules import derivative
from derive.algebra.verdict.expansion import computed, size
from derive.algebra.verdict.intervals import BITS, Point, Undefined, enclose, middle, roots, sign_of
from derive.algebra.verdict.separation import separate
from derive.formula.model import Model

# In nodes evaluated, so that the same formula always gets the same verdict.
MAX_WORK = 60_000
MAX_TRIALS = 1000
GLANCE = 8
_SCAN_COST = 150


def bends(model: Model, part: Expr, effort: float = 0, along: Symbol | None = None) -> bool:
    """Whether a part of the model is found to bend, where the terms that share its names exist.

    The search is a glance, or as much of a long one as `effort`, from 0 to 1, asks for.
    All its parameters move, unless `along` names one: the part is then judged alone.
    """
    moved = [along] if along else [name for name in model.parameters if name in names(part)]
    walk = _Walk(part, effort)
    for trial in range(GLANCE + int(effort * MAX_TRIALS)):
        step = {name: walk.step(name, trial) for name in moved}
        try:
            if _bends_at(part, walk.point, step, BITS if trial % 4 < 3 else 8 * BITS):
                enclose(part if along else walk.include(_neighbours(model, part)), walk.point)
                return True
            walk.wander(trial)
        except Undefined as fault:
            walk.escape(fault.node)
        if walk.spend(walk.size * 3):
            break
    return False


def defined_points(expr: sp.Basic, count: int) -> Iterator[Point]:
    """Varied points at which every part of the tuple `expr` has a value."""
    walk = _Walk(expr, 0.2)
    for trial in range(count):
        try:
            enclose(Add(*expr, evaluate=False), walk.point)
            yield walk.point
            walk.wander(trial)
        except Undefined as fault:
            walk.escape(fault.node)
        if walk.spend(walk.size):
            break


def _neighbours(model: Model, part: Expr) -> Expr:
    terms = Add.make_args(model.expression)
    return Add(*[t for t in terms if not names(part).isdisjoint(names(t))], evaluate=False)


def _bends_at(expr: Expr, point: Point, step: Point, bits: int) -> bool:
    centre = enclose(expr, point, bits)
    try:
        ends = [
            enclose(expr, {**point, **{p: point[p] + side * h for p, h in step.items()}}, bits)
            for side in (-1, 1)
        ]
    except Undefined:
        return False
    return bool(sign_of(ends[0] - 2 * centre + ends[1]))


class _Walk:
    """A seeded walk that keeps coming back to thresholds, kinks and the borders of the domain."""

    def __init__(self, expr: sp.Basic, effort: float) -> None:
        self.expr, self.random, self.work = expr, Random(0), 0
        self.size = size(expr)
        self.limit = 3 * GLANCE * self.size + effort * MAX_WORK
        self.names = _in_order(expr)
        self.point: dict[Symbol, Fraction] = {}
        self.include(expr)
        self.room: dict[Symbol, Fraction] = {}  # how far a name stands from the edge it is near
        self.edges: list[Expr] | None = None
        self.found: dict[tuple[object, ...], list[Fraction]] = {}

    def include(self, expr: Expr) -> Expr:
        """Give a value to each name of `expr` that has none yet."""
        self.point |= {k: self._uniform(0.2, 0.9) for k in _in_order(expr) if k not in self.point}
        return expr

    def spend(self, work: int) -> bool:
        self.work += work
        return self.work > self.limit

    def step(self, name: Symbol, trial: int) -> Fraction:
        """A step that stays on this side of the nearest edge, or else one that crosses it."""
        room = self.room.get(name, abs(self.point[name]) or 1)
        far = trial % 2 or (trial > GLANCE and self.random.random() < 0.3)
        if far and trial > GLANCE and self.random.random() < 0.3:
            room = max(room, abs(self.point[name]), Fraction(1)) * self.random.choice([1, 1, 2**20])
        return room * (self._uniform(2, 6) if far else self._uniform(0.05, 0.2))

    def wander(self, trial: int) -> None:
        if trial == 0 or not self.names:
            return
        if self.edges is None:
            self.edges = _edges(self.expr)
        if self.edges and self.random.random() < 0.7:
            self._approach(self.random.choice(self.edges))
        else:
            self._jump(self.random.choice(self.names))

    def escape(self, node: Expr) -> None:
        """Move one of the names that leave `node` undefined."""
        edges = _edges(node)
        if edges and self.random.random() < 0.8:
            self._approach(self.random.choice(edges))
        elif suspects := _in_order(node) or self.names:
            self._jump(self.random.choice(suspects))

    def _jump(self, name: Symbol) -> None:
        scale = Fraction(2) ** self.random.choice([0, 1, 2, 3, 5, 10, 30, -10, -40])
        value = self._uniform(-1, 1) * scale
        self.point[name] = Fraction(round(value)) if self.random.random() < 0.3 else value
        self.room.pop(name, None)

    def _approach(self, edge: Expr) -> None:
        name = self.random.choice(_in_order(edge))
        key = (edge, name, *[self.point[other] for other in _in_order(edge) if other != name])
        if key not in self.found:
            self.found[key] = self._zeros(edge, name)
        if not self.found[key]:
            return self._jump(name)
        zero = self.random.choice(self.found[key])
        scale = self.random.choice([abs(zero) or Fraction(1), Fraction(1)])
        room = scale * self._uniform(0.3, 1) / 2 ** self.random.choice([0, 0, 4, 16, 50, 100])
        self.point[name] = zero + self.random.choice([-1, -1, 1, 1, 0]) * room
        self.room[name] = room
        return None

    def _zeros(self, edge: Expr, name: Symbol) -> list[Fraction]:
        terms = separate(edge, {name})
        if terms.keys() <= {name, sp.S.One}:
            zero = -terms.get(1, 0) / terms[name]
            if zero.is_Rational:
                return [Fraction(zero.p, zero.q)]
            try:
                return [middle(enclose(zero, self.point, 8 * BITS))]
            except ArithmeticError:
                return []
        self.spend(_SCAN_COST * size(edge))
        return [] if self.spend(0) else list(islice(roots(edge, name, self.point), 2))

    def _uniform(self, low: float, high: float) -> Fraction:
        return Fraction(round(self.random.uniform(low, high) * 2**20), 2**20)


def _edges(expr: sp.Basic) -> list[Expr]:
    """Expressions at whose zeros the model may change its form or leave its domain."""
    edges = []
    for node in sp.preorder_traversal(expr):
        if node.is_Relational or isinstance(node, sp.Max | sp.Min):
            edges += [left - right for left, right in pairwise(node.args)]
        elif isinstance(node, sp.floor | sp.ceiling | sp.asin | sp.acos | sp.acosh | sp.atanh):
            edges += [node.args[0], node.args[0] - 1]
        elif node.is_Pow or (isinstance(node, sp.Function) and not node.is_Piecewise):
            edges.append(node.args[0])
    edges = [edge for edge in dict.fromkeys(edges) if edge.free_symbols]
    # A narrow window lies around a turning point, which no change of sign gives away.
    curved = [e for e in edges[:20] if e.is_Add and len(e.free_symbols) == 1 and size(e) < 30]
    slopes = [computed(derivative(edge, *edge.free_symbols)) for edge in curved]
    return edges + [slope for slope in slopes if slope.free_symbols]


def _in_order(expr: sp.Basic) -> list[Symbol]:
    return sorted(names(expr), key=lambda name: name.name)
