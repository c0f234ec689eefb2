"""A kd-tree whose leaves hold up to 64 points, stored column by column."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.lanes import WIDTH, aligned
from nearkin.neighbors.points import stable_order

# Coordinates are clipped to this, so that a coordinate times a weight is finite in float32.
FAR = 1e15
# Only so many columns, which are the widest, divide the points and bound the nodes.
BOXED = 96
_SAMPLE = 32
# A node this small is cut so as to fill its leaves. A larger one is cut where its data divide.
_PACKED = 8 * WIDTH

# The columns of Tree.nodes. A node holds the points from START up to STOP. Its children are
# LEFT and LEFT + 1, divided on COLUMN; a leaf has LEFT = 0, and its points are in tile TILE.
START, STOP, LEFT, COLUMN, TILE = range(5)


class Tree(NamedTuple):
    nodes: np.ndarray  # (n_nodes, 5) int64
    cuts: np.ndarray  # (n_nodes,) float32: the left child's values lie at or below this
    boxes: np.ndarray  # (n_nodes, n_boxed_columns, 2) float32: the least and greatest values
    tiles: np.ndarray  # (n_leaves, n_columns, 64) float32
    depth: int


def build_tree(
    coordinates: np.ndarray, steps: np.ndarray, parts: np.ndarray
) -> tuple[Tree, np.ndarray]:
    """Return the tree of float32 `coordinates`, and the order that it puts their rows in.

    `steps` is the distance between two categories of each column, and 0 for a number. Rows in
    different `parts` (n_rows,) get different branches.
    """
    n_points, n_columns = coordinates.shape
    most_nodes = n_points // 8 + 2
    nodes = np.zeros((most_nodes, 5), np.int64)
    cuts = np.zeros(most_nodes, np.float32)
    order = stable_order(parts)
    keys, spreads = np.empty(n_points, np.float32), np.empty(min(n_columns, BOXED), np.float32)
    pending = np.zeros((most_nodes, 2), np.int64)
    n_nodes, depth = _divide(coordinates, steps, parts, nodes, cuts, order, keys, spreads, pending)
    [tiles] = aligned(((n_nodes + 1) // 2, n_columns * WIDTH))
    tree = Tree(
        nodes[:n_nodes].copy(),
        cuts[:n_nodes].copy(),
        np.empty((n_nodes, len(spreads), 2), np.float32),
        tiles.reshape(-1, n_columns, WIDTH),
        depth,
    )
    _fill(coordinates, order, tree.nodes, tree.boxes, tree.tiles)
    return tree, order


def order_by_leaf(tree: Tree, coordinates: np.ndarray) -> np.ndarray:
    """Return an order of the rows that puts those in the same part of the tree together."""
    tiles = np.empty(len(coordinates), np.int64)
    _locate(tree.nodes, tree.cuts, coordinates, tiles)
    return stable_order(tiles)


def leaf_members(tree: Tree, counts: np.ndarray) -> np.ndarray:
    """Return masks (n_leaves, n_subsets + 1) of the points in each subset, and then of all."""
    members = np.zeros((len(tree.tiles), counts.shape[1] + 1), np.int64)
    _mark(tree.nodes, counts, members)
    return members


@kernel
def _mark(nodes: np.ndarray, counts: np.ndarray, members: np.ndarray) -> None:
    """Fill `members`, which starts at 0, from `counts` (n_points, n_subsets)."""
    for node in nodes:
        masks = members[node[TILE]]
        for lane in range(0 if node[LEFT] else node[STOP] - node[START]):
            masks[-1] |= 1 << lane
            for subset in range(counts.shape[1]):
                masks[subset] |= (counts[node[START] + lane, subset] > 0) << lane


@kernel
def _locate(nodes: np.ndarray, cuts: np.ndarray, rows: np.ndarray, tiles: np.ndarray) -> None:
    """Overwrite `tiles` (n_rows,) with the leaf that each row falls in."""
    for row in range(len(rows)):
        node = 0
        while nodes[node, LEFT]:
            node = nodes[node, LEFT] + (not rows[row, nodes[node, COLUMN]] < cuts[node])
        tiles[row] = nodes[node, TILE]


@kernel
def _divide(
    coordinates: np.ndarray,
    steps: np.ndarray,
    parts: np.ndarray,
    nodes: np.ndarray,
    cuts: np.ndarray,
    order: np.ndarray,
    keys: np.ndarray,
    spreads: np.ndarray,
    pending: np.ndarray,
) -> tuple[int, int]:
    """Fill `nodes` and `cuts`, permute `order` to match, and return the node count and depth.

    The last three arrays are scratch space. Any division is right, since the boxes are
    measured afterwards: the choices here only make the search faster.
    """
    nodes[0, STOP] = len(order)
    n_nodes, n_tiles, n_pending, depth = 1, 0, 1, 0
    while n_pending:
        n_pending -= 1
        node, level = pending[n_pending, 0], pending[n_pending, 1]
        start, stop = nodes[node, START], nodes[node, STOP]
        depth = level if level > depth else depth
        if stop - start <= WIDTH:
            nodes[node, TILE] = n_tiles
            n_tiles += 1
            continue
        column, middle = 0, start + WIDTH // 2
        # No child is smaller than half a leaf, which bounds the number of nodes.
        if parts[order[middle]] != parts[order[stop - WIDTH // 2]]:
            middle += 1
            while parts[order[middle]] == parts[order[middle - 1]]:
                middle += 1
        else:
            column = _widest(coordinates, steps, order, start, stop, spreads)
            middle, cuts[node] = _cut(coordinates, column, order, start, stop, keys)
        nodes[node, LEFT], nodes[node, COLUMN] = n_nodes, column
        nodes[n_nodes, START], nodes[n_nodes, STOP] = start, middle
        nodes[n_nodes + 1, START], nodes[n_nodes + 1, STOP] = middle, stop
        for child in range(2):
            pending[n_pending, 0], pending[n_pending, 1] = n_nodes + 1 - child, level + 1
            n_pending += 1
        n_nodes += 2
    return n_nodes, depth


@helper
def _widest(
    coordinates: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    spreads: np.ndarray,
) -> int:
    """Return the column in which a sample of pairs of the node's points differ most."""
    half = (stop - start) // 2
    for j in range(len(spreads)):
        spreads[j] = 0
    for pair in range(_SAMPLE):
        first = start + pair * half // _SAMPLE
        a, b = coordinates[order[first]], coordinates[order[first + half]]
        for j in range(len(spreads)):
            difference = abs(a[j] - b[j])
            difference = steps[j] if (steps[j] > 0) & (difference > 0) else difference
            spreads[j] += difference * difference if difference > 0 else np.float32(0)
    widest = 0
    for j in range(len(spreads)):
        if spreads[j] > spreads[widest]:
            widest = j
    return widest


