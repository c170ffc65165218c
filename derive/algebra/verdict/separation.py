"""Read an expression as Σ g(θ)·φ(x), by its structure alone: nothing is multiplied out."""

from collections import defaultdict
from collections.abc import Iterable, Set

from sympy import Add, Basic, Expr, Mul, Piecewise, S, Symbol

from derive.algebra.rewriting import names

Terms = dict[Expr, Expr]


def separate(expr: Expr, parameters: Set[Symbol], *, typed: bool = False) -> Terms:
    """Map each g, the part of a term that holds parameters, to the φ that it multiplies.

    The offset is under 1. A g such as sin(a·x), which does not come apart, keeps its variables.
    With `typed`, each φ keeps the order and the brackets that it had.
    """
    if names(expr).isdisjoint(parameters):
        return {S.One: expr}
    if expr.is_Add:
        pieces = defaultdict(list)
        for term in expr.args:
            for g, phi in separate(term, parameters, typed=typed).items():
                pieces[g].append(phi)
        return {g: Add(*phis, evaluate=not typed) for g, phis in pieces.items()}
    if expr.is_Mul:
        return _separate_product(expr, parameters, typed)
    if expr.is_Piecewise and all(names(c).isdisjoint(parameters) for _, c in expr.args):
        branches = [(separate(e, parameters, typed=typed), c) for e, c in expr.args]
        keys = dict.fromkeys(g for terms, _ in branches for g in terms)
        return {g: piecewise(*[(terms.get(g, S.Zero), c) for terms, c in branches]) for g in keys}
    return {expr: S.One}


def _separate_product(product: Expr, parameters: Set[Symbol], typed: bool) -> Terms:
    factors = product.args
    holding = [k for k, f in enumerate(factors) if not names(f).isdisjoint(parameters)]
    if len(holding) == 1:
        inner = separate(factors[holding[0]], parameters, typed=typed)
    else:
        inner = {Mul(*[factors[k] for k in holding], evaluate=not typed): S.One}
    before = factors[: holding[0]]
    after = [f for k, f in enumerate(factors) if k > holding[0] and k not in holding]
    return {g: _product([*before, phi, *after], typed) for g, phi in inner.items()}


def _product(factors: Iterable[Expr], typed: bool) -> Expr:
    return Mul(*[f for f in factors if f != 1], evaluate=not typed)


def piecewise(*branches: tuple[Expr, Basic]) -> Expr:
    """Branches left as they are, unless all are alike: SymPy's own tidying is not bounded."""
    alike = len({value for value, _ in branches}) == 1
    return branches[0][0] if alike else Piecewise(*branches, evaluate=False)


def is_plain(g: Expr) -> bool:
    """Whether a key of `separate` is a lone parameter, or the offset's."""
    return bool(g.is_Symbol or g == 1)


def nonlinear_part(terms: Terms) -> Expr:
    return Add(*[g * phi for g, phi in terms.items() if not is_plain(g)])


def linked_sums(expr: Expr, parameters: Set[Symbol]) -> list[Expr]:
    """Split a sum into the smallest sums that share no parameter: each is judged alone."""
    terms = [term for term in Add.make_args(expr) if term != 0]
    held = [names(term) & parameters for term in terms]
    holders = defaultdict(list)
    for k, some in enumerate(held):
        for name in some:
            holders[name].append(k)
    sums, seen = [], set()
    for first in range(len(terms)):
        group, waiting = [], [first]
        while waiting:
            if (k := waiting.pop()) not in seen:
                seen.add(k)
                group.append(terms[k])
                waiting += [other for name in held[k] for other in holders.pop(name, [])]
        if group:
            sums.append(Add(*group))
    return sums


def largest_linear_set(expr: Expr, parameters: tuple[Symbol, ...]) -> tuple[Symbol, ...]:
    """The most parameters in which the expression, as it stands, is jointly linear.

    A set is linear when none of its members is inside a function and no two are multiplied: it is
    an independent set in the graph of those clashes. Sets are bit masks over `parameters`.
    """
    clashes = [0] * len(parameters)
    _find_clashes(expr, {name: 1 << k for k, name in enumerate(parameters)}, clashes)
    allowed = sum(1 << k for k, others in enumerate(clashes) if not others >> k & 1)
    return tuple(parameters[k] for k in _members(_independent_set(allowed, clashes)))


def _find_clashes(expr: Expr, bits: dict[Symbol, int], clashes: list[int]) -> int:
    """Record which parameters clash, each maybe with itself. Return those that `expr` holds."""
    if expr.is_Add:
        parts, inside = expr.args, set()
    elif expr.is_Piecewise:
        parts = [branch for branch, _ in expr.args]
        inside = set().union(*[condition.free_symbols for _, condition in expr.args])
    elif expr.is_Mul:
        parts, inside = expr.args, set()
    elif expr.is_Symbol:
        return bits.get(expr, 0)
    else:
        parts, inside = (), expr.free_symbols
    held = sum(bits.get(name, 0) for name in inside)
    _clash(held, held, clashes)
    for part in parts:
        more = _find_clashes(part, bits, clashes)
        if expr.is_Mul and more:
            _clash(held, more, clashes)
            _clash(more, held, clashes)
        held |= more
    return held


def _clash(some: int, others: int, clashes: list[int]) -> None:
    for k in _members(some):
        clashes[k] |= others


def _members(mask: int) -> list[int]:
    members = []
    while mask:
        members.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return members


def _independent_set(allowed: int, clashes: list[int], max_steps: int = 2000) -> int:
    """Branch and bound. Its first dive is greedy, so cutting it short still gives a good set."""
    best, stack = 0, [(0, allowed)]
    for _ in range(max_steps):
        if not stack:
            break
        chosen, left = stack.pop()
        if (chosen | left).bit_count() <= best.bit_count():
            continue
        degrees = {k: (clashes[k] & left).bit_count() for k in _members(left)}
        if not any(degrees.values()):
            best = chosen | left
            continue
        k = min((k for k in degrees if degrees[k]), key=degrees.__getitem__)
        near = clashes[k] & left
        # Where k's neighbours all clash with each other, none of them can do better than k.
        if any(near & ~clashes[j] != 1 << j for j in _members(near)):
            stack.append((chosen, left & ~(1 << k)))
        stack.append((chosen | 1 << k, left & ~near & ~(1 << k)))
    return best
