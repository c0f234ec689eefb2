"""The boosted trend: it finds what an additive one cannot, and keeps every promise of a model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import ShuffleSplit, cross_val_score

from nearkin import InputError, KNNRegressor, KNNRegressorCV, load_model, sweep_k
from nearkin.base.archive import read_archive, write_archive
from nearkin.geometry.curves import Curve, Curves
from nearkin.geometry.grower import N_LEAVES, grow_tree
from nearkin.geometry.trees import Nodes, Trees
from nearkin.model.file import save_model
from tests.geometry.test_variants import FIXED, TASKS, mixed, outputs


def steps(n_rows, seed=0):
    """Thresholds that act in pairs, under noise of 0.1."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 8))
    y = ((X[:, ::2] > 0.4) & (X[:, 1::2] > 0.7)) @ np.array([1.0, -1, 2, -2])
    return X, y + 0.1 * rng.normal(size=n_rows)


def boosted(task, X, y, **settings):
    model = FIXED[task](15, variant="adjusted", boost=True, **settings).fit(X, y)
    assert model._model.geometry.trend.trees
    return model


def test_a_grown_tree_parts_the_rows_as_scikit_learns_own_does():
    rng = np.random.default_rng(0)
    bins = rng.integers(0, 12, (5, 2000), np.uint8)
    y = np.sin(bins[0] * 1.0 * bins[1]) + bins[2] + rng.normal(size=2000)
    y -= y.mean()
    theirs = HistGradientBoostingRegressor(
        max_iter=1, max_leaf_nodes=N_LEAVES, min_samples_leaf=10, l2_regularization=1
    )
    values = theirs.fit(bins.T, y).predict(bins.T)
    leaves = grow_tree(bins, -y, np.ones(len(y))).leaves_of(bins)
    assert len(set(leaves)) == len(set(values)) == len(set(zip(leaves, values, strict=True))) == 32


def test_two_columns_that_act_together_share_their_change_equally():
    # 8 if both of the first two columns exceed a half, and else 0.
    inputs = Curves.of([Curve(j, np.array([0.0, 1]), np.array([[0.0], [1]])) for j in range(3)])
    nodes = Nodes(np.array([[0, 1]]), np.array([[0.5, 0.5]]), np.array([[0b01, 0b10]], np.uint64))
    trees = Trees(inputs, nodes, np.array([[[0.0], [0], [8]]]))
    others = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0]])
    assert trees.changes(np.ones(3), others)[..., 0].tolist() == [[4, 4, 0], [0, 8, 0], [0, 0, 0]]


def test_a_large_table_gets_trees_that_come_near_the_best_boosting():
    (X, y), (new, truth) = steps(4500), steps(2000, 1)
    tuned = KNNRegressorCV().fit(X, y)
    models = tuned, KNNRegressorCV(boost=False).fit(X, y), HistGradientBoostingRegressor().fit(X, y)
    ours, additive, theirs = (np.std(model.predict(new) - truth) for model in models)
    assert tuned.boost_ and tuned.sweep_.summary["boost"] is True
    assert ours < 0.7 * additive
    # Pure steps are the best case of plain boosting, whose every tree has fine bins.
    assert ours < 1.3 * theirs
    assert "comes from boosted trees. Alone they get" in " ".join(repr(tuned.sweep_).split())


def test_small_tables_and_forecasts_get_trees_only_if_asked():
    X, y = steps(4100)
    sweeps = (
        sweep_k(X[:4000], y[:4000], [5], 1, variant="adjusted"),
        sweep_k(X, y, [5], 1, variant="adjusted", time="row"),
    )
    assert all("boost" not in sweep.scores for sweep in sweeps)
    assert sweep_k(X, y, [5], 1, variant="adjusted", time="row", boost=True).best_boost


