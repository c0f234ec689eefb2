"""Score every candidate on every split."""

import os
from collections.abc import Iterable

import numpy as np

from nearkin.features.dataset import Dataset
from nearkin.neighbors.tally import count_predictions
from nearkin.neighbors.threads import Threads, with_progress
from nearkin.selection.jobs import AllSplitsAtOnce, Piece, SplitBySplit
from nearkin.selection.plan import MIN_BUNDLES, Plan
from nearkin.selection.splits import Splits

_MOST_BUNDLES = 1000
_USUAL_TALLIES = 2_000_000


def sweep(
    dataset: Dataset,
    splits: Splits,
    plan: Plan,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> np.ndarray:
    """Return the winners (n_settings, n_validations, n_ks): the class predicted each time."""
    plan.check(dataset, splits)
    job = (SplitBySplit if dataset.has_gaps else AllSplitsAtOnce)(dataset, splits, plan)
    pieces: Iterable[Piece]
    if scheduler := scheduler or os.environ.get("NEARKIN_SCHEDULER"):
        from nearkin.selection.cluster import run_on_cluster

        pieces = run_on_cluster(job, scheduler)
    else:
        pieces = job.run_all(Threads(n_jobs))
    return job.assemble(with_progress(pieces, len(job.tasks), "Searching"))


def tally_by_split(dataset: Dataset, splits: Splits, winners: np.ndarray) -> np.ndarray:
    rows, split_numbers = splits.validations
    truth = dataset.labels[rows]
    return count_predictions(winners, truth, split_numbers, len(splits), len(dataset.classes))


def tally_by_bundle(dataset: Dataset, splits: Splits, winners: np.ndarray) -> np.ndarray:
    """Tally the predictions by row (or group), for the bootstrap to resample.

    A large table's rows are dealt at random into bundles. A sum over resampled bundles has the
    same mean and variance as one over resampled rows, and its cost stops growing.
    """
    units = splits.validated_units
    validated = np.flatnonzero(np.bincount(units))
    per_bundle = len(winners) * winners.shape[2] * len(dataset.classes)
    affordable = max(_USUAL_TALLIES // per_bundle, MIN_BUNDLES)
    n_bundles = min(len(validated), _MOST_BUNDLES, affordable)
    bundles = np.zeros(validated[-1] + 1, np.int64)
    bundles[validated] = np.random.default_rng(0).permutation(len(validated)) % n_bundles
    truth = dataset.labels[splits.validations[0]]
    return count_predictions(winners, truth, bundles[units], n_bundles, len(dataset.classes))
