"""Fill gaps from the nearest rows."""

import warnings
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from nearkin.base.errors import listing
from nearkin.estimators.base import ARGUMENTS, TableEstimator
from nearkin.features.dataset import category_mask
from nearkin.features.frames import Rows, as_rows, encode_rows
from nearkin.features.scale import fit_factors
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.threads import Threads
from nearkin.params.fields import Section
from nearkin.params.sections import ImputeParams, ScaleParams, Weights
from nearkin.params.validate import validated


class _Donors(Section):
    weights: Weights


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
    weights : "uniform", "distance" or "triangular"
        How much each donor counts.
    missing_values : number, str, None or NaN
        A value that marks a gap. NaN and None always do.
    add_indicator : bool
        Whether to add, for each column that had gaps in `fit`, a column that marks its gaps.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        scale: str = "minmax",
        n_jobs: int | None = None,
        *,
        weights: str = "uniform",
        missing_values: Any = np.nan,
        add_indicator: bool = False,
    ) -> None:
        self._remember(locals())

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep a copy of the rows as donors. `y` is never used."""
        k = validated(ImputeParams, {"k": self.n_neighbors}, ARGUMENTS).k
        method = validated(ScaleParams, {"method": self.scale}, ARGUMENTS).method
        weights = validated(_Donors, {"weights": self.weights}).weights
        rows = self._with_gaps(as_rows(X))
        values = self._learn_columns(rows)
        features = self._features
        factors = fit_factors(values, features, method)
        self._imputer = Imputer(values, category_mask(features), factors, k, weights)
        self._indicated = np.flatnonzero(np.isnan(values).any(axis=0) & bool(self.add_indicator))

        # The user's own object for each category, so that a filled cell has its column's type.
        self._originals: dict[int, np.ndarray] = {}
        for j in np.flatnonzero(category_mask(features)).tolist():
            codes, firsts = np.unique(values[:, j], return_index=True)
            column = pd.DataFrame(rows).iloc[firsts[~np.isnan(codes)], j]
            self._originals[j] = column.to_numpy(object)
        if empty := [features[j].name for j in np.flatnonzero(np.isnan(values).all(axis=0))]:
            warnings.warn(
                f"No values to fill from, so left as it is: {listing(empty)}.", stacklevel=2
            )
        return self

    def transform(self, X: Any) -> Any:
        """Return the rows with their gaps filled: floats, or objects if there are categories."""
        rows = self._with_gaps(self._matched(X))
        values = encode_rows(rows, self._features)
        filled = self._imputer.fill(values, Threads(self.n_jobs)).values
        if len(self._indicated):
            filled = np.hstack([filled, np.isnan(values[:, self._indicated])])
        if not self._originals:
            return filled
        given, result = pd.DataFrame(rows), pd.DataFrame(filled)
        for j, originals in self._originals.items():
            cells, gaps = given.iloc[:, j].to_numpy(object, copy=True), np.isnan(values[:, j])
            cells[gaps] = originals[filled[gaps, j].astype(int)]
            result[j] = _like(given.iloc[:, j], cells)
        # set_output would wrap an array of objects, and so lose every column's type.
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        output = output or get_config()["transform_output"]
        if output == "polars":
            return self._as_polars(result, X)
        return result.set_axis(given.index) if output == "pandas" else result.to_numpy(object)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the columns' names, and then those of any indicators."""
        names = super().get_feature_names_out(input_features)
        return np.append(
            names, np.array([f"missingindicator_{names[j]}" for j in self._indicated], object)
        )

    def _with_gaps(self, rows: Rows) -> Rows:
        if pd.isna(self.missing_values):
            return rows
        is_gap = rows == self.missing_values
        if isinstance(rows, pd.DataFrame):
            return rows.mask(is_gap.fillna(False).astype(bool)).infer_objects()
        return np.where(is_gap, np.nan, rows)

    def _as_polars(self, result: pd.DataFrame, X: Any) -> Any:
        polars, schema = import_module("polars"), getattr(X, "schema", {})
        frame = polars.from_pandas(result.set_axis(self.get_feature_names_out(), axis=1))
        names = (self._features[j].name for j in self._originals)
        kinds = {name: schema[name] for name in names if name in schema}
        return frame.cast({n: kind for n, kind in kinds.items() if not kind.is_numeric()})


def _like(column: "pd.Series[Any]", cells: np.ndarray) -> Any:
    """Return `cells` in the type of `column`, with any further categories after its own."""
    if isinstance(kind := column.dtype, pd.CategoricalDtype):
        further = pd.Index(cells).dropna().unique().difference(kind.categories, sort=False)
        return pd.Categorical(cells, [*kind.categories, *further], kind.ordered)
    is_nullable = isinstance(kind, pd.StringDtype | pd.BooleanDtype)
    return pd.Series(cells, dtype=kind) if is_nullable else pd.Series(cells).infer_objects()
