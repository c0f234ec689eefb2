"""Combine the neighbors' classes by a vote, for every k in one pass."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.confirm import OWN_ROW, SUBSET, Neighbors
from nearkin.neighbors.distance import TOLERANCE
from nearkin.neighbors.weigh import (
    Cuts,
    Weighting,
    beyond_nearest,
    cut,
    full_weight,
    new_cuts,
    tied_share,
)


class Voters(NamedTuple):
    labels: np.ndarray  # (n_points,) int32
    rows: np.ndarray  # (n_points,) int64: each point's first row, which settles `ties: first`
    row_labels: np.ndarray  # (n_rows,) int32, to know the class of a row that is left out
    class_sizes: np.ndarray  # (n_subsets, n_classes) int64: the training rows of each class
    class_weights: np.ndarray  # (n_classes,) float64
    balanced: bool = False  # divide each class's weight by its size


class _Count(NamedTuple):
    """Scratch space, by class. Only the classes listed in `seen` hold anything."""

    seen: np.ndarray
    nearest: np.ndarray  # the distance of the class's nearest voter; infinite if unseen
    settled: np.ndarray  # the full weights of rows nearer than the k-th distance
    moments: np.ndarray  # those weights, each times its distance beyond the nearest row
    votes: np.ndarray


def vote(
    neighbors: Neighbors,
    requests: np.ndarray,
    voters: Voters,
    ks: np.ndarray,
    weighting: Weighting,
    with_shares: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the winners (n_requests, n_ks), and each class's share (n_requests, n_ks, n_classes).

    Class weights move the winner and not the shares, which have no classes unless asked for.
    `ks` must ascend. A request with no neighbors has the winner -1.
    """
    n_classes = voters.class_sizes.shape[1]
    settled, moments, votes = np.zeros((3, n_classes))
    count = _Count(np.empty(n_classes, np.int32), settled + np.inf, settled, moments, votes)
    winners = np.empty((len(requests), len(ks)), np.int32)
    shares = np.zeros((*winners.shape, n_classes * with_shares))
    _vote(neighbors, requests, voters, ks, weighting, new_cuts(len(ks)), count, winners, shares)
    return winners, shares


