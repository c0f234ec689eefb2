"""Find the columns that all but state the target, as one recorded after the outcome does."""

from dataclasses import replace

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.data.feature import plain_mask
from nearkin.data.target import Target

_SAMPLE, _REACH = 5000, 3
# A column's errors, over those of a column of noise. Below the first it is suspect whatever the
# other columns do. Below the second, it is so if all the others stay above the third.
_UNCANNY, _STRONG, _WEAK = 0.03, 0.2, 0.55
_FEWEST_BY_CHANCE = 15


def giveaway_columns(dataset: Dataset) -> list[str]:
    rows = np.random.default_rng(0).permutation(len(dataset))
    if dataset.groups is not None:  # A group's rows would vouch for each other.
        rows = rows[np.sort(np.unique(dataset.groups[rows], return_index=True)[1])]
    sample = dataset.take(rows[:_SAMPLE])
    if len(dataset.columns) < 2:
        return []
    errors = np.array([_error_by(column, sample.target) for column in sample.values.T])
    # A further feature, such as whether a value is missing, is suspect only if it all but decides.
    errors = np.where(plain_mask(dataset.features) | (errors <= _UNCANNY), errors, 1)
    is_strong = errors <= _STRONG
    stands_out = not is_strong.all() and errors[~is_strong].min() > _WEAK and is_strong.sum() <= 3
    found = np.flatnonzero(is_strong if stands_out else errors <= _UNCANNY)
    return list(dict.fromkeys(dataset.features[j].column for j in found))


def _error_by(column: np.ndarray, target: Target) -> float:
    """Return the errors of guessing from one column, over those of guessing from noise."""
    rows = np.flatnonzero(~np.isnan(column))
    if len(rows) <= 4 * _REACH:
        return 1
    by_chance = _misses(target.take(rows))
    if np.count_nonzero(by_chance) < _FEWEST_BY_CHANCE:
        return 1
    return (
        _misses(target.take(rows[np.argsort(column[rows], kind="stable")])).sum() / by_chance.sum()
    )


def _misses(target: Target) -> np.ndarray:
    """Return how far each row is missed by the rows on either side of it."""
    windows = np.lib.stride_tricks.sliding_window_view(target.values, 2 * _REACH + 1)
    return replace(target, values=windows[:, _REACH]).missed_by(np.delete(windows, _REACH, axis=1))