@TASKS
def test_a_sweep_of_both_trends_equals_separate_fits(task, monkeypatch):
    monkeypatch.setattr("nearkin.selection.plan._MOST_ROWS_UNBOOSTED", 0)
    (X, y), splits = mixed(task, 600), ShuffleSplit(2, test_size=0.3, random_state=0)
    ours, theirs = (
        ("brier", "neg_brier_score") if task == "classes" else ("mae", "neg_mean_absolute_error")
    )
    scores = sweep_k(X, y, [9], splits, variant="adjusted", score=ours).scores
    assert scores.groupby("boost")[ours].sum().nunique() == 2
    for boost, rows in scores.groupby("boost"):
        model = FIXED[task](9, variant="adjusted", boost=bool(boost))
        expected = -cross_val_score(model, X, y, cv=splits, scoring=theirs)
        np.testing.assert_allclose(rows[ours], expected, rtol=1e-9)


@TASKS
def test_neither_order_nor_threads_change_a_prediction(task):
    (X, y), (new, _) = mixed(task, 1200), mixed(task, 100, 1)
    order, columns = np.random.default_rng(0).permutation(len(y)), X.columns[::-1]
    usual = outputs(boosted(task, X, y, n_jobs=1), new)
    np.testing.assert_array_equal(usual, outputs(boosted(task, X.iloc[order], y[order]), new))
    reversed_columns = outputs(boosted(task, X[columns], y), new[columns])
    np.testing.assert_allclose(usual, reversed_columns, atol=1e-9)


@pytest.mark.parametrize("log_target", [False, True])
def test_the_answer_is_a_mean_of_neighbors_whose_adjustments_add_up(log_target):
    (X, y), (new, _) = steps(1500), steps(20, 1)
    X[:, 7] = new[:, 7] = 0.9  # A column in which no row differs.
    model = boosted("numbers", X, y + 5, log_target=log_target)
    predicted, parts = model.predict(new), model.adjustments(new)
    listed = model.explain(new)
    means = (listed.weight * listed.adjusted).groupby(listed["query"]).sum()
    np.testing.assert_allclose(means, predicted)
    np.testing.assert_allclose(parts.sum(axis=1), predicted)
    assert (parts.iloc[:, 1:8].abs().max() > 0.01).all()
    assert not parts.iloc[:, 8].any()


def test_trees_learn_nothing_from_random_labels_of_many_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop": pd.Categorical(rng.integers(0, 400, 2000)), "x": rng.random(2000)})
    y = rng.normal(size=2000)
    additive, with_trees = (
        sweep_k(X, y, [100], 3, variant="adjusted", boost=boost).estimate for boost in (False, True)
    )
    # The additive trend itself overfits so many categories, so guessing is not the measure.
    assert with_trees < 1.01 * additive


@TASKS
def test_saved_trees_predict_the_same(task, tmp_path):
    (X, y), (new, _) = mixed(task, 1200), mixed(task, 100, 1)
    model = boosted(task, X, y)
    save_model(model._model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.boost is True
    np.testing.assert_array_equal(outputs(loaded, new), outputs(model, new))


@pytest.mark.parametrize(
    ("name", "value"),
    [("tree_inputs", 999), ("tree_left_leaves", 2**32 - 1), ("tree_leaves", np.nan)],
)
def test_trees_that_would_read_past_their_arrays_are_refused(name, value, tmp_path):
    save_model(boosted("numbers", *steps(400))._model, tmp_path / "model")
    header, arrays = read_archive(tmp_path / "model")
    arrays[name][0, 0] = value
    write_archive(tmp_path / "model", header, **arrays)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model")


def test_boosting_is_refused_where_it_cannot_apply():
    X, y = steps(400)
    with pytest.raises(InputError, match="boost is true, which only the adjusted variant"):
        KNNRegressor(boost=True).fit(X, y)
    with pytest.raises(InputError, match="trees take up to 32"):
        sweep_k(X, np.arange(400) % 40, task="classes", variant="adjusted", boost=True)


@TASKS
@pytest.mark.parametrize("n_rows", [2, 3, 8, 30])
def test_a_table_too_small_for_a_tree_is_fitted_without(task, n_rows):
    X, y = steps(n_rows)[0], np.arange(n_rows) % 2
    model = FIXED[task](1, variant="adjusted", boost=True).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9)
