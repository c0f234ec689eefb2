"""Where a user of scikit-learn would assume the same answer, they get it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context, impute, neighbors
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score

from nearkin import (
    KNNClassifier,
    KNNClassifierCV,
    KNNImputer,
    KNNRegressor,
    KNNRegressorCV,
    sweep_k,
)

X = np.random.default_rng(0).normal(size=(120, 4))
NUMBERS = X.sum(axis=1)
CLASSES = np.digitize(NUMBERS, [-1, 1])


@pytest.mark.parametrize("settings", [{"p": 1}, {"metric": "minkowski"}, {"metric": "cosine"}])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_same_arguments_give_the_same_predictions(settings, weights):
    ours = KNNRegressor(scale="none", weights=weights, **settings).fit(X[:80], NUMBERS[:80])
    theirs = neighbors.KNeighborsRegressor(weights=weights, **settings).fit(X[:80], NUMBERS[:80])
    for queries in (X[80:], None):
        np.testing.assert_allclose(ours.predict(queries), theirs.predict(queries))
        np.testing.assert_allclose(ours.kneighbors(queries), theirs.kneighbors(queries), atol=1e-12)


def test_an_exponent_alone_means_minkowski_in_a_sweep_too():
    model = KNNClassifierCV([3], p=1, variant="plain").fit(X, CLASSES)
    manhattan = KNNClassifier(3, "manhattan").fit(X, CLASSES)
    np.testing.assert_allclose(model.kneighbors(X)[0], manhattan.kneighbors(X)[0])


def test_cv_and_scoring_may_be_none_or_scikit_learns_names():
    model = KNNClassifierCV([3], cv=None, scoring=None, variant="plain").fit(X, CLASSES)
    theirs = cross_val_score(KNNClassifier(3), X, CLASSES)
    assert model.sweep_.scores.accuracy.tolist() == pytest.approx(theirs)
    model = KNNRegressorCV(scoring="neg_mean_absolute_error", variant="plain").fit(X, NUMBERS)
    assert model.sweep_.summary["score"] == "mae"


def test_a_random_state_object_seeds_the_splits():
    one, same, other = (
        KNNClassifierCV(random_state=np.random.RandomState(seed), variant="plain").fit(X, CLASSES)
        for seed in (1, 1, 2)
    )
    assert one.sweep_.scores.equals(same.sweep_.scores)
    assert not one.sweep_.scores.equals(other.sweep_.scores)


def test_the_imputer_takes_scikit_learns_arguments():
    marked = np.where((np.arange(120) % 9 == 0)[:, None] & [True, False, True, False], -1, X)
    settings = {"weights": "distance", "missing_values": -1, "add_indicator": True}
    ours, theirs = KNNImputer(scale="none", **settings), impute.KNNImputer(**settings)
    np.testing.assert_allclose(ours.fit_transform(marked), theirs.fit_transform(marked))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


def test_the_imputer_keeps_each_columns_type():
    sizes = ["small", "large", None, "small", "medium"]
    ordered = pd.CategoricalDtype(["small", "medium", "large", "huge"], ordered=True)
    frame = pd.DataFrame({"x": [1, 9, 1.1, 1.2, 5], "size": pd.Series(sizes, dtype=ordered)})
    filled = KNNImputer(2).set_output(transform="pandas").fit_transform(frame)
    assert (filled["size"].dtype, filled["size"][2]) == (ordered, "small")

    columns = {"x": frame.x, "size": sizes, "kind": sizes, "ok": [True, False, None, True, False]}
    frame = pl.DataFrame(columns, schema_overrides={"kind": pl.Enum(ordered.categories)})
    filled = KNNImputer(2).set_output(transform="polars").fit_transform(frame)
    assert filled.schema == frame.schema
    assert filled.row(2) == (1.1, "small", "small", True)


def test_mean_squared_error_picks_the_k_that_a_grid_search_does():
    rng = np.random.default_rng(0)
    X, ks = rng.normal(size=(200, 2)), [1, 3, 7, 13]
    y, scoring = X[:, 0] + rng.standard_t(1.5, 200), "neg_mean_squared_error"
    theirs = GridSearchCV(KNNRegressor(), {"n_neighbors": ks}, scoring=scoring, cv=KFold()).fit(
        X, y
    )
    ours = KNNRegressorCV(ks, cv=KFold(), scoring=scoring, variant="plain").fit(X, y)
    assert ours.n_neighbors_ == theirs.best_params_["n_neighbors"]
    means = ours.sweep_.scores.groupby("k").mse.mean().to_numpy()
    assert means == pytest.approx(-theirs.cv_results_["mean_test_score"])


def test_macro_f1_under_costs_is_scikit_learns_with_sample_weights(iris):
    X, y = iris[0].iloc[:, :2], iris[1]
    train, test, costs = np.arange(0, 150, 2), np.arange(1, 150, 2), {"Iris-virginica": 4}
    sweep = sweep_k(X, y, [5], [(train, test)], class_weight=costs, score="f1_macro")
    said = KNNClassifier(class_weight=costs).fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test])
    weights = y.iloc[test].map(costs).fillna(1)
    expected = f1_score(y.iloc[test], said, average="macro", sample_weight=weights)
    assert sweep.scores.f1_macro.item() == pytest.approx(expected)


def test_groups_for_a_splitter_may_be_routed(iris):
    groups = np.arange(150) % 10
    expected = cross_val_score(KNNClassifier(), *iris, cv=GroupKFold(), groups=groups)
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(KNNClassifier(), *iris, cv=GroupKFold(), params={"groups": groups})
    assert routed.tolist() == expected.tolist()


def test_a_sweeps_k_and_variant_are_enough_to_make_its_model(iris):
    sweep = sweep_k(*iris, variant="learned")
    again = KNNClassifier(sweep.best_k, variant=sweep.best_variant).fit(*iris)
    assert again.explain(iris[0]).vote.tolist() == sweep.model().explain(iris[0]).vote.tolist()
