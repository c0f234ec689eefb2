"""The exact search: propose in float32, confirm in float64, and ask again where unproved."""

from collections.abc import Generator, Iterator
from functools import cached_property

import numpy as np

from nearkin.neighbors.batch import Probes
from nearkin.neighbors.budget import CandidateBudget
from nearkin.neighbors.confirm import QUERY, SCALING, SUBSET, Neighbors, Problem, confirm
from nearkin.neighbors.coordinates import Coordinates
from nearkin.neighbors.distance import Distance
from nearkin.neighbors.estimates import Norm
from nearkin.neighbors.lanes import WIDTH
from nearkin.neighbors.packed import UNPACKED, Packed, pack, pack_tiles
from nearkin.neighbors.points import count_rows, distinct_rows, without_late_repeats
from nearkin.neighbors.propose import propose
from nearkin.neighbors.tree import build_tree, order_by_leaf

# No step holds more candidates than this, which bounds memory however many rows tie.
_MOST_CANDIDATES = 1 << 21
# With fewer, packing costs more than it saves.
_FEWEST_PACKED_COLUMNS, _FEWEST_PACKED_QUERIES = 12, 8


def make_requests(
    queries: np.ndarray,
    subsets: np.ndarray | int = 0,
    scalings: np.ndarray | int = 0,
    own: np.ndarray | int = -1,
    own_rows: np.ndarray | int = -1,
) -> np.ndarray:
    """Return a table of requests, as `confirm` describes them. `queries` must ascend."""
    requests = np.empty((len(queries), 5), np.int64)
    for column, values in enumerate((queries, subsets, scalings, own, own_rows)):
        requests[:, column] = values
    return requests


def block_size(n_queries: int, references: np.ndarray, n_answers: int) -> int:
    """Return how many queries make a block of work, if each asks for `n_answers` neighbors.

    A block is quick even if the tree prunes nothing, so Ctrl-C is prompt, yet large enough to
    repay Python's overhead. There are enough blocks to keep the cores level.
    """
    quick = min(max(4 * 10**9 // references.size, 512), 400_000 // n_answers, 4096)
    return max(min(quick, max(n_queries // 12, 512)) // WIDTH, 1) * WIDTH


class Index:
    """Reference rows, ready to be searched in any subset and under any of several scalings.

    A subset is one split's training rows, or the rows that have a value in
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

        `counted` (n_rows, n_subsets) says which rows belong to each subset. Equal rows with equal
        `labels` become one point; if `unmerged` is given, that many of them stay apart instead.
        """
        if counted is None:
            counted = np.ones((len(values), 1), np.bool_)
        self.factors, self.distance = factors, distance
        self._coordinates = Coordinates(values, factors, distance.is_category)
        self._least_weights = self._coordinates.weights(factors.min(axis=0))
        self._norm = Norm.below(distance.p, self._coordinates.n_numbers, distance.skip_gaps)
        self._budget = CandidateBudget(np.count_nonzero(counted) / counted.size)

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

    def blocks(self, queries: np.ndarray, n_answers: int) -> list[np.ndarray]:
        """Return the positions of `queries`, in blocks of work that each ask for `n_answers`."""
        order, size = self.order(queries), block_size(len(queries), self.points, n_answers)
        return [order[start : start + size] for start in range(0, len(order), size)]

    def search(
        self, queries: np.ndarray, requests: np.ndarray, k: int, needs_horizon: bool = False
    ) -> Iterator[tuple[np.ndarray, Neighbors]]:
        """Yield the neighbors of every request, in parts, each with its requests' positions."""
        measured = (self.points, self.counts, queries, self.factors, self.distance)
        problem = Problem(*measured, k, needs_horizon, self._norm, self._coordinates.unit)
        coordinates = self._coordinates.of(queries)
        pending, n_wanted = np.arange(len(requests)), None
        while len(pending):
            pending = yield from self._pass(problem, coordinates, requests, pending, n_wanted)
            n_wanted = 2 * k + 4 if n_wanted is None else 4 * n_wanted

    def _pass(
        self,
        problem: Problem,
        coordinates: np.ndarray,
        requests: np.ndarray,
        pending: np.ndarray,
        n_wanted: int | None,
    ) -> Generator[tuple[np.ndarray, Neighbors], None, np.ndarray]:
        """Try the pending requests once. Yield those that are proved, and return the others.

        With no `n_wanted`, a query's requests share one search. A retry is a request's own.
        """
        shared, budget, unproved = n_wanted is None, self._budget, [pending[:0]]
        while len(pending):
            # Asking for more than there are points drops none, so the retries always end.
            wanted = min(n_wanted or budget.candidates(problem.k), len(self.points) + 1)
            if shared:
                step = min(_MOST_CANDIDATES // wanted + 1, budget.trial_size)
            else:
                step = _MOST_CANDIDATES // max(wanted, coordinates.shape[1]) + 1
            positions, pending = pending[:step], pending[step:]
            part = requests.take(positions, axis=0)
            probes, lists = self._probes(coordinates, part, shared)
            tiles = self._packed if probes.packed.step else UNPACKED
            found, work = propose(self.tree, tiles, self.counts, probes, self._norm, wanted)
            neighbors, proved = confirm(problem, part, probes, found, lists)
            if not proved.all():
                unproved.append(positions[~proved])
                positions, neighbors = positions[proved], neighbors.of(proved)
            if shared:
                budget.learn(problem.k, wanted, len(found), len(part) - len(positions), work)
            distances, horizons = map(
                self.distance.reported, (neighbors.distances, neighbors.horizons)
            )
            yield positions, neighbors._replace(distances=distances, horizons=horizons)
        return np.concatenate(unproved)

    def _probes(
        self, coordinates: np.ndarray, requests: np.ndarray, shared: bool
    ) -> tuple[Probes, np.ndarray]:
        """Return one probe a query if `shared`, or else one a request; and each request's probe."""
        queries = requests[:, QUERY]
        if shared:
            lists = queries - queries[0]
            coordinates = coordinates[queries[0] : queries[-1] + 1]
            weights = np.empty_like(coordinates)
            weights[:] = self._least_weights
            subsets = np.full(len(coordinates), -1)
        else:
            lists = np.arange(len(requests))
            coordinates = coordinates[queries]
            weights = self._coordinates.weights(self.factors[requests[:, SCALING]])
            subsets = requests[:, SUBSET].copy()
        targets, n_numbers = coordinates * weights, self._norm.n_numbers
        targets[:, n_numbers:] = coordinates[:, n_numbers:]
        if self.distance.skip_gaps:
            gaps = np.isnan(coordinates)
            targets[gaps] = weights[gaps] = 0
        packed = UNPACKED
        is_wide = (
            self._norm.is_euclidean and n_numbers == targets.shape[1] >= _FEWEST_PACKED_COLUMNS
        )
        if is_wide and shared and len(targets) >= _FEWEST_PACKED_QUERIES:
            packed = pack(coordinates[:, :, None], self._least_weights, self._packed.step)
        return Probes(targets, weights, subsets, packed), lists

    @cached_property
    def _packed(self) -> Packed:
        return pack_tiles(self.tree.tiles, self._least_weights)
