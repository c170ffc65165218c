"""Estimates, tests and intervals, against statsmodels on its real data sets and against mpmath."""

import math

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit
from statsmodels.tools.eval_measures import rmse

import derive
from derive.fitting.judging.diagnostics import diagnose
from derive.fitting.judging.intervals import predict
from derive.fitting.judging.statistics import estimates, quality
from solvers import LevenbergMarquardt
from tests import strd

DATA_SETS = [
    *("longley", "stackloss", "engel", "scotland", "ccard"),
    *("copper", "statecrime", "cpunish", "committee", "star98", "randhie"),
]


def both_fits(name, intercept=True):
    loaded = getattr(sm.datasets, name).load_pandas()
    X, y = loaded.exog.astype(float), pd.DataFrame(loaded.endog).iloc[:, 0].astype(float)
    terms = [f"b{k}*`{column}`" for k, column in enumerate(X, 1)] + ["b0"] * intercept
    ours = derive.fit(f"`{y.name}` = " + " + ".join(terms), X.assign(**{y.name: y}))
    return ours, sm.OLS(y, X.assign(constant=1.0) if intercept else X).fit(), X


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("name", DATA_SETS)
def test_statistics_match_statsmodels(name, intercept):
    ours, theirs, _ = both_fits(name, intercept)
    rows = [(e.value, e.stderr, e.t, e.p, e.low, e.high) for e in estimates(ours, 0.9)]
    columns = theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues, theirs.conf_int(0.1)
    assert_allclose(rows, np.column_stack(columns), rtol=1e-8)
    measures = quality(ours)
    assert measures.centred == intercept
    assert_allclose(
        [measures.r2, measures.adjusted_r2, measures.sigma**2, measures.rmse],
        [theirs.rsquared, theirs.rsquared_adj, theirs.scale, rmse(theirs.resid, 0)],
        rtol=1e-8,
    )


@pytest.mark.parametrize("name", ["stackloss", "engel", "scotland", "ccard", "statecrime"])
def test_intervals_and_influence_match_statsmodels(name):
    ours, theirs, X = both_fits(name)
    found, expected = predict(ours, X * 1.1), theirs.get_prediction((X * 1.1).assign(constant=1.0))
    assert_allclose(found.value, expected.predicted_mean, rtol=1e-8)
    assert_allclose(np.transpose(found.confidence), expected.conf_int(), rtol=1e-8)
    assert_allclose(np.transpose(found.prediction), expected.conf_int(obs=True), rtol=1e-8)
    diagnosis, influence = diagnose(ours), theirs.get_influence()
    assert_allclose(diagnosis.leverage, influence.hat_matrix_diag, rtol=1e-8)
    assert_allclose(diagnosis.cook, influence.cooks_distance[0], rtol=1e-8)
    assert_allclose(diagnosis.studentised, influence.resid_studentized_external, rtol=1e-8)


def test_only_a_line_has_a_correlation():
    data = {"x": [1, 2, 4, 7, 8], "y": [9, 7, 6, 1, 2]}
    assert quality(derive.fit("b + a x", data)).r == pytest.approx(
        np.corrcoef(*data.values())[0, 1]
    )
    for formula in ("a x", "a x^2 + b", "a x + b + x^2"):
        assert quality(derive.fit(formula, data)).r is None


def exact_leverage(x, at, degree):
    with mpmath.workdps(120):
        X, J = (
            mpmath.matrix([[mpmath.mpf(v) ** k for k in range(degree + 1)] for v in values])
            for values in (x, at)
        )
        H = J * (X.T * X) ** -1 * J.T
        return np.array([float(H[i, i]) for i in range(len(at))])


def assert_band_is_exact(x, y, degree):
    formula = " + ".join(f"b{k}*x^{k}" for k in range(degree + 1))
    fit, at = derive.fit(formula, {"x": x, "y": y}), np.linspace(min(x), max(x), 7) + 0.01
    band = predict(fit, {"x": at})
    unit = (estimates(fit)[0].high - estimates(fit)[0].value) / estimates(fit)[0].stderr * fit.sigma
    half = (band.confidence[1] - band.confidence[0]) / 2
    assert_allclose(half, unit * np.sqrt(exact_leverage(x, at, degree)), rtol=1e-10)


@pytest.mark.parametrize("degree", [2, 3, 5])
def test_bands_keep_their_digits_in_calendar_years(degree):
    x = np.arange(1990.0, 2025)
    assert_band_is_exact(x, np.random.default_rng(degree).normal(size=len(x)), degree)


def test_bands_keep_their_digits_on_filip():
    data = strd.load("Filip").data
    assert_band_is_exact(data["x"], data["y"], 10)


def test_a_nonlinear_band_follows_the_delta_method():
    x = np.linspace(0, 4, 25)
    y = 5 * np.exp(-0.7 * x) + np.random.default_rng(0).normal(0, 0.1, 25)
    (a, b), covariance = curve_fit(lambda x, a, b: a * np.exp(-b * x), x, y, xtol=1e-14, ftol=1e-14)
    gradient = np.array([1, -a * 1.5]) * np.exp(-b * 1.5)
    band = predict(
        derive.fit("a exp(-b x)", {"x": x, "y": y}, solver=LevenbergMarquardt()), {"x": [1.5]}
    )
    expected = 2.068657610419041 * math.sqrt(gradient @ covariance @ gradient)  # t with 23 dof
    assert band.confidence[1] - band.value == pytest.approx(expected, rel=1e-5)


