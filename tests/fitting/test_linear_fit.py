import json
import math
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import derive
from derive.fitting.linear import solver_errors
from derive.fitting.method import conditioning, explain_status
from solvers import GradientDescent, LevenbergMarquardt, NormalEquation
from tests import strd
from tests.exact import exactly, least_squares, mp, worst_digits

CASES = json.loads((Path(__file__).parents[1] / "cases/fits.json").read_text(encoding="utf-8"))
MODELS = [derive.parse(case["formula"], columns=case["data"]) for case in CASES]
LINEAR_CASES = [c for c, model in zip(CASES, MODELS, strict=True) if derive.check(model).is_linear]
NOISE = np.random.default_rng(0).normal(size=60)
LINE = {"x": [1, 2, 3, 4], "y": [3, 5, 8, 9]}


def worst(found, certified):
    return min(strd.digits(found[name], value) for name, value in certified.items())


@pytest.mark.parametrize("name", strd.LINEAR)
def test_nist(name):
    reference = strd.load(name)
    fit = derive.fit(reference.formula, reference.data)
    assert worst(fit.params, reference.params) >= 13
    assert worst(fit.stderr, reference.stderr) >= 13
    assert strd.digits(fit.rss, reference.rss) >= 13


@pytest.mark.parametrize("name", [name for name in strd.LINEAR if name != "Filip"])
def test_nist_by_default_descent(name):
    reference = strd.load(name)
    fit = derive.fit(reference.formula, reference.data, solver=GradientDescent())
    assert fit.status == "converged" and worst(fit.params, reference.params) >= 6


@pytest.mark.parametrize("solver", [None, GradientDescent(), LevenbergMarquardt()])
@pytest.mark.parametrize("case", LINEAR_CASES, ids=lambda case: case["name"])
def test_cases(case, solver):
    fit = derive.fit(case["formula"], case["data"], solver=solver)
    for name, value in case["params"].items():
        assert strd.digits(fit.params[name], value) >= 7
    assert fit.rss == pytest.approx(case["rss"], rel=1e-7, abs=1e-7)
    assert (fit.n, fit.undetermined) == (case["n"], case.get("undetermined", []))
    assert fit.status == "converged"


ROWS = {
    "a + b x + c log(x) + d sqrt(x)": lambda x: [1, x, mp.log(x), mp.sqrt(x)],
    "a + b exp(x/1000) + c x + d/x": lambda x: [1, mp.exp(x / 1000), x, 1 / x],
    "a sin(x/900) + b cos(0.001 x) + c + d x^0.3": lambda x: [
        *(mp.sin(x / 900), mp.cos(x / 1000), 1, x ** mp.mpf("0.3"))
    ],
    "a atan(x/700) + b tanh(x/800) + c erf(x/900) + d": lambda x: [
        *(mp.atan(x / 700), mp.tanh(x / 800), mp.erf(x / 900), 1)
    ],
    "a + b (x - 0.1) + c (x - 0.1)^2 + d (x - 0.1)^3": lambda x: [
        (x - mp.mpf("0.1")) ** k for k in range(4)
    ],
}


@pytest.mark.parametrize("width", [1000, 30, 1])
@pytest.mark.parametrize("formula", ROWS)
def test_any_feature_keeps_its_digits_at_any_condition(formula, width):
    x = 1000 + width * np.random.default_rng(width).uniform(size=60)
    y = np.sin(3 * (x - 1000) / width) + 0.01 * NOISE
    rows = [ROWS[formula](value) for value in exactly(x)]
    exact, fit = least_squares(rows, y), derive.fit(formula, {"x": x, "y": y})
    assert worst_digits(fit.params, exact.theta) >= 12
    assert worst_digits(fit.stderr, exact.stderr) >= 11
    assert worst_digits(fit.rss, exact.rss) >= 11
    assert worst_digits(fit.r2, 1 - exact.rss / (60 * y.var())) >= 11
    assert worst_digits(fit.residuals @ fit.residuals, exact.rss) >= 10
    assert fit.predict({"x": x}) == pytest.approx(y - fit.residuals, abs=1e-12)


@pytest.mark.parametrize(
    ("formula", "origin", "row"),
    [
        ("a x^3 + b x^2 + c x + d", 2000, lambda x: [x**3, x**2, x, 1]),
        ("a log(x) + b sqrt(x) + c x + d", 5000, lambda x: [mp.log(x), mp.sqrt(x), x, 1]),
        ("a log(x) + b sqrt(x) + c", 20, lambda x: [mp.log(x), mp.sqrt(x), 1]),
    ],
)
def test_many_rows_of_few_values(formula, origin, row):
    x, counts = origin + np.arange(60.0) // 3, np.random.default_rng(1).integers(1, 4000, 60)
    exact = least_squares([row(value) for value in exactly(x)], NOISE, counts)
    fit = derive.fit(formula, {"x": x.repeat(counts), "y": NOISE.repeat(counts)})
    assert worst_digits(fit.params, exact.theta) >= 9.5
    assert worst_digits(fit.stderr, exact.stderr) >= 9.5


