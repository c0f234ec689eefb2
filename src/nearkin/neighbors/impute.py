"""Fill each gap from the nearest rows that have the value."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.confirm import Neighbors
from nearkin.neighbors.distance import Distance
from nearkin.neighbors.search import Index, block_size, make_requests
from nearkin.neighbors.threads import Threads, with_progress
from nearkin.neighbors.vote import Rules, Voters, vote


class Filled(NamedTuple):
    values: np.ndarray  # gaps remain only in a column that has no values in training
    n_without_donor: np.ndarray  # (n_columns,): gaps that got the mean or the commonest value


class Imputer:
    def __init__(
        self, values: np.ndarray, is_category: np.ndarray, factors: np.ndarray, k: int
    ) -> None:
        """Take donors from the rows of `values`, which may have gaps of their own."""
        self._values, self._is_category, self._factors, self._k = values, is_category, factors, k

    def fill(self, queries: np.ndarray, threads: Threads, progress: str | None = None) -> Filled:
        """Return `queries` with their gaps filled; the same array, if it has none."""
        n_without_donor = np.zeros(queries.shape[1], np.int64)
        gaps = np.isnan(queries)
        if not gaps.any():
            return Filled(queries, n_without_donor)
        rows = np.flatnonzero(gaps.any(axis=1))
        rows = rows[self._index.order(queries[rows])]
        most_gaps = int(gaps[rows].sum(axis=1).max())
        size = block_size(len(rows), self._values, self._k * most_gaps)
        blocks = [rows[start : start + size] for start in range(0, len(rows), size)]
        results = threads.map(lambda block: self._fill_block(queries[block]), blocks)
        filled = queries.copy()
        for block, result in zip(
            blocks, with_progress(results, len(blocks), progress), strict=True
        ):
            filled[block] = result

        for column in np.flatnonzero(np.isnan(filled[rows]).any(axis=0)).tolist():
            known = self._known(column)
            if len(known):
                lacking = np.isnan(filled[:, column])
                filled[lacking, column] = self._typical(known, self._is_category[column])
                n_without_donor[column] = np.count_nonzero(lacking)
        return Filled(filled, n_without_donor)

    def complete(self, queries: np.ndarray, threads: Threads) -> np.ndarray:
        """Return `queries` ready to be measured: filled, and 0 in the columns that are left out."""
        if not self._factors.all():
            queries = np.where(np.isnan(queries) & (self._factors == 0), 0, queries)
        return self.fill(queries, threads).values

    @cached_property
    def _index(self) -> Index:
        # Each column is a round, in which the rows that have a value there count.
        distance = Distance(2.0, self._is_category, skip_gaps=True)
        return Index(self._values, self._factors[None], distance, ~np.isnan(self._values))

    def _fill_block(self, queries: np.ndarray) -> np.ndarray:
        filled = queries.copy()
        rows, columns = np.nonzero(np.isnan(queries))
        for part, donors in self._index.search(queries, make_requests(rows, columns), self._k):
            values = self._means(donors, columns[part])
            for column in np.unique(columns[part][self._is_category[columns[part]]]):
                here = columns[part] == column
                values[here] = self._commonest(donors.of(here), column)
            filled[rows[part], columns[part]] = values
        return filled

    def _means(self, donors: Neighbors, columns: np.ndarray) -> np.ndarray:
        one_class = np.zeros(len(self._index.rows), np.int32)
        _, shares = self._vote(donors, one_class, np.ones(1, np.int64))
        owners = donors.owners()
        values = self._index.points[donors.points, columns[owners]]
        # Summed in order of value, from the least, so that the same donors give the same bits
        # in any row order, and equal donors give exactly their value.
        order = np.lexsort((shares, values, owners))
        values, shares = values[order], shares[order]
        above_least = values - values[donors.starts[owners]]
        totals = np.bincount(owners, shares * above_least, len(columns))
        n_votes = np.bincount(owners, shares, len(columns)).round()
        means, found = np.full(len(columns), np.nan), n_votes > 0
        means[found] = values[donors.starts[found]] + totals[found] / n_votes[found]
        return means

    def _commonest(self, donors: Neighbors, column: int) -> np.ndarray:
        codes = np.fmax(self._index.points[:, column], 0).astype(np.int32)
        sizes = np.bincount(codes, self._index.counts[:, column]).astype(np.int64)
        winners, _ = self._vote(donors, codes, sizes)
        return np.where(winners[:, 0] < 0, np.nan, winners[:, 0])

    def _vote(
        self, donors: Neighbors, labels: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        requests = make_requests(np.arange(len(donors.starts)))
        voters = Voters(labels, self._index.rows, sizes[None], np.ones(len(sizes)))
        return vote(donors, requests, voters, np.array([self._k]), Rules())

    def _known(self, column: int) -> np.ndarray:
        values = self._values[:, column]
        return np.sort(values[~np.isnan(values)])

    @staticmethod
    def _typical(known: np.ndarray, is_category: bool) -> float:
        if is_category:
            return float(np.bincount(known.astype(np.int64)).argmax())
        return float(known[0] + (known - known[0]).mean())
