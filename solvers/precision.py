"""Work in float64 where an error bound allows it, and in extended precision where it does not."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from solvers.double import Array, Double, lengths, power_of_two, rounded
from solvers.elimination import Basis, Indices, settle
from solvers.problem import Problem

EPSILON = 2.0**-53
EXTENDED_EPSILON = 2.0**-98  # a Double's, with room for the roundings of a few operations
DATA_BLUR = 2.0**-48  # data hold about 15 digits: columns that agree to these are dependent
CAUTION = 1e3  # in float64, a column this near its noise is left for extended precision to judge
PILOT_ROWS = 2048


def eliminate(problem: Problem) -> Basis:
    errors, basis = _in_float64(problem)
    if _is_accurate(basis, errors, problem):
        return basis
    return _in_extended(problem, basis, errors)


def _in_float64(problem: Problem) -> tuple[Array, Basis]:
    """A sample of the rows gives a basis so good that one pass over all of them is enough."""
    sample = problem.columns(_spread(problem, max(PILOT_ROWS, 4 * problem.n_parameters)))
    largest = np.abs(sample).max(axis=1)
    if not (np.isfinite(largest) & (largest > 0)).all():
        largest = _largest(problem)
    try:
        return _from_sample(problem, sample, power_of_two(largest))
    except OverflowError:  # a row outside the sample is undefined, or vastly larger than the rest
        return _from_sample(problem, sample[:, :0], power_of_two(_largest(problem)))


def _from_sample(problem: Problem, sample: Array, units: Array) -> tuple[Array, Basis]:
    errors = _evaluation_errors(problem) / units
    blur, rounding = np.diag(CAUTION * errors), CAUTION * EPSILON
    basis = settle(Basis.identity(units), lambda b: _gram(b, [sample]), blur, rounding)
    if sample.shape[1] < problem.n_rows:
        basis = settle(
            basis, lambda b: _gram(b, map(problem.columns, problem.blocks())), blur, rounding
        )
    return np.maximum(errors, EPSILON * basis.norms), basis


def _in_extended(problem: Problem, basis: Basis, errors: Array) -> Basis:
    rows = _spread(problem, PILOT_ROWS)
    whole = problem.extended_columns(rows) if len(rows) == problem.n_rows else None
    blur = _data_blur(problem, rows) if basis.dependent.size else np.empty((len(errors), 0))
    # Where X is well conditioned only the residual needs the extra digits, which is much cheaper.
    mild = not basis.dependent.size and _basis_error(basis, errors) < 1e-12

    def gram_of(basis: Basis) -> Array:
        blocks = map(problem.extended_columns, problem.blocks()) if whole is None else [whole]
        return _extended_gram(basis, blocks, mild)

    basis = replace(basis, weights=Double.of(basis.weights))
    basis = settle(basis, gram_of, blur / basis.units[:, None], EXTENDED_EPSILON)
    # What is smaller than its own rounding error is a zero, and should read as one.
    real = np.ones(basis.loadings.shape)
    real[-1, :-1] = np.abs(basis.weights.high[-1, :-1]) > _theta_errors(
        basis, EXTENDED_EPSILON * basis.norms
    )
    return replace(basis, weights=basis.weights.scaled(real))


def _gram(basis: Basis, blocks: Iterable[Array]) -> Array:
    weights, gram = basis.weights / basis.units, np.zeros(basis.loadings.shape)
    for block in blocks:
        columns = weights @ block
        gram += columns @ columns.T
    if not np.isfinite(gram).all():
        raise OverflowError
    return gram


def _extended_gram(basis: Basis, blocks: Iterable[Double], mild: bool) -> Array:
    """ZᵀZ, where Z and its products with the residual, on which Θ rests, have 32 digits."""
    weights, gram = basis.weights, np.zeros(basis.loadings.shape)
    moments = Double.of(gram[:, :1].copy())
    for block in blocks:
        block = block.scaled(1 / basis.units[:, None])
        if mild:
            columns, residual = weights.high @ block.high, weights[-1:] @ block
            columns[-1] = residual.high[0]
        else:
            block = weights @ block
            columns, residual = block.high, block[-1:]
        moments += block @ residual.T
        gram += columns @ columns.T
    gram[-1, :-1] = gram[:-1, -1] = (weights @ moments if mild else moments).high[:-1, 0]
    return gram


def _is_accurate(basis: Basis, errors: Array, problem: Problem) -> bool:
    """Whether float64 is sure of 13 digits, easing to 9 as extended precision grows dear.

    These are worst cases. Over many rows rounding errors mostly cancel, and leave more digits.
    """
    if basis.dependent.size:
        return False
    tolerance = min(max(1e-15 * problem.n_rows * problem.n_parameters, 1e-13), 1e-9)
    last = np.abs(basis.weights[-1])
    return bool(
        (_theta_errors(basis, errors) <= tolerance * last[:-1]).all()
        and _basis_error(basis, errors) <= max(tolerance, 1e-11)
        and last @ errors <= max(tolerance, 1e-11) * basis.sizes[-1]
    )


def _theta_errors(basis: Basis, errors: Array) -> Array:
    """How far each parameter can move when each column of [X Y] moves by its error."""
    factor = basis.covariance_factor
    through_residual = lengths(factor) * (np.abs(rounded(basis.weights)[-1]) @ errors)
    return through_residual + basis.sizes[-1] * (np.abs(factor @ factor.T) @ errors[:-1])  # type: ignore[no-any-return]


def _basis_error(basis: Basis, errors: Array) -> float:
    """The relative error of the orthonormal columns, and so of the standard errors."""
    return float((np.abs(basis.weights[basis.kept]) @ errors).max(initial=0))


def _evaluation_errors(problem: Problem) -> Array:
    """Each column's rounding error: sin(πx) at whole numbers, for one, is nothing else."""
    rows = _spread(problem, 32)
    moved = np.abs(problem.columns(rows, blur=16 * EPSILON) - problem.columns(rows)) / 16
    # The median passes over rows that the blur has pushed across a threshold.
    typical = np.sort(moved, axis=1)[:, (len(rows) - 1) // 2]
    return np.where(np.isfinite(typical), typical, 0) * problem.n_rows**0.5  # type: ignore[no-any-return]


def _data_blur(problem: Problem, rows: Indices) -> Array:
    """How [X Y] moves with the data's last digit. A power of x moves with x, and stays distinct."""
    rows = np.resize(rows, max(len(rows), 64))
    moved = (problem.extended_columns(rows, DATA_BLUR) - problem.extended_columns(rows)).high
    return np.where(np.isfinite(moved), moved, 0) * (problem.n_rows / len(rows)) ** 0.5  # type: ignore[no-any-return]


def _largest(problem: Problem) -> Array:
    largest = np.zeros(problem.n_parameters + 1)
    for rows in problem.blocks():
        largest = np.maximum(largest, np.abs(problem.finite_columns(rows)).max(axis=1))
    return largest


def _spread(problem: Problem, count: int) -> Indices:
    """Rows from all over the table, at golden-ratio steps so that no period is aliased."""
    if problem.n_rows <= count:
        return np.arange(problem.n_rows)
    return (np.arange(count) * 0.6180339887498949 % 1 * problem.n_rows).astype(np.intp)
