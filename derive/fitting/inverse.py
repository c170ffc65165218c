"""From a transformed left side, such as log(y), back to the target's own units."""

from collections.abc import Callable

import numpy as np
from sympy import Add, Expr, Mul, Symbol

from derive.data.table import Floats
from derive.fitting.evaluate import lambdified
from derive.formula.model import Model

Undo = Callable[[Floats], Floats]

INVERSES: dict[str, Undo] = {
    "log": np.exp,
    "exp": lambda v: np.log(np.maximum(v, 0)),
    "sin": np.arcsin,
    "cos": np.arccos,
    "tan": np.arctan,
    "asin": lambda v: np.sin(np.clip(v, -np.pi / 2, np.pi / 2)),
    "acos": lambda v: np.cos(np.clip(v, 0, np.pi)),
    "atan": lambda v: np.tan(np.clip(v, -np.pi / 2, np.pi / 2)),
    "sinh": np.arcsinh,
    "tanh": np.arctanh,
    "asinh": np.sinh,
    "atanh": np.tanh,
}


def inverse(model: Model, targets: Floats) -> Undo | None:
    """The function that undoes the left side on the branch where `targets` lie, if there is one.

    A value that the left side never takes, such as a negative root, gives the branch's nearest end.
    """
    steps = _peel(model.response, model.target, targets)
    if steps is None:
        return None

    def undo(values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            for step in steps:
                values = step(values)
        return values

    back = undo(_values(model.response, model.target, targets)) if steps else None
    tolerance = 1e-6 * np.abs(targets).max()
    return undo if back is None or np.allclose(back, targets, 0, tolerance) else None


def _peel(side: Expr, y: Symbol, targets: Floats) -> list[Undo] | None:
    """Undo the outermost operation, then the next, down to `y`."""
    if side == y:
        return []
    inner = [arg for arg in side.args if arg.has(y)]
    if len(inner) != 1:
        return _undo_ratio(side, y, targets)
    step = _undo_outermost(side, inner[0], _values(inner[0], y, targets))
    rest = _peel(inner[0], y, targets)
    return None if step is None or rest is None else [step, *rest]


def _undo_outermost(side: Expr, inner: Expr, seen: Floats) -> Undo | None:
    if side.is_Function:
        return INVERSES.get(type(side).__name__)
    others = [arg for arg in side.args if arg != inner]
    if side.is_Add:
        shift = float(Add(*others))
        return lambda v: v - shift
    number = float(Mul(*others))
    if side.is_Mul:
        return lambda v: v / number
    if inner != side.base:
        return lambda v: np.log(np.maximum(v, 0)) / np.log(number)
    if seen.min() >= 0:
        return lambda v: np.maximum(v, 0) ** (1 / number)
    if number % 2 == 0:
        return lambda v: -(np.maximum(v, 0) ** (1 / number))
    return lambda v: np.sign(v) * np.abs(v) ** (1 / number)


def _undo_ratio(side: Expr, y: Symbol, targets: Floats) -> list[Undo] | None:
    """Read the side as (a y + b)/(c y + d), like the odds in a logit. `inverse` checks that."""
    points = np.quantile(targets, [0, 0.5, 1])
    if not side.is_rational_function(y) or len(set(points)) < 3:
        return None
    seen = _values(side, y, points)
    system = np.column_stack([points, np.ones(3), -seen * points, -seen])
    a, b, c, d = np.linalg.svd(system)[2][-1]
    return [lambda v: (d * v - b) / (a - c * v)]


def _values(expression: Expr, y: Symbol, targets: Floats) -> Floats:
    return np.asarray(lambdified((expression,), (y,))(targets)[0])
