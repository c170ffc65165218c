"""A fitted model's values and derivatives at any inputs: one array per variable, in order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from derive.algebra.rules import partials
from derive.algebra.verdict.linearity import check
from derive.fitting.evaluate import lambdified
from derive.fitting.extended import extended
from derive.fitting.linear import stacked
from derive.fitting.observations import BLOCK
from derive.formula.model import Model
from solvers import Solution
from solvers.exact.double import Array, Double


def values(model: Model, solution: Solution, inputs: Sequence[Any], less: Any = 0.0) -> Array:
    """f − `less`, NaN where an input is missing or the model is undefined."""
    arrays = np.broadcast_arrays(*[np.asarray(array, float) for array in (*inputs, less)])
    flat, result = [array.ravel() for array in arrays], np.empty(arrays[0].size)
    with np.errstate(all="ignore"):
        for first in range(0, len(result), BLOCK):
            *block, base = [array[first : first + BLOCK] for array in flat]
            found = _values(model, solution, block, base, len(result))
            result[first : first + BLOCK] = np.where(_defined(found, *block), found, np.nan)
    return result.reshape(arrays[0].shape)


def _values(model: Model, solution: Solution, inputs: list[Array], less: Array, count: int) -> Any:
    verdict = check(model)
    if not verdict.is_linear:
        function = lambdified((model.expression,), (*model.variables, *model.parameters))
        return function(*inputs, *solution.theta)[0] - less
    terms = (verdict.offset, *verdict.features)
    if solution.extended is None:
        offset, *features = lambdified(terms, model.variables)(*inputs)
        return offset - less + solution.theta @ stacked(features, len(less))
    # Terms that cancelled in the fit cancel here too, and would leave float64 few digits.
    total, *features = extended(terms, dict(zip(model.variables, inputs, strict=True)), count)
    for j, feature in enumerate(features):
        total += solution.extended[j] * feature
    return (total - Double.of(less)).high


def jacobian(model: Model, theta: Array, inputs: Sequence[Any]) -> Array:
    """∂f/∂Θ, with the parameters along a new last axis."""
    verdict = check(model)
    derivatives = verdict.features if verdict.is_linear else partials(model)
    function = lambdified((*derivatives, model.expression), (*model.variables, *model.parameters))
    found = stacked(function(*inputs, *theta), *np.broadcast_shapes(*map(np.shape, inputs)))
    # As in the solver, a derivative is 0 where only its formula fails: xᵇ·log x at x = 0, for one.
    rows = np.where(np.isfinite(found[:-1]), found[:-1], 0)
    return np.moveaxis(np.where(_defined(found[-1], *inputs), rows, np.nan), 0, -1)


def _defined(found: Any, *inputs: Any) -> Any:
    """A threshold is merely false on a missing input, so the inputs are looked at too."""
    defined = np.isfinite(found)
    for array in inputs:
        defined = defined & ~np.isnan(array)
    return defined
