"""Signs that the answer deserves less trust than it seems to. Each says what to do."""

from collections.abc import Iterator

import numpy as np

from nearkin.errors import count, listing
from nearkin.features.dataset import Dataset
from nearkin.neighbors.points import count_rows, distinct_rows
from nearkin.selection.choose import pick
from nearkin.selection.outcome import Outcome, percent
from nearkin.selection.plan import Plan
from nearkin.selection.scores import SCORE_WORDS, score
from nearkin.selection.splits import Splits
from nearkin.selection.sweep import tally

_RARE = 5  # rows in a class
_IMBALANCED = 4  # the largest class over the smallest
_SAMPLE = 5000


def run_checks(
    dataset: Dataset, splits: Splits, plan: Plan, winners: np.ndarray, outcome: Outcome
) -> list[str]:
    """Return a sentence or two for each finding; nothing for a healthy table."""
    return [
        *_edge_of_range(splits, plan, outcome),
        *_no_better_than_guessing(outcome),
        *_class_sizes(dataset, outcome),
        *_giveaway_columns(dataset),
        *_squeezed_columns(dataset, plan),
        *_hamming_on_measurements(dataset, plan),
        *_duplicates(dataset, splits, plan, winners, outcome),
    ]


def _edge_of_range(splits: Splits, plan: Plan, outcome: Outcome) -> Iterator[str]:
    k = outcome.best_k
    if len(plan.ks) > 1 and k == plan.ks[-1] < splits.n_training.min():
        yield f"k = {k} is the largest k tried, so a larger one may do better. Raise k_max."
    if len(plan.ks) > 1 and k == plan.ks[0] > 1:
        yield f"k = {k} is the smallest k tried, so a smaller one may do better. Lower k_min."


def _no_better_than_guessing(outcome: Outcome) -> Iterator[str]:
    if outcome.interval[0] <= outcome.baseline:
        yield (
            f"The estimate, {percent(outcome.estimate)}, is not clearly better than always "
            f"guessing the commonest class, {percent(outcome.baseline)}. Add rows, or columns "
            "that bear on the label, before relying on these predictions."
        )


def _class_sizes(dataset: Dataset, outcome: Outcome) -> Iterator[str]:
    sizes, classes = dataset.class_sizes, dataset.classes
    if rare := [f"{classes[c]} ({count(sizes[c], 'row')})" for c in np.flatnonzero(sizes < _RARE)]:
        yield (
            f"Some classes are too rare to learn or to score well: {listing(rare)}. "
            "Add rows of them, or merge them with a related class."
        )
    if outcome.score == "accuracy" and sizes.max() >= _IMBALANCED * sizes.min():
        yield (
            f"The classes are imbalanced: {classes[sizes.argmax()]} has "
            f"{count(sizes.max(), 'row')} and {classes[sizes.argmin()]} has {sizes.min():,}, so "
            "accuracy hides mistakes on the small ones. If they matter, choose k by "
            "balanced_accuracy and set class_weight to balanced."
        )


def _giveaway_columns(dataset: Dataset) -> Iterator[str]:
    """Sorted by such a column, the rows almost never change label from one to the next."""
    rows = np.random.default_rng(0).permutation(len(dataset))[:_SAMPLE]
    values, labels = dataset.values[rows], dataset.labels[rows]
    names = []
    for feature, column in zip(dataset.features, values.T, strict=True):
        order = np.argsort(column, kind="stable")[: np.count_nonzero(~np.isnan(column))]
        changes = labels[order][1:] != labels[order][:-1]
        sizes = np.bincount(labels[order])
        if feature.is_number:
            unavoidable = int(np.count_nonzero(sizes)) - 1
        else:
            changes, unavoidable = changes[np.diff(column[order]) == 0], 0
        if len(changes) > len(rows) / 2:
            by_chance = len(changes) * (1 - ((sizes / len(order)) ** 2).sum()) - unavoidable
            if by_chance >= 10 and changes.sum() - unavoidable <= by_chance / 100:
                names.append(feature.name)
    if names and len(dataset.features) > 1:
        yield (
            f"One column alone gives the label away: {listing(names)}. If it is not known until "
            "the label is, the score is too good to be true, so drop it."
        )


def _squeezed_columns(dataset: Dataset, plan: Plan) -> Iterator[str]:
    if plan.scale not in ("minmax", "standard"):
        return
    found = []
    for feature, column in zip(dataset.features, dataset.values.T, strict=True):
        known = np.sort(column[~np.isnan(column)])
        if feature.is_number and len(known) >= 10:
            trim = max(len(known) // 1000, 1)
            low, high = known[trim], known[-1 - trim]
            if 0 < high - low < (known[-1] - known[0]) / 10:
                outlier = known[0] if low - known[0] > known[-1] - high else known[-1]
                found.append(f"{feature.name} ({outlier:g}, against {low:g} to {high:g})")
    if found:
        yield (
            "An outlier squeezes the other rows into under a tenth of a column's scale, so the "
            f"column barely counts: {listing(found, most=3)}. Correct the value if it is wrong, "
            "or use robust scaling."
        )


def _hamming_on_measurements(dataset: Dataset, plan: Plan) -> Iterator[str]:
    if "hamming" not in plan.distances:
        return
    names = [
        feature.name
        for feature, column in zip(dataset.features, dataset.values[:_SAMPLE].T, strict=True)
        if feature.is_number and len(np.unique(column)) > 10
    ]
    if names:
        yield (
            "The hamming distance only asks whether two values are equal, so it throws away how "
            f"close these measurements are: {listing(names, most=3)}. Use euclidean or manhattan."
        )


def _duplicates(
    dataset: Dataset, splits: Splits, plan: Plan, winners: np.ndarray, outcome: Outcome
) -> Iterator[str]:
    rows, split_numbers = splits.validations
    kinds = distinct_rows(dataset.values)
    has_twin = count_rows(kinds, splits.train, len(dataset))[kinds[rows], split_numbers]
    has_twin = has_twin > splits.leave_one_out
    if has_twin.mean() < 0.05:
        return
    sentence = f"{has_twin.mean():.0%} of the validation rows have a duplicate in training."
    if not has_twin.all():
        tallies = tally(dataset, splits, winners, has_twin.astype(np.int64), 2)
        scores = score(tallies[0], outcome.score)
        sentence += (
            f" On the rows that have none, {SCORE_WORDS[outcome.score]} is "
            f"{percent(scores[outcome.position(plan)])} at k = {outcome.best_k}"
        )
        best = pick(scores)
        if plan.ks[best[1]] != outcome.best_k:
            sentence += f", and k = {plan.ks[best[1]]} does best, with {percent(scores[best])}"
        sentence += "."
    yield f"{sentence} Unless new rows will repeat old ones as often, set group to duplicates."
