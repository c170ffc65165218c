"""Find, by algebra, which of several functions are combinations of the others."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from sympy import Add, Expr, Mul, S, Tuple

from derive.algebra.verdict.cases import all_cases
from derive.algebra.verdict.expansion import Expansion, denominators

Vector = dict[Hashable, Expr]

MAX_OPERATIONS = 20_000


def dependent_features(features: Sequence[Expr]) -> list[list[int]]:
    """Groups of features, by position, of which some combination is zero whatever the data."""
    vectors: list[Vector] = [{} for _ in features]
    for k, case in enumerate(all_cases(Tuple(*features)) or [Tuple(*features)]):
        if not case.has(S.NaN, S.ComplexInfinity):
            for vector, feature in zip(vectors, _over_one_denominator(case), strict=True):
                vector.update({(k, key): value for key, value in coefficients(feature).items()})
    return [sorted([*weights, k]) for k, weights in combinations(vectors).items()]


def _over_one_denominator(features: Tuple) -> list[Expr]:
    expansion = Expansion(features, max_products=1500)
    expanded = [expansion.expand(feature) for feature in features]
    below = {d for feature in expanded for t in Add.make_args(feature) for d in denominators(t)}
    if not 0 < len(below) <= 6:
        return expanded
    cleared = [Add(*[term * Mul(*below) for term in Add.make_args(f)]) for f in expanded]
    return [expansion.expand(feature) for feature in cleared]


def coefficients(expr: Expr) -> Vector:
    """The constant that multiplies each term of a sum."""
    parts = defaultdict(list)
    for term in Add.make_args(expr):
        constant, rest = term.as_independent(*term.free_symbols, as_Add=False)
        parts[rest].append(constant)
    return {key: total for key, values in parts.items() if (total := Add(*values)) != 0}


def combinations(vectors: Sequence[Vector]) -> dict[int, dict[int, Expr]]:
    """For each sparse vector that earlier ones add up to: their positions and their weights."""
    basis: list[tuple[Hashable, Vector]] = []
    found, operations = {}, 0
    for k in _entangled(vectors):
        # Entries under an integer key keep count of the vectors that went into this one.
        rest = {**vectors[k], k: S.One}
        for pivot, row in basis:
            if pivot in rest and operations < MAX_OPERATIONS:
                operations += _subtract(rest, rest[pivot] / row[pivot], row)
                rest.pop(pivot, None)
        if keys := [key for key in rest if not isinstance(key, int)]:
            basis.append((min(keys, key=lambda key: len(rest[key].args)), rest))
        else:
            found[k] = {j: -value for j, value in rest.items() if isinstance(j, int) and j != k}
    return found


def _entangled(vectors: Sequence[Vector]) -> list[int]:
    """Leave out vectors with an entry that no other can cancel: for most models, all of them."""
    uses = Counter(key for vector in vectors for key in vector)
    kept = []
    for k in reversed(range(len(vectors))):
        if any(uses[key] == 1 for key in vectors[k]):
            uses.subtract(vectors[k].keys())
        else:
            kept.append(k)
    return kept[::-1]


def _subtract(vector: Vector, weight: Expr, row: Vector) -> int:
    """Take a multiple of `row` from `vector`, and return the work done."""
    work = 0
    for key, value in row.items():
        entry = vector.pop(key, S.Zero) - weight * value
        if not entry.is_Rational:
            entry = Expansion(entry).reduce(entry)
        if entry != 0:
            vector[key] = entry
        work += 1 if entry.is_Rational else 20 * len(Add.make_args(entry)) ** 2
    return work