def shift_vote(
    winners: np.ndarray, shares: np.ndarray, shifts: np.ndarray | float, class_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the winners and the shares of a vote, once `shifts` are added to its shares."""
    winners, shifted = winners.copy(), shares + shifts
    _decide(winners.reshape(-1), shifted.reshape(-1, len(class_weights)), class_weights)
    return winners, shifted


@kernel
def _decide(winners: np.ndarray, shares: np.ndarray, class_weights: np.ndarray) -> None:
    """Clip and renormalize each row of `shares`, and replace each winner that is now beaten."""
    for row in range(len(winners)):
        total = 0.0
        for label in range(shares.shape[1]):
            shares[row, label] = min(max(shares[row, label], 0.0), 1.0)
            total += shares[row, label]
        most = shares[row, winners[row]] * class_weights[winners[row]]
        for label in range(shares.shape[1]):
            votes = shares[row, label] * class_weights[label]
            if votes * (1 - TOLERANCE) > most:
                winners[row], most = label, votes
            shares[row, label] /= total


@kernel
def _vote(
    neighbors: Neighbors,
    requests: np.ndarray,
    voters: Voters,
    ks: np.ndarray,
    weighting: Weighting,
    cuts: Cuts,
    count: _Count,
    winners: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Overwrite `winners`, and fill `shares`, which starts at 0.

    An entry that has left the tie is added to its class's sums once, for all the larger k.
    """
    points, labels = neighbors.points, voters.labels
    is_simple = weighting == (False, False, False) and not (voters.balanced or shares.shape[2])
    for weight in voters.class_weights:
        is_simple &= weight == 1
    for request in range(len(requests)):
        start, stop = neighbors.starts[request], neighbors.stops[request]
        if start == stop or _all_agree(labels, points, start, stop):
            for column in range(len(ks)):
                winners[request, column] = labels[points[start]] if start < stop else -1
                if shares.shape[2] and start < stop:
                    shares[request, column, labels[points[start]]] = 1
            continue
        if is_simple and _none_tie(neighbors, start, stop, ks[-1]):
            _count_heads(labels, points[start:stop], ks, count.votes, winners[request])
            continue
        cut(neighbors, request, voters.rows, ks, weighting, cuts)
        sizes, own_row = voters.class_sizes[requests[request, SUBSET]], requests[request, OWN_ROW]
        own_label = voters.row_labels[own_row] if own_row >= 0 else -1
        low, n_seen = start, 0
        for column in range(len(ks)):
            taper = cuts.taper[column]
            for i in range(low, cuts.high[column]):
                label, beyond = labels[points[i]], beyond_nearest(neighbors, start, i)
                if count.nearest[label] == math.inf:
                    count.nearest[label], count.seen[n_seen] = neighbors.distances[i], label
                    n_seen += 1
                weight = full_weight(neighbors, start, i, weighting)
                if i < cuts.low[column]:
                    count.settled[label] += weight
                    count.moments[label] += weight * beyond
                else:
                    share = tied_share(cuts, column, voters.rows[points[i]])
                    count.votes[label] += weight * (1 - taper * beyond) * share
            low, total = cuts.low[column], 0.0
            if n_seen == 1 and not shares.shape[2]:
                winners[request, column], count.votes[count.seen[0]] = count.seen[0], 0.0
                continue
            for i in range(n_seen):
                label = count.seen[i]
                count.votes[label] += max(count.settled[label] - taper * count.moments[label], 0)
                total += count.votes[label]
            for i in range(n_seen if shares.shape[2] else 0):
                shares[request, column, count.seen[i]] = count.votes[count.seen[i]] / total
            winners[request, column] = _winner(
                count, n_seen, voters, sizes, own_label, weighting.first
            )
        for i in range(n_seen):
            label = count.seen[i]
            count.nearest[label], count.settled[label], count.moments[label] = math.inf, 0.0, 0.0


@helper
def _all_agree(labels: np.ndarray, points: np.ndarray, start: int, stop: int) -> bool:
    for i in range(stop - 1, start, -1):  # noqa: SIM110 (numba has no generator expressions)
        if labels[points[i]] != labels[points[start]]:
            return False
    return True


@helper
def _none_tie(neighbors: Neighbors, start: int, stop: int, k: int) -> bool:
    """Return whether the entries are k single rows, no two of them nearly at one distance."""
    distances, n_apart = neighbors.distances, int(neighbors.counts[start] == 1)
    for i in range(np.uint64(start + 1), np.uint64(stop)):
        is_apart = distances[i - 1] < distances[i] * (1 - 2 * TOLERANCE)
        n_apart += is_apart & (neighbors.counts[i] == 1)
    return n_apart == stop - start == k


@helper
def _count_heads(
    labels: np.ndarray, points: np.ndarray, ks: np.ndarray, votes: np.ndarray, winners: np.ndarray
) -> None:
    """Overwrite `winners` (n_ks,) where each of `points` has one vote. `votes` is left at 0.

    This is the usual case, and needs no branch. A class's first vote counts for a little less
    the later it comes, which gives a vote tie to the class with the nearest voter.
    """
    winner, most, column = -1, 0.0, 0
    for rank in range(len(points)):
        label = np.uint32(labels[np.uint32(points[rank])])
        total = max(votes[label] + 1, 2 - rank * 2.0**-24)
        votes[label] = total
        winner, most = int(label) if total > most else winner, max(total, most)
        winners[column] = winner
        column += ks[column] == rank + 1
    for point in points:
        votes[np.uint32(labels[np.uint32(point)])] = 0


@helper
def _winner(
    count: _Count, n_seen: int, voters: Voters, sizes: np.ndarray, own_label: int, first: bool
) -> int:
    """Return the class that wins, and clear the votes."""
    most, runner_up, winner = 0.0, 0.0, -1
    for i in range(n_seen):
        label = count.seen[i]
        votes = count.votes[label] * voters.class_weights[label]
        if voters.balanced:
            votes /= sizes[label] - (label == own_label)
        count.votes[label] = votes
        lesser = most if votes > most else votes
        runner_up = lesser if lesser > runner_up else runner_up
        winner = label if votes > most else winner
        most = votes if votes > most else most
    enough = most * (1 - TOLERANCE)
    if runner_up >= enough:
        # Classes were seen in order of their nearest voter.
        winner, reach, largest = -1, math.inf, 0
        for i in range(n_seen):
            label = count.seen[i]
            if count.votes[label] < enough or count.nearest[label] > reach:
                continue
            if winner < 0 and not first:
                reach = count.nearest[label] * (1 + TOLERANCE)
            size = 1 if first else sizes[label] - (label == own_label)
            if size > largest or (size == largest and label < winner):
                winner, largest = label, size
    for i in range(n_seen):
        count.votes[count.seen[i]] = 0.0
    return winner
