from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut

from nearkin import InputError, sweep_k
from nearkin.data.link import Link
from nearkin.params.sections import SplitParams
from nearkin.selection.copies import exact_or_near_copies
from nearkin.splits.draw import draw_splits
from nearkin.splits.notes import split_notes
from tests.sweeps import dataset_of, predictions_of


def test_repeated_splits_hold_out_each_class_in_proportion():
    dataset = dataset_of("a" * 100 + "b" * 40 + "c" * 10)
    splits = draw_splits(dataset, SplitParams())
    for held in splits.validate.T:
        assert np.bincount(dataset.target.values[held]).tolist() == [30, 12, 3]
    assert (splits.train != splits.validate).all()
    assert len({held.tobytes() for held in splits.validate.T}) == 10


def test_unstratified_splits_let_the_classes_vary():
    dataset = dataset_of("ab" * 50)
    held = draw_splits(dataset, SplitParams(stratify=False)).validate
    assert set(held.sum(axis=0)) == {30}
    assert len(set(held[::2].sum(axis=0))) > 1


def test_kfold_validates_each_row_once_a_repeat():
    held = draw_splits(dataset_of("aab" * 11), SplitParams(method="kfold", n_folds=5)).validate
    assert (held.reshape(33, 2, 5).sum(axis=2) == 1).all()
    assert set(held.sum(axis=0)) == {6, 7}
    assert (held[:, :5] != held[:, 5:]).any()


def test_a_class_of_one_row_stays_in_training_and_is_named():
    dataset = dataset_of("aaaabbbbc")
    splits = draw_splits(dataset, SplitParams())
    assert splits.train[8].all()
    assert split_notes(dataset, splits) == ["Too rare to hold out, so always in training: class c."]


def test_a_column_with_no_training_values_in_a_split_is_named():
    values = np.c_[np.arange(20.0), [1] + [np.nan] * 19]
    dataset = dataset_of("a" * 10 + "b" * 10, values)
    [note] = split_notes(dataset, draw_splits(dataset, SplitParams()))
    assert note.endswith("no value in it: x1.")
    with_it, without = (sweep_k(X, dataset.target.values).scores for X in (values, values[:, :1]))
    assert with_it.equals(without)


def test_renaming_the_classes_changes_no_split():
    one, other = (draw_splits(dataset_of(names * 20), SplitParams()) for names in ("abbc", "zmma"))
    assert (one.validate == other.validate).all()


@pytest.mark.parametrize("method", ["repeated", "kfold"])
@pytest.mark.parametrize("by", ["column", "duplicates"])
def test_a_group_is_never_on_both_sides(method, by):
    rng = np.random.default_rng(0)
    groups = rng.permutation(200) % 40
    values = groups[:, None] * 1.0
    dataset = dataset_of(rng.integers(0, 3, 200), values)
    group = Link("clinic", groups) if by == "column" else exact_or_near_copies(dataset, False)
    dataset = replace(dataset, group=group)
    splits = draw_splits(dataset, SplitParams(method=method))
    for train, validate in zip(splits.train.T, splits.validate.T, strict=True):
        assert validate.any()
        assert not set(groups[train]) & set(groups[validate])


def test_groups_stop_copies_from_inflating_the_score():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 5)
    X, y = rng.normal(size=(100, 3))[groups], rng.integers(0, 2, 100)[groups]
    assert sweep_k(X, y, groups=False).estimate > 0.95
    assert sweep_k(X, y).estimate < 0.65
    assert sweep_k(X, y, groups=groups).estimate < 0.65
    assert sweep_k(X, y, groups="duplicates").estimate < 0.65
    assert sweep_k(X, y, groups=groups, splits=GroupKFold(5)).estimate < 0.65


@pytest.mark.parametrize("value", [1e9, -1e9, np.nan])
@pytest.mark.parametrize("scale", ["minmax", "standard", "robust"])
@pytest.mark.parametrize("missing_share", [0, 0.1])
def test_a_validation_rows_value_moves_no_other_prediction_in_its_split(
    value, scale, missing_share
):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((200, 3)) < missing_share, np.nan, rng.normal(size=(200, 3)))
    dataset = dataset_of(rng.integers(0, 3, 200), values)
    splits = draw_splits(dataset, SplitParams())
    [before] = predictions_of(dataset, splits, [1, 3, 8], scale)
    rows, numbers = splits.validations
    changed = values.copy()
    changed[rows[0], 1] = value
    [after] = predictions_of(dataset_of(dataset.target.values, changed), splits, [1, 3, 8], scale)
    same_split = splits.validate[rows[0], numbers] & (rows != rows[0])
    assert (before[same_split] == after[same_split]).all()
    assert (before != after).any()


def test_leave_one_out_equals_a_split_for_each_row(iris):
    pooled = sweep_k(*iris, splits=LeaveOneOut()).scores
    apart = sweep_k(*iris, splits=KFold(150)).scores
    assert pooled.accuracy.tolist() == pytest.approx(apart.groupby("k").accuracy.mean().tolist())


@pytest.mark.parametrize(
    ("splits", "cause"),
    [
        ([([0, 1, 2], [2, 3])], "lists a row twice"),
        ([([0, 1], [150])], "positions from 0 to 149"),
        ([([0, 1], [])], "non-empty"),
        ([], "no splits"),
        ("many", "should be a count"),
    ],
)
def test_splits_that_would_leak_or_cannot_run_are_refused(iris, splits, cause):
    with pytest.raises(InputError, match=cause):
        sweep_k(*iris, k=[1], splits=splits)
