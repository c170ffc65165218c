import numpy as np
import pytest

from derive.data.examples import EXAMPLES
from derive.errors import InputError
from derive.fitting.descent import sizes as descent_sizes
from derive.fitting.descent.rates import expected_steps, preset_rates, scaling_compared
from derive.fitting.descent.runs import DRAWN_ROWS, survey
from derive.fitting.descent.starts import random_start, spread_starts, start_at, typed_start
from derive.fitting.descent.story import why_it_stopped
from derive.fitting.descent.surface import ASPECT, default_axes, frame, parabolas
from derive.fitting.descent.valleys import compare_ends, convexity, descend_smoothly
from solvers import GradientDescent, Status
from tests import strd


def example(key, cost="half_mean"):
    return survey(EXAMPLES[key].formula, EXAMPLES[key].table(), cost)


def descend(terrain, rate, start=None, **options):
    start = np.zeros(len(terrain.model.parameters)) if start is None else start
    return terrain.descend(GradientDescent(learning_rate=rate, **options), start)


def story(terrain, run):
    return " ".join(map(str, why_it_stopped(terrain, run)))


def planted(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 2)) * [1, 3] + rng.normal(size=2)
    data = {"x1": X[:, 0], "x2": X[:, 1], "y": X @ rng.normal(size=2) + rng.normal(2, 1, 40)}
    return survey("y = a x1 + b x2 + c", data), np.column_stack([X, np.ones(40)]), data["y"]


@pytest.mark.parametrize("seed", range(4))
def test_the_marks_come_from_the_hessian(seed):
    terrain, X, _ = planted(seed)
    low, *_, high = np.linalg.eigvalsh(X.T @ X / len(X))
    curvature = terrain.curvature(scale=False)
    found = curvature.smooth_rate, curvature.stable_rate, preset_rates(terrain, False)["fastest"]
    assert found == pytest.approx((1 / high, 2 / high, 2 / (high + low)))


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_real_runs_overshoot_and_diverge_where_predicted(seed, scale):
    terrain = planted(seed)[0]
    curvature = terrain.curvature(scale)
    steepest = np.linalg.eigh(curvature.hessian)[1][:, -1]

    def overshoots(rate):
        slopes = descend(terrain, rate, scale=scale, max_steps=1).history.moving_gradients
        return np.prod(slopes @ steepest) < 0

    assert not overshoots(0.99 * curvature.smooth_rate)
    assert overshoots(1.01 * curvature.smooth_rate)
    assert (
        descend(terrain, 0.99 * curvature.stable_rate, scale=scale).solution.status == "converged"
    )
    assert descend(terrain, 1.01 * curvature.stable_rate, scale=scale).solution.status == "diverged"


@pytest.mark.parametrize("tolerance", [None, 1e-3])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_real_runs_take_the_steps_predicted(seed, scale, tolerance):
    terrain = planted(seed)[0]
    rates, start = preset_rates(terrain, scale), random_start(terrain, seed)
    tried = [rates["smooth"], rates["fastest"], 0.98 * terrain.curvature(scale).stable_rate]
    predicted = expected_steps(terrain.problem, scale, start, tried, tolerance)
    runs = [descend(terrain, rate, start, scale=scale, tolerance=tolerance) for rate in tried]
    assert [run.solution.steps for run in runs] == pytest.approx(predicted, rel=0.02, abs=1)
    assert np.isinf(expected_steps(terrain.problem, scale, start, [rates["diverging"]], tolerance))


@pytest.mark.parametrize("seed", range(4))
def test_no_fixed_rate_beats_the_fastest_in_the_long_run(seed):
    terrain = planted(seed)[0]
    fastest, bottom = preset_rates(terrain, False)["fastest"], terrain.lowest.theta
    start = bottom + np.linalg.eigh(terrain.curvature(False).hessian)[1].sum(axis=1)

    def error(rate):
        run = descend(terrain, rate, start, scale=False, tolerance=0, max_steps=60)
        return np.linalg.norm(run.solution.theta - bottom)

    assert error(fastest) < min(error(0.8 * fastest), error(1.02 * fastest))


