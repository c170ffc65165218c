"""Random expressions that know their value and their spelling in each notation, without SymPy."""

import math
from dataclasses import dataclass

POINT = {"a": 0.7, "b_1": -1.3, "theta": 2.1, "x": 1.7, "x_2": 0.4}
NOTATIONS = ("python", "board", "unicode", "latex")
SUM, PRODUCT, POWER, ATOM = range(4)

LEAVES = {
    "a": ("a", "a", "𝑎", "a"),
    "b_1": ("b_1", "b_1", "b₁", "b_{1}"),
    "theta": ("theta", "theta", "θ", r"\theta "),
    "x": ("x", "x", "x", "x_i"),
    "x_2": ("x_2", "x_2", "x₂", "x_2^{(i)} "),
    2: ("2", "2", "2", "2"),
    0.25: (".25", "0.25", "2.5e-1", "0.25"),
    math.pi: ("np.pi", "pi", "π", r"\pi "),
}
# A function, how tightly it binds, how tightly its operands must, and its four spellings.
FORMS = [
    (lambda u, v: u + v, SUM, (SUM, PRODUCT), ("%s + %s", "%s+%s", "%s + %s", "%s + %s")),
    (lambda u, v: u - v, SUM, (SUM, PRODUCT), ("%s - %s", "%s-%s", "%s − %s", "%s - %s")),
    (lambda u: -u, SUM, (PRODUCT,), ("-%s", "-%s", "−%s", "-%s")),
    (
        lambda u, v: u * v,
        PRODUCT,
        (PRODUCT, POWER),
        ("%s*%s", "%s * %s", "%s·%s", r"%s \cdot %s"),
    ),
    (
        lambda u, v: POINT["a"] * (u + v),
        PRODUCT,
        (SUM, PRODUCT),
        ("a*(%s + %s)", "a(%s+%s)", "a × (%s + %s)", r"a\,\left[%s + %s\right]"),
    ),
    (
        lambda u, v: u / v,
        PRODUCT,
        (PRODUCT, POWER),
        ("%s/%s", "%s / %s", "%s ÷ %s", r"\frac{%s}{%s}"),
    ),
    (lambda u: u**2, POWER, (ATOM,), ("%s**2", "%s^2", "%s²", "{%s}^{2}")),
    (lambda u: u**-3, POWER, (ATOM,), ("%s**-3", "%s^-3", "%s⁻³", "{%s}^{-3}")),
    (math.exp, POWER, (SUM,), ("np.exp(%s)", "e^(%s)", "EXP(%s)", r"\mathrm{e}^{%s}")),
    (math.sqrt, ATOM, (SUM,), ("math.sqrt(%s)", "sqrt[%s]", "√(%s)", r"\sqrt{%s}")),
    (math.log, ATOM, (SUM,), ("np.log(%s)", "ln(%s)", "Ln (%s)", r"\ln\left(%s\right)")),
    (math.log2, ATOM, (SUM,), ("log2(%s)", "log(%s, 2)", "log₂(%s)", r"\log_2(%s)")),
    (math.atan, ATOM, (SUM,), ("np.arctan(%s)", "arctan(%s)", "tan⁻¹(%s)", r"\arctan{(%s)}")),
    (
        lambda u: math.sin(u) ** 2,
        POWER,
        (SUM,),
        ("sin(%s)**2", "sin^2(%s)", "sin²(%s)", r"\sin^{2}\bigl(%s\bigr)"),
    ),
    (abs, ATOM, (SUM,), ("abs(%s)", "|%s|", "∣%s∣", r"\lvert %s\rvert ")),
    (
        max,
        ATOM,
        (SUM, SUM),
        ("np.maximum(%s, %s)", "max(%s; %s)", "MAX(%s, %s)", r"\max\{%s, %s\}"),
    ),
    (
        lambda u, v: u if POINT["x"] >= 1 else v,
        ATOM,
        (SUM, SUM),
        (
            "(%s if x >= 1 else %s)",
            "where(x>=1, %s, %s)",
            "IF(1 ≤ x < 2; %s; %s)",
            r"\begin{cases} %s & \text{if } x \geq 1 \\ %s & \text{otherwise} \end{cases}",
        ),
    ),
]


@dataclass(frozen=True)
class Tree:
    value: float
    binding: int
    texts: tuple


def random_tree(random, depth):
    if depth == 0 or random.random() < 0.15:
        leaf = random.choice(list(LEAVES))
        return Tree(POINT.get(leaf, leaf), ATOM, LEAVES[leaf])
    while True:
        function, binding, needs, spellings = random.choice(FORMS)
        parts = [random_tree(random, depth - 1) for _ in needs]
        try:
            value = function(*(part.value for part in parts))
        except (ValueError, ArithmeticError):
            continue
        if 1e-3 < abs(value) < 1e3:
            texts = (
                spelling % tuple(_within(p, need, k) for p, need in zip(parts, needs, strict=True))
                for k, spelling in enumerate(spellings)
            )
            return Tree(value, binding, tuple(texts))


def _within(part, need, notation):
    text = part.texts[notation]
    return text if part.binding >= need else f"({text})"
