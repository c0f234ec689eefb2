"""The learned and adjusted variants: exact, leak-free, and better where they should be."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import ShuffleSplit, cross_val_score

from nearkin import KNNClassifier, KNNClassifierCV, KNNRegressor, KNNRegressorCV, sweep_k
from nearkin.geometry import sample
from nearkin.geometry.learn import learn_distance
from nearkin.geometry.screening import may_be_codes
from nearkin.params.sections import SplitParams
from nearkin.splits.draw import draw_splits
from tests import reference
from tests.sweeps import dataset_of, predictions_of

TASKS = pytest.mark.parametrize("task", ["classes", "numbers"])
FIXED = {"classes": KNNClassifier, "numbers": KNNRegressor}
TUNED = {"classes": KNNClassifierCV, "numbers": KNNRegressorCV}


def mixed(task, n_rows=300, seed=0):
    """Numbers, ties, a skewed column, missing values, and categories, some very rare."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n_rows),
            "rooms": rng.integers(1, 5, n_rows),
            "debt": rng.lognormal(size=n_rows) * (rng.random(n_rows) < 0.3),
            "noise": rng.random(n_rows),
            "town": [f"town_{int(code)}" for code in rng.exponential(4, n_rows)],
            "garden": rng.choice(["no", "yes"], n_rows),
        }
    )
    y = 2 * X["size"] + X.rooms * (X.garden == "yes") + X.town.str.len() + rng.normal(size=n_rows)
    X.loc[rng.random(n_rows) < 0.05, "size"] = np.nan
    return X, np.digitize(y, [6, 9]) if task == "classes" else y.to_numpy()


