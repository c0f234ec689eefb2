"""Combine the neighbors' numbers by a weighted mean, for every k in one pass."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.confirm import OWN, OWN_ROW, SUBSET, Neighbors
from nearkin.neighbors.weigh import (
    Cuts,
    Weighting,
    beyond_nearest,
    cut,
    full_weight,
    new_cuts,
    tied_share,
)


class Outputs(NamedTuple):
    """The numbers to average."""

    means: np.ndarray  # (n_points, n_subsets or 1, n_outputs): over each point's rows that count
    rows: np.ndarray  # (n_points,) int64: each point's first row, which settles `ties: first`
    by_row: np.ndarray  # (n_rows, n_outputs), to take out a row that is left out


def average(
    neighbors: Neighbors,
    requests: np.ndarray,
    outputs: Outputs,
    ks: np.ndarray,
    weighting: Weighting,
) -> np.ndarray:
    """Return the means (n_requests, n_ks, n_outputs). A request with no neighbors gets NaN."""
    means = np.empty((len(requests), len(ks), outputs.means.shape[2]))
    scratch = np.empty((3, int((neighbors.stops - neighbors.starts).max(initial=0))))
    cuts = new_cuts(len(ks))
    _average(neighbors, requests, outputs, ks, weighting, cuts, scratch, means)
    return means


@kernel
def _average(
    neighbors: Neighbors,
    requests: np.ndarray,
    outputs: Outputs,
    ks: np.ndarray,
    weighting: Weighting,
    cuts: Cuts,
    scratch: np.ndarray,
    means: np.ndarray,
) -> None:
    """Overwrite `means`. `scratch` is (3, the most entries of a request).

    Entries at exactly one distance are summed in order of value, so that the order of the
    training rows changes no bit of the mean.
    """
    values, weights, rows = scratch[0], scratch[1], scratch[2]
    for request in range(len(requests)):
        start, stop = neighbors.starts[request], neighbors.stops[request]
        if start == stop:
            for column in range(len(ks)):
                for output in range(means.shape[2]):
                    means[request, column, output] = math.nan
            continue
        cut(neighbors, request, outputs.rows, ks, weighting, cuts)
        for output in range(means.shape[2]):
            _gather(neighbors, requests[request], start, stop, outputs, output, weighting, scratch)
            # Sums are of what each value has above the first, so equal values give just that.
            low, origin = start, values[0]
            total = moment = weight = weight_moment = 0.0
            for column in range(len(ks)):
                for i in range(low, cuts.low[column]):
                    full, beyond = weights[i - start], beyond_nearest(neighbors, start, i)
                    term = full * (values[i - start] - origin)
                    total, moment = total + term, moment + term * beyond
                    weight, weight_moment = weight + full, weight_moment + full * beyond
                low, taper = cuts.low[column], cuts.taper[column]
                above, whole = total - taper * moment, weight - taper * weight_moment
                for i in range(low, cuts.high[column]):
                    lost = taper * beyond_nearest(neighbors, start, i)
                    share = tied_share(cuts, column, int(rows[i - start]))
                    tied = weights[i - start] * (1 - lost) * share
                    above, whole = above + tied * (values[i - start] - origin), whole + tied
                means[request, column, output] = origin + above / whole


@helper
def _gather(
    neighbors: Neighbors,
    request: np.ndarray,
    start: int,
    stop: int,
    outputs: Outputs,
    output: int,
    weighting: Weighting,
    scratch: np.ndarray,
) -> None:
    """Overwrite `scratch` with each entry's value, full weight and first row."""
    subset, first_equal = min(request[SUBSET], outputs.means.shape[1] - 1), start
    for i in range(start, stop):
        point = neighbors.points[i]
        value = outputs.means[point, subset, output]
        if point == request[OWN]:
            value += (value - outputs.by_row[request[OWN_ROW], output]) / neighbors.counts[i]
        scratch[0, i - start] = value
        scratch[1, i - start] = full_weight(neighbors, start, i, weighting)
        scratch[2, i - start] = outputs.rows[point]
        if i + 1 == stop or neighbors.distances[i + 1] > neighbors.distances[i]:
            if i > first_equal:
                _sort(scratch, first_equal - start, i + 1 - start)
            first_equal = i + 1


@helper
def _sort(table: np.ndarray, start: int, stop: int) -> None:
    """Shell-sort some columns of `table` (3, n) by its first row, and then by its second."""
    step = 1
    while 3 * step + 1 < stop - start:
        step = 3 * step + 1
    while step:
        for i in range(start + step, stop):
            at, value, weight, row = i, table[0, i], table[1, i], table[2, i]
            while at - step >= start and (table[0, at - step], table[1, at - step]) > (
                value,
                weight,
            ):
                for part in range(3):
                    table[part, at] = table[part, at - step]
                at -= step
            table[0, at], table[1, at], table[2, at] = value, weight, row
        step //= 3
