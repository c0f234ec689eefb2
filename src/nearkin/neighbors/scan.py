"""Scan one leaf for the queries that reach it."""

import numpy as np

from nearkin.neighbors.batch import Batch, Probes
from nearkin.neighbors.compiler import helper
from nearkin.neighbors.estimates import Norm, add_columns
from nearkin.neighbors.lanes import Lanes, count_bits, filled, load, lowest_bit, store

# A leaf is scanned about so many columns at a time, which keeps them in the fastest cache.
_STRIDE = 64
# Over at most 96 columns, x² + t² - 2xt errs in float32 by less than this share of x² + t²: about
# 100 roundings of 2^-24 in the squares, and 100 in a running sum that may reach twice their size.
_CANCELLATION = 2.0**-15


def expanded(norm: Norm, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `Probes.pulls` and `Probes.squares`: with no rows, where they would not help."""
    n_queries, n_columns = targets.shape
    if not (norm.is_euclidean and norm.n_numbers == n_columns >= 12 and n_queries >= 8):
        return targets[:0], targets[:0]
    starts = np.arange(0, max(n_columns - _STRIDE // 2, 1), _STRIDE)
    return -2 * targets * weights, np.add.reduceat(targets * targets, starts, axis=1)


@helper
def scan(
    tile: np.ndarray, in_leaf: int, batch: Batch, probes: Probes, norm: Norm, first: int, lanes: int
) -> tuple[int, int]:
    """Fill `batch.sums`. Return the lanes that may keep a point, and the columns scanned.

    Sums only grow, so a query leaves as soon as all of its 64 have reached its ceiling. The
    widest columns come first, to make that early.
    """
    # A literal 0 would have numba compile the helpers twice.
    start, n_scanned = int(np.int64(0)), 0
    while lanes and start < len(tile):
        stop = start + _STRIDE if start + _STRIDE + _STRIDE // 2 < len(tile) else len(tile)
        n_scanned += count_bits(lanes) * (stop - start)
        if len(probes.pulls) and count_bits(lanes) > 3:
            lanes = _add_products(tile, in_leaf, batch, probes, first, lanes, start, stop)
        else:
            waiting, lanes = lanes, 0
            while waiting:
                lane = lowest_bit(waiting)
                waiting &= waiting - 1
                targets, weights = probes.targets[first + lane], probes.weights[first + lane]
                sums = load(batch.sums, lane) if start else filled(0)
                sums = add_columns(sums, tile, targets, weights, start, stop, norm)
                lanes |= _record(batch, lane, sums, in_leaf)
        start = stop
    return lanes, n_scanned


@helper
def _add_products(
    tile: np.ndarray,
    in_leaf: int,
    batch: Batch,
    probes: Probes,
    first: int,
    waiting: int,
    start: int,
    stop: int,
) -> int:
    """Add squared differences as x² + t² - 2xt, at half the arithmetic, for two queries at a time.

    This cancels digits, so the squares are first shrunk by more than rounding can add. The sums
    can then only understate. Where that proves too little, the retry subtracts instead.
    """
    columns = range(np.uint64(start), np.uint64(stop))
    squares, lanes = filled(0), 0
    for j in columns:
        values = load(tile, j) * probes.weights[first, j]
        squares = squares + values * values
    while waiting:
        one = lowest_bit(waiting)
        waiting &= waiting - 1
        other = lowest_bit(waiting) if waiting else one
        waiting &= waiting - 1
        pulls, other_pulls = probes.pulls[first + one], probes.pulls[first + other]
        terms = (squares + probes.squares[first + one, start // _STRIDE]) * (1 - _CANCELLATION)
        others = (squares + probes.squares[first + other, start // _STRIDE]) * (1 - _CANCELLATION)
        for j in columns:
            values = load(tile, j)
            terms = terms + values * pulls[j]
            others = others + values * other_pulls[j]
        terms, others = max(terms, 0), max(others, 0)
        if start:
            terms, others = terms + load(batch.sums, one), others + load(batch.sums, other)
        lanes |= _record(batch, one, terms, in_leaf) | _record(batch, other, others, in_leaf)
    return lanes


@helper
def _record(batch: Batch, lane: int, sums: Lanes, in_leaf: int) -> int:
    """Store a query's sums, and return its bit if any of them may end below its ceiling."""
    store(batch.sums, lane, sums)
    below = sums < batch.ceilings[0, lane] * batch.ceilings[1, lane]
    return (below & in_leaf != 0) << lane
