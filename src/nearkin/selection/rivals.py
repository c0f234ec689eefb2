"""Predictions that need no neighbors, and that the neighbors have to beat."""

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.features.dataset import Dataset
from nearkin.selection.splits import Splits
from nearkin.selection.tallies import GUESS, LAST_TIME


def simple_rivals(dataset: Dataset, splits: Splits, with_chances: bool) -> dict[str, Predictions]:
    """Return each rival's predictions (n_validations,)."""
    guesses = _guesses(dataset, splits)
    n_chances = dataset.target.n_details * with_chances
    rivals = {GUESS: guesses._replace(details=guesses.details[:, :n_chances])}
    if dataset.times is not None:
        last = _last_time(dataset, dataset.times, splits, guesses.values)
        rivals[LAST_TIME] = Predictions(last, (last[:, None] == np.arange(n_chances)) * 1.0)
    return rivals


def _guesses(dataset: Dataset, splits: Splits) -> Predictions:
    target, (rows, numbers) = dataset.target, splits.validations
    if not splits.leave_one_out:
        sums = np.einsum("i,ij->j", target.values, splits.train, dtype=np.float64)
        return target.guesses(sums[numbers], splits.n_training[numbers])
    sums, sizes = (np.bincount(splits.units, part) for part in (target.values, None))
    units = splits.units[rows]
    return target.guesses((sums.sum() - sums)[units], (sizes.sum() - sizes)[units])


def _last_time(
    dataset: Dataset, times: np.ndarray, splits: Splits, guesses: np.ndarray
) -> np.ndarray:
    """Return the target at the latest time before the gap: the same subject's, if there are any."""
    rows, _ = splits.validations
    sizes = np.bincount(times)
    ends = np.cumsum(sizes)
    n_known_times = np.searchsorted(ends, ends - sizes - splits.gap, side="right")
    subjects = dataset.group.codes if dataset.group and dataset.group.names_subjects else 0 * times
    moments, moment_of_row = np.unique(subjects * len(sizes) + times, return_inverse=True)
    latest = np.searchsorted(moments, subjects[rows] * len(sizes) + n_known_times[times[rows]]) - 1
    is_known = (latest >= 0) & (moments[latest] // len(sizes) == subjects[rows])
    known = dataset.target.by_group(moment_of_row).values[latest]
    return np.where(is_known, known, guesses).astype(guesses.dtype)
