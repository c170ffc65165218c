"""The value of anything a derivation displays, on a small random table, with the sums written out.

Nothing here uses the rules: derivatives are high-precision differences of the model itself.
"""

import json
import operator
import random
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path

import mpmath
import sympy as sp

from derive.algebra.cost import Convention
from derive.algebra.letters import letters
from derive.algebra.notation import DOTS
from derive.algebra.verdict.linearity import check

mp = mpmath.MPContext()
mp.dps = 60
STEP = mp.mpf("1e-15")
ROWS = 7
CASES = json.loads((Path(__file__).parents[1] / "cases/formulas.json").read_text("utf-8"))
ACCEPTED = [case["text"] for case in CASES if "refuse" not in case]
FUNCTIONS = {"Abs": abs, "Max": max, "Min": min, "ceiling": mp.ceil}
TESTS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Elided(Exception):
    """The expression leaves some parameters out."""


def random_formula(seed):
    """A model that is defined for all positive data and parameters."""
    rng = random.Random(seed)
    forms = (
        "({} + {})", "({} * {})", "({} / {})", "sqrt({})", "({})^2", "({})^1.5", "exp(-{})",
        "log(1 + {})", "(2 + sin({}))", "(2 - tanh({}))", "atan({})", "({})^(1/(1 + {}))",
        "(1 + abs({} - 2))", "max({}, {})", "min({}, 2)", "where(x > 2, {}, {})", "(1 + erf({}))",
    )  # fmt: skip

    def grow(depth):
        if depth == 0:
            return rng.choice(["a", "b", "c", "x", "x", "3"])
        return rng.choice(forms).format(grow(depth - 1), grow(rng.randrange(depth)))

    return f"a*{grow(2)} - x/{grow(rng.choice([1, 3]))}"


def close(left, right):
    """A number may stand for a 1×1 matrix, and 0 for a column of zeros."""
    if isinstance(left, mp.matrix) and isinstance(right, mp.matrix):
        assert (left.rows, left.cols) == (right.rows, right.cols)
    return mp.norm(left - right) <= 1e-18 * (1 + mp.norm(left))


