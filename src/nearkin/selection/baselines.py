"""Predictions that need no neighbors, and that the neighbors have to beat."""

import numpy as np

from nearkin.base.arrays import dense_ranks
from nearkin.base.predictions import Predictions
from nearkin.data.dataset import Dataset
from nearkin.data.link import Link
from nearkin.selection.tallies import GUESS, LAST_TIME
from nearkin.splits.forward import n_known_times
from nearkin.splits.splits import Splits


def simple_baselines(
    dataset: Dataset, splits: Splits, with_probabilities: bool
) -> dict[str, Predictions]:
    """Return each baseline's predictions (n_validations,)."""
    guesses = _guesses(dataset, splits)
    n_probabilities = dataset.target.n_details if with_probabilities else 0
    baselines = {GUESS: guesses._replace(details=guesses.details[:, :n_probabilities])}
    if dataset.time and dataset.time.is_applied:
        last = _last_time(dataset, dataset.time, splits, guesses.values)
        baselines[LAST_TIME] = Predictions(
            last, (last[:, None] == np.arange(n_probabilities)) * 1.0
        )
    return baselines


def _guesses(dataset: Dataset, splits: Splits) -> Predictions:
    means = splits.training_sums(dataset.target.values) / splits.n_training
    return dataset.target.guesses(means[splits.validations[1]])


def _last_time(dataset: Dataset, time: Link, splits: Splits, guesses: np.ndarray) -> np.ndarray:
    """Return the target at the latest time before the gap: the same subject's, if there are any."""
    rows, times, subjects = splits.validations[0], time.codes, _subjects(dataset, time.codes)
    n_known = n_known_times(time, splits.gap)
    moments, moment_of_row = np.unique(subjects * len(n_known) + times, return_inverse=True)
    latest = np.searchsorted(moments, subjects[rows] * len(n_known) + n_known[times[rows]]) - 1
    is_known = (latest >= 0) & (moments[latest] // len(n_known) == subjects[rows])
    known = dataset.target.by_group(moment_of_row).values[latest]
    return np.where(is_known, known, guesses).astype(guesses.dtype)


def _subjects(dataset: Dataset, times: np.ndarray) -> np.ndarray:
    """Return the named subjects, or else those of a panel, which each have one row at a time."""
    if dataset.group and dataset.group.names_subjects:
        return dataset.group.codes
    most_at_once = np.bincount(times).max()
    for at in dataset.columns.values() if most_at_once > 1 else ():
        codes = dense_ranks(dataset.values[:, at])
        is_few = codes.max() < 2 * most_at_once
        if is_few and len(np.unique(codes * len(times) + times)) == len(times):
            return codes
    return np.zeros_like(times)
