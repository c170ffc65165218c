"""What the user has chosen for a descent, and the runs that those choices give."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

import numpy as np

from derive.app import settings
from derive.app.settings import Setting
from derive.errors import InputError
from derive.fitting.descent.rates import preset_rates
from derive.fitting.descent.runs import Run, Terrain
from derive.fitting.descent.starts import random_start, spread_starts, typed_start
from derive.fitting.descent.surface import default_axes, frame
from derive.fitting.descent.valleys import descend_smoothly
from derive.fitting.nonlinear.options import typed_number
from derive.messages import Message, say
from solvers import GradientDescent
from solvers.exact.double import Array

T = TypeVar("T")

MOST_STEPS, MOST_TRIAL_STEPS = 50_000, 2_000
MOST_KEPT, TRIALS, BATCH = 3, 6, 8
RULES = {
    "plain": say("Plain"),
    "momentum": say("Momentum"),
    "adam": say("Adam"),
    "batch": say("Mini-batch"),
}
PRESETS = {
    "small": say("Too small"),
    "smooth": say("Smooth"),
    "fastest": say("Fastest"),
    "diverging": say("Diverging"),
    "auto": say("Auto"),
}

RATE = settings.text("gd_rate", "smooth")  # a key of PRESETS, or a number as typed
RULE = settings.choice("gd_rule", "plain", RULES)
SCALE = settings.flag("gd_scale", True)
START = settings.choice("gd_start", "zero", ("zero", "random", "typed"))
TYPED = settings.text("gd_at")
SEED = settings.number("gd_seed", 1, 0, 10**6)
TOLERANCE = settings.text("gd_eps")
STEPS = settings.number("gd_steps", 5_000, 1, MOST_STEPS)
TRIAL_STEPS = settings.number("gd_trial_steps", 300, 1, MOST_TRIAL_STEPS)  # for a rejected model
OF_A_RUN: tuple[Setting[Any], ...] = (
    RATE,
    RULE,
    SCALE,
    START,
    TYPED,
    SEED,
    TOLERANCE,
    STEPS,
    TRIAL_STEPS,
)


@dataclass(frozen=True)
class Choices:
    """One value for each of OF_A_RUN."""

    rate: str
    rule: str
    scale: bool
    start: str
    typed: str
    seed: int
    tolerance: str
    steps: int
    trial_steps: int

    @staticmethod
    def current() -> "Choices":
        return Choices(*(setting.value for setting in OF_A_RUN))

    @staticmethod
    def read(text: str) -> "Choices":
        given = dict(parse_qsl(text, keep_blank_values=True))
        return Choices(*(s.read(given[s.key]) if s.key in given else s.default for s in OF_A_RUN))

    def __str__(self) -> str:
        return urlencode(dict(zip((s.key for s in OF_A_RUN), astuple(self), strict=True)))


def _read_kept(text: str) -> str:
    return " ".join(str(Choices.read(run)) for run in text.split()[-MOST_KEPT:])


KEPT = Setting("gd_kept", "", _read_kept)


def kept() -> list[Choices]:
    return [*map(Choices.read, KEPT.value.split())]


def keep() -> None:
    KEPT.set(_read_kept(f"{KEPT.value} {Choices.current()}"))


def runs_of(terrain: Terrain, choices: Choices) -> tuple[tuple[Run, ...], list[Message]]:
    """The run chosen, then any from other starts. A choice at fault is reported and passed over."""
    faults: list[Message] = []

    def attempt(work: Callable[[Choices], T], **fallback: str) -> T:
        try:
            return work(choices)
        except InputError as error:
            faults.append(error.message)
            return work(replace(choices, **fallback))  # type: ignore[arg-type]

    solver = GradientDescent(
        learning_rate=attempt(lambda chosen: _rate(terrain, chosen), rate=RATE.default),
        tolerance=attempt(_tolerance, tolerance=""),
        max_steps=choices.steps if terrain.linear else choices.trial_steps,
        scale=choices.scale,
        rule="plain" if choices.rule == "batch" else choices.rule,
        batch_size=min(BATCH, max(terrain.n // 2, 1)) if choices.rule == "batch" else None,
        seed=choices.seed,
    )
    smooth = choices.rate == "smooth" and not terrain.linear
    descend = descend_smoothly if smooth else Terrain.descend

    def runs(chosen: Choices) -> tuple[Run, ...]:
        return tuple(descend(terrain, solver, start) for start in _starts(terrain, chosen))

    return attempt(runs, start=START.default), faults


def _rate(terrain: Terrain, choices: Choices) -> float | None:
    if choices.rate in PRESETS:
        return preset_rates(terrain, choices.scale).get(choices.rate)
    if (rate := typed_number(choices.rate)) <= 0:
        raise InputError(say("The learning rate must be above 0: type another, or use the slider."))
    return rate


def _tolerance(choices: Choices) -> float | None:
    if not choices.tolerance.strip():
        return None
    if (tolerance := typed_number(choices.tolerance)) < 0:
        raise InputError(say("ε cannot be negative: type 0 or more, or leave it empty."))
    return tolerance


def _starts(terrain: Terrain, choices: Choices) -> list[Array]:
    typed = [typed_start(terrain.model, choices.typed)] if choices.start == "typed" else []
    seed = choices.seed if choices.start == "random" else 0
    if not terrain.linear:
        return [*typed, *spread_starts(frame(terrain, False, default_axes(terrain)), TRIALS, seed)]
    if choices.start == "random":
        return [random_start(terrain, seed)]
    return typed or [np.zeros(len(terrain.model.parameters))]
