"""Who trains and who validates in each split."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.errors import InputError
from nearkin.params.sections import MAX_SPLITS

MAX_ROWS_TIMES_SPLITS = 200_000_000
# For leave-one-out, where each row or group that is left out needs a fit of its own.
MAX_REFITS_TIMES_ROWS = 100_000_000


class Split(NamedTuple):
    training: np.ndarray  # rows
    validation: np.ndarray  # rows
    positions: np.ndarray  # of its validations, among those of all the splits


class Splits(ABC):
    """A validation is one row, predicted in one split."""

    groups: np.ndarray | None  # (n_rows,): rows with one code are always on one side
    gap: int | str  # in splits forward in time, the rows or the time left before validation

    @abstractmethod
    def __getitem__(self, number: int) -> Split: ...

    @property
    @abstractmethod
    def n_rows(self) -> int: ...

    @property
    @abstractmethod
    def validations(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the split of each validation, in order of row."""

    @property
    @abstractmethod
    def scored_in(self) -> np.ndarray:
        """For each validation, the split of metrics/sweep.csv that it counts in."""

    @abstractmethod
    def training_sums(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of `values` (n_rows,) over each split's training rows."""

    @abstractmethod
    def trains_on_own(self, codes: np.ndarray) -> np.ndarray:
        """Tell, for each validation, whether a training row has its row's code."""

    def __len__(self) -> int:
        return len(self.n_training)

    def __iter__(self) -> Iterator[Split]:
        return (self[number] for number in range(len(self)))

    @cached_property
    def n_training(self) -> np.ndarray:
        return self.training_sums(np.ones(self.n_rows, np.int64)).astype(np.int64)

    @cached_property
    def times_validated(self) -> np.ndarray:
        return np.bincount(self.validations[0], minlength=self.n_rows)

    @cached_property
    def units(self) -> np.ndarray:
        """Each row's group, or else its position: what goes to one side whole."""
        return np.arange(self.n_rows) if self.groups is None else self.groups

    @cached_property
    def n_validated_units(self) -> int:
        return int(np.count_nonzero(np.bincount(self.units[self.times_validated > 0])))

    def validations_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the positions of these rows' validations, row by row."""
        times = self.times_validated[rows]
        shifts = self._validations_through[rows] - np.cumsum(times)
        return np.repeat(shifts, times) + np.arange(times.sum())

    @cached_property
    def _validations_through(self) -> np.ndarray:
        return np.cumsum(self.times_validated)


@dataclass(frozen=True)
class HeldOut(Splits):
    """Any splits, as two masks (n_rows, n_splits). Each split is scored by itself."""

    train: np.ndarray
    validate: np.ndarray
    groups: np.ndarray | None = None
    gap: int | str = 0

    def __getitem__(self, number: int) -> Split:
        rows, numbers = self.validations
        positions = np.flatnonzero(numbers == number)
        return Split(np.flatnonzero(self.train[:, number]), rows[positions], positions)

    @property
    def n_rows(self) -> int:
        return len(self.train)

    @cached_property
    def validations(self) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(np.flatnonzero(self.validate), self.validate.shape[1])

    @property
    def scored_in(self) -> np.ndarray:
        return self.validations[1]

    def training_sums(self, values: np.ndarray) -> np.ndarray:
        return np.einsum("i,ij->j", values, self.train, dtype=np.float64)

    def trains_on_own(self, codes: np.ndarray) -> np.ndarray:
        rows, numbers = self.validations
        return self.trained_codes(codes)[numbers, codes[rows]]

    def trained_codes(self, codes: np.ndarray) -> np.ndarray:
        """Mark (n_splits, n_codes) the codes that each split's training rows have."""
        return np.array([np.bincount(codes, rows) > 0 for rows in self.train.T])

    def among(self, is_kept: np.ndarray) -> HeldOut:
        train, validate = (mask.compress(is_kept, axis=1) for mask in (self.train, self.validate))
        return HeldOut(train, validate, self.groups, self.gap)


@dataclass(frozen=True)
class LeaveOneOut(Splits):
    """A split for each row, or each group. They are scored together, as one row has no R²."""

    size: int
    groups: np.ndarray | None = None
    gap: int | str = 0

    def __getitem__(self, number: int) -> Split:
        is_left_out = self.validations[1] == number
        rows = np.flatnonzero(is_left_out)
        return Split(np.flatnonzero(~is_left_out), rows, rows)

    @property
    def n_rows(self) -> int:
        return self.size

    @cached_property
    def validations(self) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(self.size), np.unique(self.units, return_inverse=True)[1]

    @property
    def scored_in(self) -> np.ndarray:
        return np.zeros(self.size, np.int64)

    def training_sums(self, values: np.ndarray) -> np.ndarray:
        left_out = np.bincount(self.validations[1], values)
        return left_out.sum() - left_out

    def trains_on_own(self, codes: np.ndarray) -> np.ndarray:
        codes_by_unit = np.unique(codes * self.size + self.validations[1]) // self.size
        return np.bincount(codes_by_unit)[codes] > 1

    def check_refits(self) -> None:
        """Refuse a table that is too large to fit again for each split."""
        if len(self) * self.size > MAX_REFITS_TIMES_ROWS:
            raise InputError(
                f"leave_one_out would have to fit this table again {len(self):,} times, and with "
                f"{self.size:,} rows the limit is {MAX_REFITS_TIMES_ROWS // self.size:,}. "
                "Use kfold."
            )


def splits_from_pairs(pairs: Iterable[Any], n_rows: int) -> HeldOut:
    """Take the splits from (training rows, validation rows) pairs of positions or masks."""
    roles = []
    for number, pair in enumerate(pairs):
        check_split_count(n_rows, number + 1)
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
    return HeldOut(by_row == 1, by_row == 2)


def check_split_count(n_rows: int, n_splits: int) -> None:
    most = min(MAX_ROWS_TIMES_SPLITS // n_rows, MAX_SPLITS)
    if n_splits > most:
        raise InputError(f"A table of {n_rows:,} rows can have {most:,} splits at most. Use fewer.")
