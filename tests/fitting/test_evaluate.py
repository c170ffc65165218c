import numpy as np
import pytest
import sympy as sp

import derive
from derive.fitting.evaluate import lambdified
from derive.fitting.extended import extended
from derive.formula.functions import FUNCTIONS
from tests.exact import exactly

X = np.array([0.11, 0.37, 0.93, 1.7, 12.5, 300.25, -0.6, -41.0])
TERMS = [
    *(
        f"{f.name}({', '.join(['x', '3', '5'][: f.fewest])})"
        for f in FUNCTIONS
        if f.name != "where"
    ),
    *("x^7", "x^-3", "x^(1/3)", "x^2.5", "2^x", "x^x", "(x - 0.1)/7", "pi/x + e^2", "1/sqrt(x)"),
    *("sin(1000000 x)", "exp(-2 x)", "log(x)^2 + log(x)", "where(x > 1, log(x), 2)", "1e200 x/3"),
    *("(0 < x < 1)*sqrt(x)", "max(x, 1, x^2)", "1/(1/(x > 0.2 or x < 9))^2", "cos(x)^2/cos(x)"),
]


@pytest.mark.parametrize("term", TERMS)
def test_both_precisions_agree_with_sympy(term):
    model = derive.parse(f"y = a*({term})")
    (x,), (a,), (feature,) = model.variables, model.parameters, derive.check(model).features
    plain = lambdified((feature,), (x,))(X)[0]
    with np.errstate(invalid="ignore"):
        fine = exactly(extended([feature], {x: X}, len(X))[0])
    for cell, rough, precise in zip(X, plain, fine, strict=True):
        expected = model.expression.xreplace({a: 1, x: sp.Rational(cell)}).evalf(50)
        if expected.is_real and abs(expected) < 1e308:
            assert rough == pytest.approx(float(expected), rel=1e-7 if "000" in term else 1e-13)
            assert abs(sp.Float(precise, 50) - expected) <= 1e-29 * abs(expected) + 1e-300
        else:
            assert not np.isfinite([rough, float(precise)]).any()


def test_no_name_reaches_the_code():
    names = [sp.Symbol(name, real=True) for name in ("exp", "v1", "t0", "lambda", "x); 1/0 #")]
    total = sp.exp(names[0]) + sum(k * name for k, name in enumerate(names))
    assert lambdified((total, 2 * total, sp.exp(names[0])), tuple(names))(0, 1, 2, 3, 4) == [
        31,
        62,
        1,
    ]


def test_integers_do_not_wrap_and_arguments_broadcast():
    x, a = sp.symbols("x a", real=True)
    step = sp.Piecewise((x**4, (x > a) & (a > 0)), (0, True))
    values = lambdified((step,), (x, a))(np.array([1, 100_000]), np.array([[2], [-1]]))[0]
    assert values.tolist() == [[0, 1e20], [0, 0]]


def test_a_cell_equals_the_same_number_typed():
    model = derive.parse("y = a*(x >= 0.1) + b*(x > 0.3) + c*floor(x/49)")
    cells, features = np.array([0.1, 0.3, 49]), derive.check(model).features
    expected = [[1, 1, 1], [0, 0, 1], [0, 0, 1]]
    assert np.array(lambdified(features, model.variables)(cells)).tolist() == expected
    assert [v.high.tolist() for v in extended(features, {model.variables[0]: cells}, 3)] == expected


def test_an_infinity_on_the_way_is_harmless():
    x = sp.Symbol("x", real=True)
    values = extended([sp.exp(-1 / x), x ** sp.Rational(1, 3)], {x: np.zeros(1)}, 1)
    assert [value.high[0] for value in values] == [0, 0]
