"""Propose candidate neighbors, from float32 estimates of their distance.

An estimate is a sum of powers, with no root taken. For each query the search keeps every point
whose estimate is below a ceiling, and lowers the ceiling whenever too many have been kept. So
the candidates come with a promise, which `confirm` relies on: no other point's estimate is
below the final ceiling.

Queries go down the tree 64 at a time, one to a lane. At a leaf the roles turn round: one query
meets the leaf's 64 points.
"""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.distance import Distance
from nearkin.neighbors.lanes import (
    WIDTH,
    Lanes,
    aligned,
    count_bits,
    filled,
    is_positive,
    load,
    lowest_bit,
    store,
)
from nearkin.neighbors.tree import LEFT, START, STOP, TILE, Tree

# A candidate is one int64: its estimate's bits above its point, so that sorting ranks them.
# Each query's list ends with this point, paired with the ceiling.
END = 0xFFFFFFFF
# Estimates stop here rather than overflow, so an infinite ceiling means that nothing was dropped.
_LARGEST = 1e37
_UNUSED = np.iinfo(np.int64).max


class Probes(NamedTuple):
    """Queries as the search sees them."""

    coordinates: np.ndarray  # (n_queries, n_columns) float32, 0 in a gap
    weights: np.ndarray  # (n_queries, n_columns) float32, 0 in a gap
    rounds: np.ndarray  # (n_queries,) int64: the column of `counts` to filter by, or -1


class _Batch(NamedTuple):
    """The state of the 64 queries that are in the tree."""

    targets: np.ndarray  # (n_columns, 64): coordinates, already weighted if they are numbers
    weights: np.ndarray  # (n_columns, 64)
    ceilings: np.ndarray  # (2, 64): the ceilings, and the most columns that a pair can share
    n_kept: np.ndarray  # (64,)
    estimates: np.ndarray  # (64, capacity)
    points: np.ndarray  # (64, capacity)
    visits: np.ndarray  # (stack size, 2): a node to visit, and the lanes that visit it
    bounds: np.ndarray  # (stack size + 1, 64): each lane's bound on that node; then scratch


def quarters_for(p: float) -> int:
    """Return four times the exponent of the norm that estimates the p-norm, or 0 for the maximum.

    A norm with a higher exponent is never larger, so it is a safe estimate. Quarters cost two
    square roots at most, and powers above 8 leave float32's range too easily.
    """
    return math.ceil(4 * p) if p <= 8 else 0


