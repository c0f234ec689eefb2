"""List the training rows behind a prediction, one by one."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nearkin.model.combine import Found
from nearkin.model.model import Model
from nearkin.neighbors.confirm import OWN_ROW
from nearkin.neighbors.distance import TOLERANCE
from nearkin.neighbors.threads import Threads
from nearkin.neighbors.weigh import Weighting, entry_weights


class Listed(NamedTuple):
    """An entry for each query and training row: by query, then nearest first, then by row."""

    queries: np.ndarray
    rows: np.ndarray
    distances: np.ndarray
    weights: np.ndarray  # the row's share of its query's weight

    def of(self, query: int) -> Listed:
        entries = slice(*np.searchsorted(self.queries, [query, query + 1]))
        return Listed(*(column[entries] for column in self))


class Lister:
    """Records a search. If `most` is given, it lists no more than that of any identical rows."""

    def __init__(self, model: Model, most: int = 0) -> None:
        self._model, self._most, self._index = model, most, model.references.index
        self._members = np.argsort(self._index.point_of_row, kind="stable")
        points = np.arange(len(self._index.rows))
        self._firsts = np.searchsorted(self._index.point_of_row[self._members], points)
        self._parts: list[tuple[np.ndarray, ...]] = []

    def __call__(self, positions: np.ndarray, found: Found) -> None:
        neighbors, settings = found.neighbors, self._model.settings
        weighting = Weighting.named(settings.weights, settings.ties)
        weights = entry_weights(neighbors, self._index.rows, int(found.ks[0]), weighting)
        counts = self._index.counts[neighbors.points, 0]
        counts = np.minimum(counts, self._most + 1) if self._most else counts
        entries = np.repeat(np.arange(len(counts)), counts)
        within = np.arange(len(entries)) - (np.cumsum(counts) - counts)[entries]
        rows = self._members[self._firsts[neighbors.points][entries] + within]
        owners = neighbors.owners()[entries]
        is_other = rows != found.requests[owners, OWN_ROW]
        entries, rows, owners = entries[is_other], rows[is_other], owners[is_other]
        distances, weights = neighbors.distances[entries], (weights / neighbors.counts)[entries]
        # Rounding must not order the rows of a tie, so each run of tied distances gets one rank.
        farther = distances[1:] > distances[:-1] * (1 + TOLERANCE)
        ranks = np.cumsum(np.append(False, farther | (owners[1:] > owners[:-1])))
        order = np.argsort(ranks[: len(rows)] * len(self._members) + rows, kind="stable")
        self._parts.append((positions[owners], rows[order], distances[order], weights[order]))

    def listed(self) -> Listed:
        listed = Listed(*map(np.concatenate, zip(*self._parts, strict=True)))
        order = np.argsort(listed.queries, kind="stable")
        listed = Listed(*(column[order] for column in listed))
        if self._model.settings.distance != "hamming":
            return listed
        n_compared = max(np.count_nonzero(self._index.factors), 1)
        return listed._replace(distances=listed.distances / n_compared)


def nearest_rows(
    model: Model, queries: np.ndarray, k: int, threads: Threads, own_rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and rows (n_queries, k) of k neighbors. Earlier rows win ties.

    The queries are complete. If they are training rows, `own_rows` keeps each from finding itself.
    """
    if k > model.settings.k and (model.settings.ties == "first" or k > len(model.dataset)):
        model = replace(model, settings=model.settings.model_copy(update={"k": k}))
    lister = Lister(model, most=k)
    model.search(queries, k, threads, lister, own_rows)
    listed = lister.listed()
    entries = np.searchsorted(listed.queries, np.arange(len(queries)))[:, None] + np.arange(k)
    return listed.distances[entries], listed.rows[entries]
