"""Seeded problems like a laboratory's, in any units and at any distance from the origin.

Each kind gives a formula and true parameters for x running from `o` to `o + s`, and a signal of
height about `h` on a background `c`. The true curve is computed here, without the product.
"""

from dataclasses import dataclass

import numpy as np
import sympy as sp

TAU = 2 * np.pi


@dataclass
class Experiment:
    kind: str
    formula: str
    params: dict
    data: dict
    function: object  # of x and the parameters, in the order of `params`

    def rss(self, params):
        with np.errstate(all="ignore"):
            curve = self.function(self.data["x"], *(params[name] for name in self.params))
            return float(np.sum((curve - self.data["y"]) ** 2))

    def is_solved_by(self, params):
        return self.rss(params) <= self.rss(self.params) * (1 + 1e-9)


class Bench:
    """One draw of units, from which a kind takes its parameters."""

    def __init__(self, rng, far):
        self.rng = rng
        self.s, self.h = 10 ** rng.uniform(-9, 9, 2)
        self.o = self.s * 10 ** rng.uniform(0, far) if far and rng.random() < 0.5 else 0.0
        self.c = self.h * rng.choice([-1, 1, 1]) * 10 ** rng.uniform(-1, rng.choice([0.5, 4]))

    def between(self, low, high):
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def height(self, signed=False):
        return self.h * self.between(0.4, 2) * (self.rng.choice([-1, 1]) if signed else 1)

    def place(self, low=0.15, high=0.85):
        return self.o + self.s * self.rng.uniform(low, high)

    def length(self, low, high):
        return self.s * self.between(low, high)

    def phase(self):
        return self.rng.uniform(-np.pi, np.pi)

    def decay(self, low=0.1, high=1.0, signed=True):
        """An amplitude and a rate that leave a signal of the usual height at the first row."""
        rate = 1 / self.length(low, high)
        return self.height(signed) * np.exp(rate * self.o), rate

    def peak(self, low=0.15, high=0.85, widest=0.15):
        return self.height(), self.place(low, high), self.length(0.02, widest)

    def wave(self, low=1.5, high=12):
        return self.height(), TAU * self.between(low, high) / self.s, self.phase()


def gauss(k=""):
    return f"a{k}*exp(-(x - m{k})^2/(2*s{k}^2))"


def lorentz(k=""):
    return f"a{k}/(1 + ((x - m{k})/s{k})^2)"


def _logistic_line(b):
    rate = 1 / b.length(0.03, 0.2)
    return b.height(), rate * b.place(), rate


def _gompertz(b):
    rate = 1 / b.length(0.08, 0.3)
    return b.height(), np.exp(rate * b.place(0.15, 0.6)), rate


def _power(b):
    exponent = b.rng.choice([-1, 1, 1]) * b.between(0.3, 3)
    return b.height() / (b.o + b.s / 2) ** exponent, exponent


def _damped(b):
    return *b.decay(0.2, 2), *b.wave(2)[1:], b.c


def _lifetime(b):
    amplitude, rate = b.decay()
    return amplitude, 1 / rate, b.c


def _growth(b):
    rate = 1 / b.length(0.2, 2)
    return b.height() * np.exp(-rate * (b.o + b.s)), rate


def _resonance(b):
    centre, width = b.place(0.3, 0.8), b.length(0.03, 0.2)
    return b.height() * centre * width, centre, width