@pytest.mark.parametrize("key", ["houses", "parabola", "plane", "dependent", "scaling"])
def test_each_preset_does_what_its_name_says(key):
    terrain = example(key)
    runs = {name: descend(terrain, rate) for name, rate in preset_rates(terrain, True).items()}
    steps = {name: run.solution.steps for name, run in runs.items()}
    assert steps["fastest"] < steps["smooth"] < steps["small"]
    assert runs["diverging"].solution.status is Status.DIVERGED
    rise = runs["smooth"].history.costs - terrain.lowest.cost
    assert rise[1] > 0.02 * rise[0], "one jump"
    assert (np.diff(rise) <= 1e-12 * rise[0]).all()


def test_the_cost_convention_changes_the_rates():
    usual, summed = example("houses"), example("houses", "sum")
    assert summed.curvature(True).stable_rate == pytest.approx(2 / (2 * usual.n))
    assert summed.lowest.cost == pytest.approx(2 * usual.n * usual.lowest.cost)


def test_standardising_turns_the_valley_of_houses_into_a_round_bowl():
    terrain = example("houses")
    window = frame(terrain, True, (0, 1))
    assert terrain.curvature(False).condition > 1e4
    assert np.divide(*window.size) == pytest.approx(ASPECT)
    ring = window.place([0.5, 0.5]) + 1e5 * np.array([[1, 0], [0, 1], [-0.6, 0.8]])
    assert window.cost(ring) == pytest.approx(terrain.lowest.cost + 1e10 / 2)
    assert "condition number 1; 1 step " in str(scaling_compared(terrain, descend(terrain, 0.2))[1])


def test_the_map_holds_the_other_parameters_at_their_best():
    terrain, X, y = planted(0)
    places, costs = frame(terrain, False, (2, 0)).grid(5)
    thetas = np.tile(np.linalg.lstsq(X, y)[0], (5, 5, 1))
    thetas[..., [2, 0]] = places
    assert costs == pytest.approx(((thetas @ X.T - y) ** 2).mean(axis=-1) / 2)


@pytest.mark.parametrize("scale", [False, True])
def test_a_parabola_is_the_cost_along_its_parameter(scale):
    terrain, X, y = planted(1)
    run, window = descend(terrain, 0.01, scale=scale, max_steps=3), frame(terrain, scale, (0, 1))
    curves, slopes = parabolas(window, run.history.thetas, 1, run.history.costs[0])
    moving = np.repeat(run.history.moving[:, None], curves.shape[1], axis=1)
    moving[..., 1] = curves[..., 0]
    residuals = window.chart.to_user(moving) @ X.T - y
    assert curves[..., 1] == pytest.approx((residuals**2).mean(axis=-1) / 2)
    assert slopes == pytest.approx(run.history.moving_gradients[:, 1])


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("key", ["houses", "cubic", "dependent"])
def test_the_window_holds_the_path_and_stays_put_for_a_click(key, scale):
    terrain = example(key)
    window = frame(terrain, scale, default_axes(terrain))
    run = descend(terrain, preset_rates(terrain, scale)["smooth"], scale=scale, max_steps=300)
    assert all(map(window.holds, run.history.thetas))
    clicked = typed_start(terrain.model, start_at(window, [0.2, 0.9], "fr"))
    assert (window.locate(clicked) - window.low) / window.size == pytest.approx(
        [0.2, 0.9], abs=0.003
    )
    assert frame(terrain, scale, window.axes, clicked) == window
    assert frame(terrain, scale, window.axes, 100 * clicked).holds(100 * clicked)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("a = 1.5; b = -2", [1.5, -2]),
        ("a=1,5; b=−2e3", [1.5, -2000]),
        ("b = 2, a = 1,25", [1.25, 2]),
        ("b = 3;", [0, 3]),
        ("", [0, 0]),
    ],
)
def test_typed_starts(text, start):
    assert typed_start(example("houses").model, text).tolist() == start


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1; 2", "with its name"), ("c = 1", "no parameter “c”"), ("a = nan", "not a number")],
)
def test_a_bad_start_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        typed_start(example("houses").model, text)


