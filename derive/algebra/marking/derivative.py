"""Mark a student's ∂J/∂θ, and say where a wrong one went astray."""

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Expr, Symbol

from derive.algebra.board import Board
from derive.algebra.derivation import explain
from derive.algebra.marking.slips import MOST_TRIED, both, wrong_factors, wrong_sums
from derive.algebra.marking.trials import Trials
from derive.algebra.notation import times
from derive.algebra.rewriting import names, replace
from derive.algebra.rules import derivative
from derive.algebra.steps import Step, walk
from derive.algebra.verdict.expansion import size
from derive.algebra.verdict.remarks import as_text
from derive.errors import InputError
from derive.formula.answers import PREDICTION, read_answer
from derive.formula.evaluation import evaluated
from derive.formula.grammar.builder import RowSum
from derive.formula.model import Model, symbol
from derive.formula.names import is_x
from derive.messages import Message, say

# A second slip is looked for among the likeliest factors, and in small models only.
LIKELY_FACTORS = 5
MAX_WORK = 30_000  # nodes in all the slips tried


@dataclass(frozen=True)
class Mark:
    """`message` is the outcome in any language: praise, or a diagnosis."""

    correct: bool
    message: Message
    lang: str = "en"

    @property
    def hint(self) -> str:
        """The diagnosis as text. A right answer needs none."""
        return "" if self.correct else as_text(self.message, self.lang)

    def __bool__(self) -> bool:
        return self.correct


def check_derivative(
    model: Model | str,
    parameter: Symbol | str,
    answer: str,
    *,
    cost: str = "half_mean",
    lang: str = "en",
) -> Mark:
    """Whether `answer` is ∂J/∂parameter, in any equivalent form.

    >>> check_derivative("a*x + b", "a", "1/N*sum((a*x + b - y)*x)").correct
    True
    >>> check_derivative("a*x + b", "a", "1/N*sum((y - a*x - b)*x)").hint
    'The sign is wrong: the residual is the prediction minus the observed value.'
    """
    board = explain(model, cost=cost, lang=lang).board
    fault = _fault(board, board.model.parameter(parameter), answer)
    return Mark(fault is None, fault or say("That is right."), lang)


def hints(model: Model | str, parameter: Symbol | str, cost: str = "half_mean") -> tuple[Step, ...]:
    """The derivation's own steps to ∂J/∂parameter, to reveal one at a time."""
    steps = walk(explain(model, cost=cost).partial(parameter).steps)
    return tuple(step for step in steps if step.equations)


def _fault(board: Board, theta: Symbol, text: str) -> Message | None:
    model = board.model
    answer, unknown = _read(board, text)
    if unknown:
        return say("The model has no {name}: use its own names.", name=unknown[0])
    trials = Trials({*model.variables, model.target}, board.letters.n)
    if loose := trials.outside_sums(answer):
        if not answer.has(RowSum):
            return say("The sum over the rows is missing: write it as sum(…) or Σ.")
        return say("{name} changes from row to row: it must stay inside the sum.", name=loose[0])
    right = RowSum(times(board.difference, derivative(model.written, theta)))
    expected = evaluated(times(board.factor(2), right))
    if trials.agree(answer, expected):
        unguarded = say("The threshold is missing: where it is off, a row must add 0.")
        return unguarded if trials.lacks_a_guard(answer, expected) else None
    work = 0
    for message, wrong in _slips(board, theta, right):
        work += size(answer) + size(wrong)
        if work > MAX_WORK:
            break
        if _explains(trials, answer, times(board.factor(2), wrong)):
            return message
    return say("That is not the derivative: take a hint, and compare it with your own steps.")


def _read(board: Board, text: str) -> tuple[Expr, list[str]]:
    """The answer in the model's own symbols. It may use ŷ, the residual's letter, and n or m."""
    model, letters = board.model, board.letters
    own = {name.name: name for name in (*model.variables, model.target)}
    fixed = {name.name: name for name in (*model.parameters, letters.n)}
    shorthand = {PREDICTION: model.written, letters.residual.name: board.difference}
    shorthand |= {"y": model.target, "Y": model.target}
    shorthand |= {name.swapcase(): value for name, value in own.items() if is_x(name)}
    data = {name: value for name, value in shorthand.items() if name not in fixed} | own
    constants = {name: letters.n for name in "Nnm" if name not in data} | fixed
    written, unknown = read_answer(text, data, constants, letters.n)
    if any(
        inner.args[0].has(RowSum)
        for s in written.atoms(RowSum)
        for inner in s.args[0].atoms(RowSum)
    ):
        raise InputError(say("The sums are nested too deeply: put each in its own brackets."))
    meanings = {symbol(name): value for name, value in (data | constants).items()}
    return evaluated(replace(written, meanings)), unknown


def _slips(board: Board, theta: Symbol, right: Expr) -> Iterator[tuple[Message, Expr]]:
    factors, sums = list(wrong_factors(board, theta)), list(wrong_sums(board, theta))
    yield from ((message, times(factor, right)) for message, factor in factors)
    yield from sums
    small = len(board.model.parameters) <= MOST_TRIED
    for second, factor in factors[: LIKELY_FACTORS * small]:
        yield from ((both(first, second), times(factor, wrong)) for first, wrong in sums)


def _explains(trials: Trials, answer: Expr, slip: Expr) -> bool:
    try:
        wrong = evaluated(slip)
    except InputError:  # The slip itself divides by zero.
        return False
    return names(wrong) - {trials.count} <= names(answer) and trials.agree(answer, wrong)
