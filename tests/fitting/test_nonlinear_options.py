import pytest

from derive.errors import InputError
from derive.fitting.nonlinear.options import typed_bounds, typed_values


@pytest.mark.parametrize(
    "text", ["a = 1.5; b = -2", "a=1,5;b=−2;", "a = 1.5, b = -2", "a=1,5, b=-2", "`a`=15e-1; b=-2"]
)
def test_values_as_people_type_them(text):
    assert typed_values(text) == {"a": 1.5, "b": -2}


def test_a_missing_end_is_open():
    assert typed_bounds("a = 0:5; b = :1,5; c=-1:") == {
        "a": (0, 5),
        "b": (None, 1.5),
        "c": (-1, None),
    }
    assert typed_bounds("a = -inf:0; b = 0:∞") == {"a": (None, 0), "b": (0, None)}
    assert typed_bounds(" ") == {}


@pytest.mark.parametrize(
    ("read", "text", "words"),
    [
        (typed_values, "3", "with its name"),
        (typed_values, "a = nan", "not a number"),
        (typed_values, "a = ", "not a number"),
        (typed_values, "a = 1 b = 2", "semicolon"),
        (typed_bounds, "a = 5", "around a colon"),
        (typed_bounds, "a = 0:x", "not a number"),
    ],
)
def test_bad_text_names_its_cause(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)
