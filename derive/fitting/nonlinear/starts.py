"""Plausible parameters, at scales read from the data and from the formula's own tree.

A walk down the tree tells each part what to aim for:

- a function's argument changes by about 1 between two rows, near each other or far apart;
- a wave's argument turns at a frequency that the residuals hold;
- the terms of a sum are about as large as each other;
- a constant added to the data moves their zero to some row, or to just beyond them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from derive.fitting.nonlinear.draws import ANCHOR, HIGHEST, LOWEST, PARTNER, Draws
from derive.fitting.nonlinear.shape import WAVES
from solvers.exact.double import Array


@dataclass(frozen=True)
class Aim:
    """A part's value at one place, less its value at another if named, should be `size`."""

    size: Array
    at: int = PARTNER
    since: int | None = None
    centre: Array | float = 0.0  # the value to take at the anchor, given a constant to do so

    def measure(self, values: Array) -> Array:
        return values[:, [self.at]] - (0 if self.since is None else values[:, [self.since]])


def complete(draws: Draws, given: Mapping[int, float]) -> Array:
    """One Θ a row, with whatever is not given drawn."""
    parameters = draws.shape.parameters
    draws.values |= {parameters[j]: np.full((draws.count, 1), v) for j, v in given.items()}
    terms = sorted(sp.Add.make_args(draws.shape.expression), key=draws.shape.varies, reverse=True)
    with np.errstate(all="ignore"):
        for term in filter(draws.pending, terms):
            rows = draws.look_elsewhere()
            size = draws.either(draws.problem.y[rows], draws.residuals[rows], 0.7)
            _draw(draws, term, None if draws.is_scaled(term) else Aim(size, ANCHOR))
    drawn = np.hstack([draws.values.get(p, np.ones((draws.count, 1))) for p in parameters])
    return np.where(np.isfinite(drawn), drawn, 1.0)  # the rows looked at may be alike


def _draw(draws: Draws, node: sp.Basic, aim: Aim | None) -> None:
    """Choose the node's parameters. With no aim, its size is for something else to set."""
    if not draws.pending(node):
        return
    if not draws.shape.varies(node):
        draws.solve(node, draws.about_one() if aim is None else aim.size)
    elif node.is_Add:
        _draw_sum(draws, node.args, aim)
    elif node.is_Mul:
        _draw_product(draws, node.args, aim)
    elif node.is_Pow and not draws.shape.varies(node.exp):
        draws.values |= {parameter: draws.about_one() for parameter in draws.pending(node.exp)}
        _draw(draws, node.base, aim and Aim(draws.root(aim.size, node.exp), aim.at, aim.since))
    elif node.is_Pow or isinstance(node, sp.exp):
        base, exponent = node.as_base_exp()
        level = np.log(abs(aim.size)) if aim and aim.since is None else 0.0
        factors = (*sp.Mul.make_args(exponent), sp.log(base))
        _draw_product(draws, factors, replace(_bend(draws), centre=level))
    else:
        _draw_call(draws, node, aim)


def _draw_sum(draws: Draws, terms: Sequence[sp.Expr], aim: Aim | None) -> None:
    # Constants come last, and inner sums first, so that a peak's width follows its centre.
    ordered = sorted(terms, key=lambda term: (not draws.shape.varies(term), -term.count(sp.Add)))
    for term in filter(draws.pending, ordered):
        known = [other for other in terms if not draws.pending(other)]
        sized = [other for other in known if not draws.is_scaled(other)]
        if draws.is_scaled(term):
            _draw(draws, term, None)
        elif not draws.shape.varies(term):
            draws.solve(term, _shift(draws, known, aim.centre if aim else 0))
        elif sized and (aim is None or aim.since is None):
            size = draws.total(sized)[:, [PARTNER]]
            _draw(draws, term, Aim(size * draws.spread(0.7) * draws.sign(0.75)))
        else:
            _draw(draws, term, aim)


