"""The exported script is run, and its numbers are compared with the fit's."""

import ast
import contextlib
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import derive
from derive.report.script.program import to_script
from solvers import GradientDescent, LevenbergMarquardt
from tests import strd

CASES = Path(__file__).parents[1] / "cases"
RNG = np.random.default_rng(3)
X = np.linspace(0, 9, 40)
NOISE = RNG.normal(0, 0.05, 40)
CURVE = {"x": X, "y": 2 + 0.5 * X + 0.1 * X**2 + NOISE}
DECAY = {"x": X, "y": 3 * np.exp(-0.4 * X) + 1 + NOISE}
WIDE = np.finfo(np.longdouble).eps < 1e-18


def values(output):
    return [float(line.rpartition(" = ")[2]) for line in output.splitlines() if " = " in line]


def run(fit):
    """In this process, which is quicker; one test uses a Python of its own."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(to_script(fit), {})  # noqa: S102
    return values(output.getvalue())


def assert_repeats(fit, digits):
    assert run(fit) == pytest.approx([*fit.params.values()], rel=10.0**-digits, abs=1e-13)


def test_runs_alone_from_a_messy_file(tmp_path):
    table = derive.read_table(CASES / "files" / "title-and-total.csv")
    x, y = table.headers
    fit = derive.fit(f"`{y}` = a*`{x}` + b", table)
    source = to_script(fit, lang="fr")
    (tmp_path / "fit.py").write_text(source, encoding="utf-8")
    done = subprocess.run([sys.executable, "-I", "fit.py"], cwd=tmp_path, capture_output=True)
    assert values(done.stdout.decode()) == pytest.approx([2170.9292069632, 27096.086034828], 1e-12)
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import)]
    assert {alias.name for node in imports for alias in node.names} == {"io", "numpy"}


@pytest.mark.parametrize(
    "formula",
    [
        "a",
        "a*x + x^2/10",
        "log(y) = a - b*x",
        "a*((x - 4)/3)^3 + b*2^-x - c/(x + 1) + d/sqrt(x + 1) + 1e30*f*x^2",
        "a*(x > 0)*log(x) + b*(2 < x <= 4) + c*where(x < 3 or x > 8, 1, x)",
        "a*max(0, x - 3, 1 - x) + b*|x - 5| + c*floor(x) + d*ceil(x/2) + f*sign(x - 1)",
        "a*erf(x) + b*sec(x) + c*atan(x) + d*log10(x + 1) + f*sin(pi*x)^2 + g*e^x + h*cbrt(x - 2)",
        "(a + 1)^2*x - a^2*x + b",
        "a*x + b*2*x + c",
        "a + b*(x < 3) + c*(x >= 3) + d*x",
    ],
)
@pytest.mark.parametrize("cost", ["half_mean", "sum"])
def test_linear_fits(formula, cost):
    assert_repeats(derive.fit(formula, CURVE, cost=cost), 11)


@pytest.mark.parametrize("name", strd.LINEAR)
def test_ill_conditioned_fits(name):
    reference = strd.load(name)
    assert_repeats(derive.fit(reference.formula, reference.data), 10 if WIDE else 6)


@pytest.mark.parametrize(
    ("formula", "step"),
    [("a*x^2 + b*x + c", 1), ("d + a*x^3 - b*(x - 5)^2 + 2*c*x + x", 3600), ("a*x + b", 0.01)],
)
@pytest.mark.parametrize("cost", ["half_mean", "sum"])
def test_polynomials_in_timestamps_keep_every_digit(formula, step, cost):
    data = {"x": 1.7e9 + step * X, "y": CURVE["y"]}
    fit = derive.fit(formula, data, cost=cost)
    assert run(fit) == pytest.approx([*fit.params.values()], rel=1e-12, abs=0)


def test_a_script_that_may_lose_digits_says_so():
    fit = derive.fit("a*log(x) + b*x + c", {"x": 1e5 + X, "y": CURVE["y"]})
    assert f"may lose {np.log10(fit.solution.condition):.0f} digits" in to_script(fit)


@pytest.mark.parametrize("name", ["Bennett5", "ENSO", "Lanczos1", "MGH10", "Nelson", "Thurber"])
def test_hard_nonlinear_fits(name):
    reference = strd.load(name)
    solver = LevenbergMarquardt()
    fit = derive.fit(reference.formula, reference.data, solver=solver, start=reference.params)
    assert_repeats(fit, 8)


def test_the_shared_cases():
    for case in json.loads((CASES / "fits.json").read_text()):
        linear = derive.check(derive.parse(case["formula"], columns=case["data"])).is_linear
        solver = None if linear else LevenbergMarquardt()
        assert_repeats(derive.fit(case["formula"], case["data"], solver=solver), 7)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("a*exp(-b*x) + c", {}),
        ("a*exp(-b*x) + c", {"fixed": {"c": 1}}),
        ("a*exp(-b*x) + c", {"bounds": {"b": (0.5, 2)}}),
        ("a*x + b", {"bounds": {"a": (0, 1)}}),
        ("a*x + b", {"fixed": {"a": -0.25}}),
        ("a*(x > c) + b", {}),
        ("a + b*max(0, c - x)", {}),
        ("a*x^b + c", {}),
        ("a*b*x + c", {}),
    ],
)
def test_nonlinear_fits(formula, options):
    assert_repeats(derive.fit(formula, DECAY, solver=LevenbergMarquardt(), **options), 9)


@pytest.mark.parametrize("formula", ["a + b*x + c*sqrt(x)", "a*exp(-b*x) + c"])
@pytest.mark.parametrize("fixed", [None, {"a": 2.5}])
@pytest.mark.parametrize(
    "settings",
    [
        {"learning_rate": 0.01, "scale": False},
        {"learning_rate": 0.1},
        {"learning_rate": 0.05, "rule": "momentum"},
        {"rule": "adam"},
        {"batch_size": 7, "seed": 4},
        {"max_steps": 5},
        {"max_steps": 2, "rule": "momentum"},
    ],
)
def test_a_descent_stopped_early_ends_at_the_same_place(formula, fixed, settings):
    solver = GradientDescent(**{"max_steps": 30, "tolerance": 0, **settings})
    start = {"b": 0.3, "c": 0.5}
    assert_repeats(derive.fit(formula, DECAY, solver=solver, start=start, fixed=fixed), 9)


@pytest.mark.parametrize("formula", ["a*x + b", "a + b*x + c*x^2 + d*x^3"])
def test_a_descent_with_its_defaults(formula):
    assert_repeats(derive.fit(formula, CURVE, solver=GradientDescent()), 6)


@pytest.mark.parametrize(
    "header",
    ["lambda", "np", "X", "theta", "ones", "print", "C", "9 m²", "体重", 'it\'s """ \\', "a\nb"],
)
def test_headers_stay_text(header):
    data = {header: X, "x'); raise SystemExit #\rraise SystemExit": CURVE["y"]}
    model = derive.parse("y = a*x + b", columns=data, assign=dict(zip("xy", data, strict=True)))
    assert_repeats(derive.fit(model, data), 12)
    if "\n" not in header:
        assert_repeats(derive.fit(f"`weight`*`{header}` + `None`", data), 12)


def test_categories_dates_and_missing_cells():
    days = np.datetime64("2024-01-01") + np.arange(40)
    data = {
        "day": days,
        "region": ["north", "south"] * 20,
        "y": np.where(X == 0, np.nan, X + NOISE),
    }
    fit = derive.fit('y = a*day + b*(region == "north") + c', data)
    assert_repeats(fit, 11)
    assert "2024" in to_script(fit)


def test_the_features_are_written_as_typed():
    source = to_script(derive.fit("price = a*(size - 2000)^3 + b", {"size": X, "price": X}))
    assert "(size - 2000)**3,  # a" in source
