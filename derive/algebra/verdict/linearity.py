"""The verdict: is a model linear in its parameters?

It is about the function, not its spelling. Only algebra says yes, and only a counter-example
says no; when neither does, the verdict is None.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sympy import Add, Expr, Mul, Piecewise, S, Symbol

from derive.algebra.printing.markdown import Style
from derive.algebra.verdict.counterexample import bends
from derive.algebra.verdict.dependence import dependent_features
from derive.algebra.verdict.log_form import LogForm, find_log_form
from derive.algebra.verdict.reasons import MAX_REASONS, Reason, find_reasons
from derive.algebra.verdict.reduction import reduced
from derive.algebra.verdict.remarks import (
    as_text,
    name_list,
    on_dependence,
    on_linear,
    on_linear_parameters,
)
from derive.algebra.verdict.separation import (
    Terms,
    is_plain,
    largest_linear_set,
    linked_sums,
    nonlinear_part,
    separate,
)
from derive.algebra.verdict.substitution import Substitution, find_substitution
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import Message, say, say_count

MAX_REDUCED = 60  # parameters in linked terms, for algebra to look for hidden linear ones


@dataclass(frozen=True)
class Linearity:
    """A verdict. If it is True, the model is Σ θₖ·features[k] + offset.

    Whatever explains it is worked out when it is first asked for.
    """

    model: Model
    is_linear: bool | None
    features: tuple[Expr, ...] = ()
    offset: Expr = S.Zero

    @property
    def summary(self) -> Message:
        if self.is_linear is None:
            return say(
                "Undecided: algebra cannot show this model to be linear, and no counter-example "
                "was found. It is treated as not linear."
            )
        if not self.is_linear:
            return say("Not linear in its parameters.")
        return say_count(
            "Linear in {names}: it multiplies a term free of parameters.",
            "Linear in {names}: each multiplies a term free of parameters.",
            len(self.features),
            names=name_list(self.model.parameters),
        )

    @cached_property
    def reasons(self) -> tuple[Reason, ...]:
        """What stands against the model, in the order typed; the first few, if there is much."""
        return find_reasons(self.model) if self.is_linear is False else ()

    @cached_property
    def linear_parameters(self) -> tuple[Symbol, ...]:
        """The largest set of parameters that is linear once the others are held."""
        return self.model.parameters if self.is_linear else _linear_parameters(self.model)

    @cached_property
    def substitution(self) -> Substitution | None:
        """New parameters in which the model is linear, if there are any."""
        return find_substitution(self.model) if self.is_linear is False else None

    @cached_property
    def log_form(self) -> LogForm | None:
        """A linear model for the logarithm of the left side, where no substitution does better."""
        wanted = self.is_linear is False and self.substitution is None
        return find_log_form(self.model) if wanted else None

    @cached_property
    def dependent(self) -> tuple[tuple[Symbol, ...], ...]:
        """Groups of parameters whose features are dependent, whatever the data."""
        groups = dependent_features(self.features)
        return tuple(tuple(self.model.parameters[k] for k in group) for group in groups)

    @property
    def form(self) -> Expr:
        """Σ θₖ·φₖ + offset, each parameter in front of its feature."""
        pairs = zip(self.model.parameters, self.features, strict=True)
        terms = [Mul(name, feature, evaluate=False) for name, feature in pairs]
        return Add(*terms, *[self.offset] * (self.offset != 0), evaluate=False)

    @property
    def notes(self) -> tuple[Message, ...]:
        """What there is to add to the summary and the reasons."""
        return (*self.warnings, *self.remarks)

    @property
    def warnings(self) -> tuple[Message, ...]:
        return tuple(map(on_dependence, self.dependent[:MAX_REASONS]))

    @cached_property
    def remarks(self) -> tuple[Message, ...]:
        if self.is_linear:
            return tuple(on_linear(self.model, self.features))
        return (on_linear_parameters(self.linear_parameters),)

    def sentences(self) -> Iterator[Message]:
        """The whole verdict, in reading order."""
        yield self.summary
        if self.is_linear:
            yield say("As parameters times features, the model is {form}.", form=self.form)
        for reason in self.reasons:
            yield from (reason.message, reason.evidence)
        yield from self.notes
        if self.substitution:
            yield from (self.substitution.message, self.substitution.statement)
        if self.log_form:
            yield from (self.log_form.message, self.log_form.statement, self.log_form.caveat)

    def __str__(self) -> str:
        return "\n".join(map(as_text, self.sentences()))

    def _repr_markdown_(self) -> str:
        return "\n\n".join(map(Style().sentence, self.sentences()))


def check(model: Model | str) -> Linearity:
    """Say whether a model is linear in its parameters.

    >>> check("a + b*log(x)").features
    (1, log(x))
    >>> check("a*x^b").is_linear
    False
    """
    return _check(as_model(model))


@lru_cache(maxsize=128)
def _check(model: Model) -> Linearity:
    parameters = frozenset(model.parameters)
    terms = separate(model.expression, parameters)
    doubtful = []
    for part in linked_sums(nonlinear_part(terms), parameters):
        if bends(model, part):
            return Linearity(model, False)
        form = reduced(part, parameters)[-1]
        if nonlinear_part(form) != 0:
            doubtful.append(part)
        for g in filter(is_plain, form):
            terms[g] = terms.get(g, S.Zero) + form[g]
    if not doubtful:
        return _linear(model, terms)
    found = any(bends(model, part, effort=1 / len(doubtful)) for part in doubtful)
    return Linearity(model, False if found else None)


def _linear(model: Model, terms: Terms) -> Linearity:
    """Take each feature as it was typed, unless it took algebra or a threshold to find it."""
    typed = separate(model.written, frozenset(model.parameters), typed=True)
    hidden = set().union(*[g.free_symbols for g in typed if not is_plain(g)])

    def feature(key: Expr) -> Expr:
        value = terms.get(key, S.Zero)
        if value.is_Atom or value.is_number or key not in typed or (hidden and key == 1):
            return value
        return value if key in hidden or typed[key].has(Piecewise) else typed[key]

    return Linearity(model, True, tuple(map(feature, model.parameters)), feature(S.One))


def _linear_parameters(model: Model) -> tuple[Symbol, ...]:
    parameters, excluded = frozenset(model.parameters), set()
    for part in linked_sums(nonlinear_part(separate(model.expression, parameters)), parameters):
        held = part.free_symbols
        names = tuple(name for name in model.parameters if name in held)
        left_out = {*names} - {*largest_linear_set(part, names)}
        # Algebra can only help if some parameter is not seen to bend the model by itself.
        if len(names) <= MAX_REDUCED and not all(bends(model, part, along=p) for p in left_out):
            forms = [part, *map(nonlinear_part, reduced(part, parameters))]
            left_out = {*names} - {*max((largest_linear_set(f, names) for f in forms), key=len)}
        excluded |= left_out
    return tuple(name for name in model.parameters if name not in excluded)
