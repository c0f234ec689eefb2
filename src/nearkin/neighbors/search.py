"""The exact search: propose in float32, confirm in float64, and ask again where unproved."""

import math
from collections.abc import Iterator

import numpy as np

from nearkin.neighbors.confirm import QUERY, ROUND, SCALING, Neighbors, Problem, confirm
from nearkin.neighbors.coordinates import Coordinates
from nearkin.neighbors.distance import Distance
from nearkin.neighbors.lanes import WIDTH
from nearkin.neighbors.points import count_rows, distinct_rows, without_late_repeats
from nearkin.neighbors.propose import Probes, propose
from nearkin.neighbors.tree import build_tree, order_by_leaf

# No step holds more candidates than this, which bounds memory however many rows tie.
_MOST_CANDIDATES = 1 << 21
# What keeping one more candidate costs, in the time to scan one column of a leaf.
_CANDIDATE_COST = 25


def make_requests(
    queries: np.ndarray,
    rounds: np.ndarray | int = 0,
    scalings: np.ndarray | int = 0,
    own: np.ndarray | int = -1,
    own_labels: np.ndarray | int = -1,
) -> np.ndarray:
    """Return a table of requests, as `confirm` describes them. `queries` must ascend."""
    requests = np.empty((len(queries), 5), np.int64)
    for column, values in enumerate((queries, rounds, scalings, own, own_labels)):
        requests[:, column] = values
    return requests


