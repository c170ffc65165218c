"""The learning rate's slider as plain data: its stops, its zones, and the steps predicted."""

from collections.abc import Callable
from typing import Any

import numpy as np

from derive.fitting.descent.rates import rounded
from derive.fitting.judging.rounding import write_digits
from derive.messages import Message, format_number, say
from solvers.descent.curvature import Curvature
from solvers.exact.double import Array

STOPS, FURTHEST = 250, 2.5  # the slider runs to 2.5/λmax


def stops(curvature: Curvature) -> Array:
    shares = np.arange(1, STOPS + 1) / STOPS
    return np.array([rounded(rate) for rate in shares * FURTHEST * curvature.smooth_rate])


def dial(
    curvature: Curvature, steps: Array | None, outlook: Callable[[float], Message], lang: str = "en"
) -> dict[str, Any]:
    """`steps` holds the prediction for each of `stops`, where there is one; `outlook` words it."""
    rates, counts = stops(curvature), np.full(STOPS, np.inf) if steps is None else steps
    marks = [
        (
            curvature.smooth_rate,
            say("1/λmax = {rate}", rate=_short(curvature.smooth_rate, lang)),
            "",
        ),
        (
            curvature.stable_rate,
            say("2/λmax = {rate}", rate=_short(curvature.stable_rate, lang)),
            "",
        ),
        (curvature.fastest_rate, say("fastest"), "fastest"),
    ]
    zones = [(1, say("no overshoot")), (1, say("overshoots")), (FURTHEST - 2, say("diverges"))]
    return {
        "stops": [
            (format_number(rate, lang, ".3g"), outlook(count).render(lang))
            for rate, count in zip(rates.tolist(), counts.tolist(), strict=True)
        ],
        "curve": _curve(counts),
        "zones": [(width / FURTHEST, name.render(lang)) for width, name in zones],
        "ticks": [(share(curvature, rate), text.render(lang), kind) for rate, text, kind in marks],
    }


def share(curvature: Curvature, rate: float) -> float:
    """How far along the slider a rate lies."""
    return min(rate / curvature.smooth_rate / FURTHEST, 1.0)


def _curve(steps: Array) -> list[tuple[float, float]]:
    """The predicted steps above the slider, on a log scale, as shares of its width and height."""
    stop = np.flatnonzero(np.isfinite(steps))
    if not stop.size:
        return []
    heights = np.log1p(steps[stop]) - np.log1p(steps[stop].min())
    return np.column_stack([stop / (STOPS - 1), heights / (heights.max() or 1)]).round(4).tolist()  # type: ignore[no-any-return]


def _short(rate: float, lang: str) -> str:
    return write_digits(rate, 3, lang)
