import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import (
    InputError,
    KNNClassifier,
    KNNClassifierCV,
    KNNImputer,
    KNNRegressor,
    KNNRegressorCV,
    sweep_k,
)
from nearkin.neighbors.threads import Threads


@parametrize_with_checks(
    [
        KNNClassifier(),
        KNNClassifier(variant="adjusted"),
        KNNClassifierCV(cv=3),
        KNNRegressor(),
        KNNRegressorCV(cv=3),
        KNNImputer(),
        KNNImputer(add_indicator=True),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)
    y = rng.choice(["no", "yes"], 120)
    X = pd.DataFrame(
        {
            "age": rng.normal(40, 5, 120) + 20 * (y == "yes"),
            "visits": pd.array(rng.integers(0, 5, 120), "Int64"),
            "town": rng.choice(["Aa", "AA", "NA"], 120),
            "grade": pd.Categorical(rng.integers(1, 4, 120)),
            "member": rng.random(120) < 0.5,
        },
        index=np.arange(120) + 1000,
    )
    for j, name in enumerate(X.columns[:4]):
        X[name] = X[name].mask(np.arange(120) % 40 == 10 * j)
    return X, y


def test_a_frame_with_missing_values_and_categories_is_used_and_left_unchanged(mixed):
    X, y = mixed
    original = X.copy()
    assert KNNClassifierCV().fit(X, y).score(X, y) > 0.85
    filled = KNNImputer().set_output(transform="pandas").fit_transform(X)
    pd.testing.assert_frame_equal(X, original)
    assert not filled.isna().any(axis=None)
    assert all(filled[name][X[name].notna()].tolist() == X[name].dropna().tolist() for name in X)
    assert filled.index.equals(X.index)
    assert filled.age.dtype == float
    assert set(filled.town) == {"Aa", "AA", "NA"}


def test_changing_the_input_after_fit_changes_no_prediction():
    X = np.array([[0.0], [1.0]])
    model = KNNClassifier(1).fit(X, [0, 1])
    X[:] = X[::-1]
    assert model.predict([[0.1]]) == 0


def test_columns_are_matched_by_name(mixed):
    X, y = mixed
    model = KNNClassifier().fit(X, y)
    other = X.iloc[:, ::-1].rename(columns=str.upper).assign(extra=1)
    assert (model.predict_proba(other) == model.predict_proba(X)).all()
    with pytest.raises(InputError, match="no column town"):
        model.predict(X.drop(columns="town"))


def test_grid_search_in_processes_agrees_with_the_sweep(mixed):
    X, y = mixed
    pairs = [(np.arange(80), np.arange(80, 120)), (np.arange(40, 120), np.arange(40))]
    pipeline = make_pipeline(KNNImputer().set_output(transform="pandas"), KNNClassifier())
    grid = {"knnclassifier__n_neighbors": [1, 4, 9]}
    search = GridSearchCV(pipeline, grid, cv=pairs, n_jobs=2, error_score="raise").fit(X, y)
    means = sweep_k(X, y, [1, 4, 9], pairs).scores.groupby("k").accuracy.mean()
    assert search.cv_results_["mean_test_score"].tolist() == pytest.approx(means.tolist())


def test_the_cv_classifier_is_the_sweeps_winner_refitted(iris):
    settings = {"weights": ["uniform", "distance"], "variant": None}
    model = KNNClassifierCV(metric=["manhattan", "chebyshev"], **settings).fit(*iris)
    sweep = sweep_k(*iris, distance=["manhattan", "chebyshev"], **settings)
    chosen = {"weights": sweep.best_weights, "variant": sweep.best_variant}
    plain = KNNClassifier(sweep.best_k, sweep.best_distance, **chosen).fit(*iris)
    restored = pickle.loads(pickle.dumps(model))
    assert (restored.predict(iris[0]) == plain.predict(iris[0])).all()
    assert (restored.predict_proba(iris[0]) == sweep.model().predict_proba(iris[0])).all()
    assert restored.sweep_.summary == sweep.summary


def test_the_documented_settings_give_scikit_learns_answers():
    rng = np.random.default_rng(0)
    X, y, queries = rng.normal(size=(300, 4)), rng.integers(0, 4, 300), rng.normal(size=(200, 4))
    ours, theirs = (
        KNNClassifier(4, scale="none", ties="first").fit(X, y),
        KNeighborsClassifier(4).fit(X, y),
    )
    assert ours.predict(queries).tolist() == theirs.predict(queries).tolist()
    for arguments in ((queries,), (queries, 9), (None, 3)):
        np.testing.assert_allclose(ours.kneighbors(*arguments), theirs.kneighbors(*arguments))


def test_class_weights_may_be_given_one_by_one():
    X, y = [[0], [1], [2]], list("aab")
    model = KNNClassifier(3, class_weight={"b": 6}).fit(X, y)
    assert model.predict_proba([[1]]).tolist() == [[0.25, 0.75]]
    with pytest.raises(InputError, match="should map the classes, 'a' and 'b'"):
        KNNClassifier(3, class_weight={"B": 6}).fit(X, y)


def test_kneighbors_gives_a_distance_tie_to_the_earlier_row():
    model = KNNClassifier(3).fit([[0.3], [0.1], [0.3], [0.1], [0.2]], list("abcab"))
    assert model.kneighbors([[0.2]], return_distance=False).tolist() == [[4, 0, 1]]


def test_explain_lists_the_voters_in_the_users_terms(mixed):
    X, y = mixed
    model = KNNClassifier(weights="distance").fit(X[:100], y[:100])
    found = model.explain(X[100:])
    votes = found.pivot_table("vote", "query", "label", "sum", fill_value=0)
    np.testing.assert_allclose(votes, model.predict_proba(X[100:]))
    np.testing.assert_array_equal(found.age, X.age[found.neighbor])
    assert found.groupby("query").prediction.first().tolist() == model.predict(X[100:]).tolist()
    assert not found.far.any()
    assert model.explain(X[101:102].assign(age=400)).far.all()


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"n_neighbors": 0}, "n_neighbors is 0, but it should be greater than or equal to 1"),
        ({"n_neighbors": 151}, "151, but there are only n_samples = 150"),
        ({"metric": "jaccard"}, "metric is 'jaccard', but it should be 'euclidean'"),
        ({"n_jobs": 0}, "n_jobs is 0"),
    ],
)
def test_a_bad_argument_is_named_as_the_user_knows_it(iris, settings, sentence):
    with pytest.raises(InputError, match=sentence):
        KNNClassifier(**settings).fit(*iris)


