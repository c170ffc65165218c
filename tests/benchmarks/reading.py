"""Reading files, against `pandas.read_csv` told the dialect that we have to find."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from derive.data.reader import read_table
from tests.benchmarks.harness import Row, duration, race

N, TARGET = 1_000_000, 1.5


def files():
    """Each file's name, its text, what pandas must be told, and whether the target applies."""
    rng = np.random.default_rng(0)
    line = pd.DataFrame({"size": rng.uniform(20, 300, N), "price": rng.normal(3e5, 1e5, N)})
    short = line.round(2)
    yield "10⁶ rows of 17 digits", line.to_csv(index=False), {}, True
    yield "10⁶ rows of 2 decimals", short.to_csv(index=False), {}, True
    yield (
        "10⁶ rows of 3 decimals",
        (short / 1e3 + 1).to_csv(index=False, float_format="%.3f"),
        {},
        True,
    )
    gaps = short.mask(rng.random(short.shape) < 0.01)
    yield "10⁶ rows, some NA", gaps.to_csv(index=False, na_rep="NA"), {}, True
    dated = short.assign(
        region=rng.choice(["north", "south"], N), time=pd.date_range("2024", periods=N, freq="min")
    )
    yield "10⁶ rows with text and dates", dated.to_csv(index=False), {"parse_dates": ["time"]}, True
    wide = pd.DataFrame(rng.normal(size=(1000, 1000)).round(6)).add_prefix("x")
    yield "1,000 rows by 1,000 columns", wide.to_csv(index=False), {}, False
    messy = f"Ventes\n\n{short.to_csv(index=False, sep=';', decimal=',')}Total;\n"
    dialect = {"sep": ";", "decimal": ",", "skiprows": 2, "nrows": N}
    yield "10⁶ rows, title, decimal commas, total", messy, dialect, False
    spaced = short.to_csv(index=False, sep=" ")
    yield "10⁶ rows, spaces between", spaced, {"sep": r"\s+"}, False


def rows():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, text, dialect, held in files():
            path.write_text(text, encoding="utf-8")
            ours, peer = race(lambda: read_table(path), lambda d=dialect: pd.read_csv(path, **d))
            yield Row(
                f"Read {name}",
                duration(ours),
                f"pandas.read_csv {duration(peer)}",
                f"{ours / peer:.2f}× its time",
                f"within {TARGET}×" if held else "none",
                ours / peer <= TARGET or not held,
            )
