"""Where rows lie, for the search: the one fit that the sweep and the final model share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.data.feature import Feature
from nearkin.geometry.axes import Axes
from nearkin.geometry.trend import Trend
from nearkin.neighbors.threads import Threads
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Candidate, TrendForm

if TYPE_CHECKING:
    from nearkin.geometry.learn import LearnedDistance


class Space(NamedTuple):
    """Rows as the search measures them."""

    coordinates: np.ndarray  # (n_rows, n_axes)
    factors: np.ndarray  # (n_axes,)
    is_category: np.ndarray  # (n_axes,)


@dataclass(frozen=True)
class Geometry:
    # (n_features,): the plain scale, by which donors are always found. A search that several
    # splits share has a row for each.
    factors: np.ndarray
    axes: Axes | None = None
    # A model has at most one, and a sweep may compare several.
    trends: Mapping[TrendForm, Trend] = field(default_factory=dict)

    @property
    def trend(self) -> Trend | None:
        return next(iter(self.trends.values()), None)

    def space(self, values: np.ndarray, dataset: Dataset) -> Space:
        """Place complete rows that have the dataset's features."""
        if self.axes is not None:
            return Space(self.axes.curves.each(values)[..., 0], *self.axes[1:])
        columns = self.columns_of_axes(dataset)
        if len(columns) == len(dataset.features):
            return Space(values, self.factors, dataset.is_category)
        return Space(
            values.take(columns, axis=1),
            self.factors.take(columns, axis=-1),
            dataset.is_category[columns],
        )

    def columns_of_axes(self, dataset: Dataset) -> np.ndarray:
        if self.axes is not None:
            return self.axes.curves.columns
        # With no plain feature, one whose factor is 0 makes all the rows tie.
        return dataset.plain_features if len(dataset.plain_features) else np.zeros(1, np.int64)


class Fit(NamedTuple):
    geometry: Geometry
    features: tuple[Feature, ...]  # with the weights of any words
    complete: np.ndarray  # the training rows, with any words scored


def fit_geometry(
    dataset: Dataset,
    complete: np.ndarray,
    factors: np.ndarray,
    candidates: Sequence[Candidate],
    threads: Threads,
    distance: LearnedDistance | None = None,
) -> Fit:
    """Fit all that the candidates need. `complete` is the dataset's rows, imputed.

    `distance` is what was learned from these same rows, if that has been done.
    """
    if not any(VARIANTS[each.variant].is_learned for each in candidates):
        return Fit(Geometry(factors), dataset.features, complete)
    # This imports scikit-learn, which predicting does not.
    from nearkin.geometry.learn import learn_distance, learn_trends

    distance = distance or learn_distance(dataset, complete)
    forms = {each.trend_form for each in candidates if VARIANTS[each.variant].is_adjusted}
    trends = learn_trends(dataset, distance, forms, threads) if distance.axes else {}
    return Fit(Geometry(factors, distance.axes, trends), distance.features, distance.complete)
