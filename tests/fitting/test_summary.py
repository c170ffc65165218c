import math
from decimal import Decimal

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive.fitting.judging.rounding import plus_minus, round_to_error, write
from derive.fitting.judging.summary import findings, fit_latex, fitted_formula, summary_text
from solvers import LevenbergMarquardt


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (2170.929, 45.3, "2171 ± 45"),
        (27096.08, 12345, "27,000 ± 12,000"),
        (-0.5, 0.0123, "−0.500 ± 0.012"),
        (9.9996, 0.0996, "10.00 ± 0.10"),
        (0.00312, 5, "0.003 ± 5.0"),
        (2.0123e-16, 3.1e-18, "2.012×10⁻¹⁶ ± 3.1×10⁻¹⁸"),
        (-8060150125.0, 0, "−8,060,150,125 ± 0"),
        (2.9999999999999996, 1e-16, "3 ± 1.0×10⁻¹⁶"),
        (1 / 3, math.nan, "0.333333"),
    ],
)
def test_a_value_is_rounded_by_its_error(value, error, text):
    assert plus_minus(value, error) == text


def test_french_has_decimal_commas():
    assert write(Decimal("-12345.60"), "fr") == "−12\N{NARROW NO-BREAK SPACE}345,60"


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e300, 1e300, allow_subnormal=False), st.floats(0, 1e300))
def test_rounding_never_gives_a_false_zero_nor_moves_a_value_far(value, error):
    rounded = float(round_to_error(value, error))
    assert np.sign(rounded) == np.sign(value)
    assert abs(rounded - value) <= max(0.051 * error, 1e-12 * abs(value))


def test_the_formula_keeps_its_order_and_its_signs():
    data = {"x": [1, 2, 3, 4, 5], "y": [8.1, 5.9, 4.1, 1.9, 0]}
    assert fit_latex(derive.fit("y = b + a x", data)) == "y = 10.06 - 2.020 x"
    assert fit_latex(derive.fit("y = b - a x", data), "fr") == "y = 10{,}06 - 2{,}020 x"


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_the_rounded_formula_still_draws_the_curve_where_terms_cancel(degree):
    x = np.arange(2000, 2030)
    y = np.sin(x / 5) + np.random.default_rng(1).normal(0, 0.1, 30)
    fit = derive.fit(" + ".join(f"b{k} x^{k}" for k in range(degree + 1)), {"x": x, "y": y})
    formula = fitted_formula(fit).rhs
    typed = formula.xreplace({f: sympy.Rational(str(f)) for f in formula.atoms(sympy.Float)})
    curve = [float(typed.subs(fit.model.variables[0], int(v))) for v in x]
    assert np.abs(curve - fit.fitted).max() < fit.sigma / 2


def test_numbers_go_inside_functions_and_thresholds():
    x = np.arange(10.0)
    fit = derive.fit("a*(x > c) + b", {"x": x, "y": 1 + 3 * (x > 4.5)}, solver=LevenbergMarquardt())
    assert fit_latex(fit) == r"y = 3 \, \mathbf{1}_{\{x > 4.50\}} + 1"


def test_a_threshold_keeps_the_digits_that_place_it_between_rows():
    x = 1.7e9 + 60 * np.arange(10)
    data = {"x": x, "y": 3 * (x > x[4]) + np.sin(x) / 10}
    assert "1,700,000,270" in summary_text(
        derive.fit("a*(x > c) + b", data, solver=LevenbergMarquardt())
    )


def test_undetermined_parameters_keep_their_names_and_their_sums_are_given():
    data = {"d1": [1, 1, 1, 0, 0, 0], "d2": [0, 0, 0, 1, 1, 1], "y": [9, 10, 11, 19, 20, 21]}
    fit = derive.fit("a + b*d1 + c*d2", data)
    assert not fitted_formula(fit).atoms(sympy.Float)
    assert summary_text(fit).count("undetermined") == 3
    assert "a + b = 10 and a + c = 20" in summary_text(fit)


def test_the_findings_say_which_r2_is_shown():
    data = {"x": [1, 2, 3, 4], "y": [11, 10, 12, 11]}
    assert "0.8451, uncentred" in str(findings(derive.fit("a x", data)))
    assert "R² = 0.1 and r = 0.3162" in str(findings(derive.fit("a x + b", data)))


def test_a_nearly_perfect_r2_is_not_rounded_to_1():
    fit = derive.fit("a x + b", {"x": [1, 2, 3, 4], "y": [1, 2.0001, 3, 4]})
    assert "R² = 0.9999999986 " in str(findings(fit))


def test_a_summary_holds_no_nan():
    for data in (
        {"x": [1, 2], "y": [3, 5]},
        {"x": [1, 2, 3], "y": [4, 4, 4]},
        {"x": [1], "y": [2]},
    ):
        assert "nan" not in summary_text(derive.fit("a x + b", data)).lower()
