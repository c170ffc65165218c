import operator

import numpy as np
import pytest

from solvers.exact.double import Double
from tests.exact import exactly


def doubles(rng, *shape, scale=1.0):
    high = rng.normal(size=shape) * scale
    return Double(high, high * rng.uniform(-1, 1, shape) * 2.0**-54)


@pytest.mark.parametrize("operation", [operator.mul, operator.truediv])
@pytest.mark.parametrize("scale", [1, 1e-250, 1e303])
def test_products_and_quotients(operation, scale):
    rng = np.random.default_rng(0)
    a, b = doubles(rng, 200, scale=scale), doubles(rng, 200)
    assert abs(exactly(operation(a, b)) / operation(exactly(a), exactly(b)) - 1).max() < 1e-31


@pytest.mark.parametrize("operation", [operator.add, operator.sub])
def test_sums_with_doubles_and_with_arrays(operation):
    rng = np.random.default_rng(1)
    a, b = doubles(rng, 200), doubles(rng, 200)
    for left, right in [(a, b), (a, b.high), (a.high, b)]:
        expected = operation(exactly(left), exactly(right))
        assert abs(exactly(operation(left, right)) - expected).max() < 2e-31


@pytest.mark.parametrize(("inner", "error"), [(3, 1e-30), (2000, 1e-27)])
def test_matrix_products_in_mixed_units(inner, error):
    rng = np.random.default_rng(2)
    units = 10.0 ** rng.integers(-100, 100, inner)
    a, b = doubles(rng, 3, inner, scale=units), doubles(rng, inner, 2, scale=1 / units[:, None])
    assert abs(exactly(a @ b) - exactly(a) @ exactly(b)).max() < error * inner**0.5
