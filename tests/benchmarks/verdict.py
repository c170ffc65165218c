"""The verdict against SymPy's usual test, a Hessian of zeros, and as the formula grows."""

from itertools import count

import sympy as sp

import derive
from tests.benchmarks.harness import Row, duration, race

FIVE = "a + b*x + c*(x - {shift})^2 + d*log(x + {shift}) + f*sqrt(x)"
SHIFTS = count(2)


def on_new_models(formula, work, repeats=6):
    """Each turn gets a model that no cache has seen, read before the clock starts."""
    models = [derive.parse(formula.format(shift=next(SHIFTS))) for _ in range(repeats)]
    return lambda: work(models.pop())


def by_hessian(model):
    return sp.hessian(model.expression, model.parameters).is_zero_matrix


def polynomial(size):
    return " + ".join(f"a{k}*(x - {{shift}})^{k}" for k in range(size))


def rows():
    ours, peer = race(on_new_models(FIVE, derive.check), on_new_models(FIVE, by_hessian))
    result, against = f"{peer / ours:.1f}×", f"SymPy's Hessian, {duration(peer)}"
    yield Row(
        "Verdict, a new five-term model", duration(ours), against, result, "2×", peer > 2 * ours
    )
    large, small = race(*(on_new_models(polynomial(size), derive.check) for size in (500, 125)))
    result, against = f"{large / small:.1f}× the time", f"125 parameters, {duration(small)}"
    work = "Verdict, 500 parameters"
    yield Row(work, duration(large), against, result, "6× at most", large < 6 * small)
