"""Steps as Markdown."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from sympy import Basic, Symbol

from derive.algebra.printing.lines import broken, flowing
from derive.algebra.steps import Part, Section, Step
from derive.formula.latex import to_latex
from derive.messages import Markup, Message, escape_markdown


@dataclass(frozen=True)
class Style:
    """How a medium writes steps.

    `mark` wraps what a step changed, and `text` keeps text inert. `line` is a line's width in
    letters, or None where the reader's own screen breaks the lines. With `source`, each equation
    is followed by its LaTeX, to copy.
    """

    lang: str = "en"
    colours: Mapping[Symbol, str] = field(default_factory=dict)
    mark: str = r"\underline{%s}"
    text: Callable[[str], str] = escape_markdown
    line: int | None = 72
    source: bool = False

    def latex(self, math: object) -> str:
        return to_latex(math, lang=self.lang, colours=self.colours, mark=self.mark)

    def equation(self, math: Basic) -> str:
        latex = self.latex(math)
        return flowing(latex) if self.line is None else broken(latex, self.line)

    def sentence(self, message: Message) -> str:
        return message.render(self.lang, Markup(self.text, lambda math: f"${self.latex(math)}$"))


def markdown(steps: Iterable[Step], style: Style) -> str:
    """Sub-steps stand under a bold line, and theirs in a quotation."""
    return "\n\n".join(block for step in steps for block in _blocks(step, style, 0))


def markdown_heading(number: int, section: Section, style: Style, level: int) -> str:
    return f"{'#' * level} {number}. {style.sentence(section.title)}"


def markdown_document(title: Message, parts: Iterable[Part], style: Style) -> str:
    blocks = [f"# {style.sentence(title)}"]
    for part in parts:
        if part.title:
            blocks.append(f"## {style.sentence(part.title)}")
        if part.opening:
            blocks.append(markdown(part.opening, style))
        level = 3 if part.title else 2
        for number, section in enumerate(part.sections, 1):
            blocks.append(markdown_heading(number, section, style, level))
            blocks.append(markdown(section.steps, style))
    return "\n\n".join(blocks) + "\n"


def _blocks(step: Step, style: Style, depth: int) -> Iterator[str]:
    sentence = style.sentence(step.message)
    yield f"**{sentence}**" if step.steps and depth == 0 else sentence
    for equation in step.equations:
        yield f"$$\n{style.equation(equation)}\n$$"
        if style.source:
            yield f"```latex\n{Style(style.lang, mark='%s').equation(equation)}\n```"
    inside = "\n\n".join(block for each in step.steps for block in _blocks(each, style, depth + 1))
    if inside:
        yield inside if depth == 0 else "> " + inside.replace("\n", "\n> ")
