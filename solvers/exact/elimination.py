"""Solve the normal equation, change variables by the answer, and solve it again.

Cholesky's factor of XᵀX gives combinations of X's columns that should be orthonormal, and a
residual that should be orthogonal to them. Rounding spoils both when X is ill conditioned. But
the new columns are far better conditioned than the old, so the normal equation formed from them,
on a new pass over the rows, repairs the first. A column that shrinks to noise is dependent.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from solvers.exact.double import Array, rounded

Indices = NDArray[np.intp]

MAX_PASSES = 10  # each gains five digits or more, and 32 is all there are
SMALLEST_PIVOT = 1e-10  # below it, a pivot of a float64 XᵀX is too much rounding to divide by
SETTLED = 1e-2  # a pass that leaves each column this share of its square has lost nothing


@dataclass(frozen=True, eq=False)
class Basis:
    """New columns Zᵀ = weights · Aᵀ, where A is [X Y] with each column divided by its unit.

    The `kept` columns of Z are orthonormal. Each other one is A's own column less its projection
    on those: nothing, for a dependent column of X, and the residual Y − XΘ for the last.
    """

    units: Array  # powers of two, so that dividing by them is exact
    weights: Any  # an array, or a Double in extended precision
    loadings: Array  # the inverse of the weights: Aᵀ = loadings · Zᵀ
    kept: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    sizes: Array = field(default_factory=lambda: np.empty(0))  # the lengths of Z's columns
    noise: Array = field(default_factory=lambda: np.empty(0))  # and how much of each is noise
    norms: Array = field(default_factory=lambda: np.empty(0))  # the lengths of A's columns

    @staticmethod
    def identity(units: Array) -> "Basis":
        return Basis(units, np.eye(len(units)), np.eye(len(units)))

    @property
    def dependent(self) -> Indices:
        return _others(self.kept, len(self.units) - 1)

    @property
    def covariance_factor(self) -> Array:
        return rounded(self.weights)[self.kept, :-1].T


def settle(basis: Basis, gram_of: Callable[[Basis], Array], blur: Array, rounding: float) -> Basis:
    """Pass over the rows until a pass changes little.

    `gram_of` makes the pass and gives ZᵀZ. Noise has two sources: `blur` holds samples of the
    error in A's columns, and `rounding` is the relative error of the arithmetic.
    """
    for _ in range(MAX_PASSES):
        basis, settled = improve(basis, gram_of(basis), blur, rounding)
        if settled:
            break
    return basis


def improve(basis: Basis, gram: Array, blur: Array, rounding: float) -> tuple[Basis, bool]:
    """Solve the normal equation in this basis. Give the next, and whether this one was good."""
    weights, squares = rounded(basis.weights), gram.diagonal()
    norms = np.sqrt(np.abs(np.vecdot(basis.loadings @ gram, basis.loadings)))
    floor = (rounding * (np.abs(weights) @ norms)) ** 2
    moved = weights @ blur
    noise = moved @ moved.T + np.diag(floor)
    kept = _independent(gram, noise, basis.kept)
    change, inverse, left = _cholesky_step(gram, kept)
    vanished = squares <= floor
    sizes = np.sqrt(np.where(left <= floor, 0, left))
    doubt = np.minimum(np.sqrt(noise.diagonal()), 30 * sizes + np.sqrt(floor))
    weights, loadings = change @ basis.weights, basis.loadings @ inverse
    improved = Basis(basis.units, weights, loadings, kept, sizes, doubt, norms)
    return improved, bool(((left >= SETTLED * squares) | vanished).all())


def _independent(gram: Array, noise: Array, proven: Indices) -> Indices:
    """The columns of X that stand out from noise and from each other, by pivoted Cholesky."""
    doubtful = np.ones(len(gram))
    doubtful[proven] = 0
    signal = (gram - noise * doubtful * doubtful[:, None])[:-1, :-1]
    # Proven columns pivot first. Among equals the last does, which leaves an intercept for last
    # and so reports a + b and a + c, not b − c, for `a + b d1 + c d2`.
    priority = 1 - doubtful[:-1] / 2 + 1e-6 * np.arange(len(signal))
    sizes = np.sqrt(gram.diagonal()[:-1])
    scale = np.where(sizes > 0, priority / sizes, 0)
    signal *= scale * scale[:, None]
    if not signal.diagonal().max() > SMALLEST_PIVOT:
        return proven[:0]
    _, order, rank, _ = lapack.dpstrf(signal, tol=SMALLEST_PIVOT)
    return np.asarray(order[:rank] - 1, np.intp)


def _cholesky_step(gram: Array, kept: Indices) -> tuple[Array, Array, Array]:
    """The change of variables, its inverse, and the square that each column has to itself."""
    change, inverse, left = np.eye(len(gram)), np.eye(len(gram)), gram.diagonal().copy()
    if kept.size:
        others = _others(kept, len(gram))
        factor = lapack.dpotrf(gram[kept[:, None], kept], lower=True)[0]
        whiten = lapack.dtrtri(factor, lower=True)[0]
        shares = gram[others[:, None], kept] @ whiten.T
        change[kept[:, None], kept], change[others[:, None], kept] = whiten, -shares @ whiten
        inverse[kept[:, None], kept], inverse[others[:, None], kept] = factor, shares
        left[kept] = factor.diagonal() ** 2
        left[others] -= np.vecdot(shares, shares)
    return change, inverse, left


def _others(chosen: Indices, count: int) -> Indices:
    left = np.ones(count, bool)
    left[chosen] = False
    return left.nonzero()[0]
