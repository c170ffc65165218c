import numpy as np
import pytest
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose, assert_array_equal

import derive
from derive.data.examples import EXAMPLES
from derive.data.reader import as_table
from derive.fitting.judging.rivals import propose_rivals
from derive.fitting.judging.splits import split
from derive.fitting.judging.sweep import sweep_degrees
from derive.fitting.judging.validation import compare
from derive.fitting.teaching.sample import sample_table
from solvers import LevenbergMarquardt


def parabola(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 5, n)
    return {"x": x, "y": 3 + x**2 + rng.normal(0, 0.5, n)}


def by_hand(x, y, degree, parts, to=np.asarray, back=np.asarray):
    """Pooled training and held-out errors, by NumPy's own polynomial fit."""
    training, held_out = [], []
    for fold in parts.folds:
        seen = np.setdiff1d(np.arange(len(x)), fold)
        errors = back(Polynomial.fit(x[seen], to(y[seen]), degree)(x)) - y
        training += [*errors[seen]]
        held_out += [*errors[fold]]
    return [np.sqrt(np.mean(np.square(errors))) for errors in (training, held_out)]


def scores(comparison):
    return {score.letter: score for score in comparison.ranking}


@pytest.mark.parametrize(("n", "folds", "held"), [(3, 3, 3), (31, 5, 31), (400, 1, 100)])
def test_a_split_holds_each_row_out_at_most_once(n, folds, held):
    parts = split(n)
    assert (len(parts.folds), len(parts.held_out), len(set(parts.held_out))) == (folds, held, held)
    assert_array_equal(parts.held_out, split(n).held_out)
    assert n == 3 or not np.array_equal(parts.held_out, split(n, seed=1).held_out)


@pytest.mark.parametrize("n", [30, 400])
def test_errors_are_those_found_by_hand_in_the_targets_units(n):
    data = parabola(n)
    found = compare(["y = a x + b", "a + b x + c x^2", "log(y) = a x + b"], data)
    x, y, parts = data["x"], data["y"], found.split
    expected = (
        by_hand(x, y, 1, parts),
        by_hand(x, y, 2, parts),
        by_hand(x, y, 1, parts, np.log, np.exp),
    )
    assert_allclose([(s.training, s.held_out) for s in map(scores(found).get, "ABC")], expected)
    assert found.ranking[0].letter == "B"


@pytest.mark.parametrize("n", [30, 400])
def test_nothing_about_held_out_rows_reaches_a_fit(n):
    data, formulas = parabola(n), ["a x + b", "sqrt(y) = a x + b", "a x^b + c"]
    spoilt = {name: column.copy() for name, column in data.items()}
    spoilt["x"][split(n).folds[0]] *= 3
    spoilt["y"][split(n).folds[0]] += 50
    clean, other = (
        scores(compare(formulas, d, solver=LevenbergMarquardt())) for d in (data, spoilt)
    )
    assert [clean[k].fit.params for k in "ABC"] == [other[k].fit.params for k in "ABC"]
    assert_array_equal(*(sweep_degrees("a x", d).curves[0].at(data["x"]) for d in (data, spoilt)))


def test_all_formulas_use_the_rows_that_all_can_use():
    data = parabola(40) | {"z": np.r_[[np.nan] * 6, np.arange(34.0)]}
    found = compare(["y = a x + b", "a x + b + c z"], data)
    alone = compare(["y = a x + b"], {name: column[6:] for name, column in data.items()})
    assert scores(found)["A"].held_out == alone.ranking[0].held_out
    assert "6 rows" in str(found.notes)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("y = a x +", ""),
        ("y = a log(x - 3)", "no finite value"),
        ("y = a log(-z)", "no finite value"),
        ("y = a*rare + b", "3 complete rows"),
        ("z = a x", "another column"),
        ("y = a x^b", "only on request"),
        ("y = a + b*(x > 5.5)", "no single finite value"),
        ("abs(y - 12) = a x + b", "cannot be turned back"),
    ],
)
def test_one_bad_formula_does_not_spoil_the_others(bad, cause):
    data = parabola(40) | {"z": np.r_[[np.nan] * 6, 1:35], "rare": np.r_[1, 2, [np.nan] * 38]}
    data["x"][0] = 6
    found, alone = compare(["y = a x + b", bad], data), compare(["y = a x + b"], data)
    assert [s.held_out for s in found.ranking] == [alone.ranking[0].held_out]
    assert [(f.letter, f.text) for f in found.failures] == [("B", bad)]
    assert cause in str(found.failures[0].error)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_errors_follow_the_targets_unit_however_extreme(unit):
    data = parabola(30)
    scaled, formulas = data | {"y": data["y"] * unit}, ["a x + b", "a x^2 + b"]
    for one, other in zip(*(compare(formulas, d).ranking for d in (data, scaled)), strict=True):
        assert_allclose(
            [other.training / unit, other.held_out / unit], [one.training, one.held_out]
        )
    assert sweep_degrees("a x", scaled).best == sweep_degrees("a x", data).best


