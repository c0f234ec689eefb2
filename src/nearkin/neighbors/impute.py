"""Fill each missing value from the nearest rows that have the value."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import extremes
from nearkin.base.progress import with_progress
from nearkin.neighbors.average import Outputs, average
from nearkin.neighbors.confirm import Neighbors
from nearkin.neighbors.distance import Distance
from nearkin.neighbors.search import Index, make_requests
from nearkin.neighbors.threads import Threads
from nearkin.neighbors.vote import Voters, vote
from nearkin.neighbors.weigh import Weighting


class Filled(NamedTuple):
    values: np.ndarray  # missing values remain only in a column that has no values in training
    n_without_donor: (
        np.ndarray
    )  # (n_columns,): missing values that got the mean or the commonest value


class Imputer:
    def __init__(
        self,
        values: np.ndarray,
        is_category: np.ndarray,
        factors: np.ndarray,
        k: int,
        weights: str = "uniform",
    ) -> None:
        """Take donors from the rows of `values`, which may have missing values of their own."""
        self._values, self._is_category, self._factors, self._k = values, is_category, factors, k
        self._weighting = Weighting.named(weights)

    def fill(self, queries: np.ndarray, threads: Threads, progress: str | None = None) -> Filled:
        """Return `queries` imputed; the same array, if it has none."""
        n_without_donor = np.zeros(queries.shape[1], np.int64)
        is_missing = np.isnan(queries)
        if not is_missing.any():
            return Filled(queries, n_without_donor)
        rows = np.flatnonzero(is_missing.any(axis=1))
        most_missing = int(is_missing[rows].sum(axis=1).max())
        blocks = [
            rows[block] for block in self._index.blocks(queries[rows], self._k * most_missing)
        ]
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
        if not self._factors.all() and np.isnan(queries).any():
            queries = np.where(np.isnan(queries) & self._is_idle, 0, queries)
        return self.fill(queries, threads).values

    @cached_property
    def _is_idle(self) -> np.ndarray:
        """A date has no factor either, but it varies, and the learned variants use it."""
        lows, highs = extremes(self._values)
        return (self._factors == 0) & ~(highs > lows)

    @cached_property
    def _index(self) -> Index:
        # Each column is a subset, in which the rows that have a value there count.
        distance = Distance(2.0, self._is_category, skip_missing=True)
        return Index(self._values, self._factors[None], distance, ~np.isnan(self._values))

    def _fill_block(self, queries: np.ndarray) -> np.ndarray:
        filled, index, ks = queries.copy(), self._index, np.array([self._k])
        rows, columns = np.nonzero(np.isnan(queries))
        requests = make_requests(rows, columns)
        outputs = Outputs(index.points[:, :, None], index.rows, self._values[:0])
        for part, donors in index.search(queries, requests, self._k, self._weighting.tapered):
            values = average(donors, requests[part], outputs, ks, self._weighting).ravel()
            for column in np.unique(columns[part][self._is_category[columns[part]]]):
                here = columns[part] == column
                values[here] = self._commonest(donors.of(here), column)
            filled[rows[part], columns[part]] = values
        return filled

    def _commonest(self, donors: Neighbors, column: int) -> np.ndarray:
        codes = np.fmax(self._index.points[:, column], 0).astype(np.int32)
        sizes = np.bincount(codes, self._index.counts[:, column]).astype(np.int64)
        voters = Voters(codes, self._index.rows, codes, sizes[None], np.ones(len(sizes)))
        requests = make_requests(np.arange(len(donors.starts)))
        winners, _ = vote(donors, requests, voters, np.array([self._k]), self._weighting)
        return np.where(winners[:, 0] < 0, np.nan, winners[:, 0])

    def _known(self, column: int) -> np.ndarray:
        values = self._values[:, column]
        return np.sort(values[~np.isnan(values)])

    @staticmethod
    def _typical(known: np.ndarray, is_category: bool) -> float:
        if is_category:
            return float(np.bincount(known.astype(np.int64)).argmax())
        return float(known[0] + (known - known[0]).mean())
