"""Sweeps of a numeric target."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import LeaveOneOut, ShuffleSplit, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from nearkin import InputError, KNNRegressor, sweep_k

SCORERS = {"rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error", "r2": "r2"}


def hills(n_rows, seed, signal=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2))
    return X, 1000 + 50 * (signal * np.sin(2 * X[:, 0]) + rng.normal(size=n_rows))


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_every_score_is_scikit_learns(distance, weights):
    X, y = hills(150, 0)
    splits = ShuffleSplit(4, test_size=0.3, random_state=0)
    X = np.c_[X, hills(150, 1)[0]]
    for k, ours in sweep_k(X, y, [1, 7], splits, distance, weights=weights).scores.groupby("k"):
        model = KNeighborsRegressor(k, metric=distance, weights=weights)
        theirs = cross_validate(
            make_pipeline(MinMaxScaler(), model), X, y, cv=splits, scoring=SCORERS
        )
        for name in SCORERS:
            assert ours[name].abs().tolist() == pytest.approx(abs(theirs[f"test_{name}"]))


@pytest.mark.parametrize("score", SCORERS)
@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_the_best_k_has_the_least_error_in_any_unit(score, unit):
    X, y = hills(200, 1)
    sweep = sweep_k(X, y * unit, k=range(1, 60), score=score)
    means = sweep.scores.groupby("k")[score].mean()
    assert 3 < sweep.best_k == (means.idxmax() if score == "r2" else means.idxmin())
    assert sweep.best_k in sweep.plateau
    assert 1 not in sweep.plateau
    assert sweep.interval[0] < sweep.estimate < sweep.interval[1]


def test_the_baseline_is_the_training_rows_mean():
    X, y = hills(80, 2)
    for splits in (ShuffleSplit(5, random_state=0), LeaveOneOut()):
        theirs = cross_val_score(DummyRegressor(), X, y, cv=splits, scoring=SCORERS["mae"])
        assert sweep_k(X, y, splits=splits, score="mae").baseline == pytest.approx(-theirs.mean())


@pytest.mark.parametrize("signal", [0, 1])
def test_the_estimate_is_honest_for_errors(signal, seeds):
    fresh, trials = hills(4000, 10**6, signal), []
    for seed in range(60 * len(seeds)):
        sweep = sweep_k(*hills(200, seed, signal), k=range(1, 31), seed=seed)
        truth = np.sqrt(np.mean((sweep.model().predict(fresh[0]) - fresh[1]) ** 2))
        trials.append((sweep.summary["rmse"], sweep.estimate, *sweep.interval, truth))
    trials = pd.DataFrame(trials, columns=["winner", "estimate", "low", "high", "truth"])
    covered = trials.truth.between(trials.low, trials.high).mean()
    print(trials.mean(), covered)  # for docs/choosing.md
    assert trials.estimate.mean() == pytest.approx(trials.truth.mean(), rel=0.03)
    assert covered >= 0.93


def test_rows_that_repeat_share_one_mean_in_any_order():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (30_000, 2)), rng.normal(size=30_000)
    rows = rng.permutation(len(X))
    one, other = (KNNRegressor().fit(X[r], y[r]).predict(X[:9]) for r in (slice(None), rows))
    assert one.tolist() == other.tolist()
    assert one[0] == pytest.approx(y[(X[0] == X).all(axis=1)].mean())


def test_memory_does_not_grow_with_rows_times_splits_times_k():
    peaks = []
    for n_rows in (100, 20_000, 40_000):
        tracemalloc.start()
        sweep_k(*hills(n_rows, 0), k=range(1, 61), splits=20, n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    all_predictions = 20_000 * 0.3 * 20 * 60 * 8
    assert peaks[2] - peaks[1] < all_predictions / 3


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (np.tile([3, 4, 5, 5, 6, 6, 7, 8], 40), "classes"),
        (np.tile([0.5, 1.0, 1.5, 2.0], 40), "classes"),
        (np.tile(np.arange(100), 6), "classes"),
        (np.random.default_rng(0).integers(250, 1900, 546) * 100, "numbers"),
        (np.random.default_rng(0).negative_binomial(3, 0.2, 2000), "numbers"),
        (np.tile(np.arange(18, 66), 6), "numbers"),
    ],
    ids=["grades", "half stars", "codes", "prices", "counts", "ages"],
)
def test_the_task_follows_from_the_labels_unless_it_is_stated(labels, task):
    X = np.random.default_rng(1).normal(size=(len(labels), 2))
    assert sweep_k(X, labels).task == task
    assert sweep_k(X, labels, task="numbers").summary["score"] == "rmse"


@pytest.mark.parametrize(
    ("labels", "settings", "cause"),
    [
        ([*np.arange(49) / 7, "ask"], {}, "'ask' at position 49, which is not a number"),
        ([2.5] * 50, {"task": "numbers"}, "only one value, 2.5"),
        (
            np.arange(50) / 7,
            {"score": "accuracy"},
            "holds numbers. Choose from rmse, mae, mse, rmsle, mape and r2",
        ),
        (np.arange(50) % 2, {"score": "rmse"}, "holds classes"),
        (np.arange(50) / 7, {"class_weight": "balanced"}, "^class_weight is set, but"),
        (np.arange(50) * 1e120, {}, "must lie within"),
    ],
)
def test_a_target_that_does_not_suit_is_refused(labels, settings, cause):
    with pytest.raises(InputError, match=cause):
        sweep_k(np.arange(50)[:, None], labels, **settings)


def test_on_a_heavy_tail_a_model_that_is_the_mean_is_estimated_at_the_baseline():
    rng = np.random.default_rng(3)
    sweep = sweep_k(rng.normal(size=(300, 3)), np.exp(2 * rng.normal(size=300)), k=[210])
    assert sweep.estimate == pytest.approx(sweep.baseline, rel=0.05)
