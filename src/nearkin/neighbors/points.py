"""Collapse repeated rows into points, without which ties would make the search quadratic."""

import numpy as np

from nearkin.neighbors.compiler import kernel

STAND_IN = 1e200  # beyond any value that a table may hold


def without_late_repeats(firsts: np.ndarray, counts: np.ndarray, n_needed: int) -> np.ndarray:
    """Return the rows that are, in some subset, among the first `n_needed` of their kind.

    When the earlier row wins a tie, rows cannot be merged, but later repeats never get a vote.
    """
    order = stable_order(firsts)
    run_starts = np.searchsorted(firsts[order], firsts[order])
    needed = np.zeros(len(firsts), np.bool_)
    for counted in counts.T:
        in_order = counted[order]
        before = np.cumsum(in_order) - in_order
        needed[order] |= in_order & (before - before[run_starts] < n_needed)
    return np.flatnonzero(needed)


def with_unique_values_merged(values: np.ndarray) -> np.ndarray:
    """Give one stand-in to every value that occurs only once in its column.

    Under the Hamming distance such a value differs from every other row's, and so does the
    stand-in. Rows of measurements, which would all tie, can then collapse into a few points.
    """
    merged = values.copy()
    for column in merged.T:
        ordered = np.sort(column)
        repeated = np.append(ordered[1:][ordered[1:] == ordered[:-1]], np.inf)
        column[repeated[np.searchsorted(repeated, column)] != column] = STAND_IN
    return merged


def stable_order(keys: np.ndarray) -> np.ndarray:
    """Return the order of small keys from 0 up, by a counting sort."""
    sizes, order = np.bincount(keys), np.empty(len(keys), np.int64)
    _deal(keys, np.cumsum(sizes) - sizes, order)
    return order


@kernel
def _deal(keys: np.ndarray, places: np.ndarray, order: np.ndarray) -> None:
    """Overwrite `order`. `places` is where each key's run starts, and is used up."""
    for at, key in enumerate(keys):
        order[places[key]] = at
        places[key] += 1


def count_rows(point_of_row: np.ndarray, counted: np.ndarray, n_points: int) -> np.ndarray:
    """Return how many of each point's rows count in each subset."""
    counts = np.zeros((n_points, counted.shape[1]), np.int32)
    _add_rows(point_of_row, counted, counts)
    return counts


def point_means(
    point_of_row: np.ndarray, counted: np.ndarray, n_points: int, values: np.ndarray
) -> np.ndarray:
    """Return the means (n_points, n_subsets, n_outputs) of each point's rows of `values`.

    Where every row is a point of its own, one subset stands for all.
    """
    if n_points == np.count_nonzero(point_of_row >= 0):
        means = np.empty((n_points + 1, 1, values.shape[1]))
        means[point_of_row, 0] = values
        return means[:-1]
    means = np.zeros((n_points, counted.shape[1], values.shape[1]))
    seen = np.zeros(means.shape[:2], np.int32)
    _average_rows(np.lexsort(values.T), point_of_row, counted, values, seen, means)
    return means


@kernel
def _average_rows(
    order: np.ndarray,
    point_of_row: np.ndarray,
    counted: np.ndarray,
    values: np.ndarray,
    seen: np.ndarray,
    means: np.ndarray,
) -> None:
    """Fill `means`, which starts at 0, by running means.

    Rows come in order of value, so their order in the table changes no bit.
    """
    for row in order:
        point = point_of_row[row]
        for subset in range(counted.shape[1] if point >= 0 else 0):
            if counted[row, subset]:
                seen[point, subset] += 1
                for j in range(values.shape[1]):
                    change = values[row, j] - means[point, subset, j]
                    means[point, subset, j] += change / seen[point, subset]


@kernel
def _add_rows(point_of_row: np.ndarray, counted: np.ndarray, counts: np.ndarray) -> None:
    """Add `counted` (n_rows, n_subsets) into `counts` (n_points, n_subsets), but for point -1."""
    for row in range(len(counted)):
        point = point_of_row[row]
        if point >= 0:
            for subset in range(counted.shape[1]):
                counts[point, subset] += counted[row, subset]
