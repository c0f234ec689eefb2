"""Where rows lie, for the search: the one fit that the sweep and the final model share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.data.feature import Feature
from nearkin.geometry.axes import Axes
from nearkin.geometry.trend import Trend
from nearkin.params.choices import VARIANTS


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
    trend: Trend | None = None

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
    dataset: Dataset, complete: np.ndarray, factors: np.ndarray, variant: str, log_target: bool
) -> Fit:
    """`complete` is the dataset's rows once imputed, in which the target took no part."""
    if not VARIANTS[variant].is_learned:
        return Fit(Geometry(factors), dataset.features, complete)
    from nearkin.geometry.learn import learn  # It imports scikit-learn, which predicting does not.

    axes, trend, features, complete = learn(
        dataset, complete, VARIANTS[variant].is_adjusted, log_target
    )
    return Fit(Geometry(factors, axes, trend), features, complete)
