"""Scan one leaf for the queries that reach it."""

import numpy as np

from nearkin.neighbors.batch import Batch, Probes
from nearkin.neighbors.compiler import helper
from nearkin.neighbors.estimates import Norm, add_columns
from nearkin.neighbors.lanes import (
    Lanes,
    add_products,
    count_bits,
    filled,
    from_whole,
    load,
    lowest_bit,
    store,
)
from nearkin.neighbors.packed import STRIDE, Packed

# In float32, x² + t² - 2xt errs by less than this share of x² + t², given exact terms.
_CANCELLATION = 2.0**-21


@helper
def scan(
    tile: np.ndarray,
    packed: Packed,
    number: int,
    in_leaf: int,
    batch: Batch,
    probes: Probes,
    norm: Norm,
    first: int,
    lanes: int,
) -> tuple[int, int]:
    """Fill `batch.sums`. Return the lanes that may keep a point, and the columns scanned.

    Sums only grow, so a query leaves as soon as all of its 64 have reached its ceiling. The
    widest columns come first, to make that early. If the tiles are packed, this is tile `number`.
    """
    # A literal 0 would have numba compile the helpers twice.
    start, n_scanned = int(np.int64(0)), 0
    stride = STRIDE if packed.step else STRIDE // 2  # Floats take twice the room.
    while lanes and start < len(tile):
        stop = start + stride if start + stride + stride // 2 < len(tile) else len(tile)
        n_scanned += count_bits(lanes) * (stop - start)
        if packed.step:
            lanes = _multiply(
                packed, number, in_leaf, batch, probes.packed, first, lanes, start, stop
            )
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
def _multiply(
    tiles: Packed,
    number: int,
    in_leaf: int,
    batch: Batch,
    queries: Packed,
    first: int,
    waiting: int,
    start: int,
    stop: int,
) -> int:
    """Add squared differences as x² + t² - 2xt in whole numbers.

    Where the rounding to whole numbers proves too little, the retry subtracts floats instead.
    """
    tile, stride, lanes = tiles.pairs[number], start // STRIDE, 0
    squares, area = load(tiles.squares[number], stride), np.float32(tiles.step**2)
    shared = (batch, queries, first, stride, squares, area, in_leaf)
    pairs = range(np.uint64(start // 2), np.uint64((stop + 1) // 2))
    # Four queries can share each load, but that pays only while their sums stay in registers.
    while batch.has_room_for_four and count_bits(waiting) >= 4:
        a, waiting = lowest_bit(waiting), waiting & waiting - 1
        b, waiting = lowest_bit(waiting), waiting & waiting - 1
        c, waiting = lowest_bit(waiting), waiting & waiting - 1
        d, waiting = lowest_bit(waiting), waiting & waiting - 1
        of_a, of_b = queries.pairs[first + a], queries.pairs[first + b]
        of_c, of_d = queries.pairs[first + c], queries.pairs[first + d]
        by_a = by_b = by_c = by_d = filled(0)
        for j in pairs:
            values = load(tile, j)
            by_a = add_products(by_a, values, of_a[j, 0])
            by_b = add_products(by_b, values, of_b[j, 0])
            by_c = add_products(by_c, values, of_c[j, 0])
            by_d = add_products(by_d, values, of_d[j, 0])
        lanes |= _finish(a, by_a, *shared) | _finish(b, by_b, *shared)
        lanes |= _finish(c, by_c, *shared) | _finish(d, by_d, *shared)
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & waiting - 1
        own, products = queries.pairs[first + lane], filled(0)
        for j in pairs:
            products = add_products(products, load(tile, j), own[j, 0])
        lanes |= _finish(lane, products, *shared)
    return lanes


@helper
def _finish(
    lane: int,
    products: Lanes,
    batch: Batch,
    queries: Packed,
    first: int,
    stride: int,
    squares: Lanes,
    area: np.float32,
    in_leaf: int,
) -> int:
    """The squares are first shrunk by more than float32 can add, so the sum only understates."""
    both = (squares + queries.squares[first + lane, stride, 0]) * (1 - _CANCELLATION)
    sums = max(both - 2 * from_whole(products), 0) * area
    return _record(batch, lane, sums + load(batch.sums, lane) if stride else sums, in_leaf)


@helper
def _record(batch: Batch, lane: int, sums: Lanes, in_leaf: int) -> int:
    """Store a query's sums, and return its bit if any of them may end below its ceiling."""
    store(batch.sums, lane, sums)
    below = sums < batch.ceilings[0, lane] * batch.ceilings[1, lane]
    return (below & in_leaf != 0) << lane
