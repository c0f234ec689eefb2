"""The loss that a learned distance minimizes, and its gradient.

This is neighborhood components analysis (Goldberger and others, 2005) under the Manhattan distance.
A query's neighbors are a softmax of minus the distance, and should share its class, or average to
its number. One step scores up to 64 queries against a window of references.
"""

from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.lanes import (
    WIDTH,
    Lanes,
    aligned,
    filled,
    is_positive,
    lane_min,
    lane_sum,
    load,
    signed_as,
    store,
)

# It keeps the loss finite for a query with no neighbor of its class.
_LEAST_PROBABILITY = 0.01
_EXCLUDED = 1e30  # the distance to a reference that a query may not learn from


class Rows(NamedTuple):
    """Each (n_tiles * 64,) float32. A query learns from no row of its group or excluded periods."""

    labels: np.ndarray
    groups: np.ndarray  # NaN in a row that only fills the last tile, which excludes it too
    periods: np.ndarray
    first_excluded: np.ndarray
    last_excluded: np.ndarray


class Batches(NamedTuple):
    """The rows to learn from, in tiles of 64, and each step's training batch of them.

    On a number's axis, a row's position is how many pieces lie below it, with a fraction. On the
    other axes it is a code, and two rows differ by the length of the only piece or not at all.
    """

    positions: np.ndarray  # (n_sources, n_tiles * 64) float32
    sources: np.ndarray  # (n_folds, n_axes): the row of `positions` that a fold's queries use
    n_pieces: np.ndarray  # (n_axes,)
    n_numbers: int  # these axes come first
    rows: Rows
    is_classes: bool
    queries: np.ndarray  # (n_steps, 64): rows of one fold, and then -1
    folds: np.ndarray  # (n_steps,)
    windows: np.ndarray  # (n_steps, n_window_tiles): the tiles of references


class Scratch(NamedTuple):
    """Each array is runs of 64, and the queries come as one more tile after the window's."""

    positions: np.ndarray  # by tile, then axis
    coordinates: np.ndarray  # by tile, then axis
    pairs: np.ndarray  # by query, then tile: distances, and then the loss's gradient in each
    gradients: np.ndarray  # by tile: the loss's gradient in each row's coordinate on one axis


def new_scratch(batches: Batches) -> Scratch:
    n_tiles, n_axes = batches.windows.shape[1], len(batches.n_pieces)
    sizes = [(n_tiles + 1) * n_axes, (n_tiles + 1) * n_axes, WIDTH * n_tiles, n_tiles + 1]
    return Scratch(*aligned(*((size, WIDTH) for size in sizes)))


@kernel
def gradient(
    batches: Batches,
    step: int,
    lengths: np.ndarray,
    variance: float,
    scratch: Scratch,
    out: np.ndarray,
) -> float:
    """Overwrite `out` with the gradient of a batch's mean loss in `lengths` (n_axes, n_pieces).

    A class's loss is -log(_LEAST_PROBABILITY + its probability), and a number's is its squared
    error over `variance`. For numbers, the result is the mean squared error.
    """
    n_queries = 0
    while n_queries < WIDTH and batches.queries[step, n_queries] >= 0:
        n_queries += 1
    _place(batches, step, n_queries, lengths, scratch)
    _measure(batches, step, n_queries, lengths, scratch)
    squares = 0.0
    for query in range(n_queries):
        squares += _pair_gradients(batches, step, query, variance, scratch.pairs)
    for axis in range(len(lengths)):
        _backpropagate(batches, axis, n_queries, scratch, out)
    return squares / n_queries


@helper
def _place(
    batches: Batches, step: int, n_queries: int, lengths: np.ndarray, scratch: Scratch
) -> None:
    """Overwrite the positions and coordinates of the batch's rows."""
    window, n_axes = batches.windows[step], len(lengths)
    for axis in range(n_axes):
        positions = batches.positions[batches.sources[batches.folds[step], axis]]
        for query in range(n_queries):
            position = positions[batches.queries[step, query]]
            scratch.positions[len(window) * n_axes + axis, query] = position
        for tile in range(len(window) + 1):
            at = tile * n_axes + axis
            if tile < len(window):
                store(scratch.positions, at, load(positions, window[tile]))
            place = load(scratch.positions, at)
            coordinate = place
            if axis < batches.n_numbers:
                coordinate = filled(0)
                for piece in range(batches.n_pieces[axis]):
                    coordinate = coordinate + _passed(place, piece) * lengths[axis, piece]
            store(scratch.coordinates, at, coordinate)


