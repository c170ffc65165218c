"""Rejected models, fitted with no starting values."""

import json
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy.special import expit

import derive
from solvers import GradientDescent, LevenbergMarquardt
from tests import laboratory, strd

CASES = json.loads((Path(__file__).parents[1] / "cases/fits.json").read_text(encoding="utf-8"))
X = np.linspace(0, 10, 60)
WHOLE = np.arange(50.0)
TAILS = np.r_[-1000, X, 1000]


def fit(formula, x, y, noise=0.0, solver=None, **options):
    y = y + noise * np.random.default_rng(0).standard_normal(len(x))
    return derive.fit(formula, {"x": x, "y": y}, solver=solver or LevenbergMarquardt(), **options)


def said(found):
    return " ".join(map(str, found.notes))


def exact_minimum(experiment, near):
    """Gauss-Newton in 40 digits, on SymPy's own derivatives: parameters and standard errors."""
    mp = mpmath.mp.clone()
    mp.dps = 40
    names = sp.symbols(["x", *experiment.params])
    f = sp.sympify(experiment.formula, {name.name: name for name in names})
    row = sp.lambdify(names, [f, *map(f.diff, names[1:])], [{"exp": mp.exp}, "mpmath"])
    theta, y = (
        mp.matrix([near[name] for name in experiment.params]),
        mp.matrix(experiment.data["y"]),
    )
    for _ in range(4):
        rows = mp.matrix([row(mp.mpf(x), *theta) for x in experiment.data["x"]])
        jacobian, residuals = rows[:, 1:], rows[:, 0] - y
        inverse = (jacobian.T * jacobian) ** -1
        theta -= inverse * (jacobian.T * residuals)
    variance = mp.norm(residuals) ** 2 / (len(y) - len(theta))
    errors = [float(mp.sqrt(variance * inverse[j, j])) for j in range(len(theta))]
    return [*map(float, theta)], errors


@pytest.mark.parametrize("name", strd.NONLINEAR)
def test_nist_sets_to_ten_digits(name):
    reference = strd.load(name)
    found = derive.fit(reference.formula, reference.data, solver=LevenbergMarquardt())
    assert found.status == "converged"
    assert found.params == pytest.approx(reference.params, rel=1e-10, abs=0)
    # Lanczos1's residuals are 1e-13, so the data's rounding to float64 moves their third digit.
    tolerance = 1e-2 if reference.rss < 1e-20 else 1e-9
    assert found.stderr == pytest.approx(reference.stderr, rel=tolerance, abs=0)


@pytest.mark.parametrize("kind", laboratory.HARD_SHAPES)
def test_hard_shapes_to_eleven_digits_and_in_natural_order(kind):
    experiment = laboratory.hard_shape(kind)
    found = derive.fit(experiment.formula, experiment.data, solver=LevenbergMarquardt())
    theta, errors = exact_minimum(experiment, found.params)
    assert [found.params[n] for n in experiment.params] == pytest.approx(theta, rel=1e-11, abs=0)
    assert [found.stderr[n] for n in experiment.params] == pytest.approx(errors, rel=1e-9, abs=0)
    for name, true in experiment.params.items():
        assert abs(found.params[name] - true) < 5 * found.stderr[name]


@pytest.mark.parametrize("seed", range(len(laboratory.KINDS)))
def test_laboratory_problems_fit_as_well_as_the_truth(seed):
    experiment = laboratory.experiment(seed)
    found = derive.fit(experiment.formula, experiment.data, solver=LevenbergMarquardt())
    assert experiment.is_solved_by(found.params), experiment.kind


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases_that_common_tools_get_wrong(case):
    found = derive.fit(case["formula"], case["data"], solver=LevenbergMarquardt())
    assert {n: found.params[n] for n in case["params"]} == pytest.approx(case["params"], rel=1e-9)
    assert found.rss == pytest.approx(case["rss"], rel=1e-9, abs=1e-18)
    assert (found.n, found.undetermined) == (case["n"], case.get("undetermined", []))


