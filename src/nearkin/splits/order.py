"""Put rows and columns in an order that their content decides.

Learning samples rows and adds up columns. Done in this order, it gives the same bits however the
table was arranged, and the same samples whatever units it is in.
"""

import numpy as np

from nearkin.base.arrays import dense_ranks, extremes
from nearkin.data.dataset import Dataset
from nearkin.neighbors.compiler import kernel
from nearkin.neighbors.hashing import cell_hash, mixed

# A value's key is its place in its column's range, in about a million steps. No round number
# falls on the edge of a step, where rounding could move it across.
_STEPS, _OFFSET = 1_000_003.14159, 0.31831


def content_order(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, shuffled by their content with equal ones together, and the columns."""
    values, n_columns = dataset.values, len(dataset.features)
    lows, highs = extremes(values)
    stretches = _STEPS / np.fmax(highs - lows, 1e-300)
    target = dataset.target.values.astype(np.float64)
    keys = (target - target.min()) / max(np.ptp(target), 1e-300) * _STEPS + _OFFSET
    keys = keys.astype(np.int64)

    # A column is known by its values beside the target, and then beside the whole rows.
    salts, row_hashes = np.zeros(n_columns, np.int64), keys
    for _ in range(2):
        salts = _hashes(values, lows, stretches, row_hashes, salts)[1]
        row_hashes = _hashes(values, lows, stretches, keys, salts)[0]
    # Only a table that is symmetric in two columns leaves them to their names.
    columns = np.lexsort((np.array([feature.name for feature in dataset.features]), salts))
    salts[columns] = np.arange(n_columns)

    coarse = _hashes(values, lows, stretches, keys, salts)[0]
    # The last bits settle rows that are nearly equal, or that differ in group or time alone.
    exact = (target + 0.0).view(np.int64) + (
        0 if dataset.times is None else dense_ranks(dataset.times)
    )
    exact = _hashes(values, lows, 0 * stretches, exact, salts)[0]
    if dataset.groups is not None:
        of_group = np.zeros(dataset.groups.max() + 1, np.int64)
        np.add.at(of_group, dataset.groups, coarse)
        exact += of_group[dataset.groups]
    return np.argsort((coarse >> 36 << 36) | (exact & (1 << 36) - 1)), columns


def _hashes(
    values: np.ndarray,
    lows: np.ndarray,
    stretches: np.ndarray,
    row_salts: np.ndarray,
    column_salts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    by_row, by_column = np.empty(len(values), np.int64), np.zeros(len(lows), np.int64)
    _add_hashes(values, lows, stretches, row_salts, column_salts, by_row, by_column)
    return by_row, by_column


@kernel
def _add_hashes(
    values: np.ndarray,
    lows: np.ndarray,
    stretches: np.ndarray,
    row_salts: np.ndarray,
    column_salts: np.ndarray,
    by_row: np.ndarray,
    by_column: np.ndarray,
) -> None:
    """Hash each cell with its row's and its column's salt, and sum the hashes both ways.

    Whole numbers wrap round, so the sums are the same in any order. Where a column's stretch is
    0, its values are hashed bit for bit.
    """
    for row in range(len(values)):
        salt, total = mixed(row_salts[row]), 0
        for j in range(len(lows)):
            key = values[row, j]
            if stretches[j] > 0:
                key = np.floor((key - lows[j]) * stretches[j] + _OFFSET)
            cell = cell_hash(key, salt, column_salts[j])
            total += cell
            by_column[j] += cell
        by_row[row] = total
