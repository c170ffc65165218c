"""One table saved in many ways reads the same, to the last bit."""

import io
from pathlib import Path

import numpy as np
import pytest

from derive.data.reader import read_table
from derive.errors import InputError
from tests.data.houses import CLEAN, PRICES, ROWS, SIZES, body

FILES = sorted((Path(__file__).parents[1] / "cases" / "files").iterdir())


TOP, BOTTOM = ROWS[: ROWS.index("102")], ROWS[ROWS.index("102") :]
SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and points": CLEAN.replace(",", ";"),
    "comma and space": CLEAN.replace(",", ", "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "one space": CLEAN.replace(",", " "),
    "spaces and decimal commas": "size price\n" + body("‹{s} {p}›", ","),
    "tabs and decimal commas": "size\tprice\n" + body("‹{s}\t{p}›", ","),
    "aligned, with grouped digits": "size  price\n" + body("‹{s:9,.2f}  {p:14,.2f}›", " ,"),
    "tabs typed in runs": "size\t\tprice\n" + body("{s}\t\t{p}").replace("0.5\t\t", "0.5\t"),
    "tabs and spaces mixed": "size price\n" + TOP.replace(",", "\t") + BOTTOM.replace(",", "  "),
    "markdown": "| size | price |\n|---|--:|\n" + body("| {s} | {p} |"),
    "psql": " size | price\n------+------\n" + body(" {s} | {p}") + "(8 rows)\n",
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "all quoted": '"size","price"\n' + body('"{s}","{p}"'),
    "single quotes": "'size','price'\n" + body("'{s}','{p}'"),
    "space before a quote": 'size, "price"\n' + body('{s}, "{p:,}"'),
    "whole lines quoted": '"size,price"\n' + body('"{s},{p}"'),
    "text forced in Excel": "size,price\n" + body('="{s}",="{p}"'),
    "Swiss": "size;price\n" + body("‹{s:,};CHF {p:,.2f}›", "'."),
    "French euros": "size;price\n" + body("‹{s:,};{p:,.2f}› €", "\u202f,"),
    "German euros": "size;price\n" + body("‹{s:,};{p:,.2f}› EUR", ".,"),
    "accounting": "size\tprice\n" + body("{s}\t $ {p:,.2f} "),
    "units in cells": "size,price\n" + body("{s} m²,£{p}"),
    "scientific": "size,price\n" + body("{s:.8E},{p:+.10e}"),
    "scientific with commas": "size;price\n" + body("‹{s:.8E};{p:.10E}›", ","),
    "Fortran": "size price\n" + body("{s:.8E} {p:.10E}").replace("E", "D"),
    "title": "House sales\n\n" + CLEAN,
    "title with a comma": "House sales, January 2024\n" + CLEAN,
    "title with many commas": "Sales, by size, price, and year, 2024\n" + CLEAN,
    "title that is a year": "2024\n" + CLEAN,
    "title over semicolons": "Ventes, 2024\n\nsize;price\n" + body("‹{s};{p}›", ","),
    "title over spaces": "House sales in 2024\nsize price\n" + body("{s} {p}"),
    "settings": "Operator,Jane\nGain,2.5\nDate,2024-01-04\n\n" + CLEAN,
    "many settings": "".join(f"Setting {k},{k}.5\n" for k in range(40)) + CLEAN,
    "many spaced settings": "".join(f"Gain of channel {k}: 5\n" for k in range(40)) + CLEAN,
    "dimensions": "8,2\n" + CLEAN,
    "comments": "# sales, 2024\n# run 2\nsize,price\n# first, 4\n" + TOP + "#9,9\n" + BOTTOM,
    "commented header": "# from the agency\n# size,price\n" + ROWS,
    "comments among spaces": "# run 2\nsize price\n"
    + (TOP + "# run 3\n" + BOTTOM).replace(",", " "),
    "units in brackets": "size,price\n[m2],(USD)\n" + ROWS,
    "units in words": "size,price\nsq ft,dollars\n" + ROWS,
    "one unit": "size,price\nm2,\n" + ROWS,
    "title and units": "Sales, 2024\nsize,price\nm^2,k€\n" + ROWS,
    "ruled header": "size price\n---- -----\n" + body("{s} {p}"),
    "repeated header": "size,price\n" + TOP + "size,price\n" + BOTTOM,
    "joined files": "size,price\nm²,€\n" + TOP + "\n\ufeffsize,price\nm²,€\n" + BOTTOM,
    "section name": "size,price\nNorth\n" + TOP + "South,\n" + BOTTOM,
    "empty rows and columns": ",,,,\n,size,,price,\n" + body(",{s},,{p},\n,,,,"),
    "named empty column": "size,price,remarks\n" + body("{s},{p},"),
    "pandas index": ",size,price\n" + body("{i},{s},{p}"),
    "pandas index, saved twice": "Unnamed: 0,size,price\n" + body("{i},{s},{p}"),
    "numbered rows": "#,size,price\n" + body("{i},{s},{p}"),
    "printed frame": "      size      price\n" + body("{i} {s:8.2f} {p:10.2f}"),
    "R's write.table": '"size" "price"\n' + body('"{i}" {s} {p}'),
    "R with commas": '"size","price"\n' + body('"{i}",{s},{p}'),
    "R's vectors": f"size <- c({str(SIZES)[1:-1]})\nprice <- c({str(PRICES)[1:-1]})\n",
    "NumPy's arrays": f"size = np.array({SIZES})\nprice = np.array({PRICES})\n",
    "savetxt with a comma in the header": "# size, price\n" + body("{s} {p}"),
    "comments beside the data": "size price\n" + body("{s} {p}").replace("0.75\n", "0.75 # redo\n"),
    "units, then comments": "size,price\nm²,€\nfloor area,as sold\n" + ROWS,
    "rarer units": "size,price\nmol.L-1,mS/cm\n" + ROWS,
    "settings under the names": "size,price\nGain,2.5\nDate,2024-01-04\nXYDATA\n" + ROWS,
    "settings beside the units": "size,price,Start,\nSequence,Volt,-6e-3\n" + body("{s},{p},"),
    "R with tabs": "size\tprice\n" + body("{i}\t{s}\t{p}"),
    "total and mean": CLEAN + "TOTAL:,4282702\nMean,535337.75\n",
    "total with no label": CLEAN + ",4282702\n",
    "total in any language": CLEAN + "Yhteensä,4282702\n",
    "total beside the table": ",size,price\n" + body(",{s},{p}") + "Total,1872.9,4282702\n",
    "total under an index": ",size,price\n" + body("{i},{s},{p}") + "Total,1872.9,4282702\n",
    "subtotals": "size,price\n" + TOP + "Subtotal,702651.25\n" + BOTTOM + "Total,4282702\n",
    "footer": CLEAN + "\nSource: agency, 2024\nRows,8\n",
    "footer with no gap": CLEAN + "Exported by Jane, with thanks\n",
    "series in rows": f"size,{str(SIZES)[1:-1]}\nprice,{str(PRICES)[1:-1]}\n",
    "typed lists": f"size = {SIZES}\nprice = {PRICES}\n",
    "typed series": f"size: {str(SIZES)[1:-1]}\n\nprice: {str(PRICES)[1:-1]}".replace(",", ""),
    "lines that end in semicolons": CLEAN.replace("\n", ";;\n"),
    "series under a title": f"Sales\nsize,{str(SIZES)[1:-1]}\nprice,{str(PRICES)[1:-1]}\n",
}


