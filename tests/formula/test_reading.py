"""Formulas as people type them, beside the same with every operator written out."""

import pytest
import sympy as sp

from derive import InputError, parse
from derive.errors import FormulaError
from derive.formula.functions import FUNCTIONS
from derive.formula.model import symbol
from derive.formula.text import to_text


def rows(table):
    return [tuple(map(str.strip, line.split("⇒"))) for line in table.strip().splitlines()]


READINGS = r"""
y = b1*(1-exp[-b2*x])  +  e ⇒ b1*(1 - exp(-b2*x))
b1 - b2*x - arctan[b3/(x-b4)]/pi + e ⇒ b1 - b2*x - arctan(b3/(x - b4))/pi
b1*(1+2*b2*x)**(-.5) ⇒ b1/sqrt(1 + 2*b2*x)
B1*x + B2*(x**2) + ... + B4*(x**4) + e ⇒ B1*x + B2*x^2 + B3*x^3 + B4*x^4
a_0 + a_1 x + \dots + a_3 x^3 ⇒ a_0 + a_1*x + a_2*x^2 + a_3*x^3
\beta_1x_1+\cdots+\beta_3x_3 ⇒ beta_1*x_1 + beta_2*x_2 + beta_3*x_3
ab^x ⇒ a*b^x
asin(x)+bcos(x) ⇒ a*sin(x) + b*cos(x)
asinx+bcosx ⇒ a*sin(x) + b*cos(x)
a*asin(x)+b ⇒ a*arcsin(x) + b
Asin(wt+phi) ⇒ A*sin(w*t + phi)
A cos(2πft) ⇒ A*cos(2*pi*f*t)
alnx+b ⇒ a*log(x) + b
a log_2 x ⇒ a*log(x)/log(2)
a*ln(x+0,25) ⇒ a*log(x + 0.25)
a*max(0;x-2,5) ⇒ a*max(0, x - 2.5)
a*max(0,5*x) ⇒ a*max(0, 5*x)
a*np.e**(-b*x) ⇒ a*exp(-b*x)
a√x+b ⇒ a*sqrt(x) + b
\frac ax+\frac12 b ⇒ a/x + 1/2*b
½at²+vt ⇒ 1/2*a*t^2 + v*t
N = N0e^(-kt) ⇒ N0*exp(-k*t)
axe^{-bx} ⇒ a*x*exp(-b*x)
\frac{V_{\max}x}{K_\text{m} + x} ⇒ `V_max`*x/(`K_m` + x)
Vmax x/(Km+x) ⇒ `Vmax`*x/(`Km` + x)
\hat{y} = \hat{\beta}_0 + \hat\beta_1 x ⇒ beta_0 + beta_1*x
\[ \widehat{y}_i = a\,x_i + b. \] ⇒ a*x + b
yi = a*xi + b ⇒ a*x + b
y_t = a + b x_t ⇒ a + b*x
y_i = b x_{i1} + c x_{2i} + d x^{(i)}_3 + u_i ⇒ b*x_1 + c*x_2 + d*x_3
\text{y}_i = a\,\text{floor area}_i ⇒ a*`floor area`
E[y|x] = a + bx ⇒ a + b*x
y = f(x) = ax+b ⇒ a*x + b
ax + b = y ⇒ a*x + b
a.x + b ⇒ a*x + b
a*x.^2+b.*x ⇒ a*x^2 + b*x
theta[0] + theta[1]*X[:, 1] ⇒ theta_0 + theta_1*X_1
x1w1 + b ⇒ x1*w1 + b
a1 x1 + a_1 x2 ⇒ a1*x1 + a1*x2
\sum_{j=1}^2 \theta_j x_j + b ⇒ theta_1*x_1 + theta_2*x_2 + b
Σₖ₌₀² aₖxᵏ ⇒ a_0 + a_1*x + a_2*x^2
\sum_{i=1}^{2}a_{2i-1}\sin ix ⇒ a_1*sin(x) + a_3*sin(2*x)
\begin{cases} ax, & x \le 3, \\ b, & x > 3. \end{cases} ⇒ where(x <= 3, a*x, b)
\begin{cases} a & \text{si } x<1 \\ \end{cases} ⇒ where(x < 1, a, 0)
\begin{cases} ax, si (x>1) \\ b, sinon \end{cases} ⇒ where(x > 1, a*x, b)
a*((x<1)|(x<0)) ⇒ a*((x < 0) or (x < 1))
a\mathbb{1}_{x>3} ⇒ a*(x > 3)
a(x-3)_+ + b ⇒ a*max(0, x - 3) + b
a||x|-1|+b|x| ⇒ a*abs(abs(x) - 1) + b*abs(x)
a\lfloor x \rfloor ⇒ a*floor(x)
a sin 2x cos x^2 ⇒ a*sin(2*x)*cos(x^2)
a sin x/x ⇒ a*sin(x)/x
a\sin^{-1}x ⇒ a*arcsin(x)
a ln ln x ⇒ a*log(log(x))
a·x⁰·⁵ ⇒ a*sqrt(x)
a 10^{-x} ⇒ a*10^(-x)
e*x + e^x ⇒ `e`*x + exp(x)
a\log_e x ⇒ a*log(x)
\begin{align*} y &= a~x \\ &+ b \label{eq:1} \end{align*} ⇒ a*x + b
a*tax*(x - xc) ⇒ a*`tax`*(x - `xc`)
epsilon*x ⇒ `epsilon`*x
a*(0 - (-1)) ⇒ a*(0 - (-1))
y = \beta_0 + \beta_1 x + u ⇒ beta_0 + beta_1*x
y = u1*x + u ⇒ u1*x + u
y_{it} = a + b x_{it} + \epsilon_{it} ⇒ a + b*x
E(Y|X=x) = a + bx ⇒ a + b*x
\mathbb{E}[Y \mid X] = a + bX ⇒ a + b*X
y' = a + b I(x > 5) ⇒ a + b*(x > 5)
y = y0 - 0.5gt^2 ⇒ y0 - 0.5*g*t^2
y = y_max(1 - e^{-kt}) ⇒ `y_max`*(1 - exp(-k*t))
i = Imaxe^(-t/τ) ⇒ `Imax`*exp(-t/tau)
[A] = [A]_0 2^{-t/t_{1/2}} + A_\infty ⇒ A_0*2^(-t/`t_half`) + `A_inf`
f : x ↦ a ch x + b sh(x) + th ⇒ a*cosh(x) + b*sinh(x) + `th`
1,5.10^3 a x + b*1.10^x ⇒ 1.5*10^3*a*x + b*1.1^x
{a \over x} + b{\rm e}^{x} ⇒ a/x + b*exp(x)
def f(x, a): return a*x ⇒ a*x
lambda x, a: a*df['x'] ⇒ a*x
=SI(x<>3;a*PUISSANCE(x;2);b*PI()) ⇒ where(x != 3, a*x^2, b*pi)
"""


