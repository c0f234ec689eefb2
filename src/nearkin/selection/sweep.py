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


def tally(
    dataset: Dataset, splits: Splits, winners: np.ndarray, bins: np.ndarray, n_bins: int
) -> np.ndarray:
    """Return TP, FP and FN (n_bins, n_settings, n_ks, n_classes, 3), by the validations' bins."""
    truth = dataset.labels[splits.validations[0]]
    tallies = count_predictions(winners, truth, bins, n_bins, len(dataset.classes))
    if dataset.given_weights is None:
        return tallies
    # Otherwise accuracy would pick the k at which the user's weights matter least.
    weights = dataset.given_weights / dataset.given_weights[dataset.labels].mean()
    return tallies * weights[:, None]


def tally_by_split(dataset: Dataset, splits: Splits, winners: np.ndarray) -> np.ndarray:
    return tally(dataset, splits, winners, splits.validations[1], len(splits))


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
    return tally(dataset, splits, winners, bundles[units], n_bundles)