def assert_houses(table):
    assert [column.tolist() for column in table.columns.values()] == [SIZES, PRICES]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_case_files(path):
    assert_houses(read_table(path))


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(way):
    table = read_table(SAVED[way].encode())
    assert table.headers == ("size", "price")
    assert_houses(table)


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "House sales\n" + ROWS,
        "# made by hand\n" + body("{s}\t{p}"),
        body("‹{s};{p}›", ","),
        body("‹{s} {p}›", ","),
        body("({s}, {p}),"),
        f"{str(SIZES)[1:-1]}\n{str(PRICES)[1:-1]}\n",
        str([*zip(SIZES, PRICES, strict=True)]),
        "[" + body(" [{s:8.2f} {p:10.2f}]").strip() + "]",
    ],
)
def test_columns_with_no_names_are_x_and_y(text):
    table = read_table(text.encode())
    assert table.headers == ("x", "y")
    assert_houses(table)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    table = read_table(("Fläche (m²),Prix (€)\n" + ROWS).encode(encoding))
    assert table.headers == ("Fläche (m²)", "Prix (€)")
    assert_houses(table)


def test_sources(tmp_path):
    path = tmp_path / "text saved as.xlsx"
    path.write_text(CLEAN)
    for source in (path, str(path), io.BytesIO(CLEAN.encode()), io.StringIO(CLEAN)):
        assert_houses(read_table(source))


