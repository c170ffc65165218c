"""Feed the player, and turn what the user does in it into settings."""

import json
from typing import Any

import numpy as np

from derive.algebra.letters import letters
from derive.app import settings
from derive.app.descent.choices import PRESETS, RATE, START, TYPED
from derive.app.descent.player.component import show_player
from derive.app.scene import Scene
from derive.app.voice import plain
from derive.fitting.descent.rates import expected_steps, forecast
from derive.fitting.descent.starts import start_at
from derive.messages import Message, format_number, say
from derive.report.descent import dial as descent_dial
from derive.report.descent import film as descent_film
from derive.report.descent.backdrops import lettered
from derive.report.descent.film import Json
from derive.report.descent.panels import panels
from derive.report.descent.showing import Showing
from solvers import Bowl

VIEWS = {"map": say("Map"), "bowl": say("3-D")}
VIEW = settings.choice("gd_view", "map", VIEWS)
LABELS = {
    "player": say("Descent player"),
    "play": say("Play"),
    "pause": say("Pause"),
    "back": say("Previous step"),
    "forward": say("Next step"),
    "scrub": say("Step"),
    "speed": say("Speed"),
    "update": say("This step's update"),
    "needed": say("steps needed"),
    "slider": say("Learning rate"),
}


def show(scene: Scene, showing: Showing) -> None:
    def set_start(shares: list[float]) -> None:
        TYPED.set(start_at(showing.window, shares, scene.lang))
        START.set("typed")

    inputs = showing, scene.lang, RATE.value
    film = scene.remember("descent film", lambda: json.dumps(_film(scene, showing)), *inputs)
    show_player(
        film,
        rate=lambda text: RATE.set(str(text).strip() or RATE.default),
        view=lambda view: VIEW.set(VIEW.read(view)),
        start=set_start,
    )


def _film(scene: Scene, showing: Showing) -> Json:
    counter = say("step {step} of {last}", step="#", last=int(showing.steps[-1]))
    rate = say("Learning rate {rate} =", rate=lettered(letters(scene.model).rate.name))
    labels = LABELS | {"counter": counter, "rate": rate}
    film = {
        "run": str(hash(showing.runs)),
        "lang": scene.lang,
        "labels": {name: plain(text) for name, text in labels.items()},
        "steps": showing.steps.tolist(),
        "panels": [
            descent_film.screen(p, scene.lang, scene.dark, scene.remember) for p in panels(showing)
        ],
    }
    _offer_on_map(next(panel for panel in film["panels"] if panel["name"] == "map"), showing)
    if showing.runs:
        film |= {"update": descent_film.update(showing, scene.lang), "dial": _dial(scene, showing)}
    return film


def _offer_on_map(panel: Json, showing: Showing) -> None:
    flat = len(showing.window.axes) == 1 or not showing.bowl
    if len(showing.window.axes) == 2:
        panel["views"] = _buttons(VIEWS, "map" if flat else "bowl")
    if flat and showing.runs:
        panel["clickable"] = True
        panel["note"] += " " + plain(say("Click to start elsewhere."))


def _dial(scene: Scene, showing: Showing) -> Json:
    terrain, run = showing.terrain, showing.runs[0]
    solver, curvature = run.solver, terrain.curvature(run.solver.scale)
    rate, excuse = solver.learning_rate, _no_forecast(showing)

    def predict(rates: Any) -> Any:
        if excuse or not isinstance(terrain.problem, Bowl):
            return np.full(len(rates), np.inf)
        return expected_steps(terrain.problem, solver.scale, run.start, rates, solver.tolerance)

    def outlook(steps: float) -> Message:
        return excuse or forecast(steps)

    fixed = scene.remember(
        "descent dial",
        lambda: descent_dial.dial(
            curvature, predict(descent_dial.stops(curvature)), outlook, scene.lang
        ),
        *(solver.scale, solver.tolerance, run.start.tobytes(), excuse, scene.lang),
    )
    if rate is None:
        current = ("", plain(say("The solver chooses the rate by itself.")))
    else:
        current = (format_number(rate, scene.lang), plain(outlook(predict([rate])[0])))
    # Adam's rate is a distance, so neither the slider's marks nor the presets bear on it.
    marked = solver.rule != "adam"
    return fixed | {
        "current": current,
        "marked": marked,
        "share": descent_dial.share(curvature, rate or float(run.history.rates[0])),
        "presets": _buttons(PRESETS if marked else {"auto": PRESETS["auto"]}, RATE.value),
    }


def _no_forecast(showing: Showing) -> Message | None:
    solver = showing.runs[0].solver
    if solver.rule == "adam":
        return say("With Adam, α is about how far each parameter moves in a step.")
    if not showing.terrain.linear:
        return say("This cost is no bowl: the marks hold only near its lowest point.")
    if solver.rule != "plain" or solver.batch_size:
        return say("The marks are those of plain descent.")
    return None


def _buttons(names: dict[str, Message], chosen: str) -> list[Json]:
    return [
        {"key": key, "label": plain(name), "chosen": key == chosen} for key, name in names.items()
    ]
