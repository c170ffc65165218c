"""The sentences on residuals: they must speak when they should, and keep quiet otherwise."""

import numpy as np
import pytest

import derive
from derive.fitting.judging.diagnostics import diagnose
from solvers import LevenbergMarquardt

# Anscombe (1973): four sets with one line and one R².
X = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
X4 = [8, 8, 8, 8, 8, 8, 8, 19, 8, 8, 8]
ANSCOMBE = [
    (X, [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68], False, None),
    (X, [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74], True, None),
    (X, [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73], False, 2),
    (X4, [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.5, 5.56, 7.91, 6.89], False, 7),
]


@pytest.mark.parametrize(("x", "y", "curved", "dominant"), ANSCOMBE)
def test_anscombes_quartet_is_told_apart(x, y, curved, dominant):
    found = diagnose(derive.fit("a x + b", {"x": x, "y": y}))
    assert (found.curved, found.dominant) == (curved, dominant)
    assert len(found.warnings) == curved + (dominant is not None)


def trials(formula, n, draw, repeats):
    rng = np.random.default_rng(n)
    for _ in range(repeats):
        x, noise = rng.uniform(0, 10, n), rng.normal(size=n)
        yield diagnose(derive.fit(formula, {"x": x, "y": draw(x, noise)}))


@pytest.mark.parametrize("n", [10, 40, 300])
def test_a_right_model_is_seldom_accused(n):
    assert sum(bool(d.warnings) for d in trials("a x + b", n, lambda x, e: 2 * x + e, 150)) <= 3


@pytest.mark.parametrize("n", [10, 40, 300])
@pytest.mark.parametrize("noise", [lambda x, e: x * e, lambda x, e: e**3, lambda x, e: np.exp(e)])
def test_uneven_or_wild_noise_is_not_taken_for_a_curve(n, noise):
    assert sum(d.curved for d in trials("a x + b", n, lambda x, e: x + noise(x, e), 100)) <= 3


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("a x + b", lambda x: 0.4 * x**2),
        ("a x + b", lambda x: x + 3 * np.sin(x)),
        ("a x + b", lambda x: 4 * abs(x - 6)),
        ("a x", lambda x: 9 + x),
        ("a + b x + c x^2", lambda x: 0.2 * (x - 5) ** 3),
    ],
)
def test_a_missed_shape_is_found(formula, truth):
    assert sum(d.along == "x" for d in trials(formula, 40, lambda x, e: truth(x) + e, 20)) >= 19


def test_the_curved_variable_is_named():
    u, v, w, noise = np.random.default_rng(0).normal(size=(4, 80))
    data = {"x1": u, "x2": v, "x3": w, "y": u + v**2 + w + noise / 2}
    assert "along “x2”" in str(diagnose(derive.fit("a x1 + b x2 + c x3 + d", data)).warnings)


def test_a_typing_slip_is_named_by_its_row_in_the_source():
    x = np.arange(20.0)
    y = 2 * x + np.sin(x * x)
    y[[3, 11]] = np.nan, 220
    assert "Row 12 dominates" in str(diagnose(derive.fit("a x + b", {"x": x, "y": y})).warnings)


@pytest.mark.parametrize("formula", ["a x + b", "a + b x + c x^2", "a x^b + c"])
def test_rounding_errors_raise_no_alarm(formula):
    x = np.linspace(0.1, 9, 50)
    fit = derive.fit(formula, {"x": x, "y": x / 3 + 0.1}, solver=LevenbergMarquardt())
    assert diagnose(fit).warnings == ()


def test_on_many_rows_only_a_visible_curve_is_reported():
    x, noise = np.random.default_rng(0).normal(size=(2, 200_000))
    faint, plain = (derive.fit("a x + b", {"x": x, "y": x + c * x**2 + noise}) for c in (0.02, 0.4))
    assert not diagnose(faint).warnings
    assert diagnose(plain).curved
