"""Names, text and numbers in LaTeX. Whatever a name holds, it stays a name."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

_SMALL_GREEK = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi rho varrho sigma tau upsilon phi varphi chi psi omega "
)
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = frozenset((_SMALL_GREEK + _CAPITAL_GREEK).split())
# Named commands where a backslash is not enough, or where Markdown would see the sign first.
_ESCAPES = {sign: "\\" + sign for sign in "_%&#{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "$": r"\textdollar{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\char96{}",
}
_STEM = re.compile(r"([^\W\d_]+)(?:_?([0-9]+)|_([A-Za-z0-9]+))?")
_TOKEN = re.compile(
    r"\\(?:begin|end|textcolor|colorbox)\{[^}]*\}|\\sum_\{[^}]*\}|\\[a-zA-Z]+|\\.|[^\s$]"
)
_WIDTHS = {
    token: size
    for size, tokens in {
        0: r"\left \right \bigl \bigr \biggl \biggr \displaystyle \allowbreak \, \boxed \overline",
        0.1: r"\text \mathrm \mathbf \textcolor \colorbox \underline \changed",
        2.4: r"+ - = & \quad \approx \leftarrow \cdots \times",
        3: r"\sum \log \exp \sin \cos \tan \max \min",
    }.items()
    for token in tokens.split()
}


def escape_latex(text: str) -> str:
    """Keep text from being read as LaTeX."""
    letters = (c if c.isprintable() or c in "\xa0\u202f" else " " for c in text)
    escaped = "".join(_ESCAPES.get(c, c) for c in unicodedata.normalize("NFC", "".join(letters)))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)


def text_latex(text: str) -> str:
    """Text inside mathematics. KaTeX takes loose accents and operator signs for commands."""
    loose = "[\u0300-\u036f\u203c\u2100-\u2bff]"
    body = re.sub(loose, lambda sign: rf'\char"{ord(sign[0]):04X}{{}}', escape_latex(text))
    return rf"\text{{{body}}}"


def greek_name(letter: str) -> str | None:
    """The name of the LaTeX command for a Greek letter, if it has one."""
    match unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split():
        case ["GREEK", case, "LETTER", word]:
            name = word.lower() if case == "SMALL" else word.title()
            return name if name in GREEK else None
    return None


def split_name(name: str) -> tuple[str, str]:
    """A name's letters and its subscript.

    >>> split_name("x1"), split_name("θ_max"), split_name("floor_area")
    (('x', '1'), ('theta', 'max'), ('floor_area', ''))
    """
    match = _STEM.fullmatch(name)
    if not match:
        return name, ""
    stem = (len(match[1]) == 1 and greek_name(match[1])) or match[1]
    if len(stem) == 1 or stem in GREEK:
        return stem, match[2] or match[3] or ""
    return name, ""


@lru_cache(maxsize=4096)
def name_latex(name: str, row: str = "") -> str:
    """A name, with the row's index before its own.

    >>> print(name_latex("x1", "i"), name_latex("theta_0"), name_latex("price %"))
    x_{i,1} \\theta_0 \\text{price \\%}
    """
    stem, own = split_name(name)
    letters = _word(stem)
    subscript = ",".join(part for part in (row, own and _word(own)) if part)
    if not subscript:
        return letters
    return f"{letters}_{subscript}" if len(subscript) == 1 else f"{letters}_{{{subscript}}}"


def _word(word: str) -> str:
    if word in GREEK:
        return "\\" + word
    return word if re.fullmatch("[A-Za-z]|[0-9]+", word) else text_latex(word)


def decimal_latex(value: Decimal, lang: str, trim: bool = True) -> str:
    """A decimal, with a power of ten in place of a long run of zeros. `trim` drops final zeros."""
    exponent, digits, power = value.adjusted(), f"{value:f}", ""
    if value and (exponent < -4 or (exponent > 7 and digits.endswith("000"))):
        digits, power = f"{value:e}".partition("e")[0], rf" \times 10^{{{exponent}}}"
    if trim and "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    latex = re.sub(r"^(-?)1 \\times ", r"\1", digits + power)
    return latex.replace(".", "{,}") if lang == "fr" else latex


def width(latex: str) -> float:
    r"""About how many letters wide the typeset LaTeX is.

    >>> width(r"\frac{a + b}{2}") < width("a + b + 2")
    True
    """
    return _run(iter(_TOKEN.findall(latex)))


def is_wider(latex: str, limit: float) -> bool:
    """This is asked at every bracket, so the length of the source answers where it can."""
    return len(latex) > limit and (len(latex) > 20 * limit or width(latex) > limit)


def _run(tokens: Iterator[str]) -> float:
    """The widest line, up to the end of the group."""
    lines = [0.0]
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token == "\\\\":
            lines.append(0.0)
        else:
            lines[-1] += _item(token, tokens)
    return max(lines)


def _item(token: str, tokens: Iterator[str]) -> float:
    if token == "{":
        return _run(tokens)
    if token.startswith(r"\begin"):
        return _run(tokens) + 3
    if token == r"\frac":
        return max(_item(next(tokens), tokens), _item(next(tokens), tokens)) + 0.5
    if token in "_^":
        return 0.6 * _item(next(tokens), tokens)
    return _WIDTHS.get(token.partition("{")[0].rstrip("_"), 1)