DEPENDENT = {"d1": [1, 1, 1, 0, 0, 0], "d2": [0, 0, 0, 1, 1, 1], "y": [9, 10, 11, 19, 20, 21]}


def test_what_the_data_do_not_fix_has_no_value():
    fit = derive.fit("a + b*d1 + c*d2", DEPENDENT)
    assert all(math.isnan(e.value) and math.isnan(e.p) for e in estimates(fit))
    found = predict(fit, {"d1": [1, 0, 1], "d2": [0, 1, 1]})
    assert_allclose(found.value, [10, 20, np.nan])
    reduced = predict(derive.fit("y = a + b*d1", DEPENDENT), {"d1": [1, 0]})
    assert_allclose(found.prediction[0][:2], reduced.prediction[0])
    assert "undetermined" in str(found.notes)


def test_an_arbitrary_nonlinear_parameter_leaves_the_curve_known():
    x = np.arange(8.0)
    data = {"x": x, "y": 2 * np.exp(0.3 * x) + np.sin(7 * x) / 10}
    wide, lean = (
        predict(derive.fit(formula, data, solver=LevenbergMarquardt()), {"x": [0, 2.5]})
        for formula in ("a exp(b x + c)", "a exp(b x)")
    )
    assert_allclose(wide.confidence, lean.confidence, rtol=1e-7)


def test_with_no_degree_of_freedom_there_are_values_but_no_intervals():
    fit = derive.fit("a x + b", {"x": [1, 2], "y": [3, 5]})
    assert [(e.value, math.isnan(e.low)) for e in estimates(fit)] == [(2, True), (1, True)]
    assert math.isnan(quality(fit).adjusted_r2)
    assert predict(fit, {"x": [3]}).value == 7
    assert diagnose(fit).warnings == ()


def test_a_model_with_no_variable_predicts_the_mean():
    y = np.array([1.0, 2, 3, 6])
    found = predict(derive.fit("y = m", {"y": y}), {"y": [0, 0]})
    expected = sm.OLS(y, np.ones(4)).fit().conf_int()[0]
    assert_allclose(np.transpose(found.confidence), [expected, expected])


def test_a_note_says_when_a_prediction_leaves_the_data():
    rng = np.random.default_rng(0)
    u = rng.uniform(0, 10, 40)
    data = {"x1": u, "x2": u + rng.normal(0, 0.3, 40), "y": rng.normal(size=40)}
    fit = derive.fit("a x1 + b x2 + c", data)
    assert predict(fit, data).notes == ()
    assert "range of x2" in str(predict(fit, {"x1": [5], "x2": [12]}).notes)
    assert "together" in str(predict(fit, {"x1": [1], "x2": [9]}).notes)


def test_dates_and_categories_are_given_as_they_were_read():
    dates = pd.date_range("2024-03-01", periods=8)
    y = 2.0 * np.arange(8) + [5, 0] * 4
    data = pd.DataFrame({"day": dates, "site": ["n", "s"] * 4, "y": y})
    fit = derive.fit('y = a*day + b + c*(site == "n")', data)
    assert_allclose(predict(fit, {"day": ["2024-03-11"], "site": ["s"]}).value, 20)


@pytest.mark.parametrize(
    ("side", "undo"),
    [
        ("log(y)", np.exp),
        ("1/y", np.reciprocal),
        ("sqrt(y)", np.square),
        ("y^2", np.sqrt),
        ("log10(y + 1)", lambda v: 10**v - 1),
        ("2^y/3", lambda v: np.log2(3 * v)),
        ("log(y/(1 - y))", lambda v: 1 / (1 + np.exp(-v))),
        ("log(-log(1 - y))", lambda v: 1 - np.exp(-np.exp(v))),
    ],
)
def test_a_transformed_target_is_predicted_in_its_own_units_too(side, undo):
    data = {"x": [1, 2, 3, 4, 5, 6], "y": [0.3, 0.34, 0.41, 0.44, 0.52, 0.55]}
    found = predict(derive.fit(f"{side} = a x + b", data), {"x": [3.5]})
    assert_allclose(found.original.value, undo(found.value))
    assert_allclose(found.original.prediction, np.sort(undo(np.array(found.prediction)), axis=0))


def test_an_inverse_keeps_to_the_branch_of_the_data():
    x = [1, 2, 3, 4]
    negative = predict(derive.fit("y^2 = a x + b", {"x": x, "y": [-1, -1.5, -1.7, -2]}), {"x": [2]})
    assert negative.original.value == pytest.approx(-np.sqrt(negative.value))
    assert (
        predict(derive.fit("y^2 = a x + b", {"x": x, "y": [-1, 1.5, -1.7, 2]}), {"x": [2]}).original
        is None
    )
    past_the_pole = predict(derive.fit("1/y = a x + b", {"x": x, "y": [1, 1.4, 2, 4]}), {"x": [9]})
    assert past_the_pole.original.value == math.inf


def test_a_level_is_a_share():
    with pytest.raises(derive.InputError, match="between 0 and 1"):
        estimates(derive.fit("a x", {"x": [1, 2], "y": [1, 3]}), 95)
