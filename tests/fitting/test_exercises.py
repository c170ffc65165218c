import math

import pytest

from derive import InputError, parse
from derive.algebra.printing.markdown import Style, markdown
from derive.fitting.teaching.exercises import Blank, descent_step, design_row, quiz


def given(exercise, field):
    return [[*map(float, chain.args[1:])] for chain in dict(exercise.task[0].message.values)[field]]


def test_the_quiz_is_varied_and_always_has_a_reason():
    verdicts = [quiz(seed) for seed in range(60)]
    assert len({verdict.model.text for verdict in verdicts}) > 50
    assert 20 <= sum(verdict.is_linear for verdict in verdicts) <= 40
    assert all(verdict.is_linear or verdict.reasons for verdict in verdicts)


@pytest.mark.parametrize("seed", range(5))
def test_a_row_holds_the_features(seed):
    exercise = design_row(parse("a + b ln(x - 4) + c x^2"), seed)
    ((x,),) = given(exercise, "values")
    assert [blank.value for blank in exercise.blanks] == pytest.approx([1, math.log(x - 4), x**2])


@pytest.mark.parametrize("text", ["a*x^b", "a*log(x - 100)", "y = a", 'a*(side == "n")'])
def test_any_model_gets_exercises(text):
    for exercise in (design_row(parse(text), 0), descent_step(parse(text), 0)):
        assert all(blank.fault(f"{blank.value:.3g}") is None for blank in exercise.blanks)
        assert "$$" in markdown((*exercise.task, *exercise.solution), Style())


@pytest.mark.parametrize(("cost", "factor"), [("half_mean", 1 / 6), ("sum", 1)])
@pytest.mark.parametrize("seed", range(4))
def test_a_step_follows_finite_differences(seed, cost, factor):
    exercise = descent_step(parse("a*sin(b*x)"), seed, cost)
    (a,), (b,) = given(exercise, "start")
    rate = float(dict(exercise.task[0].message.values)["rate"].args[1])
    xs, ys = ([*map(float, line[1:])] for line in exercise.task[0].equations[0].args)

    def J(a, b):
        return factor * sum((a * math.sin(b * x) - y) ** 2 for x, y in zip(xs, ys, strict=True))

    h = 1e-6
    da, db = (J(a + h, b) - J(a - h, b)) / (2 * h), (J(a, b + h) - J(a, b - h)) / (2 * h)
    expected = [da, db, a - rate * da, b - rate * db]
    assert [blank.value for blank in exercise.blanks] == pytest.approx(expected, abs=1e-6)


def test_typed_values():
    blank = Blank(None, 14 / 15)
    assert [blank.fault(text) for text in ("14/15", "0,933", "a = .9333")] == [None] * 3
    assert blank.fault("0.94")
    with pytest.raises(InputError, match="value of x"):
        blank.fault("2x")


def test_a_step_uphill_is_named():
    slope, _, moved, _ = descent_step(parse("ax + b"), 1).blanks
    assert "sign" in str(slope.fault(str(-slope.value)))
    assert "uphill" in str(moved.fault(str(moved.value + slope.value / 5)))
