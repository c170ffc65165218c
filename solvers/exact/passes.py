"""Passes over the rows. Each gives ZᵀZ for a basis Z, from blocks of [X Y]ᵀ."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from solvers.exact.double import Array, Double, rounded
from solvers.exact.elimination import Basis

UNFORESEEN = 1e20  # squares this large come of a row that the basis was not made for


def in_float64(basis: Basis, blocks: Iterable[Array]) -> Array:
    weights, gram = basis.weights / basis.units, np.zeros(basis.loadings.shape)
    if np.isinf(weights).any():  # a column near the bottom of float64's range is scaled first
        weights, blocks = basis.weights, (block / basis.units[:, None] for block in blocks)
    for block in blocks:
        gram += _products(weights @ block)
    if not gram.trace() < UNFORESEEN:  # NaN included
        raise OverflowError
    return gram


def in_extended(basis: Basis, blocks: Iterable[Double]) -> Array:
    """Z, and its products with the residual, on which Θ rests, have 32 digits."""
    gram, moments = np.zeros(basis.loadings.shape), Double.of(0.0)
    for block in blocks:
        columns = basis.weights @ block.scaled(1 / basis.units[:, None])
        gram += _products(columns.high)
        moments += columns @ columns[-1:].T
    gram[-1] = gram[:, -1] = moments.high[:, 0]
    return gram


def residual_only(basis: Basis, blocks: Iterable[Any]) -> Array:
    """Where X's part of the basis is known to be orthonormal: O(p) work a row, not O(p²)."""
    gram, square, scale = np.eye(len(basis.units)), 0.0, 1 / basis.units[:, None]
    moments: Any = 0.0
    for block in blocks:
        block = block.scaled(scale) if isinstance(block, Double) else block * scale
        residual = basis.weights[-1:] @ block
        moments = block @ residual.T + moments
        square += np.vecdot(rounded(residual), rounded(residual))[0]
    gram[-1] = gram[:, -1] = rounded(basis.weights) @ rounded(moments)[:, 0]
    gram[-1, -1] = square
    return gram


def of_sparse(units: Array, X: Any, y: Array) -> Array:
    """For the first basis, which is [X Y] itself and so still sparse."""
    columns = sparse.hstack([X, y[:, None]], format="csr") @ sparse.diags_array(1 / units)
    return np.asarray((columns.T @ columns).toarray())


def _products(columns: Array) -> Array:
    """For a few long columns, BLAS's dot products are quicker than its matrix product."""
    return np.vecdot(columns[:, None], columns) if len(columns) < 12 else columns @ columns.T
