"""Tell the queries that lie far from all training rows, whose predictions are only guesses."""

import numpy as np

from nearkin.data.feature import UNSEEN
from nearkin.model.model import Answers, Model
from nearkin.neighbors.search import make_requests

_N_SAMPLED, _MOST_SKIPPED = 500, 1000
# A query is far when its nearest row is this many times farther than training rows' nearest are.
_FAR = 3
_BLIND = 1 / 3  # or when missing values hide this much of what the columns tell
_MANY, _MOST_COMPARED = 20, 10_000  # rows


class OutlierCheck:
    """What the training rows cover."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._low, self._high = model.complete.min(axis=0), model.complete.max(axis=0)
        self._reach = _FAR * _usual_reach(model)

    def outside(self, queries: np.ndarray) -> np.ndarray:
        """Mark the cells that hold an unseen category, or a number well beyond the range."""
        low, high, model = self._low, self._high, self._model
        beyond = np.maximum(low - queries, queries - high) > (high - low) / 2
        # A length in meters among millimeters is near the range, and yet a fraction of its least.
        beyond |= (queries < low / 5) & (low > 0) & (low > (high - low) / 20)
        is_odd = np.where(model.dataset.is_category, queries == UNSEEN, beyond)
        # A number that names something, or a year, is new and not in the wrong unit.
        named = [each.feature for each in model.novelties if each.feature is not None]
        is_odd[:, named] &= model.dataset.is_category[named]
        return is_odd & (model.geometry.factors > 0)

    def are_far(self, answers: Answers) -> np.ndarray:
        return self.are_strange(answers) | self.are_novel(answers).any(axis=1)

    def are_novel(self, answers: Answers) -> np.ndarray:
        """Mark (n_queries, n_novelties) the rows of a kind that is predicted clearly worse."""
        reaches = [np.inf if each.reach is None else each.reach for each in self._model.novelties]
        return answers.novelty > reaches

    def are_strange(self, answers: Answers) -> np.ndarray:
        """Mark the rows that are far in a way that no range allows for."""
        numbers = self.outside(answers.queries)[:, ~self._model.dataset.is_category]
        is_distant = (answers.nearest > self._reach) & ~self.are_novel(answers).any(axis=1)
        return is_distant | numbers.any(axis=1) | (answers.unknown > _BLIND)

    def shrunken(self, queries: np.ndarray) -> np.ndarray:
        """Mark the columns whose numbers are, as a whole, a small fraction of the training rows'.

        A range that starts near 0 holds each such value, so no single row can show this.
        """
        model, is_small = self._model, np.zeros(queries.shape[1], np.bool_)
        both = (queries, model.complete)
        for j in (
            np.flatnonzero(~model.dataset.is_category & (model.geometry.factors > 0))
            if len(queries) >= _MANY
            else ()
        ):
            new, old = (abs(rows[:: len(rows) // _MOST_COMPARED + 1, j]) for rows in both)
            if len(new := np.unique(new[new > 0])) >= _MANY and old.any():
                is_small[j] = 5 * np.quantile(new, 0.9) < np.median(old[old > 0])
        return is_small


def _usual_reach(model: Model) -> float:
    """Return the distance within which nearly every training row has a row of another group."""
    index = model.references.index
    # A sample by content, so that the order of the rows does not decide it.
    order = np.argsort(index.points @ index.factors[0])
    sample = index.points[order[:: len(order) // _N_SAMPLED + 1]]
    n_skipped = min(model.group_size, _MOST_SKIPPED)
    found = index.search(sample, make_requests(np.arange(len(sample))), n_skipped, True)
    reaches = np.concatenate([neighbors.horizons for _, neighbors in found])
    return float(np.quantile(reaches, 0.99)) if np.isfinite(reaches).all() else np.inf