@pytest.mark.parametrize(("typed", "means"), rows(READINGS))
def test_reading(typed, means):
    assert to_text(parse(typed).written) == means


REFUSALS = r"""
1/2x + a ⇒ 1/(2*x) or (1/2)*x
a e^{-x^2/2\sigma^2} ⇒ two ways
a*exp(-E/k x) ⇒ two ways
a e^-kx ⇒ e^(-kx) or e^(-k)x
ae^2x ⇒ e^(2x) or e^(2)x
a*e^-b*x ⇒ two ways
a x^1/2 ⇒ x^(1/2)
a√2x ⇒ √(2x) or √(2)x
a sin x/2 ⇒ sin(x/2) or sin(x)/2
a sin 2*x ⇒ sin(2*x)
a sin2(x) ⇒ sin(x)^2 or sin(2*x)
asin(bx+c)+d ⇒ a*sin or arcsin
abx + c ⇒ a*b*x or `abx`
ax^2 + xw + b ⇒ x*w
ax + bcx^2 ⇒ b*c*x
3.10^-2 a x ⇒ 3*10^-2 or 3.1^-2
KP0e^(rt) ⇒ KP0*e
a + b(x - x̄) ⇒ mean
\sum_{k=1}^2 a_k \cos kx + b_k \sin kx ⇒ b_k is outside the sum
a*cost + b ⇒ cos(t) or `cost`
a*log(x+0,5) ⇒ write 0.5
a*max(0,x-2,5) ⇒ write 2.5
1,000 a x ⇒ 1000 or 1.000
1 000 a x ⇒ operator is missing
a(x+1)2 ⇒ operator is missing
a*sinn(x) ⇒ did you mean sin?
a sinn x ⇒ did you mean sin?
a\sqr{x} ⇒ did you mean \sqrt?
a*f(x) + b ⇒ f*(…)
\sigma(wx + b) ⇒ not a known function
a*x(1) + b*x(2) ⇒ x_1 or x*1
2½ a x ⇒ 2.5
a*(not x > 1) ⇒ opposite test
\sum_{k=0}^{2} ak x^k ⇒ a_k or a*k
Min + a*x ⇒ backticks
a*max(x) ⇒ max(x, a)
a*df.x ⇒ point
a + b*x > 3 ⇒ own brackets
a*(x == north) ⇒ "north"
a*(x > 2020-01-01) ⇒ date
y ~ x ⇒ y = a*x + b
y - b = ax ⇒ target alone
y_t = a y_{t-1} ⇒ index
ax + by + c ⇒ z =
\sum_{k=0}^n a_k x^k ⇒ whole numbers
a_1 x + \dots + a_n x^n ⇒ end on numbers
θᵀx ⇒ load some
\theta^T \phi(x) ⇒ matrix product
a*(x] ⇒ close it with “)”
a*x/(1 - 1) ⇒ divides by zero
a*x*sqrt(-1) ⇒ not a real number
a*x + log(0) ⇒ undefined
a*x*arcsin(2) ⇒ not a real number
a*x/(sin(1)^2 + cos(1)^2 - 1) ⇒ type its value
a*x + acos(cos(1e300)) ⇒ type its value
a*x + __import__(os) ⇒ “_” is out of place
"""