def test_x_and_y_mean_what_they_do_in_the_first_formula():
    x, y = parabola(30).values()
    found = compare(
        ["price = a*size + b", "y = c x + d", "e0 + k*size"], {"size": x, "price": y, "age": -x}
    )
    assert_allclose([score.held_out for score in found.ranking], [found.ranking[0].held_out] * 3)


def test_with_nothing_set_the_first_example_shows_overfitting():
    example = EXAMPLES["houses"]
    model = derive.parse(example.formula, columns=example.table().headers)
    found = compare([model, *propose_rivals(model, example.table())], example.table())
    assert [len(scores(found)[k].model.parameters) for k in "ABCD"] == [2, 1, 3, 10]
    assert "A predicts the held-out rows best" in str(found.lesson)
    assert "D fits the training rows best, yet predicts worse" in str(found.lesson)


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("`sale price` = a*`floor area (m²)`", ["floor area (m²)", "sale price"]),
        ("log(y) = a*c0 + b*c1", ["c0", "c1", "y"]),
        ("e = a*c", ["c", "e"]),
        ("y = a t", ["t", "y"]),
        ("y = m", ["y"]),
    ],
)
def test_proposed_rivals_read_the_same_columns_whatever_their_names(formula, names):
    table = as_table(
        dict(zip(names, np.random.default_rng(0).uniform(2000, 2020, (3, 40)), strict=False))
    )
    model = derive.parse(formula, columns=table.headers)
    found = compare([model, *propose_rivals(model, table)], table)
    assert found.failures == ()
    assert len(found.ranking) >= len(names)


@pytest.mark.parametrize("formula", ["a x1 + b x2", "f(t) = a t + b", 'h = a + b*(site == "n")'])
def test_rivals_are_proposed_for_a_model_typed_with_no_data(formula):
    model = derive.parse(formula)
    table = sample_table(model)
    found = compare([model, *propose_rivals(model, table)], table)
    assert found.failures == ()
    assert len(found.ranking) > 1


@pytest.mark.parametrize("n", [25, 9000])
def test_the_sweep_matches_a_fit_of_each_degree(n):
    data = parabola(n)
    sweep = sweep_degrees("a x + b", data, highest=8)
    expected = [by_hand(data["x"], data["y"], degree, sweep.split) for degree in range(9)]
    assert_allclose(np.transpose([sweep.training, sweep.held_out]), expected, rtol=1e-7)
    assert sweep.best == 2
    assert ("they overfit" in str(sweep.lesson)) == (n == 25)


def test_the_sweep_usually_finds_the_true_degree():
    assert sum(sweep_degrees("a x", parabola(40, seed)).best == 2 for seed in range(50)) >= 45


def test_the_sweep_stops_where_the_rows_no_longer_fix_a_polynomial():
    assert len(sweep_degrees("a x", {"x": [1, 2, 3] * 9, "y": np.arange(27.0)}).training) == 3
    assert len(sweep_degrees("a x", {"x": [1, 1, 1], "y": [1, 2, 3]}).training) == 1


def test_the_sweep_bears_values_that_span_many_orders():
    x = np.geomspace(1e-30, 1, 30)
    sweep = sweep_degrees("a x", {"x": x, "y": np.cos(np.arange(30))})
    assert np.isfinite([sweep.training, sweep.held_out]).all()
    assert sweep.best == 0


def test_on_exact_data_the_true_degree_is_enough():
    x = np.linspace(1990, 2020, 40)
    sweep = sweep_degrees("a x", {"x": x, "y": (x - 2001) ** 3})
    assert sweep.best == 3
    assert "they overfit" not in str(sweep.lesson)
