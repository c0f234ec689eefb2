"""List the training rows behind a vote, one by one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.model.model import Ballot, Model
from nearkin.neighbors.distance import TOLERANCE
from nearkin.neighbors.threads import Threads


class Voting(NamedTuple):
    """An entry for each query and training row: by query, then nearest first, then by row."""

    queries: np.ndarray
    rows: np.ndarray
    distances: np.ndarray
    votes: np.ndarray  # the row's share of its query's vote


def voting_rows(model: Model, queries: np.ndarray, threads: Threads, most: int = 0) -> Voting:
    """Return the rows up to the k-th distance of queries that have no gaps.

    If `most` is given, no more than that many of any set of identical rows are listed.
    """
    index = model.index
    members = np.argsort(index.point_of_row, kind="stable")
    first_members = np.searchsorted(index.point_of_row[members], np.arange(len(index.rows)))
    parts = []

    def record(ballot: Ballot) -> None:
        neighbors, owners = ballot.neighbors, ballot.neighbors.owners()
        shares = ballot.votes / neighbors.counts / np.bincount(owners, ballot.votes)[owners]
        counts = np.minimum(neighbors.counts, most) if most else neighbors.counts
        entries = np.repeat(np.arange(len(counts)), counts)
        within = np.arange(len(entries)) - (np.cumsum(counts) - counts)[entries]
        rows = members[first_members[neighbors.points][entries] + within]
        owners, distances = owners[entries], neighbors.distances[entries]
        # Rounding must not order the rows of a tie, so each run of tied distances gets one rank.
        farther = distances[1:] > distances[:-1] * (1 + TOLERANCE)
        ranks = np.cumsum(np.append(False, farther | (owners[1:] > owners[:-1])))
        order = np.argsort(ranks[: len(rows)] * len(members) + rows, kind="stable")
        parts.append(
            (ballot.queries[owners], rows[order], distances[order], shares[entries][order])
        )

    model.hold_votes(queries, threads, record)
    voting = Voting(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(voting.queries, kind="stable")
    voting = Voting(*(column[order] for column in voting))
    if model.settings.distance == "hamming":
        return voting._replace(distances=voting.distances / max(np.count_nonzero(model.factors), 1))
    return voting


def nearest_rows(
    model: Model, queries: np.ndarray, k: int, threads: Threads
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and rows (n_queries, k) of k neighbors. Earlier rows win ties."""
    if k != model.settings.k:
        model = replace(model, settings=model.settings.model_copy(update={"k": k}))
    voting = voting_rows(model, queries, threads, most=k)
    firsts = np.searchsorted(voting.queries, np.arange(len(queries)))
    entries = firsts[:, None] + np.arange(k)
    return voting.distances[entries], voting.rows[entries]


def nearest_others(
    model: Model, rows: np.ndarray, k: int, threads: Threads
) -> tuple[np.ndarray, np.ndarray]:
    """Return `nearest_rows` for some of the training rows, none being its own neighbor."""
    distances, found = nearest_rows(model, model.complete[rows], k + 1, threads)
    is_other = found != rows[:, None]
    is_other[is_other.all(axis=1), -1] = False  # Earlier twins crowded the row itself out.
    return distances[is_other].reshape(-1, k), found[is_other].reshape(-1, k)
