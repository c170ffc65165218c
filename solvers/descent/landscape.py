"""The landscape that suits a problem, and a descent's first point on it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dnrm2 as norm

from solvers.descent.bowl import Bowl, FewParameters
from solvers.descent.curved import Curved
from solvers.descent.matrix_free import ManyParameters
from solvers.descent.slope import Landscape, Point
from solvers.nonlinear.problem import NonlinearProblem
from solvers.problem import LinearProblem, ProblemError, SettingError

FEW_PARAMETERS = 512  # up to here, XᵀX is worth forming


class StartError(ProblemError):
    def __init__(self) -> None:
        super().__init__("The cost or its gradient is not finite at the start: give another.")


def enter(problem: Any, start: ArrayLike | None, scale: bool) -> tuple[Landscape, Point]:
    curved = isinstance(problem, NonlinearProblem)
    size = (problem.problem if isinstance(problem, Bowl) else problem).n_parameters
    theta = np.full(size, float(curved)) if start is None else np.array(start, dtype=float)
    if theta.shape != (size,) or not np.isfinite(theta).all():
        raise SettingError("start", start, f"{size} finite numbers")
    landscape: Landscape
    if curved:
        landscape = Curved(problem, theta, scale)
    elif isinstance(problem, LinearProblem) and size > FEW_PARAMETERS:
        landscape = ManyParameters(problem, scale)
    else:
        landscape = FewParameters(problem if isinstance(problem, Bowl) else Bowl.of(problem), scale)
    point = landscape.at(landscape.scaling.from_user(theta))
    if not np.isfinite(point.size + norm(point.gradient)):
        raise StartError
    return landscape, point
