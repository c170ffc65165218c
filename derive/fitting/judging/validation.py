"""Rank formulas by their error on rows that their fits never saw."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from string import ascii_uppercase
from typing import Any

import numpy as np

from derive.algebra.verdict.linearity import check
from derive.data.reader import as_table
from derive.data.table import Floats, Indices, Table
from derive.errors import InputError, NotLinearError
from derive.fitting.fit import fit as fit_model
from derive.fitting.inverse import Undo, inverse
from derive.fitting.judging.bands import Variables, determined_values
from derive.fitting.judging.rivals import read_beside
from derive.fitting.judging.rounding import write_digits
from derive.fitting.judging.splits import (
    Split,
    check_enough,
    rms,
    rounding_noise,
    simplest_of_the_best,
    split,
)
from derive.fitting.observations import Observations, observe
from derive.fitting.result import Fit
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import Message, say, say_count
from solvers import GradientDescent, LevenbergMarquardt

MOST_FORMULAS = 8
Solver = LevenbergMarquardt | GradientDescent


@dataclass(frozen=True, eq=False)
class Score:
    """One formula's root mean square errors, in the target's own units."""

    letter: str
    model: Model
    training: float
    held_out: float
    errors: Floats = field(repr=False)  # predicted less observed, in the order of `Split.held_out`
    sample: Observations = field(repr=False)  # every compared row
    fit: Fit = field(repr=False)  # to the first split's training rows
    undo: Undo = field(repr=False)

    def curve(self, variables: Variables) -> Floats:
        return self.undo(determined_values(self.fit, variables))


@dataclass(frozen=True, eq=False)
class Failure:
    letter: str
    text: str
    error: InputError  # a NotLinearError if the formula only waits for a solver


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    ranking: tuple[Score, ...]  # the lowest held-out error first
    failures: tuple[Failure, ...]
    split: Split | None
    notes: tuple[Message, ...]

    @property
    def lesson(self) -> tuple[Message, ...]:
        return tuple(_lesson(self.ranking)) if len(self.ranking) > 1 else ()

    def __repr__(self) -> str:
        lines = [f"   {'held out':>12}  {'training':>12}"]
        for s in self.ranking:
            errors = (f"{write_digits(error, 4):>12}" for error in (s.held_out, s.training))
            lines.append("  ".join([s.letter, *errors, s.model.text]))
        lines += [f"{f.letter}  {f.text}: {f.error.message}" for f in self.failures]
        return "\n".join([*lines, *map(str, (*self.lesson, *self.notes))])


def compare(
    formulas: Iterable[Model | str],
    data: Any,
    *,
    seed: int = 0,
    solver: Solver | None = None,
    progress: Callable[[float], Any] | None = None,
) -> Comparison:
    """Score the formulas, lettered A, B, C…, on the same rows and the same seeded split.

    `solver` fits those that are not linear. Without it they are among the failures, as is any
    formula that cannot be read or fitted.
    """
    listed, table = [formulas] if isinstance(formulas, Model | str) else [*formulas], as_table(data)
    if len(listed) > MOST_FORMULAS:
        raise InputError(say("Compare at most {n} formulas: remove some.", n=MOST_FORMULAS))
    check_enough(len(table))
    texts = dict(zip(ascii_uppercase, map(str, listed), strict=False))
    samples, errors = _read(dict(zip(texts, listed, strict=True)), table, solver)
    scores, parts, notes = _race(samples, errors, seed, solver, progress or (lambda _: None))
    failures = tuple(Failure(letter, texts[letter], errors[letter]) for letter in sorted(errors))
    return Comparison(tuple(sorted(scores, key=lambda s: s.held_out)), failures, parts, notes)


def _read(
    formulas: dict[str, Model | str], table: Table, solver: Solver | None
) -> tuple[dict[str, Observations], dict[str, InputError]]:
    samples, errors, first, headers = {}, {}, None, table.headers
    for letter, formula in formulas.items():
        try:
            model = read_beside(formula, first, headers) if first else as_model(formula, headers)
            first = first or model
            if solver is None and not check(model).is_linear:
                raise NotLinearError(say("It is not linear, so it is fitted only on request."))
            samples[letter] = observe(model, table)
        except InputError as error:
            errors[letter] = error
    return samples, errors


def _race(
    samples: dict[str, Observations],
    errors: dict[str, InputError],
    seed: int,
    solver: Solver | None,
    progress: Callable[[float], Any],
) -> tuple[list[Score], Split | None, tuple[Message, ...]]:
    """Score the formulas not yet in `errors`, and add to it those that fail."""
    running = {letter: sample for letter, sample in samples.items() if letter not in errors}
    if not running:
        return [], None, ()
    rows, scores = _shared_rows(running.values()), []
    # The formula with the most empty cells goes first: it may be why the others would fail.
    for letter in sorted(running, key=lambda letter: len(running[letter])):
        try:
            parts = split(len(rows), seed)
            scores.append(_score(letter, _on_rows(running[letter], rows), parts, solver))
        except InputError as error:
            errors[letter] = error
            rest = [sample for other, sample in running.items() if other not in errors]
            if not rest or len(_shared_rows(rest)) > len(rows):
                return _race(samples, errors, seed, solver, progress)
        progress(len(scores) / len(running))
    return scores, parts, tuple(_notes(scores, parts, len(samples[letter].table)))


def _shared_rows(samples: Collection[Observations]) -> Indices:
    """The positions in the table of the rows that are complete for every formula."""
    everything = np.arange(len(next(iter(samples)).table))
    usable = (np.asarray(sample.positions(slice(None))) for sample in samples if sample.dropped)
    return reduce(lambda a, b: a[np.isin(a, b, kind="table")], usable, everything)


def _on_rows(sample: Observations, rows: Indices) -> Observations:
    return sample if len(rows) == len(sample) else observe(sample.model, sample.table.take(rows))


def _score(letter: str, sample: Observations, parts: Split, solver: Solver | None) -> Score:
    trials = [_train(sample.take(parts.training(fold)), solver) for fold in parts.folds]
    training = np.hypot.reduce([_training_norm(*trial) for trial in trials])
    training /= np.sqrt(sum(fit.n for fit, _ in trials))
    errors = np.concatenate(
        [_errors(*trial, sample, fold) for trial, fold in zip(trials, parts.folds, strict=True)]
    )
    return Score(letter, sample.model, float(training), rms(errors), errors, sample, *trials[0])


def _train(seen: Observations, solver: Solver | None) -> tuple[Fit, Undo]:
    """All that is learnt from rows, and so must see the training rows only."""
    model = seen.model
    fit = fit_model(model, seen, solver=None if check(model).is_linear else solver)
    if (undo := inverse(model, seen.target)) is None:
        raise InputError(
            say("{side} cannot be turned back into {y}.", side=model.response, y=model.target)
        )
    return fit, undo


def _training_norm(fit: Fit, undo: Undo) -> float:
    if fit.model.response == fit.model.target:
        return fit.residual_norm
    return float(rms(undo(fit.fitted) - fit.sample.target) * np.sqrt(fit.n))


def _errors(fit: Fit, undo: Undo, sample: Observations, fold: Indices) -> Floats:
    *variables, target = sample.at(fold)
    errors = undo(determined_values(fit, variables)) - target
    if not (finite := np.isfinite(errors)).all():
        raise InputError(
            say(
                "Fitted without row {row}, it gives no single finite value there: "
                "simplify it, or add rows like that one.",
                row=str(sample.rows[fold[finite.argmin()]]),
            )
        )
    return errors


def _notes(scores: Sequence[Score], parts: Split, n_rows: int) -> Iterator[Message]:
    yield parts.description
    if parts.n < n_rows:
        yield say_count(
            "{n} row with an empty cell is left out for all the formulas.",
            "{n} rows with an empty cell are left out for all the formulas.",
            n_rows - parts.n,
        )
    if any(score.model.response != score.model.target for score in scores):
        yield say("A transformed left side is undone, so all errors are in the target's own units.")


def _lesson(ranking: Sequence[Score]) -> Iterator[Message]:
    best, noise = ranking[0], rounding_noise(ranking[0].sample.target)
    sizes = [len(score.model.parameters) for score in ranking]
    kept = ranking[simplest_of_the_best([score.errors for score in ranking], sizes, noise)]
    if kept is best:
        yield say("Formula {best} predicts the held-out rows best.", best=best.letter)
    else:
        yield say(
            "Formula {best} has the lowest held-out error, but {kept} is simpler and as good, "
            "within the noise of the split.",
            best=best.letter,
            kept=kept.letter,
        )
    closest = min(ranking, key=lambda score: score.training)
    if closest.held_out > 1.1 * kept.held_out + noise:
        yield say(
            "Formula {closest} fits the training rows best, yet predicts worse: it overfits.",
            closest=closest.letter,
        )
