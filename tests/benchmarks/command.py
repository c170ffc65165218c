"""Whole commands, from the shell's point of view, start-up included."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Row, duration, race

DERIVE = Path(sys.executable).with_name("derive")
CHECKS = {
    "a five-parameter model": "a + b*x + c*log(x) + d*sqrt(x) + k*sin(x)",
    "a rejected model": "a*sin(x + b) + c",
    "200 parameters": " + ".join(f"a{k}*x^{k}" for k in range(200)),
}
PEER_FIT = """import sys, numpy as np, pandas as pd, statsmodels.formula.api as smf
fit = smf.ols("y ~ u + np.log(u) + v", pd.read_csv(sys.argv[1])).fit()
print(fit.params, fit.bse)"""


def _run(*command):
    return partial(subprocess.run, command, capture_output=True)


def rows():
    yield from _checks()
    for n in (100, 10**6):
        yield _fit(n)


def _fit(n):
    u, v, noise = np.random.default_rng(0).uniform(1, 9, (3, n)).round(4)
    with TemporaryDirectory() as folder:
        file = Path(folder, "data.csv")
        pd.DataFrame({"u": u, "v": v, "y": (u + v + noise).round(4)}).to_csv(file, index=False)
        ours, peer = race(
            partial(_run(DERIVE, "fit", "y = a + b*u + c*log(u) + d*v", file), check=True),
            partial(_run(sys.executable, "-c", PEER_FIT, file), check=True),
        )
    work, against = f"`derive fit`, {n:,} rows", f"a statsmodels script {duration(peer)}"
    return Row(work, duration(ours), against, f"{peer / ours:.1f}×", "none", True)


def _checks():
    for name, formula in CHECKS.items():
        ours, peer = race(
            _run(DERIVE, "check", formula), _run(sys.executable, "-c", "import sympy")
        )
        result = f"{ours / peer:.2f}× its time"
        against = f"`import sympy` {duration(peer)}"
        yield Row(
            f"`derive check`, {name}", duration(ours), against, result, "≤ 2×", ours <= 2 * peer
        )
