from random import Random

import pytest

from derive import parse
from derive.formula.text import to_text
from tests.formula.fuzz import outcome, random_text
from tests.formula.trees import NOTATIONS, POINT, random_tree


def value(expression):
    point = {**POINT, "c": 0}
    return float(expression.subs({name: point[name.name] for name in expression.free_symbols}))


@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_random_tree_reads_back_as_the_same_function(notation):
    for seed in range(100):
        tree = random_tree(Random(seed), 4)
        text = f"c + ({tree.texts[NOTATIONS.index(notation)]})"
        model = parse(text)
        assert value(model.expression) == pytest.approx(tree.value), text
        assert value(model.written) == pytest.approx(tree.value), text


@pytest.mark.parametrize("form", ["written", "expression"])
def test_plain_text_reads_back(form):
    for seed in range(100):
        tree = random_tree(Random(seed), 4)
        text = to_text(getattr(parse(f"c + ({tree.texts[0]})"), form))
        assert value(parse(text).expression) == pytest.approx(tree.value), text


@pytest.mark.parametrize(
    "name",
    ["floor area", "ax", "e", "pi", "log", "epsilon", "xi", "cost", "Δx", "a,b", "if", "size"],
)
def test_any_name_reads_back(name):
    model = parse(to_text(parse(f"b1*x + `{name}`^b2 + `{name}`").written))
    assert [parameter.name for parameter in model.parameters] == ["b1", name, "b2"]


def test_any_text_gives_a_model_or_an_input_error():
    outcomes = {outcome(*random_text(Random(seed))) for seed in range(1500)}
    assert outcomes == {"model", "refused"}
