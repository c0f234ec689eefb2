"""Draw splits that follow the data: by stratum, by group, or forward in time."""

import math
from dataclasses import replace

import numpy as np

from nearkin.base.errors import InputError, count, listing
from nearkin.features.dataset import Dataset
from nearkin.params.sections import Params, SplitParams
from nearkin.selection.splits import Splits, check_size
from nearkin.tables.links import COPIES, ROW_ORDER, in_order_of_appearance
from nearkin.tables.target import Classes, Target

# Splits forward in time validate the later half of the rows, each at least a tenth of the table.
_FIRST_VALIDATED, _LEAST_HORIZON = 0.5, 0.1


def splits_for(dataset: Dataset, params: Params) -> Splits:
    """Draw the splits that suit a sweep's variants and score."""
    splits, target = draw_splits(dataset, params.split, params.sweep.may_learn), dataset.target
    if dataset.times is None or target.score(params.select_k.score).tally != "ranks":
        return splits
    # A rare class may be absent from a stretch of time, which then has nothing to rank.
    usable = np.array([np.ptp(target.values[rows]) > 0 for rows in splits.validate.T])
    return splits.among(usable) if usable.any() else splits


def draw_splits(dataset: Dataset, params: SplitParams, by_content: bool = False) -> Splits:
    """Draw the splits. They depend on the seed, and on which rows share a stratum or a group.

    They also depend on the order of the rows, unless they are drawn `by_content`.
    """
    if params.gap and dataset.times is None:
        raise InputError(
            f"split.gap is {params.gap}, but the rows have no order in time. Set split.time too."
        )
    if params.method == "leave_one_out":
        return _leave_one_out(dataset)
    check_size(len(dataset), params.n_splits)
    if by_content:
        from nearkin.geometry.order import content_order

        order, _ = content_order(dataset)
        splits, back = draw_splits(_regrouped(dataset.take(order)), params), np.argsort(order)
        return Splits(splits.train[back], splits.validate[back], dataset.groups, params.gap)
    if dataset.times is not None:
        return _forward(dataset, dataset.times, params)
    validate = _held_out(dataset, params)
    return Splits(~validate, validate, dataset.groups)


def split_notes(dataset: Dataset, splits: Splits) -> list[str]:
    """Say how the rows are tied together, and what some splits cannot score or use."""
    notes, target = [], dataset.target
    if choice := split_choice(dataset):
        notes.append(choice)
    if isinstance(target, Classes):
        validated = target.take(splits.validations[0]).sizes
        if unscored := [target.names[label] for label in np.flatnonzero(validated == 0)]:
            notes.append(f"Too rare to hold out, so always in training: class {listing(unscored)}.")
    if dataset.has_gaps:
        known = ~np.isnan(dataset.values)
        n_known = np.min([known[train].sum(axis=0) for train in splits.train.T], axis=0)
        empty = np.flatnonzero(n_known <= splits.leave_one_out)
        if names := [dataset.features[column].name for column in empty]:
            notes.append(
                f"Left out of the splits whose training rows have no value in it: {listing(names)}."
            )
    return notes


def split_choice(dataset: Dataset) -> str:
    """Return one line on the groups and the time that the splits heed, if there are any."""
    parts, overrules = [], []
    if (time := dataset.time) and time.is_heeded:
        order = "the order of the rows" if time.column == ROW_ORDER else time.column
        reason = ", since rows near in time are alike" * time.is_guessed
        parts.append(f"run forward in time by {order}{reason}")
        overrules += ["split.time to false"] * time.is_guessed
    if (group := dataset.group) and group.is_heeded:
        sizes = np.bincount(group.codes)
        if group.column == COPIES:
            parts.append(
                f"keep copies on one side: {(sizes[group.codes] > 1).mean():.0%} of rows have the "
                "same features as another"
            )
            overrules += ["split.group to false"] * group.is_guessed
        else:
            parts.append(
                f"keep each {group.column}'s rows on one side ({count(len(sizes), 'group')})"
            )
            overrules += [
                f"split.group to false, or load.keep to {group.column}"
            ] * group.is_guessed
    advice = f" To overrule, set {'; or '.join(overrules)}." if overrules else ""
    return f"The splits {', and '.join(parts)}.{advice}" if parts else ""