@pytest.mark.parametrize(
    ("term", "function"),
    [("1 - cos(x)", lambda x: 1 - mp.cos(x)), ("log(1 + x^2)", lambda x: mp.log(1 + x * x))],
)
def test_a_feature_that_cancels_within_itself(term, function):
    x = np.linspace(1e-5, 1e-4, 60)
    exact = least_squares([[function(value), 1] for value in exactly(x)], NOISE)
    fit = derive.fit(f"a*({term}) + b", {"x": x, "y": NOISE})
    assert worst_digits(fit.params, exact.theta) >= 13
    assert worst_digits(fit.stderr, exact.stderr) >= 13


def test_powers_of_timestamps_are_not_dependent():
    x = 1.7e9 + 60 * np.arange(60)
    exact = least_squares([[value**k for k in range(4)] for value in exactly(x)], NOISE)
    fit = derive.fit("a + b x + c x^2 + d x^3", {"x": x, "y": NOISE})
    assert exact.condition > 1e19 and worst_digits(fit.params, exact.theta) >= 9


def test_an_offset_and_a_transformed_left_side():
    x = np.linspace(1, 2, 60)
    y = np.exp(100 * x**2 + 1e-9 * (2 * x + 1 + 0.1 * NOISE))
    left = [mp.log(b) - 100 * a**2 for a, b in zip(exactly(x), exactly(y), strict=True)]
    exact = least_squares(np.vander(x, 2), left)
    fit = derive.fit("log(y) = a x + b + 100 x^2", {"x": x, "y": y})
    assert worst_digits(fit.params, exact.theta) >= 13
    assert fit.predict({"x": [1.5]}) == pytest.approx(225 + 4e-9, abs=1e-10)


@pytest.mark.parametrize("n", [60, 12_000])
@pytest.mark.parametrize(
    ("formula", "undetermined"),
    [
        ("a sin(x)^2 + b cos(x)^2 + c + d x", "abc"),
        ("a log(x) + b log(2 x) + c + d x", "abc"),
        ("a x + b (0.1 x + 3) + c + d x^2", "abc"),
        ("a exp(x/9) + b sinh(x/9) + c cosh(x/9) + d", "abc"),
        ("a erf(x/9) + b erfc(x/9) + c + d x", "abc"),
        ("a sin(pi x) + b cos(pi x) + c", "a"),
        ("a (x > 99) + b x", "a"),
        ("a x + b z + c + d x^2", "abc"),
    ],
)
def test_dependence_is_found_however_it_is_spelt(formula, undetermined, n):
    x = np.resize(np.arange(1.0, 21), n)
    fit = derive.fit(formula, {"x": x, "z": np.round(1.8 * x + 32.1, 1), "y": np.resize(NOISE, n)})
    assert fit.undetermined == list(undetermined)
    assert [name for name, error in fit.stderr.items() if math.isnan(error)] == fit.undetermined
    assert fit.residuals @ fit.residuals == pytest.approx(fit.rss)


def test_the_fixed_combinations_and_an_implied_intercept():
    data = {"g": list("uuuvvv"), "y": [9, 10, 11, 19, 20, 21]}
    fit = derive.fit('a + b*(g == "u") + c*(g == "v")', data)
    assert fit.combinations == [({"a": 1, "b": 1}, 10), ({"a": 1, "c": 1}, 20)]
    assert fit.dof == 4
    implied = derive.fit('b*(g == "u") + c*(g == "v")', data)
    assert implied.r2_centred and implied.r2 == pytest.approx(1 - 4 / 154)
    through_zero = derive.fit("a x", {"x": [1, 2, 3, 4], "y": [11, 10, 12, 11]})
    assert not through_zero.r2_centred and through_zero.r2 == pytest.approx(0.845062)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_extreme_units(unit):
    data = {"x": np.linspace(1, 2, 60), "y": NOISE}
    usual = derive.fit("a x^2 + b x + c", data)
    fit = derive.fit("a x^2 + b x + c", {name: unit * column for name, column in data.items()})
    units = np.array([1 / unit, 1, unit])
    assert worst_digits(fit.params, units * list(usual.params.values())) >= 12
    assert worst_digits(fit.stderr, units * list(usual.stderr.values())) >= 12
    assert fit.r2 == pytest.approx(usual.r2)


