"""Draw splits that follow the data: by stratum, by group, or forward in time."""

import math
from dataclasses import replace

import numpy as np

from nearkin.base.arrays import in_order_of_appearance
from nearkin.base.errors import InputError, count
from nearkin.base.scores import Score
from nearkin.data.dataset import Dataset
from nearkin.data.target import Target
from nearkin.params.keys import Key, SettingError
from nearkin.params.sections import Params, SplitParams
from nearkin.splits.count import enough_splits
from nearkin.splits.forward import forward_splits
from nearkin.splits.splits import HeldOut, LeaveOneOut, Splits, check_split_count


def splits_for(dataset: Dataset, params: Params) -> Splits:
    """Draw the splits that suit a sweep's variants and score."""
    target, score = dataset.target, dataset.target.score(params.select_k.score)
    splits = draw_splits(dataset, params.split, params.sweep.may_learn, score)
    if score.tally != "ranks" or not isinstance(splits, HeldOut):
        return splits
    # A rare class may be absent from a stretch of time, or from one side's groups.
    usable = np.array(
        [
            np.ptp(target.values[train]) > 0 and np.ptp(target.values[validate]) > 0
            for train, validate in zip(splits.train.T, splits.validate.T, strict=True)
        ]
    )
    return splits.among(usable) if usable.any() else splits


def draw_splits(
    dataset: Dataset, params: SplitParams, by_content: bool = False, score: Score | None = None
) -> Splits:
    """Draw the splits. They depend on the seed, and on which rows share a stratum or a group.

    They also depend on the order of the rows, unless they are drawn `by_content`.
    """
    if params.gap and dataset.times is None:
        raise SettingError(
            Key.GAP, f"is {params.gap}, but the rows have no order in time. Set {Key.TIME} too."
        )
    if params.method == "leave_one_out":
        return _leave_one_out(dataset)
    score = score or dataset.target.score(None)
    n_splits = params.n_splits or enough_splits(dataset, params, score)
    check_split_count(len(dataset), n_splits)
    if not by_content:
        return _by_position(dataset, params, n_splits)
    from nearkin.splits.order import content_order  # It imports numba.

    order, _ = content_order(dataset)
    splits = _by_position(_regrouped(dataset.take(order)), params, n_splits)
    back = np.argsort(order)
    return HeldOut(splits.train[back], splits.validate[back], dataset.groups, params.gap)


def _by_position(dataset: Dataset, params: SplitParams, n_splits: int) -> HeldOut:
    if dataset.time and dataset.time.is_applied:
        forward = forward_splits(dataset.time, n_splits, params.gap)
        return forward if dataset.groups is None else _of_other_groups(dataset, forward, params)
    validate = _validation_mask(dataset, params, n_splits)
    return HeldOut(~validate, validate, dataset.groups)


def _regrouped(dataset: Dataset) -> Dataset:
    group = dataset.group and replace(
        dataset.group, codes=in_order_of_appearance(dataset.group.codes)
    )
    return replace(dataset, group=group)


def _leave_one_out(dataset: Dataset) -> Splits:
    if dataset.time and dataset.time.is_applied:
        raise InputError(
            f"The rows follow one another in time ({dataset.time.column}), and leave_one_out would "
            f"train on later ones. Use another method, or {Key.TIME.turn_off}."
        )
    if dataset.groups is not None and not dataset.groups.any():
        raise InputError("All the rows are in one group, so none can be left out. Add groups.")
    splits = LeaveOneOut(len(dataset), dataset.groups)
    if dataset.has_missing or dataset.groups is not None:
        splits.check_refits()
    return splits


def _of_other_groups(dataset: Dataset, forward: HeldOut, params: SplitParams) -> HeldOut:
    """Keep, of the later rows, those of groups that a split does not train on."""
    groups, train, validate = dataset.groups, forward.train, forward.validate
    assert groups is not None
    held_out = _validation_mask(dataset, params, len(forward))
    for own, others, left_out in zip(train.T, validate.T, held_out.T, strict=True):
        # Where most later rows belong to earlier groups, some groups must sit out of training.
        if np.isin(groups[others], groups[own]).mean() > 0.5:
            own &= ~left_out
        others &= ~np.isin(groups, groups[own])
    if not (usable := train.any(axis=0) & validate.any(axis=0)).any():
        raise InputError(
            f"No split can hold out both whole groups and later rows. Set {Key.GROUP} or "
            f"{Key.TIME} to false."
        )
    return HeldOut(train, validate, groups, params.gap).among(np.asarray(usable))


def _validation_mask(dataset: Dataset, params: SplitParams, n_splits: int) -> np.ndarray:
    """Return the validation rows (n_rows, n_splits), dealt a unit at a time: a group, or a row."""
    groups = dataset.groups
    strata = _strata(dataset.target, groups, params.stratify)
    if (n_units := sum(map(len, strata))) == 1 and groups is not None:
        raise InputError("All the rows are in one group, so none can be held out. Add groups.")
    if params.stratify:
        strata = [units for units in strata if len(units) > 1]
    n_movable, n_needed = sum(map(len, strata)), params.n_folds if params.method == "kfold" else 2
    if n_movable < n_needed:
        unit = "row" if groups is None else "group"
        raise InputError(
            f"Only {count(n_movable, unit)} can be held out, and these splits need {n_needed}. "
            f"Add {unit}s, or use fewer folds, no stratification or leave_one_out."
        )
    validate = np.zeros((n_units, n_splits), np.bool_)
    deal = _deal_folds if params.method == "kfold" else _deal_shares
    deal(validate, strata, params, np.random.default_rng(params.seed))
    return validate if groups is None else validate[groups]


def _strata(target: Target, groups: np.ndarray | None, stratify: bool) -> list[np.ndarray]:
    """Return the units of each stratum, in an order that does not depend on the classes' names."""
    codes = (target if groups is None else target.by_group(groups)).strata
    if not stratify:
        return [np.arange(len(codes))]
    if groups is not None:  # Groups that are alone in their stratum form another.
        codes = np.where(np.bincount(codes)[codes] == 1, codes.max() + 1, codes)
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
    strata = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return sorted(strata, key=lambda units: units[0])


def _deal_shares(
    validate: np.ndarray, strata: list[np.ndarray], params: SplitParams, rng: np.random.Generator
) -> None:
    """Hold out `test_size` of the units, from each stratum in proportion, never all of one."""
    sizes, n_splits = np.array([len(units) for units in strata]), validate.shape[1]
    wanted = math.ceil(round(params.test_size * len(validate), 9))
    exact = sizes * max(min(wanted, (sizes - 1).sum()), 1) / sizes.sum()
    # Rounding the running total from a random start gives each stratum its share on average.
    totals = np.floor(np.cumsum(exact).round(9) + rng.random((n_splits, 1)))
    quotas = np.minimum(np.diff(totals, prepend=0), sizes - 1)
    for units, quota in zip(strata, quotas.T, strict=True):
        keys = rng.random((n_splits, len(units)))
        cuts = np.sort(keys)[np.arange(n_splits), quota.astype(int)]
        validate[units] = cuts > keys.T


def _deal_folds(
    validate: np.ndarray, strata: list[np.ndarray], params: SplitParams, rng: np.random.Generator
) -> None:
    """In each repeat, shuffle each stratum and deal the units round the folds."""
    for first in range(0, validate.shape[1], params.n_folds):
        units = np.concatenate([rng.permutation(units) for units in strata])
        validate[units, first + np.arange(len(units)) % params.n_folds] = True