@pytest.mark.parametrize(("typed", "mend"), rows(REFUSALS))
def test_refusal_gives_the_mend(typed, mend):
    with pytest.raises(InputError) as error:
        parse(typed)
    assert mend in str(error.value.message)


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        (r"\theta_0 + θ₁·x² \cdot sinn(x)", "sinn"),
        (r"\left( a x + b", "("),
        ("a*x + b*sqrt(2 - 3) + c", "sqrt(2 - 3)"),
        ("y = ax + by", "y"),
    ],
)
def test_an_error_points_into_the_typed_text(typed, fault):
    with pytest.raises(FormulaError) as error:
        parse(typed)
    assert (error.value.start, error.value.end) == (at := typed.rindex(fault), at + len(fault))


def at(text, x):
    return parse(text).expression.subs({symbol("x"): x, symbol("a"): 1})


@pytest.mark.parametrize(("test", "value"), [(">", 0), (">=", 1), ("<", 0), ("≤", 1), ("≠", 0)])
def test_a_threshold_at_equality(test, value):
    assert at(f"a*(x {test} 3)", 3) == value


@pytest.mark.parametrize(
    "text", ["a*(x > 3)*log(x - 3)", "log(x - 3)*(a*(x > 3))", "a*where(x <= 3, 0, 2)/(x - 3)"]
)
def test_a_branch_that_is_off_adds_nothing(text):
    assert at(text, 3) == 0


def test_an_odd_root_is_real():
    assert at(r"a\sqrt[3]{x}", -8) == -2


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.name)
def test_every_function_reads_in_every_spelling(function):
    first = "x > 1" if function.name == "where" else "x"
    arguments = ", ".join([first, "2", "3"][: function.fewest])
    spellings = [f(s) for s in function.spellings.split() for f in (str.upper, "np.{}".format)]
    (expression,) = {parse(f"a*{name}({arguments})").expression for name in spellings}
    assert not expression.has(sp.re, sp.im)


@pytest.mark.parametrize(
    ("typed", "note"),
    [("a log x", "natural"), (r"ax + \varepsilon", "noise"), ("price = a*size", "No name is")],
)
def test_notes(typed, note):
    assert note in str(parse(typed).notes)


def test_names_are_plain_text_and_a_model_is_hashable():
    model = parse("y = ax + b")
    assert {type(name) for name in (*model.names, model.source(model.target).column)} == {str}
    assert {model: 1}[parse("y = ax + b")] == 1
