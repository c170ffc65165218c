"""`derive fit`: fit a model to a file, and print or save the result."""

import json
import math
from argparse import Namespace
from dataclasses import fields
from typing import Any

import derive
from derive.commands.output import Exit, kind_of, save, tell
from derive.data.options import Options
from derive.errors import InputError
from derive.fitting.judging.summary import summary_text
from derive.fitting.linear import Solver, solver_errors
from derive.fitting.nonlinear.options import typed_bounds, typed_values
from derive.messages import say
from solvers import GradientDescent, LevenbergMarquardt, NormalEquation

DESCENT_OPTIONS = ("learning_rate", "max_steps", "tolerance", "rule", "scale")


def run(options: Namespace) -> Exit:
    kind = options.output and kind_of(options.output, ("md", "tex", "py", "png", "svg"))
    fit = _fit(options)
    if options.json:
        print(json.dumps(_figures(fit), indent=2, allow_nan=False))
        for note in fit.notes:
            tell(note, options.lang)
    else:
        print(summary_text(fit, options.lang))
    if kind:
        save(options.output, _export(fit, kind, options))
    return Exit.DONE


def _fit(options: Namespace) -> derive.Fit:
    solver = _solver(options)
    table = derive.read_table(options.data, **_given(options, *(f.name for f in fields(Options))))
    model = derive.parse(
        options.formula,
        variables=options.variables,
        parameters=options.parameters,
        columns=table.headers,
        assign=_given(options, "x", "y"),
    )
    for note in (*table.notes, *model.notes):
        tell(note, options.lang)
    return derive.fit(
        model,
        table,
        solver=solver,
        cost=options.cost,
        start=typed_values(";".join(options.start)) or None,
        bounds=typed_bounds(";".join(options.bound)),
        fixed=typed_values(";".join(options.fix)),
    )


def _solver(options: Namespace) -> Solver:
    descent = _given(options, *DESCENT_OPTIONS)
    if options.solver == "gd":
        with solver_errors():
            return GradientDescent(**descent)
    if descent:
        raise InputError(say("Only gradient descent takes these settings: add --solver gd."))
    return LevenbergMarquardt() if options.solver == "lm" else NormalEquation()


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _figures(fit: derive.Fit) -> dict[str, object]:
    def number(value: float) -> float | None:
        return value if math.isfinite(value) else None  # JSON has no NaN

    return {
        "params": {name: number(value) for name, value in fit.params.items()},
        "stderr": {name: number(value) for name, value in fit.stderr.items()},
        "rss": number(fit.rss),
        "r2": number(fit.r2),
        "n": fit.n,
        "status": fit.status,
        "undetermined": fit.undetermined,
    }


def _export(fit: derive.Fit, kind: str, options: Namespace) -> str | bytes:
    lang = options.lang
    if kind == "py":
        return derive.to_script(fit, lang=lang)
    if kind in ("png", "svg"):
        return derive.to_bytes(derive.plot_fit(fit, lang=lang), kind)
    return derive.document(
        fit.model, fit=fit, format=kind, sheet=options.exercises, lang=lang, cost=options.cost
    )
