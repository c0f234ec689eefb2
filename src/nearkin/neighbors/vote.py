"""Count the neighbors' votes, for every k in one pass."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, kernel
from nearkin.neighbors.confirm import OWN_LABEL, ROUND, Neighbors
from nearkin.neighbors.distance import TOLERANCE


class Rules(NamedTuple):
    by_distance: bool = False  # weights: distance
    balanced: bool = False  # class_weight: balanced
    first: bool = False  # ties: first

    @classmethod
    def named(cls, weights: str, class_weight: str | None, ties: str) -> "Rules":
        return cls(weights == "distance", class_weight == "balanced", ties == "first")


class Voters(NamedTuple):
    labels: np.ndarray  # (n_points,) int32
    rows: np.ndarray  # (n_points,) int64: each point's first row, which settles `ties: first`
    class_sizes: np.ndarray  # (n_rounds, n_classes) int64: the training rows of each class
    class_weights: np.ndarray  # (n_classes,) float64


class _Tally(NamedTuple):
    """Scratch space, by class. Only the classes listed in `seen` hold anything."""

    seen: np.ndarray
    nearest: np.ndarray  # the distance of the class's nearest voter; infinite if unseen
    settled: np.ndarray  # the votes of rows nearer than the k-th distance
    votes: np.ndarray


def vote(
    neighbors: Neighbors, requests: np.ndarray, voters: Voters, ks: np.ndarray, rules: Rules
) -> tuple[np.ndarray, np.ndarray]:
    """Return each request's winner at each k, and, if there is one k, each neighbor's vote.

    `ks` must ascend. A request with no neighbors has the winner -1.
    """
    n_classes = voters.class_sizes.shape[1]
    tally = _Tally(
        np.empty(n_classes, np.int32),
        np.full(n_classes, np.inf),
        np.zeros(n_classes),
        np.zeros(n_classes),
    )
    winners = np.empty((len(requests), len(ks)), np.int32)
    cast = np.zeros(len(neighbors.points))
    _vote(neighbors, requests, voters, ks, rules, tally, winners, cast)
    return winners, cast


@kernel
def _vote(
    neighbors: Neighbors,
    requests: np.ndarray,
    voters: Voters,
    ks: np.ndarray,
    rules: Rules,
    tally: _Tally,
    winners: np.ndarray,
    cast: np.ndarray,
) -> None:
    """Overwrite `winners` (n_requests, n_ks) and `cast` (n_entries,).

    At each k, the entries before `low` are nearer than the k-th distance and vote in full. Those
    from `low` up to `high` are tied with it, and share the votes that remain. Both only move on.
    """
    points, distances, counts = neighbors.points, neighbors.distances, neighbors.counts
    for request in range(len(requests)):
        start, stop = neighbors.starts[request], neighbors.stops[request]
        if start == stop or (len(ks) > 1 and _all_agree(voters.labels, points, start, stop)):
            for column in range(len(ks)):
                winners[request, column] = voters.labels[points[start]] if start < stop else -1
            continue
        sizes = voters.class_sizes[requests[request, ROUND]]
        own_label = requests[request, OWN_LABEL]
        kth, low, high = start - 1, start, start
        n_to_kth = n_nearer = n_reached = n_seen = 0
        for column in range(len(ks)):
            k = ks[column]
            while n_to_kth < k and kth + 1 < stop:
                kth += 1
                n_to_kth += counts[kth]
            while high < stop and distances[high] <= distances[kth] * (1 + TOLERANCE):
                label = voters.labels[points[high]]
                if tally.nearest[label] == math.inf:
                    tally.nearest[label], tally.seen[n_seen] = distances[high], label
                    n_seen += 1
                n_reached += counts[high]
                high += 1
            if n_seen == 1 and column + 1 < len(ks):
                winners[request, column] = tally.seen[0]
                continue

            # Entries that have left the tie are settled, and then the tied ones take their share.
            first_tied = low
            while distances[first_tied] < distances[kth] * (1 - TOLERANCE):
                n_nearer += counts[first_tied]
                first_tied += 1
            n_open, n_tied = k - n_nearer, n_reached - n_nearer
            share, last_row = 1.0, math.inf
            if n_open < n_tied and rules.first:
                last_row = _nth_row(voters.rows, points, first_tied, high, n_open)
            elif n_open < n_tied:
                share = n_open / n_tied
            for i in range(low, high):
                label = voters.labels[points[i]]
                weight = counts[i] * voters.class_weights[label]
                if rules.by_distance and distances[i] > 0:
                    # Relative to the nearest, so an exact match leaves the others nothing.
                    weight *= distances[start] / distances[i]
                if rules.balanced:
                    weight /= sizes[label] - (label == own_label)
                if i < first_tied:
                    tally.settled[label] += weight
                else:
                    weight *= share * (voters.rows[points[i]] <= last_row)
                    tally.votes[label] += weight
                cast[i] = weight
            low = first_tied
            winners[request, column] = _winner(tally, n_seen, sizes, own_label, rules.first)
        for i in range(n_seen):
            tally.nearest[tally.seen[i]], tally.settled[tally.seen[i]] = math.inf, 0.0


@helper
def _all_agree(labels: np.ndarray, points: np.ndarray, start: int, stop: int) -> bool:
    for i in range(stop - 1, start, -1):  # noqa: SIM110 (numba has no generator expressions)
        if labels[points[i]] != labels[points[start]]:
            return False
    return True


@helper
def _nth_row(rows: np.ndarray, points: np.ndarray, start: int, stop: int, n: int) -> float:
    """Return the n-th earliest row among the entries from `start` up to `stop`, by bisection."""
    too_early, late_enough = -1, 1 << 31
    while late_enough - too_early > 1:
        trial, n_earlier = (too_early + late_enough) // 2, 0
        for i in range(start, stop):
            n_earlier += rows[points[i]] <= trial
        if n_earlier == n:
            return float(trial)
        if n_earlier < n:
            too_early = trial
        else:
            late_enough = trial
    return float(late_enough)


@helper
def _winner(tally: _Tally, n_seen: int, sizes: np.ndarray, own_label: int, first: bool) -> int:
    """Return the class that wins, and clear the tied entries' votes."""
    most, runner_up, winner = 0.0, 0.0, -1
    for i in range(n_seen):
        label = tally.seen[i]
        votes = tally.votes[label] + tally.settled[label]
        tally.votes[label] = votes
        lesser = most if votes > most else votes
        runner_up = lesser if lesser > runner_up else runner_up
        winner = label if votes > most else winner
        most = votes if votes > most else most
    enough = most * (1 - TOLERANCE)
    if runner_up >= enough:
        # Classes were seen in order of their nearest voter.
        winner, reach, largest = -1, math.inf, 0
        for i in range(n_seen):
            label = tally.seen[i]
            if tally.votes[label] < enough or tally.nearest[label] > reach:
                continue
            if winner < 0 and not first:
                reach = tally.nearest[label] * (1 + TOLERANCE)
            size = 1 if first else sizes[label] - (label == own_label)
            if size > largest or (size == largest and label < winner):
                winner, largest = label, size
    for i in range(n_seen):
        tally.votes[tally.seen[i]] = 0.0
    return winner