@pytest.mark.parametrize(
    ("formula", "x", "y", "params"),
    [
        ("L/(1 + exp(-k*(x - m)))", TAILS, 5 * expit(2 * (TAILS - 4)), [5, 2, 4]),
        ("a*sqrt(max(0, x - c))", X, 3 * np.sqrt(np.maximum(0, X - 2.2)), [3, 2.2]),
        ("a*max(0, x - c)^b", X, 3 * np.maximum(0, X - 2.2) ** 0.4, [3, 2.2, 0.4]),
        ("min(a*x, b)", 1e6 * X, 1e-5 * np.minimum(2 * X, 9), [2e-11, 9e-5]),
        ("a*log(x - c) + b", X + 1e3, np.log(X + 0.2) + 1, [1, 999.8, 1]),
        ("K/(1 + (K/P - 1)*exp(-r*x))", 1e5 * X, 1e9 / (1 + 99 * np.exp(-X)), [1e9, 1e7, 1e-5]),
        ("a*(1 + r/100)^(x - 2000)", X + 2000, 2 * 1.3**X, [2, 30]),
        ("exp(a + b*x)", X, np.exp(20 - X / 4), [20, -0.25]),
        ("a^2*x + a", X, 9 * X - 3, [-3]),
        ("a*sin(w*x + k*x^2)", X, np.sin(X + 0.3 * X**2), [1, 1, 0.3]),
    ],
)
def test_scales_come_from_any_formula_and_edges_give_no_nan(formula, x, y, params):
    found = fit(formula, x, y)
    assert found.rss < 1e-20 * (y @ y)
    assert np.isfinite(found.jacobian({"x": x})).all()
    assert [*found.params.values()] == pytest.approx(params, rel=1e-9, abs=0)


def test_several_variables():
    x1, x2 = np.random.default_rng(0).uniform(1, 9, (2, 80))
    data = {"x1": x1, "x2": x2, "y": 2 * np.exp(-((x1 - 3) ** 2 + (x2 - 6) ** 2) / 4)}
    found = derive.fit("a*exp(-((x1-m)^2 + (x2-n)^2)/s^2)", data, solver=LevenbergMarquardt())
    assert found.params == pytest.approx({"a": 2, "m": 3, "n": 6, "s": 2})


def test_a_period_in_timestamps():
    found = fit("a*cos(2*pi*x/T + p)", 1.7e9 + 6 * WHOLE, np.cos(WHOLE / 3), 0.01)
    assert found.params["T"] == pytest.approx(36 * np.pi, rel=1e-3)
    assert abs(found.params["p"]) <= np.pi and found.rss < 50 * 0.01**2


