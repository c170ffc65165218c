"""The short way through a long file gives what the long way gives, or steps aside."""

import numpy as np
import pytest

from derive.data.files import regular
from derive.data.options import Options
from derive.data.reader import read_table
from derive.errors import InputError

rng = np.random.default_rng(0)
PAIRS = (rng.normal(size=(90, 2)) * 10.0 ** rng.integers(-20, 20, (90, 2))).tolist()


def lines(header, line):
    times = np.datetime64("2024-01-01T00:00") + 977 * np.arange(len(PAIRS))
    fields = [
        {"i": i, "x": x, "y": y, "t": t.item(), "side": ["north", "south", "NA", ""][i % 4]}
        for i, ((x, y), t) in enumerate(zip(PAIRS, times, strict=True))
    ]
    return [*header.splitlines(), *(line.format(**row) for row in fields)]


FILES = {
    "plain": lines("x,y", "{x},{y}"),
    "long digits": lines("x\ty", "{x:.30e}\t{y:.17g}"),
    "no names": lines("", "{x},{y}"),
    "title and units": lines("Sales\nx,y\nm²,€", "{x},{y}"),
    "index": lines(",x,y", "{i},{x},{y}"),
    "spaces": lines("x y", "{x}  {y}"),
    "trailing separator": lines("x,y", "{x},{y},"),
    "decimal commas": [line.replace(".", ",") for line in lines("x;y", "{x};{y}")],
    "text": lines("side,x,y", '"{side}",{x},{y}'),
    "ISO dates": lines("t,y", "{t},{y}"),
    "other dates": lines("t,y", "{t:%d/%m/%Y %H:%M},{y}"),
}
SURPRISES = [
    "",
    "NA,NA",
    "1,",
    "1",
    "1,2,3,4",
    "1,2,3",
    "a,1",
    "# a",
    "x,y",
    '"1,2',
    "Total,1,2",
    "Total,,",
    "1,True",
    "7,1,2",
]


def outcome(data):
    try:
        table = read_table(data)
    except InputError as error:
        return str(error)
    return dict(table.columns), table.rows, sorted(map(str, table.notes))


@pytest.mark.parametrize("name", FILES)
def test_both_ways_agree(name, monkeypatch, tmp_path):
    rows = FILES[name]
    mark = next(mark for mark in "\t;, " if mark in rows[-1])
    surprises = [odd.replace(",", mark) for odd in SURPRISES]
    texts = [rows, *([*rows[:at], odd, *rows[at:]] for odd in surprises for at in (30, 999))]
    files = [("\n".join(text) + "\n").encode() for text in texts]
    expected = [*map(outcome, files)]
    monkeypatch.setattr(regular, "LONG", 1000)
    (tmp_path / "table.gz").write_bytes(files[0])
    assert regular.read_regular(tmp_path / "table.gz", Options()) is not None
    for text, data, wanted in zip(texts, files, expected, strict=True):
        np.testing.assert_equal(outcome(data), wanted, err_msg=f"{text[30]} {text[-1]}")


def test_the_short_way_is_correctly_rounded(monkeypatch):
    monkeypatch.setattr(regular, "LONG", 1000)
    table = regular.read_regular("\n".join(FILES["long digits"]).encode(), Options())
    assert np.column_stack([*table.columns.values()]).tolist() == PAIRS


def test_an_unlabelled_total_is_still_asked_about(monkeypatch):
    monkeypatch.setattr(regular, "LONG", 1000)
    text = "x,y\n" + "1.5,2\n" * 1000 + "1500,2000\n"
    assert "could be a total" in outcome(text.encode())
