"""A fit in a few lines: its formula with the numbers in, its estimates, and what must be said."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np
from sympy import Add, Basic, Eq, Expr, Float, Mul, Symbol

from derive.algebra.verdict.linearity import check
from derive.algebra.verdict.remarks import name_list
from derive.fitting.judging.rounding import (
    MISSING,
    round_to_error,
    significant,
    write,
    write_digits,
    write_in_full,
)
from derive.fitting.judging.statistics import Estimate, estimates, quality
from derive.formula.latex import parameter_colours, to_latex
from derive.formula.model import symbol
from derive.messages import Message, say, say_count
from solvers import Status
from solvers.exact.double import lengths

if TYPE_CHECKING:
    from derive.fitting.result import Fit

MOST_COMBINATIONS = 8


def fitted_formula(fit: "Fit") -> Eq:
    """The formula as typed, with rounded numbers. An undetermined parameter keeps its name."""
    return Eq(fit.model.response, _put(fit.model.written, _rounded(fit)), evaluate=False)


def fit_latex(fit: "Fit", lang: str = "en") -> str:
    colours = parameter_colours(fit.model)
    return to_latex(fitted_formula(fit), lang=lang, colours=colours, typed=True)


def estimate_rows(
    fit: "Fit", lang: str = "en", in_full: bool = False
) -> list[tuple[Symbol, str, str]]:
    """Each parameter with its value and its standard error, as text."""
    return [(row.parameter, *_cells(fit, row, lang, in_full)) for row in estimates(fit)]


def findings(fit: "Fit") -> tuple[Message, ...]:
    """The fit's quality, then what the data leave open. `fit.notes` are apart."""
    return (*on_quality(fit), *on_undetermined(fit))


def summary_text(fit: "Fit", lang: str = "en") -> str:
    """A table of estimates, then the findings and the notes, for a terminal."""
    titles = say("Parameter"), say("Estimate"), say("Standard error")
    rows = [tuple(title.render(lang) for title in titles)]
    rows += [(name.name, value, error) for name, value, error in estimate_rows(fit, lang)]
    a, b, c = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = [f"{name:<{a}}  {value:>{b}}  {error:>{c}}" for name, value, error in rows]
    return "\n".join([*table, "", *(line.render(lang) for line in (*findings(fit), *fit.notes))])


def rounded_share(value: float) -> Decimal:
    """R² or r to four digits, and as many more as keep it from a false 1."""
    gap = abs(1 - abs(value))
    return round_to_error(value, min(gap, abs(value) / 100))


def on_undetermined(fit: "Fit") -> Iterator[Message]:
    if not fit.undetermined:
        return
    yield say_count(
        "The data cannot fix {names}: many values fit equally well.",
        "The data cannot fix {names} separately: many values fit equally well.",
        len(fit.undetermined),
        names=name_list(tuple(map(symbol, fit.undetermined))),
    )
    # A nonlinear model's combinations hold only next to one arbitrary minimum.
    if check(fit.model).is_linear and 0 < len(fit.combinations) <= MOST_COMBINATIONS:
        yield say("The data do fix {sums}.", sums=combinations(fit))


def combinations(fit: "Fit") -> list[Message]:
    """The sums of undetermined parameters that the data fix, each rounded by its own error."""
    factor, found = fit.solution.covariance_factor, []
    for row, (weights, value) in zip(fit.solution.combinations, fit.combinations, strict=True):
        error = math.nan if factor is None else fit.sigma * math.hypot(*(row @ factor))
        terms = [_weighted(weight, symbol(name)) for name, weight in weights.items()]
        total = float(round_to_error(value, error))
        found.append(say("{sum} = {total:.13g}", sum=Add(*terms, evaluate=False), total=total))
    return found


def _weighted(weight: float, parameter: Symbol) -> Expr:
    number = significant(weight, 7).normalize()
    if abs(number) == 1:
        return int(number) * parameter
    return Mul(_number(number), parameter, evaluate=False)


def _error(fit: "Fit", row: Estimate) -> float:
    """A threshold has no standard error, but it is known to lie in a gap between rows."""
    gap = fit.intervals.get(row.parameter.name)
    return row.stderr if gap is None else (gap[1] - gap[0]) / 2


def _cells(fit: "Fit", row: Estimate, lang: str, in_full: bool) -> tuple[str, str]:
    name = row.parameter.name
    if name in fit.undetermined:
        return say("undetermined").render(lang), MISSING
    if in_full:
        value, error = write_in_full(row.value, lang), write_in_full(row.stderr, lang)
    else:
        value = write(round_to_error(row.value, _error(fit, row)), lang)
        error = write_digits(row.stderr, 2, lang)
    return value, say("fixed").render(lang) if name in fit.fixed else error


def on_quality(fit: "Fit") -> Iterator[Message]:
    measures = quality(fit)
    yield say_count(
        "On {n} row, the root mean square error is {rmse:,.13g}.",
        "On {n} rows, the root mean square error is {rmse:,.13g}.",
        fit.n,
        rmse=float(significant(measures.rmse, 4)),
    )
    r2 = float(rounded_share(measures.r2))
    if not math.isfinite(r2) or fit.status is Status.DIVERGED:
        return
    if not measures.centred:
        yield say("R² = {r2:.13g}, uncentred: with no intercept, it is measured from 0.", r2=r2)
    elif measures.r is None:
        yield say("R² = {r2:.13g}.", r2=r2)
    else:
        yield say("R² = {r2:.13g} and r = {r:.13g}.", r2=r2, r=float(rounded_share(measures.r)))


def _rounded(fit: "Fit") -> dict[Symbol, Expr]:
    """Where terms cancel, digits that no estimate supports alone are needed to keep the curve.

    So each number is also kept to the change that would move the curve by the noise.
    """
    noise = fit.sigma if fit.dof else 1e-5 * float(np.ptp(fit.sample.response))
    factor, rows = fit.solution.gram_factor, estimates(fit)
    with np.errstate(all="ignore"):
        leeway = np.full(len(rows), np.nan) if factor is None else 10 * noise / lengths(factor.T)
    return {
        row.parameter: _number(round_to_error(row.value, np.fmin(_error(fit, row), room)))
        for row, room in zip(rows, leeway, strict=True)
        if math.isfinite(row.value)
    }


def _number(decimal: Decimal) -> Expr:
    return Float(str(decimal), len(decimal.as_tuple().digits))


def _put(node: Basic, numbers: Mapping[Symbol, Expr]) -> Basic:
    """Like `xreplace`, which would work the numbers together and reorder the terms."""
    if not node.args or not node.free_symbols & numbers.keys():
        return numbers.get(node, node)
    arguments = [_put(argument, numbers) for argument in node.args]
    if isinstance(node, Expr) or node.is_Relational:
        return node.func(*arguments, evaluate=False)
    return node.func(*arguments)
