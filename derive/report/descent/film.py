"""A descent as plain data for the player: pictures, and every frame's pixels and numbers."""

import base64
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.transforms import Affine2D, Transform
from mpl_toolkits.mplot3d import proj3d

from derive.algebra.letters import letters
from derive.fitting.descent.runs import Run
from derive.formula.latex import parameter_colours
from derive.messages import Message, say
from derive.report.descent.backdrops import lettered
from derive.report.descent.panels import Mark, Panel
from derive.report.descent.showing import Showing
from derive.report.style import to_bytes
from solvers.exact.double import Array, lengths

POINTS_PER_INCH = 72
FAR = 1e5  # points; browsers draw nothing sensible much further off the page
MOST_SUMS = 4

Json = dict[str, Any]
Remember = Callable[..., Any]  # (name, compute, *inputs) -> compute(), perhaps from a cache


@dataclass(frozen=True, eq=False)
class Backdrop:
    """A panel's SVG picture, and the way from its data to its points, counted from the top left."""

    image: str
    box: list[float]  # of the axes: left, top, width, height
    transform: Transform
    projection: Array | None

    @staticmethod
    def of(panel: Panel, lang: str, dark: bool) -> "Backdrop":
        ax = panel.backdrop(lang, dark)
        for ground in (ax.patch, ax.figure.patch):  # the page's own colour shows through
            ground.set_visible(False)
        image = base64.b64encode(to_bytes(ax, "svg")).decode()
        (width, height), zoom = (
            np.multiply(panel.size, POINTS_PER_INCH),
            POINTS_PER_INCH / ax.figure.dpi,
        )
        page = Affine2D().scale(zoom, -zoom).translate(0, height)
        if ax.name == "3d":
            return Backdrop(
                image, [0, 0, width, height], ax.transData.frozen() + page, ax.get_proj()
            )
        (left, bottom), (right, top) = page.transform(ax.bbox.get_points())
        return Backdrop(
            image, [left, top, right - left, bottom - top], ax.transData.frozen() + page, None
        )

    def pixels(self, points: Array) -> Array:
        flat = points.reshape(-1, points.shape[-1])
        with np.errstate(all="ignore"):
            if self.projection is not None:
                flat = np.column_stack(proj3d.proj_transform(*flat.T, self.projection)[:2])
            return self.transform.transform(flat).clip(-FAR, FAR).reshape(*points.shape[:-1], 2)


def _forget(name: str, compute: Callable[[], Any], *inputs: Hashable) -> Any:
    return compute()


def screen(
    panel: Panel, lang: str = "en", dark: bool = False, remember: Remember = _forget
) -> Json:
    backdrop = remember(
        f"descent {panel.draw.__name__} {panel.name}",
        lambda: Backdrop.of(panel, lang, dark),
        *(panel.inputs, panel.size, lang, dark),
    )
    return {
        "name": panel.name,
        "title": panel.title.render(lang),
        "note": panel.note.render(lang) if panel.note else "",
        "legend": [(colour, text.render(lang)) for colour, text in panel.legend],
        "image": backdrop.image,
        "size": [round(side * POINTS_PER_INCH, 2) for side in panel.size],
        "box": backdrop.box,
        "marks": [_mark(mark, backdrop) for mark in panel.marks],
    }


def _mark(mark: Mark, backdrop: Backdrop) -> Json:
    def packed(points: Array | None) -> list[Json] | None:
        if points is None:
            return None
        return [_pack(rows, "<f4") for rows in np.moveaxis(backdrop.pixels(points), -1, 0)]

    return vars(mark) | {"points": packed(mark.points), "anchors": packed(mark.anchors)}


def _pack(rows: Array, dtype: str) -> Json:
    """Bytes travel faster than JSON's numbers, and can hold NaN. Equal rows are sent once."""
    sent = rows[:1] if (rows == rows[0]).all() else rows
    return {
        "bytes": base64.b64encode(sent.astype(dtype).tobytes()).decode(),
        "width": rows.shape[1],
    }


def update(showing: Showing, lang: str = "en") -> Json:
    """Each frame's update, next = now − α·direction, exactly as the solver's history has it."""
    run, model = showing.runs[0], showing.terrain.model
    history, rows, colours = run.history, showing.rows(run), parameter_colours(model)
    rates, directions = history.rates[rows], history.directions[rows]
    with np.errstate(all="ignore"):
        following = history.moving[rows] - rates[:, None] * directions
    following[rows == len(history.steps) - 1] = np.nan
    columns = np.stack([history.moving[rows], directions, following, history.thetas[rows]], axis=-1)
    shown = sorted([*dict.fromkeys((*showing.window.axes, *range(len(colours))))][:MOST_SUMS])
    totals = np.column_stack([rates, history.costs[rows], lengths(history.moving_gradients[rows])])
    cost = lettered(letters(model).cost.name)
    return {
        "sums": [
            {
                "colour": colours[model.parameters[j]],
                "rule": _rule(showing, j),
                "own": lettered(model.parameters[j].name) if run.solver.scale else "",
                "values": _pack(columns[:, j], "<f8"),
            }
            for j in shown
        ],
        "names": [cost, f"‖∇{cost}‖"],
        "totals": _pack(totals, "<f8"),
        "note": " ".join(note.render(lang) for note in _notes(showing, run)),
    }


def _rule(showing: Showing, j: int) -> list[str]:
    """The update in the derivation's letters. Every second piece is a subscript."""
    model, solver = showing.terrain.model, showing.runs[0].solver
    name, signs = lettered(model.parameters[j].name), letters(model)
    weight, rate, cost, direction = (
        lettered(sign.name) for sign in (signs.weight, signs.rate, signs.cost, signs.direction)
    )
    stem, index = (weight, name) if solver.scale else (name, "")
    along = [f"∂{cost}/∂{stem}", index] if solver.rule == "plain" else [direction, name]
    return [stem, index, f" ← {stem}", index, f" − {rate}·{along[0]}", along[1]]


def _notes(showing: Showing, run: Run) -> list[Message]:
    signs, count = letters(showing.terrain.model), len(showing.terrain.model.parameters)
    w, v = lettered(signs.weight.name), lettered(signs.direction.name)
    notes = [
        (run.solver.scale, say("Each {w} is a standardised parameter; yours is beside it.", w=w)),
        (run.solver.rule == "momentum", say("{v} is the gradient plus part of the last {v}.", v=v)),
        (
            run.solver.rule == "adam",
            say("{v} is the gradient's running mean over its running size.", v=v),
        ),
        (run.solver.batch_size, say("The gradient is that of this step's few rows.")),
        (count > MOST_SUMS, say("All {count} parameters move in this way.", count=count)),
    ]
    return [note for applies, note in notes if applies]
