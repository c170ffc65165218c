"""The linear solvers beside NumPy, statsmodels and SciPy. A peer's time includes its features."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import sparse

import derive
from derive.fitting.linear import linear_problem
from solvers import GradientDescent, LinearProblem
from tests import strd
from tests.benchmarks.harness import Row, duration, race
from tests.exact import least_squares, mp, worst_digits

LINE = "y = a x1 + b"
SIX = "y = a0 + a1 x1 + a2 x2 + a3 log(x1) + a4 sqrt(x2) + a5 x1 x2"
SIX_FOR_STATSMODELS = "y ~ x1 + x2 + np.log(x1) + np.sqrt(x2) + x1:x2"
ENTRIES = {
    "normal entries": lambda rng, count: rng.normal(size=count),
    "positive entries": lambda rng, count: rng.random(count),
    "all ones": lambda rng, count: np.ones(count),
}


def rows():
    yield from nist()
    yield ill_conditioned()
    yield cubic_in_years()
    yield from against_lstsq()
    yield from against_statsmodels()
    yield descent()
    yield from map(sparse_descent, ENTRIES)
    yield from growth()


def line_features(frame):
    return np.column_stack([frame["x1"].to_numpy(), np.ones(len(frame))])


def six_features(frame):
    x1, x2 = frame["x1"].to_numpy(), frame["x2"].to_numpy()
    return np.column_stack([np.ones(len(frame)), x1, x2, np.log(x1), np.sqrt(x2), x1 * x2])


def table(n):
    rng = np.random.default_rng(n)
    frame = pd.DataFrame({"x1": rng.uniform(1, 10, n), "x2": rng.uniform(1, 10, n)})
    return frame.assign(y=six_features(frame) @ [1, 2, -1, 3, 0.5, 0.2] + rng.normal(size=n))


def ours(formula, frame):
    fit = derive.fit(formula, frame)
    return fit.params, fit.stderr


def speed(work, peer, times, target):
    ratio = times[1] / times[0]
    peer = f"{peer} {duration(times[1])}"
    return Row(work, duration(times[0]), peer, f"{ratio:.1f}×", f"{target}×", ratio >= target)


def accuracy(work, digits, peer, peer_digits, target):
    peer, gain = f"{peer} {max(peer_digits, 0):.1f}", digits - max(peer_digits, 0)
    return Row(work, f"{digits:.1f} digits", peer, f"{gain:+.1f}", f"{target}", digits >= target)


def nist():
    worst = np.full(4, 15.0)
    for reference in map(strd.load, strd.LINEAR):
        fit = derive.fit(reference.formula, reference.data)
        *features, y = linear_problem(fit.model, fit.sample).columns(slice(None))
        with warnings.catch_warnings(action="ignore"):
            peer = sm.OLS(y, np.transpose(features)).fit(method="qr")
            found = [fit.params.values(), peer.params, fit.stderr.values(), peer.bse]
        certified = [reference.params] * 2 + [reference.stderr] * 2
        digits = [
            min(map(strd.digits, a, b.values())) for a, b in zip(found, certified, strict=True)
        ]
        worst = np.minimum(worst, digits)
    yield accuracy(
        "NIST's 11 linear sets, worst parameter", worst[0], "statsmodels QR", worst[1], 13
    )
    yield accuracy("The same, worst standard error", worst[2], "statsmodels QR", worst[3], 10)


def ill_conditioned():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(1000, 1012, 300), rng.normal(size=300)
    X = [[1, v, mp.log(v), mp.sqrt(v), 1 / v] for v in map(mp.mpf, x)]
    exact = least_squares(X, y)
    params, _ = ours("a + b x + c log(x) + d sqrt(x) + f/x", {"x": x, "y": y})
    peer = worst_digits(np.linalg.lstsq(np.array(X, float), y)[0], exact.theta)
    work = f"Logs and roots at condition number {exact.condition:.0e}"
    return accuracy(work, worst_digits(params, exact.theta), "lstsq", peer, 9)


def cubic_in_years():
    rng = np.random.default_rng(0)
    years = np.arange(1990.0, 2026).repeat(20)
    values, picks = (years - 2005) ** 3 + 50 * rng.normal(size=720), rng.integers(720, size=10**6)
    exact = least_squares(np.vander(years, 4), values, np.bincount(picks))
    x, y = years[picks], values[picks]
    params, _ = ours("a x^3 + b x^2 + c x + d", {"x": x, "y": y})
    peer = worst_digits(np.linalg.lstsq(np.vander(x, 4), y)[0], exact.theta)
    return accuracy(
        "A cubic in years, 10⁶ rows", worst_digits(params, exact.theta), "lstsq", peer, 9
    )


def against_lstsq():
    frame = table(10**6)
    for name, formula, features in [
        ("a line", LINE, line_features),
        ("six terms", SIX, six_features),
    ]:
        times = race(
            lambda formula=formula: ours(formula, frame),
            lambda features=features: np.linalg.lstsq(features(frame), frame["y"].to_numpy()),
            repeats=9,
        )
        yield speed(f"10⁶ rows, {name}", "lstsq", times, 2)


def against_statsmodels():
    def theirs(formula, frame):
        fit = smf.ols(formula, frame).fit()
        return fit.params, fit.bse

    def timed(formula, same, frame, repeats):
        return race(lambda: ours(formula, frame), lambda: theirs(same, frame), repeats)

    for work, arguments, target in [
        ("10⁶ rows, six terms", (SIX, SIX_FOR_STATSMODELS, table(10**6), 5), 8),
        ("100 rows, a line, repeated", (LINE, "y ~ x1", table(100), 101), 2),
        ("100 rows, six terms, repeated", (SIX, SIX_FOR_STATSMODELS, table(100), 101), 2),
    ]:
        yield speed(work, "statsmodels", timed(*arguments), target)


def descent():
    frame, ends = table(10**6), {}
    solver = GradientDescent(learning_rate=1e-4, max_steps=1000, tolerance=0, scale=False)

    def descend():
        ends["ours"] = derive.fit(SIX, frame, solver=solver).params

    def textbook():
        X, y, theta = six_features(frame), frame["y"].to_numpy(), np.zeros(6)
        for _ in range(1000):
            theta = theta - 1e-4 * (X.T @ (X @ theta - y)) / len(y)
        ends["textbook"] = theta

    times = race(descend, textbook, repeats=2)
    assert worst_digits(ends["ours"], ends["textbook"]) >= 11
    return speed("1,000 descent steps, 10⁶ rows, six terms", "NumPy loop", times, 50)


def sparse_descent(kind, n=2 * 10**6, p=10**6):
    rng, ends = np.random.default_rng(0), {}
    indices = rng.integers(p, size=10 * n, dtype=np.int32)
    starts = np.arange(0, 10 * n + 1, 10, dtype=np.int32)
    X = sparse.csr_array((ENTRIES[kind](rng, 10 * n), indices, starts), shape=(n, p))
    y = X @ rng.normal(size=p)

    def descend():
        ends["ours"] = GradientDescent(rule="momentum").solve(LinearProblem(X, y)).theta

    times = race(descend, lambda: sparse.linalg.lsqr(X, y, atol=0, btol=1e-5), repeats=2)
    memory = peak_memory(descend) + X.data.nbytes + X.indices.nbytes + starts.nbytes + y.nbytes
    residual = np.linalg.norm(X @ ends["ours"] - y) / np.linalg.norm(y)
    return Row(
        f"Sparse, 2·10⁶ rows by 10⁶ parameters, {kind}",
        f"{duration(times[0])} to {residual:.1e}, {memory / 1e9:.1f} GB",
        f"lsqr {duration(times[1])} to 1e-05",
        f"{times[1] / times[0]:.1f}×",
        "1× to 1e-05, 2 GB",
        bool(times[0] <= times[1] and residual <= 1e-5 and memory < 2e9),
    )


def growth():
    large, small = table(10**7), table(10**6)
    times = race(lambda: ours(SIX, large), lambda: ours(SIX, small))
    memory = [peak_memory(lambda frame=frame: ours(SIX, frame)) / 1e6 for frame in (large, small)]
    for work, (many, few), show, most in [
        ("time", times, duration, 11),
        ("memory beyond the table", memory, "{:.1f} MB".format, 1.1),
    ]:
        peer, ratio = f"10⁶ rows {show(few)}", many / few
        target = f"at most {most}×"
        yield Row(f"10⁷ rows, {work}", show(many), peer, f"{ratio:.1f}×", target, ratio <= most)


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
