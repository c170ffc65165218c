"""How well a fit is known: tests and intervals for its parameters, and measures of its quality."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtr, stdtrit
from sympy import Symbol

from derive.algebra.verdict.linearity import check
from derive.errors import InputError
from derive.messages import say

if TYPE_CHECKING:
    from derive.fitting.result import Fit


@dataclass(frozen=True)
class Estimate:
    """One parameter. What the data cannot give is NaN, even the value if it is undetermined."""

    parameter: Symbol
    value: float
    stderr: float
    t: float
    p: float  # two-sided, against a true value of 0
    low: float
    high: float


@dataclass(frozen=True)
class Quality:
    rmse: float  # √(RSS/N)
    sigma: float  # √(RSS/dof)
    r2: float
    adjusted_r2: float
    centred: bool
    r: float | None  # Pearson's, for a straight line only


def estimates(fit: "Fit", level: float = 0.95) -> tuple[Estimate, ...]:
    """Student's t test and confidence interval for each parameter. Approximate if nonlinear."""
    parameters, unknown = fit.model.parameters, set(fit.undetermined)
    values = np.array([math.nan if name in unknown else v for name, v in fit.params.items()])
    errors = np.array(list(fit.stderr.values()))
    with np.errstate(all="ignore"):
        t = np.where(errors > 0, values / errors, math.nan)
    reach = critical_t(fit.dof, level) * errors
    columns = values, errors, t, 2 * stdtr(fit.dof, -np.abs(t)), values - reach, values + reach
    rows = np.column_stack(columns).tolist()
    return tuple(Estimate(name, *row) for name, row in zip(parameters, rows, strict=True))


def critical_t(dof: int, level: float) -> float:
    """How many standard errors an interval reaches to either side."""
    if not 0 < level < 1:
        raise InputError(say("A confidence level lies between 0 and 1: give one such as 0.95."))
    return float(-stdtrit(dof, (1 - level) / 2))


def quality(fit: "Fit") -> Quality:
    adjusted = 1 - (1 - fit.r2) * (fit.n - fit.r2_centred) / fit.dof if fit.dof else math.nan
    rmse = fit.residual_norm / math.sqrt(fit.n)
    return Quality(rmse, fit.sigma, fit.r2, adjusted, fit.r2_centred, _correlation(fit))


def _correlation(fit: "Fit") -> float | None:
    model, verdict = fit.model, check(fit.model)
    if len(model.variables) != 1 or not verdict.is_linear or fit.undetermined:
        return None
    if set(verdict.features) != {1, *model.variables} or verdict.offset != 0 or math.isnan(fit.r2):
        return None
    x, y = (v - v.mean() for v in (fit.sample.inputs[0], fit.sample.response))
    return float(np.corrcoef(x / np.abs(x).max(), y / np.abs(y).max())[0, 1])
