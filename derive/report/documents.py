"""A derivation to take away: a handout, or an exercise sheet with its answers apart."""

from derive.algebra.derivation import TITLE, explain
from derive.algebra.notation import equal
from derive.algebra.printing.handout import latex_document
from derive.algebra.printing.markdown import Style, markdown_document
from derive.algebra.steps import Part, Section, Step, result, step
from derive.errors import InputError
from derive.fitting.judging.summary import findings, fitted_formula
from derive.fitting.result import Fit
from derive.fitting.teaching.worked import data_step, worked
from derive.formula.model import Model
from derive.messages import say

FORMATS = ("md", "tex")


def document(
    model: Model | str,
    *,
    fit: Fit | None = None,
    format: str = "md",
    sheet: bool = False,
    lang: str = "en",
    cost: str = "half_mean",
) -> str:
    """Markdown, or LaTeX for pdflatex. With a fit, it also holds the numbers and the result."""
    if format not in FORMATS:
        raise InputError(
            say(
                "There is no format “{format}”: choose among {known}.", format=format, known=FORMATS
            )
        )
    lesson = explain(model if fit is None else fit.model, lang=lang, cost=cost)
    sections = lesson.sections
    statement = equal(lesson.model.response, lesson.model.written)
    given = [step(say("We fit this model by least squares."), statement)]
    if fit is not None:
        numbers = worked(fit, cost)
        sections += (numbers, _outcome(fit))
        given += [data_step(fit)] if numbers.task else []
    title, parts = TITLE, [Part(sections)]
    if sheet:
        title, parts = say("Least squares: an exercise sheet"), _sheet(sections, given)
    if format == "tex":
        return latex_document(title, parts, lesson.model, lang)
    return markdown_document(title, parts, Style(lang))


def _outcome(fit: Fit) -> Section:
    steps = (result(say("The fitted model is:"), fitted_formula(fit)), *map(result, findings(fit)))
    return Section(say("The result"), steps)


def _sheet(sections: tuple[Section, ...], given: list[Step]) -> list[Part]:
    """Question k is answered by section k. Sections that set no task follow the answers."""
    tasks = [section.task for section in sections if section.task]
    questions = (step(say("{k}. {task}", k=k, task=task)) for k, task in enumerate(tasks, 1))
    answers = sorted(sections, key=lambda section: section.task is None)
    return [Part((), say("Questions"), (*given, *questions)), Part(tuple(answers), say("Answers"))]
