"""A seeded sample for a formula that has no data yet.

The formula's own numbers suggest where its variables should lie. Many parameter values are then
tried at once, and the one kept gives a curve that fills its frame and that every parameter shapes.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import sympy as sp
from numpy.random import Generator

from derive.algebra.verdict.linearity import check
from derive.data.examples import spread
from derive.data.table import Column, Floats, Table
from derive.errors import InputError
from derive.fitting.evaluate import lambdified
from derive.formula.model import Model
from derive.messages import say

NOISE = 0.15  # of the curve's standard deviation
FALLBACK_RANGES = ((0.5, 10.0), (0.02, 0.98), (-10.0, -0.5), (-1.0, 1.0), (10.0, 1e3), (1e3, 1e6))

Range = tuple[float, float]


@lru_cache(maxsize=32)
def sample_table(model: Model) -> Table:
    """Synthetic rows that follow the model, under the headers that it reads."""
    rng = np.random.default_rng(0)
    best = None
    with np.errstate(all="ignore"):  # trial values stray outside the domain, and are passed over
        for columns in _layouts(model, rng):
            table = _complete(model, Table(columns), rng)
            if table is not None and _fills_frame(model, table):
                return table
            best = table if best is None else best
    if best is None:
        raise InputError(say("No sample was found where this model is defined: load data for it."))
    return best


def _fills_frame(model: Model, table: Table) -> bool:
    """False for a curve that is flat but for a spike."""
    y = table.numbers(model.source(model.target).column)
    return len(model.variables) != 1 or bool(y.std() > 0.17 * np.ptp(y))


def _size(model: Model) -> int:
    return max(40 if len(model.variables) < 2 else 60, 4 * len(model.parameters))


def _layouts(model: Model, rng: Generator) -> Iterator[dict[str, Column]]:
    """Candidate values for the input columns, the likeliest first, with rows to spare."""
    n = 4 * _size(model)
    sources = {variable: model.source(variable) for variable in model.variables}
    levels: dict[str, list[str]] = {}
    for source in sources.values():
        if source.equals is not None:
            levels.setdefault(source.column, []).append(source.equals)
    categories = {
        column: rng.permutation(np.resize(np.array([*names, "other"], dtype=object), n))
        for column, names in levels.items()
    }
    ranges = {s.column: _ranges(model, v) for v, s in sources.items() if s.equals is None}
    for attempt in range(max(map(len, ranges.values()), default=1)):
        drawn = [_round(spread(rng, *r[attempt], n)) for r in ranges.values()]
        shuffled = [*drawn[:1], *map(rng.permutation, drawn[1:])]
        yield categories | dict(zip(ranges, shuffled, strict=True))


def _ranges(model: Model, variable: sp.Symbol) -> list[Range]:
    lines = list(_inner_lines(model.expression, variable))
    landmarks = [-shift / slope for slope, shift in lines if shift]
    reach = 8 / max((abs(slope) for slope, _ in lines), default=0.8)
    if not landmarks:
        low = -reach / 2 if _bends_at_zero(model.expression, variable) else reach / 20
        return [(low, low + 0.95 * reach), (reach / 400, reach / 8), *FALLBACK_RANGES]
    low, high = min(landmarks), max(landmarks)
    margin = (high - low) / 2 or (abs(low) if abs(low) < 1000 else reach)
    return [(low - 0.95 * margin, high + margin), (high, high + reach), *FALLBACK_RANGES]


def _inner_lines(expression: sp.Expr, variable: sp.Symbol) -> Iterator[tuple[float, float]]:
    """Slope and shift of each k·x + c that a function, a power or a comparison acts on."""
    for node in expression.atoms(sp.Function, sp.Pow, sp.Rel, sp.Max, sp.Min):
        compares = isinstance(node, sp.Rel | sp.Max | sp.Min)
        for inner in [node.args[0] - node.args[1]] if compares else node.args:
            if isinstance(inner, sp.Expr) and inner.free_symbols == {variable}:
                shift, rest = inner.as_independent(variable, as_Add=True)
                slope, rest = rest.as_independent(variable, as_Add=False)
                if rest == variable and 1e-100 < abs(float(slope)) < 1e100:
                    yield float(slope), float(shift)


def _bends_at_zero(expression: sp.Expr, variable: sp.Symbol) -> bool:
    bends = expression.atoms(sp.Rel, sp.Max, sp.Min, sp.Abs, sp.sign)
    return any(variable in bend.args and set(bend.args) <= {variable, sp.S.Zero} for bend in bends)


def _complete(model: Model, inputs: Table, rng: Generator) -> Table | None:
    """Keep rows where the model is defined and add the target, if enough such rows exist."""
    n = _size(model)
    values = [inputs.numbers(s.column, s.equals) for s in map(model.source, model.variables)]
    thetas = _trial_parameters(model, values, rng)
    rows = _usable_rows(_evaluate(model, thetas, values, len(inputs) or 4 * n))
    if len(rows) < n:
        return None
    rows = rows[np.linspace(0, len(rows) - 1, n).round().astype(int)]
    curves, scores = _curves(model, thetas, [value[rows] for value in values], rng)
    targets = _solve_left_side(model, _noisy(curves, rng))
    scores = np.nan_to_num(scores + 4 * np.log(targets.std(1) / np.ptp(targets, 1)), nan=-np.inf)
    if scores.max() < -1e9:
        return None
    columns = {header: column[rows] for header, column in inputs.columns.items()}
    columns[model.source(model.target).column] = _round(targets[scores.argmax()])
    for column in columns.values():
        column.setflags(write=False)  # every visitor shares these arrays
    return Table(columns, notes=(say("Synthetic data, drawn from this formula."),))


def _noisy(curves: Floats, rng: Generator) -> Floats:
    """Scatter around each curve. A positive one stays positive, so that its log can be fitted."""
    scale = curves.std(1, keepdims=True)
    noise = NOISE * np.where(scale > 1e-9 * abs(curves).max(1, keepdims=True), scale, 1)
    noise = np.where((curves > 0).all(1, keepdims=True), np.minimum(noise, curves / 4), noise)
    return np.asarray(curves + noise * np.clip(rng.normal(size=curves.shape[1]), -3, 3))


def _is_linear(model: Model) -> list[bool]:
    return [parameter in check(model).linear_parameters for parameter in model.parameters]


def _trial_parameters(model: Model, values: list[Floats], rng: Generator) -> Floats:
    """A row per trial. A nonlinear parameter may be a pure number, a place, a width or a rate."""
    linear = _is_linear(model)
    plain = all(linear) and model.response == model.target
    shape = (1 if plain else max(4, min(128, 2000 // len(linear) ** 2 + 8)), len(linear))
    x = rng.choice(np.array(values or [np.ones(1)]), shape)
    width = np.where(np.ptp(x, 2) > 0, np.ptp(x, 2), 1)
    size = rng.uniform(0.5, 2.5, shape)
    guises = [size, x.min(2) + width * size / 3, width * size / 8, 4 * size / width]
    signs = rng.choice([1, -1], shape, p=[0.9, 0.1])
    return np.where(linear, 1, signs * np.choose(rng.integers(0, 4, shape), guises))


def _evaluate(model: Model, thetas: Floats, values: list[Floats], n: int) -> Floats:
    """The model's value on each of n rows, for every Θ along the last axis of `thetas`."""
    function = lambdified((model.expression,), (*model.parameters, *model.variables))
    (result,) = function(*np.moveaxis(thetas, -1, 0)[..., None], *values)
    return np.broadcast_to(result, (*thetas.shape[:-1], n))


