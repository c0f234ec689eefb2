"""Signs that the answer deserves less trust than it seems to. Each says what to do."""

from collections.abc import Iterator

import numpy as np

from nearkin.base.errors import count, listing
from nearkin.data.dataset import Dataset
from nearkin.evaluation.giveaways import giveaway_columns
from nearkin.params.keys import Key
from nearkin.selection.outcome import Outcome
from nearkin.selection.plan import Plan
from nearkin.selection.setup import SweepSetup

_RARE = 5  # rows in a class
_IMBALANCED = 4  # the largest class over the smallest
_SAMPLE = 5000


def run_checks(setup: SweepSetup, outcome: Outcome) -> list[str]:
    """Return a sentence or two for each finding; nothing for a healthy table."""
    dataset, plan = setup.dataset, setup.plan
    return [
        # A model that knows nothing drifts to the largest k, and a larger one would not help it.
        *(list(_no_better_than_baseline(setup, outcome)) or _edge_of_range(setup, outcome)),
        *_class_sizes(dataset, plan, outcome),
        *_giveaways(dataset),
        *_squeezed_columns(dataset, plan),
        *_hamming_on_measurements(dataset, plan),
    ]


def _edge_of_range(setup: SweepSetup, outcome: Outcome) -> Iterator[str]:
    k, ks = outcome.best_k, setup.plan.ks
    # Where half as many neighbors do as well, the curve has flattened out.
    is_rising = 2 * min(outcome.plateau) > k
    if len(ks) > 1 and k == ks[-1] < setup.splits.n_training.min() and is_rising:
        yield f"k = {k} is the largest k tried, so a larger one may do better. Raise k_max."
    if len(ks) > 1 and k == ks[0] > 1:
        yield f"k = {k} is the smallest k tried, so a smaller one may do better. Lower k_min."


def _no_better_than_baseline(setup: SweepSetup, outcome: Outcome) -> Iterator[str]:
    score = outcome.score
    if score.merit(np.array(outcome.interval)).min() > score.merit(outcome.baseline):
        return
    group, advice = setup.dataset.group, "add rows, or columns that bear on the target"
    if not setup.plan.learns:
        advice = f"try the learned and adjusted variants, or {advice}"
    if group and group.is_applied and group.is_guessed and group.names_subjects:
        advice = f"if each {group.column} will come again, list it in {Key.KEEP}; or else {advice}"
    is_worse = score.merit(np.array(outcome.interval)).max() < score.merit(outcome.baseline)
    yield (
        f"The estimate, {score.text(outcome.estimate)}, is "
        f"{'worse' if is_worse else 'not clearly better'} than {outcome.baseline_words}, "
        f"{score.text(outcome.baseline)}. Before relying on these predictions, {advice}."
    )


def _class_sizes(dataset: Dataset, plan: Plan, outcome: Outcome) -> Iterator[str]:
    if not (target := dataset.target).names:
        return
    sizes, names = target.classes.sizes, target.names
    if rare := [f"{names[c]} ({count(sizes[c], 'row')})" for c in np.flatnonzero(sizes < _RARE)]:
        yield (
            f"Some classes are too rare to learn or to score well: {listing(rare)}. "
            "Add rows of them, or merge them with a related class."
        )
    is_applied = target.costs or plan.method.class_weight or not outcome.score.pools_classes
    if sizes.max() >= _IMBALANCED * sizes.min() and not is_applied:
        advice = (
            "To rank rows, choose k by roc_auc; to catch more, give its cost in class_weight."
            if len(names) == 2
            else "If they matter, choose k by balanced_accuracy and set class_weight to balanced."
        )
        yield (
            f"The classes are imbalanced: {names[sizes.argmax()]} has {count(sizes.max(), 'row')} "
            f"and {names[sizes.argmin()]} has {sizes.min():,}, so accuracy hides mistakes on the "
            f"small {'one' if len(names) == 2 else 'ones'}. {advice}"
        )


def _giveaways(dataset: Dataset) -> Iterator[str]:
    if names := giveaway_columns(dataset):
        yield (
            f"One column alone gives the label away: {listing(names)}. If it is not known until "
            "the label is, the score is too good to be true, so drop it."
        )


def _squeezed_columns(dataset: Dataset, plan: Plan) -> Iterator[str]:
    if plan.learns or plan.method.scale not in ("minmax", "standard"):
        return
    found = []
    for feature, column in zip(dataset.features, dataset.values.T, strict=True):
        known = np.sort(column[~np.isnan(column)])
        if feature.is_number and feature.is_plain and len(known) >= 10:
            trim = max(len(known) // 1000, min(len(known) // 50, 5), 1)
            low, high = known[trim], known[-1 - trim]
            if 0 < high - low < (known[-1] - known[0]) / 10:
                outlier = known[0] if low - known[0] > known[-1] - high else known[-1]
                found.append(f"{feature.name} ({outlier:g}, against {low:g} to {high:g})")
    if found:
        yield (
            "An outlier squeezes the other rows into under a tenth of a column's scale, so the "
            f"column barely counts: {listing(found, most=3)}. Correct the value if it is wrong, "
            "or use the learned variant or robust scaling."
        )


def _hamming_on_measurements(dataset: Dataset, plan: Plan) -> Iterator[str]:
    if all(candidate.distance != "hamming" for candidate in plan.candidates):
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
