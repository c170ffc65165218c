"""Which names are variables and which are parameters, and which column each variable reads.

An explicit list wins; then the data's columns; then a left side such as `f(t) =`; then `x`.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from lark import Token
from sympy import Add, Expr, Symbol

from derive.errors import InputError
from derive.formula.columns import Headers, same_but_for_spacing, typed
from derive.formula.grammar.faults import Fault
from derive.formula.model import Given, Source
from derive.formula.names import (
    GREEK,
    category_of,
    is_landmark,
    is_letter,
    is_x,
    loose,
    stem_and_index,
)
from derive.messages import Message, say

_COEFFICIENTS = ("a", "b", "c", "d", "e")


@dataclass
class Roles:
    """The roles in one formula. `names` are those of the right side, at their first use."""

    names: dict[str, Token]
    target: str | None
    arguments: tuple[str, ...]
    given: Given
    headers: Headers
    notes: list[Message]
    shifts: Collection[str] = ()  # names that x is measured against
    _usual: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self._usual = self._usual_variables()
        absent = [name for name in self.given.listed if name not in self.names]
        both = set(self.given.variables or ()) & set(self.given.parameters or ())
        if absent:
            message = say(
                "The formula has no {name}: take it off the list of roles.", name=absent[0]
            )
            raise InputError(message)
        if both:
            message = say(
                "{name} is listed as variable and as parameter: keep one.", name=min(both)
            )
            raise InputError(message)

    def variables(self) -> dict[str, Source]:
        sources = {}
        for name in self.names:
            if source := self._source(name):
                sources[name] = source
            elif self._listed_as_variable(name) is None:
                self._check_parameter(name)
        if not sources and len(self.names) > 1 and not self.given.listed:
            self._report_no_variable()
        return sources

    def _usual_variables(self) -> set[str]:
        """The variables by convention alone."""
        arguments = {name for name in self.arguments if name in self.names}
        xs = {name for name in self.names if is_x(name) and not self._is_position(name)}
        if "x" in self.arguments or "X" in self.arguments:
            arguments |= xs
        if arguments and arguments != set(self.names):  # f(x, a, b) lists its parameters too.
            return arguments
        axes = {"y"} & set(self.names)
        axes |= {"z"} & set(self.names) if axes else set()
        return (xs or {"t"} & set(self.names) or arguments & set(self.arguments[:1])) | axes

    def _is_position(self, name: str) -> bool:
        """Beside a plain x, x0 and x_c are places on its axis. So are x0 and X_m beside t."""
        stem, index = stem_and_index(name)
        if not index or stem not in self.names:
            return "t" in self.names and is_landmark(name) and sum(map(is_x, self.names)) == 1
        shifts = name in self.shifts and (self.given.columns is not None or stem in self.arguments)
        return index == "0" or index.isalpha() or shifts

    def _source(self, name: str) -> Source | None:
        """Where a variable's values come from, or None for a parameter."""
        base, category = (name, None) if name in self.headers.all else category_of(name)
        listed = self._listed_as_variable(name)
        if listed is False:
            return None
        usual = name in self._usual or category is not None
        if self.given.columns is None:
            return Source(base, category) if listed or usual else None
        column = self._assigned(name) or self.headers.match(base, self.names[name])
        if column is None and (listed or (usual and not self._yields(name))):
            raise Fault(self.headers.missing(base), self.names[name])
        if column is None or not (listed or usual or self._is_meant(name, column)):
            return None
        if column.strip() != base or (base in (*_COEFFICIENTS, "pi") and not listed):
            self.notes.append(_reads(base, column))
        return Source(column, category)

    def _yields(self, name: str) -> bool:
        """Once columns are in use, a stray t is a parameter like any other letter."""
        return name == "t" and name not in self.arguments and self._uses_a_column()

    def _uses_a_column(self) -> bool:
        return any(name in self.headers.all for name in self.names)

    def _listed_as_variable(self, name: str) -> bool | None:
        """One list alone settles every name: what is not on it has the other role."""
        variables, parameters = self.given.variables, self.given.parameters
        if name in (variables or ()):
            return True
        if name in (parameters or ()):
            return False
        if (variables is None) == (parameters is None) or category_of(name)[1] is not None:
            return None
        return variables is None

    def _assigned(self, name: str) -> str | None:
        """The user's pick. That of x also serves a lone X or t which has no column."""
        picks = dict(self.given.assign)
        if name in picks:
            return picks[name]
        lone = self._usual == {name} and loose(name) not in self.headers.loosely
        return picks.get("x") if lone and not self._yields(name) else None

    def _is_meant(self, name: str, column: str) -> bool:
        """Whether a near match is that column. For one letter, case usually tells two apart."""
        if not is_letter(name) or same_but_for_spacing(name, column) or name == column:
            return True
        if name.partition("_")[0] in GREEK and not column.isascii():
            return True
        taken = (*self.names, self.target or "")
        if name in _COEFFICIENTS or any(same_but_for_spacing(n, column) for n in taken):
            self.notes.append(
                say("{name} is a parameter, not the column {column}.", name=name, column=column)
            )
            return False
        if self._uses_a_column() and len(name) == 1:
            raise Fault(_ask(name, column), self.names[name])
        return True

    def _check_parameter(self, name: str) -> None:
        if column := self.headers.misspelt(name):
            raise Fault(_ask(name, column), self.names[name])
        if is_x(name):
            self.notes.append(say("{name} is read as a parameter.", name=name))
        elif self.names[name].type == "QUOTED" and self.headers.all and not name.isidentifier():
            raise Fault(self.headers.missing(name), self.names[name])
        elif self.headers.all and not is_letter(name) and len(name) > 4:
            self.notes.append(_no_column(name))

    def note_absent_columns(self, written: Expr, parameters: Collection[Symbol]) -> None:
        """A term such as `b2*age` with no variable in it was likely meant to read a column."""
        for term in Add.make_args(written) if self.headers.all else ():
            if len(term.args) == 2 and term.is_Mul and all(f in parameters for f in term.args):
                self.notes.append(_no_column(term.args[1].name))

    def _report_no_variable(self) -> None:
        if self.given.columns is not None:
            message = say(
                "The formula uses no column of the data: put in one of the columns {columns}.",
                columns=self.headers.shown(),
            )
            raise InputError(message)
        self.notes.append(say("No name is a variable yet: load data, or change a name's role."))

    def target_and_column(self, place: Token | None, sources: dict[str, Source]) -> tuple[str, str]:
        """The target's name and its column. With no left side, it is named after its column."""
        name = self.target or self._unnamed_target()
        if name in self.names:
            raise _on_both_sides(name, self.names[name])
        column = self._target_column(name, place, {source.column for source in sources.values()})
        for variable, source in sources.items():
            if source.column == column:
                raise _on_both_sides(variable, self.names[variable])
        named = self.target is not None or name in dict(self.given.assign)
        return (name if named or column.strip() in ("", *self.names) else column.strip()), column

    def _unnamed_target(self) -> str:
        """y, unless the user has given y a role on the right."""
        if "y" not in (*self.arguments, *self.given.listed, *self.headers.all):
            return "y"
        return next((name for name in "yzfw" if name not in self.names), "y")

    def _target_column(self, target: str, place: Token | None, used: Collection[str]) -> str:
        """The target's column. A plain y, or no target at all, can be the one unused column."""
        if self.given.columns is None:
            return target
        generic = self.target is None or loose(target) == "y"
        picks = dict(self.given.assign)
        column = picks.get("y" if generic else target)
        if column is None or column in used:
            column = self.headers.match(target, place or Token("NAME", target))
        unused = [header for header in self.headers.all if header not in used]
        if self.arguments or generic:
            column = None if column in used and self.target is None else column
            fallback = picks.get("y") if picks.get("y") in unused else None
            column = column or fallback or (unused[0] if len(unused) == 1 else None)
        if column is None:
            raise self._no_target(target, place, unused)
        if column.strip() != target:
            self.notes.append(_reads(target, column))
        return column

    def _no_target(self, target: str, place: Token | None, unused: list[str]) -> InputError:
        if place is not None and self.target is not None:
            return Fault(self.headers.missing(target), place)
        if not unused:
            return InputError(say("No column is left to predict: add one to the data."))
        return InputError(Headers(unused).no_target())


def _reads(name: str, column: str) -> Message:
    return say("{name} reads the column “{column}”.", name=name, column=column.strip())


def _no_column(name: str) -> Message:
    return say("No column is called {name}, so it is a parameter.", name=name)


def _on_both_sides(name: str, place: Token) -> Fault:
    message = say(
        "{name} is the target, so it cannot stand on the right: name another target, as in z = ….",
        name=name,
    )
    return Fault(message, place)


def _ask(name: str, column: str) -> Message:
    return say(
        "{name} is close to a column's name: write {column}, or give the parameter another name.",
        name=name,
        column=typed(column),
    )
