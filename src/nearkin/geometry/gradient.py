"""The loss that a learned distance minimizes, and its gradient.

This is neighborhood components analysis (Goldberger and others, 2005) under the Manhattan distance.
A query's neighbors are a softmax of minus the distance, and should share its class, or average to
its number. One step judges up to 64 queries against a window of references.
"""

import math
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

# With these, no single query can pull hard: not one with no neighbor of its class, nor an outlier.
LEAST_SHARE, HUBER = 0.01, 2.0
_BARRED = 1e30
# The rows of Lesson.facts. A row may not learn from its own group, nor from a run of time between
# its FIRST_BARRED and LAST_BARRED.
LABEL, GROUP, RUN, FIRST_BARRED, LAST_BARRED = range(5)


class Lesson(NamedTuple):
    """The rows to learn from, in tiles of 64. A row that only fills the last tile has no group.

    On a number's axis, a row's position is how many pieces lie below it, with a fraction. On the
    other axes it is a code, and two rows differ by the length of the only piece or not at all.
    """

    positions: np.ndarray  # (n_sources, n_tiles * 64) float32
    sources: np.ndarray  # (n_folds, n_axes): the row of `positions` that a fold's queries use
    n_pieces: np.ndarray  # (n_axes,)
    n_numbers: int  # these axes come first
    facts: np.ndarray  # (5, n_tiles * 64) float32
    is_classes: bool
    queries: np.ndarray  # (n_steps, 64): rows of one fold, and then -1
    folds: np.ndarray  # (n_steps,)
    windows: np.ndarray  # (n_steps, n_window_tiles): the tiles of references


class Scratch(NamedTuple):
    """Each array is runs of 64, and the queries come as one more tile after the window's."""

    positions: np.ndarray  # by tile, then axis
    coordinates: np.ndarray  # by tile, then axis
    pairs: np.ndarray  # by query, then tile: distances, and then the loss's slope in each
    slopes: np.ndarray  # by tile: the loss's slope in each row's coordinate on one axis


def new_scratch(lesson: Lesson) -> Scratch:
    n_tiles, n_axes = lesson.windows.shape[1], len(lesson.n_pieces)
    sizes = [(n_tiles + 1) * n_axes, (n_tiles + 1) * n_axes, WIDTH * n_tiles, n_tiles + 1]
    return Scratch(*aligned(*((size, WIDTH) for size in sizes)))


@kernel
def gradient(
    lesson: Lesson, step: int, lengths: np.ndarray, scale: float, scratch: Scratch, out: np.ndarray
) -> float:
    """Overwrite `out` with the slope of a step's mean loss in each of `lengths` (n_axes, n_pieces).

    A class's loss is -log(LEAST_SHARE + its share). A number's is the pseudo-Huber loss of its
    squared error over `scale`. The result is the mean squared error.
    """
    n_queries = 0
    while n_queries < WIDTH and lesson.queries[step, n_queries] >= 0:
        n_queries += 1
    _place(lesson, step, n_queries, lengths, scratch)
    _measure(lesson, step, n_queries, lengths, scratch)
    squares = 0.0
    for query in range(n_queries):
        squares += _judge(lesson, step, query, scale, scratch.pairs)
    for axis in range(len(lengths)):
        _trace_back(lesson, axis, n_queries, scratch, out)
    return squares / n_queries


@helper
def _place(
    lesson: Lesson, step: int, n_queries: int, lengths: np.ndarray, scratch: Scratch
) -> None:
    window, n_axes = lesson.windows[step], len(lengths)
    for axis in range(n_axes):
        positions = lesson.positions[lesson.sources[lesson.folds[step], axis]]
        for query in range(n_queries):
            position = positions[lesson.queries[step, query]]
            scratch.positions[len(window) * n_axes + axis, query] = position
        for tile in range(len(window) + 1):
            at = tile * n_axes + axis
            if tile < len(window):
                store(scratch.positions, at, load(positions, window[tile]))
            place = load(scratch.positions, at)
            coordinate = place if axis >= lesson.n_numbers else filled(0)
            for piece in range(lesson.n_pieces[axis] if axis < lesson.n_numbers else 0):
                coordinate = coordinate + _passed(place, piece) * lengths[axis, piece]
            store(scratch.coordinates, at, coordinate)


