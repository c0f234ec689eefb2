"""The reasons, against Shapley's definition and against tables whose causes are known."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

from nearkin import KNNClassifier, KNNClassifierCV, KNNRegressor, KNNRegressorCV
from nearkin.explanation.background import draw_background
from nearkin.explanation.counterfactual import ChangeFinder
from nearkin.neighbors.threads import Threads


def table(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    return X, 2 * X.x0 + X.x1 * X.x2 + abs(X.x2) + 0.3 * rng.normal(size=n_rows)


def by_definition(predict, query, background):
    """Return the worth of no columns, and each one's mean gain over every set of the others."""
    columns = range(len(query))
    subsets = [s for n in range(len(query) + 1) for s in itertools.combinations(columns, n)]
    worth = {s: predict(np.where(np.isin(columns, s), query, background)).mean() for s in subsets}
    values = [
        sum(
            (worth[tuple(sorted((*s, j)))] - worth[s]) / math.comb(len(query) - 1, len(s))
            for s in subsets
            if j not in s
        )
        / len(query)
        for j in columns
    ]
    return np.array([worth[()], *values])


@pytest.mark.parametrize("variant", ["plain", "learned", "adjusted"])
def test_a_small_table_gets_the_exact_shapley_values(variant):
    X, y = (each.to_numpy() for each in table(60, 4))
    queries = table(3, 4, seed=1)[0].to_numpy()
    regressor = KNNRegressor(7, variant=variant).fit(X, y)
    expected = [by_definition(regressor.predict, query, X) for query in queries]
    np.testing.assert_allclose(regressor.reasons(queries), expected, atol=1e-9)

    classifier = KNNClassifier(7, variant=variant).fit(X, np.digitize(y, [0, 1.5]))
    for query, label in zip(queries, classifier.predict(queries), strict=True):
        expected = by_definition(lambda Q, c=label: classifier.predict_proba(Q)[:, c], query, X)
        np.testing.assert_allclose(classifier.reasons([query]).iloc[0], expected, atol=1e-9)


@pytest.mark.parametrize("variant", ["plain", "adjusted"])
@pytest.mark.parametrize("n_columns", [4, 8])
def test_a_larger_table_comes_close_to_the_values_over_all_its_rows(variant, n_columns):
    X, y = (each.to_numpy() for each in table(500, n_columns))
    queries = table(8, n_columns, seed=1)[0].to_numpy()
    model = KNNRegressor(20, variant=variant).fit(X, y)
    expected = np.array([by_definition(model.predict, query, X) for query in queries])
    errors = model.reasons(queries).to_numpy() - expected
    assert np.sqrt(np.mean(errors**2)) < 0.05 * model.predict(X).std()


@pytest.mark.parametrize("n_columns", [3, 12, 80])
def test_reasons_add_up_and_no_order_or_batch_changes_them(n_columns):
    X, y = table(400, n_columns)
    X["kind"] = np.where(X.x0 > 0.5, "big", "small")
    queries = X[:12].mask(np.random.default_rng(0).random((12, n_columns + 1)) < 0.2)
    for estimator, labels in ((KNNRegressorCV, np.exp(y / 3)), (KNNClassifierCV, y > 1)):
        model = estimator(variant="adjusted").fit(X, labels)
        reasons = model.reasons(queries)
        is_classes = estimator is KNNClassifierCV
        total = model.predict_proba(queries).max(axis=1) if is_classes else model.predict(queries)
        np.testing.assert_allclose(reasons.sum(axis=1), total, rtol=1e-9)

        turned = estimator(variant="adjusted", n_jobs=1).fit(X.iloc[::-1, ::-1], labels[::-1])
        np.testing.assert_allclose(
            turned.reasons(queries[5:])[list(reasons)], reasons[5:], atol=1e-7
        )


@pytest.mark.parametrize("n_columns", [4, 20, 60])
def test_a_cause_that_the_neighbors_share_is_the_first_reason(n_columns):
    rng = np.random.default_rng(0)
    X = table(2000, n_columns)[0].assign(bankrupt=rng.random(2000) < 0.06)
    y = np.where(5 * X.bankrupt + 0.5 * X.x0 + rng.logistic(size=2000) > 3, "denied", "approved")
    model = KNNClassifierCV(variant="adjusted").fit(X[:1700], y[:1700])
    reasons = model.reasons(X[1700:].query("bankrupt")).drop(columns="typical")
    assert set(reasons.abs().idxmax(axis=1)) == {"bankrupt"}


def test_each_part_is_its_columns_true_effect():
    rng = np.random.default_rng(0)
    X = table(3000, 10)[0].assign(town=rng.choice(list("abc"), 3000))
    effects = pd.DataFrame(0.0, X.index, X.columns)
    effects["x0"], effects["x1"], effects["town"] = 3 * X.x0, -X.x1, 2.0 * (X.town == "b")
    model = KNNRegressorCV().fit(X, effects.sum(axis=1) + 0.3 * rng.normal(size=3000))
    errors = model.reasons(X[:100]).drop(columns="typical") - (effects - effects.mean())[:100]
    assert errors.abs().mean().max() < 0.15


def test_the_smallest_change_is_that_of_trying_every_value():
    X, y = table(300, 3)
    X["side"] = (X.x1 > 0) * 1.0
    classifier = KNNClassifier(25, variant="adjusted").fit(X, 2 * X.x0 + X.x1 + 0.1 * y > 0)
    finder, n_found = ChangeFinder(classifier._model), 0
    for query in X.to_numpy()[:20] * [1.5, 1, 1, 1]:
        [label], sizes = classifier.predict([query]), [np.inf]
        for j, column in enumerate(X.to_numpy().T):
            changed = np.where(np.arange(4) == j, column[:, None], query)
            flips = classifier.predict(changed) != label
            sizes.append((abs(column - query[j]) / np.ptp(column))[flips].min(initial=np.inf))
        change = finder.smallest(query, int(label), Threads())
        assert (change.size if change else np.inf) == pytest.approx(min(sizes), abs=0.01)
        if change:
            query[change.feature], n_found = change.value, n_found + 1
            assert classifier.predict([query])[0] == change.label != label
    assert n_found > 10


def test_a_few_background_rows_have_the_tables_mean_prediction():
    X, y = table(3000, 10)
    model = KNNRegressor(20, variant="adjusted").fit(X, y)
    outputs, predictions = draw_background(model._model, Threads()).outputs, model.predict(X)
    assert abs(outputs[:16].mean() - predictions.mean()) < 0.05 * predictions.std()


@pytest.mark.parametrize("log_target", [False, True])
def test_the_adjusted_values_average_to_the_prediction(log_target):
    X, y = table(300, 3)
    model = KNNRegressor(9, variant="adjusted", log_target=log_target).fit(X, np.exp(y / 9) + 1)
    evidence = model.explain(X[:10] + 0.2)
    means = (evidence.adjusted * evidence.weight).groupby(evidence["query"]).sum()
    np.testing.assert_allclose(means, model.predict(X[:10] + 0.2))
