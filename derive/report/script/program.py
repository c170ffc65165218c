"""A fit as a NumPy script that repeats it without this package.

The rows travel inside the script as the numbers that were fitted, so it needs no reader for
whatever file they came from. The features and derivatives are those of the derivation.
"""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp
from scipy.linalg import qr
from sympy import Expr, Symbol

from derive.algebra.rules import partials
from derive.algebra.verdict.linearity import check
from derive.errors import check_language
from derive.fitting.judging.rounding import round_to_error
from derive.fitting.result import Fit
from derive.messages import Message, say
from derive.report.script import methods
from derive.report.script.python_code import code, comment, identifiers
from solvers import Solution

_SCRIPT = '''\
import io
{imports}
import numpy as np

{title}


def fit({arguments}):
{body}
    return {result}


{about_data}
DATA = """
{rows}
"""

columns = np.loadtxt(io.StringIO(DATA), ndmin=2, unpack=True)
with np.errstate(all="ignore"):
    values = fit(*{columns})
for name, value in zip({names}, values):
    print(name, "=", repr(float(value)))
'''
_RESERVED = "np math len ones X Y theta residuals jacobian gradient weight rows"
_MOST_FRACTIONS = 5 * 10**6  # products in XᵀX, which take about two microseconds each
_NOT_SMOOTH = (sp.Piecewise, sp.Abs, sp.Max, sp.Min, sp.sign, sp.floor, sp.ceiling)


def to_script(fit: Fit, lang: str = "en") -> str:
    """Python source that prints each parameter as `name = value`. Comments are in `lang`."""
    return _Script(fit, check_language(lang)).source()


def _spare(solution: Solution) -> list[int]:
    """Just enough undetermined parameters to hold for the others to be determined."""
    null = solution.null_space
    if not len(null):
        return [*solution.undetermined]
    # Those that the fit left at 0 read best.
    _, order = qr(null * np.where(solution.theta == 0, 1e6, 1), mode="r", pivoting=True)
    return [*order[: len(null)]]


def _is_whole(term: Expr) -> bool:
    """Whether it is a polynomial in whole numbers, whose code brings in no float."""
    if term.is_Pow:
        return bool(term.exp.is_Integer and term.exp > 0) and _is_whole(term.base)
    if term.is_Add or term.is_Mul:
        return all(map(_is_whole, term.args))
    return bool(term.is_Symbol or (term.is_Integer and abs(term) < 10**6))


