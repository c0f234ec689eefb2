"""Predictions that need no neighbors, and that the neighbors have to beat."""

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.data.dataset import Dataset
from nearkin.selection.tallies import GUESS, LAST_TIME
from nearkin.splits.splits import Splits


def simple_baselines(
    dataset: Dataset, splits: Splits, with_probabilities: bool
) -> dict[str, Predictions]:
    """Return each baseline's predictions (n_validations,)."""
    guesses = _guesses(dataset, splits)
    n_probabilities = dataset.target.n_details if with_probabilities else 0
    baselines = {GUESS: guesses._replace(details=guesses.details[:, :n_probabilities])}
    if dataset.times is not None:
        last = _last_time(dataset, dataset.times, splits, guesses.values)
        baselines[LAST_TIME] = Predictions(
            last, (last[:, None] == np.arange(n_probabilities)) * 1.0
        )
    return baselines


def _guesses(dataset: Dataset, splits: Splits) -> Predictions:
    means = splits.training_sums(dataset.target.values) / splits.n_training
    return dataset.target.guesses(means[splits.validations[1]])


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
