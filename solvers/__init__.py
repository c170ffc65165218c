"""Least squares on arrays: a problem goes in, and a `Solution` comes out.

The two rules of the lesson are in `normal_equation.py` and `gradient_descent.py`:

    Θ = (XᵀX)⁻¹XᵀY          Θ ← Θ − α·∇J,  with ∇J = Xᵀ(XΘ − Y)/N

The other files keep their digits, choose their rates, and extend them to nonlinear models.
"""

from solvers.descent.bowl import Bowl
from solvers.gradient_descent import GradientDescent
from solvers.levenberg_marquardt import LevenbergMarquardt
from solvers.nonlinear.problem import NonlinearProblem
from solvers.normal_equation import NormalEquation, TooLargeError
from solvers.problem import LinearProblem, ProblemError, UndefinedError
from solvers.solution import History, Solution, Status

__all__ = [
    "Bowl",
    "GradientDescent",
    "History",
    "LevenbergMarquardt",
    "LinearProblem",
    "NonlinearProblem",
    "NormalEquation",
    "ProblemError",
    "Solution",
    "Status",
    "TooLargeError",
    "UndefinedError",
]
