"""Print the benchmark table: `python -m tests.benchmarks [NAME ...]`."""

import sys
from importlib import import_module

NAMES = [
    *("linear", "nonlinear", "reading", "judging", "verdict", "command"),
    *("derivation", "player", "page", "classroom"),
]

print("| Work | Ours | Peer | Result | Target | Met |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or NAMES:
    for row in import_module(f"tests.benchmarks.{name}").rows():
        cells = row.work, row.ours, row.peer, row.result, row.target, "yes" if row.met else "**no**"
        print(f"| {' | '.join(cells)} |", flush=True)