def block_size(n_queries: int, references: np.ndarray, n_answers: int) -> int:
    """Return how many queries make a block of work, if each asks for `n_answers` neighbors.

    A block takes under a second even if the tree prunes nothing, so Ctrl-C is prompt, and
    there are enough blocks to keep the cores level.
    """
    quick = min(4 * 10**9 // references.size, 10**6 // n_answers, 4096)
    return max(min(quick, max(n_queries // 16, 256)) // WIDTH, 1) * WIDTH


class Index:
    """Reference rows, ready to be searched in any round and under any of several scalings.

    A round is a subset of the rows: one split's training rows, or the rows that have a value in
    one column. A scaling is one factor a column. A query is searched once for all its requests,
    among all rows and under the smallest factors, which can only understate each distance.
    """

    def __init__(
        self,
        values: np.ndarray,
        factors: np.ndarray,
        distance: Distance,
        counted: np.ndarray | None = None,
        labels: np.ndarray | None = None,
        unmerged: int = 0,
    ) -> None:
        """Index `values` (n_rows, n_columns) for `factors` (n_scalings, n_columns).

        `counted` (n_rows, n_rounds) says which rows belong to each round. Equal rows with equal
        `labels` become one point; if `unmerged` is given, that many of them stay apart instead.
        """
        if counted is None:
            counted = np.ones((len(values), 1), np.bool_)
        self.factors, self.distance = factors, distance
        self._coordinates = Coordinates(values, factors, distance.is_category)
        self._least_weights = self._coordinates.weights(factors.min(axis=0))
        self._counted_share = max(np.count_nonzero(counted) / counted.size, 0.1)

        firsts = distinct_rows(values, None if unmerged else labels)
        if unmerged:
            rows = without_late_repeats(firsts, counted, unmerged)
        else:
            rows = np.flatnonzero(firsts == np.arange(len(values)))
        coordinates = self._coordinates.of(values if len(rows) == len(values) else values[rows])
        self.tree, order = build_tree(coordinates, self._coordinates.steps)

        self.rows = rows[order]  # the first row of each point
        self.points = values.take(self.rows, axis=0)
        point_of_row = np.full(len(values), -1)
        point_of_row[self.rows] = np.arange(len(rows))
        self.point_of_row = point_of_row if unmerged else point_of_row[firsts]
        self.counts = count_rows(self.point_of_row, counted, len(rows))

    def order(self, queries: np.ndarray) -> np.ndarray:
        """Return the order in which to search for `queries`: near ones share the work."""
        if len(queries) <= WIDTH:
            return np.arange(len(queries))
        return order_by_leaf(self.tree, self._coordinates.of(queries))

    def search(
        self, queries: np.ndarray, requests: np.ndarray, k: int, n_candidates: int = 0
    ) -> Iterator[tuple[np.ndarray, Neighbors]]:
        """Yield the neighbors of every request, in parts, each with its requests' positions."""
        problem = self._problem(queries, k)
        coordinates = self._coordinates.of(queries)
        n_wanted = n_candidates or self._usual_candidates(k)
        pending, shared = np.arange(len(requests)), True
        while len(pending):
            # Asking for more than there are points drops none, so this always ends.
            n_wanted = min(n_wanted, len(self.points) + 1)
            step = _MOST_CANDIDATES // max(n_wanted, 0 if shared else queries.shape[1]) + 1
            unproved = [pending[:0]]
            for start in range(0, len(pending), step):
                positions = pending[start : start + step]
                part = requests[positions]
                neighbors, proved, _ = self._attempt(problem, coordinates, part, n_wanted, shared)
                if not proved.all():
                    unproved.append(positions[~proved])
                    positions, neighbors = positions[proved], neighbors.of(proved)
                yield positions, neighbors
            pending = np.concatenate(unproved)
            n_wanted, shared = 2 * k + 4 if shared else 4 * n_wanted, False

    def best_candidate_count(self, queries: np.ndarray, requests: np.ndarray, k: int) -> int:
        """Return how many candidates make the search cheapest, from trials on a sample.

        More candidates cost time on every query, and spare some requests a search of their own.
        """
        problem = self._problem(queries, k)
        coordinates = self._coordinates.of(queries)
        n_wanted = self._usual_candidates(k)
        best, least_cost = n_wanted, math.inf
        while n_wanted * len(requests) < _MOST_CANDIDATES:
            _, proved, n_scans = self._attempt(problem, coordinates, requests, n_wanted, True)
            scanning = n_scans / len(queries) * (queries.shape[1] + 8)
            each_query = scanning + _CANDIDATE_COST * n_wanted
            each_retry = scanning + _CANDIDATE_COST * 4 * k
            retries = np.count_nonzero(~proved) / len(queries) * each_retry
            if each_query + retries >= least_cost:
                break
            best, least_cost = n_wanted, each_query + retries
            if retries < _CANDIDATE_COST * n_wanted / 2:
                break
            n_wanted *= 2
        return best

    def _usual_candidates(self, k: int) -> int:
        """Return how many candidates hold k that count, by three standard deviations."""
        share = self._counted_share
        return math.ceil((k + 2 + 3 * math.sqrt(k * (1 - share))) / share)

    def _problem(self, queries: np.ndarray, k: int) -> Problem:
        unit = self._coordinates.unit
        return Problem(self.points, self.counts, queries, self.factors, self.distance, k, unit)

    def _attempt(
        self,
        problem: Problem,
        coordinates: np.ndarray,
        requests: np.ndarray,
        n_wanted: int,
        shared: bool,
    ) -> tuple[Neighbors, np.ndarray, int]:
        """Search once a query if `shared`, or else once a request, on the request's own terms."""
        queries = requests[:, QUERY]
        if shared:
            lists = queries - queries[0]
            coordinates = coordinates[queries[0] : queries[-1] + 1]
            weights = np.empty_like(coordinates)
            weights[:] = self._least_weights
            rounds = np.full(len(coordinates), -1)
        else:
            lists = np.arange(len(requests))
            coordinates = coordinates[queries]
            weights = self._coordinates.weights(self.factors[requests[:, SCALING]])
            rounds = requests[:, ROUND].copy()
        if self.distance.skip_gaps:
            gaps = np.isnan(coordinates)
            coordinates, weights = np.where(gaps, 0, coordinates), np.where(gaps, 0, weights)
        probes = Probes(coordinates, weights, rounds)
        found, n_scans = propose(self.tree, self.counts, probes, self.distance, n_wanted)
        return *confirm(problem, requests, probes, found, lists), n_scans
