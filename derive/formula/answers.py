"""A student's answer about a model, in the grammar of formulas, where Σ runs over the rows."""

import re
from collections.abc import Iterator, Mapping

import sympy as sp
from lark import Token

from derive.errors import InputError
from derive.formula.grammar.builder import Builder
from derive.formula.grammar.faults import Fault, like, located_in
from derive.formula.grammar.notation import Rule
from derive.formula.grammar.reading import Reading
from derive.formula.grammar.shorthand import with_categories, without_prose
from derive.formula.grammar.sides import Left
from derive.formula.grammar.syntax import syntax_tree
from derive.formula.grammar.tokens import tokenize
from derive.formula.grammar.words import read_words
from derive.formula.model import Given
from derive.formula.names import GREEK, category_of
from derive.messages import say

PREDICTION = "ŷ"

_RULES: tuple[Rule, ...] = (
    (r"^(?:(?!sum|[∑Σ])[^=]){0,80}?(?:∂|\\partial|∇|\\nabla|J['’′])[^=]{0,80}=", " "),
    (r"\\(?:wide)?hat ?(?:\{y(?:_i)?\}|y)|ŷ|y\u0302|\by_?(?:hat|pred)", f"`{PREDICTION}`"),
    (r"`(?:ᵢ|\[i\])", "`"),
    (r"\\(?:bar|overline)(?![a-z])|\b(?i:(?:np\.)?mean|average|moyenne)(?=\()", r"\\mean "),
    (r"(?i)\bsomme(?=\s*\()", "sum"),
    (r"(\w)[\u0304\u0305]", r"\\mean{\1}"),
    ("ȳ", r"\\mean{y}"),
    # The bounds of a program's sum: (…, (i, 1, N)), (…, i = 1..N) or (… for i in range(N)).
    (r", ?(?:\( ?i ?, ?1 ?, ?[Nnm] ?\)|i ?[,=] ?1 ?(?:,|\.\.+) ?[Nnm])(?= ?\))", ""),
    (r" for i in range\([Nnm]\)", ""),
)
# In a cost, 1/2N is always 1/(2N).
_SHARE = r"(?<![\w^./])(?<!\*\*)([0-9]) ?/ ?(2?%s)(?=sum|Σ|(?!\w|\^|\*\*))"
_CALL = r"(?<![a-zA-Z\\])%s(?:_\{?(?:\\?theta|\w(?:, ?\w)*)\}?|θ)?(?:\\left)?\((?:[^()+-]|\(i\))*\)"


def read_answer(
    text: str, data: Mapping[str, sp.Expr], constants: Mapping[str, sp.Expr], rows: sp.Symbol
) -> tuple[sp.Expr, list[str]]:
    """The answer as written, and the names in it that are in neither mapping.

    `data` has the names that vary by row. In a chain of equalities, the answer is the last side.
    """
    known = {**data, **constants}
    rules = (*_RULES, *_own_rules(data, known, rows))
    with located_in(text):
        tokens = _last_side(with_categories(tokenize(text, known, rules)))
        reading = Reading(Given(tuple(data), tuple(constants)), Left())
        reading.row_index = _row_index(tokens)
        words = read_words(list(_with_means(reading.with_row_indices(tokens))), reading.vocabulary)
        builder = Builder(text, reading.rename, "e" in known, rows)
        tree = syntax_tree(without_prose(words))
        written = builder.value(tree)
        builder.evaluated(written, tree)
    return written, [category_of(name)[0] for name in builder.names if name not in known]


def _own_rules(
    data: Mapping[str, sp.Expr], known: Mapping[str, sp.Expr], rows: sp.Symbol
) -> Iterator[Rule]:
    """The shorthand that depends on which letters the model has taken."""
    yield r"\blen\(\w+\)", f"`{rows.name}`"
    yield from ((_CALL % f, f"`{PREDICTION}`") for f in "fh" if f not in known)
    yield from ((_SHARE % n, r"\\frac{\1}{\2}") for n in "Nnm" if known.get(n) == rows)
    yield from ((rf"\^\{{\({k}\)\}}", "") for k in "jkn" if k not in known)
    if "a" in known and not any(value.has(sp.asin, sp.acos, sp.atan) for value in data.values()):
        yield r"\ba(?=(?:sin|cos|tan)\()", "a*"

    def unindexed(word: re.Match[str]) -> str:
        """`axiyi` is a·x·y."""
        kept = word[0] in known or word[0] in GREEK.keys() - {"xi"}
        return word[0] if kept else re.sub(indexed, r"\1 ", word[0]).rstrip()

    letters = "|".join(name for name in data if re.fullmatch("[a-zA-Z][0-9]*", name))
    indexed = f"({letters or 'y'})_?i"
    yield rf"(?<![a-zA-Z\\])(?:[a-zA-Z][0-9]*)??(?:{indexed})+(?![a-zA-Z0-9_]|,[0-9])", unindexed


def read_number(text: str) -> float:
    """A typed number, or a calculation such as 14/15 or ln 2. A comma is always decimal."""
    with located_in(text):
        tokens = _last_side(tokenize(text, rules=[("(?<=[0-9]),(?=[0-9])", ".")]))
        tree = syntax_tree(read_words(tokens, Reading(Given(), Left()).vocabulary))
        builder = Builder(text)
        value = builder.evaluated(builder.value(tree), tree)
        for name, place in builder.names.items():
            raise Fault(
                say("A number is needed here: put in the value of {name}.", name=name), place
            )
    return float(value)


def _last_side(tokens: list[Token]) -> list[Token]:
    start = max((k + 1 for k, token in enumerate(tokens) if token.type == "EQUALS"), default=0)
    if start == len(tokens):
        raise InputError(say("The answer is empty: type it in."))
    return tokens[start:]


def _row_index(tokens: list[Token]) -> str:
    match = re.search(r"∑ _ (?:[{(] )?([a-z])\b", " ".join(tokens))
    return match[1] if match else "i"


def _with_means(tokens: list[Token]) -> Iterator[Token]:
    return (like(token, "SUM", "mean") if token == r"\mean" else token for token in tokens)
