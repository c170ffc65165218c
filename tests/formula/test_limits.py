import pytest

from derive import InputError, parse
from derive.formula.limits import MAX_LENGTH, MAX_NESTING, MAX_PARAMETERS


def nested(pattern, times, core="x"):
    for _ in range(times):
        core = pattern.replace("@", core)
    return core


def terms(count):
    return " + ".join(f"a{k} x{k}" for k in range(count))


PAST = {
    "length": ("a" + " " * MAX_LENGTH, "too long"),
    "brackets": (nested("(@)", MAX_NESTING + 1, "a"), "nested"),
    "powers": ("a" + "^x" * 2000, "nested"),
    "bare functions": ("a " + "sin " * 2000 + "x", "nested"),
    "branches": ("a if x > 1 else " * 500 + "b", "nested"),
    "constant": ("a*" + nested("sin(1 + 2*@)", 29, "3"), "nested"),
    "doubling": (nested("logit(a + @)", 29), "too large"),
    "sums": (r"\sum_{k=1}^{999}\sum_{j=1}^{999} a", "too large"),
    "parameters": (terms(MAX_PARAMETERS + 1), "too many"),
    "exponent": ("a*x^1001", "exponent"),
    "exponents together": ("a*(x^999)^999", "exponent"),
    "tower": ("a*(x > 9^9^9^9)", "too large"),
    "hidden tower": ("a*exp(x*(1e300*log(9) + 1))", "too large"),
    "coefficient": ("(1e99*a)^999", "too large"),
    "product": ("a" + "*1e300" * 3000, "too large"),
    "number": ("a*1e-999999999999", "too small"),
    "digits": ("a*" + "1" * 5000, "too long"),
}


@pytest.mark.parametrize("kind", PAST)
def test_past_a_limit(kind):
    text, cause = PAST[kind]
    with pytest.raises(InputError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (terms(MAX_PARAMETERS), MAX_PARAMETERS),
        ("(a + b + c + x)^60", 3),
        ("max(abs((a + b + x)^999), (a - x)^59)", 2),
        ("a*(12*x)^0.123456789", 1),
        (nested("a + x*(@)", MAX_NESTING), 1),
        (nested("abs(a - @)", MAX_NESTING), 1),
    ],
    ids=lambda value: str(value)[:30],
)
def test_within_the_limits(text, count):
    assert len(parse(text).parameters) == count