def test_notes_and_row_numbers_follow_the_file():
    table = read_table(next(path for path in FILES if path.name == "title-and-total.csv"))
    assert table.rows.tolist() == [5, 6, 8, 9, 10, 11, 12, 13]
    notes = " ".join(map(str, table.notes))
    assert "House sales" in notes and "row 14" in notes and "1 empty row" in notes


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("面积,цена", ("面积", "цена")),
        ("**a**,![b](c) $x$", ("**a**", "![b](c) $x$")),
        ('"floor\narea","price, net"', ("floor area", "price, net")),
        ("x,x", ("x", "x_2")),
        (",price", ("column1", "price")),
        ("Na,K", ("Na", "K")),
        ("min,max", ("min", "max")),
        ("true,predicted", ("true", "predicted")),
        ("% fat,total", ("% fat", "total")),
        ("Pendulum, group B\nt,V", ("t", "V")),
        ("Density, group B\nm,V", ("m", "V")),
        ("Name:,Jane\nm,V", ("m", "V")),
        ("# of rooms,price", ("# of rooms", "price")),
    ],
)
def test_headers_stay_as_written(header, expected):
    table = read_table(f"{header}\n{ROWS}".encode())
    assert table.headers == expected
    assert_houses(table)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("floor area   sale price", ("floor area", "sale price")),
        ("size (m2) price (EUR)", ("size (m2)", "price (EUR)")),
        ('"floor area" price', ("floor area", "price")),
        ("Data:  size  price", ("size", "price")),
    ],
)
def test_headers_with_spaces_over_spaced_columns(header, expected):
    assert read_table(f"{header}\n{body('{s} {p}')}".encode()).headers == expected


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("x,y\n1,2\n2,4\n3,6\n", 3),
        ("x,y\n1,1\n2,2\n3,3\n6,6\n", 4),
        ("x,y\n1,1\n2,1\n3,2\n4,4\n5,8\n", 5),
        ("0,1\n0.5,1.6\n1,2.7\n", 3),
        ("2000,2010\n2001,2050\n2002,2090\n", 3),
        ("x,y\nNA,NA\n1,2\n2,4\n3,NA\n", 3),
        ("x,y\n,5\n1,2\n2,4\n3,\n", 4),
        ("name,x,y\nAda,,\nBob,1,2\nEve,2,5\n", 3),
        ("name,x,y\nShell,1,2\nTotal,7,3\nEni,2,5\nBP,4,4\n", 4),
        ("kind,x,y\nmin,1,2\nmax,2,3\nmin,3,5\nmax,6,10\n", 4),
        ("id,x,y\n#1,1,2\n#2,2,3\n#3,3,7\n", 3),
        ("place,x,y\nElm St,1,2\n#3 Oak St,2,3\nAsh St,4,7\n", 3),
        ("north,1,2\nsouth,2,3\nnorth,4,7\neast,5,1\n", 4),
        ("x,y\n1,2\n", 1),
        ("name,x,y\nAda,1,2\nBob,3,4\nMax,2,9\nEve,3,5\n", 4),
        ("name,h\nAda,160\nBob,180\nMax,170\nEve,150\n", 4),
        ("state,a,b\nND,1,2\nNE,3,6\nSD,2,4\nTX,9,9\n", 4),
        ("dose,level,y\n1,low,2\n3,high,6\n2,average,4\n", 3),
        ("p,y,note\n1013.1,5.0001,\n1013.2,5.0002,\n1013.2,5.0003,max\n1013.1,5.0001,\n", 4),
        ("id,x,y\nA,<LOD,<LOD\nB,1,2\nC,2,5\nD,3,7\n", 4),
        ('x,y,address\n1,2,"Flat 2\n12, rue Haute"\n2,4,\n3,7,\n', 3),
        ("Lab 3\ny t site\n-437,7 - east\n1070,0 3087 east\n848,6 4046 west\n", 3),
        ("x,y,,\n1,2,,mean\n2,4,,5.25\n3,7,,\n4,8,,\n", 4),
    ],
)
def test_no_row_of_data_is_lost(text, rows):
    assert len(read_table(text.encode())) == rows


