"""Fit the scale on each split's training rows, for much less than a pass over each."""

from collections.abc import Callable, Iterable

import numpy as np

from nearkin.base.arrays import extremes
from nearkin.data.dataset import Dataset
from nearkin.geometry.scale import (
    LEAST_SPREAD,
    SPREAD_METHODS,
    centers_and_spreads,
    factors_from,
    quartile_range,
)
from nearkin.splits.splits import HeldOut, LeaveOneOut, Splits


def training_extremes(dataset: Dataset, splits: Splits) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and the maximum (n_splits, n_features) of each split's training rows."""
    values = dataset.values
    if isinstance(splits, HeldOut):
        return _extremes_by_mask(values, splits.train)
    if _leaves_out_complete_rows(dataset, splits):
        at = _ranks_without_each_row(values)
        return at(0), at(len(values) - 2)
    lows, highs = np.swapaxes([extremes(values[split.training]) for split in splits], 0, 1)
    return lows, highs


def split_factors(
    dataset: Dataset,
    splits: Splits,
    method: str,
    value_range: np.ndarray,
    map_: Callable[..., Iterable[np.ndarray]] = map,
) -> np.ndarray:
    """Return the factors (n_splits, n_features) that `fit_scaler` would give each split."""
    values = dataset.values

    def spreads_of(number: int) -> np.ndarray:
        return centers_and_spreads(values.take(splits[number].training, axis=0), method)[1]

    if method not in SPREAD_METHODS:
        spreads = value_range
    elif not _leaves_out_complete_rows(dataset, splits):
        spreads = np.array(list(map_(spreads_of, range(len(splits)))))
    elif method == "robust":
        spreads = quartile_range(_ranks_without_each_row(values), np.array(len(values) - 1))
    else:
        spreads = _deviations_without_each_row(values)
    return factors_from(spreads, value_range, dataset.features, method)


def _leaves_out_complete_rows(dataset: Dataset, splits: Splits) -> bool:
    return isinstance(splits, LeaveOneOut) and splits.groups is None and not dataset.has_missing


def _extremes_by_mask(values: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample gives each split a first range, and only the few cells outside can widen it."""
    step = max(int(len(values) ** 0.5) // 8, 1)
    sample, ends = values[::step], []
    for rows in train.T:
        sampled = sample.compress(rows[::step], axis=0)
        ends.append(extremes(sampled if len(sampled) else values[[rows.argmax()]]))
    lows, highs = np.swapaxes(ends, 0, 1)
    # Where a sample has no value its ends are NaN, and every cell counts as outside.
    is_inside = (values >= lows.max(axis=0)) & (values <= highs.min(axis=0))
    rows, columns = np.divmod(np.flatnonzero(~is_inside), values.shape[1])
    cells = values[rows, columns]
    for low, high, trains in zip(lows, highs, train[rows].T, strict=True):
        np.fmin.at(low, columns[trains], cells[trains])
        np.fmax.at(high, columns[trains], cells[trains])
    return lows, highs


def _ranks_without_each_row(values: np.ndarray) -> Callable[[np.ndarray | int], np.ndarray]:
    """Return a function that gives the value at a rank, once each row in turn is gone."""
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])

    def at(rank: np.ndarray | int) -> np.ndarray:
        here = ordered[rank, columns]
        return np.where(values <= here, ordered[rank + 1, columns], here)

    return at


def _deviations_without_each_row(values: np.ndarray) -> np.ndarray:
    n_rows, value_range = len(values), np.maximum(np.ptp(values, axis=0), LEAST_SPREAD)
    relative = (values - np.median(values, axis=0)) / value_range
    squares = (relative - relative.mean(axis=0)) ** 2
    others = squares.sum(axis=0) - squares * n_rows / (n_rows - 1)
    deviations = np.sqrt(np.maximum(others, 0) / (n_rows - 1)) * value_range
    # Subtracting an outlier's square would leave mostly rounding error.
    for row, column in np.argwhere(others < squares / 4):
        rest = np.delete(values[:, [column]], row, axis=0)
        deviations[row, column] = centers_and_spreads(rest, "standard")[1][0]
    return deviations
