"""NIST's Statistical Reference Datasets, read from the folder that STRD_DIR names."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

LINEAR = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
LINEAR += [f"Wampler{k}" for k in range(1, 6)]
NONLINEAR = [
    *("Bennett5", "BoxBOD", "Chwirut1", "DanWood", "ENSO", "Gauss1", "Gauss2", "Hahn1"),
    *("Lanczos1", "Lanczos2", "MGH09", "MGH10", "Misra1a", "Misra1b", "Misra1c", "Nelson"),
    *("Rat43", "Roszman1", "Thurber"),
]


@dataclass(frozen=True)
class Reference:
    formula: str
    data: dict
    params: dict
    stderr: dict
    rss: float


def path(file_name):
    if not os.environ.get("STRD_DIR"):
        pytest.skip("Set STRD_DIR to a folder that holds NIST's StRD regression files.")
    return Path(os.environ["STRD_DIR"]) / file_name


def load(name):
    head, _, body = path(f"{name}.dat").read_text().rpartition("Data:")
    headers, *rows = body.strip().splitlines()
    data = dict(zip(headers.split(), np.loadtxt(rows).T.copy(), strict=True))
    certified = re.findall(r"^ *([Bb]\d+) .*?(\S+) +(\S+) *$", head, re.MULTILINE)
    params = {name: float(value) for name, value, _ in certified}
    stderr = {name: float(error) for name, _, error in certified}
    rss = re.search(r"^Residual(?: Sum of Squares:| +\d+) +(\S+)", head, re.MULTILINE)[1]
    return Reference(_formula(head, params), data, params, stderr, float(rss))


def _formula(head, params):
    printed = re.search(r"^ +((?:y|log\[y\]) += .*?)\n *\n", head, re.MULTILINE | re.DOTALL)[1]
    if "..." in printed:
        return "y = B0 + " + " + ".join(f"B{k}*x**{k}" for k in range(1, len(params)))
    return " ".join(printed.split()).removesuffix(" + e")


def digits(value, reference):
    """NIST's log relative error: how many leading digits agree, 15 at most."""
    error = abs(value - reference) / (abs(reference) or 1)
    return -math.log10(max(error, 1e-15)) if math.isfinite(error) else 0.0
