"""Random formulas, and their values worked out by mpmath from the text alone."""

import mpmath

MP = mpmath.mp.clone()
MP.dps = 120
PARAMETERS = ("a", "b", "c")
FUNCTIONS = {name: getattr(MP, name) for name in ("sin", "cos", "exp", "tanh", "atan", "floor")}
FUNCTIONS |= {"log": MP.log, "sqrt": MP.sqrt, "abs": abs, "max": max, "min": min, "sign": MP.sign}
FUNCTIONS |= {"cosh": MP.cosh, "sinh": MP.sinh, "where": lambda test, on, off: on if test else off}

SHAPES = [
    *["({0} + {1})", "({0} - {1})", "({0})*({1})"] * 4,
    *("({0})/({1})", "({0})**2", "({0})**3", "max({0}, {1})", "min({0}, {1})", "2**({0})"),
    *("where({0} > {1}, {2}, {0})", "({0} <= {1})*({2})"),
    *(f"{name}({{0}})" for name in "sin cos exp tanh atan floor log sqrt abs sign".split()),  # noqa: SIM905
]
# Each equals its {0}, whatever its {1}.
DISGUISES = [
    "log(exp({0})*exp({1})) - ({1})",
    "log(2**({0}))/log(2)",
    "({0})*(sin({1})**2 + cos({1})**2)",
    "({0})*(cosh({1})**2 - sinh({1})**2)",
    "({0}) + sin(2*({1})) - 2*sin({1})*cos({1})",
    "((({0}) + 1)**2 - ({0})**2 - 1)/2",
    "(({0})**2 - 1)/(({0}) - 1) - 1",
    "max({0}, {1}) + min({0}, {1}) - ({1})",
    "max({0}, 0) - max(-({0}), 0)",
    "sign({0})*abs({0})",
    "({1} > 1)*({0}) + ({1} <= 1)*({0})",
]


def tree(rng, depth, leaves=(*PARAMETERS, "x", "x", "2", "3")):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(leaves)
    return rng.choice(SHAPES).format(*(tree(rng, depth - 1, leaves) for _ in range(3)))


def disguised_line(rng):
    features = ["x", "1", "sin(x)", "(x - 2)**2", "exp(-x)"]
    terms = [f"{name}*{rng.choice(features)}" for name in PARAMETERS]
    terms[0] = rng.choice(DISGUISES).format(terms[0], rng.choice(["b", "a + x", "b*x", "c - a"]))
    return " + ".join(terms)


def value(text, point):
    """None where the formula, or a part of it, has no real value."""

    def real(function):
        return lambda *arguments: MP.mpf(function(*arguments))

    names = {name: real(function) for name, function in FUNCTIONS.items()}
    try:
        result = MP.mpf(eval(text, names | point))  # noqa: S307
    except (TypeError, ZeroDivisionError, OverflowError, ValueError):
        return None
    return result if MP.isfinite(result) and abs(result) < 1e30 else None


def random_point(rng):
    return {name: MP.mpf(rng.uniform(-3, 3)) for name in (*PARAMETERS, "x")}


def is_bent(text, moved, rng, tries=60):
    """Whether a second difference along `moved` is seen to be other than 0."""
    for _ in range(tries):
        centre, step = random_point(rng), random_point(rng)
        points = [centre | {k: centre[k] + side * step[k] for k in moved} for side in (-1, 0, 1)]
        low, middle, high = (value(text, point) for point in points)
        if None not in (low, middle, high) and abs(low - 2 * middle + high) > 1e-70:
            return True
    return False