# kind: (formula, its parameters' names, log10 of the furthest origin in spans, their values)
KINDS = {
    "decay": ("a*exp(-b*x) + c", "a b c", 1.3, lambda b: (*b.decay(), b.c)),
    "lifetime": ("a*exp(-x/tau) + c", "a tau c", 1.3, _lifetime),
    "two decays": ("a*exp(-b*x) + c*exp(-d*x)", "a b c d", 0.5,
        lambda b: (*b.decay(0.4, 2, False), *b.decay(0.04, 0.15, False))),
    "three decays": ("a*exp(-b*x) + c*exp(-d*x) + f*exp(-g*x) + k", "a b c d f g k", 0,
        lambda b: (*b.decay(0.5, 1), *b.decay(0.12, 0.2), *b.decay(0.02, 0.05), b.c)),
    "stretched decay": ("a*exp(-(x/tau)^b)", "a tau b", 0,
        lambda b: (b.height(), b.length(0.1, 0.6), b.between(0.4, 3))),
    "growth": ("a*exp(b*x)", "a b", 1.7, _growth),
    "power": ("a*x^b", "a b", 1, _power),
    "power and offset": ("a*x^b + c", "a b c", 0, lambda b: (*_power(b), b.c)),
    "peak": (gauss() + " + c", "a m s c", 6, lambda b: (*b.peak(), b.c)),
    "peak by area": ("a/(s*sqrt(2*pi))*exp(-((x - m)/s)^2/2)", "a m s", 6,
        lambda b: np.multiply(b.peak(), (b.s / 5, 1, 1))),
    "peak on a slope": (gauss() + " + b*x + c", "a m s b c", 4,
        lambda b: (*b.peak(), b.height(True) / b.s, b.c)),
    "lorentzian": ("a*g^2/((x - m)^2 + g^2) + c", "a m g c", 6, lambda b: (*b.peak(), b.c)),
    "two peaks": (f"{gauss(1)} + {gauss(2)} + c", "a1 m1 s1 a2 m2 s2 c", 6,
        lambda b: (*b.peak(0.1, 0.5), *b.peak(0.5, 0.9), b.c)),
    "two lorentzians": (f"{lorentz(1)} + {lorentz(2)}", "a1 m1 s1 a2 m2 s2", 6,
        lambda b: (*b.peak(0.1, 0.5), *b.peak(0.5, 0.9))),
    "three peaks": (f"{gauss(1)} + {gauss(2)} + {gauss(3)}", "a1 m1 s1 a2 m2 s2 a3 m3 s3", 6,
        lambda b: (*b.peak(0.1, 0.35, 0.08), *b.peak(0.4, 0.6, 0.08), *b.peak(0.65, 0.9, 0.08))),
    "peak on a decay": (gauss() + " + b*exp(-k*x)", "a m s b k", 1.3,
        lambda b: (*b.peak(), *b.decay(0.2, 1, False))),
    "wave": ("a*sin(w*x + p) + c", "a w p c", 5, lambda b: (*b.wave(), b.c)),
    "wave by period": ("a*cos(2*pi*x/T + p) + c", "a T p c", 4,
        lambda b: (b.height(), b.length(0.08, 0.7), b.phase(), b.c)),
    "delayed wave": ("a*sin(2*pi*f*(x - d)) + b*x + c", "a f d b c", 4,
        lambda b: (b.height(), 1 / b.length(0.08, 0.5), b.place(), b.height(True) / b.s, b.c)),
    "damped wave": ("a*exp(-k*x)*cos(w*x + p) + c", "a k w p c", 1.3, _damped),
    "two waves": ("a*sin(w*x + p) + b*sin(v*x + q)", "a w p b v q", 4,
        lambda b: (*b.wave(1.5, 5), *b.wave(6, 14))),
    "wave on a decay": ("a*sin(w*x + p) + b*exp(-k*x)", "a w p b k", 1.3,
        lambda b: (*b.wave(3), *b.decay())),
    "resonance": ("a/sqrt((w^2 - x^2)^2 + (g*x)^2)", "a w g", 2, _resonance),
    "saturation": ("V*x/(K + x)", "V K", 0, lambda b: (b.height(), b.length(0.03, 1))),
    "charging": ("a*(1 - exp(-k*x))", "a k", 0, lambda b: (b.height(), 1 / b.length(0.1, 1))),
    "hill": ("V*x^n/(K^n + x^n)", "V n K", 0,
        lambda b: (b.height(), b.between(0.7, 5), b.length(0.1, 0.7))),
    "dose response": ("d + (a - d)/(1 + (x/K)^n)", "d a K n", 0,
        lambda b: (b.c, b.c + b.height(True), b.length(0.1, 0.7), b.between(0.7, 5))),
    "logistic": ("L/(1 + exp(-k*(x - m))) + c", "L k m c", 6,
        lambda b: (b.height(True), 1 / b.length(0.02, 0.2), b.place(), b.c)),
    "logistic of a line": ("L/(1 + exp(a - b*x))", "L a b", 3, _logistic_line),
    "two steps": ("a*tanh((x - m)/s) + b*tanh((x - n)/r) + c", "a m s b n r c", 5,
        lambda b: (*b.peak(0.15, 0.4, 0.1), *b.peak(0.6, 0.85, 0.1), b.c)),
    "gompertz": ("a*exp(-b*exp(-k*x))", "a b k", 0.7, _gompertz),
    "arrhenius": ("A*exp(-B/x)", "A B", 0.7, lambda b: (b.height() * 20, (b.o + b.s) * 3)),
    "uptake": ("a*(exp(-k*x) - exp(-r*x))", "a k r", 0,
        lambda b: (b.height(), 1 / b.length(0.2, 1), 1 / b.length(0.03, 0.1))),
    "saturation and drift": ("V*x/(K + x) + b*x + c", "V K b c", 0,
        lambda b: (b.height(), b.length(0.03, 0.3), b.height() / b.s, b.c)),
}  # fmt: skip