def test_small_tables():
    exact = derive.fit("a x + b", {"x": [1, 3], "y": [1, 2.5]})
    assert (exact.params, exact.rss, exact.dof) == ({"a": 0.75, "b": 0.25}, 0, 0)
    assert np.isnan(list(exact.stderr.values())).all() and "too few rows" in str(exact.notes[0])
    assert derive.fit("a x + b", {"x": [3], "y": [1]}).undetermined == ["a", "b"]
    flat = derive.fit("a x + b", {"x": [1, 2, 4], "y": [0.1] * 3})
    assert flat.params == {"a": 0, "b": 0.1} and math.isnan(flat.r2)
    mean = derive.fit("y = a", {"y": [1, 2, 6]})
    assert mean.predict({"y": [0, 0]}) == pytest.approx([3, 3])
    assert mean.stderr["a"] == pytest.approx((7 / 3) ** 0.5)
    assert mean.jacobian({"y": [0, 0]}).tolist() == [[1], [1]]


def test_empty_cells_are_dropped_and_counted():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(70_000, 3)), columns=["x", "y", "unused"])
    frame = frame.mask(rng.uniform(size=frame.shape) < 0.1)
    full = frame.dropna(subset=["x", "y"])
    fit = derive.fit("y = a x + b*(x > 0)", frame)
    assert (fit.n, fit.dropped) == (len(full), len(frame) - len(full))
    assert fit.params == derive.fit("y = a x + b*(x > 0)", full).params
    assert (fit.sample.rows == full.index + 1).all() and f"{fit.dropped:,} rows" in str(
        fit.notes[0]
    )
    assert np.isnan(derive.fit("y = a + b*(x > 0)", frame).predict({"x": [np.nan]})).all()


@pytest.mark.parametrize("solver", [None, GradientDescent(), LevenbergMarquardt()])
def test_a_fixed_parameter(solver):
    fit = derive.fit("a x + b", LINE, fixed={"a": 2}, solver=solver)
    assert fit.params == pytest.approx({"a": 2, "b": 1.25})
    assert fit.stderr == pytest.approx({"a": 0, "b": 0.25})
    assert (fit.dof, fit.fixed) == (3, ("a",))
    assert fit.predict({"x": [10]}) == pytest.approx([21.25])


def test_bounds_on_a_linear_model():
    fit = derive.fit("a x + b", LINE, bounds={"a": (None, 2)}, solver=LevenbergMarquardt())
    assert fit.params == pytest.approx({"a": 2, "b": 1.25})


@pytest.mark.parametrize(("cost", "factor"), [("half_mean", 1 / 6), ("mean", 1 / 3), ("sum", 1)])
def test_one_step_by_hand(cost, factor):
    solver, data = GradientDescent(0.1, 1, scale=False), {"x": [1, 2, 3], "y": [2, 4, 6]}
    fit = derive.fit("t0 + t1*x", data, solver=solver, cost=cost)
    assert fit.params == pytest.approx({"t0": 2.4 * factor, "t1": 5.6 * factor})
    assert fit.cost == pytest.approx(factor * fit.residuals @ fit.residuals)


def test_starts():
    def first(start, seed=0):
        return derive.fit(
            "a x + b", LINE, solver=GradientDescent(max_steps=0, seed=seed), start=start
        ).params

    assert first({"b": 7}) == pytest.approx({"a": 0, "b": 7})
    assert first("random") == first("random") != first("random", seed=1)


def test_each_status_is_explained():
    for settings, words in [
        ({}, "Reached the minimum"),
        ({"learning_rate": 0.01, "max_steps": 3}, "not reached by step 3"),
        ({"learning_rate": 0.1, "tolerance": 1}, "gradient became small"),
        ({"learning_rate": 3}, "3 is above 2, the largest"),
    ]:
        fit = derive.fit("a x + b", LINE, solver=GradientDescent(**settings))
        assert words in str(explain_status(fit.solution))
        assert np.isfinite([*fit.params.values(), fit.rss, fit.r2]).all()


def test_the_literal_inverse_loses_what_is_said():
    assert conditioning(derive.fit("a x + b", LINE)).digits_lost <= 2
    x = np.arange(2000.0, 2060)
    fit, X = derive.fit("a x^2 + b x + c", {"x": x, "y": NOISE}), np.vander(x, 3)
    literal = worst_digits(fit.params, np.linalg.inv(X.T @ X) @ (X.T @ NOISE))
    assert conditioning(fit).digits_lost == pytest.approx(16 - literal, abs=1.5)
    assert conditioning(fit).condition == pytest.approx(least_squares(X, NOISE).condition)


