"""Scores of the probabilities, costs, and the ranges and sets that follow from validation."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import ShuffleSplit

from nearkin import (
    InputError,
    KNNClassifier,
    KNNClassifierCV,
    KNNRegressor,
    KNNRegressorCV,
    sweep_k,
)
from nearkin.model.calibration import Calibration


def clouds(n_rows, seed=0, shares=(0.8, 0.2)):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n_rows, p=shares)
    return rng.normal(size=(n_rows, 2)) + 0.9 * y[:, None], y


def by_scikit_learn(name, y, probabilities):
    probabilities = probabilities.round(12)
    if name in ("log_loss", "brier"):
        scorer = metrics.log_loss if name == "log_loss" else metrics.brier_score_loss
        return scorer(y, probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities)
    scorer = metrics.roc_auc_score if name == "roc_auc" else metrics.average_precision_score
    if probabilities.shape[1] == 2:
        return scorer(y, probabilities[:, 1])
    return scorer(np.eye(probabilities.shape[1])[y], probabilities)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss", "brier"])
@pytest.mark.parametrize("shares", [(0.8, 0.2), (0.3, 0.7), (0.5, 0.3, 0.2)])
def test_scores_of_probabilities_are_scikit_learns_with_ties(name, shares):
    X, y = clouds(200, shares=shares)
    X, splits = X.round(1), list(ShuffleSplit(3, test_size=0.3, random_state=0).split(X))
    sweep = sweep_k(X, y, [1, 4, 25], splits, score=name)
    for row in sweep.scores.itertuples():
        train, validate = splits[row.split]
        probabilities = KNNClassifier(row.k).fit(X[train], y[train]).predict_proba(X[validate])
        assert getattr(row, name) == pytest.approx(
            by_scikit_learn(name, y[validate], probabilities)
        )
    assert sweep.best_k == 25
    assert sweep.interval[0] < sweep.estimate < sweep.interval[1]


def test_leave_one_out_ranks_all_the_rows_together():
    X, y = clouds(600)
    probabilities = KNNClassifier(9, scale="none").fit(X, y).predict_proba(None)
    [ours] = sweep_k(X, y, [9], "leave_one_out", scale="none", score="roc_auc").scores.roc_auc
    assert ours == pytest.approx(metrics.roc_auc_score(y, probabilities[:, 1].round(12)))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "brier"])
def test_the_estimate_is_honest_for_probabilities(name, seeds):
    fresh, errors, covered = clouds(30_000, 10**6), [], []
    for seed in range(20 * len(seeds)):
        sweep = sweep_k(*clouds(400, seed), k=range(1, 60, 6), seed=seed, score=name)
        truth = by_scikit_learn(name, fresh[1], sweep.model().predict_proba(fresh[0]))
        errors.append(sweep.estimate - truth)
        covered.append(sweep.interval[0] <= truth <= sweep.interval[1])
    assert abs(np.mean(errors)) < 0.02
    assert np.mean(covered) >= 0.9


def test_a_cost_moves_the_cutoff_and_is_reported_beside_the_best_fixed_answer():
    X, y = clouds(2000)
    splits = list(ShuffleSplit(1, test_size=0.5, random_state=0).split(X))
    [(train, validate)] = splits
    probabilities = KNNClassifier(40).fit(X[train], y[train]).predict_proba(X[validate])[:, 1]
    flagged = KNNClassifier(40, class_weight={1: 5}).fit(X[train], y[train]).predict(X[validate])
    assert flagged.tolist() == (probabilities > 1 / 6).tolist()

    summary, truth = sweep_k(X, y, [40], splits, class_weight={1: 5}).summary, y[validate]
    assert summary["cutoff"] == pytest.approx(1 / 6)
    assert summary["cost"] == pytest.approx(np.mean((flagged != truth) * (1 + 4 * truth)), abs=0.01)
    assert summary["baseline_cost"] == pytest.approx(np.mean(truth == 0))


def test_class_weights_change_no_score_of_the_probabilities():
    X, y = clouds(300)
    scores = [sweep_k(X, y, score="brier", class_weight=w).scores for w in (None, "balanced")]
    assert scores[0].brier.equals(scores[1].brier)
    assert not scores[0].accuracy.equals(scores[1].accuracy)


def test_calibration_undoes_a_known_distortion():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([0.6] * 3, 20_000)
    probabilities = (shares + 0.01) ** 2 / ((shares + 0.01) ** 2).sum(axis=1, keepdims=True)
    labels = (rng.random((20_000, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
    calibration = Calibration.fit(labels, shares, 20_000, np.ones(3))
    assert abs(calibration.probabilities(shares) - probabilities).max() < 0.03


def test_a_single_learned_neighbor_is_not_called_certain():
    X, y = clouds(4000, 1)
    model = KNNClassifierCV([1], variant="learned").fit(*clouds(1000))
    probabilities = model.predict_proba(X).max(axis=1)
    assert probabilities.mean() == pytest.approx(model.score(X, y), abs=0.03)


def fanning(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (n_rows, 2))
    return X, 2 * X[:, 1] + X[:, 0] * (2 + rng.normal(size=n_rows)) - 2


@pytest.mark.parametrize("variant", ["plain", None])
@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_ranges_hold_the_truth_as_often_as_asked(variant, coverage):
    (X, y), held = fanning(5000, 99), []
    for seed in range(4):
        model = KNNRegressorCV(variant=variant, cv=4).fit(*fanning(1000, seed))
        low, high = model.predict_interval(X, coverage).T
        held.append(np.mean((low <= y) & (y <= high)))
    assert coverage - 0.015 < np.mean(held) < coverage + 0.035
    widths = high - low
    assert widths[X[:, 0] > 0.8].mean() > 1.7 * widths[X[:, 0] < 0.2].mean()
    [near, far] = np.diff(model.predict_interval([[0.5, 1], [0.5, 9]], coverage))
    assert far > 1.5 * near


def test_sets_hold_the_truth_as_often_as_asked():
    X, y = clouds(5000, 99, (0.5, 0.3, 0.2))
    model = KNNClassifierCV(cv=4).fit(*clouds(2000, 0, (0.5, 0.3, 0.2)))
    sets = model.predict_set(X, 0.9)
    assert 0.885 < sets[np.arange(5000), y].mean() < 0.93
    assert set(sets.sum(axis=1)) >= {1, 2}
    assert sets[np.arange(5000), model.predict(X)].all()


def test_a_promise_that_cannot_be_kept_is_refused():
    X, y = fanning(30, 0)
    model = KNNRegressorCV(variant="plain").fit(X, y)
    with pytest.raises(InputError, match=r"validated on only \d+ rows.* Lower it to 0.96"):
        model.predict_interval(X, 0.99)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval(X, 90)
    with pytest.raises(InputError, match="Fit KNNRegressorCV"):
        KNNRegressor().fit(X, y).predict_interval(X)


def test_a_missing_value_in_the_column_that_matters_widens_the_range_and_lowers_the_chance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y, blind = 3 * X[:, 0] + X[:, 1] + rng.normal(0, 0.3, 3000), X[500:] * [np.nan, 1, 1]
    low, high = KNNRegressorCV(cv=3).fit(X[:500], y[:500]).predict_interval(blind).T
    assert 0.8 < np.mean((low <= y[500:]) & (y[500:] <= high)) < 0.97

    model = KNNClassifierCV(cv=3, variant="adjusted").fit(X[:500], y[:500] > 1)
    assert model.predict_proba(X[500:]).max(axis=1).mean() > 0.9
    stated = model.predict_proba(blind).max(axis=1).mean()
    assert stated == pytest.approx(model.score(blind, y[500:] > 1), abs=0.1)
    assert model.predict_proba([[np.nan] * 3])[0, 1] == pytest.approx(np.mean(y[:500] > 1))


def test_a_set_holds_the_likeliest_class_though_costs_predict_another():
    X, y = clouds(1000)
    model = KNNClassifierCV([40], variant="plain", class_weight={1: 20}).fit(X, y)
    likeliest = KNNClassifier(40).fit(X, y).predict_proba(X).argmax(axis=1)
    assert (model.predict(X) != likeliest).any()
    assert model.predict_set(X, 0.5)[np.arange(len(X)), likeliest].all()