@helper
def _measure(
    batches: Batches, step: int, n_queries: int, lengths: np.ndarray, scratch: Scratch
) -> None:
    """Overwrite `scratch.pairs` with the distances."""
    window, n_axes, rows = batches.windows[step], len(lengths), batches.rows
    own = scratch.coordinates[len(window) * n_axes :]
    for tile in range(len(window)):
        groups, periods = load(rows.groups, window[tile]), load(rows.periods, window[tile])
        others = scratch.coordinates[tile * n_axes :]
        for query in range(n_queries):
            row = batches.queries[step, query]
            # Lanes cannot branch, so the exclusions are masks of 0 and 1.
            outside = max(rows.first_excluded[row] - periods, periods - rows.last_excluded[row])
            allowed = is_positive(outside * abs(groups - rows.groups[row]))
            total = (1 - allowed) * _EXCLUDED
            for axis in range(np.uint64(batches.n_numbers)):
                total = total + abs(load(others, axis) - own[axis, query])
            for axis in range(np.uint64(batches.n_numbers), np.uint64(n_axes)):
                differs = min(abs(load(others, axis) - own[axis, query]), 1)
                total = total + differs * lengths[axis, 0]
            store(scratch.pairs, query * len(window) + tile, total)


@helper
def _pair_gradients(
    batches: Batches, step: int, query: int, variance: float, pairs: np.ndarray
) -> float:
    """Turn one query's distances into the loss's gradients, and return its squared error."""
    window, labels = batches.windows[step], batches.rows.labels
    first, label = query * len(window), labels[batches.queries[step, query]]
    least = filled(_EXCLUDED)
    for tile in range(len(window)):
        least = min(load(pairs, first + tile), least)
    nearest, total, weighted = lane_min(least), filled(0), filled(0)
    for tile in range(len(window)):
        weights = _exp_minus(load(pairs, first + tile) - nearest)
        store(pairs, first + tile, weights)
        total = total + weights
        weighted = weighted + weights * _outcomes(
            load(labels, window[tile]), label, batches.is_classes
        )
    whole = lane_sum(total)
    mean = lane_sum(weighted) / whole
    if nearest >= _EXCLUDED:
        derivative = 0.0
    elif batches.is_classes:
        derivative = -1 / (_LEAST_PROBABILITY + mean)
    else:
        derivative = 2 * mean / variance
    for tile in range(len(window)):
        outcomes = _outcomes(load(labels, window[tile]), label, batches.is_classes)
        weights = load(pairs, first + tile)
        store(pairs, first + tile, weights * (mean - outcomes) * (derivative / whole))
    return mean * mean


@helper
def _backpropagate(
    batches: Batches, axis: int, n_queries: int, scratch: Scratch, out: np.ndarray
) -> None:
    """Overwrite one axis's row of `out`, by the chain rule through each row's coordinate."""
    gradients, coordinates, n_axes = scratch.gradients, scratch.coordinates, len(out)
    n_tiles = len(gradients) - 1
    own = coordinates[n_tiles * n_axes + axis]
    if axis >= batches.n_numbers:
        total = filled(0)
        for query in range(n_queries):
            for tile in range(n_tiles):
                differs = min(abs(load(coordinates, tile * n_axes + axis) - own[query]), 1)
                total = total + differs * load(scratch.pairs, query * n_tiles + tile)
        out[axis, 0] = lane_sum(total) / n_queries
        return
    for tile in range(n_tiles + 1):
        store(gradients, tile, filled(0))
    for query in range(n_queries):
        total, coordinate = filled(0), filled(own[query])
        for tile in range(n_tiles):
            # Two rows at one coordinate move together, so either sign will do for them.
            apart = load(coordinates, tile * n_axes + axis) - coordinate
            signed = signed_as(load(scratch.pairs, query * n_tiles + tile), apart)
            store(gradients, tile, load(gradients, tile) + signed)
            total = total + signed
        gradients[n_tiles, query] = -lane_sum(total)
    for piece in range(batches.n_pieces[axis]):
        total = filled(0)
        for tile in range(n_tiles + 1):
            passed = _passed(load(scratch.positions, tile * n_axes + axis), piece)
            total = total + passed * load(gradients, tile)
        out[axis, piece] = lane_sum(total) / n_queries


@helper
def _passed(positions: Lanes, piece: int) -> Lanes:
    """Return how much of a piece lies below each position."""
    return min(max(positions - piece, 0), 1)


@helper
def _outcomes(labels: Lanes, own: float, is_classes: bool) -> Lanes:
    """Return whether each reference has the query's class, or else how much it is above it."""
    return 1 - min(abs(labels - own), 1) if is_classes else labels - own


@helper
def _exp_minus(distances: Lanes) -> Lanes:
    """Return exp(-distances), as a short series squared six times. It stops short of underflow."""
    x = min(distances, 32) * (1 / 64)
    value = 1 - x * (1 - x * (0.5 - x * (1 / 6)))
    for _ in range(6):
        value = value * value
    return value
