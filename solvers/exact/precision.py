"""Work in float64 where an error bound allows it, and in extended precision where it does not."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from solvers.exact import passes
from solvers.exact.double import Array, Double, lengths, power_of_two, rounded
from solvers.exact.elimination import Basis, Indices, improve, settle
from solvers.problem import LinearProblem, Problem

EPSILON = 2.0**-53
EXTENDED_EPSILON = 2.0**-98  # a Double's, with room for the roundings of a few operations
DATA_BLUR = 2.0**-48  # data hold about 15 digits: columns that agree to these are dependent
CAUTION = 1e3  # in float64, a column this near its noise is left for extended precision to judge
FAINTEST = 1e-24  # a column nearer than this to the others would leave Θ under 8 of 32 digits
ORTHONORMAL = 1e-12  # a basis this good needs no repair
PILOT_ROWS = 2048


def eliminate(problem: Problem) -> Basis:
    sample = problem.columns(_spread(problem, max(PILOT_ROWS, 4 * problem.n_parameters)))
    largest, errors = np.abs(sample).max(axis=1), _evaluation_errors(problem)
    if not (np.isfinite(largest) & (largest > 0)).all():
        largest = _largest(problem)
    try:
        basis = _in_float64(problem, sample, power_of_two(largest), errors)
    except OverflowError:  # a row outside the sample is undefined, or vastly larger than the rest
        basis = _in_float64(problem, sample[:, :0], power_of_two(_largest(problem)), errors)
    errors = np.maximum(errors / basis.units, EPSILON * basis.norms)
    if _is_accurate(basis, errors / _cancellation(sample), problem):
        return basis
    return _in_extended(problem, basis, errors)


def _in_float64(problem: Problem, sample: Array, units: Array, errors: Array) -> Basis:
    """A sample of the rows gives a basis so good that one pass over all of them is enough."""
    noise = np.diag(CAUTION * errors / units), CAUTION * EPSILON
    basis, make_pass = Basis.identity(units), passes.in_float64
    if isinstance(problem, LinearProblem) and problem.is_sparse:  # all its rows cost little
        _largest(problem)  # refuses undefined entries
        basis = improve(basis, passes.of_sparse(units, problem.X, problem.y), *noise)[0]
        lost = EPSILON * _basis_error(basis, basis.norms) ** 2
        if lost < ORTHONORMAL and not basis.dependent.size:
            make_pass = passes.residual_only
    else:
        basis = settle(basis, lambda basis: make_pass(basis, [sample]), *noise)
        if sample.shape[1] == problem.n_rows:
            return basis

    def gram_of(basis: Basis) -> Array:
        return make_pass(basis, map(problem.columns, problem.blocks()))

    return settle(basis, gram_of, *noise)


def _in_extended(problem: Problem, basis: Basis, errors: Array) -> Basis:
    rows, blur = _spread(problem, PILOT_ROWS), np.diag(FAINTEST * basis.norms)
    whole = problem.extended_columns(rows) if len(rows) == problem.n_rows else None
    make_pass: Callable[[Basis, Iterable[Double]], Array] = passes.in_extended
    if basis.dependent.size:
        blur = np.hstack([blur, _data_blur(problem, rows) / basis.units[:, None]])
    elif _basis_error(basis, errors) < ORTHONORMAL:
        make_pass = passes.residual_only

    def gram_of(basis: Basis) -> Array:
        blocks = map(problem.extended_columns, problem.blocks())
        return make_pass(basis, blocks if whole is None else [whole])

    basis = replace(basis, weights=Double.of(basis.weights))
    return _with_zeros(settle(basis, gram_of, blur, EXTENDED_EPSILON))


def _with_zeros(basis: Basis) -> Basis:
    """A parameter smaller than its own rounding error is 0, and should read so."""
    real = np.ones(basis.loadings.shape)
    errors = _theta_errors(basis, EXTENDED_EPSILON * basis.norms)
    real[-1, :-1] = np.abs(basis.weights.high[-1, :-1]) > errors
    return replace(basis, weights=basis.weights.scaled(real))


def _is_accurate(basis: Basis, errors: Array, problem: Problem) -> bool:
    """Whether float64 is sure of 13 digits, easing to 9 as extended precision grows dear."""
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
    through_columns = basis.sizes[-1] * (np.abs(factor @ factor.T) @ errors[:-1])
    return np.asarray(through_residual + through_columns)


def _cancellation(sample: Array) -> Array:
    """The rounding errors of d distinct values are independent, and √d times below their worst.

    A quarter of that is counted on.
    """
    ordered = np.sort(sample, axis=1)
    return np.maximum(np.sqrt((ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)) / 4, 1)  # type: ignore[no-any-return]


def _basis_error(basis: Basis, errors: Array) -> float:
    """The relative error of the orthonormal columns, and so of the standard errors."""
    return float((np.abs(basis.weights[basis.kept]) @ errors).max(initial=0))


def _evaluation_errors(problem: Problem) -> Array:
    """Each column's error in float64, from a few rows: sin(πx) at whole x is nothing else."""
    rows = _spread(problem, 32)
    errors = (problem.extended_columns(rows) - problem.columns(rows)).high
    return 2 * lengths(_as_on_all_rows(errors, problem))


def _data_blur(problem: Problem, rows: Indices) -> Array:
    """How [X Y] moves with the data's last digit. A power of x moves with x, and stays distinct."""
    rows = np.resize(rows, max(len(rows), 64))
    moved = (problem.extended_columns(rows, DATA_BLUR) - problem.extended_columns(rows)).high
    return _as_on_all_rows(moved, problem)


def _as_on_all_rows(errors: Array, problem: Problem) -> Array:
    """Scale errors on a sample, so that each column is as long as it would be on every row."""
    return np.where(np.isfinite(errors), errors * (problem.n_rows / errors.shape[1]) ** 0.5, 0)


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
