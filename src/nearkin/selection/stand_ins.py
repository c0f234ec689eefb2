"""Under the Chebyshev distance, let one stand-in take the place of many rows that would all tie.

Rows that differ in any category are 1 apart, unless a number parts them further. So a query with
too few rows of its own kind ties with all the others, and a sweep would take time as rows squared.
Such queries are searched in small batches, among the batch's own kinds and a stand-in for the rest.
"""

import numpy as np

from nearkin.features.scale import extremes
from nearkin.neighbors.points import STAND_IN
from nearkin.selection.splits import Splits

# The batch of the queries that need the real rows.
NO_BATCH = -1


class StandIns:
    def __init__(
        self,
        values: np.ndarray,
        is_category: np.ndarray,
        factors: np.ndarray,
        splits: Splits,
        k: int,
    ) -> None:
        """`factors` are by split, or by row left out. Some category must count in them all."""
        self._values, factors = values, np.atleast_2d(factors)
        kinds = np.zeros(len(values), np.int64)
        for column in values.T[is_category & factors.all(axis=0)]:
            codes = np.unique(column, return_inverse=True)[1]
            kinds = np.unique(kinds * len(values) + codes, return_inverse=True)[1]
        sizes = np.bincount(kinds)
        fewest = np.min([np.bincount(kinds, train) for train in splits.train.T], axis=0)
        # One more is the horizon, and another may be left out.
        is_rare = fewest < k + 2
        # A row that is alone of its kind is no query's near neighbor.
        loads = np.where(is_rare & (sizes > 1), sizes if not is_category.all() else 2, 0)
        # Each batch takes a pass over the table, and each of its queries one over the batch.
        batches = np.cumsum(loads) // (int(len(values) ** 0.5) // 2 + 1)
        self._kept_in = np.where(loads > 0, batches, NO_BATCH)[kinds]

        numbers = values[:, ~is_category]
        self._stand_in = np.full(len(is_category), STAND_IN)
        is_batched = is_rare[kinds]
        if numbers.size:
            lows, highs = np.swapaxes([extremes(numbers[train]) for train in splits.train.T], 0, 1)
            self._stand_in[~is_category] = common = lows.max(axis=0)
            scales = factors[None] if splits.leave_one_out else factors
            for low, high, scale in zip(lows, np.maximum(highs, common), scales, strict=True):
                farthest = np.maximum(numbers - low, high - numbers) * scale[..., ~is_category]
                is_batched &= (farthest <= 1 + 1e-15).all(axis=1)
        self.batches = np.where(is_batched, batches[kinds], NO_BATCH)  # (n_rows,), as queries

    def rows_for(self, batch: int) -> np.ndarray:
        """Return rows that are as far from each of a batch's queries as the real ones are."""
        rows, kept = np.tile(self._stand_in, (len(self._values), 1)), self._kept_in == batch
        rows[kept] = self._values[kept]
        return rows
