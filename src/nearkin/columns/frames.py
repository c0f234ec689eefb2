"""Encode arrays and DataFrames. Their columns are of the kinds that a file's are, and all count."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nearkin.base.arrays import extremes
from nearkin.base.errors import InputError, listing
from nearkin.base.names import Names, refuse_repeated_names
from nearkin.base.text import PADDING
from nearkin.columns.column import Column, Encoded
from nearkin.columns.kinds import fit_column, read_column, trained_style
from nearkin.columns.number import may_hold_code
from nearkin.data.feature import MAX_NUMBER, Feature, Kind, display_value
from nearkin.data.target import Target
from nearkin.params.keys import Key

# A matrix of numbers, or a DataFrame.
Rows = np.ndarray | pd.DataFrame

MAX_SPARSE_CELLS = 100_000_000
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATES = {"datetime64", "datetime", "date", "period", "time"}


@dataclass(kw_only=True)
class FrameColumn(Column):
    series: pd.Series[Any]

    def __post_init__(self) -> None:
        if self.series.dtype.kind == "c":
            raise InputError(f"Column {self.name} holds complex numbers, which have no distance.")
        if pd.api.types.infer_dtype(self.series).startswith("timedelta"):
            self.series = pd.to_timedelta(self.series).dt.total_seconds()
        self.merge = "none"

    def kind_by_type(self) -> Kind | None:
        """Digits that are held as text, and numbers as a category, were made so on purpose."""
        found = pd.api.types.infer_dtype(self.series)
        if found in _DATES:
            return "date"
        if found in _NUMBERS:
            return "number"
        if found in ("categorical", "boolean"):
            return "category"
        is_digits = all(
            cell.isdigit() and len(cell) != len("yyyymmdd") for cell in self.distinct[0] if cell
        )
        return "category" if found == "string" and is_digits else None

    def place(self, row: int) -> str:
        return f"Column {self.name}, position {row}"

    def advice(self, key: Key) -> str:
        return {
            Key.CATEGORICAL: 'convert it with astype("category")',
            Key.DATE_FORMAT: "convert it with pandas.to_datetime and a format",
            Key.KEEP: "convert it with astype(float)",
            Key.DROP: "drop it from X",
        }[key]

    def _distinct(self) -> tuple[list[str], np.ndarray]:
        series = self.series
        if series.dtype == object and pd.api.types.infer_dtype(series).startswith("mixed"):
            series = series.map(str, na_action="ignore")
        positions, distinct = pd.factorize(series)
        cells = [cell.strip(PADDING) for cell in distinct.astype(str).tolist()]
        if positions.min() < 0:
            return [*cells, ""], np.where(positions < 0, len(cells), positions)
        return cells, positions

    def _distinct_among(self, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
        if len(rows) == len(self.series):
            return self.distinct
        return FrameColumn(name=self.name, series=self.series.iloc[rows]).distinct

    def _plain_numbers(self) -> np.ndarray:
        """A number that is not text has no decimal mark to be read by."""
        if self.series.dtype.kind in "fiub":
            return self.series.to_numpy(float, na_value=np.nan)
        if self.series.dtype != object or pd.api.types.infer_dtype(self.series) == "string":
            return np.full(len(self.series), np.nan)
        cells = self.series.tolist()
        return np.array(
            [cell if isinstance(cell, Real | Decimal) else np.nan for cell in cells], float
        )

    @cached_property
    def is_padded(self) -> bool:
        return self.series.dtype.kind not in "fiub" and super().is_padded


class FittedRows(NamedTuple):
    features: tuple[Feature, ...]
    values: np.ndarray
    columns: list[Encoded]
    notes: list[str]


def as_rows(X: Any) -> Rows:
    """Return `X` as a matrix of numbers if it is one, or else as a DataFrame."""
    is_plain = type(X) is np.ndarray and X.dtype.kind in "fiub" and X.ndim == 2
    if not (is_plain or isinstance(X, pd.DataFrame)) or 0 in X.shape:
        from sklearn.utils import check_array

        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(float), np.nan)
        elif hasattr(X, "tocsr"):
            X = _dense(X)
        elif hasattr(X, "to_pandas"):
            return as_rows(X.to_pandas())
        # As objects, so that NumPy does not turn a list's numbers into text to match its words.
        X = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        if X.dtype.kind not in "fiub":
            return pd.DataFrame(X)
    return X


def _dense(X: Any) -> np.ndarray:
    if (n_cells := math.prod(X.shape)) > MAX_SPARSE_CELLS:
        raise InputError(
            f"X is sparse, with {n_cells:,} cells. It has to be made dense, and the limit for that "
            f"is {MAX_SPARSE_CELLS:,}. Use fewer columns, as with TruncatedSVD."
        )
    return X.toarray()


def frame_names(rows: Rows) -> list[str] | None:
    """Return the names that a DataFrame's columns are matched by, if they are all text."""
    if isinstance(rows, np.ndarray) or not all(isinstance(name, str) for name in rows.columns):
        return None
    if rows.columns.has_duplicates:
        repeated = rows.columns[rows.columns.duplicated()][0]
        raise InputError(f"X has two columns named {repeated}. Give each a name of its own.")
    return list(rows.columns)


