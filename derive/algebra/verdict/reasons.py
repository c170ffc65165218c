"""Why a model is not linear: the term, the parameter, the cause and the evidence."""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from itertools import islice

from sympy import Eq, Expr, Symbol, exp

from derive.algebra.letters import letters
from derive.algebra.notation import partial
from derive.algebra.rules import derivative
from derive.algebra.verdict.counterexample import bends
from derive.algebra.verdict.expansion import computed
from derive.algebra.verdict.reduction import reduced
from derive.algebra.verdict.remarks import as_text, name_list
from derive.algebra.verdict.separation import is_plain, linked_sums, nonlinear_part, separate
from derive.formula.model import Model
from derive.messages import Message, say

MAX_REASONS = 6
LONGEST_TERM = 16  # names, in a term that a sentence quotes


class Cause(StrEnum):
    EXPONENT = "exponent"
    FUNCTION = "function"
    THRESHOLD = "threshold"
    POWER = "power"
    DENOMINATOR = "denominator"
    PRODUCT = "product"


@dataclass(frozen=True)
class Reason:
    """`term` is a term of the formula as typed; `others` are what a product's parameter meets."""

    term: Expr
    parameter: Symbol
    cause: Cause
    others: tuple[Symbol, ...]
    model: Model = field(repr=False)

    @property
    def message(self) -> Message:
        short = len(self.term.free_symbols) <= LONGEST_TERM
        where = {"term": self.term if short else say("one long term"), "name": self.parameter}
        if self.cause is Cause.PRODUCT:
            return say(
                "In {term}, the parameter {name} is multiplied by {others}: a product of "
                "parameters.",
                others=name_list(self.others),
                **where,
            )
        return {
            Cause.EXPONENT: say("In {term}, the parameter {name} is in an exponent.", **where),
            Cause.FUNCTION: say("In {term}, the parameter {name} is inside a function.", **where),
            Cause.THRESHOLD: say("In {term}, the parameter {name} sets a threshold.", **where),
            Cause.POWER: say("In {term}, the parameter {name} is raised to a power.", **where),
            Cause.DENOMINATOR: say("In {term}, the parameter {name} is in a denominator.", **where),
        }[self.cause]

    @property
    def evidence(self) -> Message:
        """In a linear model ∂f/∂θ is a feature, free of parameters. Here it is not."""
        slope = derivative(self.model.written, self.parameter)
        left = partial(letters(self.model).function, self.parameter)
        equation, held = Eq(left, slope, evaluate=False), slope.free_symbols
        if names := tuple(name for name in self.model.parameters if name in held):
            return say(
                "The derivative {equation} still holds {names}.",
                equation=equation,
                names=name_list(names),
            )
        return say(
            "The model jumps as {name} moves, although {equation} between the jumps.",
            name=self.parameter,
            equation=equation,
        )

    def __str__(self) -> str:
        return f"{as_text(self.message)} {as_text(self.evidence)}"


Fault = tuple[Set[Symbol], Cause, Set[Symbol]]


def find_reasons(model: Model) -> tuple[Reason, ...]:
    """The first few reasons, in the order typed: one for each parameter at fault in a term."""
    for effort, strict in ((0, True), (0, False), (1, True), (1, False)):
        if found := tuple(islice(_reasons(model, effort, strict), MAX_REASONS)):
            return found
    return ()


def _reasons(model: Model, effort: float, strict: bool) -> Iterator[Reason]:
    """A term is blamed if a counter-example backs it and, if `strict`, algebra leaves it there."""
    parameters = frozenset(model.parameters)
    parts = linked_sums(nonlinear_part(separate(model.expression, parameters)), parameters)
    part_of = {name: part for part in parts for name in part.free_symbols & parameters}
    holders = Counter(name for term in _typed_terms(model.written) for name in term.free_symbols)
    bent = cache(lambda part: bends(model, part, effort))

    @cache
    def remains(expr: Expr) -> set[Expr]:
        return {g for g in reduced(expr, parameters)[-1] if not is_plain(g)}

    def guilty(term: Expr, name: Symbol, cause: Cause) -> bool:
        if name not in part_of or not bent(part_of[name]):
            return False
        alone = holders[name] == 1 and cause is not Cause.PRODUCT
        if strict and alone and bends(model, part_of[name], along=name):
            return True
        shared = remains(computed(term)) & remains(part_of[name]) if strict else ()
        return not strict or any(
            name in (names if kind is not Cause.PRODUCT else g.free_symbols)
            and (kind is Cause.PRODUCT) <= (cause is Cause.PRODUCT)
            for g in shared
            for names, kind, _ in _faults(g, parameters)
        )

    for term in _typed_terms(model.written):
        blamed: set[Symbol] = set()
        for names, cause, others in _faults(term, parameters):
            for name in _in_order(names - blamed, model) if blamed.isdisjoint(others) else ():
                if guilty(term, name, cause):
                    blamed.add(name)
                    yield Reason(term, name, cause, _in_order(others, model), model)


def _in_order(names: Set[Symbol], model: Model) -> tuple[Symbol, ...]:
    return tuple(name for name in model.parameters if name in names) if names else ()


def _typed_terms(expr: Expr) -> list[Expr]:
    return [t for part in expr.args for t in _typed_terms(part)] if expr.is_Add else [expr]


def _faults(term: Expr, parameters: Set[Symbol]) -> Iterator[Fault]:
    """Each place where parameters enter other than linearly: who, how, and multiplied by whom."""
    held = term.free_symbols & parameters
    if not held or term.is_Symbol:
        return
    if term.is_Add or term.is_Mul:
        for part in term.args:
            yield from _faults(part, parameters)
        if term.is_Mul:
            yield from _products(term, parameters)
    elif term.is_Piecewise:
        for branch, test in term.args:
            yield test.free_symbols & parameters, Cause.THRESHOLD, set()
            yield from _faults(branch, parameters)
    elif term.is_Pow or isinstance(term, exp):
        base, exponent = term.as_base_exp()
        below = exponent.could_extract_minus_sign() and exponent.is_number
        yield exponent.free_symbols & parameters, Cause.EXPONENT, set()
        yield base.free_symbols & parameters, Cause.DENOMINATOR if below else Cause.POWER, set()
    else:
        yield held, Cause.FUNCTION, set()


def _products(product: Expr, parameters: Set[Symbol]) -> Iterator[Fault]:
    held = [names for factor in product.args if (names := factor.free_symbols & parameters)]
    if len(held) > 1:
        first, others = held[0], set().union(*held[1:])
        yield first & others, Cause.POWER, set()
        yield first - others, Cause.PRODUCT, others