@helper
def _cut(
    coordinates: np.ndarray, column: int, order: np.ndarray, start: int, stop: int, keys: np.ndarray
) -> tuple[int, float]:
    """Partition the node's points on `column`. Return where the right child starts, and its value.

    The mean falls between categories and peels off outliers, where the median would do neither.
    Rows with a missing value go to a child of their own, because it makes a box unbounded.
    """
    total, n_missing = 0.0, 0
    for i in range(start, stop):
        value = coordinates[order[i], column]
        is_missing = math.isnan(value)
        keys[i] = math.inf if is_missing else value
        total += 0.0 if is_missing else value
        n_missing += is_missing
    size = stop - start
    pivot = math.inf if n_missing >= WIDTH // 2 else total / (size - n_missing)
    earliest, latest = start + WIDTH // 2, stop - WIDTH // 2
    if size <= _PACKED:
        n_leaves = (size + WIDTH - 1) // WIDTH
        earliest, latest = stop - (n_leaves - n_leaves // 2) * WIDTH, start + n_leaves // 2 * WIDTH

    # Quickselect, until the cut falls between `earliest` and `latest`. When nothing lies below
    # the pivot, the next pass moves the keys that equal it, among which any cut will do.
    with_equals = False
    while True:
        middle = start
        for i in range(start, stop):
            key, point = keys[i], order[i]
            keys[i], order[i] = keys[middle], order[middle]
            keys[middle], order[middle] = key, point
            middle += (key < pivot) | (with_equals & (key == pivot))
        if middle >= earliest and (with_equals or middle <= latest):
            return (middle if middle <= latest else latest), pivot
        with_equals = middle == start and not with_equals
        if middle < earliest:
            start = middle
        else:
            stop = middle
        if not with_equals:
            pivot = keys[(start + stop) // 2]


@kernel
def _fill(
    coordinates: np.ndarray,
    order: np.ndarray,
    nodes: np.ndarray,
    boxes: np.ndarray,
    tiles: np.ndarray,
) -> None:
    """Overwrite `tiles` with each leaf's points and `boxes` with each node's bounds.

    A row with a missing value may match any value there, so its box spans that whole column.
    """
    for node in range(len(nodes) - 1, -1, -1):
        start, left, tile = nodes[node, START], nodes[node, LEFT], tiles[nodes[node, TILE]]
        size = 0 if left else nodes[node, STOP] - start
        for j in range(len(tile) if size else 0):
            for i in range(size):
                tile[j, i] = coordinates[np.uint64(order[start + i]), j]
        for j in range(boxes.shape[1]):
            low, high = FAR, -FAR
            for i in range(size or 2):
                least = tile[j, i] if size else boxes[left + i, j, 0]
                greatest = tile[j, i] if size else boxes[left + i, j, 1]
                if math.isnan(least):
                    least, greatest = -FAR, FAR
                low = least if least < low else low
                high = greatest if greatest > high else high
            boxes[node, j, 0], boxes[node, j, 1] = low, high
