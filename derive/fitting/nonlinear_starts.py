"""Plausible parameters, at scales read from the data and from the formula's own tree.

The walk goes down the tree telling each part what to aim for:

- a function's argument changes by about 1 between two rows, near each other or far apart;
- a wave's argument turns at a frequency that the residuals hold;
- the terms of a sum are about as large as each other;
- a constant added to the data moves their zero to a row, likeliest one that is badly fitted.

Every quantity is a column, with one entry for each draw.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from derive.fitting.evaluate import lambdified
from derive.fitting.nonlinear_shape import WAVES, Shape
from solvers.double import Array
from solvers.nonlinear_problem import NonlinearProblem

# Each draw looks at the data in four places.
ANCHOR, PARTNER, LOWEST, HIGHEST = range(4)


@dataclass(frozen=True)
class Aim:
    """A part's value at one place, less its value at another if named, should be `size`."""

    size: Array
    at: int = PARTNER
    since: int | None = None
    centre: Array | float = 0.0  # the value to take at the anchor, given a constant to do so

    def measure(self, values: Array) -> Array:
        return values[:, [self.at]] - (0 if self.since is None else values[:, [self.since]])


class Draws:
    """`count` sets of parameters in the making."""

    def __init__(
        self,
        shape: Shape,
        problem: NonlinearProblem,
        residuals: Array,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        self.shape, self.problem, self.residuals = shape, problem, residuals
        self.count, self.rng = count, rng
        self.solved = {shape.parameters[j] for j in problem.solved}
        self.values = dict.fromkeys(self.solved, np.ones((count, 1)))
        self.levels = [np.unique(x) for x in problem.inputs]

    def complete(self, given: Mapping[int, float]) -> Array:
        """Draw whatever is not given."""
        for j, value in given.items():
            self.values[self.shape.parameters[j]] = np.full((self.count, 1), value)
        with np.errstate(all="ignore"):
            for term in filter(self.pending, sp.Add.make_args(self.shape.expression)):
                rows = self.look_elsewhere()
                size = self.either(self.problem.y[rows], self.residuals[rows], 0.7)
                self.draw(term, None if term.free_symbols & self.solved else Aim(size, ANCHOR))
        self.loosely(sp.Tuple(*self.shape.parameters))
        return np.hstack([self.values[parameter] for parameter in self.shape.parameters])

    def draw(self, node: sp.Basic, aim: Aim | None) -> None:
        """Choose the node's parameters. With no aim, a linear parameter will scale the node."""
        if not self.pending(node):
            return
        if not self.shape.varies(node):
            self.solve(node, self.about_one() if aim is None else aim.size)
        elif node.is_Add:
            self.draw_sum(node.args, aim)
        elif node.is_Mul:
            self.draw_product(node.args, aim)
        elif node.is_Pow and not self.shape.varies(node.exp):
            self.draw_power(node.base, node.exp, aim)
        elif node.is_Pow or isinstance(node, sp.exp):
            self.draw_exponential(*node.as_base_exp(), aim)
        else:
            self.draw_call(node, aim)

    def draw_sum(self, terms: tuple[sp.Expr, ...], aim: Aim | None) -> None:
        constants = [t for t in terms if self.pending(t) and not self.shape.varies(t)]
        # Sums of squares are drawn from the inside out, so that the width follows the centre.
        varying = sorted(set(terms) - {*constants}, key=lambda t: (-t.count(sp.Add), str(t)))
        for term in filter(self.pending, varying):
            sized = [t for t in terms if not self.pending(t) and not t.free_symbols & self.solved]
            if term.free_symbols & self.solved:
                self.draw(term, None)
            elif sized and (aim is None or aim.since is None):
                size = self.value(sp.Add(*sized))[:, [PARTNER]]
                self.draw(term, Aim(size * self.spread(0.7) * self.sign(0.75)))
            else:
                self.draw(term, aim)
        for constant in filter(self.pending, constants):
            rest = sp.Add(*(term for term in terms if not self.pending(term)))
            self.solve(constant, self.shift(rest, aim))

    def shift(self, rest: sp.Expr, aim: Aim | None) -> Array:
        """A constant to add to `rest`."""
        if aim is not None and aim.at == HIGHEST:
            phase = self.uniform(-np.pi, np.pi) * self.unit_of(aim)
            return phase - self.value(rest)[:, [ANCHOR]]
        if self.anchored and not rest.is_nonnegative:
            self.look_elsewhere()
        values = self.value(rest)
        alike = values[:, [PARTNER]] * self.spread(0.5)
        if rest.is_nonnegative:
            return self.either(alike, -values[:, [ANCHOR]], 0.75)
        self.anchored = True
        low, high = np.fmin.reduce(values, 1)[:, None], np.fmax.reduce(values, 1)[:, None]
        beyond = (high - low) * 10 ** self.uniform(-2.5, 1)
        outside = self.either(self.either(beyond - low, -high - beyond, 0.6), alike, 0.7)
        inside = self.either(values[:, [ANCHOR]], values[:, :2].mean(1, keepdims=True), 0.8)
        return self.either((aim.centre if aim else 0) - inside, outside, 0.7)

    @staticmethod
    def unit_of(aim: Aim) -> Array | float:
        """One radian, in the units of a wave's argument once its factors are divided out."""
        return aim.centre

    def draw_product(self, factors: tuple[sp.Expr, ...], aim: Aim | None) -> None:
        """One factor meets the aim: a constant if there is one. The others are drawn freely."""
        if any(factor.free_symbols & self.solved for factor in factors):
            aim = None
        waiting = sorted(
            filter(self.pending, factors),
            key=lambda f: (not self.shape.varies(f), not f.is_Function),
        )
        if aim is not None and aim.at == HIGHEST:  # a frequency comes before its phase
            waiting.sort(key=self.shape.varies)
            for factor in waiting[:-1]:
                self.guess_scale(factor, waiting[-1], factors, aim)
        for k, factor in enumerate(waiting):
            later = set().union(*map(self.pending, waiting[k + 1 :])) - self.pending(factor)
            if aim is None or later or not self.pending(factor):
                self.draw(factor, None)
                continue
            others = self.value(sp.Mul(*(f for f in factors if not self.pending(f))))
            by = others[:, [aim.at]] if self.shape.varies(factor) else aim.measure(others)
            self.draw(factor, replace(aim, size=aim.size / by, centre=aim.centre / by))

    def guess_scale(
        self, factor: sp.Expr, last: sp.Expr, factors: tuple[sp.Expr, ...], aim: Aim
    ) -> None:
        """Set the ω of ω·(x − x₀), which does not depend on x₀."""
        if self.pending(factor) and not self.shape.varies(factor):
            others = sp.Mul(*(f for f in factors if f != factor))
            stand_ins = dict.fromkeys(self.pending(others), sp.S.One)
            self.solve(factor, aim.size / aim.measure(self.value(others.xreplace(stand_ins))))

    def draw_power(self, base: sp.Expr, exponent: sp.Expr, aim: Aim | None) -> None:
        self.loosely(exponent)
        if aim is not None:
            root = abs(aim.size) ** (1 / self.value(exponent)[:, :1])
            aim = Aim(root * np.sign(aim.size) if exponent.is_odd else root, aim.at, aim.since)
        self.draw(base, aim)

    def draw_exponential(self, base: sp.Expr, exponent: sp.Expr, aim: Aim | None) -> None:
        level = np.log(abs(aim.size)) if aim is not None and aim.since is None else 0.0
        factors = (*sp.Mul.make_args(exponent), sp.log(base))
        self.draw_product(factors, replace(self.bend(), centre=level))

    def draw_call(self, node: sp.Basic, aim: Aim | None) -> None:
        if isinstance(node, Relational):
            self.draw(node.lhs - node.rhs, None)
        elif isinstance(node, sp.Piecewise):
            for branch, condition in node.args:
                self.draw(condition, None)
                self.draw(branch, aim)
        elif isinstance(node, sp.Max | sp.Min):
            first = max(node.args, key=self.shape.varies)
            self.draw(first, aim)
            for other in node.args:
                self.draw(other - first, None)
        elif isinstance(node, WAVES):
            self.draw(node.args[0], self.wave(node.args[0]))
        else:
            for argument in node.args:
                scaleless = isinstance(node, sp.Abs | sp.sign | sp.log)
                self.draw(
                    argument,
                    aim if isinstance(node, sp.Abs) else None if scaleless else self.bend(),
                )

    def bend(self) -> Aim:
        return Aim(10 ** self.uniform(-1, 0.6) * self.sign(0.5), PARTNER, ANCHOR)

    def wave(self, argument: sp.Expr) -> Aim:
        k = next((k for k, x in enumerate(self.shape.variables) if argument.has(x)), 0)
        cycles, power = spectrum(self.problem.inputs[k], self.residuals)
        strong = self.rng.choice(cycles, (self.count, 1), p=_odds(power**3))
        any_at_all = np.exp(self.uniform(np.log(0.1), np.log(cycles[-1])))
        turns = self.either(strong + self.uniform(-0.1, 0.1), any_at_all, 0.6)
        return Aim(2 * np.pi * turns, HIGHEST, LOWEST, centre=1.0)

    def solve(self, node: sp.Expr, value: Array) -> None:
        """Make a constant equal `value`, by undoing its operations down to one parameter."""
        if not (pending := self.pending(node)):
            return
        self.loosely(sp.Tuple(*sorted(pending, key=self.shape.parameters.index)[:-1]))
        parts = [part for part in node.args if self.pending(part)]
        if node.is_Symbol:
            self.values[node] = value
        elif len(parts) == 1 and (inner := self.undo(node, parts[0], value)) is not None:
            self.solve(parts[0], inner)
        else:
            (last,) = self.pending(node)
            self.values[last] = self.either(abs(value) ** self.sign(0.5), self.about_one(), 0.5)

    def undo(self, node: sp.Expr, part: sp.Expr, value: Array) -> Array | None:
        if node.is_Add or node.is_Mul:
            others = self.value(node.func(*(arg for arg in node.args if arg != part)))[:, :1]
            return value - others if node.is_Add else value / others
        if node.is_Pow and part == node.base:
            root = abs(value) ** (1 / self.value(node.exp)[:, :1])
            return root * np.sign(value) if node.exp.is_odd else root
        if node.is_Pow or isinstance(node, sp.exp):
            return np.log(abs(value)) / np.log(self.value(node.as_base_exp()[0])[:, :1])
        if isinstance(node, sp.log):
            return np.exp(value)
        return abs(value) if isinstance(node, sp.Abs) else None

    def loosely(self, node: sp.Basic) -> None:
        """Pure numbers, such as exponents, are about 1."""
        for parameter in sorted(self.pending(node), key=self.shape.parameters.index):
            self.values[parameter] = self.about_one()

    def look_elsewhere(self) -> Array:
        """Pick each draw's anchor row, and a partner anywhere from next to it to far away."""
        odds = (_odds(self.residuals**2) + 1 / self.problem.n_rows) / 2
        rows = self.rng.choice(self.problem.n_rows, (self.count, 1), p=odds)
        self.places, self.anchored = [], False
        for x, levels in zip(self.problem.inputs, self.levels, strict=True):
            rank, last = np.searchsorted(levels, x[rows]), len(levels) - 1
            jump = (len(levels) ** np.sqrt(self.uniform(0, 1)) * self.sign(0.5)).astype(int)
            jump = np.where((rank + jump < 0) | (rank + jump > last), -jump, jump)
            ranks = [rank, np.clip(rank + jump, 0, last), 0 * rank, 0 * rank + last]
            self.places.append(levels[np.hstack(ranks)])
        return rows

    def pending(self, node: sp.Basic) -> set[sp.Symbol]:
        return {*node.free_symbols} - {*self.shape.variables} - self.values.keys()

    def value(self, node: sp.Expr) -> Array:
        """The node at each of the four places."""
        known = [p for p in self.shape.parameters if p in node.free_symbols]
        function = lambdified((node,), (*self.shape.variables, *known))
        (values,) = function(*self.places, *(self.values[p] for p in known))
        return np.broadcast_to(values, (self.count, 4))

    def uniform(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, (self.count, 1))

    def either(self, first: Array | float, second: Array | float, chance: float) -> Array:
        return np.where(self.uniform(0, 1) < chance, first, second)

    def sign(self, positive: float) -> Array:
        return self.either(1.0, -1.0, positive)

    def spread(self, decades: float) -> Array:
        return 10 ** self.rng.normal(0, decades, (self.count, 1))

    def about_one(self) -> Array:
        return 1.5 * self.spread(0.45) * self.sign(0.75)


def spectrum(x: Array, values: Array) -> tuple[Array, Array]:
    """Numbers of cycles across x, up to the most that its spacing can show, and their strength."""
    levels = np.unique(x)
    if len(levels) < 3:
        return np.array([0.25]), np.array([1.0])
    span = levels[-1] - levels[0]
    most = min(span / np.quantile(np.diff(levels), 0.25) / 2, 2 * len(levels))
    cells = 2 ** int(np.ceil(np.log2(6 * most + 2)))
    nearest = np.rint((x - levels[0]) / span * cells).astype(int)
    strength = abs(np.fft.rfft(np.bincount(nearest, values - values.mean()), 4 * cells))
    quarters = np.arange(1, int(4 * most) + 1)
    return quarters / 4, (strength[quarters] / (strength.max() or 1)) ** 2


def _odds(weights: Array) -> Array:
    weights = np.nan_to_num(weights / weights.max(), posinf=0) + 1e-12
    return weights / weights.sum()  # type: ignore[no-any-return]
