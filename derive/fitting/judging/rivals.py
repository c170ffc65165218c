"""Formulas to set beside a model: read against the same columns, or proposed from its variables."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from derive.algebra.verdict.linearity import check
from derive.data.table import Table, write_cell
from derive.errors import InputError
from derive.fitting.inputs import Input, inputs_of, some_rows
from derive.fitting.observations import observe
from derive.formula.model import Model
from derive.formula.names import loose
from derive.formula.parser import as_model, parse
from derive.formula.text import to_text
from derive.messages import say

FLEXIBLE_DEGREE = 9
MOST_CROSSED = 4  # variables, whose products grow as their square


def read_beside(formula: Model | str, first: Model, headers: tuple[str, ...]) -> Model:
    """Read a formula so that x, y and the other names mean what they do in `first`."""
    target = first.source(first.target).column
    if isinstance(formula, Model):
        model = as_model(formula, headers)
    else:
        sources = ((name.name, first.source(name)) for name in first.variables)
        picks = {name: source.column for name, source in sources if source.equals is None}
        lone = {"x": next(iter(picks.values()))} if len(picks) == 1 else {}
        guesses = {k: v for k, v in (lone | {"y": target}).items() if k not in headers}
        assign = (
            guesses
            | dict(pick for pick in first.given.assign if pick[1] in headers)
            | picks
            | {first.target.name: target}
        )
        model = parse(formula, columns=headers, assign=assign)
    if model.source(model.target).column != target:
        raise InputError(
            say("It predicts another column than “{column}”: change its left side.", column=target)
        )
    return model


def propose_rivals(model: Model | str, table: Table) -> list[str]:
    """A constant, a plain linear model and more flexible ones, but for the model itself."""
    model = as_model(model, table.headers)
    letter, target = _free_letter((*table.headers, *model.names)), to_text(model.target)
    sums = (
        " + ".join([f"{letter}0", *(f"{letter}{k}*{term}" for k, term in enumerate(terms, 1))])
        for terms in _terms(inputs_of(observe(model, table)))
    )
    texts = dict.fromkeys(f"{target} = {right}" for right in sums)
    return [text for text in texts if not _same(read_beside(text, model, table.headers), model)]


def _free_letter(names: tuple[str, ...]) -> str:
    """A letter for parameters, such that no name in use is that letter and a number."""
    taken = {name[0] for name in map(loose, names) if name[1:2].isdigit()}
    return next((letter for letter in "cbwkgmu" if letter not in taken), "q")


def _terms(inputs: tuple[Input, ...]) -> Iterator[list[str]]:
    yield []
    if not inputs:
        return
    sample, numeric = inputs[0].sample, [one for one in inputs if not one.tested]
    # With every category tested, one test repeats the constant.
    places = [p for one in inputs for p in one.places[: max(len(one.levels) - 1, 1)]]
    plain = [to_text(sample.model.variables[place]) for place in places]
    yield plain
    room = len(sample) * 3 // 4 - len(plain) - 2  # for more terms, in a split's training rows
    counts = {one: len(np.unique(one.values[some_rows(len(sample))])) for one in numeric}
    if len(numeric) == 1:
        name = _centred(numeric[0])
        for degree in (2, min(FLEXIBLE_DEGREE, room + 1, counts[numeric[0]] * 3 // 4 - 1)):
            if 2 <= degree <= min(room + 1, counts[numeric[0]] - 1):
                yield plain + [f"{name}^{power}" for power in range(2, degree + 1)]
    elif len(numeric) <= MOST_CROSSED:
        products = [
            f"{_centred(a)}^2" if a is b else f"{_centred(a)}*{_centred(b)}"
            for a, b in combinations_with_replacement(numeric, 2)
            if a is not b or counts[a] > 2
        ]
        if len(products) <= room:
            yield plain + products


def _centred(one: Input) -> str:
    """Powers of a year or a timestamp are nearly alike. Its offset's draw the same curves."""
    name = to_text(one.sample.model.variables[one.places[0]])
    if abs(one.typical) <= 5 * np.ptp(one.values):
        return name
    return f"({name} {'-' if one.typical > 0 else '+'} {write_cell(abs(one.typical))})"


def _same(one: Model, other: Model) -> bool:
    a, b = check(one), check(other)
    return bool(
        b.is_linear
        and (one.response, a.offset, set(a.features)) == (other.response, b.offset, set(b.features))
    )
