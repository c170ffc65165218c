"""Arrays with 32 digits on any machine: each value is the unrounded sum of two float64s.

The sums and products are the error-free transformations of Knuth and Dekker.

>>> third = 1 / Double.of(3.0)
>>> abs(float((third * 3 - 1).high)) < 1e-31
True
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


@dataclass(slots=True, eq=False)
class Double:
    high: Array
    low: Array
    __array_ufunc__ = None  # so that `array * double` is left to this class

    @staticmethod
    def of(value: "Double | ArrayLike") -> "Double":
        if isinstance(value, Double):
            return value
        high = np.asarray(value, dtype=float)
        return Double(high, np.zeros(high.shape))

    @property
    def T(self) -> "Double":
        return Double(self.high.T, self.low.T)

    def __getitem__(self, index: Any) -> "Double":
        return Double(self.high[index], self.low[index])

    def scaled(self, factor: Any) -> "Double":
        """Multiply by powers of two, signs or zeros, none of which needs rounding."""
        return Double(self.high * factor, self.low * factor)

    def __neg__(self) -> "Double":
        return Double(-self.high, -self.low)

    def __add__(self, other: Any) -> "Double":
        if not isinstance(other, Double):
            total, error = _exact_sum(self.high, other)
            return _tidy(total, error + self.low)
        total, error = _exact_sum(self.high, other.high)
        return _tidy(total, error + (self.low + other.low))

    def __mul__(self, other: Any) -> "Double":
        other = Double.of(other)
        product, error = _exact_product(self.high, other.high)
        return _tidy(product, error + (self.high * other.low + self.low * other.high))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> "Double":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "Double":
        return (-self).__add__(other)

    def __truediv__(self, other: Any) -> "Double":
        other = Double.of(other)
        quotient = self.high / other.high
        return _tidy(quotient, (self - other * quotient).high / other.high)

    def __rtruediv__(self, other: Any) -> "Double":
        return Double.of(other) / self

    def __matmul__(self, other: Any) -> "Double":
        """Ozaki's product: cut both matrices into slices so short that BLAS never rounds."""
        other = Double.of(other)
        inner = power_of_two(np.abs(other.high).max(axis=1, initial=0))
        bits = (53 - len(inner).bit_length()) // 2
        a1, a2, a3 = _slices(self.scaled(inner), bits, axis=1)
        b1, b2, b3 = _slices(other.scaled(1 / inner[:, None]), bits, axis=0)
        total, error = _exact_sum(a1 @ b1, a1 @ b2 + a2 @ b1)
        rest = a1 @ b3 + a2 @ (b2 + b3) + a3 @ (b1 + b2 + b3)
        return Double(*_exact_sum(total, error + rest))

    def __rmatmul__(self, other: Any) -> "Double":
        return Double.of(other) @ self


def rounded(value: Double | Array) -> Array:
    return value.high if isinstance(value, Double) else value


def power_of_two(size: Array) -> Array:
    """The power of two at or just under each size, within the range where 1/it exists too."""
    return np.ldexp(0.5, np.maximum(np.frexp(size)[1], -1000))


def lengths(rows: Array) -> Array:
    """Each row's Euclidean length, even where its square would overflow."""
    return np.hypot.reduce(rows, axis=-1, initial=0.0)  # type: ignore[no-any-return]


def _exact_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _exact_product(a: Array, b: Array) -> tuple[Array, Array]:
    (a1, a2), (b1, b2), product = _halves(a), _halves(b), a * b
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _halves(value: Array) -> tuple[Array, Array]:
    """Two parts of 26 bits. Rounding the bit pattern cannot overflow, as Dekker's product can."""
    head = ((np.asarray(value).view(np.int64) + 2**26) & -(2**27)).view(np.float64)
    return head, value - head


def _tidy(large: Array, small: Array) -> Double:
    high = large + small
    return Double(high, small - (high - large))


def _slices(matrix: Double, bits: int, axis: int) -> tuple[Array, Array, Array]:
    """Two slices of `bits` bits, aligned along `axis`, and what is left."""
    top = power_of_two(np.abs(matrix.high).max(axis=axis, keepdims=True, initial=0))
    shift = top * (1.5 * 2.0 ** (53 - bits))
    first = (matrix.high + shift) - shift
    rest = matrix.high - first
    shift *= 2.0**-bits
    second = (rest + shift) - shift
    return first, second, (rest - second) + matrix.low
