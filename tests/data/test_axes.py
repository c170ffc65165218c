import pytest

from derive.data.axes import default_axes
from derive.data.reader import read_table


@pytest.mark.parametrize(
    ("text", "picked", "x", "y"),
    [
        ("town,size,price\nA,1,2\nB,2,5", {}, "size", "price"),
        ("sales,day\n1,2024-01-01\n2,2024-01-02", {}, "day", "sales"),
        ("Y (m),z,X (s)\n1,2,3\n2,5,7", {}, "X (s)", "Y (m)"),
        ("x,y\n1,2\n2,5", {"x": "y"}, "y", "x"),
        ("a,b\n1,2\n2,5", {"x": "gone", "y": "a"}, "b", "a"),
        ("a,b,c\n1,2,3\n2O,5,4\n3,6,9", {}, "a", "c"),
    ],
)
def test_default_axes(text, picked, x, y):
    assert default_axes(read_table(text.encode()), picked) == {"x": x, "y": y}
