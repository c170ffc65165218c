"""What the residuals say against a fit: a curve left in them, or one row that dominates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import fdtrc, stdtr

from derive.data.table import Floats
from derive.fitting.inputs import inputs_of, some_rows
from derive.fitting.judging.bands import Spread
from derive.fitting.judging.splits import rms, rounding_noise
from derive.fitting.result import Fit
from derive.messages import Message, say

FALSE_ALARMS = 0.005  # the share of right models that each test may accuse
SMALLEST_BEND = 0.03  # of the residuals' sum of squares; on many rows, less is sure but idle
WAVES = (1, 2, 5)  # how many shapes each test for a curve tries at once
NEARLY_ONE = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Diagnosis:
    leverage: Floats
    studentised: Floats  # each residual over its standard deviation, estimated without that row
    cook: Floats
    dominant: int | None = None  # a position among the fit's rows
    curved: bool = False
    along: str | None = None  # the column along which they curve; None for the fitted values
    warnings: tuple[Message, ...] = ()


def diagnose(fit: Fit) -> Diagnosis:
    spread = Spread(fit)
    leverage, studentised, cook = influence = _influence(spread)
    noisy = fit.dof > 1 and fit.sigma > rounding_noise(fit.sample.response)
    if not (noisy and np.isfinite(leverage).all()):
        return Diagnosis(*influence)
    row, on_row = _outlier(fit, studentised, cook) or _far_row(fit, leverage) or (None, None)
    bends = dict(_bends(spread))
    sure = [name for name, chance in bends.items() if chance * len(bends) < FALSE_ALARMS]
    along = min(sure, key=bends.__getitem__, default=None)
    warnings = filter(None, [_on_curve(along) if sure else None, on_row])
    return Diagnosis(*influence, row, bool(sure), along, tuple(warnings))


def _influence(spread: Spread) -> tuple[Floats, Floats, Floats]:
    fit, dof = spread.fit, np.float64(spread.fit.dof)
    leverage = np.minimum(np.resize(spread.leverage(fit.sample.inputs), fit.n), 1)
    with np.errstate(all="ignore"):
        standard = fit.residuals / (fit.sigma * np.sqrt(1 - leverage))
        standard[leverage > NEARLY_ONE] = np.nan
        studentised = standard * np.sqrt((dof - 1) / np.maximum(dof - standard**2, 0))
        return leverage, studentised, standard**2 * leverage / (1 - leverage) / fit.solution.rank


def _outlier(fit: Fit, studentised: Floats, cook: Floats) -> tuple[int, Message] | None:
    """A row that noise cannot explain, and that moves the parameters or makes much of the error."""
    row = int(np.nan_to_num(np.abs(studentised)).argmax())
    chance = 2 * fit.n * stdtr(fit.dof - 1, -abs(studentised[row]))  # Bonferroni's bound
    share = (fit.residuals[row] / fit.residual_norm) ** 2
    if not (chance < FALSE_ALARMS and (cook[row] > 1 or share > 1 / 2)):
        return None
    return row, say(
        "Row {row} dominates the fit: it lies far from the trend of the others. "
        "Check it for a mistake.",
        row=str(fit.sample.rows[row]),
    )


def _far_row(fit: Fit, leverage: Floats) -> tuple[int, Message] | None:
    """A row whose residual proves nothing, since the curve follows it wherever it is."""
    second, row = np.argpartition(leverage, -2)[-2:]
    if leverage[row] < 0.9 or leverage[row] < 2 * leverage[second]:
        return None
    return int(row), say(
        "Row {row} dominates the fit: no other row has inputs like it, so the curve follows it "
        "wherever it lies.",
        row=str(fit.sample.rows[row]),
    )


def _on_curve(column: str | None) -> Message:
    if column is None:
        return say(
            "The residuals follow a curve along the predicted values: the model misses part of "
            "the shape. Try a product of variables, or transform the target."
        )
    return say(
        "The residuals follow a curve along “{column}”: the model misses part of the shape. "
        "Try another term.",
        column=column,
    )


def _bends(spread: Spread) -> Iterator[tuple[str | None, float]]:
    """For each direction, the chance that noise alone would bend the residuals as much."""
    fit = spread.fit
    rows, inputs = some_rows(fit.n), inputs_of(fit.sample)
    directions: dict[str | None, Floats] = {
        one.column: one.values for one in inputs if not one.tested
    }
    if not directions:
        return
    if len(inputs) > 1:
        directions[None] = fit.fitted
    basis = np.linalg.qr(spread.orthonormal(fit.sample.at(rows)[:-1]))[0]
    residuals = fit.residuals[rows] / fit.sigma
    residuals -= basis @ (residuals @ basis)
    leverage = np.vecdot(basis, basis)
    for name, values in directions.items():
        shapes = _missing_shapes(values[rows], basis)
        chances = (_chance(shapes[:, :k], residuals, leverage, basis.shape[1]) for k in WAVES)
        yield name, len(WAVES) * min(chances)


def _missing_shapes(values: Floats, basis: Floats) -> Floats:
    """Orthonormal curves in `values` that the model cannot draw, the smoothest first."""
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) < 3:
        return np.empty((len(values), 0))
    # Halfway between value and rank, neither a crowd nor a lone far row takes up the whole axis.
    place = (values - distinct[0]) / np.ptp(distinct) + ranks / ranks.max() - 1
    shapes = legvander(place, 12) / np.arange(1, 14) ** 2 / np.sqrt(len(values))
    shapes -= basis @ (basis.T @ shapes)
    directions, sizes, _ = np.linalg.svd(shapes, full_matrices=False)
    return directions[:, sizes > 1e-7]


def _chance(shapes: Floats, residuals: Floats, leverage: Floats, rank: int) -> float:
    """The p-value for adding these shapes to the model.

    The F test takes uneven noise or one wild row for a curve, so a robust test must agree.
    That one has little power on few rows, and is asked for less there.
    """
    (n, k), weights = shapes.shape, residuals @ shapes
    dof, left = n - rank - k, residuals - shapes @ weights
    if dof < 2 or weights @ weights <= SMALLEST_BEND * (residuals @ residuals):
        return 1.0
    noise = max(rms(left), 1e-12)
    plain = weights @ weights / (noise**2 * n / dof)
    # HC3's errors, which shade into the safer ones of a score test as the rows grow many.
    slack = np.maximum(1 - leverage - np.vecdot(shapes, shapes), 1e-6)
    errors = np.abs(left + (residuals - left) * n / (n + 200)) / slack
    scores = shapes * np.maximum(errors, 1e-3 * noise)[:, None]
    robust = weights @ np.linalg.solve(scores.T @ scores, weights)
    return float(max(fdtrc(k, dof, plain / k), fdtrc(k, dof, robust / k) / (1 + (80 / n) ** 2)))
