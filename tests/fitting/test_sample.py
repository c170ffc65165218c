import json
from pathlib import Path

import numpy as np
import pytest

from derive.errors import InputError
from derive.fitting.fit import fit
from derive.fitting.observations import observe
from derive.fitting.teaching.sample import sample_table
from derive.formula.parser import parse

CASES = json.loads((Path(__file__).parents[1] / "cases" / "formulas.json").read_text("utf-8"))
LINEAR = [
    "a*asin(x) + b",
    "a*log(x - 2000) + b",
    "a*log(-x)",
    "a*log(x1 - x2) + b",
    "a/(x - 3) + b",
    "a*(x > 150) + b*x",
    "a*(x > 0) + b",
    "a*sin(2 pi x/365) + b",
    'a*x + b*(region == "north") + c*(region == "south") + d',
    "log(y) = a + b*x",
    "1/y = a + b/x",
    "log(y/(1 - y)) = a + b*x",
    r"\sum_{k=0}^{12} a_k x^k",
    " + ".join(f"a{k}*x{k}" for k in range(40)),
]


@pytest.mark.parametrize("text", [case["text"] for case in CASES if "refuse" not in case] + ["a"])
def test_every_model_gets_usable_rows(text):
    model = parse(text)
    table = sample_table(model)
    assert {*table.headers} == {model.source(s).column for s in (*model.variables, model.target)}
    assert len(observe(model, table).response) == len(table) >= 4 * len(model.parameters)
    assert np.ptp(table.numbers(model.source(model.target).column)) > 0


@pytest.mark.parametrize("text", LINEAR)
def test_the_sample_follows_the_model_and_fixes_every_parameter(text):
    model = parse(text)
    result = fit(model, sample_table(model))
    assert not result.undetermined
    assert result.n == len(sample_table(model))
    assert 0.9 < result.r2 < 1


@pytest.mark.parametrize("text", ["a*x^b", "a*exp(b*x)", "A*exp(-t/tau)", "a*x1^b*x2^c", "a*b^x"])
def test_a_model_with_a_log_form_gets_positive_data(text):
    assert all(column.min() > 0 for column in sample_table(parse(text)).columns.values())


def test_the_sample_is_seeded():
    model = parse("a*exp(-b*x) + c")
    first, second = sample_table(model), sample_table.__wrapped__(model)
    np.testing.assert_equal(dict(first.columns), dict(second.columns))


def test_a_steep_curve_is_drawn_where_it_can_be_seen():
    y = sample_table(parse("a*2^x^2")).numbers("y")
    assert np.quantile(y, 0.75) - y.min() > 0.2 * np.ptp(y)


def test_a_model_that_is_defined_nowhere_is_refused():
    with pytest.raises(InputError):
        sample_table(parse("a*sqrt(-1 - x^2)"))
