import json
import random
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest
import sympy as sp

from derive import InputError, check, parse
from derive.formula.text import to_text
from tests.algebra import formulas

HERE = Path(__file__).parent
SHARED = json.loads((HERE.parent / "cases" / "formulas.json").read_text(encoding="utf-8"))
VERDICTS = [line.split(maxsplit=1) for line in (HERE / "verdicts.txt").read_text().splitlines()[1:]]


def names(symbols):
    return "".join(symbol.name for symbol in symbols)


@pytest.mark.parametrize("case", [c for c in SHARED if "linear" in c], ids=lambda c: c["text"])
def test_the_shared_cases(case):
    verdict = check(case["text"])
    assert verdict.is_linear is case["linear"]
    assert bool(verdict.reasons) is not case["linear"]
    if "linear_parameters" in case:
        assert [p.name for p in verdict.linear_parameters] == case["linear_parameters"]
    if "substitution" in case:
        assert (verdict.substitution is not None) is case["substitution"]


@pytest.mark.parametrize(("expected", "text"), VERDICTS)
def test_the_verdict_is_about_the_function(expected, text):
    verdict = check(text)
    assert verdict.is_linear is (expected == "linear")
    assert bool(verdict.reasons) is not verdict.is_linear
    assert str(verdict).startswith(str(verdict.summary))


def test_what_nothing_settles_is_undecided():
    # Linear, by an identity that no rule knows.
    verdict = check("a*x + (atan(b) + atan(1/b))*sign(b)")
    assert verdict.is_linear is None
    assert names(verdict.linear_parameters) == "a"
    assert verdict.substitution is verdict.log_form is None
    assert "Undecided" in str(verdict)


@pytest.mark.parametrize(
    ("text", "features", "offset"),
    [
        ("a*(x - 2000)^3 + b", ["(x - 2000)^3", "1"], "0"),
        ("a*((x - 2000)/10)^2 - b/x + x^2", ["((x - 2000)/10)^2", "-1/x"], "x^2"),
        ("(a + 1)^2*(x - 2000)^3 - a^2*(x - 2000)^3", ["2*(-2000 + x)^3"], "(-2000 + x)^3"),
        ("a*(x > 0)*log(x)", ["where(x > 0, log(x), 0)"], "0"),
        ("(a^2*x^2 - 1)/(a*x - 1)", ["x"], "1"),
    ],
)
def test_features_stay_as_typed(text, features, offset):
    verdict = check(text)
    assert ([*map(to_text, verdict.features)], to_text(verdict.offset)) == (features, offset)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a*x^b + c", [("a*x^b", "b", "exponent")]),
        ("c + sin(a*x)", [("sin(a*x)", "a", "function")]),
        ("a^2*x + a", [("a^2*x", "a", "power")]),
        ("a*b*x", [("a*b*x", "a", "product")]),
        ("v*x/(k + x)", [("v*x/(k + x)", "k", "denominator")]),
        ("a*(x > c)", [("a*(x > c)", "c", "threshold")]),
        ("x/a + exp(b*x)", [("x/a", "a", "denominator"), ("exp(b*x)", "b", "exponent")]),
        ("(a + 1)^2*x - a^2*x + sin(a*x)", [("sin(a*x)", "a", "function")]),
        ("log10(10^a) + sin(b*x)", [("sin(b*x)", "b", "function")]),
    ],
)
def test_reasons_name_the_term_the_parameter_and_the_cause(text, expected):
    reasons = check(text).reasons
    assert [(to_text(r.term), r.parameter.name, r.cause) for r in reasons] == expected


def test_the_evidence_is_the_derivative():
    assert "∂f/∂a1 = x*cos(a1*x) still holds a1" in str(check("sin(a1 x)").reasons[0])
    assert "jumps as c moves" in str(check("a*(x > c)").reasons[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a*(b*x + c*x^2 + d)", "bcd"),
        ("a*b + b*c*x + c*d*x^2 + d*f*x^3", "acf"),
        ("(a + b*x)/(c + d*x)", "ab"),
        ("((a + 1)^2 - a^2)*sin(b*x)", "a"),
        ("a*b*x - b*(a*x - 1) + exp(c*x)", "ab"),
        ("where(x < c, a, b*x)", "ab"),
    ],
)
def test_linear_parameters_are_the_largest_set(text, expected):
    assert names(check(text).linear_parameters) == expected


