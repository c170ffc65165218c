"""What a formula's tree says of its parameters: which go together, and what each one does."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from operator import attrgetter
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from derive.algebra.verdict.linearity import check
from derive.fitting.evaluate import lambdified
from derive.formula.model import Model
from solvers.exact.double import Array
from solvers.nonlinear.problem import Indices, NonlinearProblem

WAVES = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)


@dataclass(frozen=True)
class Wave:
    """The argument of a periodic function, and the parameters that set its pace and its phase."""

    argument: sp.Expr
    frequency: int | None
    power: float  # of that parameter in the argument: 1 for a frequency, −1 for a period
    phase: int | None
    per_phase: sp.Expr  # the angle that one unit of the phase adds


@dataclass(frozen=True)
class Shape:
    expression: sp.Expr
    parameters: tuple[sp.Symbol, ...]
    variables: tuple[sp.Symbol, ...]
    linear: Indices

    @cached_property
    def _symbols_in(self) -> Callable[[sp.Basic], set[sp.Basic]]:
        return lru_cache(maxsize=4096)(attrgetter("free_symbols"))  # SymPy walks the tree each time

    def varies(self, node: sp.Basic) -> bool:
        """Whether the node changes from row to row."""
        return not self._symbols_in(node).isdisjoint(self.variables)

    def parameters_in(self, node: sp.Basic) -> list[sp.Symbol]:
        return [*filter(self._symbols_in(node).__contains__, self.parameters)]

    def value(self, node: sp.Expr, problem: NonlinearProblem, theta: Iterable[Any]) -> Array:
        """The node on each row."""
        (values,) = lambdified((node,), self.variables + self.parameters)(*problem.inputs, *theta)
        return np.broadcast_to(values, problem.n_rows)

    def nonlinear_in(self, node: sp.Basic) -> Indices:
        symbols = self._symbols_in(node)
        return tuple(
            j for j, p in enumerate(self.parameters) if p in symbols and j not in self.linear
        )

    @cached_property
    def parts(self) -> tuple[sp.Basic, ...]:
        """Every part that involves the data and a nonlinear parameter, outermost first."""
        nodes = dict.fromkeys(sp.preorder_traversal(self.expression))
        return tuple(node for node in nodes if self.varies(node) and self.nonlinear_in(node))

    @cached_property
    def groups(self) -> tuple[Indices, ...]:
        """The nonlinear parameters of each term, and of each factor of a term."""
        terms = sp.Add.make_args(self.expression)
        factors = [factor for term in terms for factor in sp.Mul.make_args(term)]
        inner = [term for factor in factors for term in sp.Add.make_args(factor)]
        groups = {self.nonlinear_in(part) for part in (*terms, *factors, *inner)}
        return tuple(sorted(group for group in groups if group))

    @cached_property
    def twins(self) -> tuple[tuple[Indices, Indices], ...]:
        """Pairs of parts that differ only in their parameters' names, listed role for role."""
        by_form: dict[sp.Basic, set[Indices]] = {}
        amplitudes = {self.parameters[j]: sp.Symbol("amplitude") for j in self.linear}
        for part in self.parts:
            own = sorted(self.nonlinear_in(part), key=lambda j: (j not in self.locations, j))
            roles = {self.parameters[j]: sp.Symbol(f"role {k}") for k, j in enumerate(own)}
            by_form.setdefault(part.xreplace(roles | amplitudes), set()).add(tuple(own))
        pairs = {p for own in by_form.values() for p in combinations(sorted(own), 2)}
        return tuple(sorted(filter(None, map(_unshared, pairs)), key=lambda p: (-len(p[0]), p)))

    @cached_property
    def locations(self) -> frozenset[int]:
        """Parameters that shift the data, as m does in x − m: their sign is no matter of taste."""
        sums = [part.as_independent(*self.variables) for part in self.parts if part.is_Add]
        found = {
            j for shift, rest in sums if not rest.is_nonnegative for j in self.nonlinear_in(shift)
        }
        return frozenset(found | self.switches.keys())

    @cached_property
    def waves(self) -> tuple[Wave, ...]:
        arguments = dict.fromkeys(part.args[0] for part in self.parts if isinstance(part, WAVES))
        return tuple(self._wave(argument) for argument in arguments)

    def _wave(self, argument: sp.Expr) -> Wave:
        own = self.nonlinear_in(argument)
        slopes = {j: argument.diff(self.parameters[j]) for j in own}
        phases = [
            j for j in own if not self.varies(slopes[j]) and not slopes[j].has(self.parameters[j])
        ]
        powers = {j: _power(slopes[j], self.parameters[j]) for j in own if self.varies(slopes[j])}
        pace, power = next(((j, power) for j, power in powers.items() if power), (None, 1))
        phase, per_phase = next(((j, slopes[j]) for j in phases), (None, sp.S.One))
        return Wave(argument, pace, power, phase, per_phase)

    @cached_property
    def switches(self) -> dict[int, tuple[sp.Expr, ...]]:
        """For each parameter that places a jump or a kink, the expressions that are 0 there."""
        found: dict[int, tuple[sp.Expr, ...]] = {}
        for edge in (edge for part in self.parts for edge in _edges(part)):
            for j in self.nonlinear_in(edge) if self.varies(edge) else ():
                found[j] = tuple(dict.fromkeys((*found.get(j, ()), edge)))
        return found


def _power(slope: sp.Expr, parameter: sp.Symbol) -> float:
    """The k for which this is the derivative of something times the parameter to the k, or 0."""
    base, exponent = slope.as_independent(parameter, as_Add=False)[1].as_base_exp()
    return (
        1 if base == 1 else float(exponent + 1) if base == parameter and exponent.is_number else 0
    )


def _unshared(pair: tuple[Indices, Indices]) -> tuple[Indices, Indices] | None:
    """Two peaks of one width still trade their centres."""
    traded = [(a, b) for a, b in zip(*pair, strict=True) if a != b]
    first, second = tuple(a for a, _ in traded), tuple(b for _, b in traded)
    return (first, second) if {*first}.isdisjoint(second) else None


def _edges(node: sp.Basic) -> list[sp.Expr]:
    if isinstance(node, Relational):
        return [node.lhs - node.rhs]
    if isinstance(node, sp.Max | sp.Min):
        return [first - second for first, second in combinations(node.args, 2)]
    if isinstance(node, sp.floor | sp.ceiling):
        return [node.args[0] - sp.floor(node.args[0] + sp.S.Half)]
    return [node.args[0]] if isinstance(node, sp.Abs | sp.sign | sp.Heaviside) else []


@lru_cache(maxsize=64)
def shape_of(model: Model) -> Shape:
    linear = set(check(model).linear_parameters)
    indices = tuple(j for j, parameter in enumerate(model.parameters) if parameter in linear)
    return Shape(model.expression, model.parameters, model.variables, indices)
