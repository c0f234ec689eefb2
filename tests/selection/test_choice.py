import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.model_selection import ShuffleSplit, cross_validate

from nearkin import KNNClassifier, sweep_k
from nearkin.evaluation.findings import class_scores
from nearkin.selection.choose import pick


def blobs(n_rows, seed, gap=1.0, shares=(0.5, 0.5)):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n_rows, p=shares)
    return rng.normal(size=(n_rows, 2)) + gap * y[:, None], y


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_every_score_is_scikit_learns_on_a_separate_fit(class_weight):
    X, y = blobs(120, 0, shares=(0.6, 0.3, 0.07, 0.03))
    X[::9, 0] = np.nan
    splits, names = (
        ShuffleSplit(4, test_size=0.2, random_state=0),
        ["accuracy", "balanced_accuracy", "f1_macro"],
    )
    scores = sweep_k(
        X,
        y,
        [1, 4],
        splits,
        ["euclidean", "manhattan"],
        weights=["uniform", "distance"],
        class_weight=class_weight,
    ).scores
    assert list(scores) == ["variant", "distance", "weights", "split", "k", *names]
    assert len(scores) == 2 * 2 * 2 * 4
    for (distance, weights, k), ours in scores.groupby(["distance", "weights", "k"]):
        model = KNNClassifier(k, distance, weights=weights, class_weight=class_weight)
        theirs = cross_validate(model, X, y, cv=splits, scoring=names)
        for name in names:
            assert ours[name].tolist() == pytest.approx(theirs[f"test_{name}"].tolist())


def test_scores_by_class_are_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(0, 4, (2, 200))
    ours = class_scores(confusion_matrix(truth, predicted))
    theirs = precision_recall_fscore_support(truth, predicted, average=None)
    np.testing.assert_allclose([ours["precision"], ours["recall"], ours["F1"]], theirs[:3])
    assert ours["TN"][2] == np.sum((truth != 2) & (predicted != 2))


@pytest.mark.parametrize("score", ["accuracy", "balanced_accuracy", "f1_macro"])
def test_the_best_k_is_the_idxmax_of_the_mean(score):
    sweep = sweep_k(*blobs(300, 1, shares=(0.8, 0.2)), score=score)
    assert sweep.best_k == sweep.scores.groupby("k")[score].mean().round(12).idxmax()


def test_rounding_noise_does_not_beat_a_smaller_k():
    assert pick(np.array([[0.2, 0.3, 0.1 + 0.2]])) == (0, 1)
    assert pick(np.array([[0.2, 0.2, 0.3], [0.2, 0.3, 0.3]])) == (1, 1)


def test_the_plateau_is_one_corrected_standard_error_deep_and_its_rule_takes_the_largest_k():
    X, y = blobs(200, 2)
    sweep = sweep_k(X, y, k=range(1, 140, 2))
    by_k = sweep.scores.groupby("k").accuracy
    error = by_k.std()[sweep.best_k] * math.sqrt(1 / 10 + 60 / 140)
    expected = by_k.mean().index[by_k.mean() >= by_k.mean().max() - error].tolist()
    assert sweep.plateau == expected
    assert sweep.best_k < expected[-1] < 139
    assert sweep_k(X, y, k=range(1, 140, 2), rule="one_std_err").best_k == expected[-1]


def test_balanced_votes_find_more_of_a_small_class():
    X, y = blobs(600, 3, shares=(0.9, 0.1))
    plain, balanced = (
        sweep_k(X, y, [15], class_weight=weight, score="balanced_accuracy").estimate
        for weight in (None, "balanced")
    )
    assert balanced > plain + 0.05


def test_the_baseline_always_guesses_the_commonest_class():
    X, y = np.arange(100)[:, None], [0] * 20 + [1] * 70 + [2] * 10
    assert sweep_k(X, y).baseline == pytest.approx(0.7)
    assert sweep_k(X, y, score="balanced_accuracy").baseline == pytest.approx(1 / 3)
    assert sweep_k(X, y, score="f1_macro").baseline == pytest.approx(2 * 0.7 / 1.7 / 3)


def test_a_perfect_score_on_few_rows_is_not_called_certain():
    low, high = sweep_k(*blobs(30, 0, gap=50)).interval
    assert (low < 0.9, high) == (True, 1)


def simulate(n_rows, gap, even, n_trials):
    """Return each trial's winning mean, estimate and interval, and the final model's true score."""
    fresh = blobs(4000, 10**6, gap)
    trials = []
    for seed in range(n_trials):
        X, y = blobs(n_rows, seed, gap)
        y = np.arange(n_rows) % 2 if even else y
        sweep = sweep_k(X, y, k=range(1, 31), seed=seed)
        truth = KNNClassifier(sweep.best_k).fit(X, y).score(*fresh) if gap else 0.5
        trials.append((sweep.summary["accuracy"], sweep.estimate, *sweep.interval, truth))
    return pd.DataFrame(trials, columns=["winner", "estimate", "low", "high", "truth"])


@pytest.mark.parametrize(
    ("n_rows", "gap", "even"),
    [(100, 0, True), (100, 0, False), (200, 1, False)],
    ids=["noise in equal classes", "noise from coin flips", "two overlapping clouds"],
)
def test_the_estimate_is_honest_where_the_winners_score_flatters(n_rows, gap, even, seeds):
    trials = simulate(n_rows, gap, even, 100 * len(seeds))
    means = trials.mean()
    print(means, trials.truth.between(trials.low, trials.high).mean())  # for docs/choosing.md
    assert means.winner > means.estimate + 0.01
    # A few hundred trials measure the bias only to within their own standard error.
    assert abs(means.estimate - means.truth) < 0.01 + (trials.estimate - trials.truth).sem()
    assert trials.truth.between(trials.low, trials.high).mean() >= 0.93


def test_bundling_a_large_tables_rows_keeps_the_interval_its_width():
    sweep = sweep_k(*blobs(20_000, 0), k=[15], splits="leave_one_out")
    low, high = sweep.interval
    # Rows left out of a resample, a share 1/e, vary about the mean by (e - 1) times the binomial.
    expected = 2 * 1.96 * math.sqrt(sweep.estimate * (1 - sweep.estimate) / 20_000 * (math.e - 1))
    assert high - low == pytest.approx(expected, rel=0.2)


def test_the_number_of_threads_changes_nothing():
    X, y = blobs(5000, 0)
    for values in (X.round(1), np.where(X > 2.5, np.nan, X)):
        one, many = (sweep_k(values, y, n_jobs=n_jobs) for n_jobs in (1, 5))
        assert one.scores.equals(many.scores)
        assert one.summary == many.summary
