"""When descent wins: both methods' time and memory on this computer, as the parameters multiply.

The measuring runs in a process of its own. There its memory is counted alone, it leaves the
interpreter to other visitors, and it can be ended on time.
"""

import json
import subprocess
import sys
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy import linalg, sparse

from derive.errors import InputError
from derive.messages import Message, say
from solvers import GradientDescent, LinearProblem

MILLION = 10**6
ROWS_PER_PARAMETER, ENTRIES_PER_ROW = 4, 10
# The powers of d that time and memory follow. Descent reads each stored entry once a step.
POWERS = {"normal": (3, 2), "descent": (1, 1)}
# Below the smallest size, the descent solver would take a short cut through XᵀX.
SMALLEST, LARGEST = 625, {"normal": 5_000, "descent": 80_000}
START_UP = 10.0  # seconds allowed beyond the budget

_turn = threading.Lock()  # two experiments at once would measure each other


@dataclass(frozen=True)
class Measure:
    method: str  # "normal" or "descent"
    parameters: int
    seconds: float
    memory: float  # bytes at the peak, beyond the data

    def extrapolated(self, parameters: int) -> "Measure":
        growth, (time_power, memory_power) = parameters / self.parameters, POWERS[self.method]
        seconds, memory = self.seconds * growth**time_power, self.memory * growth**memory_power
        return Measure(self.method, parameters, seconds, memory)


def measure_sizes(
    seconds: float = 15.0, progress: Callable[[float], object] = lambda share: None
) -> tuple[Measure, ...]:
    """Measure for about `seconds` at most. `progress` hears what share of the work is done."""
    if not _turn.acquire(blocking=False):
        raise InputError(say("Someone else is measuring on this computer. Try again in a moment."))
    try:
        measures = _listen(seconds, progress)
    finally:
        _turn.release()
    if {measure.method for measure in measures} != {*POWERS}:
        raise InputError(say("This computer was too busy to measure. Try again when it is quiet."))
    return measures


def at_a_million(measures: Sequence[Measure]) -> dict[str, Measure]:
    """Each method's largest measure, carried to 10⁶ parameters by its power laws."""
    rising = sorted(measures, key=lambda measure: measure.parameters)
    return {measure.method: measure.extrapolated(MILLION) for measure in rising}


def size_verdict(measures: Sequence[Measure]) -> Message:
    far = at_a_million(measures)
    return say(
        "Extrapolated to a million parameters, the normal equation would need {days:,.0f} days "
        "and {terabytes:,.0f} TB, and descent {seconds:,.0f} seconds and {megabytes:,.0f} MB.",
        days=far["normal"].seconds / 86_400,
        terabytes=far["normal"].memory / 1e12,
        seconds=far["descent"].seconds,
        megabytes=far["descent"].memory / 1e6,
    )


def _listen(seconds: float, progress: Callable[[float], object]) -> tuple[Measure, ...]:
    command, measures = [sys.executable, "-P", "-m", __name__, str(seconds)], []
    started, planned = time.monotonic(), len([*_plan()])
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
        deadline = threading.Timer(seconds + START_UP, worker.kill)
        deadline.start()
        try:
            for line in worker.stdout or ():
                measures.append(Measure(*json.loads(line)))
                progress(
                    min(1, max(len(measures) / planned, (time.monotonic() - started) / seconds))
                )
        finally:
            deadline.cancel()
            worker.kill()
    return tuple(measures)


def _plan() -> Iterator[tuple[str, int]]:
    for parameters in (SMALLEST * 2**doublings for doublings in range(20)):
        yield from ((method, parameters) for method in POWERS if parameters <= LARGEST[method])


def _measures(seconds: float) -> Iterator[Measure]:
    """Each method goes on doubling while its next size fits in its half of the time."""
    left, latest = dict.fromkeys(POWERS, seconds / 2), dict[str, Measure]()
    for method, parameters in _plan():
        if method in latest and 2 * latest[method].extrapolated(parameters).seconds > left[method]:
            continue
        started = time.monotonic()
        latest[method] = _measure(method, parameters)
        left[method] -= time.monotonic() - started
        yield latest[method]


def _measure(method: str, parameters: int) -> Measure:
    """Solve twice, since counting memory slows a run. The counted run also warms the caches."""
    X, y = _planted(parameters)
    tracemalloc.start()
    _solve(method, X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    started = time.perf_counter()
    _solve(method, X, y)
    return Measure(method, parameters, time.perf_counter() - started, peak)


def _solve(method: str, X: sparse.csr_array, y: np.ndarray) -> object:
    """The normal equation runs at its leanest, with none of the work that guards its digits."""
    if method == "normal":
        return linalg.solve((X.T @ X).toarray(), X.T @ y, assume_a="pos")
    return GradientDescent(rule="momentum").solve(LinearProblem(X, y)).theta


def _planted(parameters: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Sparse, as data with a million variables is: each row uses only a few of them."""
    rng, rows = np.random.default_rng(0), ROWS_PER_PARAMETER * parameters
    entries = rows * ENTRIES_PER_ROW
    places = np.arange(entries) // ENTRIES_PER_ROW, rng.integers(parameters, size=entries)
    X = sparse.csr_array((rng.normal(size=entries), places), shape=(rows, parameters))
    return X, X @ rng.normal(size=parameters)


if __name__ == "__main__":
    for result in _measures(float(sys.argv[1])):
        print(json.dumps(astuple(result)), flush=True)
