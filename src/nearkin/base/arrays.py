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