def _regrouped(dataset: Dataset) -> Dataset:
    group = dataset.group and replace(
        dataset.group, codes=in_order_of_appearance(dataset.group.codes)
    )
    return replace(dataset, group=group)


def _leave_one_out(dataset: Dataset) -> Splits:
    if dataset.time and dataset.time.is_heeded:
        raise InputError(
            f"The rows follow one another in time ({dataset.time.column}), and leave_one_out would "
            "train on later ones. Use another method, or set split.time to false."
        )
    if dataset.groups is not None and not dataset.groups.any():
        raise InputError("All the rows are in one group, so none can be left out. Add groups.")
    return Splits.leaving_one_out(len(dataset), dataset.groups)


def _forward(dataset: Dataset, times: np.ndarray, params: SplitParams) -> Splits:
    """Train on the rows before each of several moments, and validate on those just after."""
    n_rows, sizes = len(times), np.bincount(times)
    ends = np.cumsum(sizes)
    horizon = max((1 - _FIRST_VALIDATED) / params.n_splits, _LEAST_HORIZON)
    shares = np.linspace(1 - horizon, _FIRST_VALIDATED, params.n_splits)[::-1]
    # Rows with one time stay together, so each cut moves to the end of a time.
    last_trained, last = (
        np.searchsorted(ends, (s * n_rows).round()) for s in (shares, shares + horizon)
    )
    if len(sizes) < 2:
        raise InputError(
            "All the rows have the same time, so none comes later. Set split.time to another "
            "column, or to false."
        )
    last_trained = np.minimum(last_trained, len(sizes) - 2)
    validate = (times[:, None] > last_trained) & (
        times[:, None] <= np.maximum(last, last_trained + 1)
    )
    train = ends[times, None] <= ends[last_trained] - params.gap
    if not train.any(axis=0).all():
        raise InputError(
            f"split.gap is {params.gap:,}, which leaves the first split no rows to train on. "
            f"Lower it to well below {ends[last_trained[0]]:,}."
        )
    if (groups := dataset.groups) is not None:
        held_out = _held_out(dataset, params)
        for own, others, left_out in zip(train.T, validate.T, held_out.T, strict=True):
            # Where most later rows belong to earlier groups, some groups must sit out of training.
            if np.isin(groups[others], groups[own]).mean() > 0.5:
                own &= ~left_out
            others &= ~np.isin(groups, groups[own])
        if not (usable := train.any(axis=0) & validate.any(axis=0)).any():
            raise InputError(
                "No split can hold out both whole groups and later rows. Set split.group or "
                "split.time to false."
            )
        return Splits(train, validate, groups, params.gap).among(np.asarray(usable))
    return Splits(train, validate, groups, params.gap)


def _held_out(dataset: Dataset, params: SplitParams) -> np.ndarray:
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
    validate = np.zeros((n_units, params.n_splits), np.bool_)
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
    sizes = np.array([len(units) for units in strata])
    wanted = math.ceil(round(params.test_size * len(validate), 9))
    exact = sizes * max(min(wanted, (sizes - 1).sum()), 1) / sizes.sum()
    # Rounding the running total from a random start gives each stratum its share on average.
    totals = np.floor(np.cumsum(exact).round(9) + rng.random((params.n_splits, 1)))
    quotas = np.minimum(np.diff(totals, prepend=0), sizes - 1)
    for units, quota in zip(strata, quotas.T, strict=True):
        keys = rng.random((params.n_splits, len(units)))
        cuts = np.sort(keys)[np.arange(params.n_splits), quota.astype(int)]
        validate[units] = cuts > keys.T


def _deal_folds(
    validate: np.ndarray, strata: list[np.ndarray], params: SplitParams, rng: np.random.Generator
) -> None:
    """In each repeat, shuffle each stratum and deal the units round the folds."""
    for first in range(0, params.n_splits, params.n_folds):
        units = np.concatenate([rng.permutation(units) for units in strata])
        validate[units, first + np.arange(len(units)) % params.n_folds] = True
