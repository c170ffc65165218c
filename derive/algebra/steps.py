"""A derivation as data: sentences and SymPy equations, with no language and no markup yet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sympy import Basic

from derive.algebra.notation import Boxed
from derive.messages import Message


@dataclass(frozen=True)
class Step:
    """One sentence, the equations that it leads to, and the steps that open it further."""

    message: Message
    equations: tuple[Basic, ...] = ()
    steps: tuple["Step", ...] = ()
    is_result: bool = False


@dataclass(frozen=True)
class Section:
    """`task` asks a student for the section's results, where that makes an exercise."""

    title: Message
    steps: tuple[Step, ...]
    task: Message | None = None


@dataclass(frozen=True)
class Part:
    """A run of sections that starts a page and its numbering anew, as a sheet's answers do."""

    sections: tuple[Section, ...]
    title: Message | None = None
    opening: tuple[Step, ...] = ()


def step(message: Message, *equations: Basic) -> Step:
    return Step(message, equations)


def result(message: Message, *equations: Basic) -> Step:
    """A step that stays when only the results are shown."""
    return Step(message, equations, is_result=True)


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Every step, in reading order."""
    for each in steps:
        yield each
        yield from walk(each.steps)


def headline(section: Section) -> Basic | None:
    """The section's boxed result, in the fullest form that its step gives."""
    boxed = (
        s.equations[-1] for s in section.steps if s.equations and isinstance(s.equations[0], Boxed)
    )
    result = next(boxed, None)
    return result.args[0] if isinstance(result, Boxed) else result


def results_only(section: Section) -> Section:
    return replace(section, steps=tuple(each for each in walk(section.steps) if each.is_result))
