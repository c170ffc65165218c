"""LaTeX, Unicode and programming notation, rewritten as one plain notation.

Each character of the result remembers where it was typed, so errors point into the user's text.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from derive.formula.functions import BY_SPELLING
from derive.formula.names import GREEK, GREEK_LETTERS, LETTER

Replacement = str | Callable[[re.Match[str]], str]
Rule = tuple[str, Replacement]


@dataclass(frozen=True)
class Plain:
    text: str
    spans: list[tuple[int, int]]


_QUOTED = re.compile(r'`[^`]*`|"[^"]*"')
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀᴺᵅᵝᵞ"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋₌ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
_SIGNS = {
    "-": "− – — ‐ ‑ ‒",
    "*": r"× · ⋅ ∙ • ∗ ✕ \cdot \times \ast \bullet",
    "/": r"÷ ⁄ ∕ \div",
    "^": "ˆ",
    "<=": r"≤ ⩽ \le \leq \leqslant",
    ">=": r"≥ ⩾ \ge \geq \geqslant",
    "!=": r"≠ \ne \neq",
    "<": r"\lt",
    ">": r"\gt",
    "=": r"≈ ≃ ≔ \approx \simeq \coloneqq",
    "|": r"∣ \vert \lvert \rvert \mid",
    "⌊": r"\lfloor",
    "⌋": r"\rfloor",
    "⌈": r"\lceil",
    "⌉": r"\rceil",
    "(": r"\{ \lbrace",
    ")": r"\} \rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "_": r"\_",
    "...": r"… ⋯ \dots \ldots \cdots",
    " and ": r"∧ \land \wedge",
    " or ": r"∨ \lor \vee",
    "∑": r"Σ \sum \Sigma",
    "⊤": r"\top \intercal",
    r"\frac": r"\dfrac \tfrac \cfrac",
    r"\sqrt ": "√",
    r"\cbrt ": "∛",
    r"\nthroot _{4}": "∜",
    " ": r"\, \; \: \! \quad \qquad \displaystyle \textstyle \nonumber",
    "": r"\limits \nolimits \left \right \big \Big \bigg \Bigg \bigl \bigr \Bigl \Bigr \biggl"
    r" \biggr \Biggl \Biggr",
}
_PLAIN_SIGN = {sign: plain for plain, signs in _SIGNS.items() for sign in signs.split()}
_PLAIN_SIGN |= {f"\\{v}{name}": letter for name, letter in GREEK.items() for v in ("", "var")}
_PLAIN_SIGN |= {r"\Sigma": "∑", "\\ ": " "}

_BRACED = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_ARGUMENT = rf"\s*({_BRACED}|[^\W_])"
_FONT = r"\\(?:mathbf|boldsymbol|bm|vec|hat|widehat|mathsf|mathcal)(?![a-zA-Z])\s*"
_VECTOR = r"\\(?:mathbf|boldsymbol|bm|vec)\s*\{\\?\w+\}"
_UPRIGHT = r"\\(?:text|textrm|textit|texttt|mathrm|mathit|operatorname|mbox)\s*\{([^{}]*)\}"
_BEFORE_TEST = r"(?=\s*(?:\\left|\\)?[{(\[][^,)\]]{0,40}?(?:[<>=≤≥]|\\[lg]e))"
_PROSE = re.compile(r"(?i)(if|si|for|pour|when|otherwise|sinon|else|and|et|or|ou)\b.*")


def _folded(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0])


def _upright(match: re.Match[str]) -> str:
    """Upright text is a name, a function, or the prose of a `cases` row."""
    words = match[1].strip()
    if _PROSE.fullmatch(words.lstrip(", ")) or not words:
        return f" {words} "
    if match.string.endswith(("_", "^"), 0, match.start()):
        return f"{{{words}}}"
    if (
        len(words) == 1
        or re.search(r"[+*/^=\\]", words)
        or match.string.endswith("_{", 0, match.start())
    ):
        return words
    return f"\\{words} " if words.lower() in BY_SPELLING else f"`{words}`"


def _fraction(match: re.Match[str]) -> str:
    top, bottom = (f"{{{part.removeprefix('{').removesuffix('}')}}}" for part in match.groups())
    return rf"\frac{top}{bottom}"


def _subscript(match: re.Match[str]) -> str:
    """`theta[0]` is a name, but `sqrt[2]` is a call."""
    is_name = match[1][0].isalpha() and match[1].lower() not in BY_SPELLING
    return f"{match[1]}_{{{match[2]}}}" if is_name else match[0]


_RULES: tuple[Rule, ...] = (
    # Characters
    ("[\u200b-\u200f\u2060\u2061\u2063\ufeff\u00ad\u0302]", ""),
    ("\u2062", " "),
    ("[ŷŶ]", lambda m: unicodedata.normalize("NFD", m[0])[0]),
    (f"[{_RAISED}]+(?:[·˙.][⁰¹²³⁴⁵⁶⁷⁸⁹]+)?", lambda m: f"^{{{re.sub('[·˙]', '.', _folded(m))}}}"),
    (f"[{_LOWERED}]+", lambda m: f"_{{{_folded(m)}}}"),
    ("(?<![0-9])[¼-¾⅐-⅞]", lambda m: f"({_folded(m)})"),
    (rf"(?:𝟙|\\math(?:bb|bbm|ds|bf)\s*(?:\{{[1I]\}}|1))_?{_BEFORE_TEST}", " "),
    (r"(?![¼-¾⅐-⅞])[^\x00-\x7f]\u0301?", _folded),
    # LaTeX
    (r"\$|(?<!\\)\\[][()]|\\(?:begin|end)\{(?:equation|align|aligned|displaymath)\*?\}", " "),
    (r"\\left\s*\\\{\s*\\begin\{array\}\{\w*\}|\\begin\{dcases\}", r"\\begin{cases}"),
    (r"\\end\{array\}\s*\\right\s*\.|\\end\{dcases\}", r"\\end{cases}"),
    (r"\\\\\[\w+\]", r"\\\\"),
    (r"\\(?:label|tag)\{[^{}]*\}|\\\\\s*(?:&|$)", " "),
    ("~", lambda m: " " if m.string.find("=", 0, m.start()) >= 0 else "~"),
    (r"\{\\rm\s+(?=[^{}]*\})", r"\\mathrm{"),
    (r"\{([^{}]*)\\over\b([^{}]*)\}", r"\\frac{\1}{\2}"),
    (r"(?:_?∞|_\\infty(?![a-z])|_\{(?:∞|\\infty)\})", "_{inf}"),
    (r"\\mathbb\s*\{E\}", "E"),
    (rf"({_VECTOR})\s*(?:·|⋅|\\cdot)\s*({_VECTOR})", r"\1@\2"),
    (r"\\[a-zA-Z]+|\\.|[^\x00-\x7f]", lambda m: _PLAIN_SIGN.get(m[0], m[0])),
    (r"&\s*=|:=", "="),
    *[(rf"{_FONT}(?:\{{\s*([^{{}}]*?)\s*\}}|(?![\s{{]))", r"\1")] * 3,  # They can nest.
    (_UPRIGHT, _upright),
    (rf"\\frac(?!\s*{_BRACED}\s*\{{){_ARGUMENT}{_ARGUMENT}", _fraction),
    (r"\\sqrt\s*\[([^][]*)\]", r"\\nthroot _{\1}"),
    (r"(?<=[0-9])\{,\}(?=[0-9])", ","),
    (rf"\{{({LETTER}(?:_?[0-9]+)?)\}}(?=_)", r"\1"),
    (r"Δ\s+(?=[a-zA-Z])", "Δ"),
    # Courses
    (r"^\s*([yY])['’′](?=\s*=)", r"\1"),
    (r"^\s*(?:\w+\s*:\s*)?([xt])\s*(?:↦|→|\|?->|\\(?:mapsto|to)\b)", r"f(\1)="),
    (r"^(\s*E\s*[(\[]\s*\w+\s*\|\s*)\w+\s*=(?=\s*\w+\s*[)\]])", r"\1"),
    (r"\b([xXt])[\u0304\u0305]", r"\\bar{\1}"),
    (r"\b([xX](?:_i)?|[βθw])['’′]\s*(?=[xXβθw])", r"\1@"),
    (r"\[([A-Z]\w*)\](?:_?0|_\{0\})(?![0-9.,])", r" \1_{0}"),
    (r"(?<=[tT])_\{1/2\}", "_{half}"),
    (r"(,[0-9]+)\.(?=10\^)", r"\1*"),
    # Programs
    (r"^\s*(?:def\s+\w+\(([\w, ]+)\)|lambda ([\w, ]+)):", r"f(\1\2)="),
    (r"(?:^|(?<==))\s*return\s", ""),
    (r"""\b\w+\[(['"])([^'"`]+)\1\]""", r"`\2`"),
    (r"<>", "!="),
    (r"(?i)\bpi\(\)", "π"),
    (r"\b(?:np|numpy|math|Math|torch|jnp)\.[eE]\b(?!\s*(?:\^|\*\*))", "exp(1)"),
    (r"\b(?:np|numpy|math|Math|sp|sympy|torch|jnp|(?:scipy\.)?special)\.(?=[a-zA-Z])", ""),
    (r"\.?\*\*|\.\^", "^"),
    (r"(?<![0-9.])\.(?=[*/])", ""),
    (r"\.T\b", "^⊤"),
    (r"\bdot\((\w+), ?(\w+)\)", r"\1@\2"),
    (r"\b(\w*[^\W_])\[(?::, ?)?([0-9]+|i)\]", _subscript),
    # Indices
    (r"(\^(?:\{[^{}]*\}|[0-9]))(_(?:\{[^{}]*\}|[^\W_]))", r"\2\1"),
    (r"\^\{\(i\)\}", "^(i)"),
    (r"\^\s*\{\s*([T⊤])\s*\}", r"^\1"),
    (r"(?<=[)\]])(?:_\+|_\{\+\}|\^\{\+\})", "⁺"),
    (rf"(?<![\w.])1_{_BEFORE_TEST}", " "),
    (r"^(\s*\w+[(\[][\w, ]+)\|", r"\1;"),
    (r"(?i)(?<=log)_(\{[^{}]*\}|[0-9]+|[^\W_](?=\s*[(\\{|]|\s+\w))", r" _{\1}"),
    (r"(?i)\bsum(?=_[{(]|_[a-z]\b)", "∑"),
    (r"(?<=∑)_?([a-z]=[0-9])(?=\^)", r"_{\1}"),
    (rf"(?<=∑_)([a-z])(?=[a-zA-Z{GREEK_LETTERS}])", r"\1 "),
    (r"(?<!\.)[.,;]\s*$", ""),
)
_CATEGORY = re.compile(
    r"(?:(?<==)|(?<=≠))\s*(?:'([^']*)'|[“„]([^“”]*)[”“]|‘([^’]*)’|«\s*([^»]*?)\s*»)"
)


def plain_notation(text: str, headers: Iterable[str] = (), rules: Iterable[Rule] = ()) -> Plain:
    """Headers that were typed in full get backticks. The caller's `rules` come before ours."""
    plain = Plain(text, [(k, k + 1) for k in range(len(text))])
    plain = _rewrite(plain, _CATEGORY, lambda m: f'"{m[m.lastindex or 0]}"')
    typed = sorted((h.strip() for h in headers if _is_phrase(h.strip(), text)), key=len)
    if typed:
        phrases = "|".join(map(re.escape, reversed(typed)))
        plain = _rewrite(plain, re.compile(rf"(?<![\w\\{{])(?:{phrases})(?!\w)"), r"`\g<0>`")
    for pattern, replacement in (*rules, *_RULES):
        plain = _rewrite(plain, re.compile(pattern), replacement)
    return plain


def _is_phrase(header: str, text: str) -> bool:
    """Whether a header typed without backticks would fall apart, yet is clearly no formula."""
    if header not in text or re.fullmatch(rf"[a-zA-Z0-9]*|\w(_\w+)?|.[{_RAISED}]+", header):
        return False
    return bool(re.fullmatch(rf"{LETTER}[^-+*/^=<>|(){{}}\[\]`,\"]*( [(\[][^`]*[)\]])?", header))


def _rewrite(plain: Plain, pattern: re.Pattern[str], replacement: Replacement) -> Plain:
    """Like `pattern.sub`, but it keeps track of places and leaves quoted text alone."""
    if not pattern.search(plain.text):
        return plain
    quoted = {k for quote in _QUOTED.finditer(plain.text) for k in range(*quote.span())}
    parts, spans, done = [], [], 0
    for match in pattern.finditer(plain.text):
        start, end = match.span()
        if start in quoted:
            continue
        new = match.expand(replacement) if isinstance(replacement, str) else replacement(match)
        if new != match[0]:
            parts += [plain.text[done:start], new]
            spans += plain.spans[done:start]
            spans += [(plain.spans[start][0], plain.spans[end - 1][1])] * len(new)
            done = end
    return Plain("".join(parts) + plain.text[done:], spans + plain.spans[done:])
