"""Say how a fit was really solved, how it ended, and what the literal formula would have lost."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from derive.fitting.linear import linear_problem
from derive.fitting.observations import Observations
from derive.formula.model import Model
from derive.messages import Message, say, say_count
from solvers import GradientDescent, Solution, Status
from solvers.normal_equation import textbook

if TYPE_CHECKING:
    from derive.fitting.result import Fit

DIGITS = 16  # float64's


@dataclass(frozen=True)
class Conditioning:
    method: Message
    condition: float  # of X's independent columns, each scaled to length 1
    digits_lost: int  # by (XᵀX)⁻¹XᵀY in float64, on its worst parameter
    summary: Message


def conditioning(fit: "Fit") -> Conditioning:
    """For a fit by the normal equation. The loss is measured, by running the literal formula."""
    solution = fit.solution
    lost = DIGITS if solution.undetermined else _digits_lost(fit)
    summary = say(
        "With its columns scaled, X has condition number {condition:.3g}. On this data the "
        "literal (XᵀX)⁻¹XᵀY loses {lost} of its {digits} digits.",
        condition=solution.condition,
        lost=lost,
        digits=DIGITS,
    )
    if solution.undetermined:
        summary = say("The columns of X are dependent, so XᵀX has no inverse.")
    return Conditioning(method(solution), solution.condition, lost, summary)


def method(solution: Solution) -> Message:
    if solution.extended is None:
        return say(
            "XᵀX is never inverted: the equation is solved by Cholesky’s method, then solved "
            "again for the error that is left, in variables that make X’s columns orthogonal."
        )
    return say(
        "XᵀX is never inverted: the equation is solved by Cholesky’s method, then solved again "
        "for the error that is left, with features and residuals computed to 32 digits."
    )


def _digits_lost(fit: "Fit") -> int:
    held = {j: value for j, (name, value) in enumerate(fit.params.items()) if name in fit.fixed}
    problem = linear_problem(fit.model, fit.sample, fixed=held)
    exact = np.delete(fit.solution.theta, list(held))
    with np.errstate(all="ignore"):
        blocks = map(problem.columns, problem.blocks())
        gram = np.asarray(sum(block @ block.T for block in blocks))
        try:
            literal = textbook(gram[:-1, :-1], gram[:-1, -1])
        except np.linalg.LinAlgError:
            return DIGITS
        error = np.abs(literal / exact - 1)[exact != 0].max(initial=1e-16)
    return max(0, round(DIGITS + math.log10(error))) if error < 1 else DIGITS


def explain_status(solution: Solution) -> Message:
    """Why the solver stopped, and what to change if that was too soon."""
    steps, descent = solution.steps, solution.descent
    if solution.status is Status.SMALL_GRADIENT:
        return say(
            "The gradient became small at step {step}, but this is not known to be the minimum: "
            "lower ε, scale the features or start elsewhere.",
            step=steps,
        )
    if solution.status is Status.MAX_STEPS and descent is None:
        return say("The steps ran out before the minimum was reached.")
    if solution.status is Status.MAX_STEPS and descent is not None:
        return _out_of_steps(descent.solver, steps)
    if solution.status is Status.DIVERGED:
        if descent and (descent.learning_rate or 0) > (descent.stable_rate or math.inf):
            return say(
                "The descent diverged: the learning rate {rate} is above {stable}, the largest "
                "that is stable here.",
                rate=descent.learning_rate,
                stable=descent.stable_rate,
            )
        return say("The descent diverged: lower the learning rate.")
    if not steps:
        return say("This is the minimum of the cost.")
    return say_count("Reached the minimum in {n} step.", "Reached the minimum in {n} steps.", steps)


def _out_of_steps(solver: GradientDescent, steps: int) -> Message:
    """With its own scale and rates, a full run falls short only in a narrow valley."""
    own = GradientDescent(rule=solver.rule, max_steps=solver.max_steps, seed=solver.seed)
    if solver != own or solver.rule == "adam" or steps < GradientDescent.max_steps:
        return say(
            "The minimum was not reached by step {step}: allow more steps, scale the features, "
            "or try momentum or another learning rate.",
            step=steps,
        )
    if solver.rule == "plain":
        return say(
            "The minimum was not reached by step {step}, as the cost’s valley is too narrow for "
            "plain steps: choose the momentum rule, and leave the learning rate to it.",
            step=steps,
        )
    return say(
        "The minimum was not reached by step {step}, as the cost’s valley is too narrow for a "
        "descent: use the normal equation, or Levenberg-Marquardt if the model is not linear.",
        step=steps,
    )


def fit_notes(model: Model, sample: Observations, solution: Solution) -> tuple[Message, ...]:
    """What a reader of the numbers must be told."""
    columns = dict.fromkeys(model.source(name).column for name in (*model.variables, model.target))
    notes = [note for column in columns if (note := sample.table.describe(column))]
    if sample.dropped:
        notes.append(
            say_count(
                "{n} row with an empty cell was left out.",
                "{n} rows with an empty cell were left out.",
                sample.dropped,
            )
        )
    if len(sample) <= solution.rank:
        notes.append(
            say(
                "There are too few rows to estimate the noise, so there are no standard errors: "
                "add rows or remove parameters."
            )
        )
    if solution.status is not Status.CONVERGED and solution.descent is not None:
        notes.append(explain_status(solution))
    return tuple(notes)
