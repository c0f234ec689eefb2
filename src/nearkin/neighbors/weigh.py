"""How much each neighbor counts, at every k. `vote` and `average` combine what this weighs."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.confirm import Neighbors
from nearkin.neighbors.distance import TOLERANCE
from nearkin.params.choices import WEIGHTINGS


class Weighting(NamedTuple):
    """A row at distance d weighs 1, times 1/d if `inverse`, times 1 - d/h if `tapered`.

    h, the horizon, is the distance of the nearest row that has no vote. Weights are kept relative
    to the nearest row's, which loses no digits however far a query lies from every row.
    """

    inverse: bool = False
    tapered: bool = False
    first: bool = False  # ties: first

    @classmethod
    def named(cls, weights: str, ties: str = "shared") -> Weighting:
        return cls(**WEIGHTINGS[weights], first=ties == "first")


class Cuts(NamedTuple):
    """Where one request's entries are cut off at each k. Each array is (n_ks,).

    Entries before `low` are nearer than the k-th distance and count in full. Those from there up
    to `high` are tied with it, and share what remains.
    """

    low: np.ndarray
    high: np.ndarray
    share: np.ndarray  # of a tied entry's weight
    last_row: np.ndarray  # under `ties: first`, later rows than this get nothing
    taper: np.ndarray  # the weight lost for each unit of distance beyond the nearest entry


def new_cuts(n_ks: int) -> Cuts:
    low, high, last_row = np.empty((3, n_ks), np.int64)
    share, taper = np.empty((2, n_ks))
    return Cuts(low, high, share, last_row, taper)


def entry_weights(
    neighbors: Neighbors, rows: np.ndarray, k: int, weighting: Weighting
) -> np.ndarray:
    """Return each entry's share of its request's weight. `rows` is each point's first row."""
    weights = np.zeros(len(neighbors.points))
    _weigh(neighbors, rows, np.array([k]), weighting, new_cuts(1), weights)
    owners = neighbors.owners()
    return weights / np.bincount(owners, weights)[owners]


@kernel
def _weigh(
    neighbors: Neighbors,
    rows: np.ndarray,
    ks: np.ndarray,
    weighting: Weighting,
    cuts: Cuts,
    weights: np.ndarray,
) -> None:
    """Overwrite `weights` (n_entries,) with the weights at the only k."""
    for request in range(len(neighbors.starts)):
        cut(neighbors, request, rows, ks, weighting, cuts)
        start = neighbors.starts[request]
        for i in range(start, cuts.high[0]):
            lost = cuts.taper[0] * beyond_nearest(neighbors, start, i)
            share = 1.0 if i < cuts.low[0] else tied_share(cuts, 0, rows[neighbors.points[i]])
            weights[i] = full_weight(neighbors, start, i, weighting) * (1 - lost) * share


@helper
def cut(
    neighbors: Neighbors,
    request: int,
    rows: np.ndarray,
    ks: np.ndarray,
    weighting: Weighting,
    cuts: Cuts,
) -> None:
    """Overwrite `cuts` for a request that has entries. `ks` ascend, so the cuts only move on."""
    distances, counts = neighbors.distances, neighbors.counts
    start, stop = neighbors.starts[request], neighbors.stops[request]
    kth, low, high = start - 1, start, start
    n_to_kth = n_nearer = n_reached = 0
    for column in range(len(ks)):
        k = ks[column]
        while n_to_kth < k and kth + 1 < stop:
            kth += 1
            n_to_kth += counts[kth]
        while high < stop and distances[high] <= distances[kth] * (1 + TOLERANCE):
            n_reached += counts[high]
            high += 1
        while distances[low] < distances[kth] * (1 - TOLERANCE):
            n_nearer += counts[low]
            low += 1
        n_open, n_tied = k - n_nearer, n_reached - n_nearer
        share, last_row, taper = 1.0, 1 << 31, 0.0
        if n_open < n_tied and weighting.first:
            last_row = _nth_row(rows, neighbors.points, low, high, n_open)
        elif n_open < n_tied:
            share = n_open / n_tied
        if weighting.tapered:
            horizon = distances[high] if high < stop else neighbors.horizons[request]
            if n_open < n_tied and weighting.first:
                # A tied row has no vote, so the tie is the horizon, unless nothing is nearer.
                horizon, share = (distances[low], 0.0) if low > start else (math.inf, 1.0)
            taper = min(1 / (horizon - distances[start]), 1e300)
        cuts.low[column], cuts.high[column], cuts.last_row[column] = low, high, last_row
        cuts.share[column], cuts.taper[column] = share, taper


@helper
def full_weight(neighbors: Neighbors, start: int, i: int, weighting: Weighting) -> float:
    """Return an entry's weight before any taper or tie. An exact match leaves others no 1/d."""
    if weighting.inverse and neighbors.distances[i] > 0:
        return neighbors.counts[i] * (neighbors.distances[start] / neighbors.distances[i])
    return float(neighbors.counts[i])


@helper
def beyond_nearest(neighbors: Neighbors, start: int, i: int) -> float:
    return neighbors.distances[i] - neighbors.distances[start]


@helper
def tied_share(cuts: Cuts, column: int, row: int) -> float:
    return cuts.share[column] if row <= cuts.last_row[column] else 0.0


@helper
def _nth_row(rows: np.ndarray, points: np.ndarray, start: int, stop: int, n: int) -> int:
    """Return the n-th earliest row among the entries from `start` up to `stop`, by bisection."""
    too_early, late_enough = -1, 1 << 31
    while late_enough - too_early > 1:
        trial, n_earlier = (too_early + late_enough) // 2, 0
        for i in range(start, stop):
            n_earlier += rows[points[i]] <= trial
        if n_earlier == n:
            return trial
        if n_earlier < n:
            too_early = trial
        else:
            late_enough = trial
    return late_enough