def propose(
    tree: Tree, counts: np.ndarray, probes: Probes, distance: Distance, n_wanted: int
) -> tuple[np.ndarray, int]:
    """Return each query's candidates, nearest first, and how many leaves were scanned.

    There are `n_wanted` or somewhat more, unless ties or the table's size leave fewer.
    """
    n_queries, n_columns = probes.coordinates.shape
    n_slots = n_wanted + n_wanted // 2 + 8
    buffer = (min(n_queries, WIDTH), (n_slots // WIDTH + 2) * WIDTH)
    n_visits = 2 * tree.depth + 3
    batch = _Batch(
        aligned(n_columns, WIDTH),
        aligned(n_columns, WIDTH),
        np.empty((2, WIDTH), np.float32),
        np.empty(WIDTH, np.int64),
        aligned(*buffer),
        np.empty(buffer, np.uint32),
        np.empty((n_visits, 2), np.int64),
        aligned(n_visits + 1, WIDTH),
    )
    found = np.full((n_queries, n_slots), _UNUSED)
    quarters = quarters_for(distance.p)
    n_scans = _search(tree, counts, probes, distance, quarters, n_wanted, batch, found)
    found.sort(axis=1)
    return found, n_scans


@kernel
def _search(
    tree: Tree,
    counts: np.ndarray,
    probes: Probes,
    distance: Distance,
    quarters: int,
    n_wanted: int,
    batch: _Batch,
    found: np.ndarray,
) -> int:
    """Write each query's candidates and ceiling, unsorted, into `found` (n_queries, n_slots).

    A node is skipped only when the estimate to its box is not below the ceiling, and no point
    in a box is nearer than the box.
    """
    nodes, visits, bounds, ceilings = tree.nodes, batch.visits, batch.bounds, batch.ceilings
    n_slots, scratch, n_scans = found.shape[1], len(bounds) - 1, 0
    for first in range(0, len(found), WIDTH):
        size = WIDTH if first + WIDTH < len(found) else len(found) - first
        _start_batch(batch, probes, distance, first, size)
        top = _push(batch, 0, 0, _first_bits(size), filled(0))
        while top:
            top -= 1
            node = visits[top, 0]
            lanes = visits[top, 1] & (load(bounds, top) < load(ceilings, 0))
            if lanes and nodes[node, LEFT]:
                top = _push_children(tree, batch, distance, quarters, top, node, lanes)
                continue
            start = nodes[node, START]
            in_leaf = _first_bits(nodes[node, STOP] - start)
            while lanes:
                lane = lowest_bit(lanes)
                lanes &= lanes - 1
                n_scans += 1
                estimates = _to_points(tree, batch, distance, quarters, nodes[node, TILE], lane)
                hits = (estimates < ceilings[0, lane]) & in_leaf
                if not hits:
                    continue
                store(bounds, scratch, estimates)
                n_kept, round_ = batch.n_kept[lane], probes.rounds[first + lane]
                while hits:
                    hit = lowest_bit(hits)
                    hits &= hits - 1
                    batch.estimates[lane, n_kept] = bounds[scratch, hit]
                    batch.points[lane, n_kept] = start + hit
                    n_kept += round_ < 0 or counts[start + hit, round_] > 0
                if n_kept >= n_slots or (n_kept >= n_wanted and ceilings[0, lane] == math.inf):
                    n_kept = _lower_ceiling(batch, lane, n_kept, n_wanted, n_slots)
                batch.n_kept[lane] = n_kept
        for lane in range(size):
            n_kept = batch.n_kept[lane]
            batch.estimates[lane, n_kept], batch.points[lane, n_kept] = ceilings[0, lane], END
            for i in range(n_kept + 1):
                estimate = _bits(batch.estimates[lane, i])
                found[first + lane, i] = estimate << 32 | batch.points[lane, i]
    return n_scans


@helper
def _start_batch(batch: _Batch, probes: Probes, distance: Distance, first: int, size: int) -> None:
    for lane in range(size):
        n_present = 0
        for j in range(len(batch.targets)):
            value, weight = probes.coordinates[first + lane, j], probes.weights[first + lane, j]
            batch.targets[j, lane] = value if distance.is_category[j] else value * weight
            batch.weights[j, lane] = weight
            n_present += weight > 0
        batch.ceilings[0, lane], batch.ceilings[1, lane] = math.inf, n_present
        batch.n_kept[lane] = 0


@helper
def _push(batch: _Batch, top: int, node: int, lanes: int, bounds: Lanes) -> int:
    batch.visits[top, 0], batch.visits[top, 1] = node, lanes
    store(batch.bounds, top, bounds)
    return top + (lanes != 0)


@helper
def _push_children(
    tree: Tree, batch: _Batch, distance: Distance, quarters: int, top: int, node: int, lanes: int
) -> int:
    """Plan the visits to a node's children, and return the new top of the stack.

    The child that most queries are nearer to comes first. A query that has no ceiling yet
    cannot afford a detour, so it goes its own way until it has one.
    """
    near = tree.nodes[node, LEFT]
    far = near + 1
    to_near = _to_box(tree, batch, distance, quarters, near)
    to_far = _to_box(tree, batch, distance, quarters, far)
    if count_bits(lanes & (to_far < to_near)) > count_bits(lanes & (to_near < to_far)):
        near, far, to_near, to_far = far, near, to_far, to_near
    ceilings = load(batch.ceilings, 0)
    late = lanes & (to_far < to_near) & ~(ceilings < math.inf)
    top = _push(batch, top, near, late, to_near)
    top = _push(batch, top, far, lanes & (to_far < ceilings), to_far)
    return _push(batch, top, near, lanes & ~late, to_near)


@helper
def _to_box(tree: Tree, batch: _Batch, distance: Distance, quarters: int, node: int) -> Lanes:
    """Return the least estimate that any point in the node can have, for each of 64 queries."""
    total = filled(0)
    for j in range(len(batch.targets)):
        low, high = tree.boxes[node, j, 0], tree.boxes[node, j, 1]
        target, weight = load(batch.targets, j), load(batch.weights, j)
        if distance.is_category[j]:
            gap = is_positive(max(low - target, target - high)) * weight
        else:
            gap = max(max(low * weight - target, target - high * weight), 0)
        total = _add(total, gap, quarters)
    total = min(total, _LARGEST)
    return total / load(batch.ceilings, 1) if distance.skip_gaps else total


@helper
def _to_points(
    tree: Tree, batch: _Batch, distance: Distance, quarters: int, tile: int, lane: int
) -> Lanes:
    """Return one query's estimate to each of a leaf's 64 points; NaN where they share no column."""
    n_columns = len(batch.targets)
    total, n_shared = filled(0), filled(0)
    for j in range(n_columns):
        values = load(tree.tiles, tile * n_columns + j)
        target, weight = batch.targets[j, lane], batch.weights[j, lane]
        if distance.is_category[j]:
            gap = is_positive(abs(values - target)) * weight
        else:
            gap = values * weight - target
        if distance.skip_gaps:
            gap = max(abs(gap), 0)
            n_shared = n_shared + is_positive((abs(values) + 1) * weight)
        total = _add(total, gap, quarters)
    total = min(total, _LARGEST)
    return total / n_shared if distance.skip_gaps else total


@helper
def _add(total: Lanes, gap: Lanes, quarters: int) -> Lanes:
    if quarters == 8:
        return total + gap * gap
    gap = abs(gap)
    if quarters == 4:
        return total + gap
    if quarters == 0:
        return max(total, gap)
    if quarters == 12:
        return total + gap * gap * gap
    term = gap
    for _ in range(1, quarters >> 2):
        term = term * gap
    if quarters & 2:
        term = term * math.sqrt(gap)
    if quarters & 1:
        term = term * math.sqrt(math.sqrt(gap))
    return total + term


@helper
def _lower_ceiling(batch: _Batch, lane: int, n_kept: int, n_wanted: int, n_slots: int) -> int:
    """Lower a query's ceiling until about `n_wanted` points lie below it, and drop the others.

    Counting is one comparison for 64 points, so bisection beats a heap. Positive floats are
    ordered as their bits are, which ends the bisection in 31 steps at most.
    """
    first_run = lane * (batch.estimates.shape[1] // WIDTH)
    too_low, ceiling, n_below = 0, _bits(batch.ceilings[0, lane]), n_kept + n_slots
    while n_below > n_wanted + n_wanted // 8 + 2 and ceiling - too_low > 1:
        trial, n_trial = (too_low + ceiling) // 2, 0
        for run in range((n_kept + WIDTH - 1) // WIDTH):
            below = load(batch.estimates, first_run + run) < from_bits(trial)
            n_trial += count_bits(below & _first_bits(n_kept - run * WIDTH))
        if n_trial < n_wanted:
            too_low = trial
        else:
            ceiling, n_below = trial, n_trial
    # More points tie than there is room for. They all go, and the caller asks again for more.
    limit = from_bits(ceiling if n_below < n_slots else too_low)
    batch.ceilings[0, lane] = limit
    n_below = 0
    for i in range(n_kept):
        estimate = batch.estimates[lane, i]
        batch.estimates[lane, n_below] = estimate
        batch.points[lane, n_below] = batch.points[lane, i]
        n_below += estimate < limit
    return n_below


@helper
def _first_bits(n: int) -> int:
    return -1 if n >= WIDTH else (1 << n) - 1


@helper
def _bits(value: float) -> int:
    return np.int64(np.float32(value).view(np.int32))  # type: ignore[return-value]


@helper
def from_bits(bits: int) -> np.float32:
    return np.int32(bits).view(np.float32)