def test_the_largest_set_agrees_with_brute_force():
    rng, letters = random.Random(0), "abcdfghk"
    for _ in range(25):
        pairs = rng.sample([*combinations(letters, 2)], rng.randint(4, 14))
        verdict = check(" + ".join(f"{p}*{q}*x^{k}" for k, (p, q) in enumerate(pairs)))
        used = names(verdict.model.parameters)
        subsets = (set(s) for size in range(9) for s in combinations(used, size))
        allowed = [subset for subset in subsets if not any({*pair} <= subset for pair in pairs)]
        found = set(names(verdict.linear_parameters))
        assert found in allowed
        assert len(found) == len(allowed[-1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a + b)*x + c", ["ab"]),
        ("a + b*x + c*(x + 1)", ["abc"]),
        ("a*sin(x)^2 + b*cos(x)^2 + c + d*x", ["abc"]),
        ("a*sin(x) + b*cos(x) + c*sin(x + 1)", ["abc"]),
        ("a*log(x) + b*log10(x^2)", ["ab"]),
        ("a + b*(x < 3) + c*(x >= 3)", ["abc"]),
        ("a*x + b*max(0, x) + c*|x|", ["abc"]),
        ("a/x + b/(x + 1) + c/(x*(x + 1))", ["abc"]),
        ("a*exp(x) + b*exp(x - 1)", ["ab"]),
        ("a*x + b - b", ["b"]),
        ("a + b*(x < 3) + c*(x > 3)", []),
        ("a + b*x + c*(x - 2000)^2 + d*|x| + f*log(x + 9)", []),
    ],
)
def test_dependent_features(text, expected):
    verdict = check(text)
    assert [names(group) for group in verdict.dependent] == expected
    assert len(verdict.warnings) == len(expected)


def test_a_curve_can_be_linear():
    assert check("a*x + b").notes == ()
    assert "Polynomial regression is linear regression" in str(check("a + b*x + c*x^2"))
    assert "not straight" in str(check("a + b*log(x)"))
    assert "$" in check("a*x^b")._repr_markdown_()


def random_verdicts(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        text = formulas.tree(rng, 3)
        try:
            model = parse(text)
        except InputError:
            continue
        yield text, check(model), rng


def assert_features_give_the_formula(text, verdict, rng):
    symbols = (*verdict.model.parameters, *verdict.model.variables)
    for point in (formulas.random_point(rng) for _ in range(3)):
        if (expected := formulas.value(text, point)) is not None:
            exact = {s: sp.Rational(float(point[s.name])) for s in symbols}
            found = complex(verdict.form.xreplace(exact).evalf(30))
            assert found == pytest.approx(float(expected), rel=1e-12, abs=1e-20), text


@pytest.mark.parametrize("seed", range(3))
def test_random_formulas_agree_with_high_precision(seed):
    for text, verdict, rng in random_verdicts(seed, 60):
        linear = [p.name for p in verdict.linear_parameters]
        assert not formulas.is_bent(text, linear, rng, tries=10), text
        if verdict.is_linear:
            assert_features_give_the_formula(text, verdict, rng)
        elif formulas.is_bent(text, formulas.PARAMETERS, rng):
            assert verdict.is_linear is False, text


def test_disguised_linear_formulas_are_recognised():
    rng = random.Random(1)
    for _ in range(80):
        text = formulas.disguised_line(rng)
        verdict = check(text)
        assert verdict.is_linear, text
        assert_features_give_the_formula(text, verdict, rng)


@pytest.mark.parametrize(
    ("term", "expected", "linear"),
    [("a{k}*x^{k}", True, 200), ("a{k}*(x > {k})", True, 200), ("a{k}*exp(-b{k}*x)", False, 200)],
)
def test_hundreds_of_parameters(term, expected, linear):
    verdict = check(" + ".join(term.format(k=k) for k in range(1, 201)))
    assert (verdict.is_linear, len(verdict.linear_parameters)) == (expected, linear)
    assert len(str(verdict.summary)) < 200


@pytest.mark.parametrize("shape", ["sin(a*{} + b)", "1/(a + {})", "(a + {})^2", "tanh(a*{} + b)"])
@pytest.mark.parametrize("depth", [3, 7, 27])
def test_deep_nesting_ends(shape, depth):
    text = "a*x"
    for _ in range(depth):
        text = shape.format(text)
    verdict = check(text)
    assert verdict.is_linear is False
    assert verdict.reasons[0].parameter.name == "a"
    assert verdict.substitution is verdict.log_form is None


def test_a_verdict_needs_no_numerical_library():
    code = "import derive, sys; str(derive.check('a*sin(x + b)')); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
