"""Learn a distance, and a trend if asked, from training rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.data.feature import WORDS, Feature
from nearkin.geometry.axes import Axes, learn_axes
from nearkin.geometry.bins import Bins, make_bins
from nearkin.geometry.blas import BLAS_LIMIT
from nearkin.geometry.boosting import boosted
from nearkin.geometry.categories import Category, describe_category
from nearkin.geometry.forecast import onward_effect
from nearkin.geometry.pieces import Pieces, cut_into_pieces
from nearkin.geometry.regression import fit_trend
from nearkin.geometry.sample import Sample, draw_sample
from nearkin.geometry.screening import may_be_codes, worth_learning
from nearkin.geometry.trend import Trend
from nearkin.geometry.words import fit_words
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import TrendForm

_MOST_BOOSTED_COLUMNS = 100


class LearnedDistance(NamedTuple):
    """The axes, with all that a trend is then fitted from. If no column varies there are none."""

    features: tuple[Feature, ...]  # with the weights of any words
    complete: np.ndarray  # the rows, with any words scored
    sample: Sample
    axes: Axes | None = None
    shares: np.ndarray = np.zeros(0)
    numbers: Sequence[Pieces] = ()
    categories: Sequence[Category] = ()


def learn_distance(dataset: Dataset, complete: np.ndarray) -> LearnedDistance:
    target, features = dataset.target, dataset.features
    # On its own scale, a skewed target's few largest values would decide the whole distance.
    even = target.logs() if target.is_skewed else target
    # With several classes, a code costs the distance several axes and the trend a slope for each
    # value and class. A number that only may be one must then earn its place, or it blurs both.
    must_earn = len(target.names) > 2
    with BLAS_LIMIT:
        sample = draw_sample(replace(dataset, values=complete, target=even))
        if np.ptp(sample.labels) and any(feature.part == WORDS for feature in features):
            features, complete = fit_words(dataset, complete, sample)
            sample = draw_sample(replace(dataset, values=complete, target=even))
        sample = replace(sample, columns=worth_learning(sample, features))
        if not len(sample.columns) or not np.ptp(sample.labels):
            return LearnedDistance(features, complete, sample)

        is_category = sample.is_category[sample.columns]
        codes = may_be_codes(sample, sample.columns[~is_category], dataset.values[sample.rows])
        numbers = cut_into_pieces(sample, sample.columns[~is_category])
        categories = [describe_category(sample, j) for j in sample.columns[is_category]]
        categories += [
            describe_category(sample, j)._replace(start=jumps if must_earn else 1)
            for j, jumps in codes.items()
        ]
        if sample.has_far_labels:  # A trend tells whether the distance should heed them.
            alike = np.ones(len(features))
            _, sample = fit_trend(sample, numbers, categories, alike, 1, False, True)
        axes, as_number, as_category = learn_axes(sample, numbers, categories)
    if must_earn:
        categories = [c for c in categories if as_category[c.column] > as_number[c.column]]
    shares = as_number + as_category
    return LearnedDistance(features, complete, sample, axes, shares, numbers, categories)


def learn_trends(
    dataset: Dataset, distance: LearnedDistance, forms: Collection[TrendForm], threads: Threads
) -> dict[TrendForm, Trend]:
    """A boosted trend starts from the additive one on its scale, which is fitted only once."""
    target, (_, _, even, _, shares, numbers, categories) = dataset.target, distance
    # A column's far values can have far effects only if the target has far values too.
    with_tails = even.with_labels(target).has_far_labels
    n_outputs = target.n_details if even.is_classes else 1
    trends = {}
    with BLAS_LIMIT:
        bins = _bins(distance) if any(form.boost for form in forms) else None
        for is_log in sorted({form.log_target for form in forms}):
            sample = even.with_labels(target.logs() if is_log else target)
            additive, sample = fit_trend(
                sample, numbers, categories, shares, n_outputs, is_log, with_tails
            )
            for form in sorted(form for form in forms if form.log_target == is_log):
                trend = additive
                if bins and form.boost:
                    trend = boosted(additive, sample, bins, threads)
                if not sample.is_classes and (column := _time_column(dataset)) in sample.columns:
                    onward = onward_effect(additive, sample, column)
                    trend = trend._replace(effects=trend.effects.plus(onward))
                trends[form] = trend._replace(log_shift=target.log_shift if is_log else None)
    return trends


def _bins(distance: LearnedDistance) -> Bins:
    """Of a wide table, the trees get the columns that count most in the distance."""
    columns = distance.sample.columns
    used = columns[np.argsort(-distance.shares[columns], kind="stable")[:_MOST_BOOSTED_COLUMNS]]
    numbers = [pieces.column for pieces in distance.numbers if pieces.column in used]
    categories = [category for category in distance.categories if category.column in used]
    return make_bins(distance.sample, numbers, categories)


def _time_column(dataset: Dataset) -> int:
    """Return the feature that orders the rows in time, or else -1."""
    name = dataset.time.column if dataset.time and dataset.time.is_applied else ""
    column = dataset.columns.get(name, -1)
    return column if column >= 0 and dataset.features[column].is_number else -1
