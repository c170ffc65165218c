"""Rejected models with no starting values, against fitwise, SciPy's curve_fit and lmfit."""

import os
import warnings
from functools import partial

import fitwise
import lmfit
import numpy as np
import sympy as sp
from scipy.optimize import curve_fit

import derive
from solvers import LevenbergMarquardt
from tests import laboratory, strd
from tests.benchmarks.harness import Row, duration, race, seconds

# The search was tuned on seeds below 10,000.
SEEDS = range(1_000_000, 1_000_000 + 15 * len(laboratory.KINDS))


def ours(formula, data, names):
    return derive.fit(formula, data, solver=LevenbergMarquardt()).params


def _for_peers(formula, data):
    """The right side in Python's notation, x, and the left side's values."""
    left, _, right = formula.replace("[", "(").replace("]", ")").rpartition("=")
    variables = [name for name in data if name != "y"]
    y = np.log(data["y"]) if "log" in left else data["y"]
    return right.strip().replace("^", "**"), variables, y


def _function(right, variables, names):
    symbols = {name: sp.Symbol(name) for name in (*variables, *names)}
    return sp.lambdify([*symbols.values()], sp.sympify(right.replace("arctan", "atan"), symbols))


def by_fitwise(formula, data, names):
    right, _, y = _for_peers(formula, data)
    return {name: p.value for name, p in fitwise.fit(right, data["x"], y).params.items()}


def by_curve_fit(formula, data, names):
    right, variables, y = _for_peers(formula, data)
    function, x = _function(right, variables, names), [data[name] for name in variables]
    theta, _ = curve_fit(lambda x, *theta: function(*x, *theta), x, y, np.ones(len(names)))
    return dict(zip(names, theta, strict=True))


def by_lmfit(formula, data, names):
    right, variables, y = _for_peers(formula, data)
    model = lmfit.Model(_function(right, variables, names), independent_vars=variables)
    inputs = {name: data[name] for name in variables}
    return model.fit(y, **inputs, **dict.fromkeys(names, 1.0)).best_values


PEERS = {"fitwise": by_fitwise, "curve_fit": by_curve_fit, "lmfit": by_lmfit}


def attempt(tool, case):
    """The tool's parameters; NaN if it gives up."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            return tool(case.formula, case.data, [*case.params])
        except Exception:
            return dict.fromkeys(case.params, np.nan)


def reaches_minimum(params, reference):
    """Peers are judged by the residual sum, so neither order nor sign counts against them."""
    right, variables, y = _for_peers(reference.formula, reference.data)
    function = _function(right, variables, params)
    with np.errstate(all="ignore"):
        misses = function(*(reference.data[name] for name in variables), *params.values()) - y
        return misses @ misses <= reference.rss * (1 + 1e-4) + 1e-18


def nist_rows():
    sets = [strd.load(name) for name in strd.NONLINEAR]
    ours("a*exp(b*x) + c*x", {"x": [1, 2, 3, 4], "y": [2, 4, 9, 15]}, ())  # pays for the imports
    # The first fit of each formula counts, with its reading, derivation and compiling.
    times = [[seconds(partial(attempt, tool, s)) for tool in (ours, by_fitwise)] for s in sets]
    digits = [
        min(strd.digits(value, s.params[name]) for name, value in attempt(ours, s).items())
        for s in sets
    ]
    solved = {name: [reaches_minimum(attempt(t, s), s) for s in sets] for name, t in PEERS.items()}
    count = sum(worst >= 10 for worst in digits)
    yield Row(
        f"{len(sets)} NIST nonlinear sets, no start",
        f"{count} to 10 digits",
        ", ".join(f"{name} {sum(flags)}" for name, flags in solved.items()),
        f"worst {min(digits):.1f} digits",
        "all, to 10 digits",
        count == len(sets),
    )
    mine, theirs = np.array(times)[solved["fitwise"]].sum(axis=0)
    yield _ratio(
        f"The {sum(solved['fitwise'])} sets that fitwise solves", mine, "fitwise", theirs, 4
    )


def million_rows():
    x = np.linspace(0, 10, 10**6)
    data = {
        "x": x,
        "y": 3 * np.exp(-0.7 * x) + 1 + np.random.default_rng(0).normal(0, 0.05, len(x)),
    }
    mine, theirs = race(
        lambda: derive.fit("a*exp(-b*x) + c", data, solver=LevenbergMarquardt()).stderr,
        lambda: curve_fit(lambda x, a, b, c: a * np.exp(-b * x) + c, x, data["y"]),
    )
    return _ratio("10⁶ rows, a*exp(-b*x) + c, with standard errors", mine, "curve_fit", theirs, 2)


def laboratory_row():
    experiments = [laboratory.experiment(seed) for seed in SEEDS]

    def share(tool, cases):
        return np.mean([case.is_solved_by(attempt(tool, case)) for case in cases])

    mine, few = share(ours, experiments), experiments[: len(laboratory.KINDS)]  # peers are slow
    peers = ", ".join(f"{name} {share(tool, few):.0%}" for name, tool in PEERS.items())
    return Row(
        f"{len(experiments)} laboratory problems in any units, as good as the truth",
        f"{mine:.1%}",
        f"{peers} (one of each of the {len(few)} kinds)",
        f"{mine:.1%}",
        "98%",
        mine >= 0.98,
    )


def _ratio(work, mine, peer, theirs, target):
    ratio = theirs / mine
    peers = f"{peer} {duration(theirs)}"
    return Row(work, duration(mine), peers, f"{ratio:.1f}×", f"{target}×", ratio >= target)


def rows():
    if os.environ.get("STRD_DIR"):
        yield from nist_rows()
    yield million_rows()
    yield laboratory_row()
