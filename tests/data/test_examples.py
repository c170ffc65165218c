"""Each example shows what its notice says."""

import numpy as np
import pytest

from derive import check, fit
from derive.data.examples import EXAMPLES
from derive.fitting.judging.diagnostics import diagnose
from solvers import LevenbergMarquardt

REJECTED = {"power", "sine", "tied", "squared"}


@pytest.mark.parametrize("key", EXAMPLES)
def test_the_formula_fits_its_data(key):
    example = EXAMPLES[key]
    assert check(example.formula).is_linear == (key not in REJECTED)
    solver = LevenbergMarquardt() if key in REJECTED else None
    result = fit(example.formula, example.table(), solver=solver)
    assert result.r2 > 0.8
    assert bool(result.undetermined) == (key == "dependent")
    assert key == "overfitting" or not diagnose(result).warnings
    assert "Synthetic" in str(example.table().notes[0])


def test_the_overfitted_curve_predicts_worse_than_a_parabola():
    x, y = EXAMPLES["overfitting"].table().columns.values()

    def held_out(degree):
        fits = (np.polyfit(np.delete(x, i), np.delete(y, i), degree) for i in range(len(x)))
        return sum((np.polyval(p, u) - v) ** 2 for p, u, v in zip(fits, x, y, strict=True))

    assert held_out(9) > 10 * held_out(2)


def test_the_power_law_can_be_fitted_in_logs():
    assert all(column.min() > 0 for column in EXAMPLES["power"].table().columns.values())


def test_bad_scaling_is_bad():
    land, rooms, _ = EXAMPLES["scaling"].table().columns.values()
    X = np.column_stack([land**0, land, rooms])
    assert np.linalg.cond(X.T @ X) > 1e7
