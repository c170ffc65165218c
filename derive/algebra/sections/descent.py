"""Gradient descent, on the features as they are and standardised."""

from collections.abc import Iterator

from sympy import Expr, Gt, Lt, Symbol, sqrt

from derive.algebra.board import Board, entry
from derive.algebra.notation import (
    DOTS,
    AtStep,
    Boxed,
    Norm,
    System,
    Together,
    Update,
    abridged,
    add,
    equal,
    minus,
    over,
    partial,
    power,
    times,
)
from derive.algebra.rewriting import names
from derive.algebra.steps import Section, Step, result, step
from derive.messages import say

MOST_SCALED = 5


def descent_section(board: Board) -> Section:
    steps = [*_updates(board), _stop_rules(board)]
    if board.verdict.is_linear:
        steps += _standardised(board)
    else:
        steps += _rescaled(board)
    task = say("Write the gradient descent update of each parameter, and say when to stop.")
    return Section(say("Gradient descent"), tuple(steps), task)


def _updates(board: Board) -> Iterator[Step]:
    letters = board.letters
    rate, t = letters.rate, letters.step

    def in_general(theta: Symbol) -> Expr:
        move = times(rate, partial(letters.cost, theta))
        return equal(AtStep(theta, add(t, 1)), minus(AtStep(theta, t), move))

    def worked_out(theta: Symbol) -> Expr:
        slope = board.brief_partial(theta)
        return Update(theta, minus(theta, times(rate, slope)) if slope != 0 else theta)

    yield step(
        say(
            "Start anywhere. At each step {t}, move every parameter against its slope. The "
            "learning rate {rate} sets how far: too small is slow, too large diverges.",
            t=t,
            rate=Gt(rate, 0, evaluate=False),
        ),
        System(*board.each(in_general, MOST_SCALED)),
    )
    yield result(
        say("Work out every slope from the old values, then change all the parameters at once."),
        *(update for update in board.each(worked_out)),
    )
    yield result(
        say("With the parameters in a column {theta}, that is one line.", theta=letters.theta),
        Boxed(Update(letters.theta, minus(letters.theta, times(rate, board.gradient_of_theta)))),
    )
    if board.verdict.is_linear:
        yield from _with_matrices(board)


def _with_matrices(board: Board) -> Iterator[Step]:
    theta = board.letters.theta
    yield result(
        say("The gradient takes two matrix products and no inverse, so it suits many features."),
        Update(theta, minus(theta, times(board.letters.rate, board.matrix_gradient))),
    )
    expanded = times(board.factor(2), minus(times(board.gram, theta), board.moments))
    yield step(
        say(
            "With few features, the solver works out {gram} and {moments} once. A step then costs "
            "the same however many rows there are.",
            gram=board.gram,
            moments=board.moments,
        ),
        equal(board.gradient_of_theta, expanded),
    )


def _stop_rules(board: Board) -> Step:
    return result(
        say("Stop after a set number of steps, or once the gradient is nearly 0."),
        Lt(Norm(board.gradient_of_theta), board.letters.tolerance, evaluate=False),
    )


def _standardised(board: Board) -> list[Step]:
    """The same scaling as the solver's: only a constant feature can absorb the others' means."""
    constant = [theta for theta, feature in board.features.items() if not names(feature)]
    intercept = next((theta for theta in constant if board.slope(theta) != 0), None)
    if len(constant) == len(board.parameters):
        return []
    return list(_centred(board, intercept) if intercept else _uncentred(board))


def _centred(board: Board, intercept: Symbol) -> Iterator[Step]:
    letters, theta = board.letters, board.example
    feature = board.slope(theta)
    mean, spread = entry(letters.mean, theta), entry(letters.spread, theta)
    others = abridged([other for other in board.parameters if other != intercept], MOST_SCALED - 2)
    deviation = times(over(1, letters.n), board.sum(power(minus(feature, mean), 2)))
    yield step(
        say(
            "Features of unlike sizes make a narrow valley, where no learning rate suits every "
            "parameter. So take the mean and the standard deviation of each feature that varies. "
            "For {theta}:",
            theta=theta,
        ),
        Together(
            equal(mean, times(over(1, letters.n), board.sum(feature))),
            equal(spread, sqrt(deviation, evaluate=False)),
        ),
    )
    yield _standard_feature(board, minus(board.at(feature), mean))
    weight = entry(letters.weight, intercept)
    yield _standard_model(board, others, weight)
    shifts = (DOTS if k == DOTS else times(k, entry(letters.mean, k)) for k in others)
    rest = add(weight, *(times(-1, shift) for shift in shifts))
    size = board.slope(intercept)
    yield _way_back(board, others, equal(intercept, rest if size == 1 else over(rest, size)))


def _uncentred(board: Board) -> Iterator[Step]:
    letters, theta = board.letters, board.example
    feature = board.slope(theta)
    square = times(over(1, letters.n), board.sum(power(feature, 2)))
    yield step(
        say(
            "Features of unlike sizes make a narrow valley, where no learning rate suits every "
            "parameter. So take the root mean square of each. None is centred: this model has no "
            "constant term to absorb a shift. For {theta}:",
            theta=theta,
        ),
        equal(entry(letters.spread, theta), sqrt(square, evaluate=False)),
    )
    yield _standard_feature(board, board.at(feature))
    yield _standard_model(board, board.listed(MOST_SCALED - 2))
    yield _way_back(board, board.listed(MOST_SCALED - 2))


def _standard_feature(board: Board, above: Expr) -> Step:
    letters, theta = board.letters, board.example
    return result(
        say("Standardising gives each feature that varies a size of 1. For {theta}:", theta=theta),
        equal(entry(letters.standard, letters.i, theta), over(above, entry(letters.spread, theta))),
    )


def _standard_model(board: Board, scaled: list[Expr], *constant: Expr) -> Step:
    letters = board.letters
    terms = (
        DOTS
        if k == DOTS
        else times(entry(letters.weight, k), entry(letters.standard, letters.i, k))
        for k in scaled
    )
    return result(
        say("The model is linear in these too, so descend as before on its new parameters."),
        equal(entry(letters.predicted, letters.i), add(*terms, *constant)),
    )


def _way_back(board: Board, scaled: list[Expr], *last: Expr) -> Step:
    weight, spread = board.letters.weight, board.letters.spread
    back = (
        DOTS if k == DOTS else equal(k, over(entry(weight, k), entry(spread, k))) for k in scaled
    )
    return result(
        say("Multiplying out gives the way back to your parameters."), Together(*back, *last)
    )


def _rescaled(board: Board) -> Iterator[Step]:
    letters, theta = board.letters, board.example
    spread, weight = entry(letters.spread, theta), entry(letters.weight, theta)
    square = times(over(1, letters.n), board.sum(power(partial(letters.residual, theta), 2)))
    yield step(
        say(
            "There are no fixed features to standardise. Instead, measure at the start how much "
            "each parameter acts, descend on the rescaled one, and divide at the end. For {theta}:",
            theta=theta,
        ),
        Together(equal(spread, sqrt(square, evaluate=False)), equal(weight, times(spread, theta))),
    )
    yield result(
        say("This cost may have several valleys. Descent finds one of them, so try several starts.")
    )
