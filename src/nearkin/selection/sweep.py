"""Score every candidate on every split."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from nearkin.base.arrays import in_order_of_appearance
from nearkin.base.predictions import Predictions
from nearkin.base.progress import with_progress
from nearkin.data.dataset import Dataset
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import Candidate
from nearkin.selection.baselines import simple_baselines
from nearkin.selection.jobs import TaskResult, make_jobs
from nearkin.selection.plan import MIN_BLOCKS, Plan
from nearkin.selection.setup import SweepSetup
from nearkin.selection.tallies import GUESS, Tallies
from nearkin.selection.tallying import BUILDERS, tally_each
from nearkin.splits.order import content_order
from nearkin.splits.splits import Splits

_MOST_BLOCKS, _N_RUNS = 1000, 20
_USUAL_TALLIES = 2_000_000
_MOST_KEPT_BYTES = 50_000_000


def sweep(setup: SweepSetup, keep: bool = False) -> tuple[Tallies, Predictions | None]:
    """Return the tallies, and if `keep` asks and they are few enough, all the predictions."""
    dataset, splits, plan = setup.dataset, setup.splits, setup.plan
    truth = dataset.target.take(splits.validations[0])
    n_candidates, _, n_ks = shape = _shape(setup)
    kept = None
    if keep and 8 * math.prod(shape) * (truth.n_details + 1) <= _MOST_KEPT_BYTES:
        kept = truth.empty_predictions(shape, detailed=True)
    binnings = [splits.scored_in, _bootstrap_blocks(dataset, splits, plan)]
    builders = {kind: BUILDERS[kind](truth, binnings, n_candidates, n_ks) for kind in plan.tallies}
    baselines = simple_baselines(dataset, splits, plan.needs_probabilities)

    for result in _run(setup, detailed=kept is not None or plan.needs_probabilities):
        for candidate, predictions in result.by_candidate.items():
            for builder in builders.values():
                builder.add(candidate, result.validations, predictions)
            if kept:
                kept.put((candidate, result.validations), predictions)
        for name, predictions in result.trends.items():
            if name not in baselines:  # A split in which nothing could be learned keeps the guess.
                baselines[name] = baselines[GUESS].copy()
            baselines[name].put(result.validations, predictions)

    by_split, by_block, of_baselines = {}, {}, {}
    for kind, builder in builders.items():
        by_split[kind], by_block[kind] = builder.results()
        of_baselines[kind] = tally_each(kind, truth, splits.scored_in, list(baselines.values()))
    return Tallies(plan, tuple(baselines), by_split, by_block, of_baselines), kept


def predict_validations(setup: SweepSetup) -> Predictions:
    """Return every prediction (n_candidates, n_validations, n_ks), with its details."""
    everything = setup.dataset.target.empty_predictions(_shape(setup), detailed=True)
    for result in _run(setup, detailed=True):
        for candidate, predictions in result.by_candidate.items():
            everything.put((candidate, result.validations), predictions)
    return everything


def predictions_at(
    setup: SweepSetup, candidate: Candidate, ks: Sequence[int], kept: Predictions | None = None
) -> list[Predictions]:
    """Return a candidate's predictions at each of `ks`, searching again unless they were `kept`."""
    if kept is None or not set(ks) <= set(setup.plan.ks):
        setup = replace(setup, plan=setup.plan.only(candidate, ks))
        kept = predict_validations(setup)
    own = kept.at(setup.plan.candidates.index(candidate))
    return [own.at((slice(None), setup.plan.ks.index(k))).copy() for k in ks]


def _shape(setup: SweepSetup) -> tuple[int, int, int]:
    return len(setup.plan.candidates), len(setup.splits.validations[0]), len(setup.plan.ks)


def _run(setup: SweepSetup, detailed: bool) -> Iterator[TaskResult]:
    """Yield the results in the order of their tasks, so that sums never depend on timing."""
    address = setup.workers.scheduler or os.environ.get("NEARKIN_SCHEDULER")
    jobs = make_jobs(setup, detailed)
    while jobs:
        job = jobs.pop(0)  # A finished job's index is freed before the next is built.
        if address:
            from nearkin.selection.cluster import run_on_cluster

            results = run_on_cluster(job, address)
        else:
            results = job.run_all(Threads(setup.workers.n_jobs))
        yield from with_progress(results, len(job.tasks), job.title)


def _bootstrap_blocks(dataset: Dataset, splits: Splits, plan: Plan) -> np.ndarray:
    """Return each validation's bootstrap block: its row, group or run of time.

    A large table's rows are dealt at random into blocks. A sum over resampled blocks has the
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
    per_block = len(plan.candidates) * len(plan.ks) * dataset.target.n_details
    affordable = max(_USUAL_TALLIES // per_block, MIN_BLOCKS)
    n_blocks = min(len(validated), _MOST_BLOCKS, affordable)
    blocks = np.zeros(validated[-1] + 1, np.int64)
    blocks[validated] = np.random.default_rng(0).permutation(len(validated)) % n_blocks
    return blocks[units]