def test_memory_does_not_grow_with_the_rows():
    def peak(n):
        x = np.random.default_rng(n).uniform(1, 9, n)
        data = {"x": x, "y": x + np.resize(NOISE, n) ** 2}
        data["y"][5] = np.nan
        tracemalloc.start()
        fit = derive.fit("log(y) = a + b x + c log(x)", data)
        assert fit.r2 > 0 and fit.stderr["a"] > 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(200_000) * 1.2 > peak(2_000_000)


@pytest.mark.parametrize(
    ("formula", "data", "options", "words"),
    [
        ("a log(x) + b", {"x": [None, 1, 0], "y": [1, 2, 3]}, {}, r"log\(x\).* row 3, where x = 0"),
        ("log(y) = a x", {"x": [1, 2], "y": [1, -2]}, {}, r"log\(y\).* row 2, where y = -2"),
        ("a x + 1/x", {"x": [0, 2], "y": [1, 2]}, {"solver": GradientDescent()}, "1/x.* row 1"),
        ("a x", {"x": [1, np.inf], "y": [1, 2]}, {}, "Row 2 of “x” is infinite"),
        ("a x", {"x": [1, None], "y": [None, 2]}, {}, "No row"),
        ("a x^3 + b", {"x": [1e-150, 2e-150], "y": [1, 2]}, {}, r"x\^3.*change the units"),
        ("a x", {"x": [1e-200], "y": [1e200]}, {}, "change the units"),
        ("a x", LINE, {"solver": "gd"}, "not a solver"),
        ("a x", LINE, {"start": {"c": 1}}, "no parameter “c”"),
        ("a x", LINE, {"fixed": {"a": 1}}, "Every parameter is fixed"),
        ("a x", LINE, {"solver": GradientDescent(), "start": {"a": 1e308}}, "at the start"),
        ("a x", LINE, {"solver": NormalEquation(), "bounds": {"a": (0, 1)}}, "Levenberg"),
        ("a x", LINE, {"solver": NormalEquation(max_bytes=1)}, "GB.*gradient descent"),
    ],
)
def test_bad_input_names_the_cause(formula, data, options, words):
    with pytest.raises(derive.InputError, match=words):
        derive.fit(formula, data, **options)


def test_a_bad_setting_is_named():
    with (
        pytest.raises(derive.InputError, match="learning_rate cannot be -1: give a positive"),
        solver_errors(),
    ):
        GradientDescent(learning_rate=-1)


@pytest.mark.parametrize("solver", [None, NormalEquation()])
def test_a_rejected_model_is_not_fitted_unasked(solver):
    with pytest.raises(derive.NotLinearError, match="LevenbergMarquardt"):
        derive.fit("a*x^b", LINE, solver=solver)


def test_a_fit_typesets_itself():
    latex = derive.fit("a x + b", LINE)._repr_latex_()
    assert latex.startswith("$") and "2.1" in latex


@pytest.mark.parametrize("term", ["floor(x)", "ceil(-x)", "log(ceil(x))", "(x > 1)*exp(-1e4*x)"])
def test_a_term_that_is_truly_zero_is_undetermined(term):
    x = np.linspace(0.1, 0.9, 9)
    fit = derive.fit(f"a*{term} + b*x", {"x": x, "y": 2 * x})
    assert fit.undetermined == ["a"] and fit.params["b"] == 2


@pytest.mark.parametrize("term", ["exp(-1e4*x)", "1/cosh(1e4*x)", "exp(-exp(exp(100*x)))"])
def test_a_term_that_only_rounds_to_zero_is_refused(term):
    x = np.linspace(0.5, 0.9, 9)
    with pytest.raises(derive.InputError, match="range of a float"):
        derive.fit(f"a*{term} + b*x", {"x": x, "y": 2 * x})


def test_nearly_dependent_columns_near_the_smallest_float():
    x, z = np.arange(1.0, 9), 1e-12 * NOISE[:8]
    data = {"x1": x * 2.0**-990, "x2": (x + z) * 2.0**-990, "y": (x + 2 * (x + z)) * 2.0**-990}
    exact = least_squares(zip(data["x1"], data["x2"], strict=True), data["y"])
    assert worst_digits(derive.fit("a*x1 + b*x2", data).params, exact.theta) >= 9


def test_a_descent_out_of_steps_names_what_works():
    reference = strd.load("Filip")
    plain = derive.fit(reference.formula, reference.data, solver=GradientDescent())
    assert plain.status == "max_steps" and "choose the momentum rule" in str(plain.notes[-1])
    fit = derive.fit(reference.formula, reference.data, solver=GradientDescent(rule="momentum"))
    assert fit.status == "converged" and worst(fit.params, reference.params) >= 7