@pytest.mark.parametrize(
    ("formula", "x", "y", "params"),
    [
        ("sin(a*x)", WHOLE, np.sin(7 * WHOLE), [7 - 2 * np.pi]),
        ("a*cos(w*x + p)", WHOLE, -2 * np.cos(8 * WHOLE + 9), [2, 8 - 2 * np.pi, 9 - 3 * np.pi]),
        ("sin(w*x + p)", X, np.sin(1 - 2 * X), [2, np.pi - 1]),
        ("a*sin(w*(x - d))", X + 2000, np.sin(2 * (X - 1)), [1, 2, 2001]),
        ("a*tanh((x - m)/s)", X, np.tanh(4 - X), [-1, 4, 1]),
        ("a*(x - r)*(x - s)", X, (X - 7) * (X - 2), [1, 2, 7]),
        ("a*exp(-b*x) + c*exp(-d*x)", X, np.exp(-3 * X) + 2 * np.exp(-X), [2, 1, 1, 3]),
        ("a*sin(x/T) + b*sin(x/U)", X, np.sin(4 * X) + 2 * np.sin(X), [2, 1, 1, 0.25]),
        (
            "a*exp(-k*x)*sin(w*x) + b*exp(-r*x)*sin(v*x)",
            X,
            np.exp(-X / 2) * np.sin(5 * X) + 2 * np.exp(-X / 4) * np.sin(X),
            [2, 0.25, 1, 1, 0.5, 5],
        ),
        ("a*exp(b*x + c)", X, 2 * np.exp(X / 4), [2, 0.25, 0]),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_of_equal_fits_the_plain_one_is_given(formula, x, y, params, seed):
    found = fit(formula, x, y, solver=LevenbergMarquardt(seed=seed))
    assert [*found.params.values()] == pytest.approx(params, rel=1e-9)


def test_the_same_input_gives_the_same_bits():
    experiment = laboratory.experiment(5, "three peaks")
    first, second = (fit(experiment.formula, *experiment.data.values()) for _ in range(2))
    assert (first.params, first.stderr) == (second.params, second.stderr)


@pytest.mark.parametrize("rows", [30, 2000, 40_000])
def test_a_threshold_is_the_best_gap_between_rows(rows):
    rng = np.random.default_rng(rows)
    x = np.sort(rng.uniform(0, 10, rows))
    y = 1 + 2 * (x > 4.3) + rng.normal(0, 0.5, rows)
    left, sums = np.arange(1, rows), np.cumsum(y)[:-1]
    k = np.argmax(sums**2 / left + (y.sum() - sums) ** 2 / (rows - left))
    found = fit("a*(x > c) + b", x, y)
    assert found.intervals == {"c": pytest.approx((x[k], x[k + 1]), rel=1e-14)}
    assert x[k] < found.params["c"] < x[k + 1] and "lies between" in said(found)
    assert found.params["b"] == pytest.approx(y[: k + 1].mean(), rel=1e-10)
    assert (found.undetermined, found.dof) == ([], rows - 3) and np.isnan(found.stderr["c"])


def test_each_of_two_thresholds_has_its_interval():
    found = fit("a*(c <= x < d)", WHOLE, 2.0 * ((WHOLE >= 17) & (WHOLE < 30)))
    assert found.intervals == {"c": (16, 17), "d": (29, 30)}


def test_a_jump_that_an_amplitude_makes_up_for_is_an_interval_too():
    found = fit("a*(x > c)*exp(-k*(x - c))", WHOLE, (WHOLE > 9) * np.exp(-WHOLE / 8))
    assert (found.intervals, found.undetermined) == ({"c": (9, 10)}, ["a", "c"])


@pytest.mark.parametrize("seed", range(15))
def test_a_kink_is_as_good_as_any_on_a_fine_grid(seed):
    x = np.arange(15.0)
    y = abs(x - 6) + np.random.default_rng(seed).normal(0, 1, 15)
    grid = np.arange(0.5, 13.5, 1 / 32)
    best = min(np.linalg.lstsq(np.c_[abs(x - c), x**0], y)[1][0] for c in grid)
    found = fit("a*abs(x - c) + b", x, y)
    assert found.status == "converged" and found.rss <= best * (1 + 1e-10)


def test_a_rival_is_named_and_a_mirror_image_is_not_one():
    peak = "a*exp(-(x - m)^2/s^2)"
    two = fit(peak, X, np.exp(-4 * (X - 2) ** 2) + 0.995 * np.exp(-4 * (X - 8) ** 2))
    assert two.params["m"] == pytest.approx(2) and "nearly as good" in said(two)
    assert [rival.params["m"] for rival in two.rivals] == pytest.approx([8])
    one = fit(peak, X, np.exp(-4 * (X - 2) ** 2), 0.05)
    assert not one.rivals and "best minimum found" in said(one)


def test_a_redundant_pair_leaves_the_other_errors_as_they_were():
    spare = fit("a*exp(-x/(R*C))", X, np.exp(-X / 3), 0.01)
    lean = fit("a*exp(-x/T)", X, np.exp(-X / 3), 0.01)
    assert (spare.undetermined, spare.dof) == (["R", "C"], lean.dof)
    assert spare.stderr["a"] == pytest.approx(lean.stderr["a"], rel=1e-9)


@pytest.mark.parametrize(("x", "y"), [([1], [2]), ([1, 1, 1], [1, 2, 3]), (X, 0 * X)])
def test_data_that_say_too_little_leave_parameters_undetermined(x, y):
    found = fit("a*exp(b*x)", np.array(x), np.array(y))
    assert "b" in found.undetermined and found.rss == pytest.approx(np.var(y) * len(y), abs=1e-12)


def test_a_fixed_value_is_the_model_with_that_number():
    y = 3 * np.exp(-X / 2) + 1
    held = fit("a*exp(-b*x) + c", X, y, 0.05, fixed={"c": 1.1})
    typed = fit("a*exp(-b*x) + 1.1", X, y, 0.05)
    assert held.params == pytest.approx(typed.params | {"c": 1.1}, rel=1e-11)
    assert held.stderr == pytest.approx(typed.stderr | {"c": 0}, rel=1e-9)


def test_a_parameter_on_its_bound_is_said_to_be():
    y = 3 * np.exp(-X / 2) + 1
    found = fit("a*exp(-b*x) + c", X, y, 0.05, bounds={"b": (0.7, None)})
    assert found.params == pytest.approx(
        fit("a*exp(-b*x) + c", X, y, 0.05, fixed={"b": 0.7}).params
    )
    assert np.isnan(found.stderr["b"]) and "rests on its bound" in said(found)


def test_a_start_joins_the_search_settles_ties_and_can_stand_alone():
    poor = fit("sin(a*x)", X, np.sin(2 * X), start={"a": 5})
    assert poor.params["a"] == pytest.approx(2) and "higher minimum" in said(poor)
    assert fit("sin(a*x)", WHOLE, np.sin(7 * WHOLE), start={"a": 7.01}).params[
        "a"
    ] == pytest.approx(7)
    for solver in (LevenbergMarquardt(search=False), GradientDescent()):
        alone = fit("sin(a*x)", X, np.sin(2 * X), solver=solver, start={"a": 5})
        assert alone.params["a"] > 4 and "one valley" in said(alone)
    confined = fit("sin(a*x)", X, np.sin(2 * X), bounds={"a": (4, 6)})
    assert 4 <= confined.params["a"] <= 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": {"k": 1}}, "no parameter “k”: choose among a and b"),
        ({"start": [1, 2]}, "by name"),
        ({"start": {"a": np.nan}}, "finite number"),
        ({"fixed": {"a": "much"}}, "finite number"),
        ({"fixed": {"a": 1, "b": 1}}, "Every parameter is fixed"),
        ({"bounds": {"a": 3}}, "as a pair"),
        ({"bounds": {"a": (3, 1)}}, "swap them"),
        ({"bounds": {"a": (0, 1)}, "start": {"a": 2}}, "outside its bounds"),
        ({"bounds": {"a": (0, 1)}, "fixed": {"a": 2}}, "outside its bounds"),
    ],
)
def test_bad_options_name_their_cause(options, words):
    with pytest.raises(derive.InputError, match=words):
        fit("a*x^b", X, X, **options)