def _usable_rows(curves: Floats) -> Column:
    """The rows where the most widely defined trial is finite and away from any pole."""
    curve = curves[np.isfinite(curves).sum(1).argmax()]
    if not np.isfinite(curve).any():
        return np.zeros(0, int)
    low, middle, high = np.quantile(curve[np.isfinite(curve)], [0.05, 0.5, 0.95])
    return np.flatnonzero(abs(curve - middle) <= (5 * (high - low) or np.finfo(float).max))


def _curves(
    model: Model, thetas: Floats, values: list[Floats], rng: Generator
) -> tuple[Floats, Floats]:
    """Each trial's curve with its linear parameters set, and how well the others show in it."""
    n, linear = _size(model), np.array(_is_linear(model))
    unit, thetas = np.eye(len(linear)), np.where(linear, 0, thetas)
    offset = _evaluate(model, thetas, values, n)
    features = _evaluate(model, thetas[:, None] + unit[linear], values, n) - offset[:, None]
    lengths = np.linalg.norm(features, axis=2, keepdims=True) + 1e-300
    X = np.nan_to_num(features / lengths, posinf=0, neginf=0).mT
    inverse = np.linalg.pinv(X, rcond=1e-12)
    sizes = np.where(offset.std(1) > 0, offset.std(1), 3)
    if model.response != model.target:  # log(y) needs a gentler curve than y does
        sizes = sizes * 0.7 ** (np.arange(len(X)) % 8)
    coefficients = (inverse @ _balanced(X, rng))[..., 0] * sizes[:, None] / lengths[..., 0]
    thetas[:, linear] = coefficients
    curves = _evaluate(model, thetas, values, n)
    moved = _evaluate(model, thetas[:, None] * (1 + 0.1 * unit[~linear]), values, n)
    change = (moved - curves[:, None]).mT
    effect = (change - X @ (inverse @ change)).std(1) / curves.std(1, keepdims=True)
    unseen, jittery = np.log(0.1 / (effect + 1e-4)), np.log(effect / 0.9 + 1e-4)
    faults = np.maximum(unseen, 0) + 3 * np.maximum(jittery, 0) + (thetas[:, ~linear] < 0)
    return curves, -np.nan_to_num(faults, nan=10).sum(1)


