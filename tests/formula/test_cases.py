import json
from pathlib import Path
from random import Random

import pytest
import sympy as sp

from derive import InputError, parse

CASES = Path(__file__).parents[1] / "cases"
FORMULAS = json.loads((CASES / "formulas.json").read_text(encoding="utf-8"))
FITS = json.loads((CASES / "fits.json").read_text(encoding="utf-8"))


def names(symbols):
    return [name.name for name in symbols]


def oracle(means, point):
    """SymPy's own parser, on trusted text, with the numbers put in for the names."""
    known = {name.replace("lambda", "lambda_"): sp.Float(value) for name, value in point.items()}
    return complex(sp.parse_expr(means.replace("lambda", "lambda_"), known))


@pytest.mark.parametrize("case", [c for c in FORMULAS if "means" in c], ids=lambda c: c["text"])
def test_meaning_and_roles(case):
    model = parse(case["text"])
    assert names(model.parameters) == case["parameters"]
    assert names(model.variables) == case["variables"]
    random = Random(0)
    for x in (0.5, 2, 2.5, 3, 4, 5.5):
        point = {theta: random.uniform(0.5, 4) for theta in model.parameters}
        point |= {variable: x + k for k, variable in enumerate(model.variables)}
        expected = oracle(case["means"], {name.name: value for name, value in point.items()})
        assert complex(model.expression.subs(point)) == pytest.approx(expected)


@pytest.mark.parametrize("case", [c for c in FORMULAS if "refuse" in c], ids=lambda c: c["refuse"])
def test_refusal(case):
    with pytest.raises(InputError):
        parse(case["text"])


@pytest.mark.parametrize("case", FITS, ids=lambda c: c["name"])
def test_roles_on_data(case):
    model = parse(case["formula"], columns=case["data"])
    assert set(names(model.parameters)) == {*case["params"], *case.get("undetermined", ())}
    assert {model.source(v).column for v in (*model.variables, model.target)} == {*case["data"]}
