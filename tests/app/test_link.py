from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from derive.app import link
from derive.app.page import SETTINGS, TABS
from tests.app.visitor import address, follow, visit, words

# Links as users hold them, each with words that its page must show. Add to them; never edit one.
SAMPLES = [
    line.split(" ", 1) for line in Path(__file__).with_name("links.txt").read_text().splitlines()
]


@pytest.mark.parametrize(("query", "shown"), SAMPLES, ids=range(len(SAMPLES)))
def test_a_saved_link_opens_whole(query, shown):
    page = follow(query)
    assert shown in words(page)
    assert not page.error
    assert address(page).items() >= dict(parse_qsl(query, keep_blank_values=True)).items()


def test_a_link_carries_every_setting_and_ends_with_its_version():
    assert [*address(visit())] == [*(setting.key for setting in SETTINGS), "v"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("formula=a*x%2B", "cut short"),
        ("formula=a*x&v=2", "cannot read"),
        ("formula=a*x&tab=secret&v=1", "no usable value for tab"),
        ("gd_steps=99999999999&v=1", "no usable value"),
        ("gd_steps=nan&v=1", "no usable value"),
        (f"formula={'a' * 17_000}&v=1", "no usable value for formula"),
    ],
    ids=range(6),
)
def test_a_broken_link_says_so(query, cause):
    assert cause in follow(query).warning[0].value


@pytest.mark.parametrize("junk", ["![x](y)=%&a=<b>", "1e999", "variable=q&x=9&sheet=%00&header=7"])
@pytest.mark.parametrize("tab", TABS)
def test_any_text_in_a_link_is_only_input(tab, junk):
    free = [s.key for s in SETTINGS if s.read is str and s.key not in ("formula", "roles")]
    page = visit(tab=tab, gd_start="typed", **dict.fromkeys(free, junk))
    assert page.text_input("formula").value == "y = a x + b"
    assert visit(tab=tab, roles=junk).text_input("formula").value == "y = a x + b"


def test_a_value_too_long_to_travel_is_named_and_left_out():
    query, too_long = link.write({"formula": "a*x", "data_pasted": "1,2\n" * 9000})
    assert (query, too_long) == ({"formula": "a*x", "v": "1"}, ["data_pasted"])
