"""Least squares in 100-digit arithmetic: the oracle for the linear solvers."""

from collections import namedtuple

import mpmath
import numpy as np

mp = mpmath.MPContext()
mp.dps = 100
Exact = namedtuple("Exact", "theta stderr rss condition")


def least_squares(rows, y, counts=None):
    """`rows` holds X, as floats or `mp` numbers. `counts` says how often each row is repeated."""
    counts = [1] * len(y) if counts is None else [int(count) for count in counts]
    X, y = mp.matrix([list(row) for row in rows]), mp.matrix(list(y))
    weighted = mp.matrix([[count * v for v in X[i, :]] for i, count in enumerate(counts)])
    gram = weighted.T * X
    scale = mp.diag([1 / mp.sqrt(gram[j, j]) for j in range(X.cols)])
    inverse = scale * (scale * gram * scale) ** -1 * scale
    theta = inverse * (weighted.T * y)
    rss = mp.fdot(counts, [r * r for r in X * theta - y])
    variance = rss / max(sum(counts) - X.cols, 1)
    stderr = [mp.sqrt(variance * inverse[j, j]) for j in range(X.cols)]
    eigenvalues = mp.eigsy(scale * gram * scale, eigvals_only=True)
    condition = mp.sqrt(max(eigenvalues) / min(eigenvalues))
    return Exact(
        np.array(list(theta), float), np.array(stderr, float), float(rss), float(condition)
    )


def worst_digits(values, references):
    """The correct significant digits of the worst value."""
    values = list(values.values()) if isinstance(values, dict) else values
    errors = np.abs(np.divide(values, references) - 1)
    return float(-np.log10(np.max(errors, initial=1e-16)))


def exactly(values):
    """An array of `mp` numbers, from floats or from the two halves of a `Double`."""
    if hasattr(values, "low"):
        return exactly(values.high) + exactly(values.low)
    return np.reshape([mp.mpf(value) for value in values.flat], values.shape)
