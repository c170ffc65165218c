"""The table that the tests of the reader save in many ways."""

SIZES = [48.5, 61.25, 75.0, 88.4, 102.75, 130.0, 156.5, 1210.5]
PRICES = [131500.5, 160250.0, 189900.75, 221000.0, 247300.25, 312750.0, 365000.5, 2655000.0]


def body(line, marks=",."):
    """The rows in a format, with these marks for thousands and decimals inside ‹›."""
    rows = [line.format(s=s, p=p, i=i) for i, (s, p) in enumerate(zip(SIZES, PRICES, strict=True))]
    swap = str.maketrans({",": marks[:-1], ".": marks[-1]})
    parts = "\n".join(rows).replace("›", "‹").split("‹")
    return "".join(p.translate(swap) if k % 2 else p for k, p in enumerate(parts)) + "\n"


ROWS = body("{s},{p}")
CLEAN = "size,price\n" + ROWS
