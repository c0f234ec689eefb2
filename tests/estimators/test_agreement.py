"""Where a user of scikit-learn would assume the same answer, they get it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import impute, neighbors
from sklearn.model_selection import cross_val_score

from nearkin import KNNClassifier, KNNClassifierCV, KNNImputer, KNNRegressor, KNNRegressorCV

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