def compiled(formula, names):
    """The formula as NumPy code, read by SymPy and not by the product."""
    symbols = {name: sp.Symbol(name) for name in ("x", *names)}
    return sp.lambdify([*symbols.values()], sp.sympify(formula, symbols))


def experiment(seed, kind=None, rows=None):
    rng = np.random.default_rng(seed)
    kind = kind or list(KINDS)[seed % len(KINDS)]
    formula, names, far, values = KINDS[kind]
    bench = Bench(rng, far)
    params = dict(zip(names.split(), map(float, values(bench)), strict=True))
    n = rows or int(bench.between(40, 400))
    spacing = np.arange(1, n + 1) / n if rng.random() < 0.6 else np.sort(rng.uniform(0.002, 1, n))
    x, function = bench.o + bench.s * spacing, compiled(formula, params)
    curve = function(x, *params.values())
    y = curve + np.ptp(curve) * bench.between(1e-4, 0.05) * rng.standard_normal(n)
    return Experiment(kind, formula, params, {"x": x, "y": y}, function)


# The shapes of classic hard problems: formula, true parameters, x, and the noise's size.
HARD_SHAPES = {
    "blended peaks on a decay": (
        "a*exp(-k*x) + b*exp(-(x - m)^2/s^2) + c*exp(-(x - n)^2/r^2)",
        {"a": 99, "k": 0.011, "b": 100, "m": 112, "s": 23, "c": 74, "n": 147, "r": 19.5},
        np.arange(1.0, 251), 2.3),
    "two decays of opposite sign": (
        "c + a*exp(-x*k) + b*exp(-x*r)",
        {"c": 0.38, "a": 1.9, "k": 0.013, "b": -1.5, "r": 0.022}, np.arange(0.0, 330, 10), 1.4e-3),
    "three close decays": (
        "a*exp(-k*x) + b*exp(-r*x) + c*exp(-s*x)",
        {"a": 0.1, "k": 1, "b": 0.86, "r": 3, "c": 1.56, "s": 5}, np.arange(24) * 0.05, 2e-5),
    "a ratio of quadratics": (
        "(a + b*x + c*x^2)/(1 + d*x + f*x^2)",
        {"a": 1.7, "b": -0.14, "c": 0.0026, "d": -0.0017, "f": 2.2e-5},
        np.linspace(10, 370, 150), 0.16),
    "a narrow peak by area": (
        "(a/s)*exp(-0.5*((x - m)/s)^2)", {"a": 1.55, "s": 4.1, "m": 451.5},
        np.r_[400:436:5, 436.5:464:1.5, 465:501:5], 0.007),
    "a decay over a line": (
        "exp(-k*x)/(a + b*x)", {"k": 0.17, "a": 0.005, "b": 0.012},
        np.repeat([0.5, 0.75, 1, 1.5, 1.75, 2, 2.75, 3, 3.75, 4, 5, 5.75, 6], 4), 3.0),
    "the start of a saturation": (
        "a*b*x*(1 + b*x)^(-1)", {"a": 440, "b": 3e-4}, np.linspace(77, 760, 14), 0.07),
    "a short logistic": (
        "a/(1 + exp(b - c*x))", {"a": 72, "b": 2.6, "c": 0.067}, np.linspace(9, 79, 9), 1.2),
}  # fmt: skip


def hard_shape(kind, seed=0):
    formula, params, x, noise = HARD_SHAPES[kind]
    function = compiled(formula, params)
    y = function(x, *params.values()) + np.random.default_rng(seed).normal(0, noise, len(x))
    return Experiment(kind, formula, params, {"x": x, "y": y}, function)
