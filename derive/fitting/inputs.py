"""A model's variables as a reader thinks of them: the tests on one column are one input."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from derive.data.table import Floats, Indices, write_cell
from derive.errors import InputError
from derive.fitting.observations import Observations
from derive.messages import say


@dataclass(frozen=True, eq=False)
class Input:
    """A column of numbers, or of categories numbered from 0 in the order of `tested`.

    Rows in none of the tested categories share the next number.
    """

    sample: Observations
    column: str
    places: tuple[int, ...]  # among the model's variables
    tested: tuple[str, ...] = ()

    @cached_property
    def values(self) -> Floats:
        columns = [self.sample.inputs[place] for place in self.places]
        if not self.tested:
            return columns[0]
        return np.select([c == 1 for c in columns], np.arange(float(len(columns))), len(columns))

    @cached_property
    def levels(self) -> tuple[str | None, ...]:
        """Each category's name. None stands for several untested ones together."""
        if not self.tested or self.values.max() < len(self.tested):
            return self.tested
        rest = [c for c in self.sample.table.categories(self.column) if c not in self.tested]
        return (*self.tested, rest[0] if len(rest) == 1 else None)

    def level_names(self, lang: str = "en") -> list[str]:
        return [say("others").render(lang) if name is None else name for name in self.levels]

    @cached_property
    def typical(self) -> float:
        """The median, or the commonest category. It is always some row's value."""
        if self.tested:
            return float(np.bincount(self.values.astype(int)).argmax())
        return float(np.quantile(self.values[some_rows(len(self.values))], 0.5, method="lower"))

    @property
    def typical_row(self) -> int:
        return int((self.values == self.typical).argmax())

    def cell(self, row: int) -> str:
        """The value on one row as the table writes it: a number, a date or a category."""
        position = self.sample.positions(np.array([row]))
        return write_cell(self.sample.table.columns[self.column][position][0])

    def grid(self, size: int = 300) -> Floats:
        """Values that cover the data: evenly spaced, and closer where the rows crowd."""
        if self.tested:
            return np.arange(float(len(self.levels)))
        even = np.linspace(self.values.min(), self.values.max(), size)
        crowded = np.quantile(
            self.values[some_rows(len(self.values))], np.linspace(0, 1, size // 3)
        )
        return np.union1d(even, crowded)


def inputs_of(sample: Observations) -> tuple[Input, ...]:
    groups: dict[tuple[str, bool], dict[int, str | None]] = {}
    for place, variable in enumerate(sample.model.variables):
        source = sample.model.source(variable)
        groups.setdefault((source.column, source.equals is None), {})[place] = source.equals
    return tuple(
        Input(sample, column, tuple(tests), tuple(t for t in tests.values() if t is not None))
        for (column, _), tests in groups.items()
    )


def input_named(inputs: tuple[Input, ...], name: str) -> Input:
    """The input that reads the column `name`, or that the formula calls so."""
    for one in inputs:
        if name in (one.column, one.sample.model.variables[one.places[0]].name):
            return one
    raise InputError(say("The model has no variable “{name}”: name one of its columns.", name=name))


def variables_at(inputs: tuple[Input, ...], moved: Mapping[Input, Floats]) -> list[Floats]:
    """One array per variable: the moved inputs as given, and the others at their typical value."""
    size = max(map(len, moved.values()), default=1)
    variables = {}
    for one in inputs:
        values = np.broadcast_to(moved.get(one, one.typical), size)
        for level, place in enumerate(one.places):
            variables[place] = (values == level).astype(float) if one.tested else values
    return [variables[place] for place in sorted(variables)]


def some_rows(n: int, most: int = 5000) -> Indices:
    """Every row, or a seeded choice of them in order."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))
