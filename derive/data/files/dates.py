"""Dates and clock times, read from the places that their digits have in a cell's shape."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from babel.dates import get_month_names
from numpy.typing import NDArray

_PART = "9{1,4}|[a-zà-ü]{3,10}"
_DATE = (
    "(?:[a-z]{3,9}[.]?,? )??"  # a weekday
    f"(?P<a>{_PART})(?:st|nd|rd|th|er)?(?P<mark>[-/., ]+)(?P<b>{_PART})(?:st|nd|rd|th)?"
    f"(?:[-/., ]+(?P<c>{_PART}))?"
)
_CLOCK = (
    "(?P<hour>9{1,4})[:h](?P<minute>99)(?::(?P<second>99))?(?:[.,](?P<fraction>9+))?"
    "(?:[ \u00a0\u202f]?(?P<half>[ap])[.]?m[.]?)?"
    " ?(?P<zone>z|(?:utc|gmt)?(?:(?P<side>[-+])(?P<zone_hour>99):?(?P<zone_minute>99)?)?)"
)
PATTERN = f"(?i:(?:{_DATE})?(?:(?:^|t|,? +|_){_CLOCK})?)"

# A date's parts are a Year of four digits, a Month's name, or a short number.
_ROLES = {
    "Ynn": ("year", "month", "day"),
    "YMn": ("year", "month", "day"),
    "nMY": ("day", "month", "year"),
    "nMn": ("day", "month", "year"),
    "MnY": ("month", "day", "year"),
    "Mnn": ("month", "day", "year"),
    "nnY": ("first", "next", "year"),
    "nnn": ("first", "next", "year"),
    "Yn": ("year", "month"),
    "nY": ("month", "year"),
    "MY": ("month", "year"),
}
_CLOCK_FIELDS = ("hour", "minute", "second", "fraction", "zone_hour", "zone_minute")

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class TimeShape:
    places: dict[str, slice]  # which of the cell's digits make each field
    month: int = 0
    half: str = ""
    east: int = 0  # the sign of the offset from UTC

    @property
    def is_date(self) -> bool:
        return "year" in self.places

    @property
    def short_year(self) -> bool:
        return bool(self.places["year"].stop - self.places["year"].start <= 2)

    @property
    def is_ambiguous(self) -> bool:
        return "first" in self.places


def read_shape(shape: str) -> TimeShape | None:
    match = re.fullmatch(PATTERN, shape)
    if not match or not shape:
        return None
    groups = {name: name for name in _CLOCK_FIELDS if match[name]}
    if match["fraction"] and not match["second"]:  # a stopwatch: 01:23.4
        groups = {"minute": "hour", "second": "minute", "fraction": "fraction"}
    month = 0
    if match["a"]:
        names = [name for name in "abc" if match[name]]
        form = "".join(_form(match[name]) for name in names)
        if form not in _ROLES or ("M" not in form and match["mark"] not in ("-", "/", ".")):
            return None
        groups |= dict(zip(_ROLES[form], names, strict=True))
        month = _month(match[groups.pop("month")]) if "M" in form else 0
    places = {
        field: slice(*(shape.count("9", 0, end) for end in match.span(group)))
        for field, group in groups.items()
    }
    east = {"+": 1, "-": -1}.get(match["side"], 0)
    return TimeShape(places, month, (match["half"] or "").lower(), east)


def _form(part: str) -> str:
    return {"9": "n", "99": "n", "9999": "Y"}.get(part) or ("M" if _month(part) else "?")


def _month(word: str) -> int:
    found = {number for name, number in _month_names() if name.startswith(word.lower())}
    return found.pop() if len(found) == 1 else 0


@cache
def _month_names() -> list[tuple[str, int]]:
    return [
        (name.lower(), number)
        for language in ("en", "fr", "de", "es")
        for number, name in get_month_names("wide", locale=language).items()
    ]


def to_times(shape: TimeShape, digits: NDArray[np.uint8], day_first: bool) -> NDArray[Any]:
    """The times that rows of digits spell in this shape; NaT for one that does not exist."""
    fields = {name: _integer(digits[:, place]) for name, place in shape.places.items()}
    if shape.is_ambiguous:
        order = ("day", "month") if day_first else ("month", "day")
        fields |= dict(zip(order, (fields["first"], fields["next"]), strict=True))
    clock = _clock(shape, fields, digits)
    return np.asarray(_day(shape, fields) + clock if shape.is_date else clock)


def _integer(digits: NDArray[np.uint8]) -> Integers:
    digits = digits[:, :18]
    return np.asarray(digits @ 10 ** np.arange(digits.shape[1])[::-1])


def _clock(shape: TimeShape, fields: dict[str, Integers], digits: NDArray[np.uint8]) -> Any:
    zeros = np.zeros(len(digits), np.int64)
    hour, minute, second, _, zone_hour, zone_minute = (fields.get(n, zeros) for n in _CLOCK_FIELDS)
    valid = (second <= 60) & ((minute < 60) | ("hour" not in fields))
    valid &= hour <= (12 if shape.half else 24 if shape.is_date else 9999)
    if shape.half:
        hour = hour % 12 + 12 * (shape.half == "p")
    minutes = 60 * hour + minute - shape.east * (60 * zone_hour + zone_minute)
    fraction = digits[:, shape.places.get("fraction", slice(0))][:, :6]
    micro = (60 * minutes + second) * 10**6 + _integer(fraction) * 10 ** (6 - fraction.shape[1])
    return np.where(valid, micro.astype("m8[us]"), np.timedelta64("NaT", "us"))


def _day(shape: TimeShape, fields: dict[str, Integers]) -> Any:
    year, month, day = fields["year"], fields.get("month", shape.month), fields.get("day", 1)
    if shape.short_year:
        year = year + np.where(year < 69, 2000, 1900)  # the POSIX rule
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + np.asarray(day - 1).astype("m8[D]")
    valid = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(valid, days, np.datetime64("NaT", "D"))