def fit_rows(
    rows: Rows,
    target: Target | None,
    not_missing: tuple[str, ...],
    with_tags: bool,
    may_hold_codes: bool,
) -> FittedRows:
    """`with_tags` off spares tagging each NaN, which only the learned variants would use."""
    names = frame_names(rows) or [f"x{position}" for position in range(rows.shape[1])]
    numbers, is_done = _numbers_among(rows, names)
    if with_tags:
        is_done &= ~np.isnan(numbers).any(axis=0)
    if may_hold_codes:
        is_done &= ~np.array(list(map(may_hold_code, *extremes(numbers), strict=True)))
    if is_done.all():
        return FittedRows(tuple(map(Feature, names)), numbers, [], [])

    frame, columns, notes = pd.DataFrame(rows), [], []
    for at, name in enumerate(names):
        encoded = Encoded([Feature(name)], [numbers[:, at]], "")
        if not is_done[at] and not (series := frame.iloc[:, at]).isna().all():
            column = FrameColumn(name=name, series=series, not_missing=not_missing)
            column.stated, column.may_hold_codes = column.kind_by_type(), may_hold_codes
            encoded = fit_column(column, target)
            notes += column.notes
        columns.append(encoded)
    features = tuple(feature for encoded in columns for feature in encoded.features)
    refuse_repeated_names(feature.name for feature in features)
    values = np.stack([own for encoded in columns for own in encoded.values], axis=1)
    return FittedRows(features, values, columns, notes)


def select_columns(rows: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    """Return the columns that have these names, whatever their order or letter case."""
    if list(rows.columns) == wanted:
        return rows
    found = Names(list(rows.columns)).match(wanted)
    if absent := [name for name in wanted if name not in found]:
        raise InputError(f"X has no column {listing(absent)}, which the model was fitted with.")
    return rows[list(found.values())]


def encode_rows(rows: Rows, columns: Mapping[str, Sequence[Feature]]) -> np.ndarray:
    """Return a new float64 matrix of the columns' features. Unreadable cells get a warning."""
    numbers, is_done = _numbers_among(rows, list(columns))
    is_done &= [
        len(own) == 1 and own[0].kind == "number" and not own[0].missing for own in columns.values()
    ]
    if is_done.all():
        return numbers
    frame, values = pd.DataFrame(rows), []
    for at, (name, features) in enumerate(columns.items()):
        if is_done[at]:
            values.append(numbers[:, at])
            continue
        column = FrameColumn(name=name, series=frame.iloc[:, at], style=trained_style(features[0]))
        values += read_column(column, features)
        for note in column.notes:
            warnings.warn(note, stacklevel=2)
    return np.stack(values, axis=1)


def decode_column(values: np.ndarray, feature: Feature) -> np.ndarray:
    """Return numbers as they are, dates as text, and codes as their names."""
    if feature.date_format:
        return np.array(
            [None if np.isnan(v) else display_value(v, feature) for v in values], object
        )
    if feature.is_number:
        return values
    names = np.array([*(name or None for name in feature.categories), None], object)
    return names[np.nan_to_num(values, nan=-1).astype(int)]


def _numbers_among(rows: Rows, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return a new matrix with the columns whose type is numbers, and a mask of those columns."""
    if isinstance(rows, np.ndarray):
        values, is_number = np.array(rows, np.float64, order="C"), np.ones(len(names), np.bool_)
    else:
        is_number = np.array([kind.kind in "fiu" for kind in rows.dtypes])
        values = np.full(rows.shape, np.nan)
        own = rows if is_number.all() else rows.loc[:, is_number]
        values[:, is_number] = own.to_numpy(float, na_value=np.nan)
    if np.fmax.reduce(values, None) > MAX_NUMBER or np.fmin.reduce(values, None) < -MAX_NUMBER:
        row, at = np.argwhere(abs(values) > MAX_NUMBER)[0]
        raise InputError(
            f"X holds {values[row, at]:g} at position {row} of column {names[at]}, and numbers "
            f"must lie within ±{MAX_NUMBER:g}. Correct it, or use NaN if it is missing."
        )
    return values, is_number
