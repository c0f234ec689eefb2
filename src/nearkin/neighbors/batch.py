"""Sixty-four queries on their way through the tree, and the candidates that each has kept."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import has_avx512, helper
from nearkin.neighbors.estimates import Norm
from nearkin.neighbors.lanes import WIDTH, aligned, count_bits, first_bits, load, lowest_bit
from nearkin.neighbors.packed import Packed
from nearkin.neighbors.tree import BOXED

_FIRST_STEP = 1 << 22  # In a float's bits, this is a factor of about 1.4.


class Probes(NamedTuple):
    """Queries as the search sees them. Where a query has missing, its target and weight are 0."""

    targets: np.ndarray  # (n_queries, n_columns) float32: coordinates, weighted if of numbers
    weights: np.ndarray  # (n_queries, n_columns) float32
    subsets: np.ndarray  # (n_queries,) int64: the subset to search in, or -1 for all points
    packed: Packed  # the weighted coordinates, if the search multiplies whole numbers


class Batch(NamedTuple):
    """The state of the 64 queries that are in the tree."""

    targets: np.ndarray  # (n_boxed_columns, 64)
    weights: np.ndarray  # (n_boxed_columns, 64)
    ceilings: np.ndarray  # (2, 64): the ceilings; then the most that a sum is divided by
    sums: np.ndarray  # (64, 64): each query's estimates for the points of the current leaf
    n_kept: np.ndarray  # (64,)
    estimates: np.ndarray  # (64, capacity): of the points that are kept
    points: np.ndarray  # (64, capacity)
    visits: np.ndarray  # (stack size, 2): a node to visit, and the lanes that visit it
    bounds: np.ndarray  # (stack size, 64): each lane's least estimate in that node
    has_room_for_four: bool  # whether the processor's registers hold four queries' sums


def new_batch(probes: Probes, n_slots: int, depth: int) -> Batch:
    """Return room for `n_slots` candidates a query, and for one more leaf of them."""
    n_queries, n_columns = len(probes.targets), min(probes.targets.shape[1], BOXED)
    n_lanes, capacity = min(n_queries, WIDTH), (n_slots // WIDTH + 2) * WIDTH
    n_visits = 2 * depth + 3
    targets, weights, ceilings, sums, estimates, bounds = aligned(
        (n_columns, WIDTH),
        (n_columns, WIDTH),
        (2, WIDTH),
        (n_lanes, WIDTH),
        (n_lanes, capacity),
        (n_visits, WIDTH),
    )
    n_kept, visits = np.empty(WIDTH, np.int64), np.empty((n_visits, 2), np.int64)
    points = np.empty((n_lanes, capacity), np.uint32)
    arrays = targets, weights, ceilings, sums, n_kept, estimates, points, visits, bounds
    return Batch(*arrays, has_room_for_four=has_avx512())


@helper
def start_batch(batch: Batch, probes: Probes, norm: Norm, first: int, size: int) -> None:
    for lane in range(size):
        for j in range(len(batch.targets)):
            batch.targets[j, lane] = probes.targets[first + lane, j]
            batch.weights[j, lane] = probes.weights[first + lane, j]
        n_present = 0
        for j in range(probes.weights.shape[1] if norm.skip_missing else 0):
            n_present += probes.weights[first + lane, j] > 0
        batch.ceilings[0, lane] = math.inf
        batch.ceilings[1, lane] = n_present if norm.skip_missing else 1
        batch.n_kept[lane] = 0


@helper
def keep(batch: Batch, lane: int, members: int, start: int, n_wanted: int, n_slots: int) -> None:
    """Add those of a leaf's `members` that lie below a query's ceiling to its candidates."""
    sums, ceilings = load(batch.sums, lane), batch.ceilings[0]
    hits = (sums < ceilings[lane]) & members
    if count_bits(hits) > n_slots:  # Most would be copied only to be dropped.
        ceilings[lane] = from_bits(_bracket(batch, batch.sums[lane], 1, hits, lane, n_wanted)[1])
        hits &= sums < ceilings[lane]
    n_kept = batch.n_kept[lane]
    while hits:
        hit = lowest_bit(hits)
        hits &= hits - 1
        batch.estimates[lane, n_kept] = batch.sums[lane, hit]
        batch.points[lane, n_kept] = start + hit
        n_kept += 1
    if n_kept >= n_slots or (n_kept >= n_wanted and ceilings[lane] == math.inf):
        n_kept = _lower_ceiling(batch, lane, n_kept, n_wanted, n_slots)
    batch.n_kept[lane] = n_kept


@helper
def _lower_ceiling(batch: Batch, lane: int, n_kept: int, n_wanted: int, n_slots: int) -> int:
    """Lower a query's ceiling until about `n_wanted` points lie below it, and drop the others."""
    n_runs = (n_kept + WIDTH - 1) // WIDTH
    last = first_bits(n_kept - (n_runs - 1) * WIDTH)
    too_low, enough, n_below = _bracket(batch, batch.estimates[lane], n_runs, last, lane, n_wanted)
    # More points tie than there is room for. They all go, and the caller asks again for more.
    limit = from_bits(enough if n_below < n_slots else too_low)
    batch.ceilings[0, lane] = limit
    n_below = 0
    for i in range(n_kept):
        estimate = batch.estimates[lane, i]
        batch.estimates[lane, n_below] = estimate
        batch.points[lane, n_below] = batch.points[lane, i]
        n_below += estimate < limit
    return n_below


@helper
def _bracket(
    batch: Batch, estimates: np.ndarray, n_runs: int, last: int, lane: int, n_wanted: int
) -> tuple[int, int, int]:
    """Return the bits of a ceiling with too few below it, and of one with enough; and how many.

    `last` masks the last run of `estimates`. Counting is one comparison for 64 points, so
    bisection beats a heap. Positive floats are ordered as their bits are. The first trials stay
    close to the query's ceiling, or if it has none, to that of the query before it.
    """
    too_low, enough, step = 0, bits(batch.ceilings[0, lane]), _FIRST_STEP
    has_none = batch.ceilings[0, lane] == math.inf
    trial = bits(batch.ceilings[0, lane - 1]) if has_none and lane else enough - step
    n_below = (n_runs - 1) * WIDTH + count_bits(last)
    while n_below > n_wanted + n_wanted // 8 + 2 and enough - too_low > 1:
        trial = trial if too_low < trial < enough else (too_low + enough) >> 1
        n_trial = count_bits((load(estimates, n_runs - 1) < from_bits(trial)) & last)
        for run in range(n_runs - 1):
            n_trial += count_bits(load(estimates, run) < from_bits(trial))
        if n_trial < n_wanted:
            too_low, trial = trial, trial + step
        else:
            enough, n_below, trial = trial, n_trial, trial - step
        step += step
    return too_low, enough, n_below


@helper
def bits(value: float) -> int:
    return np.int64(np.float32(value).view(np.int32))  # type: ignore[return-value]


@helper
def from_bits(bits: int) -> np.float32:
    return np.int32(bits).view(np.float32)
