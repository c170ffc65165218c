"""Fuzz the parser: `python -m tests.formula.fuzz SECONDS [FIRST_SEED]`.

It prints each text that crashes or takes over a second.
"""

import faulthandler
import sys
import time
from collections import Counter
from itertools import count
from random import Random

from derive import InputError, parse
from derive.formula.functions import BY_SPELLING
from tests.formula.trees import random_tree

PIECES = [
    *"abxyte0129()[]{}|+-*/^_=<>,;.`\"' \\&$θπε²₁√Σ…⊤ᵀ",
    *[
        r"\frac",
        r"\sqrt",
        r"\sum_{k=0}^{2}",
        r"\begin{cases}",
        r"\end{cases}",
        r"\\",
        r"\text{",
        r"\left",
        r"\right",
        r"\hat",
    ],
    *("if", "else", "and", "size", "a_k", "^{(i)}", "^T", "==", "1e300", "0,5", "+...+", "f(x)="),
    *BY_SPELLING,
]
LEAVES = [*"abxx019", "pi", "0.123456789", "1e300", "1e-300", "999", "12", "60", "-1", "(1/3)"]
HEADERS = [None, None, ("x", "y"), ("size", "price", "e", "log", "T"), ("", " ", "x (m)", "Y", "a")]


def random_text(random):
    """Noise, a damaged formula, or a well-formed one that is hard on SymPy; and some headers."""
    way = random.randrange(3)
    if way == 0:
        text = "".join(random.choices(PIECES, k=random.randint(1, 9)))
    elif way == 1:
        text = random.choice(random_tree(random, 3).texts)
        for _ in range(random.randint(1, 3)):
            at = random.randint(0, len(text))
            text = text[:at] + random.choice([*PIECES, ""]) + text[at + random.randint(0, 2) :]
    else:
        text = f"a*x + {_hard(random, random.randint(2, 6))}"
    return text, random.choice(HEADERS)


def _hard(random, depth):
    if depth == 0 or random.random() < 0.1:
        return random.choice(LEAVES)
    if random.random() < 0.6:
        sign = random.choice("++--***//^^^>")
        return f"(({_hard(random, depth - 1)}){sign}({_hard(random, depth - 1)}))"
    name = random.choice([*BY_SPELLING, *["exp", "log", "sqrt", "abs"] * 8])
    return f"{name}({', '.join(_hard(random, depth - 1) for _ in range(BY_SPELLING[name].fewest))})"


def outcome(text, columns):
    try:
        parse(text, columns=columns)
    except InputError as error:
        assert str(error)
        return "refused"
    return "model"


def main(seconds, first_seed=0):
    tally, end = Counter(), time.monotonic() + seconds
    for seed in count(first_seed):
        text, columns = random_text(Random(seed))
        faulthandler.dump_traceback_later(30, exit=True)
        started = time.process_time()
        try:
            tally[outcome(text, columns)] += 1
        except Exception as error:
            print(f"{seed}: {text!r} on {columns} raises {error!r}", flush=True)
        if time.process_time() - started > 1:
            print(f"{seed}: {text!r} is slow", flush=True)
        if time.monotonic() > end:
            break
    print(tally)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