@dataclass(frozen=True)
class _Script:
    fit: Fit
    lang: str

    @cached_property
    def names(self) -> dict[Symbol, str]:
        model = self.fit.model
        lines = [line for block in self.method for line in block if isinstance(line, str)]
        reserved = re.findall(r"(?<![.\w])\w+", " ".join([_RESERVED, *lines]))
        return identifiers((*model.variables, model.target, *model.parameters), reserved)

    @cached_property
    def free(self) -> list[int]:
        """The parameters that the script solves for. No gradient can find the others."""
        fit = self.fit
        if methods.can_replay(fit.solution):
            return [j for j, name in enumerate(fit.params) if name not in fit.fixed]
        held, spare = {*fit.fixed, *fit.on_bounds, *fit.intervals}, _spare(fit.solution)
        return [j for j, name in enumerate(fit.params) if name not in held and j not in spare]

    @cached_property
    def exact(self) -> bool:
        """Whether fractions are needed, and will do: as for a polynomial in timestamps."""
        fit, verdict, size = self.fit, check(self.fit.model), len(self.free)
        return (
            bool(verdict.is_linear)
            and not methods.can_replay(fit.solution)
            and fit.solution.condition > methods.ILL_CONDITIONED
            and size == len(fit.params)
            and fit.n * size**2 <= _MOST_FRACTIONS
            and all(map(_is_whole, (*verdict.features, verdict.offset, fit.model.response)))
        )

    def _numbers(self) -> str:
        """The data's columns, in the arithmetic that the method needs."""
        solution = self.fit.solution
        if self.exact:
            return "np.vectorize(Fraction)(columns)"
        wide = not methods.can_replay(solution) and methods.needs_precision(solution)
        return "columns" + ".astype(np.longdouble)" * wide

    def source(self) -> str:
        fit, model = self.fit, self.fit.model
        body = "\n\n".join("\n".join(map(self._line, block)) for block in self._blocks())
        columns = [column.tolist() for column in (*fit.sample.inputs, fit.sample.target)]
        every = len(self.free) == len(model.parameters)
        return _SCRIPT.format(
            imports="import math\n" * bool(re.search(r"\(math\.erf", body))
            + "from fractions import Fraction\n" * self.exact,
            title=self._line(say("Least squares for the model: {formula}", formula=model.text)),
            arguments=", ".join(self.names[name] for name in (*model.variables, model.target)),
            body=textwrap.indent(body + ("" if every else f"\n{self._unpack()}"), "    "),
            result="theta" if every else self._list(model.parameters),
            about_data="\n".join(map(self._line, self._about_data())),
            rows="\n".join(" ".join(map(repr, row)) for row in zip(*columns, strict=True)),
            columns=self._numbers(),
            names=repr([*map(str, fit.params)]),
        )

    def _line(self, line: Message | str) -> str:
        return line if isinstance(line, str) else comment(line.render(self.lang))

    def _blocks(self) -> Iterator[methods.Lines]:
        if held := self._held():
            yield held
        if self.free:
            yield from self._linear() if check(self.fit.model).is_linear else self._nonlinear()
        yield from self.method

    @cached_property
    def method(self) -> list[methods.Lines]:
        solution, linear = self.fit.solution, bool(check(self.fit.model).is_linear)
        if not self.free:
            return [["theta = []"]]
        if methods.can_replay(solution):
            return [*methods.descent(solution, self.free, self.fit.n, linear)]
        warning = [[methods.INSTEAD_OF_DESCENT]] if solution.descent else []
        if self.exact:
            return [*warning, *methods.in_fractions(len(self.free))]
        if linear:
            return [*warning, *methods.normal_equation(len(self.free), solution.condition)]
        return [*warning, *methods.gauss_newton(self._start())]

    def _held(self) -> methods.Lines:
        values = zip(self.fit.model.parameters, self.fit.params.values(), strict=True)
        lines = [
            f"{self.names[p]} = {v!r}" for j, (p, v) in enumerate(values) if j not in self.free
        ]
        return lines and [
            say(
                "These are held: they were fixed or on a bound, or no gradient can determine them."
            ),
            *lines,
        ]

    def _linear(self) -> Iterator[methods.Lines]:
        model, verdict = self.fit.model, check(self.fit.model)
        terms = [*zip(model.parameters, verdict.features, strict=True)]
        known = [p * phi for j, (p, phi) in enumerate(terms) if j not in self.free]
        known += [verdict.offset] * (verdict.offset != 0)
        less = [sp.Mul(-1, term, evaluate=False) for term in known]
        yield [
            say("X has one column for each parameter: the feature that it multiplies."),
            f"ones = np.ones_like({self.names[model.target]})",
            f"X = {self._matrix(verdict.features)}",
            f"Y = {code(sp.Add(model.response, *less, evaluate=False), self.names)}",
        ]
        yield self._gradient("X{rows}.T @ (X{rows} @ theta - Y{rows})")

    def _nonlinear(self) -> Iterator[methods.Lines]:
        model = self.fit.model
        function = model.expression if model.written.has(sp.Piecewise) else model.written
        yield [
            f"ones = np.ones_like({self.names[model.target]})",
            f"Y = {code(model.response, self.names)}",
        ]
        yield self._function("residuals", f"{code(function, self.names)} - Y")
        yield [
            say("One column for each parameter: the model's derivative, or 0 where it has none."),
            *self._function(
                "jacobian", f"np.nan_to_num({self._matrix(partials(model))}, posinf=0, neginf=0)"
            ),
        ]
        yield self._gradient("jacobian(theta){rows}.T @ residuals(theta){rows}")

    def _gradient(self, product: str) -> methods.Lines:
        count = Symbol("N")
        rows = "Fraction(len(Y))" if self.exact else "len(Y)"
        weight = code(2 * self.fit.convention.factor(count), {count: rows})
        if methods.uses_batches(self.fit.solution):
            estimate = f"weight * len(Y) / len(rows) * ({product.format(rows='[rows]')})"
            lines = ["def gradient(theta, rows):", f"    return {estimate}"]
        else:
            lines = ["def gradient(theta):", f"    return weight * ({product.format(rows='')})"]
        return [say("The gradient of the cost."), f"weight = {weight}", "", *lines]

    def _function(self, name: str, value: str) -> list[str]:
        return [f"def {name}(theta):", textwrap.indent(f"{self._unpack()}\nreturn {value}", "    ")]

    def _unpack(self) -> str:
        return f"{self._list([self.fit.model.parameters[j] for j in self.free])} = theta"

    def _list(self, symbols: Sequence[Symbol]) -> str:
        return f"[{', '.join(self.names[name] for name in symbols)}]"

    def _matrix(self, columns: Sequence[Expr]) -> str:
        model, lines = self.fit.model, []
        for j in self.free:
            text = code(columns[j], self.names)
            if columns[j].free_symbols.isdisjoint(model.variables):
                text = "ones" if text == "1" else f"ones * ({text})"
            lines.append(f"    {text},  # {self.names[model.parameters[j]]}\n")
        return f"np.column_stack([\n{''.join(lines)}])"

    def _start(self) -> list[float]:
        """Rounded, so that the script finds the last digits itself, unless it could lose them."""
        fit = self.fit
        pairs = [*zip(fit.params.values(), fit.stderr.values(), strict=True)]
        pairs = [pairs[j] for j in self.free]
        smooth = not fit.model.expression.has(*_NOT_SMOOTH)
        if smooth and all(math.isfinite(error) for _, error in pairs):
            return [
                float(round_to_error(value, min(error, abs(value)) / 100)) for value, error in pairs
            ]
        return [value for value, _ in pairs]

    def _about_data(self) -> Iterator[Message]:
        model, table = self.fit.model, self.fit.sample.table
        yield say("The rows that were fitted, one column for each of these:")
        for name in (*model.variables, model.target):
            source, known = model.source(name), {"name": self.names[name]}
            if source.equals is None:
                yield say("{name} is the column “{column}”.", column=source.column, **known)
                yield from filter(None, [table.describe(source.column)])
            else:
                yield say(
                    "{name} is 1 where the column “{column}” holds “{value}”, and 0 elsewhere.",
                    column=source.column,
                    value=source.equals,
                    **known,
                )
