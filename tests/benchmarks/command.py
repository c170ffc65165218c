"""Whole commands, from the shell's point of view, against importing SymPy."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from tests.benchmarks.harness import Row, duration, race

DERIVE = Path(sys.executable).with_name("derive")
CHECKS = {
    "a five-parameter model": "a + b*x + c*log(x) + d*sqrt(x) + k*sin(x)",
    "a rejected model": "a*sin(x + b) + c",
    "200 parameters": " + ".join(f"a{k}*x^{k}" for k in range(200)),
}


def _run(*command):
    return partial(subprocess.run, command, capture_output=True)


def rows():
    for name, formula in CHECKS.items():
        ours, peer = race(
            _run(DERIVE, "check", formula), _run(sys.executable, "-c", "import sympy")
        )
        result = f"{ours / peer:.2f}× its time"
        against = f"`import sympy` {duration(peer)}"
        yield Row(
            f"`derive check`, {name}", duration(ours), against, result, "≤ 2×", ours <= 2 * peer
        )
