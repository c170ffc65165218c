"""Text to a Model. The text is read by a grammar and never evaluated as code."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from lark import Token

from derive.errors import InputError
from derive.formula.grammar.builder import Builder
from derive.formula.grammar.faults import Fault, located_in
from derive.formula.grammar.reading import Reading
from derive.formula.grammar.shorthand import with_categories
from derive.formula.grammar.sides import read_left, split_sides
from derive.formula.grammar.syntax import Node, fault_at, kind, syntax_tree
from derive.formula.grammar.tokens import tokenize
from derive.formula.grammar.words import measured_against_x
from derive.formula.limits import MAX_PARAMETERS, too_many_parameters
from derive.formula.model import Given, Model, Source, symbol
from derive.formula.names import spelled
from derive.formula.roles import Roles
from derive.messages import say

Names = Iterable[str | sp.Symbol] | None


def parse(
    text: str,
    *,
    variables: Names = None,
    parameters: Names = None,
    columns: Iterable[str] | None = None,
    assign: Mapping[str, str] | None = None,
) -> Model:
    """Read a formula.

    `variables` or `parameters` set the roles. `columns` are the data's headers, and `assign`
    says which of them a name such as x or y reads.

    >>> parse("y = ax + b").parameters
    (a, b)
    """
    if not isinstance(text, str):
        raise InputError(say("A model is text, such as y = a*x + b."))
    picks = tuple((assign or {}).items())
    return _model(text, Given(_names(variables), _names(parameters), _names(columns), picks))


def as_model(model: Model | str, columns: Iterable[str] | None = None) -> Model:
    """Read text, or read a model again against these headers, keeping its explicit roles."""
    if not isinstance(model, Model):
        return parse(model, columns=columns)
    headers = _names(columns)
    if headers is None or headers == model.given.columns:
        return model
    needed = {model.source(name).column for name in (*model.variables, model.target)}
    if model.given.columns is not None and needed <= set(headers):
        return model
    picks = tuple(pick for pick in model.given.assign if pick[1] in headers)
    return _model(model.text, replace(model.given, columns=headers, assign=picks))


def _names(names: Names) -> tuple[str, ...] | None:
    if names is None:
        return None
    return (names,) if isinstance(names, str) else tuple(map(str, names))


@lru_cache(maxsize=128)
def _model(text: str, given: Given) -> Model:
    with located_in(text):
        left, right = split_sides(with_categories(tokenize(text, given.columns or ())))
        reading = Reading(given, read_left(left))
        _check_picks(reading)
        response, place = _response(text, reading)
        named = None if response is None else response.free_symbols.pop().name
        tokens = reading.right_tokens(right, named)
        tree, builder = _model_tree(tokens), _builder(text, reading)
        written = builder.value(tree)

        roles = _roles(reading, builder.names, named, tokens)
        sources = roles.variables()
        parameters = _parameters([name for name in builder.names if name not in sources])
        _check_equalities(written, parameters, builder.names)
        roles.note_absent_columns(written, parameters)
        target, column = roles.target_and_column(place, sources)
        return Model(
            text=text,
            expression=builder.evaluated(written, tree),
            written=written,
            target=symbol(target),
            response=symbol(target) if response is None else response,
            parameters=parameters,
            variables=tuple(map(symbol, sources)),
            sources=tuple((symbol(n), s) for n, s in (sources | {target: Source(column)}).items()),
            notes=tuple(dict.fromkeys(reading.notes)),
            given=given,
        )


def _builder(text: str, reading: Reading) -> Builder:
    return Builder(text, reading.rename, "e" in reading.vocabulary.names, notes=reading.notes)


def _roles(
    reading: Reading, names: dict[str, Token], target: str | None, tokens: list[Token]
) -> Roles:
    arguments = tuple(map(reading.rename, reading.left.arguments))
    given, places = _respelled(reading.given, names), set(measured_against_x(tokens))
    return Roles(names, target, arguments, given, reading.headers, reading.notes, places)


def _check_picks(reading: Reading) -> None:
    for _, column in reading.given.assign:
        if column not in reading.headers.all:
            raise InputError(reading.headers.missing(column))


def _respelled(given: Given, names: Mapping[str, Token]) -> Given:
    """Let a list of roles say θ where the formula's name is theta."""

    def respell(listed: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return listed and tuple(name if name in names else spelled(name) for name in listed)

    return replace(given, variables=respell(given.variables), parameters=respell(given.parameters))


def _response(text: str, reading: Reading) -> tuple[sp.Expr | None, Token | None]:
    """The left side as an expression of the target, and where the target was typed."""
    tokens = reading.left_tokens()
    if not tokens:
        return None, None
    if tokens[0].type == "ANY":  # f(x) names no target, unless a column is called f.
        return (symbol(tokens[0].value) if tokens[0] in reading.headers.all else None), tokens[0]
    builder, tree = _builder(text, reading), syntax_tree(tokens)
    response = builder.evaluated(builder.value(tree), tree)
    if len(builder.names) != 1 or len(response.free_symbols) != 1:
        message = say("The left side must hold the target alone, as in y or log(y): move the rest.")
        raise fault_at(message, tree)
    return response, next(iter(builder.names.values()))


def _model_tree(tokens: list[Token]) -> Node:
    tree = syntax_tree(tokens)
    if kind(tree) in ("comparison", "both", "either"):
        message = say("A test needs its own brackets, as in y = a*(x > 3) + b.")
        raise fault_at(message, tree)
    return tree


def _parameters(names: list[str]) -> tuple[sp.Symbol, ...]:
    if not names:
        raise InputError(say("The formula has no parameter to fit: add one, as in a*x + b."))
    if len(names) > MAX_PARAMETERS:
        raise InputError(too_many_parameters())
    return tuple(map(symbol, names))


def _check_equalities(
    written: sp.Expr, parameters: tuple[sp.Symbol, ...], places: Mapping[str, Token]
) -> None:
    tested = {name for test in written.atoms(sp.Eq, sp.Ne) for name in test.free_symbols}
    for name in (parameter.name for parameter in parameters if parameter in tested):
        message = say(
            'A parameter cannot be fitted in a test of equality: for a category, write "{name}".',
            name=name,
        )
        raise Fault(message, places[name])