def _shift(draws: Draws, terms: Sequence[sp.Expr], centre: Array | float) -> Array:
    """A constant to add to these terms."""
    squares = all(term.is_nonnegative for term in terms)
    if draws.anchor_taken and not squares:
        draws.look_elsewhere()
    values = draws.total(terms)
    alike = values[:, [PARTNER]] * draws.spread(0.5)
    if squares:
        return draws.either(alike, -values[:, [ANCHOR]], 0.75)  # type: ignore[no-any-return]
    draws.anchor_taken = True
    low, high = np.fmin.reduce(values, 1)[:, None], np.fmax.reduce(values, 1)[:, None]
    beyond = (high - low) * 10 ** draws.uniform(-2.5, 1)
    outside = draws.either(draws.either(beyond - low, -high - beyond, 0.6), alike, 0.7)
    inside = draws.either(values[:, [ANCHOR]], values[:, :2].mean(1, keepdims=True), 0.8)
    return draws.either(centre - inside, outside, 0.7)  # type: ignore[no-any-return]


def _draw_product(draws: Draws, factors: Sequence[sp.Expr], aim: Aim | None) -> None:
    """The last factor to be drawn meets the aim: a constant, if there is one."""
    varies = draws.shape.varies
    for factor in filter(
        draws.pending, sorted(factors, key=lambda f: (not varies(f), not f.is_Function))
    ):
        last = {*draws.pending(factor)} >= {p for other in factors for p in draws.pending(other)}
        if aim is None or not last or any(map(draws.is_scaled, factors)):
            _draw(draws, factor, None)
        else:
            others = draws.product(other for other in factors if not draws.pending(other))
            by = others[:, [aim.at]] if varies(factor) else aim.measure(others)
            _draw(draws, factor, replace(aim, size=aim.size / by, centre=aim.centre / by))


def _draw_call(draws: Draws, node: sp.Basic, aim: Aim | None) -> None:
    if isinstance(node, Relational):
        _draw(draws, node.lhs - node.rhs, None)
    elif isinstance(node, sp.Piecewise):
        for branch, condition in node.args:
            _draw(draws, branch, aim)
            _draw(draws, condition, None)
    elif isinstance(node, sp.Max | sp.Min):
        first = max(node.args, key=draws.shape.varies)
        _draw(draws, first, aim)
        for other in node.args:  # each meets the first somewhere in the data
            _draw(draws, other - first, None)
    elif isinstance(node, WAVES):
        _draw(draws, node.args[0], _wave(draws, node.args[0]))
    elif isinstance(node, sp.Abs | sp.sign | sp.log):  # these have no scale of their own
        _draw(draws, node.args[0], aim if isinstance(node, sp.Abs) else None)
    else:
        for argument in node.args:
            _draw(draws, argument, _bend(draws))


def _bend(draws: Draws) -> Aim:
    return Aim(10 ** draws.uniform(-1, 0.6) * draws.sign(0.5), PARTNER, ANCHOR)


def _wave(draws: Draws, argument: sp.Expr) -> Aim:
    x = draws.problem.inputs[[*map(argument.has, draws.shape.variables)].index(True)]
    cycles, power = spectrum(x, draws.residuals)
    strong = cycles[draws.choose(power**3)] + draws.uniform(-0.1, 0.1)
    any_at_all = np.exp(draws.uniform(np.log(0.1), np.log(cycles[-1])))
    turns = draws.either(strong, any_at_all, 0.6) * draws.sign(0.8)
    return Aim(2 * np.pi * turns, HIGHEST, LOWEST)


def spectrum(x: Array, values: Array) -> tuple[Array, Array]:
    """Numbers of cycles across x, up to the most that its spacing can show, and their power."""
    levels = np.unique(x)
    if len(levels) < 3:
        return np.array([0.25]), np.array([1.0])
    span = levels[-1] - levels[0]
    most = min(span / np.quantile(np.diff(levels), 0.01) / 2, 2 * len(levels))
    cells = 2 ** int(np.ceil(np.log2(6 * most + 2)))
    nearest = np.rint((x - levels[0]) / span * cells).astype(int)
    strength = abs(np.fft.rfft(np.bincount(nearest, values - values.mean()), 4 * cells))
    quarters = np.arange(1, int(4 * most) + 1)
    return quarters / 4, (strength[quarters] / (strength.max() or 1)) ** 2
