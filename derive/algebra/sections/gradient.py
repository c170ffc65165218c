"""From the model to its cost and its gradient: the part that every model gets."""

from collections.abc import Iterator

from sympy import Abs, Expr, sqrt

from derive.algebra.board import MOST_LISTED, Board, entry
from derive.algebra.cost import row_cost
from derive.algebra.notation import (
    Boxed,
    Call,
    Gradient,
    abridged,
    add,
    column,
    equal,
    minus,
    over,
    partial,
    power,
    times,
)
from derive.algebra.rewriting import tidy
from derive.algebra.steps import Section, Step, result, step
from derive.formula.evaluation import evaluated
from derive.formula.latex import to_latex
from derive.formula.lettering import width
from derive.messages import Message, say, say_count

MOST_REASONS = 3


def model_section(board: Board) -> Section:
    model, verdict = board.model, board.verdict
    steps = [result(_roles(board), equal(model.response, model.written)), *_categories(board)]
    steps.append(result(verdict.summary))
    if verdict.is_linear:
        steps.append(_features(board))
    steps += [step(reason.message) for reason in verdict.reasons[:MOST_REASONS]]
    task = say("Is the model linear in its parameters? If so, give the feature of each.")
    return Section(say("The model"), tuple(steps), task)


def _roles(board: Board) -> Message:
    model = board.model
    parameters = say_count(
        "the parameter {names}",
        "the parameters {names}",
        len(model.parameters),
        names=board.listed(),
    )
    if not model.variables:
        return say(
            "The model predicts {response} with {parameters} and no variable.",
            response=model.response,
            parameters=parameters,
        )
    return say_count(
        "The model predicts {response} from the variable {names}, with {parameters}.",
        "The model predicts {response} from the variables {names}, with {parameters}.",
        len(model.variables),
        response=model.response,
        names=abridged(model.variables, MOST_LISTED),
        parameters=parameters,
    )


def _categories(board: Board) -> Iterator[Step]:
    for variable in board.model.variables:
        source = board.model.source(variable)
        if source.equals is not None:
            yield step(
                say(
                    "{variable} is 1 in the rows where {column} is “{value}”, and 0 in the others.",
                    variable=variable,
                    column=source.column,
                    value=source.equals,
                )
            )


def _features(board: Board) -> Step:
    message = say_count(
        "What a parameter multiplies is its feature: here {features}.",
        "What a parameter multiplies is its feature: in turn, {features}.",
        len(board.parameters),
        features=board.each(board.slope),
    )
    terms = [times(theta, feature) for theta, feature in board.features.items()]
    regrouped = tidy(add(*terms, board.verdict.offset))
    if evaluated(regrouped) == board.model.expression:
        return result(message)
    return result(message, equal(board.model.response, regrouped))


def cost_section(board: Board) -> Section:
    model, letters = board.model, board.letters
    prediction = _prediction(board)
    residual = board.at(letters.residual)
    gap = minus(prediction, board.at(model.response))
    steps = (
        step(
            say("The data has {n} rows. For row {i} the model predicts:", n=letters.n, i=letters.i),
            equal(prediction, board.at(model.written)),
        ),
        result(
            say("The residual is the prediction minus the observed value."),
            equal(residual, gap, board.at(board.difference)),
        ),
        _distance(board, gap),
        step(
            say(
                "We square the distance. Misses above and below then cannot cancel, large ones "
                "weigh more, and the root is gone, so there is a derivative even at 0."
            ),
            equal(power(entry(letters.distance, letters.i), 2), row_cost(residual)),
        ),
        *_adding_up(board),
    )
    return Section(say("The cost"), steps, _cost_task(board))


def _prediction(board: Board) -> Expr:
    """f(xᵢ), or fᵢ where the variables would not fit or there are none."""
    f, inputs = board.letters.function, abridged(board.model.variables, 3)
    call = Call(f, *map(board.at, inputs))
    return call if inputs and width(to_latex(call)) < 20 else entry(f, board.letters.i)


def _cost_task(board: Board) -> Message:
    return say(
        "Write the residual of row {i}, and the cost {cost}: {factor} times the sum of the "
        "squared residuals.",
        i=board.letters.i,
        cost=board.letters.cost,
        factor=board.factor(),
    )


def _distance(board: Board, gap: Expr) -> Step:
    inputs = [board.at(variable) for variable in board.model.variables]
    across = [power(minus(x, x), 2) for x in inputs if len(inputs) == 1]
    return step(
        say("The predicted and observed points differ only in height: the distance is vertical."),
        equal(
            entry(board.letters.distance, board.letters.i),
            sqrt(add(*across, power(gap, 2)), evaluate=False),
            Abs(board.at(board.letters.residual), evaluate=False),
        ),
    )


def _adding_up(board: Board) -> Iterator[Step]:
    n = board.letters.n
    listed = add(*(cell for (cell,) in board.rows(row_cost(board.letters.residual))))
    summed = board.sum(row_cost(board.residual))
    if board.convention.averaged:
        yield step(
            say("We take the mean, so that the cost does not grow with the number of rows."),
            equal(over(listed, n), times(over(1, n), summed)),
        )
    else:
        yield step(say("We add up the rows."), equal(listed, summed))
    halved = say(
        "The cost has a factor ½, to cancel the 2 that differentiating a square brings. "
        "A positive factor does not move the minimum."
    )
    yield result(
        halved if board.convention.halved else say("So the cost is:"),
        Boxed(equal(board.cost_of_parameters, board.cost(board.residual))),
        *[equal(board.cost_of_parameters, board.cost(board.difference))] * _needs_reminder(board),
    )


def _needs_reminder(board: Board) -> bool:
    """Whether the residual goes by its letter, and yet is short enough to write out again."""
    return board.residual != board.difference and len(board.parameters) <= MOST_LISTED


def gradient_section(board: Board) -> Section:
    cost = board.letters.cost
    gradient = equal(
        Gradient(board.cost_of_parameters),
        column(board.each(lambda theta: partial(cost, theta))),
        column(board.each(board.brief_partial)),
    )
    message = say("The gradient is the column of these derivatives. It points straight uphill.")
    residual = equal(board.at(board.residual), board.at(board.difference))
    steps = (result(message, gradient, *[residual] * _needs_reminder(board)),)
    return Section(say("The gradient"), steps, say("Write the gradient."))
