"""Speed is a ratio within one run: ours and the peer's take turns, and the medians are compared."""

import time
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str
    result: str
    target: str
    met: bool


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(ours, peer, repeats=5):
    """Median seconds of each. Past one repeat, a first turn warms both up and is not counted."""
    turns = [(seconds(ours), seconds(peer)) for _ in range(repeats + (repeats > 1))][-repeats:]
    return tuple(median(times) for times in zip(*turns, strict=True))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