def outputs(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


@TASKS
def test_a_sweep_equals_separate_fits(task):
    X, y = mixed(task)
    splits = ShuffleSplit(3, test_size=0.3, random_state=0)
    ours, theirs = ("brier", "neg_brier_score") if task == "classes" else ("r2", "r2")
    scores = sweep_k(X, y, [1, 9, 40], splits, variant=None, score=ours).scores
    assert set(scores.variant) == {"plain", "learned", "adjusted"}
    for (variant, distance, weights, k), rows in scores.groupby(list(scores)[:3] + ["k"]):  # noqa: RUF005
        model = FIXED[task](k, distance, weights=weights, variant=variant)
        expected = cross_val_score(model, X, y, cv=splits, scoring=theirs)
        assert rows[ours].abs().tolist() == pytest.approx(abs(expected), abs=1e-9)


@TASKS
@pytest.mark.parametrize("distance", ["manhattan", "euclidean"])
@pytest.mark.parametrize("weights", ["uniform", "triangular"])
def test_predictions_equal_brute_force_in_the_learned_geometry(task, distance, weights):
    X, y = mixed(task, 700)
    X = X.fillna(0)
    estimator = FIXED[task](12, distance, weights=weights, variant="adjusted")
    estimator.fit(X[:600], y[:600])
    model, values = estimator._model, estimator._values(X)
    (curves, factors, is_category), trend = model.geometry.axes, model.geometry.trend

    def heights(curves):
        spans = zip(curves.columns, curves.starts, curves.starts[1:], strict=False)
        return np.array(
            [
                [np.interp(values[:, j], curves.knots[a:b], own) for own in curves.heights[a:b].T]
                for j, a, b in spans
            ]
        ).T

    placed, sums = heights(curves)[:, 0], heights(trend.effects).sum(axis=2) + trend.intercepts
    answers = np.eye(3)[y] if task == "classes" else y[:, None]
    if task == "classes":
        sums = np.exp(sums) / np.exp(sums).sum(axis=1, keepdims=True)
    expected, categorical = [], np.flatnonzero(is_category)
    for query in range(600, 700):
        apart = reference.differences(placed[:600], placed[query], [1] * len(factors), categorical)
        found = np.linalg.norm(apart * factors, 1 if distance == "manhattan" else 2, axis=1)
        _, shares = reference.mean(found, y[:600], 12, weights)
        expected.append(shares @ answers[:600] + sums[query] - shares @ sums[:600])
    expected = np.array(expected)
    if task == "classes":
        expected = expected.clip(0, 1) / expected.clip(0, 1).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(outputs(estimator, X[600:]), expected.squeeze(), atol=1e-9)


@TASKS
@pytest.mark.parametrize("most_rows", [10**5, 200], ids=["every row", "a sample"])
def test_order_threads_and_units_change_no_prediction(task, most_rows, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_ROWS", most_rows)
    monkeypatch.setattr(sample, "_FEWEST_ROWS", 100)
    (X, y), (queries, _) = mixed(task, 500), mixed(task, 100, seed=1)
    first = TUNED[task](cv=3, n_jobs=1).fit(X, y)
    assert first.variant_ != "plain"
    rows = np.random.default_rng(0).permutation(len(X))
    shuffled = TUNED[task](cv=3, n_jobs=2).fit(X.iloc[rows, ::-1], y[rows])
    assert (shuffled.variant_, shuffled.n_neighbors_) == (first.variant_, first.n_neighbors_)
    np.testing.assert_allclose(outputs(shuffled, queries), outputs(first, queries), atol=1e-9)

    def in_other_units(frame):
        return frame.assign(rooms=frame.rooms * 2.54 + 32, debt=frame.debt / 1000)

    converted = TUNED[task](cv=3).fit(in_other_units(X), y)
    np.testing.assert_allclose(
        outputs(converted, in_other_units(queries)), outputs(first, queries), atol=1e-3
    )


def test_a_table_of_repeated_rows_learns_alike_in_any_order():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (400, 6))
    y, rows = X[:, 0] * X[:, 1] + rng.integers(0, 3, 400) / 2, rng.permutation(400)
    one = KNNRegressor(9, variant="adjusted").fit(X, y).predict(X)
    other = KNNRegressor(9, variant="adjusted").fit(X[rows, ::-1], y[rows]).predict(X[:, ::-1])
    assert one.tolist() == other.tolist()


def test_a_validation_rows_target_moves_no_prediction_in_its_split():
    rng = np.random.default_rng(0)
    values, labels = np.c_[rng.normal(size=200), rng.integers(0, 9, 200)], rng.normal(size=200)
    values[::17, 0] = np.nan
    splits = draw_splits(dataset_of(labels, values, [1]), SplitParams(n_splits=4))
    rows, numbers = splits.validations
    changed = np.where(np.arange(200) == rows[0], 50, labels)
    before, after = (
        predictions_of(dataset_of(y, values, [1]), splits, [3, 20], variants=["adjusted"])[0]
        for y in (labels, changed)
    )
    same_split = splits.validate[rows[0], numbers]
    assert (before[same_split] == after[same_split]).all()
    assert (before != after).any()


def test_two_columns_that_matter_only_together_are_found_among_twenty(seeds):
    for seed in seeds:
        X = np.random.default_rng(seed).normal(size=(1500, 22))
        y = X[:, 4] * X[:, 17] > 0
        model = KNNClassifierCV(cv=3).fit(X[:500], y[:500])
        shares = model.feature_importances_
        assert shares[[4, 17]].min() > 2 * np.delete(shares, [4, 17]).max()
        assert model.score(X[500:], y[500:]) > 0.9


def test_the_estimate_is_honest_on_random_labels_and_a_hundred_columns(seeds):
    estimates = []
    for seed in range(10 * len(seeds)):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(300, 100)), rng.integers(0, 2, 300)
        estimates.append(sweep_k(X, y, splits=5, variant=None).estimate)
    print(np.mean(estimates), pd.Series(estimates).sem())  # for docs/accuracy.md
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.01)


def test_stray_values_do_not_hide_a_column():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4))
    y = X[:, 0] > 0
    X[:2, 0] = -999
    assert KNNClassifierCV(variant="plain").fit(X[:300], y[:300]).score(X[300:], y[300:]) < 0.7
    assert KNNClassifierCV().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.95


def test_a_stray_label_does_not_hide_a_column():
    X = np.random.default_rng(0).normal(size=(600, 6))
    y = X[:, 0].copy()
    y[0] = 1e6
    assert KNNRegressor(variant="learned").fit(X, y).feature_importances_[0] > 0.7


def test_a_row_beyond_the_training_range_is_not_placed_at_its_edge():
    X = np.random.default_rng(0).random((300, 2))
    model = KNNRegressor(1, variant="learned").fit(X, X.sum(axis=1))
    edge, beyond = model.explain([[1, 0.5], [3, 0.5]]).distance
    assert beyond > 10 * edge


