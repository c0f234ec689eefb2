"""Further splits, which also keep one more link's rows on one side."""

from dataclasses import replace

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.data.link import Link
from nearkin.params.sections import SplitParams
from nearkin.splits.draw import draw_splits
from nearkin.splits.forward import forward_splits
from nearkin.splits.splits import HeldOut

_N_SPLITS = 5


def folds(dataset: Dataset, n_folds: int, gap: int | str = 0, seed: int = 0) -> HeldOut:
    """Return one round of folds that respect the dataset's own links, or as many splits in time."""
    if dataset.groups is not None:
        n_folds = max(min(n_folds, dataset.groups.max() + 1), 2)
    params = SplitParams(method="kfold", n_splits=n_folds, n_folds=n_folds, gap=gap, seed=seed)
    splits = draw_splits(dataset, params, by_content=True)
    assert isinstance(splits, HeldOut)
    return splits


def with_groups_apart(dataset: Dataset, group: Link, n_folds: int, gap: int | str) -> HeldOut:
    alone = replace(dataset, group=replace(group, is_applied=True), time=None)
    if dataset.groups is None and dataset.times is None:
        return folds(alone, n_folds)
    return _of_both(folds(alone, _N_SPLITS), folds(dataset, _N_SPLITS, gap, seed=1))


def with_later_rows(dataset: Dataset, time: Link, gap: int | str) -> tuple[HeldOut, np.ndarray]:
    """Return splits that each validate all the rows from some time on, and those first times."""
    forward = forward_splits(time, _N_SPLITS, gap)
    firsts, places = np.unique(
        [time.codes[rows].min() for rows in forward.validate.T], return_index=True
    )
    splits = HeldOut(forward.train[:, places], time.codes[:, None] >= firsts)
    if dataset.groups is None:
        return splits, firsts
    by_group = folds(replace(dataset, time=None), _N_SPLITS)
    return _of_both(splits, by_group), firsts


def _of_both(first: HeldOut, second: HeldOut) -> HeldOut:
    """Train on the rows that both would train on, and validate those that both would."""
    turns = np.arange(len(first)) % len(second)
    return HeldOut(first.train & second.train[:, turns], first.validate & second.validate[:, turns])