@pytest.mark.parametrize(
    ("wrong", "row", "column"),
    [("4B.5,131500.5", 2, "size"), ("48.5,soon", 2, "price"), ("48.5;131500.5", 2, "size")],
)
@pytest.mark.parametrize("above", ["", TOP, ROWS])
def test_a_mistyped_row_is_named_and_not_dropped(wrong, row, column, above):
    text = f"size,price\n{above}{wrong}\n{'' if above == ROWS else BOTTOM}"
    with pytest.raises(InputError, match=f"Row {row + above.count(chr(10))} of “{column}” holds"):
        read_table(text.encode()).numbers(column)


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("k,x\nTotal,7\nA,1\nB,2\nC,4\n", [1, 2, 4]),
        ("k,x\nA,1\nB,2\nC,4\nAll,7\n", [1, 2, 4]),
        ("k,x\nA,1\nB,2\nC,6\nMean,3\nSD,2.6\n", [1, 2, 6]),
        ("k,x\nA,1\nA,2\nA Total,3\nB,4\nB,1\nB Total,5\nGrand Total,8\n", [1, 2, 4, 1]),
        ('"x" "y"\n"3" 1 2\n"7" 2 5\n"9" 4 6\n', [1, 2, 4]),
        ('"x"\t"kind"\n"1"\t5.1\t"a"\n"2"\t4.9\t"b"\n', [5.1, 4.9]),
        ("time x\n2024-03-05 10:00:00 1.5\n2024-03-05 11:00:00 2.5\n", [1.5, 2.5]),
        ("time in s 0 1 2 3\nx 1.5 2.5 4.5 7\n", [1.5, 2.5, 4.5, 7]),
        ("10:15:00.100 -> x,y\n10:15:01.100 -> 1,5\n10:15:02.100 -> 2,7\n", [1, 2]),
    ],
)
def test_the_right_values_stand_under_a_name(text, x):
    assert read_table(text.encode()).numbers("x").tolist() == x


def test_a_total_that_does_not_add_up_is_pointed_out():
    table = read_table(b"k,x\nTotal,9\nA,1\nB,2\nC,4\n")
    assert len(table) == 4 and "Row 2 (“Total, 9”) is kept" in str(table.notes[0])


def test_a_second_table_with_other_names_is_not_joined():
    with pytest.raises(InputError, match="Row 6 of “size” holds “price”"):
        read_table(f"size,price\n{TOP}price,size\n{BOTTOM}".encode()).numbers("size")


def test_aligned_text_with_gaps_and_phrases():
    text = (
        "city       x    y\n"
        "New York   1.5  2\n"
        "Rome            3\n"
        "Oslo       2.5  4\n"
        "Bern       3.5  5\n"
    )
    table = read_table(text.encode())
    assert table.columns["city"].tolist() == ["New York", "Rome", "Oslo", "Bern"]
    np.testing.assert_equal(table.numbers("x"), [1.5, np.nan, 2.5, 3.5])
    assert table.numbers("y").tolist() == [2, 3, 4, 5]


def test_series_in_rows_may_hold_text():
    table = read_table(b"side,a,b,a,b,a\nx,1,2,3,4,5\nsoil,c,c,d,d,c\ny,2,4,6,8,9\n")
    assert table.headers == ("side", "x", "soil", "y")
    assert table.numbers("y").tolist() == [2, 4, 6, 8, 9]
