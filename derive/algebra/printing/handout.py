"""Steps as a LaTeX document that pdflatex compiles, whatever letters it holds."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from string import Template

from anyascii import anyascii

from derive.algebra.printing.markdown import Style
from derive.algebra.steps import Part, Step
from derive.formula.latex import PALETTE, parameter_colours
from derive.formula.lettering import escape_latex, greek_name
from derive.formula.model import Model
from derive.messages import Message

_DOCUMENT = Template(r"""\documentclass[11pt,a4paper]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb,graphicx,xcolor,parskip}
\usepackage[margin=2.2cm]{geometry}
\usepackage[$language]{babel}
\setcounter{MaxMatrixCols}{20}
\emergencystretch=3em
$colours
\newcommand{\changed}[1]{{\setlength{\fboxsep}{1.5pt}\colorbox{yellow!25}{$$\displaystyle#1$$}}}
% A displayed equation, shrunk if it is wider than the line.
\newsavebox{\shown}
\newcommand{\display}[1]{\sbox{\shown}{$$\displaystyle#1$$}%
  \[\ifdim\wd\shown>\linewidth\resizebox{\linewidth}{!}{\usebox{\shown}}\else\usebox{\shown}\fi\]}
% A character that these fonts lack is written in Latin letters, and still copies as itself.
\newcommand{\absent}[2]{\pdfliteral page{/Span<</ActualText<FEFF#2>>>BDC}%
  #1\pdfliteral page{EMC}}
\newcommand{\provide}[3]{\ifcsname u8:\detokenize{#1}\endcsname\else
  \DeclareUnicodeCharacter{#2}{#3}\fi}
$characters
\begin{document}
\begin{center}\LARGE\bfseries $title\end{center}

$body

\end{document}
""")
_BABEL = {"en": "english", "fr": "french"}
_SIGNS = {
    "−": "-", "′": "'", "″": "''", "∂": r"\partial", "∇": r"\nabla", "∑": r"\sum", "∏": r"\prod",
    "√": r"\surd", "∞": r"\infty", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx",
    "∘": r"\circ", "∈": r"\in", "‖": r"\|", "⋅": r"\cdot", "⋯": r"\cdots", "⇒": r"\Rightarrow",
    "☆": r"\star", "\N{THIN SPACE}": r"\,", "\N{NARROW NO-BREAK SPACE}": r"\,",
}  # fmt: skip
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def latex_document(title: Message, parts: Iterable[Part], model: Model, lang: str) -> str:
    colours = {theta: _colour_name(code) for theta, code in parameter_colours(model).items()}
    style = Style(lang, colours, r"\changed{%s}", escape_latex)
    heading = style.sentence(title)
    body = "\n\n\\clearpage\n".join("\n\n".join(_part(part, style)) for part in parts)
    # KaTeX needs some signs by their number; here they are characters like any other.
    body = re.sub(r'\\char"([0-9A-F]{4})\{\}', lambda sign: chr(int(sign[1], 16)), body)
    foreign = sorted(character for character in {*heading, *body} if not character.isascii())
    return _DOCUMENT.substitute(
        language=_BABEL[lang],
        colours="\n".join(
            rf"\definecolor{{{_colour_name(c)}}}{{HTML}}{{{c[1:].upper()}}}" for c in PALETTE
        ),
        characters="\n".join(
            rf"\provide{{{c}}}{{{ord(c):04X}}}{{{_stand_in(c)}}}" for c in foreign
        ),
        title=heading,
        body=body,
    )


def _colour_name(code: str) -> str:
    return f"parameter{PALETTE.index(code) + 1}"


def _part(part: Part, style: Style) -> Iterator[str]:
    if part.title:
        yield rf"\part*{{{style.sentence(part.title)}}}\setcounter{{section}}{{0}}"
    yield from (_step(step, style, 0) for step in part.opening)
    for section in part.sections:
        yield rf"\section{{{style.sentence(section.title)}}}"
        yield from (_step(step, style, 0) for step in section.steps)


def _step(step: Step, style: Style, depth: int) -> str:
    sentence = style.sentence(step.message)
    lines = [rf"\subsection*{{{sentence}}}" if step.steps and depth == 0 else sentence]
    lines += (rf"\display{{{style.equation(equation)}}}" for equation in step.equations)
    if inside := "\n\n".join(_step(each, style, depth + 1) for each in step.steps):
        lines.append(inside if depth == 0 else f"\\begin{{quote}}\n{inside}\n\\end{{quote}}")
    return "\n".join(lines)


def _stand_in(character: str) -> str:
    """LaTeX for a character that the text fonts may lack."""
    if character.isascii():
        return escape_latex(character)
    if character in _SIGNS:
        return rf"\ensuremath{{{_SIGNS[character]}}}"
    if name := greek_name(character):
        return rf"\ensuremath{{\{name}}}"
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    if kind.startswith("<"):
        inside = "".join(_stand_in(chr(int(code, 16))) for code in codes)
        return f"{_SCRIPTS.get(kind, '')}{{{inside}}}"
    latin, code = anyascii(character), character.encode("utf-16-be").hex().upper()
    return rf"\absent{{{escape_latex(latin)}}}{{{code}}}"
