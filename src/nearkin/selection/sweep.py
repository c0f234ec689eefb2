"""Score every candidate on every split."""

import math
import os
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.features.dataset import Dataset
from nearkin.geometry.order import content_order
from nearkin.neighbors.threads import Threads, with_progress
from nearkin.selection.counter import Counter
from nearkin.selection.jobs import Job, Piece, make_jobs
from nearkin.selection.plan import MIN_BUNDLES, Plan
from nearkin.selection.rivals import simple_rivals
from nearkin.selection.splits import Splits
from nearkin.selection.tallies import TREND, Tallies
from nearkin.tables.links import in_order_of_appearance

_MOST_BUNDLES, _N_RUNS = 1000, 20
_USUAL_TALLIES = 2_000_000
_MOST_KEPT_BYTES = 50_000_000


def sweep(
    dataset: Dataset,
    splits: Splits,
    plan: Plan,
    keep: bool = False,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> tuple[Tallies, Predictions | None]:
    """Return the tallies, and if `keep` asks and they are few enough, all the predictions."""
    truth, numbers = dataset.target.take(splits.validations[0]), splits.validations[1]
    shape = (len(plan.candidates), len(numbers), len(plan.ks))
    keep = keep and 8 * math.prod(shape) * (truth.n_details + 1) <= _MOST_KEPT_BYTES
    # Leave-one-out's only split arrives in parts, and ranks need it whole.
    if is_ranked_late := splits.leave_one_out and "ranks" in plan.tallies:
        keep = True
    kept = truth.empty_predictions(shape, detailed=True) if keep else None
    binnings = [numbers, _bundles(dataset, splits, plan)]
    counters = {kind: Counter(kind, truth, binnings, shape[::2]) for kind in plan.tallies}
    rivals = simple_rivals(dataset, splits, plan.needs_chances)

    def add(candidates: Iterable[int], validations: np.ndarray, predictions: Predictions) -> None:
        for at, candidate in enumerate(candidates):
            for counter in counters.values():
                counter.add(candidate, validations, predictions.at(at))

    detailed = keep or plan.needs_chances
    for candidates, at, predictions in _pieces(dataset, splits, plan, detailed, n_jobs, scheduler):
        if not candidates:
            if TREND not in rivals:
                rivals[TREND] = Predictions(*map(np.array, next(iter(rivals.values()))))
            chances = predictions.details[0, :, 0, : rivals[TREND].details.shape[-1]]
            rivals[TREND].put(at, Predictions(predictions.values[0, :, 0], chances))
            continue
        if kept:
            kept.put((np.array(candidates)[:, None], at), predictions)
        if not is_ranked_late:
            add(candidates, at, predictions)
    everything = np.arange(len(numbers))
    if kept and is_ranked_late:
        add(range(shape[0]), everything, kept)

    by_split, by_bundle, of_rivals = {}, {}, {}
    for kind, counter in counters.items():
        by_split[kind], by_bundle[kind] = counter.results()
        counter = Counter(kind, truth, [numbers], (len(rivals), 1))
        for rival, predictions in enumerate(rivals.values()):
            counter.add(rival, everything, predictions.at((slice(None), None)))
        [of_rivals[kind]] = counter.results()
    return Tallies(plan, tuple(rivals), by_split, by_bundle, of_rivals), kept


def predict_validations(
    dataset: Dataset,
    splits: Splits,
    plan: Plan,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Predictions:
    """Return every prediction (n_candidates, n_validations, n_ks), with its details."""
    shape = (len(plan.candidates), len(splits.validations[0]), len(plan.ks))
    result = dataset.target.empty_predictions(shape, detailed=True)
    for candidates, at, predictions in _pieces(dataset, splits, plan, True, n_jobs, scheduler):
        if candidates:
            result.put((np.array(candidates)[:, None], at), predictions)
    return result


def _pieces(
    dataset: Dataset,
    splits: Splits,
    plan: Plan,
    detailed: bool,
    n_jobs: int | None,
    scheduler: str | None,
) -> Iterator[Piece]:
    """Yield the pieces in the order of their tasks, so that sums never depend on timing."""

    def run(job: Job) -> Iterator[list[Piece]]:
        if address := scheduler or os.environ.get("NEARKIN_SCHEDULER"):
            from nearkin.selection.cluster import run_on_cluster

            return run_on_cluster(job, address)
        return job.run_all(Threads(n_jobs))

    for job in make_jobs(dataset, splits, plan, detailed):
        yield from chain.from_iterable(with_progress(run(job), len(job.tasks), job.title))


def _bundles(dataset: Dataset, splits: Splits, plan: Plan) -> np.ndarray:
    """Return each validation's bundle: its row, group or run of time, for the bootstrap to draw.

    A large table's rows are dealt at random into bundles. A sum over resampled bundles has the
    same mean and variance as one over resampled rows, and its cost stops growing.
    """
    rows, _ = splits.validations
    has_subjects = dataset.groups is not None and dataset.group and dataset.group.names_subjects
    if dataset.times is not None and not has_subjects:
        times = dataset.times[rows]
        runs = np.searchsorted(np.sort(times), times) * _N_RUNS // len(times)
        if runs.any():  # A single time leaves only its rows to resample.
            return np.unique(runs, return_inverse=True)[1]
    units = splits.units
    if plan.learns:  # Then the splits follow the rows' content, and so must the estimate.
        order, units = content_order(dataset)[0], np.empty_like(units)
        units[order] = in_order_of_appearance(splits.units[order])
    units = units[rows]
    validated = np.flatnonzero(np.bincount(units))
    per_bundle = len(plan.candidates) * len(plan.ks) * dataset.target.n_details
    affordable = max(_USUAL_TALLIES // per_bundle, MIN_BUNDLES)
    n_bundles = min(len(validated), _MOST_BUNDLES, affordable)
    bundles = np.zeros(validated[-1] + 1, np.int64)
    bundles[validated] = np.random.default_rng(0).permutation(len(validated)) % n_bundles
    return bundles[units]
