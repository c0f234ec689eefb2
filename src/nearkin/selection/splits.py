"""Who trains and who validates in each split."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.base.archive import read_archive, write_archive
from nearkin.base.errors import InputError
from nearkin.params.sections import MAX_SPLITS

MAX_ROWS_TIMES_SPLITS = 200_000_000


@dataclass(frozen=True)
class Splits:
    """Two masks of shape (n_rows, n_splits).

    Leave-one-out is held, and scored, as a single split in which every row does both: each is
    predicted from all the others, or from all the other groups.
    """

    train: np.ndarray
    validate: np.ndarray
    groups: np.ndarray | None = None  # (n_rows,): rows with one code are always on one side
    gap: int = 0  # in splits forward in time, the rows between training and validation

    def __len__(self) -> int:
        return self.train.shape[1]

    @classmethod
    def leaving_one_out(cls, n_rows: int, groups: np.ndarray | None = None) -> "Splits":
        return cls(np.ones((n_rows, 1), np.bool_), np.ones((n_rows, 1), np.bool_), groups)

    def write(self, path: Path) -> None:
        write_archive(path, self.gap, train=self.train, validate=self.validate, groups=self.groups)

    @classmethod
    def read(cls, path: Path) -> "Splits":
        gap, arrays = read_archive(path)
        return cls(**arrays, gap=gap)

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

    @cached_property
    def units(self) -> np.ndarray:
        """Each row's group, or else its position: what goes to one side whole."""
        return np.arange(len(self.train)) if self.groups is None else self.groups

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

    def among(self, is_kept: np.ndarray) -> "Splits":
        train, validate = (mask.compress(is_kept, axis=1) for mask in (self.train, self.validate))
        return Splits(train, validate, self.groups, self.gap)

    def only(self, number: int) -> tuple["Splits", np.ndarray]:
        """Return one split (or one unit left out) alone, and the positions of its validations."""
        if self.leave_one_out:
            left_out = self.units[:, None] == number
            return Splits(~left_out, left_out), np.flatnonzero(left_out)
        alone = Splits(self.train[:, [number]], self.validate[:, [number]])
        return alone, np.flatnonzero(self.validations[1] == number)

    @cached_property
    def n_training(self) -> np.ndarray:
        """How many rows each split trains on; in leave-one-out, the fewest."""
        left_out = np.bincount(self.units).max() if self.leave_one_out else 0
        return np.einsum("ij->j", self.train, dtype=np.int64) - left_out


def splits_from_pairs(pairs: Iterable[Any], n_rows: int) -> Splits:
    """Take the splits from (training rows, validation rows) pairs of positions or masks."""
    roles = []
    for number, pair in enumerate(pairs):
        check_size(n_rows, number + 1)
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


def check_size(n_rows: int, n_splits: int) -> None:
    most = min(MAX_ROWS_TIMES_SPLITS // n_rows, MAX_SPLITS)
    if n_splits > most:
        raise InputError(f"A table of {n_rows:,} rows can have {most:,} splits at most. Use fewer.")