def large_model(**settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 5))
    return KNNClassifier(**settings).fit(X, rng.integers(0, 3, 6000)), X


def test_several_threads_may_share_a_model():
    model, X = large_model()
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(model.predict_proba, [X] * 12))
    expected = large_model(n_jobs=1)[0].predict_proba(X)
    assert all((result == expected).all() for result in results)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="cannot fork")
def test_a_model_works_after_a_fork():
    model, X = large_model()
    expected = model.predict(X)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(int((model.predict(X) != expected).any())), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_n_jobs_bounds_the_threads(n_jobs, monkeypatch):
    model, X = large_model(n_jobs=n_jobs)
    before = sum(not each.daemon for each in threading.enumerate())
    counts, start = [0], threading.Thread.start

    def counted_start(thread):
        start(thread)
        # The thread that shows progress only sleeps, and is a daemon.
        counts.append(sum(not each.daemon for each in threading.enumerate()) - before)

    monkeypatch.setattr(threading.Thread, "start", counted_start)
    model.predict(X)
    sweep_k(np.where(X > 2, np.nan, X), np.arange(6000) % 2, splits=2, n_jobs=n_jobs)
    # A pool starts another thread only if none is idle, so it may never need all three.
    assert max(counts) in ([0] if n_jobs == 1 else [1, 2, 3])


def test_n_jobs_tasks_run_at_once():
    all_started = threading.Barrier(3, timeout=60)
    assert sorted(Threads(3).map(lambda _: all_started.wait(), range(3))) == [0, 1, 2]


def test_importing_the_package_loads_nothing_heavy():
    code = "import nearkin, sys; print({'numpy', 'pandas', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
