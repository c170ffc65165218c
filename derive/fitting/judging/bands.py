"""A fit's value at any inputs, with its confidence and prediction intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from derive.algebra.verdict.linearity import check
from derive.data.table import Floats
from derive.fitting.extended import extended
from derive.fitting.inputs import input_named, inputs_of, variables_at
from derive.fitting.judging.statistics import critical_t
from derive.fitting.linear import stacked
from derive.fitting.result import Fit
from solvers.exact.double import Double

Variables = Sequence[Floats]  # one array for each of the model's variables
CELLS = 2**18  # of the Jacobian, held at once


@dataclass(frozen=True, eq=False)
class Band:
    """The curve, and the (low, high) limits for the mean and for one new observation.

    All are NaN where the model is undefined or where the data do not fix its value.
    """

    value: Floats
    confidence: tuple[Floats, Floats]
    prediction: tuple[Floats, Floats]

    def mapped(self, function: Callable[[Floats], Floats]) -> "Band":
        """The band through a function that rises or falls throughout."""

        def limits(ends: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
            one, other = map(function, ends)
            return np.minimum(one, other), np.maximum(one, other)

        return Band(function(self.value), limits(self.confidence), limits(self.prediction))

    def repeated(self, n: int) -> "Band":
        """A model with no variable has one value for all `n` rows."""
        return self if len(self.value) == n else self.mapped(lambda values: np.resize(values, n))


@dataclass(frozen=True, eq=False)
class Spread:
    """How uncertain a fit's value is, from place to place.

    With j a row of the Jacobian and C·Cᵀ = (XᵀX)⁻¹, the variance is σ²‖jC‖². That sum of squares
    loses half as many digits as j(XᵀX)⁻¹jᵀ, and extended precision restores those.
    """

    fit: Fit

    def band(self, variables: Variables, level: float = 0.95) -> Band:
        value, leverage = determined_values(self.fit, variables), self.leverage(variables)
        reach = critical_t(self.fit.dof, level) * self.fit.sigma
        mean, single = reach * np.sqrt(leverage), reach * np.sqrt(1 + leverage)
        return Band(value, (value - mean, value + mean), (value - single, value + single))

    def leverage(self, variables: Variables) -> Floats:
        """‖jC‖². On the fitted rows, it is each row's weight in its own fitted value."""
        blocks = map(self.orthonormal, _blocks(self.fit, variables))
        return np.concatenate([np.vecdot(z, z) for z in blocks])

    def orthonormal(self, variables: Variables) -> Floats:
        """Rows of jC. Over the fitted rows, its columns are orthonormal and span the Jacobian's."""
        if self._correction is None:
            return _jacobian(self.fit, variables) @ self._factor
        return self._in_extended(variables) @ self._correction

    @cached_property
    def _factor(self) -> Floats:
        factor = self.fit.solution.covariance_factor
        return np.full((len(self.fit.model.parameters), 1), np.nan) if factor is None else factor

    @cached_property
    def _correction(self) -> Floats | None:
        """Rounding C to float64 leaves XC not quite orthonormal. This makes it so again."""
        fit = self.fit
        worth_a_pass = fit.solution.condition > (1e6 if fit.n <= 10_000 else 1e10)
        if not (worth_a_pass and check(fit.model).is_linear):
            return None
        r: Any = np.empty((0, self._factor.shape[1]))
        for block in _blocks(fit, fit.sample.inputs):
            r = np.linalg.qr(np.vstack([r, self._in_extended(block)]), mode="r")
        return np.asarray(np.linalg.inv(r))

    def _in_extended(self, variables: Variables) -> Floats:
        model, size = self.fit.model, len(variables[0])
        named = dict(zip(model.variables, variables, strict=True))
        with np.errstate(all="ignore"):
            terms = extended(check(model).features, named, self.fit.n)
            high, low = (
                stacked([getattr(t, part) for t in terms], size) for part in ("high", "low")
            )
            defined = np.isfinite(high).all(axis=0)  # one NaN would spoil the whole product
            columns = Double(np.where(defined, high, 0), np.where(defined, low, 0))
            return np.where(defined, (Double.of(self._factor.T) @ columns).high, np.nan).T


def determined_values(fit: Fit, variables: Variables) -> Floats:
    """The curve, with NaN wherever equally good parameters would give another value."""
    values, null = np.atleast_1d(fit.values_at(variables)), fit.solution.null_space
    if not fit.undetermined:
        return values
    null = null[null[:, list(fit.solution.undetermined)].any(axis=1)]
    tolerance = 1e-9 if check(fit.model).is_linear else 1e-5
    jacobians = (_jacobian(fit, block) for block in _blocks(fit, variables))
    free = [(abs(j @ null.T) > tolerance * abs(j) @ abs(null.T)).any(axis=1) for j in jacobians]
    return np.where(np.concatenate(free), np.nan, values)


def has_effect(fit: Fit, variable: str) -> bool:
    """Whether the data fix the curve along this variable, with the others held."""
    inputs = inputs_of(fit.sample)
    one = input_named(inputs, variable)
    return bool(
        np.isfinite(determined_values(fit, variables_at(inputs, {one: one.grid()}))).sum() > 1
    )


def _jacobian(fit: Fit, variables: Variables) -> Floats:
    return np.atleast_2d(fit.jacobian_at(variables))


def _blocks(fit: Fit, variables: Variables) -> Iterator[Variables]:
    """With no variable there is one block, of one row, which broadcasts."""
    size = max(CELLS // len(fit.model.parameters), 1024)
    for first in range(0, max([1, *map(len, variables)]), size):
        yield [values[first : first + size] for values in variables]