@helper
def _measure(
    lesson: Lesson, step: int, n_queries: int, lengths: np.ndarray, scratch: Scratch
) -> None:
    window, n_axes, facts = lesson.windows[step], len(lengths), lesson.facts
    own = scratch.coordinates[len(window) * n_axes :]
    for tile in range(len(window)):
        groups, runs = load(facts[GROUP], window[tile]), load(facts[RUN], window[tile])
        others = scratch.coordinates[tile * n_axes :]
        for query in range(n_queries):
            row = lesson.queries[step, query]
            in_time = max(facts[FIRST_BARRED, row] - runs, runs - facts[LAST_BARRED, row])
            total = (1 - is_positive(in_time * abs(groups - facts[GROUP, row]))) * _BARRED
            for axis in range(np.uint64(lesson.n_numbers)):
                total = total + abs(load(others, axis) - own[axis, query])
            for axis in range(np.uint64(lesson.n_numbers), np.uint64(n_axes)):
                total = (
                    total + min(abs(load(others, axis) - own[axis, query]), 1) * lengths[axis, 0]
                )
            store(scratch.pairs, query * len(window) + tile, total)


@helper
def _judge(lesson: Lesson, step: int, query: int, scale: float, pairs: np.ndarray) -> float:
    """Turn one query's distances into the loss's slopes, and return its squared error."""
    window, labels = lesson.windows[step], lesson.facts[LABEL]
    first, label = query * len(window), labels[lesson.queries[step, query]]
    least = filled(_BARRED)
    for tile in range(len(window)):
        least = min(load(pairs, first + tile), least)
    nearest, total, earned = lane_min(least), filled(0), filled(0)
    for tile in range(len(window)):
        weights = _decay(load(pairs, first + tile) - nearest)
        store(pairs, first + tile, weights)
        total = total + weights
        earned = earned + weights * _worth(load(labels, window[tile]), label, lesson.is_classes)
    whole = lane_sum(total)
    mean = lane_sum(earned) / whole
    if nearest >= _BARRED:
        slope = 0.0
    elif lesson.is_classes:
        slope = -1 / (LEAST_SHARE + mean)
    else:
        slope = 2 * mean / scale / math.sqrt(1 + mean * mean / (scale * HUBER))
    for tile in range(len(window)):
        worth = _worth(load(labels, window[tile]), label, lesson.is_classes)
        store(pairs, first + tile, load(pairs, first + tile) * (mean - worth) * (slope / whole))
    return mean * mean


@helper
def _trace_back(
    lesson: Lesson, axis: int, n_queries: int, scratch: Scratch, out: np.ndarray
) -> None:
    """Overwrite one axis's row of `out`, by the chain rule through each row's coordinate."""
    slopes, coordinates, n_axes = scratch.slopes, scratch.coordinates, len(out)
    n_tiles = len(slopes) - 1
    own = coordinates[n_tiles * n_axes + axis]
    if axis >= lesson.n_numbers:
        total = filled(0)
        for query in range(n_queries):
            for tile in range(n_tiles):
                differs = min(abs(load(coordinates, tile * n_axes + axis) - own[query]), 1)
                total = total + differs * load(scratch.pairs, query * n_tiles + tile)
        out[axis, 0] = lane_sum(total) / n_queries
        return
    for tile in range(n_tiles + 1):
        store(slopes, tile, filled(0))
    for query in range(n_queries):
        total, coordinate = filled(0), filled(own[query])
        for tile in range(n_tiles):
            # Two rows at one coordinate move together, so either sign will do for them.
            apart = load(coordinates, tile * n_axes + axis) - coordinate
            slope = signed_as(load(scratch.pairs, query * n_tiles + tile), apart)
            store(slopes, tile, load(slopes, tile) + slope)
            total = total + slope
        slopes[n_tiles, query] = -lane_sum(total)
    for piece in range(lesson.n_pieces[axis]):
        total = filled(0)
        for tile in range(n_tiles + 1):
            passed = _passed(load(scratch.positions, tile * n_axes + axis), piece)
            total = total + passed * load(slopes, tile)
        out[axis, piece] = lane_sum(total) / n_queries


@helper
def _passed(positions: Lanes, piece: int) -> Lanes:
    """Return how much of a piece lies below each position."""
    return min(max(positions - piece, 0), 1)


@helper
def _worth(labels: Lanes, own: float, is_classes: bool) -> Lanes:
    """Return whether each reference has the query's class, or else how much it is above it."""
    return 1 - min(abs(labels - own), 1) if is_classes else labels - own


@helper
def _decay(distances: Lanes) -> Lanes:
    """Return exp(-distances), as a short series squared six times. It stops short of underflow."""
    x = min(distances, 32) * (1 / 64)
    value = 1 - x * (1 - x * (0.5 - x * (1 / 6)))
    for _ in range(6):
        value = value * value
    return value
