"""Why a rejected model is hard: its cost may have several valleys, and descent finds but one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from derive.fitting.descent.rates import rounded
from derive.fitting.descent.runs import Run, Terrain
from derive.fitting.descent.surface import Window
from derive.messages import Message, say
from solvers import GradientDescent, NonlinearProblem, Status
from solvers.exact.double import Array, lengths

RETRIES = 12
SETTLED = 1e-4  # the share of its cost that a run at rest could still lose


def convexity(window: Window) -> list[Message]:
    """What is known of the cost in this window, and no more."""
    terrain, witness = window.terrain, window.witness
    none = say("No sign of non-convexity was found on this map. The cost may differ elsewhere.")
    part = say("This is the cost on {rows} of the {n} rows.", rows=len(terrain.sample), n=terrain.n)
    found = witness.message if witness else none
    return [found, part] if len(terrain.sample) < terrain.n else [found]


def descend_smoothly(terrain: Terrain, solver: GradientDescent, start: Array) -> Run:
    """Lower the rate until the run goes downhill. No one rate suits every part of such a cost."""
    run = terrain.descend(solver, start)
    for _ in range(RETRIES):
        costs, rate = run.history.costs, run.solver.learning_rate
        # Momentum and mini-batches climb a little by their nature.
        before = costs[:-1] if solver.rule == "plain" and not solver.batch_size else 2 * costs[0]
        climbs = (costs[1:] > before + 1e-9 * costs[0]).any()
        if rate is None or not (climbs or run.solution.status is Status.DIVERGED):
            break
        run = terrain.descend(replace(solver, learning_rate=rounded(rate / 4)), start)
    return run


def at_rest(terrain: Terrain, run: Run) -> bool:
    """Whether even a Gauss-Newton step would gain next to nothing. Slowness alone proves little."""
    problem, solution = terrain.problem, run.solution
    assert isinstance(problem, NonlinearProblem)
    if solution.status in (Status.CONVERGED, Status.DIVERGED):
        return solution.status is Status.CONVERGED
    jacobian, residuals = problem.jacobian(solution.theta), problem.residuals(solution.theta)
    sizes = lengths(jacobian.T)
    columns = jacobian / np.where(sizes > 0, sizes, 1)
    gain = columns @ np.linalg.lstsq(columns, residuals, rcond=1e-8)[0]
    return bool(lengths(gain) <= SETTLED**0.5 * lengths(residuals))


def ending(terrain: Terrain, run: Run) -> Message:
    if run.solution.status is Status.DIVERGED:
        return say("diverged")
    return say("at rest") if at_rest(terrain, run) else say("still moving")


def compare_ends(terrain: Terrain, runs: Sequence[Run]) -> Message:
    """Whether runs from several starts ended apart. Only those that came to rest are counted."""
    costs = np.sort([run.solution.cost for run in runs if at_rest(terrain, run)])
    noise = 1e-9 * max(run.history.costs[0] for run in runs)
    levels = 1 + int((np.diff(costs) > 100 * SETTLED * costs[1:] + noise).sum())
    if levels > 1:
        return say(
            "The runs came to rest at {levels} different heights, from J = {low:.4g} to "
            "J = {high:.4g}: the start decides the answer.",
            levels=levels,
            low=float(costs[0]),
            high=float(costs[-1]),
        )
    if len(costs) == len(runs):
        return say("Every run came to rest at the same height. From another start, one may not.")
    return say("Some runs have not come to rest: allow more steps, or try the automatic rate.")