def test_a_category_with_many_values_counts_only_if_it_tells():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(0, 400, (4000, 2)), rng.normal(size=400)
    X = pd.DataFrame(codes, columns=["telling", "idle"]).astype("category")
    X["x"] = rng.normal(size=4000)
    y = effects[codes[:, 0]] + X.x + 0.3 * rng.normal(size=4000)
    model = KNNRegressor(30, "manhattan", variant="adjusted").fit(X[:3000], y[:3000])
    assert model.score(X[3000:], y[3000:]) > 0.85
    # The idle share runs from 0.04 to 0.07 with the seed, and starts out at over a third.
    assert model.feature_importances_[1] < 0.1


def test_learning_does_not_learn_to_recognize_the_subject():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 10)
    X = np.c_[rng.normal(size=60)[subjects], rng.normal(size=600)]
    y = X[:, 1] + rng.normal(size=60)[subjects]
    model = KNNRegressor(variant="learned")
    assert model.fit(X, y).feature_importances_[0] > 0.7
    assert model.fit(X, y, groups=subjects).feature_importances_[0] < 0.4


@TASKS
def test_the_adjustments_add_up_to_the_prediction(task):
    (X, y), (queries, _) = mixed(task), mixed(task, 20, seed=1)
    model = FIXED[task](15, "manhattan", weights="triangular", variant="adjusted").fit(X, y)
    parts, listed = model.adjustments(queries), model.explain(queries)
    if task == "classes":
        total = model.predict_proba(queries).max(axis=1)
        theirs = listed.vote * (listed.label == listed.prediction)
    else:
        total, theirs = model.predict(queries), listed.weight * listed.label
        assert "calibration" not in parts
    np.testing.assert_allclose(parts.sum(axis=1), total)
    np.testing.assert_allclose(parts.neighbors, theirs.groupby(listed["query"]).sum())
    assert parts["size"].abs().mean() > parts.noise.abs().mean()


def test_an_adjustment_is_the_difference_times_the_slope():
    X = np.random.default_rng(0).uniform(0, 10, (2000, 2))
    model = KNNRegressor(50, variant="adjusted").fit(X, X @ [300, -20])
    listed = model.explain([[9.9, 0.2]])
    apart = [9.9, 0.2] - listed.weight @ listed[["x0", "x1"]]
    adjustments = model.adjustments([[9.9, 0.2]]).loc[0, ["x0", "x1"]]
    assert adjustments.tolist() == pytest.approx((apart * [300, -20]).tolist(), rel=0.01)


@pytest.mark.parametrize("n_rows", [2, 3, 7])
def test_tiny_and_constant_tables_still_fit(n_rows):
    X, y = np.c_[np.arange(n_rows), np.ones(n_rows)], np.arange(n_rows) % 2
    assert KNNClassifier(1, variant="adjusted").fit(X, y).predict(X).tolist() == y.tolist()
    flat = KNNRegressor(1, variant="adjusted").fit(X[:, 1:], y)
    assert flat.predict([[5]]) == pytest.approx(y.mean())


def test_row_order_changes_neither_the_estimate_nor_its_interval():
    X, y = mixed("numbers", 120)
    rows = np.random.default_rng(0).permutation(len(X))
    one, other = (sweep_k(X.iloc[r], y[r], splits=3, variant=None) for r in (slice(None), rows))
    assert (one.estimate, *one.interval) == pytest.approx((other.estimate, *other.interval))


def test_a_target_that_was_never_negative_is_not_adjusted_below_zero():
    X = np.random.default_rng(0).random((300, 2))
    y, queries = np.maximum(X.sum(axis=1) - 0.8, 0), np.random.default_rng(1).random((300, 2))
    model = KNNRegressor(60, variant="adjusted").fit(X, y)
    unclipped = KNNRegressor(60, variant="adjusted").fit(X, y - 10).predict(queries) + 10
    assert unclipped.min() < 0
    assert model.predict(queries) == pytest.approx(np.maximum(unclipped, 0), abs=1e-3)
    assert model.adjustments(queries).sum(axis=1).tolist() == pytest.approx(model.predict(queries))


def test_a_store_stays_a_code_and_most_rounded_measurements_do_not():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 20, 4000)
    centers = rng.uniform(2, 13, (20, 8))
    measured = (centers[y] + rng.normal(0, 0.6, (4000, 8))).round()
    store = rng.permutation(20)[np.where(rng.random(4000) < 0.9, y, rng.integers(0, 20, 4000))]
    X = np.column_stack([measured, store])
    distance = learn_distance(sweep_k(X, y, variant="plain")._setup.dataset, X)
    assert len(may_be_codes(distance.sample, np.arange(9), X)) == 9
    kept = [category.column for category in distance.categories]
    assert 8 in kept
    assert len(kept) <= 4
