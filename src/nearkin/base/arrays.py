"""Small operations on arrays that NumPy lacks."""

import numpy as np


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


def in_order_of_appearance(keys: np.ndarray) -> np.ndarray:
    """Number the different keys from 0, in a way that no change of names or units alters."""
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]


def unique_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the different rows in order, and their counts. `np.unique` is many times slower."""
    rows = values[np.lexsort(values.T[::-1])]
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    return rows[is_first], np.diff(np.flatnonzero(is_first), append=len(rows))


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """Number the different values from 0, in order. Missing values come first."""
    return np.unique(np.where(np.isnan(values), -np.inf, values), return_inverse=True)[1]


def centered_ranks(column: np.ndarray, fewest: int = 10) -> np.ndarray:
    """Return ranks with a mean of 0, or all 0 if under `fewest` rows differ from the rest.

    So few could fall together by chance.
    """
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - (counts + len(column)) / 2)[codes]
    return ranks * (len(column) - counts.max() >= fewest)


def class_indicators(labels: np.ndarray, most: int) -> np.ndarray:
    """Return a column of 0 and 1 for each commonest class. The others imply the last."""
    sizes = np.bincount(labels)
    commonest = np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes) - 1)]
    return (labels[:, None] == commonest).astype(np.float64)


def with_medians(values: np.ndarray) -> np.ndarray:
    """Fill missing values with their column's middle value, where a rough fill will do."""
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values
    middles = np.sort(values, axis=0)[(~is_missing).sum(axis=0) // 2, np.arange(values.shape[1])]
    return np.where(is_missing, np.nan_to_num(middles), values)


def softmax(logits: np.ndarray, axis: int = -1) -> np.ndarray:
    """SciPy's would cost every prediction its import."""
    odds = logits - logits.max(axis=axis, keepdims=True)
    np.exp(odds, out=odds)  # In place, since thousands of classes make this large.
    odds /= odds.sum(axis=axis, keepdims=True)
    return odds
