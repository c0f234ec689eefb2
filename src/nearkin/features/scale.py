"""Scaling: one factor a column, by which the difference between two rows is multiplied.

A factor of 0 leaves a column out, because it is constant or empty in the training rows.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.errors import InputError
from nearkin.features.dataset import category_mask
from nearkin.tables.feature import Feature

# With values within 1e150, this keeps every scaled difference finite.
_LEAST_SPREAD = 1e-150


class Scaler(NamedTuple):
    method: str
    offsets: np.ndarray
    factors: np.ndarray


def fit_scaler(values: np.ndarray, features: Sequence[Feature], method: str) -> Scaler:
    offsets = fit_offsets(values, features, method)
    return Scaler(method, offsets, fit_factors(values, features, method))


def fit_factors(values: np.ndarray, features: Sequence[Feature], method: str) -> np.ndarray:
    """Return the factors (n_features,) that the rows of `values` give. Gaps are ignored."""
    return _factors(*_spreads(values, method), features, method)


def fit_factors_by_split(
    values: np.ndarray,
    train: np.ndarray,
    features: Sequence[Feature],
    method: str,
    map_: Callable[..., Iterable[Any]] = map,
) -> np.ndarray:
    """Return what `fit_factors` gives on the rows in each column of `train` (n_rows, n_splits)."""
    if method in ("minmax", "none"):
        ranges = _ranges_by_split(values, train)
        return _factors(ranges, ranges, features, method)
    fitted = map_(lambda rows: _spreads(values.compress(rows, axis=0), method), list(train.T))
    spreads, ranges = np.array(list(fitted)).swapaxes(0, 1)
    return _factors(spreads, ranges, features, method)


def fit_factors_without_each_row(
    values: np.ndarray, features: Sequence[Feature], method: str
) -> np.ndarray:
    """Return, for each row, what `fit_factors` gives on the others, for the cost of one sort.

    `values` has no gaps.
    """
    n_rows, columns = len(values), np.arange(values.shape[1])
    ordered = np.sort(values, axis=0)

    def at(rank: np.ndarray | int) -> np.ndarray:
        """Return the value at this rank once each row is gone: the next, if the row was earlier."""
        here = ordered[rank, columns]
        return np.where(values <= here, ordered[rank + 1, columns], here)

    spreads = ranges = at(n_rows - 2) - at(0)
    if method == "robust":
        spreads = _quartile_range(at, np.array(n_rows - 1))
    elif method == "standard":
        whole_range = np.maximum(ordered[-1] - ordered[0], _LEAST_SPREAD)
        relative = (values - ordered[n_rows // 2]) / whole_range
        squares = (relative - relative.mean(axis=0)) ** 2
        others = squares.sum(axis=0) - squares * n_rows / (n_rows - 1)
        spreads = np.sqrt(np.maximum(others, 0) / (n_rows - 1)) * whole_range
        # Subtracting an outlier's square would leave mostly rounding error.
        for row, column in np.argwhere(others < squares / 4):
            rest = np.delete(values[:, [column]], row, axis=0)
            factor = fit_factors(rest, [features[column]], method)[0]
            spreads[row, column] = factor and 1 / factor
    return _factors(spreads, ranges, features, method)


def fit_offsets(values: np.ndarray, features: Sequence[Feature], method: str) -> np.ndarray:
    """Return the value that each column's scale starts from. No distance depends on it."""
    if method == "none":
        return np.zeros(len(features))
    origins: dict[str, Callable[..., np.ndarray]] = {
        "minmax": np.nanmin,
        "standard": np.nanmean,
        "robust": np.nanmedian,
    }
    return np.where(category_mask(features), 0, origins[method](values, axis=0))


def _spreads(values: np.ndarray, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's spread by the method's measure, and its whole range."""
    low, high = extremes(values)
    ranges = high - low
    if method == "standard":
        spreads = _deviations(values - low, ranges)
    elif method == "robust":
        ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
        n_known = np.count_nonzero(~np.isnan(values), axis=0)
        spreads = _quartile_range(lambda rank: ordered[rank, columns], n_known)
    else:
        spreads = ranges
    return spreads, ranges


def _ranges_by_split(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Return the ranges (n_splits, n_columns) of values without gaps, in about one pass.

    A sample gives each split a first range, and only the few cells outside those can widen it.
    """
    step = max(int(len(values) ** 0.5) // 8, 1)
    sample, ends = values[::step], []
    for rows in train.T:
        sampled = sample.compress(rows[::step], axis=0)
        ends.append(extremes(sampled if len(sampled) else values[[rows.argmax()]]))
    lows, highs = np.array(ends).swapaxes(0, 1)
    rows, columns = np.divmod(
        np.flatnonzero((values < lows.max(axis=0)) | (values > highs.min(axis=0))), values.shape[1]
    )
    cells = values[rows, columns]
    for low, high, trains in zip(lows, highs, train[rows].T, strict=True):
        np.minimum.at(low, columns[trains], cells[trains])
        np.maximum.at(high, columns[trains], cells[trains])
    return highs - lows


def _factors(
    spreads: np.ndarray, ranges: np.ndarray, features: Sequence[Feature], method: str
) -> np.ndarray:
    if method == "none":
        return np.where(np.isnan(ranges), 0.0, 1.0)
    varies = ranges > 0
    if (narrow := varies & (ranges < _LEAST_SPREAD)).any():
        name = features[np.argwhere(narrow)[0, -1]].name
        raise InputError(
            f"Column {name} varies by less than {_LEAST_SPREAD}, which is "
            "too little to scale. Multiply it by a large number, or leave it out."
        )
    # A column that is mostly one value has no quartile range, so its whole range stands in.
    spreads = np.where(spreads >= _LEAST_SPREAD, spreads, ranges)
    spreads = np.where(category_mask(features), 1, spreads)
    return np.divide(1, spreads, out=np.zeros(spreads.shape), where=varies)


def extremes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's least and greatest value, or NaN if it has none."""
    # NumPy reduces a few long rows many times faster than many short ones.
    n_columns = values.shape[1]
    fold = min(512 // n_columns, len(values) // 256)
    if fold <= 1:
        return np.fmin.reduce(values), np.fmax.reduce(values)
    whole = len(values) // fold * fold
    folded = values[:whole].reshape(-1, fold * n_columns)
    low, high = (
        pick.reduce(np.vstack([pick.reduce(folded).reshape(fold, -1), values[whole:]]))
        for pick in (np.fmin, np.fmax)
    )
    return low, high


def _deviations(shifted: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation. `shifted` starts from 0, and is overwritten."""
    gaps = np.divmod(np.flatnonzero(np.isnan(shifted)), len(ranges))
    n_known = np.maximum(len(shifted) - np.bincount(gaps[1], minlength=len(ranges)), 1)
    shifted[gaps] = 0
    shifted -= np.einsum("ij->j", shifted) / n_known
    shifted[gaps] = 0
    # As shares of the range, squares neither overflow nor vanish.
    shifted *= 1 / np.fmax(ranges, _LEAST_SPREAD)
    return np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / n_known) * ranges


def _quartile_range(at: Callable[[np.ndarray], np.ndarray], n_values: np.ndarray) -> np.ndarray:
    """Return the distance between the quartiles, interpolated as `np.percentile` does."""
    parts = []
    for fraction in (0.25, 0.75):
        rank = np.maximum(n_values - 1, 0) * fraction
        below, above = at(np.floor(rank).astype(int)), at(np.ceil(rank).astype(int))
        parts.append((below, (above - below) * (rank % 1)))
    (first, past_first), (third, past_third) = parts
    return (third - first) + (past_third - past_first)
