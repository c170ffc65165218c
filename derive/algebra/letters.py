"""The letters that a derivation gives to its own quantities."""

from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Annotated, get_args

from sympy import Symbol

from derive.formula.lettering import split_name
from derive.formula.model import Model, symbol

_SPARE = "ABCDEFGHKLMNPQRSTUVWZcdghklmnpqsuvwz"


@dataclass(frozen=True)
class Letters:
    """Each has its usual letter, then those to fall back on. Earlier fields choose first."""

    n: Annotated[Symbol, "N n m M"]
    i: Annotated[Symbol, "i j k l"]
    cost: Annotated[Symbol, "J C L E"]
    rate: Annotated[Symbol, "alpha eta gamma rho"]
    design: Annotated[Symbol, "X Phi M"]
    theta: Annotated[Symbol, "Theta W"]
    observed: Annotated[Symbol, "Y T V"]
    predicted: Annotated[Symbol, "F P"]
    residual: Annotated[Symbol, "r e rho"]
    function: Annotated[Symbol, "f h g"]
    step: Annotated[Symbol, "t k s n"]
    tolerance: Annotated[Symbol, "varepsilon delta tau"]
    hessian: Annotated[Symbol, "H Q"]
    direction: Annotated[Symbol, "v u h"]
    jacobian: Annotated[Symbol, "D G K"]
    residuals: Annotated[Symbol, "R E"]
    shift: Annotated[Symbol, "Delta U"]
    mean: Annotated[Symbol, "mu m"]
    spread: Annotated[Symbol, "sigma s"]
    standard: Annotated[Symbol, "z u"]
    weight: Annotated[Symbol, "w beta gamma"]
    distance: Annotated[Symbol, "d delta"]
    inner: Annotated[Symbol, "u p"]
    outer: Annotated[Symbol, "g h"]
    constant: Annotated[Symbol, "c K"]
    exponent: Annotated[Symbol, "n m p"]
    left: Annotated[Symbol, "A P"]
    right: Annotated[Symbol, "B Q"]
    row: Annotated[Symbol, "j p"]
    column: Annotated[Symbol, "k q l"]


@lru_cache(maxsize=64)
def letters(model: Model) -> Letters:
    """The usual letters, but for those that the model has taken."""
    names = (*model.parameters, *model.variables, model.target)
    taken = {split_name(name.name)[0].removeprefix("var") for name in names}
    chosen = []
    for choices in (get_args(each.type)[1].split() for each in fields(Letters)):
        doubled = (choices[0] * count for count in range(2, len(taken) + 3))
        free = (c for c in (*choices, *_SPARE, *doubled) if c.removeprefix("var") not in taken)
        chosen.append(next(free))
        taken.add(chosen[-1].removeprefix("var"))
    return Letters(*map(symbol, chosen))
