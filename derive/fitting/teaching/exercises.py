"""Seeded exercises: linear or not, a row of X, and one step of gradient descent by hand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from random import Random

import numpy as np
from sympy import Expr, Float, Integer, Rational, Symbol, Tuple

from derive.algebra.board import Board
from derive.algebra.cost import convention
from derive.algebra.letters import letters
from derive.algebra.notation import (
    AtStep,
    Grid,
    Rounded,
    Update,
    equal,
    grid,
    minus,
    partial,
    times,
)
from derive.algebra.rewriting import replace
from derive.algebra.rules import partials
from derive.algebra.steps import Step, step
from derive.algebra.verdict.linearity import Linearity, check
from derive.fitting.evaluate import lambdified
from derive.fitting.teaching.worked import evaluate_at
from derive.fitting.teaching.worked_sums import number
from derive.formula.answers import read_number
from derive.formula.evaluation import evaluated
from derive.formula.latex import Printer
from derive.formula.model import Model
from derive.formula.parser import parse
from derive.messages import Message, say

TOLERANCE = 0.0051  # what rounding to three digits can cost
MOST_CELLS = 6
MOST_STEPPED = 3  # parameters, in a step by hand
_TRIES = 60

_FEATURES = (
    *("x", "x^2", "x^3", "sqrt(x)", "ln(x)", "exp(-x)", "sin(x)", "cos(2x)", "2^x"),
    *("x ln(x)", "abs(x - 3)", "(x > 2)", "(x - 1)^2", "x/(1 + x)"),
)
_TRAPS = (
    *("x^{p}", "{p}^x", "exp({p} x)", "sin({p} x)", "ln(x + {p})", "sqrt({p} x)", "{p}^2 x"),
    *("x/{p}", "x/({p} + x)", "(x - {p})^2", "abs(x - {p})", "cos(x + {p})"),
)


class Columns(Grid):
    """A small table on its side: each line is a name and its values."""

    def _latex(self, printer: Printer) -> str:
        lines = r" \\ ".join(" & ".join(self.cells(printer, line)) for line in self.args)
        return rf"\begin{{array}}{{c|{'r' * (len(self.args[0]) - 1)}}} {lines} \end{{array}}"


def quiz(seed: int) -> Linearity:
    """A generated formula with its verdict. About half of them are linear."""
    random = Random(seed)
    terms = [f"{{p}} {feature}" for feature in random.sample(_FEATURES, random.randint(1, 2))]
    if random.random() < 0.5:
        terms[-1] = random.choice(("", "{p} ")) + random.choice(_TRAPS)
    if random.random() < 0.7:
        terms.insert(random.choice((0, len(terms))), "{p}")
    first, *rest = " + ".join(terms).split("{p}")
    return check(parse("y = " + first + "".join(map(str.__add__, "abcd", rest))))


@dataclass(frozen=True)
class Blank:
    """One number to find. `slips` are wrong values that have a known cause."""

    label: Expr
    value: float
    slips: tuple[tuple[float, Message], ...] = ()
    slack: float = 1e-9  # what earlier rounding can have cost

    def fault(self, text: str) -> Message | None:
        """What is wrong with a typed value, or None. Three significant digits are enough."""
        typed = read_number(text)
        if self._close(typed, self.value):
            return None
        causes = (message for wrong, message in self.slips if self._close(typed, wrong))
        return next(causes, say("That is not it: work it out again, to three digits."))

    def _close(self, typed: float, value: float) -> bool:
        return isclose(typed, value, rel_tol=TOLERANCE, abs_tol=self.slack)


@dataclass(frozen=True)
class Exercise:
    model: Model
    task: tuple[Step, ...]
    blanks: tuple[Blank, ...]
    solution: tuple[Step, ...]


def _values(expressions: Sequence[Expr], point: Mapping[Symbol, int | list[int]]) -> np.ndarray:
    """One row for each expression, or NaN where it has no value."""
    function = lambdified(tuple(map(evaluated, expressions)), tuple(point))
    *values, _ = np.broadcast_arrays(*function(*point.values()), [*point.values()][-1])
    return np.array(values, dtype=float)


def _is_handy(values: np.ndarray) -> bool:
    return bool(np.all(((abs(values) < 1e4) & (abs(values) > 1e-3)) | (values == 0)))


def _shown(value: float) -> Expr:
    shown = number(float(value), 4)
    return Rounded(shown) if shown.is_Float else shown


def design_row(model: Model, seed: int) -> Exercise:
    """Fill in one row of X: for this model if it has a short one, or else for a generated one."""
    return next(row for verdict in _linear(model, seed) for row in _rows(verdict, Random(seed)))


def _linear(model: Model, seed: int) -> Iterator[Linearity]:
    if model.variables and len(model.parameters) <= MOST_CELLS and check(model).is_linear:
        yield check(model)
    yield from (verdict for k in range(_TRIES) if (verdict := quiz(seed + k)).is_linear)


def _rows(verdict: Linearity, random: Random) -> Iterator[Exercise]:
    model = verdict.model
    for _ in range(_TRIES):
        row = {
            v: random.randint(*(0, 1) if model.source(v).equals else (2, 9))
            for v in model.variables
        }
        values = _values(verdict.features, row)
        if not _is_handy(values):
            continue
        task = say(
            "A data row has {values}. Fill in its row of {design}: one entry for each parameter.",
            values=[equal(variable, value) for variable, value in row.items()],
            design=letters(model).design,
        )
        filled = {variable: Integer(value) for variable, value in row.items()}
        put_in = grid([[replace(feature, filled) for feature in verdict.features]])
        worked = grid([[number(float(value), 4) for value in values]])
        answer = step(
            say("Each entry is the term that its parameter multiplies. A lone parameter gives 1."),
            equal(
                grid([verdict.features]), put_in, Rounded(worked) if worked.has(Float) else worked
            ),
        )
        blanks = tuple(map(Blank, model.parameters, values.tolist()))
        yield Exercise(model, (step(task),), blanks, (answer,))


def descent_step(model: Model, seed: int, cost: str = "half_mean") -> Exercise:
    """One step on three rows: for this model if it is small enough, or else for a line."""
    small = len(model.parameters) <= MOST_STEPPED and 0 < len(model.variables) <= 3
    numeric = not any(model.source(variable).equals for variable in model.variables)
    models = [model] * (small and numeric) + [parse("y = a x + b")]
    return next(found for each in models for found in _steps(each, Random(seed), cost))


def _steps(model: Model, random: Random, cost: str) -> Iterator[Exercise]:
    residual = minus(model.expression, model.response)
    for _ in range(_TRIES):
        start = {theta: random.randint(0, 2) for theta in model.parameters}
        table = {variable: random.sample(range(1, 6), 3) for variable in model.variables}
        table[model.variables[0]].sort()
        table[model.target] = random.sample(range(1, 10), 3)
        rows = _values([residual, *partials(model)], start | table)
        if not _is_handy(rows):
            continue
        gradient = 2 * convention(cost).factor(3) * rows[1:] @ rows[0]
        if _is_handy(gradient) and gradient.any():
            yield _step_exercise(model, table, start, gradient.tolist(), cost)


def _step_exercise(
    model: Model,
    table: Mapping[Symbol, list[int]],
    start: Mapping[Symbol, int],
    gradient: list[float],
    cost: str,
) -> Exercise:
    board = Board(model, convention(cost))
    own = board.letters
    rate = Rational(1, 10 if max(map(abs, gradient)) < 50 else 100)
    task = step(
        say(
            "Start from {start}, with {rate}. Find the gradient on this table, then take one step.",
            start=[equal(theta, value) for theta, value in start.items()],
            rate=equal(own.rate, rate),
        ),
        Columns(*(Tuple(name, *cells) for name, cells in table.items())),
        equal(own.cost, board.cost(board.difference)),
    )
    slopes, moves, updates = [], [], []
    for (theta, value), slope in zip(start.items(), gradient, strict=True):
        after = value - float(rate) * slope
        slopes.append(Blank(partial(own.cost, theta), slope, _slope_slips(slope)))
        slack = TOLERANCE * abs(after - value) + 1e-9
        moves.append(Blank(AtStep(theta, 1), after, _step_slips(value, slope, float(rate)), slack))
        moved = minus(Integer(value), times(rate, number(slope, 4)))
        updates.append(Update(theta, equal(moved, _shown(after))))
    data = {model.source(name).column: cells for name, cells in table.items()}
    solution = (
        *evaluate_at(model, data, {theta.name: value for theta, value in start.items()}, cost),
        step(say("Move all the parameters at once, against the gradient."), *updates),
    )
    return Exercise(model, (task,), (*slopes, *moves), solution)


def _slope_slips(slope: float) -> tuple[tuple[float, Message], ...]:
    factor = say("Check the factor in front of the sum.")
    sign = say("The sign is wrong: the residual is the prediction minus the observed value.")
    return ((-slope, sign), *((slope * k, factor) for k in (2, 3, 6, 1.5, 1 / 2, 1 / 3, 1 / 6)))


def _step_slips(start: float, slope: float, rate: float) -> tuple[tuple[float, Message], ...]:
    return (
        (start + rate * slope, say("That goes uphill: subtract the step.")),
        (start - slope, say("Multiply the gradient by the learning rate first.")),
        (-rate * slope, say("That is only the step: add it to the starting value.")),
    )
