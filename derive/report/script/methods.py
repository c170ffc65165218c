"""The solvers as an exported script writes them, in blocks of lines; a message is a comment."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from derive.messages import Message, say
from solvers import Solution, Status
from solvers.descent.rules import ADAM_DECAY
from solvers.solution import Descent

Lines = Sequence[Message | str]

ILL_CONDITIONED = 1e6
INSTEAD_OF_DESCENT = say(
    "The descent chose its own rates, which cannot be replayed. What follows solves for the "
    "minimum that it was heading for."
)
_RULES = {
    "plain": ["direction = pull"],
    "momentum": ["direction = beta * direction + pull"],
    "conjugate": [
        "beta = max(0, pull @ (pull - last) / (last @ last)) if count > 1 else 0",
        "direction, last = beta * direction + pull, pull",
    ],
    "adam": [
        "epsilon = 1e-8 * (min(1, np.linalg.norm(pull)) or 1) if count == 1 else epsilon",
        "mean = beta * mean + (1 - beta) * pull",
        f"root = np.sqrt({ADAM_DECAY} * root**2 + (1 - {ADAM_DECAY}) * pull**2)",
        f"direction = mean / (1 - beta**count) / (root / (1 - {ADAM_DECAY}**count)**0.5 + epsilon)",
    ],
}


def needs_precision(solution: Solution) -> bool:
    return solution.extended is not None or not solution.condition < 100


def can_replay(solution: Solution) -> bool:
    """At a set rate; or at chosen ones, if all were kept and the run stopped short."""
    if solution.descent is None:
        return False
    recorded = len(solution.history.rates) > solution.steps
    chosen = solution.descent.learning_rate is None
    return not chosen or (recorded and solution.status != Status.CONVERGED)


def uses_batches(solution: Solution) -> bool:
    return bool(can_replay(solution) and solution.descent and solution.descent.solver.batch_size)


def normal_equation(size: int, condition: float) -> Iterator[Lines]:
    if condition > ILL_CONDITIONED:
        yield [
            say(
                "X has condition number {condition:.3g}, so this script may lose {lost} digits "
                "that the fit kept.",
                condition=condition,
                lost=round(np.log10(min(condition, 1e16))),
            )
        ]
    yield _inverse_factor()
    yield [
        say("The normal equation, solved again for the error that rounding leaves."),
        f"C, theta = inverse_factor(X), np.zeros({size})",
        "for _ in range(8):",
        "    theta = theta - C @ (C.T @ gradient(theta)) / weight",
    ]


def in_fractions(size: int) -> Iterator[Lines]:
    yield [
        say("The normal equation, by elimination in exact fractions: floats would lose digits."),
        f"A = np.column_stack([weight * (X.T @ X), -gradient([0] * {size})])",
        f"for j in range({size}):",
        "    pivot = A[j] / Fraction(A[j, j])",
        "    A -= np.outer(A[:, j], pivot)",
        "    A[j] = pivot",
        "theta = A[:, -1]",
    ]


def gauss_newton(start: list[float]) -> Iterator[Lines]:
    yield _inverse_factor()
    yield [
        say(
            "A step is kept if the cost falls or, where rounding hides that, if the gradient does."
        ),
        "def improves(trial, theta, C):",
        "    norm = np.linalg.norm",
        "    gain = 1 - norm(residuals(trial)) / norm(residuals(theta))",
        "    flatter = norm(C.T @ gradient(trial)) < norm(C.T @ gradient(theta))",
        "    return gain > 1e-13 or (gain > -1e-13 and flatter)",
    ]
    yield [
        say("Start at the best minimum that the search found, and refine it by Gauss-Newton."),
        f"theta = np.array({_numbers(start)}, dtype=Y.dtype)",
        "for _ in range(200):",
        "    C = inverse_factor(jacobian(theta))",
        "    step = C @ (C.T @ gradient(theta)) / weight",
        "    trials = (theta - step / 2**halvings for halvings in range(20))",
        "    better = next((trial for trial in trials if improves(trial, theta, C)), None)",
        "    if better is None:",
        "        break",
        "    theta = better",
    ]


def _inverse_factor() -> Lines:
    return [
        say("C·Cᵀ is (XᵀX)⁻¹. Forming XᵀX itself would lose twice as many digits."),
        "def inverse_factor(X):",
        "    scale = np.abs(X).max(axis=0)",
        "    _, singular, Vt = np.linalg.svd((X / scale).astype(float), full_matrices=False)",
        "    return Vt.T / singular / scale[:, None]",
    ]


def descent(solution: Solution, free: list[int], n_rows: int, linear: bool) -> Iterator[Lines]:
    """The very steps that were taken, so that a run stopped early ends at the same place."""
    plan = solution.descent
    assert plan is not None
    rule = "conjugate" if plan.momentum is None else plan.solver.rule
    yield _scaling(plan, slice(None) if linear else free)
    if uses_batches(solution):
        yield _batches(plan, n_rows, solution.steps)
    rows = ", batches[count - 1]" * uses_batches(solution)
    memory = {"adam": ["mean = root = 0"], "plain": []}.get(rule, ["direction = 0"])
    yield [
        say("Gradient descent: Θ ← Θ − α·∇J."),
        f"theta = np.array({_numbers(solution.history.thetas[0][free].tolist())})",
        f"rates = {_rates(solution, plan)}",
        *[f"beta = {plan.momentum!r}"] * (rule in ("momentum", "adam")),
        *memory,
        "for count, rate in enumerate(rates, 1):",
        f"    pull = T.T @ gradient(theta{rows})",
        *(f"    {line}" for line in _RULES[rule]),
        "    theta = theta - rate * (T @ direction)",
    ]


def _scaling(plan: Descent, free: slice | list[int]) -> Lines:
    spread, centre = plan.scaling.spread[free], plan.scaling.centre[free]
    if np.all(spread == 1) and not centre.any():
        return [say("The features are not standardised."), f"T = np.eye({len(spread)})"]
    lines: list[Message | str] = [
        say("Standardised parameters take the steps. T turns them into the model's own."),
        f"spread = np.array({_numbers(spread.tolist())})",
        "T = np.diag(1 / spread)",
    ]
    if (k := plan.scaling.intercept) is not None:
        lines.append(f"centre = np.array({_numbers(centre.tolist())})")
        lines.append(f"T[{k}] -= centre / spread / spread[{k}]")
    return lines


def _batches(plan: Descent, n_rows: int, steps: int) -> Lines:
    size = plan.solver.batch_size
    order = f"rng.permutation({n_rows})"
    return [
        say("Each epoch visits every row once, in a seeded order."),
        f"rng, batches = np.random.default_rng({plan.solver.seed}), []",
        f"while len(batches) < {steps}:",
        f"    batches += np.split({order}, range({size}, {n_rows}, {size}))",
    ]


def _rates(solution: Solution, plan: Descent) -> str:
    if plan.learning_rate is None:
        return _numbers(solution.history.rates[: solution.steps].tolist())
    rate = repr(float(plan.learning_rate))
    if plan.solver.batch_size and plan.solver.learning_rate is None:
        return f"{rate} / (1 + np.arange({solution.steps}) / 100)"
    return f"[{rate}] * {solution.steps}"


def _numbers(values: list[float]) -> str:
    return "\n    ".join(textwrap.wrap(repr(values), 72, break_on_hyphens=False))
