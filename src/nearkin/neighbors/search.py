"""The exact search: propose in float32, confirm in float64, and ask again where unproved."""

from collections.abc import Generator, Iterator

import numpy as np

from nearkin.neighbors.batch import Probes
from nearkin.neighbors.budget import CandidateBudget
from nearkin.neighbors.confirm import QUERY, SCALING, SUBSET, Neighbors, Problem, confirm
from nearkin.neighbors.coordinates import Coordinates
from nearkin.neighbors.distance import Distance
from nearkin.neighbors.estimates import Norm
from nearkin.neighbors.hashing import distinct_rows
from nearkin.neighbors.lanes import WIDTH
from nearkin.neighbors.packed import UNPACKED, Packed, pack, pack_tiles
from nearkin.neighbors.points import count_rows, without_late_repeats
from nearkin.neighbors.propose import propose
from nearkin.neighbors.tree import BOXED, build_tree, leaf_members, order_by_leaf

# No step holds more candidates than this, which bounds memory however many rows tie.
_MOST_CANDIDATES = 1 << 21
# With fewer, packing costs more than it saves.
_FEWEST_PACKED_COLUMNS, _FEWEST_PACKED_QUERIES = 12, 8
# So many scalings may each have a packed copy of the points.
_MOST_PACKINGS = 10
_LEAST = -1  # as a scaling, the smallest factors of all; as a subset, all the points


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
    level = -(-n_queries // (12 if n_queries * references.size > 2 * 10**9 else 4))
    return -(-max(min(quick, max(level, 512)), 1) // WIDTH) * WIDTH


def in_blocks(positions: np.ndarray, size: int) -> list[np.ndarray]:
    return [positions[start : start + size] for start in range(0, len(positions), size)]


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
        self._weights = self._coordinates.weights(np.vstack([factors, factors.min(axis=0)]))
        self._packed: dict[int, Packed] = {}
        self._norm = Norm.below(distance.p, self._coordinates.n_numbers, distance.skip_missing)
        n_numbers = self._norm.n_numbers
        self._may_pack = (
            self._norm.is_euclidean and n_numbers == values.shape[1] >= _FEWEST_PACKED_COLUMNS
        )
        self.packs_each = self._may_pack and 1 < len(factors) <= _MOST_PACKINGS
        self._budget = CandidateBudget(np.count_nonzero(counted) / counted.size)

        firsts = distinct_rows(values, None if unmerged else labels)
        if unmerged:
            rows = without_late_repeats(firsts, counted, unmerged)
        else:
            rows = np.flatnonzero(firsts == np.arange(len(values)))
        coordinates = self._coordinates.of(values if len(rows) == len(values) else values[rows])
        parts = np.zeros(len(rows), np.int64)
        if values.shape[1] > BOXED and np.count_nonzero(~counted) == len(counted):
            # The tree can skip little of rows this wide, but with folds it can skip a query's own.
            parts = counted.argmin(axis=1)[rows]
        self.tree, order = build_tree(coordinates, self._coordinates.steps, parts)

        self.rows = rows[order]  # the first row of each point
        self.points = values.take(self.rows, axis=0)
        point_of_row = np.full(len(values), -1)
        point_of_row[self.rows] = np.arange(len(rows))
        self.point_of_row = point_of_row if unmerged else point_of_row[firsts]
        self.counts = count_rows(self.point_of_row, counted, len(rows))
        self._members = leaf_members(self.tree, self.counts)

    def order(self, queries: np.ndarray) -> np.ndarray:
        """Return the order in which to search for `queries`: near ones share the work."""
        if len(queries) <= WIDTH:
            return np.arange(len(queries))
        return order_by_leaf(self.tree, self._coordinates.of(queries))

    def blocks(self, queries: np.ndarray, n_answers: int) -> list[np.ndarray]:
        """Return the positions of `queries`, in blocks of work that each ask for `n_answers`."""
        return in_blocks(self.order(queries), block_size(len(queries), self.points, n_answers))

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

        With no `n_wanted`, a query's several requests share one search. A retry is a request's own.
        """
        is_first, budget, unproved = n_wanted is None, self._budget, [pending[:0]]
        shared = is_first and bool((requests[1:, QUERY] == requests[:-1, QUERY]).any())
        while len(pending):
            # Asking for more than there are points drops none, so the retries always end.
            wanted = min(n_wanted or budget.candidates(problem.k, shared), len(self.points) + 1)
            width = 0 if is_first else coordinates.shape[1]
            step = min(_MOST_CANDIDATES // max(wanted, width) + 1, budget.trial_size)
            positions = pending[:step]
            part, scaling = requests.take(positions, axis=0), None
            if is_first and self._may_pack:
                scaling, n_alike = self._packing_for(part, shared)
                positions, part = positions[:n_alike], part[:n_alike]
            pending = pending[len(positions) :]
            probes, tiles, lists = self._probes(coordinates, part, shared, scaling)
            found, work = propose(self.tree, tiles, self._members, probes, self._norm, wanted)
            neighbors, proved = confirm(problem, part, probes, found, lists)
            if not proved.all():
                unproved.append(positions[~proved])
                positions, neighbors = positions[proved], neighbors.of(proved)
            if is_first:
                budget.learn(problem.k, wanted, len(found), len(part) - len(positions), work)
            distances, horizons = map(
                self.distance.reported, (neighbors.distances, neighbors.horizons)
            )
            yield positions, neighbors._replace(distances=distances, horizons=horizons)
        return np.concatenate(unproved)

    def _packing_for(self, requests: np.ndarray, shared: bool) -> tuple[int | None, int]:
        """Return the scaling to pack with, if any, and how many of the requests it serves."""
        if requests[-1, QUERY] - requests[0, QUERY] + 1 < _FEWEST_PACKED_QUERIES:
            return None, len(requests)
        scalings = requests[:, SCALING]
        n_alike = int((scalings != scalings[0]).argmax()) or len(scalings)
        if shared or n_alike < _FEWEST_PACKED_QUERIES or not self.packs_each:
            return _LEAST, len(requests)
        return scalings[0], n_alike

    def _probes(
        self, coordinates: np.ndarray, requests: np.ndarray, shared: bool, packing: int | None
    ) -> tuple[Probes, Packed, np.ndarray]:
        """Return the probes, the tiles if they are packed, and each request's probe.

        There is one probe a query if `shared`, or else one a request.
        """
        queries, scalings = requests[:, QUERY], requests[:, SCALING]
        if shared:
            lists = queries - queries[0]
            coordinates = coordinates[queries[0] : queries[-1] + 1]
            subsets = scalings = np.full(len(coordinates), _LEAST)
        else:
            lists = np.arange(len(requests))
            coordinates, subsets = coordinates.take(queries, axis=0), requests[:, SUBSET].copy()
        tiles = packed = UNPACKED
        if packing is not None:
            if packing not in self._packed:
                self._packed[packing] = pack_tiles(self.tree.tiles, self._weights[packing])
            tiles, scalings = self._packed[packing], np.full(len(coordinates), packing)
            packed = pack(coordinates[:, :, None], self._weights[packing], tiles.step)
        weights = self._weights.take(scalings, axis=0)
        targets, n_numbers = coordinates * weights, self._norm.n_numbers
        targets[:, n_numbers:] = coordinates[:, n_numbers:]
        if self.distance.skip_missing:
            is_missing = np.isnan(coordinates)
            targets[is_missing] = weights[is_missing] = 0
        return Probes(targets, weights, subsets, packed), tiles, lists
