"""Starts, bounds and fixed values, by name: check them and put them in the order of Θ."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from derive.errors import InputError
from derive.formula.model import Model
from derive.messages import say

Values = Mapping[str, float]
Bounds = Mapping[str, tuple[float | None, float | None]]
Limits = Mapping[int, tuple[float, float]]

OPEN = ("", "inf", "∞")


def typed_values(text: str) -> dict[str, float]:
    """Read `a = 1; b = 2.5`."""
    return {name: typed_number(value) for name, value in _typed_entries(text, "a = 1")}


def typed_bounds(text: str) -> dict[str, tuple[float | None, float | None]]:
    """Read `a = 0:5; b = 0:`, where a missing end is open."""
    bounds = {}
    for name, value in _typed_entries(text, "a = 0:5"):
        if len(ends := value.split(":")) != 2:
            raise InputError(
                say(
                    "Type the bounds of {name} around a colon, as in 0:5, or 0: for no upper one.",
                    name=name,
                )
            )
        low, high = (None if end.strip(" +-−") in OPEN else typed_number(end) for end in ends)
        bounds[name] = low, high
    return bounds


def typed_number(text: str) -> float:
    """A finite number, with a decimal point or comma."""
    number = _float(text.replace(",", ".").replace("−", "-"))
    if not math.isfinite(number):
        raise InputError(
            say("“{text}” is not a number: type one such as 0.1 or 2e-5.", text=text.strip()[:40])
        )
    return number


def _typed_entries(text: str, example: str) -> Iterator[tuple[str, str]]:
    # A comma parts two entries only if it is the last before the next equals sign.
    for entry in filter(str.strip, re.split(r";|,(?=[^,;=]*=)", text)):
        name, _, value = entry.rpartition("=")
        if not name.strip() or entry.count("=") > 1:
            raise InputError(
                say(
                    "Type each value with its name, as in {example}, and a semicolon between two.",
                    example=example,
                )
            )
        yield name.strip().strip("`"), value


def read_limits(model: Model, bounds: Bounds, fixed: Values) -> Limits:
    """Each limited parameter's lowest and highest value, which are equal if it is fixed."""
    limits = {j: _interval(name, ends) for j, name, ends in _entries(model, bounds)}
    values = _values_within(model, fixed, limits)
    limits = {j: ends for j, ends in limits.items() if ends != (-math.inf, math.inf)}
    limits |= {j: (value, value) for j, value in values.items()}
    if sum(low == high for low, high in limits.values()) == len(model.parameters):
        raise InputError(say("Every parameter is fixed: leave at least one to fit."))
    return limits


def read_start(model: Model, start: Values | str, limits: Limits) -> dict[int, float]:
    """The starting values. That of a fixed parameter has no use, and is passed over."""
    ranges = {j: (low, high) for j, (low, high) in limits.items() if low < high}
    values = _values_within(model, start, ranges)
    return {j: value for j, value in values.items() if j in ranges or j not in limits}


def _values_within(model: Model, values: Any, limits: Limits) -> dict[int, float]:
    read = {j: _number(name, value) for j, name, value in _entries(model, values)}
    for j, (low, high) in limits.items():
        if j in read and not low <= read[j] <= high:
            raise InputError(
                say(
                    "{name} = {value} is outside its bounds, {low} to {high}: change it or them.",
                    name=model.parameters[j],
                    value=read[j],
                    low=low,
                    high=high,
                )
            )
    return read


def _entries(model: Model, values: Any) -> Iterator[tuple[int, str, Any]]:
    names = [parameter.name for parameter in model.parameters]
    if not isinstance(values, Mapping):
        raise InputError(
            say("Give starts, bounds and fixed values by name, among {names}.", names=names)
        )
    for name, value in values.items():
        if str(name) not in names:
            raise InputError(
                say(
                    "The model has no parameter “{name}”: choose among {names}.",
                    name=str(name),
                    names=names,
                )
            )
        yield names.index(str(name)), str(name), value


def _interval(name: str, ends: Any) -> tuple[float, float]:
    try:
        low, high = [] if isinstance(ends, str) else list(ends)
    except (TypeError, ValueError):
        raise InputError(
            say(
                "Give the bounds of {name} as a pair: the lowest value, then the highest.",
                name=name,
            )
        ) from None
    low = -math.inf if low in (None, -math.inf) else _number(name, low)
    high = math.inf if high in (None, math.inf) else _number(name, high)
    if low > high:
        raise InputError(
            say(
                "The lower bound of {name}, {low}, is above its upper bound, {high}: swap them.",
                name=name,
                low=low,
                high=high,
            )
        )
    return low, high


def _float(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _number(name: str, value: Any) -> float:
    number = _float(value)
    if not math.isfinite(number):
        raise InputError(
            say("{name} needs a finite number, not “{value}”.", name=name, value=str(value)[:40])
        )
    return number
