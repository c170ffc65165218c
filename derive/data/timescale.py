"""Dates and clock times as numbers: so many units since an origin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.messages import Message, say

Times = NDArray[Any]  # datetime64 for dates, timedelta64 for clock times and durations

_UNITS: dict[Any, Message] = {
    np.timedelta64(1, "D"): say("days"),
    np.timedelta64(1, "h"): say("hours"),
    np.timedelta64(1, "m"): say("minutes"),
    np.timedelta64(1, "s"): say("seconds"),
}


@dataclass(frozen=True)
class TimeScale:
    origin: Any
    unit: np.timedelta64

    def numbers(self, times: Times) -> NDArray[np.float64]:
        return np.asarray((times - self.origin) / self.unit, dtype=np.float64)

    def describe(self, column: str) -> Message:
        return say(
            "“{column}” counts {unit} since {origin}.",
            column=column,
            unit=_UNITS[self.unit],
            origin=write_time(self.origin),
        )


def time_scale(times: Times) -> TimeScale:
    """Start at the earliest time, in the largest unit that fits three times in the span."""
    known = times[~np.isnat(times)]
    if not len(known):
        known = np.zeros(1, times.dtype)
    origin, span = known.min(), known.max() - known.min()
    day, *_, second = _UNITS
    if times.dtype.kind == "M" and (known == known.astype("M8[D]")).all():
        return TimeScale(origin, day)
    if times.dtype.kind == "m" and origin <= span:  # a stopwatch has a zero of its own
        origin = origin * 0
    return TimeScale(origin, next((unit for unit in _UNITS if span >= 3 * unit), second))


def write_time(time: Any) -> str:
    """A date or a clock time in ISO form, with no idle zeros; empty where missing."""
    if np.isnat(time):
        return ""
    if time.dtype.kind == "M":
        return str(np.datetime_as_string(time, unit="auto")).replace("T", " ")
    minutes, seconds = divmod(abs(float(time / np.timedelta64(1, "s"))), 60)
    clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
    return f"-{clock}" if time < time * 0 else clock


def past_midnight(times: Times) -> Times | None:
    """A log of clock times with a day added at each midnight; None if it passes none."""
    if times.dtype.kind != "m":
        return None
    known, day = ~np.isnat(times), np.timedelta64(24, "h")
    steps = np.diff(times[known])
    back = steps < day * 0
    if not back.any() or times[known].max() > day:
        return None
    # Times in no order also step back, but not by nearly a whole day.
    if (steps[back] + day > min(day / 3, 3 * (steps % day).mean())).any():
        return None
    unwrapped = times.copy()
    unwrapped[known] += day * np.append(0, back.cumsum())
    return unwrapped
