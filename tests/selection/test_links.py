"""Splits that follow time, subjects and copies, and the estimates that come of them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, LeaveOneGroupOut, cross_val_score

from nearkin import InputError, KNNClassifier, KNNRegressor, sweep_k
from nearkin.data.link import Link
from nearkin.params.sections import SplitParams
from nearkin.splits.draw import draw_splits
from tests.sweeps import dataset_of


def drifting(rng, n_rows, memory):
    values = rng.normal(size=n_rows)
    for row in range(1, n_rows):
        values[row] = memory * values[row - 1] + (1 - memory**2) ** 0.5 * values[row]
    return values


def tied_rows(kind, rng, n_rows):
    """Return X, a number that it tells part of, and the link that the rest of it follows."""
    if kind == "time":
        X = np.column_stack([drifting(rng, n_rows, 0.9) for _ in range(3)])
        return X, X[:, 0] + drifting(rng, n_rows, 0.9), {"time": np.arange(n_rows)}
    size = 6 if kind == "subjects" else 3
    units = np.arange(n_rows) // size
    X, own = rng.normal(size=(n_rows, 3))[units], rng.normal(size=n_rows)[units]
    if kind == "copies":
        return X, X[:, 0] + own, {}
    X = X + 0.1 * rng.normal(size=X.shape)
    return X, X[:, 0] + own + 0.1 * rng.normal(size=n_rows), {"groups": units}


@pytest.mark.parametrize("variant", ["plain", None])
@pytest.mark.parametrize("task", ["classes", "numbers"])
@pytest.mark.parametrize("kind", ["time", "subjects", "copies"])
def test_the_estimate_is_honest_for_tied_rows(kind, task, variant, seeds):
    trials = []
    for seed in range((20 if variant else 5) * len(seeds)):
        # The truth needs many more rows than the estimate, or its own noise would count as misses.
        X, y, links = tied_rows(kind, np.random.default_rng(seed), 19_200)
        y, links = y > 0 if task == "classes" else y, {k: v[:1200] for k, v in links.items()}
        sweep = sweep_k(X[:1200], y[:1200], variant=variant, seed=seed, **links)
        said = sweep.model().predict(X[1200:])
        truth = np.mean(said == y[1200:] if task == "classes" else (said - y[1200:]) ** 2)
        trials.append((sweep.estimate, *sweep.interval, truth ** (1 if task == "classes" else 0.5)))
    trials = pd.DataFrame(trials, columns=["estimate", "low", "high", "truth"])
    bias, noise = (trials.estimate - trials.truth).agg(["mean", "sem"])
    covered = trials.truth.between(trials.low, trials.high).mean()
    print(kind, task, variant, trials.estimate.mean(), trials.truth.mean(), covered)
    # The few trials of the slower sweep measure both only to within their standard error.
    allowed = (0.02 if task == "classes" else 0.05 * trials.truth.mean()) + noise * (not variant)
    assert abs(bias) < allowed
    assert covered >= 0.9 - (0.9 * 0.1 / len(trials)) ** 0.5 * (not variant)


@pytest.mark.parametrize("gap", [0, 25])
@pytest.mark.parametrize("n_splits", [1, 3, 10])
def test_each_split_trains_on_earlier_times_alone(gap, n_splits):
    times = np.random.default_rng(0).permutation(600) // 7
    dataset = dataset_of(np.arange(600) % 2, time=Link("day", times))
    splits = draw_splits(dataset, SplitParams(n_splits=n_splits, gap=gap))
    assert len(splits) == n_splits
    for train, validate in zip(splits.train.T, splits.validate.T, strict=True):
        n_between = np.sum((times > times[train].max()) & (times < times[validate].min()))
        assert times[train].max() < times[validate].min()
        assert gap <= n_between < gap + 7
        assert not set(times[validate]) & set(times[~validate])
    assert splits.validate[times > 44].any(axis=1).all()


def test_with_both_links_a_split_validates_later_rows_of_other_groups():
    shops, days = np.divmod(np.arange(2000), 100)
    dataset = dataset_of(shops % 2, group=Link("shop", shops), time=Link("day", days))
    splits = draw_splits(dataset, SplitParams())
    for train, validate in zip(splits.train.T, splits.validate.T, strict=True):
        assert days[train].max() < days[validate].min()
        assert not set(shops[train]) & set(shops[validate])


def test_times_may_be_given_in_any_form_and_any_row_order():
    X, y, _ = tied_rows("time", np.random.default_rng(0), 400)
    X, dates = pd.DataFrame(X, columns=list("abc")), pd.date_range("2020-01-01", periods=400)
    expected, rows = sweep_k(X, y, time="row").summary, np.random.default_rng(1).permutation(400)
    for times in (dates, dates.strftime("%d/%m/%Y"), dates.strftime("%b %d, %Y"), np.arange(400)):
        summary = sweep_k(X.assign(day=times).iloc[rows], y[rows], time="day").summary
        assert summary == pytest.approx(expected)


def test_the_baseline_is_the_same_as_last_time_where_that_is_harder():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 2)), drifting(rng, 1000, 0.95)
    for gap in (0, 3):
        sweep = sweep_k(X, y, splits=1, time="row", gap=gap, score="mae")
        assert sweep.baseline == pytest.approx(abs(y[500:] - y[499 - gap : -1 - gap]).mean())
    assert "same as last time" in repr(sweep)
    assert "guessing the mean" in repr(sweep_k(X, rng.normal(size=1000), time="row"))


def test_leave_one_out_leaves_out_a_group():
    X, y, links = tied_rows("subjects", np.random.default_rng(0), 120)
    [ours] = sweep_k(X, y, [4], "leave_one_out", **links).scores.mae
    scoring = "neg_mean_absolute_error"
    theirs = cross_val_score(KNNRegressor(4), X, y, cv=LeaveOneGroupOut(), scoring=scoring, **links)
    assert ours == pytest.approx(-theirs.mean())


@pytest.mark.parametrize("splitter", [GroupKFold(4), GroupShuffleSplit(4, random_state=0)])
def test_a_splitter_draws_the_folds_it_would_for_scikit_learn(splitter):
    rng = np.random.default_rng(0)
    X, y, groups = (
        rng.normal(size=(200, 2)),
        rng.integers(0, 2, 200),
        rng.choice(list("zqamkbx"), 200),
    )
    theirs = cross_val_score(KNNClassifier(3), X, y, groups=groups, cv=splitter)
    assert sweep_k(X, y, [3], splitter, groups=groups).scores.accuracy.tolist() == list(theirs)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"groups": np.zeros(150)}, "All the rows are in one group"),
        ({"time": np.zeros(150)}, "All the rows have the same time"),
        ({"time": "row", "gap": 80}, "^gap is 80, which leaves the first split no rows"),
        ({"gap": 3}, "no order in time"),
        ({"time": ["2020-01-05"] * 149 + ["soon"]}, "position 149: 'soon' is not a date"),
        ({"time": ["01/02/2020", "02/01/2020"] * 75}, "the day or the month first"),
        ({"time": "day"}, "X has no such column"),
        ({"time": "row", "splits": "leave_one_out"}, "would train on later ones"),
    ],
)
def test_links_that_cannot_be_split_are_refused(iris, settings, cause):
    with pytest.raises(InputError, match=cause):
        sweep_k(*iris, **settings)


def test_leave_one_out_that_would_refit_too_often_is_refused():
    X = np.random.default_rng(0).normal(size=(12_000, 2))
    with pytest.raises(InputError, match=r"learn a distance 12,000 times.* Use kfold"):
        sweep_k(X, X[:, 0] > 0, splits="leave_one_out", variant="learned")
    X[0, 1] = np.nan
    with pytest.raises(InputError, match=r"again 12,000 times.* Use kfold"):
        sweep_k(X, X[:, 0] > 0, splits="leave_one_out")


def test_in_a_panel_the_interval_allows_for_having_few_subjects(seeds):
    def panel(rng, n_subjects, n_times):
        subjects, times = np.divmod(np.arange(n_subjects * n_times), n_times)
        X, levels = rng.normal(size=(len(times), 2)), rng.normal(size=n_subjects)
        return X, 3 * X[:, 0] + 3 * levels[subjects] + rng.normal(size=len(X)), subjects, times

    covered = []
    for seed in range(15 * len(seeds)):
        rng = np.random.default_rng(seed)
        (X, y, subjects, times), (new, truth, *_) = panel(rng, 30, 40), panel(rng, 1500, 2)
        sweep = sweep_k(X, y, groups=subjects, time=times)
        low, high = sweep.interval
        covered.append(low <= np.sqrt(np.mean((sweep.model().predict(new) - truth) ** 2)) <= high)
    assert np.mean(covered) >= 0.9


def test_copies_are_respected_in_a_time_series_too():
    rng = np.random.default_rng(0)
    rows = rng.permutation(900) // 3
    X, y = rng.normal(size=(300, 4))[rows], rng.integers(0, 2, 300)[rows]
    assert sweep_k(X, y, time="row").estimate < 0.65
    assert sweep_k(X, y, time="row", groups=False).estimate > 0.8


def test_stretches_of_time_without_the_rare_class_are_not_ranked():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    y = (X[:, 0] > 1.5) & (np.arange(1000) < 750)
    scores = sweep_k(X, y, [15], 5, time="row", score="roc_auc").scores
    assert len(scores) == 3
    assert scores.roc_auc.min() > 0.9
