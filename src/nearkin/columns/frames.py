"""Encode arrays and DataFrames. Each column's dtype says what it is, and none is left out."""

import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from nearkin.base.errors import InputError, listing
from nearkin.base.names import Names
from nearkin.base.text import fold, quoted
from nearkin.columns.spellings import category_coder
from nearkin.columns.typed import missing_numbers, typed_value
from nearkin.data.feature import MAX_NUMBER, Feature
from nearkin.files.numerals import MISSING_WORDS, readings

# A matrix of numbers, or a DataFrame.
Rows = np.ndarray | pd.DataFrame

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
# Up to so many different numbers, written as text, may be meant as categories.
_FEW = 10


def as_rows(X: Any) -> Rows:
    """Return `X` as a matrix of numbers if it is one, or else as a DataFrame."""
    is_plain = type(X) is np.ndarray and X.dtype.kind in "fiub" and X.ndim == 2
    if not (is_plain or isinstance(X, pd.DataFrame)) or 0 in X.shape:
        from sklearn.utils import check_array

        if np.ma.isMaskedArray(X):
            X = np.ma.filled(X.astype(float), np.nan)
        elif hasattr(X, "to_pandas"):
            return as_rows(X.to_pandas())
        # As objects, so that NumPy does not turn a list's numbers into text to match its words.
        X = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        if X.dtype.kind not in "fiub":
            return pd.DataFrame(X)
    return X


def frame_names(rows: Rows) -> list[str] | None:
    """Return the names that a DataFrame's columns are matched by, if they are all text."""
    if isinstance(rows, np.ndarray) or not all(isinstance(name, str) for name in rows.columns):
        return None
    if rows.columns.has_duplicates:
        repeated = rows.columns[rows.columns.duplicated()][0]
        raise InputError(f"X has two columns named {repeated}. Give each a name of its own.")
    return list(rows.columns)


def learn_features(rows: Rows) -> tuple[Feature, ...]:
    names = frame_names(rows) or [f"x{position}" for position in range(rows.shape[1])]
    if _all_numbers(rows):
        return tuple(map(Feature, names))
    assert isinstance(rows, pd.DataFrame)
    return tuple(_feature(name, rows.iloc[:, j]) for j, name in enumerate(names))


def select_features(rows: pd.DataFrame, features: Sequence[Feature]) -> pd.DataFrame:
    """Return the columns that have the features' names, whatever their order or letter case."""
    wanted = [feature.name for feature in features]
    if list(rows.columns) == wanted:
        return rows
    found = Names(list(rows.columns)).match(wanted)
    if absent := [name for name in wanted if name not in found]:
        raise InputError(f"X has no column {listing(absent)}, which the model was fitted with.")
    return rows[list(found.values())]


def encode_rows(rows: Rows, features: Sequence[Feature]) -> np.ndarray:
    """Return a new float64 matrix: numbers, the codes of categories, and NaN if missing."""
    if _all_numbers(rows) and all(f.is_number and not f.missing for f in features):
        matrix = rows if isinstance(rows, np.ndarray) else rows.to_numpy(float, na_value=np.nan)
        values = np.array(matrix, np.float64, order="C")
    else:
        frame = pd.DataFrame(rows)
        values = np.empty(frame.shape)
        for j, feature in enumerate(features):
            values[:, j] = _encode(frame.iloc[:, j], feature)
    if np.fmax.reduce(values, None) > MAX_NUMBER or np.fmin.reduce(values, None) < -MAX_NUMBER:
        row, j = np.argwhere(abs(values) > MAX_NUMBER)[0]
        raise InputError(
            f"X holds {values[row, j]:g} at position {row} of column {features[j].name}, and "
            f"numbers must lie within ±{MAX_NUMBER:g}. Correct it, or use NaN if missing."
        )
    return values


def decode_column(values: np.ndarray, feature: Feature) -> np.ndarray:
    """Return numbers as they are, and the codes of categories as their names."""
    if feature.is_number:
        return values
    return np.array([*feature.categories, None], object)[np.nan_to_num(values, nan=-1).astype(int)]


def _all_numbers(rows: Rows) -> bool:
    return isinstance(rows, np.ndarray) or all(kind.kind in "fiu" for kind in set(rows.dtypes))


def _feature(name: str, column: "pd.Series[Any]") -> Feature:
    if column.dtype.kind in "mMc":
        raise InputError(
            f"Column {name} holds {column.dtype} values, which have no distance. "
            "Turn it into numbers, leave it out, or name it in `time` to split by it."
        )
    kind = pd.api.types.infer_dtype(column)
    if kind in _NUMBERS or column.isna().all():
        return Feature(name)
    _, distinct = pd.factorize(_hashable(column))
    if pd.api.types.infer_dtype(np.asarray(distinct)) in _NUMBERS:
        return Feature(name, "category", tuple(map(str, sorted(distinct))))
    texts = tuple(sorted(set(map(str, distinct))))
    if not isinstance(column.dtype, pd.CategoricalDtype) and _are_numbers(name, texts):
        return Feature(name)
    return Feature(name, "category", texts)


def _are_numbers(name: str, texts: Sequence[str]) -> bool:
    """Tell numbers that pandas left as text, for a ? or a slip among them, from codes."""
    if sum(bool(readings(text)) for text in texts[:: 1 + len(texts) // 200]) == 0:
        return False
    values = [text for text in texts if fold(text) not in MISSING_WORDS]
    words = [text for text in values if not readings(text)]
    n_numbers = len(values) - len(words)
    if any(re.fullmatch(r"0[0-9]+", text) for text in values):
        return False
    if not words:
        is_measured = n_numbers > _FEW and not all(text.isdigit() for text in values)
        return len(values) < len(texts) or is_measured
    if n_numbers > max(_FEW, 5 * len(words)):
        raise InputError(
            f"Column {name} holds numbers, but also {quoted(words[0])}. Correct that cell, or use "
            'NaN if missing, or if they are categories, convert it with astype("category").'
        )
    return set(values) <= {"True", "False", "0", "1", "0.0", "1.0"}


def _encode(column: "pd.Series[Any]", feature: Feature) -> np.ndarray:
    missing = missing_numbers(feature.missing, feature.reading.percent)
    if feature.is_number and column.dtype.kind in "fiub":
        values = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isin(values, missing), np.nan, values)
    if feature.is_number:
        # A number that is not text has no decimal mark to be read by.
        positions, distinct = pd.factorize(column.map(_number_or_text, na_action="ignore"))
        codes = [typed_value(cell, feature) if isinstance(cell, str) else cell for cell in distinct]
        codes = [np.nan if code in missing else code for code in codes]
    else:
        positions, distinct = pd.factorize(_hashable(column))
        exact = {name: code for code, name in enumerate(feature.categories)}
        loose = category_coder(feature)
        codes = [exact[text] if text in exact else loose(text) for text in map(str, distinct)]
    return np.array([*codes, np.nan])[positions]


def _number_or_text(cell: Any) -> float | str:
    return float(cell) if isinstance(cell, Real | Decimal) else str(cell)


def _hashable(column: "pd.Series[Any]") -> "pd.Series[Any]":
    is_mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    return column.map(str, na_action="ignore") if is_mixed else column
