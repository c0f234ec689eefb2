"""Propose candidate neighbors, from float32 estimates of their distance.

For each query the search keeps every point whose estimate is below a ceiling, and lowers the
ceiling whenever too many have been kept. So the candidates come with a promise, which `confirm`
relies on: no other point's estimate is below the final ceiling.

Queries go down the tree 64 at a time, one to a lane. At a leaf the roles turn round: one query
meets the leaf's 64 points.
"""

import math

import numpy as np

from nearkin.neighbors.batch import Batch, Probes, bits, keep, new_batch, start_batch
from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.estimates import Norm, count_shared, to_box
from nearkin.neighbors.lanes import (
    WIDTH,
    Lanes,
    count_bits,
    filled,
    first_bits,
    load,
    lowest_bit,
    prefetch,
    store,
)
from nearkin.neighbors.packed import Packed
from nearkin.neighbors.scan import scan
from nearkin.neighbors.tree import LEFT, START, TILE, Tree

# A candidate is one int64: its estimate's bits above its point, so that sorting ranks them.
# Each query's list ends with this point, paired with the ceiling.
END = 0xFFFFFFFF
_UNUSED = np.iinfo(np.int64).max


def propose(
    tree: Tree, packed: Packed, members: np.ndarray, probes: Probes, norm: Norm, n_wanted: int
) -> tuple[np.ndarray, int]:
    """Return each query's candidates, nearest first, and how many columns of leaves were scanned.

    `members` is as `leaf_members` gives it. There are `n_wanted` or somewhat more, unless ties or
    the table's size leave fewer.
    """
    n_slots = n_wanted + n_wanted // 2 + 7
    batch = new_batch(probes, n_slots, tree.depth)
    found = np.full((len(probes.targets), n_slots), _UNUSED)
    work = _search(tree, packed, members, probes, norm, n_wanted, batch, found)
    found.sort(axis=1)
    return found, work


@kernel
def _search(
    tree: Tree,
    packed: Packed,
    members: np.ndarray,
    probes: Probes,
    norm: Norm,
    n_wanted: int,
    batch: Batch,
    found: np.ndarray,
) -> int:
    """Write each query's candidates and ceiling, unsorted, into `found` (n_queries, n_slots).

    A node is skipped only when the estimate to its box is not below the ceiling, and no point
    in a box is nearer than the box.
    """
    nodes, ceilings = tree.nodes, batch.ceilings
    n_slots, work = found.shape[1], 0
    for first in range(0, len(found), WIDTH):
        size = WIDTH if first + WIDTH < len(found) else len(found) - first
        start_batch(batch, probes, norm, first, size)
        subset = probes.subsets[first]
        for lane in range(size):
            subset = subset if probes.subsets[first + lane] == subset else -1
        top = _push(batch, 0, 0, first_bits(size), filled(0))
        while top:
            top -= 1
            node = batch.visits[top, 0]
            lanes = batch.visits[top, 1] & (load(batch.bounds, top) < load(ceilings, 0))
            if lanes and nodes[node, LEFT]:
                if not packed.step:  # A packed search reads other tiles, and computes for longer.
                    _fetch_ahead(tree, nodes[node, LEFT])
                    _fetch_ahead(tree, nodes[node, LEFT] + 1)
                top = _push_children(tree, batch, norm, top, node, lanes)
                continue
            start, number = nodes[node, START], nodes[node, TILE]
            tile, in_leaf = tree.tiles[number], members[number, subset]
            lanes = lanes if in_leaf else 0
            lanes, n_scanned = scan(
                tile, packed, number, in_leaf, batch, probes, norm, first, lanes
            )
            work += n_scanned
            while lanes:
                lane = lowest_bit(lanes)
                lanes &= lanes - 1
                if norm.skip_missing:
                    n_shared = count_shared(tile, probes.weights[first + lane])
                    store(batch.sums, lane, load(batch.sums, lane) / n_shared)
                wanted = members[number, probes.subsets[first + lane]]
                keep(batch, lane, wanted, start, n_wanted, n_slots)
        for lane in range(size):
            n_kept = batch.n_kept[lane]
            batch.estimates[lane, n_kept], batch.points[lane, n_kept] = ceilings[0, lane], END
            for i in range(n_kept + 1):
                estimate = bits(batch.estimates[lane, i])
                found[first + lane, i] = estimate << 32 | batch.points[lane, i]
    return work


@helper
def _push(batch: Batch, top: int, node: int, lanes: int, bounds: Lanes) -> int:
    batch.visits[top, 0], batch.visits[top, 1] = node, lanes
    store(batch.bounds, top, bounds)
    return top + (lanes != 0)


@helper
def _push_children(tree: Tree, batch: Batch, norm: Norm, top: int, node: int, lanes: int) -> int:
    """Plan the visits to a node's children, and return the new top of the stack.

    The child that most queries are nearer to comes first. A query that has no ceiling yet
    cannot afford a detour, so it goes its own way until it has one.
    """
    near = tree.nodes[node, LEFT]
    far = near + 1
    to_near = to_box(tree.boxes[near], batch.targets, batch.weights, norm)
    to_far = to_box(tree.boxes[far], batch.targets, batch.weights, norm)
    if norm.skip_missing:
        to_near, to_far = to_near / load(batch.ceilings, 1), to_far / load(batch.ceilings, 1)
    if count_bits(lanes & (to_far < to_near)) > count_bits(lanes & (to_near < to_far)):
        near, far, to_near, to_far = far, near, to_far, to_near
    ceilings = load(batch.ceilings, 0)
    late = lanes & (to_far < to_near) & ~(ceilings < math.inf)
    top = _push(batch, top, near, late, to_near)
    top = _push(batch, top, far, lanes & (to_far < ceilings), to_far)
    return _push(batch, top, near, lanes & ~late, to_near)


@helper
def _fetch_ahead(tree: Tree, node: int) -> None:
    """Start to load what a visit would read first, since a large tree does not fit in the cache."""
    left = tree.nodes[node, LEFT]
    if left:
        for line in range(3):
            prefetch(tree.nodes[left], line)
            prefetch(tree.boxes[left], line)
    else:
        for line in range(8):
            prefetch(tree.tiles[tree.nodes[node, TILE]], line)