@dataclass(frozen=True)
class World:
    model: object
    convention: Convention
    data: dict
    theta: dict
    bound: dict = field(default_factory=dict)
    last: int = ROWS

    @staticmethod
    def around(model, convention=Convention.HALF_MEAN, seed=0):
        rng = random.Random(seed)
        data = {
            name: [mp.mpf(k + rng.random()) * 0.7 + 0.1 for k in rng.sample(range(ROWS), ROWS)]
            for name in (*model.variables, model.target)
        }
        theta = {name: mp.mpf(rng.uniform(0.5, 2.5)) for name in model.parameters}
        return World(model, convention, data, theta)

    def at(self, vector):
        return replace(self, theta=dict(zip(self.theta, vector, strict=True)))

    def solved(self):
        """At the least-squares solution; the tiny ridge settles dependent features."""
        gram = self.X.T * self.X + mp.eye(self.X.cols) * mp.mpf("1e-30")
        return self.at(mp.lu_solve(gram, self.X.T * self.Y))

    def slope(self, of, name, order=1):
        up, down = (
            replace(self, theta={**self.theta, name: self.theta[name] + h}) for h in (STEP, -STEP)
        )
        if order == 2:
            return (of(up) - 2 * of(self) + of(down)) / STEP**2
        return (of(up) - of(down)) / (2 * STEP)

    def on_row(self, expr, row):
        cells = {name: values[row] for name, values in self.data.items()}
        return replace(self, bound={**self.bound, **cells}).value(expr)

    def down(self, expr):
        return mp.matrix([self.on_row(expr, row) for row in range(ROWS)])

    @cached_property
    def R(self):
        return self.down(self.model.expression) - self.down(self.model.response)

    @cached_property
    def J(self):
        return (
            mp.mpf(self.convention.factor(sp.Integer(ROWS)).p)
            / self.convention.factor(sp.Integer(ROWS)).q
            * mp.norm(self.R) ** 2
        )

    @cached_property
    def X(self):
        return mp.matrix([list(self.slope(lambda w: w.R, name)) for name in self.theta]).T

    @cached_property
    def Y(self):
        return self.X * self.vector - self.R

    @cached_property
    def gradient(self):
        return mp.matrix([self.slope(lambda w: w.J, name) for name in self.theta])

    @property
    def vector(self):
        return mp.matrix([*self.theta.values()])

    def scaling(self, name):
        """A feature, its mean and its spread, as the solver takes them."""
        columns = {k: self.X[:, j] for j, k in enumerate(self.theta)}
        flat = [k for k, c in columns.items() if abs(c[0]) > 1e-20 and max(c) - min(c) < 1e-20]
        flat = flat if check(self.model).is_linear else []
        mean = sum(columns[name]) / ROWS if flat else 0
        spread = mp.norm(columns[name] - mean) / mp.sqrt(ROWS)
        return columns[name], mean, spread, flat[:1]

    def weight(self, name):
        _, _, spread, flat = self.scaling(name)
        if flat == [name]:
            return sum(self.X * self.vector) / ROWS
        return self.theta[name] * spread

    def letter(self, name):
        named = letters(self.model)
        meanings = {
            named.n: lambda: ROWS,
            named.cost: lambda: self.J,
            named.rate: lambda: mp.mpf("0.01"),
            named.design: lambda: self.X,
            named.jacobian: lambda: self.X,
            named.theta: lambda: self.vector,
            named.observed: lambda: self.Y,
            named.predicted: lambda: self.X * self.vector,
            named.residuals: lambda: self.R,
            named.function: lambda: self.down(self.model.expression),
            named.direction: lambda: mp.matrix([k + 1 for k in range(len(self.theta))]),
            named.hessian: lambda: mp.matrix(
                [list(self.slope(lambda w: w.gradient, k)) for k in self.theta]
            ),
            named.shift: lambda: (
                -mp.lu_solve(
                    self.X.T * self.X + mp.eye(self.X.cols) * mp.mpf("1e-30"), self.X.T * self.R
                )
            ),
            named.left: lambda: self.X.T,
            named.right: lambda: self.X,
            named.row: lambda: 1,
            named.column: lambda: len(self.theta),
            named.i: lambda: 2,
        }
        return meanings[name]()

    def value(self, expr):
        kind = type(expr).__name__
        if expr.is_Symbol:
            known = self.bound if expr in self.bound else self.theta
            return known[expr] if expr in known else self.letter(expr)
        if expr.is_Rational:
            return mp.mpf(expr.p) / expr.q
        if not expr.args and expr != DOTS:
            return True if expr is sp.true else mp.mpf(str(expr.evalf(60)))
        if hasattr(self, f"_{kind}"):
            return getattr(self, f"_{kind}")(*expr.args)
        values = [self.value(arg) for arg in expr.args]
        if expr.is_Relational:
            return TESTS[expr.rel_op](*values)
        return (
            reduce(FUNCTIONS[kind], values)
            if values[1:]
            else (FUNCTIONS.get(kind) or getattr(mp, kind))(*values)
        )

    def _Dots(self):
        raise Elided

    def _Add(self, *terms):
        if DOTS in terms and terms[-1].has(letters(self.model).n):
            return sum(self._Grid(*((term,) for term in terms)))
        return reduce(operator.add, map(self.value, terms))

    def _Mul(self, *factors):
        """A branch that is off contributes 0, even where the factors beside it are undefined."""
        values = [*map(self.value, factors)]
        off = any(v == 0 for v in values if not isinstance(v, mp.matrix))
        return mp.zero if off else reduce(operator.mul, values)

    def _Pow(self, base, exponent):
        try:
            return self.value(base) ** self.value(exponent)
        except ZeroDivisionError:
            return mp.nan

    def _Heaviside(self, step, _):
        return int(self.value(step) > 0)

    def _ITE(self, test, then, otherwise):
        return self.value(then if self.value(test) else otherwise)

    def _And(self, *tests):
        return all(map(self.value, tests))

    def _Piecewise(self, *branches):
        return next(self.value(branch.expr) for branch in branches if self.value(branch.cond))

    def _Marked(self, content):
        return self.value(content)

    def _Sum(self, term, limits):
        rows = range(1, ROWS + 1)
        return sum(replace(self, bound={**self.bound, limits[0]: k}).value(term) for k in rows)

    _BareSum = _Sum

    def _Derivative(self, expr, variable):
        return self.slope(lambda world: world.value(expr), *variable)

    def _Indexed(self, base, *indices):
        name, named = base.label, letters(self.model)
        if name in (named.mean, named.spread):
            return self.scaling(indices[0])[1 if name == named.mean else 2]
        if name == named.weight:
            return self.weight(indices[0])
        row = (self.last if indices[0] == named.n else int(self.value(indices[0]))) - 1
        if name == named.standard:
            feature, mean, spread, _ = self.scaling(indices[1])
            return (feature[row] - mean) / spread
        if name in (named.residual, named.distance):
            residual = self.on_row(self.model.expression, row) - self.on_row(
                self.model.response, row
            )
            return residual if name == named.residual else abs(residual)
        return self.data[name][row] if name in self.data else self._Entry(name, *indices)

    def _Entry(self, whole, row, column=sp.S.One):
        return self.value(whole)[int(self.value(row)) - 1, int(self.value(column)) - 1]

    def _Grid(self, *rows):
        if DOTS in rows[0]:
            return (
                self._Grid(*zip(*rows, strict=True)).T
                if DOTS not in [r[0] for r in rows]
                else self._Dots()
            )
        worlds = [(self, row) for row in rows]
        if len(rows) == 4 and rows[2][0] == DOTS and self._over_rows(rows):
            worlds[2:] = [(replace(self, last=k), rows[3]) for k in range(3, ROWS + 1)]
        return mp.matrix([[world.value(cell) for cell in row] for world, row in worlds])

    def _over_rows(self, rows):
        return len(self.theta) <= 4 or any(c.has(sp.Indexed) and not c.has(sp.Sum) for c in rows[3])

    def _Call(self, name, *arguments):
        if name == letters(self.model).function:
            return self.on_row(self.model.expression, int(self.value(letters(self.model).i)) - 1)
        moved = arguments[0].has(letters(self.model).theta)
        return (self.at(self.value(arguments[0])) if moved else self).value(name)

    def _Gradient(self, _):
        return self.gradient

    def _Transposed(self, matrix):
        return self.value(matrix).T

    def _Inverse(self, matrix):
        return self.value(matrix) ** -1

    def _Norm(self, vector):
        return mp.norm(self.value(vector))

    def _Mean(self, expr):
        return sum(self.down(expr)) / ROWS

    def _Covariance(self, x, y):
        centred = [self.down(expr) - self._Mean(expr) for expr in (x, y)]
        return (centred[0].T * centred[1])[0] / ROWS

    def _Variance(self, x):
        return self._Covariance(x, x)

    def _AtStep(self, name, step):
        return self.value(name) if step.is_Symbol else self.descended(name)

    def descended(self, name):
        moved = self.vector - self.letter(letters(self.model).rate) * self.gradient
        return self.at(moved).value(name)
