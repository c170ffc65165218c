"""A file that cannot be read, or reads two ways, gets a message that names the cause."""

import io
import zipfile

import pytest

from derive.data.options import AmbiguousError
from derive.data.reader import read_table
from derive.errors import InputError
from tests.data.houses import CLEAN, ROWS, body


@pytest.mark.parametrize("name", ["http://127.0.0.1:1/a.csv", "absent.csv", ".", "a\0b"])
def test_a_path_is_only_a_local_file(name):
    with pytest.raises(InputError, match="No file can be read"):
        read_table(name)


@pytest.mark.parametrize(
    ("text", "option", "answers"),
    [
        ('x,y\n1,"1,234"\n2,"2,345"\n', "decimal", {".": [1234, 2345], ",": [1.234, 2.345]}),
        ("x;y\n1;1.234\n2;15\n", "decimal", {".": [1.234, 15], ",": [1234, 15]}),
        ("y\n1,234\n2,345\n", "decimal", {".": [1234, 2345], ",": [1.234, 2.345]}),
        (
            "x,y\n1,2\n2,3\n3,5\n4,7\n10,17\n",
            "totals",
            {True: [2, 3, 5, 7], False: [2, 3, 5, 7, 17]},
        ),
        ("n,y\nShell,1\nEni,2\nBP,4\nTotal,3\n", "totals", {True: [1, 2, 4], False: [1, 2, 4, 3]}),
        ("n,y\nA,1\nB,2\nC,4\nMin,1\nMax,4\n", "totals", {True: [1, 2, 4]}),
        ("x,y\n1,2\n2,4\n3,7\n\n6,13\n", "totals", {True: [2, 4, 7], False: [2, 4, 7, 13]}),
        ("0,1\n0.5,2.5\n1.0,4.0\n", "header", {"row": [2.5, 4], "none": [1, 2.5, 4]}),
        (",450,520\n0.5,1,2\n1.5,3,4\n", "header", {"row": [2, 4]}),
        (
            "1,5, 2,5\n2,5, 3,7\n3,5, 5,1\n",
            "separator",
            {"space": [2.5, 3.7, 5.1], "comma": [5, 7, 1]},
        ),
        ("x, y\n2, 1,5\n3, 2,25\n", "separator", {"space": [1.5, 2.25]}),
        ("50 120 000\n60 135 500\n", "separator", {"space": [0, 500]}),
        ("size price\n50 120 500\n60 135 250\n", "separator", {"tab": [50120500, 60135250]}),
        ("Sale price\n120 000\n95 500\n", "separator", {"tab": [120000, 95500], "space": [0, 500]}),
        ("dose,7\n1,2\n2,5\n", "header", {"row": [2, 5], "none": [7, 2, 5]}),
        ("land,2023,2024\nA,1.5,2\nB,2,3\nC,1,4\n", "header", {"row": [2, 3, 4]}),
    ],
)
def test_a_file_that_reads_two_ways_asks(text, option, answers):
    with pytest.raises(AmbiguousError, match=f"(?s)say which.*{option}=") as raised:
        read_table(text.encode())
    assert raised.value.option == option
    assert {choice.value for choice in raised.value.choices} >= {*answers}
    for answer, expected in answers.items():
        *_, last = read_table(text.encode(), **{option: answer}).columns.values()
        assert last.tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No numbers"),
        ("size,price\n", "No numbers"),
        ("size,price\n" + body("‹{s},{p}›".replace("},{", "}›,‹{"), ","), "Row 2 splits into 4"),
        (CLEAN.replace("1210.5", "1,210.5"), "Row 9 splits into 3"),
        (ROWS.replace("1210.5", "1,210.5"), "Row 8 splits into 3"),
        ("x y\n1 2\n2 4 redo this one\n3 7\n", "Row 3 splits into 5"),
        ('"x","y"\n"a",1,5\n"b",2,5\n"c",3,5\n', "Row 2 splits into 3"),
        ("x y z\n1 2 3\n4 6\n7 8 9\n2 2 2\n", "Row 3 splits into 2"),
        ('x,y,note\n1,2,"big\n2,3,a\n3,4,b"\n4,5,c\n', "quotation mark opens in row 2"),
        ('x,y,note\n1,2,a\n2,3,"b\n3,4,c\n', "quotation mark opens in row 3"),
        ('x,y\n1,2\n"2,3\n3,4\n5,6\n', "quotation mark opens in row 3"),
        ("%PDF-1.7\n1 0 obj", "not a table"),
        ("<html><table><tr><td>1", "not a table"),
        ('[{"x": 1, "y": 2}]', "not a table"),
        ("PK\x03\x04 and no more", "not a workbook"),
    ],
)
def test_refusals_name_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(text.encode())


@pytest.mark.parametrize("rows", ["3\t1\t2\n7\t2\t5\n", "1\t1\tok\n2\t2\tok\n"])
def test_one_name_too_few_asks_which_column_lacks_it(rows):
    data = f"x\ty\n{rows}".encode()
    with pytest.raises(AmbiguousError, match=r"(?s)header='row'.*header='shifted'"):
        read_table(data)
    assert read_table(data, header="shifted").numbers("x").tolist() == [1, 2]
    assert read_table(data, header="row").numbers("y").tolist() == [1, 2]


def test_commas_may_be_decimal_and_separate_too():
    table = read_table(b"x, y\n1,5, 2\n2,25, 3,5\n", separator="space")
    assert [cells.tolist() for cells in table.columns.values()] == [[1.5, 2.25], [2, 3.5]]
    assert [*table.columns] == ["x", "y"]


def test_a_bad_option_lists_the_good_ones():
    with pytest.raises(InputError, match="semicolon"):
        read_table(CLEAN.encode(), separator="?")


def test_limits(tmp_path):
    huge = tmp_path / "huge.csv"
    with huge.open("wb") as file:
        file.truncate(200_000_001)
    with pytest.raises(InputError, match="200 MB"):
        read_table(huge)
    with pytest.raises(InputError, match="past the limit"):
        read_table(b"1," * 30_000)
    with pytest.raises(InputError, match="past the limit"):
        read_table(b"x y\n1 2\n2 4\n" + b"1.5 " * 60_000 + b"\n3 5\n")
    with pytest.raises(InputError, match="past the limit"):
        read_table((b"1," * 2000 + b"\n") * 3 + b"\n" * 20_000)


def test_an_archive_that_is_no_workbook():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("houses.csv", CLEAN)
    with pytest.raises(InputError, match="not a workbook"):
        read_table(packed.getvalue())
