"""Where rows lie, for the search: the one fit that the sweep and the final model share."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.geometry.axes import Axes
from nearkin.geometry.trend import Trend
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.threads import Threads
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Method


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

    def for_variant(self, name: str) -> "Geometry":
        """Return the part of a geometry that a simpler variant would have fitted."""
        variant = VARIANTS[name]
        axes = self.axes if variant.is_learned else None
        return Geometry(self.factors, axes, self.trend if variant.is_adjusted else None)

    def space(self, values: np.ndarray, is_category: np.ndarray) -> Space:
        """Place complete rows."""
        if self.axes is None:
            return Space(values, self.factors, is_category)
        return Space(self.axes.curves.each(values)[..., 0], *self.axes[1:])

    def columns_of_axes(self) -> np.ndarray:
        return np.arange(len(self.factors)) if self.axes is None else self.axes.curves.columns


def fit_geometry(
    dataset: Dataset,
    factors: np.ndarray,
    method: Method,
    variant: str,
    threads: Threads,
    complete: np.ndarray | None = None,
) -> tuple[Geometry, Imputer, np.ndarray]:
    """Return a variant's geometry, the imputer, and the rows imputed.

    Imputing comes first, and the target takes no part in it. `complete` spares that work.
    """
    imputer = Imputer(dataset.values, dataset.is_category, factors, method.impute_k)
    if complete is None:
        complete = imputer.complete(dataset.values, threads)
    if not VARIANTS[variant].is_learned:
        return Geometry(factors), imputer, complete
    from nearkin.geometry.learn import learn  # It imports scikit-learn, which predicting does not.

    learned = learn(replace(dataset, values=complete), VARIANTS[variant].is_adjusted)
    return Geometry(factors, *learned), imputer, complete
