"""What is worth saying about a verdict, beyond the verdict itself."""

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import Expr, Symbol

from derive.algebra.verdict.separation import is_plain, separate
from derive.formula.model import Model
from derive.formula.text import to_text
from derive.messages import Markup, Message, say, say_count

MAX_NAMES = 8
_SIGNS = {"==": "=", "!=": "≠", ">=": "≥", "<=": "≤"}


def as_text(message: Message, lang: str = "en") -> str:
    """A sentence for a terminal, with its mathematics as it would be typed."""
    return message.render(lang, Markup(math=_plain))


def _plain(math: Any) -> str:
    if math.is_Relational:
        return f"{_plain(math.lhs)} {_SIGNS.get(math.rel_op, math.rel_op)} {_plain(math.rhs)}"
    if math.is_Derivative:
        return f"∂{math.expr}/∂{math.variables[0]}"
    return to_text(math)


def name_list(names: tuple[object, ...]) -> tuple[object, ...]:
    """Names for a sentence, cut short if there are many."""
    if len(names) <= MAX_NAMES:
        return names
    return (*names[:3], say_count("{n} other", "{n} others", len(names) - 3))


def on_roles(model: Model) -> Iterator[Message]:
    parameters, variables = name_list(model.parameters), name_list(model.variables)
    yield say_count(
        "Parameter: {names}.", "Parameters: {names}.", len(parameters), names=parameters
    )
    if variables:
        yield say_count(
            "Variable: {names}.", "Variables: {names}.", len(variables), names=variables
        )


def on_linear(model: Model, features: Sequence[Expr]) -> Iterator[Message]:
    if not all(map(is_plain, separate(model.written, frozenset(model.parameters), typed=True))):
        yield say(
            "It does not look linear as typed, but it simplifies to this form wherever it is "
            "defined."
        )
    variables = frozenset(model.variables)
    curved = [phi for phi in features if not all(map(is_plain, separate(phi, variables)))]
    if not curved:
        return
    if all(phi.is_polynomial(*variables) for phi in curved):
        yield say(
            "Polynomial regression is linear regression: the powers and products are in the "
            "features, and each parameter stays of degree one."
        )
    else:
        yield say(
            "The graph is not straight, yet this is a linear regression: what counts is how the "
            "parameters enter, not the variables."
        )


def on_dependence(names: tuple[Symbol, ...]) -> Message:
    if len(names) == 1:
        return say("{name} has no effect on the model, so no data can determine it.", name=names[0])
    return say(
        "The features of {names} are dependent whatever the data, so no fit can tell these "
        "parameters apart. Remove one of them.",
        names=name_list(names),
    )


def on_linear_parameters(names: tuple[Symbol, ...]) -> Message:
    if not names:
        return say("No parameter is linear, even with the others held.")
    return say("Linear in {names} once the other parameters are held.", names=name_list(names))