def test_a_random_start_follows_its_seed():
    terrain = example("houses")
    first, again, other = (random_start(terrain, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"rate": 0.2}, "reached the minimum. It agrees with the normal equation to 8 digits."),
        ({"rate": 0.2, "max_steps": 3}, "limit of 3 steps. a is still 51.2% away"),
        ({"rate": 0.2, "tolerance": 1e5}, "is below ε = 100000"),
        ({"rate": 1e-5, "scale": False, "max_steps": 99}, "standardise the features"),
        ({"rate": 2.5}, "Choose α below 2."),
        ({"rate": 1e300}, "Choose α below 2."),
    ],
)
def test_why_it_stopped(options, told):
    terrain = example("houses")
    assert told in story(terrain, descend(terrain, **options)).replace("b is still", "a is still")


def test_a_long_table_is_drawn_in_part_and_fitted_whole():
    x = np.random.default_rng(0).normal(size=50_000)
    y = 3 * x + np.sin(50 * x)
    terrain = survey("y = a x + b", {"x": x, "y": y})
    assert len(terrain.drawn) == DRAWN_ROWS
    assert descend(terrain, 0.5).solution.theta == pytest.approx(np.polyfit(x, y, 1))


def test_a_sine_has_a_witness_and_its_runs_end_in_different_valleys():
    terrain, table = example("sine"), EXAMPLES["sine"].table()
    window = frame(terrain, False, default_axes(terrain))
    x, y = table.columns.values()
    ends = window.witness.first, window.witness.second
    first, second, middle = (
        np.mean((a + np.sin(b * x) - y) ** 2) for a, b in (*ends, sum(ends) / 2)
    )
    assert middle > (first + second) / 2
    solver = GradientDescent(preset_rates(terrain, True)["smooth"], max_steps=300)
    runs = [descend_smoothly(terrain, solver, start) for start in spread_starts(window, 6)]
    assert len({round(run.solution.theta[1], 1) for run in runs}) >= 3
    assert "the start decides" in str(compare_ends(terrain, runs))


def test_runs_that_crawl_along_one_valley_are_not_called_different():
    terrain = example("power")
    solver = GradientDescent(preset_rates(terrain, True)["smooth"], max_steps=60)
    starts = spread_starts(frame(terrain, False, default_axes(terrain)), 6)
    runs = [descend_smoothly(terrain, solver, start) for start in starts]
    assert all(run.solution.cost < run.history.costs[0] for run in runs)
    assert "the start decides" not in str(compare_ends(terrain, runs))


def test_no_witness_is_claimed_for_a_convex_cost():
    x = np.linspace(1, 2, 20)
    terrain = survey("y = exp(a) x", {"x": x, "y": -x})
    window = frame(terrain, False, (0,))
    assert window.witness is None
    assert "No sign" in str(convexity(window)[0])


def test_the_size_experiment_measures_both_methods_within_its_time():
    shares = []
    measures = descent_sizes.measure_sizes(1.0, shares.append)
    assert shares == sorted(shares) and 0 < shares[-1] <= 1
    normal = max((m for m in measures if m.method == "normal"), key=lambda m: m.parameters)
    assert normal.memory >= 8 * normal.parameters**2
    far, growth = descent_sizes.at_a_million(measures), 1e6 / normal.parameters
    assert far["normal"].seconds == pytest.approx(normal.seconds * growth**3)
    assert far["normal"].memory == pytest.approx(normal.memory * growth**2)
    assert far["descent"].memory < far["normal"].memory / 100


def test_a_start_whose_cost_would_overflow_is_refused():
    with pytest.raises(InputError, match="choose another"):
        descend(example("houses"), 0.2, [1e200, 0])


@pytest.mark.parametrize("name", ["Norris", "Pontius"])
def test_the_first_view_reaches_certified_values(name):
    case = strd.load(name)
    terrain = survey(case.formula, case.data)
    run = descend(terrain, preset_rates(terrain, True)["smooth"], max_steps=5_000)
    certified = [case.params[parameter.name] for parameter in terrain.model.parameters]
    assert run.solution.theta == pytest.approx(certified, rel=1e-6, abs=0)
