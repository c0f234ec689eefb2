"""Fill missing values from the nearest rows."""

import warnings
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from nearkin.base.errors import listing
from nearkin.columns.frames import FrameColumn, Rows, as_rows, encode_rows, fit_rows, frame_names
from nearkin.data.feature import category_mask, plain_mask
from nearkin.estimators.base import TableEstimator
from nearkin.geometry.scale import fit_scaler
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.threads import Threads
from nearkin.params.choices import ScaleMethod
from nearkin.params.fields import Section
from nearkin.params.sections import K, Weights


class _ImputerSettings(Section):
    k: K
    scale: ScaleMethod
    weights: Weights


class KNNImputer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Fill each missing value from the nearest training rows that have the value.

    A number gets the donors' mean and a category their vote. Every column keeps its place: one
    that has no values in training is left as it is, with a warning.

    Parameters
    ----------
    n_neighbors : int
        How many donors fill a missing value.
    scale : "minmax", "standard", "robust" or "none"
        How columns are scaled to choose the donors. The output is in the original units.
    n_jobs : int or None
        How many cores to use. None and -1 mean all.
    weights : "uniform", "distance" or "triangular"
        How much each donor counts.
    missing_values : number, str, None or NaN
        A value that marks a missing value. NaN and None always do.
    add_indicator : bool
        Whether to add a column that marks the missing values, for each that had some in `fit`.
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
        self.n_neighbors = n_neighbors
        self.scale = scale
        self.n_jobs = n_jobs
        self.weights = weights
        self.missing_values = missing_values
        self.add_indicator = add_indicator

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep a copy of the rows as donors. `y` is never used."""
        settings = self._checked(_ImputerSettings, self._settings())
        rows = self._with_nans(as_rows(X))
        features, values, *_ = fit_rows(rows, None, (), with_tags=False, may_hold_codes=False)
        is_first = np.array([not feature.of for feature in features])
        features = tuple(feature for feature in features if not feature.of)
        self._set_features(features, named=frame_names(rows) is not None)
        self._is_plain = plain_mask(features)
        # Dates and text neither guide the filling nor get filled.
        values = np.where(self._is_plain, values[:, is_first], 0)
        factors = fit_scaler(values, features, settings.scale).factors
        self._imputer = Imputer(
            values, category_mask(features), factors, settings.k, settings.weights
        )
        self._indicated = np.flatnonzero(np.isnan(values).any(axis=0) & bool(self.add_indicator))

        # The user's own object for each category, so that a filled cell has its column's type.
        self._originals: dict[int, np.ndarray] = {}
        for j in np.flatnonzero(category_mask(features) & self._is_plain).tolist():
            codes, firsts = np.unique(values[:, j], return_index=True)
            column = pd.DataFrame(rows).iloc[firsts[~np.isnan(codes)], j]
            self._originals[j] = column.to_numpy(object)
        if empty := [features[j].name for j in np.flatnonzero(np.isnan(values).all(axis=0))]:
            warnings.warn(
                f"No values to fill from, so left as it is: {listing(empty)}.", stacklevel=2
            )
        return self

    def transform(self, X: Any) -> Any:
        """Return the rows imputed: floats, or objects if there are categories."""
        rows = self._with_nans(self._matched(X))
        values = np.where(self._is_plain, encode_rows(rows, self._columns), 0)
        filled = self._imputer.fill(values, Threads(self.n_jobs)).values
        if len(self._indicated):
            filled = np.hstack([filled, np.isnan(values[:, self._indicated])])
        # A float would lose the last digits of a long whole number.
        is_long = np.asarray((abs(values) > 2**53).any(axis=0) & isinstance(rows, pd.DataFrame))
        worded = self._words_among_numbers(rows)
        if not self._originals and self._is_plain.all() and not is_long.any() and not worded:
            return filled
        given, result = pd.DataFrame(rows), pd.DataFrame(filled)
        for j, is_word in worded.items():
            is_empty = np.isnan(values[:, j]) & ~is_word
            result[j] = np.where(is_empty, filled[:, j], given.iloc[:, j].to_numpy(object))
        for j in np.flatnonzero(is_long | ~self._is_plain).tolist():
            column = given.iloc[:, j].reset_index(drop=True)
            if is_long[j] and column.isna().any():
                fills = result[j].round() if column.dtype.kind in "iu" else result[j]
                column = column.fillna(fills.astype(column.dtype))
            result[j] = column
        for j, originals in self._originals.items():
            cells, is_missing = given.iloc[:, j].to_numpy(object, copy=True), np.isnan(values[:, j])
            cells[is_missing] = originals[filled[is_missing, j].astype(int)]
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

    def _words_among_numbers(self, rows: Rows) -> dict[int, np.ndarray]:
        """Mark the words in each column of numbers that has words or units, which must be kept."""
        worded = {}
        for j, (name, (feature,)) in enumerate(self._columns.items()):
            is_text = isinstance(rows, pd.DataFrame) and rows.dtypes.iloc[j].kind == "O"
            if is_text and feature.kind == "number":
                numbers = FrameColumn(name=name, series=pd.DataFrame(rows).iloc[:, j]).numbers
                if any(numbers.tags):
                    worded[j] = numbers.is_word
        return worded

    def _with_nans(self, rows: Rows) -> Rows:
        if pd.isna(self.missing_values):
            return rows
        is_missing = rows == self.missing_values
        if isinstance(rows, pd.DataFrame):
            return rows.mask(is_missing.fillna(False).astype(bool)).infer_objects()
        return np.where(is_missing, np.nan, rows)

    def _as_polars(self, result: pd.DataFrame, X: Any) -> Any:
        polars, schema = import_module("polars"), getattr(X, "schema", {})
        frame = polars.from_pandas(result.set_axis(self.get_feature_names_out(), axis=1))
        names = (list(self._columns)[j] for j in self._originals)
        kinds = {name: schema[name] for name in names if name in schema}
        return frame.cast({n: kind for n, kind in kinds.items() if not kind.is_numeric()})


def _like(column: pd.Series[Any], cells: np.ndarray) -> Any:
    """Return `cells` in the type of `column`, with any further categories after its own."""
    if isinstance(kind := column.dtype, pd.CategoricalDtype):
        further = pd.Index(cells).dropna().unique().difference(kind.categories, sort=False)
        return pd.Categorical(cells, [*kind.categories, *further], kind.ordered)
    is_nullable = isinstance(kind, pd.StringDtype | pd.BooleanDtype)
    return pd.Series(cells, dtype=kind) if is_nullable else pd.Series(cells).infer_objects()
