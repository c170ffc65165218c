"""The cost: what one row contributes, and the conventions for adding the rows up."""

from enum import StrEnum
from typing import Any

from sympy import Expr, Pow

from derive.errors import InputError
from derive.messages import say


class Convention(StrEnum):
    """The factor c in J = c·Σr². Courses differ on it; the best parameters do not."""

    HALF_MEAN = "half_mean"
    MEAN = "mean"
    HALF_SUM = "half_sum"
    SUM = "sum"

    @property
    def halved(self) -> bool:
        return self in (Convention.HALF_MEAN, Convention.HALF_SUM)

    @property
    def averaged(self) -> bool:
        return self in (Convention.HALF_MEAN, Convention.MEAN)

    def factor(self, n: Any) -> Any:
        """The factor for `n` rows: a float for an int, exact for a SymPy number or symbol.

        >>> Convention.HALF_MEAN.factor(5)
        0.1
        """
        rows = n if self.averaged else n**0
        return 1 / (2 * rows if self.halved else rows)


def convention(value: str) -> Convention:
    try:
        return Convention(value)
    except ValueError:
        raise InputError(
            say(
                "There is no cost “{cost}”: choose among {known}.",
                cost=str(value),
                known=[str(known) for known in Convention],
            )
        ) from None


def row_cost(residual: Expr) -> Expr:
    """One row's share of the cost. The rules differentiate it like any other expression."""
    return Pow(residual, 2, evaluate=False)
