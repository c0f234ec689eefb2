"""Fill gaps from the nearest rows."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from nearkin.errors import listing
from nearkin.estimators.base import ARGUMENTS, TableEstimator
from nearkin.features.dataset import category_mask
from nearkin.features.frames import as_rows, encode_rows
from nearkin.features.scale import fit_factors
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import ImputeParams, ScaleParams
from nearkin.params.validate import validated


class KNNImputer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Fill each gap from the nearest training rows that have the value.

    A number gets the donors' mean and a category their vote. Every column keeps its place: one
    that has no values in training is left as it is, with a warning.

    Parameters
    ----------
    n_neighbors : int
        How many donors fill a gap.
    scale : "minmax", "standard", "robust" or "none"
        How columns are scaled to choose the donors. The output is in the original units.
    n_jobs : int or None
        How many cores to use. None and -1 mean all.
    """

    def __init__(
        self, n_neighbors: int = 5, scale: str = "minmax", n_jobs: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.scale = scale
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep a copy of the rows as donors. `y` is never used."""
        k = validated(ImputeParams, {"k": self.n_neighbors}, ARGUMENTS).k
        method = validated(ScaleParams, {"method": self.scale}, ARGUMENTS).method
        values = self._learn_columns(X)
        features = self._features
        factors = fit_factors(values, features, method)
        self._imputer = Imputer(values, category_mask(features), factors, k)

        # The user's own object for each category, so that a filled cell has its column's type.
        self._originals: dict[int, np.ndarray] = {}
        for j in np.flatnonzero(category_mask(features)).tolist():
            codes, firsts = np.unique(values[:, j], return_index=True)
            column = pd.DataFrame(as_rows(X)).iloc[firsts[~np.isnan(codes)], j]
            self._originals[j] = column.to_numpy(object)
        if empty := [features[j].name for j in np.flatnonzero(np.isnan(values).all(axis=0))]:
            warnings.warn(
                f"No values to fill from, so left as it is: {listing(empty)}.", stacklevel=2
            )
        return self

    def transform(self, X: Any) -> np.ndarray | pd.DataFrame:
        """Return the rows with their gaps filled: floats, or objects if there are categories."""
        rows = self._matched(X)
        values = encode_rows(rows, self._features)
        filled = self._imputer.fill(values, Threads(self.n_jobs)).values
        if not self._originals:
            return filled
        given, result = pd.DataFrame(rows), pd.DataFrame(filled)
        for j, originals in self._originals.items():
            cells, gaps = given.iloc[:, j].to_numpy(object, copy=True), np.isnan(values[:, j])
            cells[gaps] = originals[filled[gaps, j].astype(int)]
            was_categorical = isinstance(given.dtypes.iloc[j], pd.CategoricalDtype)
            result[j] = (
                pd.Categorical(cells) if was_categorical else pd.Series(cells).infer_objects()
            )
        # set_output would wrap an array of objects, and so lose every column's type.
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        if (output or get_config()["transform_output"]) == "pandas":
            return result.set_axis(given.index)
        return result.to_numpy(object)
