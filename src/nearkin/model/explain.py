"""Say why a row got its prediction."""

from dataclasses import dataclass

import numpy as np

from nearkin.model.model import Model
from nearkin.model.nearest import nearest_others, voting_rows
from nearkin.neighbors.distance import TOLERANCE
from nearkin.neighbors.threads import Threads
from nearkin.tables.cell import UNSEEN

_N_SAMPLED = 500
# A query is far when its nearest row is this many times farther than training rows' nearest are.
_FAR = 3


@dataclass(frozen=True)
class Explanation:
    label: int
    probabilities: np.ndarray  # (n_classes,)
    values: np.ndarray  # (n_features,): the query with its gaps filled
    imputed: np.ndarray  # (n_features,) bool
    rows: np.ndarray  # the training rows that voted, nearest first
    distances: np.ndarray
    votes: np.ndarray  # shares, which add up to 1
    drivers: np.ndarray  # (n_features,): each column's share of the distance to the voters
    outside: np.ndarray  # (n_features,) bool: an unseen category, or well beyond the range
    is_far: bool

    @property
    def tied_classes(self) -> np.ndarray:
        """The classes that got the most votes, if there are several."""
        tied = np.flatnonzero(self.probabilities >= self.probabilities.max() * (1 - TOLERANCE))
        return tied if len(tied) > 1 else tied[:0]


def explain(model: Model, values: np.ndarray, threads: Threads) -> list[Explanation]:
    queries = model.imputer.complete(values, threads)
    prediction = model.predict(queries, threads)
    voting = voting_rows(model, queries, threads)
    bounds = np.searchsorted(voting.queries, np.arange(len(queries) + 1))
    outside = _outside(model, queries)
    usual_reach = _usual_reach(model, threads)
    imputed = np.isnan(values) & (model.factors > 0)
    is_number = ~model.dataset.is_category

    explanations = []
    for number, query in enumerate(queries):
        entries = np.arange(bounds[number], bounds[number + 1])
        entries = entries[voting.votes[entries] > 0]
        rows, distances, votes = (column[entries] for column in voting[1:])
        explanations.append(
            Explanation(
                int(prediction.labels[number]),
                prediction.probabilities[number],
                np.where(imputed[number], query, values[number]),
                imputed[number],
                rows,
                distances,
                votes,
                _drivers(model, query, rows, votes),
                outside[number],
                bool(distances[0] > _FAR * usual_reach or outside[number, is_number].any()),
            )
        )
    return explanations


def _drivers(model: Model, query: np.ndarray, rows: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Return each column's share of the sum that the distance is a root of, over the voters."""
    distance = model.index.distance
    gaps = abs(model.complete[rows] - query)
    gaps = np.where(distance.is_category, gaps > 0, gaps) * model.index.factors
    apart = gaps.any(axis=1)
    terms = (gaps[apart] / gaps[apart].max(axis=1, keepdims=True)) ** distance.p
    shares = votes[apart] @ (terms / terms.sum(axis=1, keepdims=True))
    return shares / shares.sum() if apart.any() else shares


def _outside(model: Model, queries: np.ndarray) -> np.ndarray:
    low, high = model.complete.min(axis=0), model.complete.max(axis=0)
    beyond = np.maximum(low - queries, queries - high) > (high - low) / 2
    return np.where(model.dataset.is_category, queries == UNSEEN, beyond) & (model.factors > 0)


def _usual_reach(model: Model, threads: Threads) -> float:
    """Return the distance within which nearly every training row has a different row."""
    n_rows = len(model.dataset)
    if n_rows < 2:
        return np.inf
    sample = np.arange(0, n_rows, n_rows // _N_SAMPLED + 1)
    distances, _ = nearest_others(model, sample, 1, threads)
    apart = distances[distances > 0]
    return float(np.quantile(apart, 0.99)) if len(apart) else np.inf
