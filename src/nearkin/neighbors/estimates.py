"""Estimate distances in float32, 64 at a time. An estimate is a sum of powers, with no root."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper
from nearkin.neighbors.lanes import Lanes, filled, is_positive, load

# Estimates stop here rather than overflow, so that every point is below an infinite ceiling.
LARGEST = 1e37
_MAXIMUM, _MANHATTAN, _EUCLIDEAN, _CUBIC = 0, 4, 8, 12


class Norm(NamedTuple):
    quarters: int  # four times the exponent, or 0 for the largest difference
    n_numbers: int  # the columns from this one on are categories
    skip_missing: bool

    @classmethod
    def below(cls, p: float, n_numbers: int, skip_missing: bool) -> Norm:
        """Return a norm that never exceeds the p-norm: one with the same exponent, or higher.

        Quarters cost two square roots at most. Powers above 8 leave float32's range too easily.
        """
        return cls(math.ceil(4 * p) if p <= 8 else _MAXIMUM, n_numbers, skip_missing)

    @property
    def is_euclidean(self) -> bool:
        return self.quarters == _EUCLIDEAN and not self.skip_missing

    @property
    def exponent(self) -> float:
        return self.quarters / 4 or 1.0


@helper
def to_box(box: np.ndarray, targets: np.ndarray, weights: np.ndarray, norm: Norm) -> Lanes:
    """Return the least sum that a point in `box` (n_columns, 2) can have, for each of 64 queries.

    `targets` and `weights` are (n_columns, 64). In a deep tree this takes as long as the leaves
    do, so here too the usual norms each get a loop with no branch in it.
    """
    total, last = filled(0), np.uint64(len(box))
    middle = np.uint64(len(box) if len(box) < norm.n_numbers else norm.n_numbers)
    if norm.quarters == _EUCLIDEAN:
        for j in range(middle):
            difference = _to_span(box, targets, weights, j)
            total = total + difference * difference
    elif norm.quarters == _MANHATTAN:
        for j in range(middle):
            total = total + _to_span(box, targets, weights, j)
    else:
        for j in range(middle):
            total = _add(total, _to_span(box, targets, weights, j), norm.quarters)
    for j in range(middle, last):
        target = load(targets, j)
        is_outside = is_positive(max(box[j, 0] - target, target - box[j, 1]))
        total = _add(total, is_outside * load(weights, j), norm.quarters)
    return min(total, LARGEST)


@helper
def add_columns(
    total: Lanes,
    tile: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    norm: Norm,
) -> Lanes:
    """Add some columns' terms to one query's sums for the 64 points of `tile` (n_columns, 64).

    `targets` and `weights` are (n_columns,). Most of a search's time goes here, so the
    usual norms each get a loop with no branch in it.
    """
    first, last = np.uint64(start), np.uint64(stop)  # Unsigned, to spare a test for negatives.
    middle = np.uint64(stop if stop < norm.n_numbers else norm.n_numbers)
    if norm.skip_missing:
        for j in range(first, middle):
            difference = max(abs(load(tile, j) * weights[j] - targets[j]), 0)
            total = total + difference * difference
    elif norm.quarters == _EUCLIDEAN:
        for j in range(first, middle):
            difference = load(tile, j) * weights[j] - targets[j]
            total = total + difference * difference
    elif norm.quarters == _MANHATTAN:
        for j in range(first, middle):
            total = total + abs(load(tile, j) * weights[j] - targets[j])
    elif norm.quarters == _CUBIC:
        for j in range(first, middle):
            difference = load(tile, j) * weights[j] - targets[j]
            total = total + difference * difference * abs(difference)
    else:
        for j in range(first, middle):
            total = _add(total, abs(load(tile, j) * weights[j] - targets[j]), norm.quarters)
    for j in range(first if first > middle else middle, last):
        total = _add(
            total, is_positive(abs(load(tile, j) - targets[j])) * weights[j], norm.quarters
        )
    return min(total, LARGEST)


@helper
def count_shared(tile: np.ndarray, weights: np.ndarray) -> Lanes:
    """Return how many columns one query shares with each of a tile's 64 points."""
    n_shared = filled(0)
    for j in range(len(weights)):
        if weights[j] > 0:
            n_shared = n_shared + is_positive(abs(load(tile, j)) + 1)
    return n_shared


@helper
def _to_span(box: np.ndarray, targets: np.ndarray, weights: np.ndarray, j: int) -> Lanes:
    """Return how far outside the box each query lies, in one column of numbers."""
    target, weight = load(targets, j), load(weights, j)
    return max(max(box[j, 0] * weight - target, target - box[j, 1] * weight), 0)


@helper
def _add(total: Lanes, difference: Lanes, quarters: int) -> Lanes:
    """Add the term of a difference that is not negative."""
    if quarters == _EUCLIDEAN:
        return total + difference * difference
    if quarters == _MANHATTAN:
        return total + difference
    if quarters == _MAXIMUM:
        return max(total, difference)
    term = difference
    for _ in range(1, quarters >> 2):
        term = term * difference
    if quarters & 2:
        term = term * math.sqrt(difference)
    if quarters & 1:
        term = term * math.sqrt(math.sqrt(difference))
    return total + term