def _balanced(X: Floats, rng: Generator) -> Floats:
    """A curve to which each column adds something that the columns before it could not."""
    constant = np.ptp(X, 1).max(0, initial=0) < 1e-12
    order = np.argsort(~constant, kind="stable")
    Q, R = np.linalg.qr(X[..., order])
    rank = np.arange(len(order))
    signs = np.where(rank < 3, 1, rng.choice([1, -1], len(order)))
    weights = np.where(constant[order], 3, signs / np.sqrt(np.maximum(rank, 1)))
    signed = weights * np.sign(np.diagonal(R, axis1=1, axis2=2))
    return np.asarray(np.sqrt(X.shape[1]) * Q @ signed[..., None])


def _solve_left_side(model: Model, responses: Floats) -> Floats:
    """The y that gives each value of a left side such as log(y); NaN where there is none."""
    if model.response == model.target:
        return responses
    logits = np.linspace(-25, 25, 5001)
    for y in (np.exp(logits), np.sinh(logits), 1 / (1 + np.exp(-logits))):
        (left,) = lambdified((model.response,), (model.target,))(y)
        y, left = y[np.isfinite(left)], left[np.isfinite(left)]
        order = np.argsort(left)
        found = np.interp(responses, left[order], y[order], np.nan, np.nan) if len(y) else np.nan
        if np.isfinite(found).all(axis=-1 if len(y) else None).any():
            break
    return np.broadcast_to(found, responses.shape)


def _round(values: Floats) -> Floats:
    """Keep the digits that a measurement would have, without losing the smallest value."""
    step = min(np.ptp(values) / 300, abs(values[values != 0]).min(initial=np.inf) / 10)
    places = int(np.clip(np.nan_to_num(np.ceil(-np.log10(step)), posinf=2), -15, 300))
    return values.round(places)
