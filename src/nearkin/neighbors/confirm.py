"""Measure the candidates exactly, and prove that no nearer point was left out."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.batch import Probes, from_bits
from nearkin.neighbors.compiler import helper, kernel, summing_helper
from nearkin.neighbors.distance import TOLERANCE, Distance, measure, power
from nearkin.neighbors.estimates import Norm
from nearkin.neighbors.propose import END

_EPSILON = 2.0**-23

# The columns of a table of requests. A request asks for the neighbors of row QUERY among the
# rows that count in SUBSET, under the column factors in row SCALING. Unless they are -1, one row
# is left out: OWN_ROW, which belongs to point OWN.
QUERY, SUBSET, SCALING, OWN, OWN_ROW = range(5)


class Neighbors(NamedTuple):
    """For each request, the points up to its k-th distance with their ties, nearest first."""

    starts: np.ndarray  # (n_requests,): where each request's points begin in the arrays below
    stops: np.ndarray
    horizons: np.ndarray  # (n_requests,): the distance of the next row out, if that was asked for
    points: np.ndarray
    distances: np.ndarray
    counts: np.ndarray  # how many rows each point stands for

    def of(self, requests: np.ndarray) -> Neighbors:
        return Neighbors._make([*(part[requests] for part in self[:3]), *self[3:]])

    def owners(self) -> np.ndarray:
        """Return the request that each entry belongs to."""
        return np.repeat(np.arange(len(self.starts)), self.stops - self.starts)


class Problem(NamedTuple):
    """What exact distances are measured on."""

    points: np.ndarray  # (n_points, n_columns) float64
    counts: np.ndarray  # (n_points, n_subsets) int32: how many rows of each point count
    queries: np.ndarray  # (n_queries, n_columns) float64
    factors: np.ndarray  # (n_scalings, n_columns) float64
    distance: Distance
    k: int
    needs_horizon: bool
    norm: Norm  # what the estimates are in
    unit: float  # what a distance of 1 measures in the search's coordinates


def confirm(
    problem: Problem, requests: np.ndarray, probes: Probes, found: np.ndarray, lists: np.ndarray
) -> tuple[Neighbors, np.ndarray]:
    """Return the neighbors of each request, and whether they are proved.

    Request i takes its candidates from row `lists[i]` of `found`, proposed for `probes`, whose
    weights must not exceed the request's own.
    """
    size = len(requests) * found.shape[1]
    neighbors = Neighbors(
        np.empty(len(requests), np.int64),
        np.empty(len(requests), np.int64),
        np.empty(len(requests)),
        np.empty(size, np.int32),
        np.empty(size),
        np.empty(size, np.int32),
    )
    proved = np.empty(len(requests), np.bool_)
    bounds, known = (problem.norm.exponent, probes.packed.rounding), np.empty(found.shape[1])
    used = _confirm(problem, requests, probes, bounds, found, lists, known, neighbors, proved)
    return Neighbors(*neighbors[:3], *(part[:used] for part in neighbors[3:])), proved


@kernel
def _confirm(
    problem: Problem,
    requests: np.ndarray,
    probes: Probes,
    bounds: tuple[float, float],
    found: np.ndarray,
    lists: np.ndarray,
    known: np.ndarray,
    out: Neighbors,
    proved: np.ndarray,
) -> int:
    """Overwrite `out` and `proved`, and return how many entries of `out` are used.

    Candidates come in order of estimate. Once an estimate exceeds what any point within reach
    could have, neither it nor a later candidate nor a point beyond the ceiling is a neighbor.
    An unproved request gets no entries. `known` (n_slots,) is scratch space, in which requests
    that share a query and a scaling share their measurements.
    """
    distances, counts, points, unit = out.distances, out.counts, out.points, problem.unit
    (exponent, packing), stop, last_list, last_scaling, rounding = bounds, 0, -1, -1, 0.0
    n_known = 0
    for request in range(len(requests)):
        row, subset, own = lists[request], requests[request, SUBSET], requests[request, OWN]
        query = problem.queries[requests[request, QUERY]]
        scaling = requests[request, SCALING]
        factors = problem.factors[scaling]
        if row != last_list:
            rounding = packing + _rounding_bound(probes.targets[row], problem.norm.n_numbers)
        n_known = n_known if (row, scaling) == (last_list, last_scaling) else 0
        last_list, last_scaling = row, scaling
        start, n_rows = stop, 0
        kth = reach = horizon = limit = math.inf
        for slot in range(found.shape[1]):
            estimate, point = from_bits(found[row, slot] >> 32), found[row, slot] & END
            if estimate > limit or point == END:
                proved[request] = estimate > limit or estimate == math.inf
                break
            if slot == n_known:
                known[slot], n_known = -1, slot + 1
            count = problem.counts[point, subset] - (point == own)
            if count <= 0:
                continue
            if known[slot] < 0:
                known[slot] = measure(query, problem.points[point], factors, problem.distance)
            distance = known[slot]
            if not distance <= reach:
                if problem.needs_horizon and distance < horizon:
                    horizon = distance
                    limit = _highest_estimate(horizon * unit, rounding, exponent, len(query))
                continue
            at = stop
            while at > start and distances[at - 1] > distance:
                distances[at], counts[at] = distances[at - 1], counts[at - 1]
                points[at] = points[at - 1]
                at -= 1
            distances[at], counts[at], points[at] = distance, count, point
            stop += 1
            n_rows += count
            if n_rows >= problem.k and distance < kth:
                at, n_before = stop - 1, n_rows - counts[stop - 1]
                while n_before >= problem.k:
                    at -= 1
                    n_before -= counts[at]
                kth = distances[at]
                reach = max(kth * (1 + TOLERANCE), problem.distance.resolution)
                while distances[stop - 1] > reach:
                    stop -= 1
                    n_rows -= counts[stop]
                    horizon = distances[stop]
                needed = horizon if problem.needs_horizon else reach
                limit = _highest_estimate(needed * unit, rounding, exponent, len(query))
        stop = stop if proved[request] else start
        out.starts[request], out.stops[request], out.horizons[request] = start, stop, horizon
    return stop


@summing_helper
def _rounding_bound(targets: np.ndarray, n_numbers: int) -> float:
    """Return how far rounding to float32 can move a query and a point near it apart.

    Each coordinate moves by a relative 2^-24 when it is stored, and the query's again when it
    is weighted. A point within reach is no farther from the origin than the query plus that
    reach, so the query's own size bounds the error, whatever outliers the table holds.
    """
    size = 0.0
    for j in range(n_numbers):
        size += abs(targets[j])
    return 2 * _EPSILON * size + 1e-20


@helper
def _highest_estimate(reach: float, rounding: float, exponent: float, n_columns: int) -> float:
    """Return the highest estimate that a point within `reach` can have.

    The factor covers float32 rounding in each term and in their sum; the constant, underflow.
    """
    return power(reach + rounding, exponent) * (1 + (n_columns + 64) * _EPSILON) + 1e-36
