"""Who trains and who validates in each split."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.errors import InputError, count, listing
from nearkin.features.dataset import Dataset
from nearkin.params.sections import MAX_SPLITS, SplitParams

MAX_ROWS_TIMES_SPLITS = 200_000_000


@dataclass(frozen=True)
class Splits:
    """Two masks of shape (n_rows, n_splits).

    Leave-one-out is held, and scored, as a single split in which every row does both: each is
    predicted from all the others.
    """

    train: np.ndarray
    validate: np.ndarray
    groups: np.ndarray | None = None  # (n_rows,): rows with one code are always on one side

    def __len__(self) -> int:
        return self.train.shape[1]

    @classmethod
    def leaving_one_out(cls, n_rows: int) -> "Splits":
        return cls(np.ones((n_rows, 1), np.bool_), np.ones((n_rows, 1), np.bool_))

    @property
    def leave_one_out(self) -> bool:
        return bool(self.train[0, 0] and self.validate[0, 0])

    @cached_property
    def validations(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the split of each prediction that a sweep makes, in order of row."""
        return np.divmod(np.flatnonzero(self.validate), len(self))

    @cached_property
    def times_validated(self) -> np.ndarray:
        return np.bincount(self.validations[0], minlength=len(self.train))

    @property
    def validated_units(self) -> np.ndarray:
        """The group of each validation, or else its row: what can be resampled independently."""
        rows, _ = self.validations
        return rows if self.groups is None else self.groups[rows]

    def validations_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the positions of these rows' validations, row by row."""
        times = self.times_validated[rows]
        shifts = self._validations_through[rows] - np.cumsum(times)
        return np.repeat(shifts, times) + np.arange(times.sum())

    @cached_property
    def _validations_through(self) -> np.ndarray:
        return np.cumsum(self.times_validated)

    def only(self, number: int) -> tuple["Splits", np.ndarray]:
        """Return one split (or one row left out) alone, and the positions of its validations."""
        if self.leave_one_out:
            left_out = np.arange(len(self.train))[:, None] == number
            return Splits(~left_out, left_out), np.array([number])
        alone = Splits(self.train[:, [number]], self.validate[:, [number]])
        return alone, np.flatnonzero(self.validations[1] == number)

    @cached_property
    def n_training(self) -> np.ndarray:
        """How many rows each split trains on."""
        return np.einsum("ij->j", self.train, dtype=np.int64) - self.leave_one_out


def draw_splits(dataset: Dataset, params: SplitParams) -> Splits:
    """Draw the splits. They depend on the seed and on which rows share a class or a group."""
    groups = groups_of(dataset, params)
    if params.method == "leave_one_out":
        if groups is not None:
            raise InputError(
                "leave_one_out holds out a single row, so it cannot keep a group together. "
                "Use the kfold method with groups."
            )
        return Splits.leaving_one_out(len(dataset))
    _check_size(len(dataset), params.n_splits)

    # A unit is what goes to one side whole: a group, or else a row.
    strata = _strata(dataset, groups, params.stratify)
    n_units = sum(map(len, strata))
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
    if groups is not None:
        validate = validate[groups]
    return Splits(~validate, validate, groups)


def groups_of(dataset: Dataset, params: SplitParams) -> np.ndarray | None:
    """Return each row's group: from the named column, or else as `group: duplicates` asks."""
    if dataset.groups is not None or not params.group:
        return dataset.groups
    cells = np.where(np.isnan(dataset.values), np.inf, dataset.values + 0.0)
    rows = cells.view(np.dtype((np.void, cells.strides[0]))).ravel()
    _, firsts, codes = np.unique(rows, return_index=True, return_inverse=True)
    # Numbered in order of first appearance, which no change of units alters.
    return np.unique(firsts[codes], return_inverse=True)[1]


def splits_from_pairs(pairs: Iterable[Any], n_rows: int) -> Splits:
    """Take the splits from (training rows, validation rows) pairs of positions or masks."""
    roles = []
    for number, pair in enumerate(pairs):
        _check_size(n_rows, number + 1)
        role, sizes = np.zeros(n_rows, np.int8), []
        with suppress(IndexError, TypeError, ValueError):
            for mark, rows in zip((1, 2), map(np.asarray, pair), strict=True):
                role[rows] = mark
                sizes.append(np.count_nonzero(rows) if rows.dtype == np.bool_ else rows.size)
        if len(sizes) != 2 or 0 in sizes:
            raise InputError(
                f"Split {number} is not a pair of training and validation rows. Give two "
                f"non-empty lists of positions from 0 to {n_rows - 1:,}."
            )
        if np.count_nonzero(role) < sum(sizes):
            raise InputError(
                f"Split {number} lists a row twice. A row may train or validate, once, in a split."
            )
        roles.append(role)
    if not roles:
        raise InputError("There are no splits. Give at least one.")
    by_row = np.array(roles).T.copy()
    return Splits(by_row == 1, by_row == 2)


def split_notes(dataset: Dataset, splits: Splits) -> list[str]:
    """Name the classes that are never validated, and the columns that a split cannot use."""
    notes = []
    validated = np.bincount(dataset.labels[splits.validations[0]], minlength=len(dataset.classes))
    if unscored := [dataset.classes[label] for label in np.flatnonzero(validated == 0)]:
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


def _check_size(n_rows: int, n_splits: int) -> None:
    most = min(MAX_ROWS_TIMES_SPLITS // n_rows, MAX_SPLITS)
    if n_splits > most:
        raise InputError(f"A table of {n_rows:,} rows can have {most:,} splits at most. Use fewer.")


def _strata(dataset: Dataset, groups: np.ndarray | None, stratify: bool) -> list[np.ndarray]:
    """Return the units of each class, in an order that does not depend on the classes' names."""
    classes = dataset.labels
    if groups is not None:
        # A group belongs to its commonest class. Groups alone in their class form one stratum.
        pairs, sizes = np.unique(groups * np.int64(len(dataset)) + classes, return_counts=True)
        pairs = pairs[np.argsort(sizes, kind="stable")]
        classes = np.empty(groups.max() + 1, np.int64)
        classes[pairs // len(dataset)] = pairs % len(dataset)
        alone = np.bincount(classes)[classes] == 1
        classes = np.where(alone, len(dataset.classes), classes)
    if not stratify:
        return [np.arange(len(classes))]
    order = np.argsort(classes.astype(np.min_scalar_type(classes.max())), kind="stable")
    strata = np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)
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