def test_a_row_that_no_parameters_suit_is_named():
    with pytest.raises(derive.InputError, match="row 1, where x = 0"):
        fit("a*log(b*x)", X, X)


def test_too_many_nonlinear_parameters_are_refused():
    with pytest.raises(derive.InputError, match="at most"):
        fit(" + ".join(f"sin(w{k}*x)" for k in range(41)), X, X)


@pytest.mark.parametrize(
    ("formula", "y"),
    [
        ("a*exp(b*x) + c", 2 * X + 1),
        ("a*exp(b*x) + c", np.sign(X - 5)),
        ("a*(x + 1)^b + c", np.log(X + 1)),
        ("a/(1 + exp(-b*(x - c)))", np.exp(X**2 / 40)),
        ("a*exp(-b*x) + c*exp(-d*x)", (1 + X) * np.exp(-X) * (1 - X / 50)),
    ],
)
def test_a_best_fit_at_infinity_is_not_convergence(formula, y):
    found = fit(formula, X, y)
    assert found.status != "converged" and "at infinity" in said(found)


@pytest.mark.parametrize("formula", ["a*exp(b*x + c)", "a*b*x^2 + c*x + d", "a*x^b*x^c"])
def test_a_redundant_parameter_is_convergence_even_far_from_the_origin(formula):
    found = fit(formula, 2000 + X, 3 + X / 10, noise=0.01)
    assert found.status == "converged" and found.undetermined


@pytest.mark.parametrize("formula", ["a*exp(b*x) + c", "a*x^b + c"])
@pytest.mark.parametrize("origin", [2000, 1_700_000_000])
def test_a_parameter_beyond_a_float_leads_to_a_nearer_origin(formula, origin):
    found = fit(formula, origin + X, 1 + np.exp(-X), noise=0.001)
    assert found.status != "converged" and "measuring it from" in said(found)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_values_whose_squares_are_out_of_range_are_refused(unit):
    with pytest.raises(derive.InputError, match="change the units"):
        fit("a*exp(b*x)", X, unit * np.exp(-X))
