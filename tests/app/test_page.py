import random

import pytest

from derive.algebra import derivation
from derive.app.data import panel as data_panel
from derive.app.page import TABS
from derive.data.examples import EXAMPLES
from tests.app.visitor import address, checked, follow, visit, words

PASTED = "size;price\n1;5\n2;8\n3;11,5\n4;14\n5;17"


@pytest.mark.parametrize("tab", TABS)
@pytest.mark.parametrize(("number", "key"), list(enumerate(EXAMPLES)))
def test_each_example_opens_in_each_tab(number, key, tab):
    page = visit(formula=EXAMPLES[key].formula, example=key, tab=tab, lang=("en", "fr")[number % 2])
    assert not page.error
    assert words(page.tabs[[*TABS].index(tab)])
    assert " nan" not in words(page).lower()


@pytest.mark.parametrize(
    ("formula", "data", "cause"),
    [
        ("", PASTED, "empty"),
        ("price = a*(size", PASTED, "bracket"),
        ("cost = a*size", PASTED, "cost"),
        ("y = a x + b", "x,y\n1,2\n2,oops\n3,5\n4,6", "oops"),
        ("y = a log(x)", "x,y\n0,2\n2,3\n3,5", "row 2"),
    ],
)
def test_bad_input_names_its_cause_and_loses_nothing(formula, data, cause):
    page = visit(formula=formula, data="paste", data_pasted=data, tab="fit")
    assert cause in page.main.error[0].value.lower()
    assert (page.text_input("formula").value, page.text_area("data_pasted").value) == (
        formula,
        data,
    )


def test_a_setting_neither_reads_the_data_nor_derives_the_model_again(monkeypatch):
    page = visit(formula="price = a*size + b", data="paste", data_pasted=PASTED)
    monkeypatch.setattr(data_panel, "read_table", None)
    monkeypatch.setattr(derivation, "Board", None)
    for key, value in [("der_all", True), ("lang", "fr"), ("tab", "fit"), ("fit_full", True)]:
        page.session_state[key] = value
        assert not checked(page.run()).error


FORMULAS = [
    "y = a x + b",
    "p + q x + r x^2",
    "k*x^m",
    "u*exp(-v*x)",
    "(g + h)*x",
    "w x1 + z x2",
    "a*(",
    "c",
]
TABLES = [
    "",
    PASTED,
    "x,y\n1,2\n2,3.5\n3,7\n4,12\n5,21\n6,30",
    "x1,x2,y\n1,2,3\n2,1,4\n3,5,9\n4,4,9",
    "?",
]


def _moves(page, rng):
    """Every gesture that the page offers at this moment."""
    state = page.session_state
    yield from [lambda: page.text_input("formula").set_value(rng.choice(FORMULAS))] * 4
    yield from [lambda: state.__setitem__("tab", rng.choice([*TABS]))] * 4
    for area in page.text_area:
        if area.key == "data_pasted":
            yield from [lambda area=area: area.set_value(rng.choice(TABLES))] * 3
    for toggle in page.toggle:
        yield lambda toggle=toggle: toggle.set_value(not toggle.value)
    for button in page.button:
        if not button.disabled:
            yield button.click
    for box in page.text_input[1:]:
        yield lambda box=box: box.set_value(rng.choice(["", "2", "a = 1", "1/0", "*"]))
    for key, values in CHOICES.items():
        yield lambda key=key, values=values: state.__setitem__(key, rng.choice(values))


CHOICES = {
    "data": ["example", "paste", "paste", "type", "file"],
    "example": ["auto", *EXAMPLES],
    "lang": ["en", "fr"],
    "cost": ["half_mean", "mean", "half_sum", "sum"],
    "der_view": ["steps", "results", "numbers"],
    "pr_kind": ["derivative", "linear", "row", "step"],
    "gd_rate": ["smooth", "fastest", "diverging"],
}


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_shows_no_exception_and_nothing_stale(seed):
    """Wherever the walk leads, a newcomer who follows its address sees the same formulas."""
    rng, page = random.Random(seed), visit()
    for _ in range(30):
        rng.choice([*_moves(page, rng)])()
        checked(page.run())
        fresh = follow(address(page))
        assert [e.value for e in page.latex] == [e.value for e in fresh.latex], address(page)
        assert words(page.sidebar) == words(fresh.sidebar), address(page)


def test_dates_that_read_two_ways_wait_for_an_answer_and_stop_no_other_column():
    data = "day,x,y\n01/02/2024,1,2\n01/03/2024,2,31\n01/04/2024,4,62"
    page = visit(data="paste", data_pasted=data, tab="fit")
    assert not page.error
    checked(page.text_input("formula").set_value("y = a*day + b").run())
    assert "day or the month" in page.main.error[0].value
    checked(page.sidebar.radio[1].set_value("True").run())
    assert not page.error
    assert r"y = 1 \, \text{day} + 2" in page.latex[-1].value
