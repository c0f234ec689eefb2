"""A trend: the target as a sum of one effect a column, and of any trees. It is only arrays."""

from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import softmax
from nearkin.geometry.curves import Curves
from nearkin.geometry.trees import Trees

# Gauss-Legendre points along the path from a neighbor to the query.
_N_PATH_POINTS = 12


class Trend(NamedTuple):
    """For classes, effects add up to each class's log odds, and the trend is its probability."""

    effects: Curves
    intercepts: np.ndarray  # (n_outputs,)
    is_logistic: bool
    # The share of the trend's difference that a neighbor is adjusted by. Learning gives 1, and a
    # saved model may hold less.
    strength: float
    # If given, the effects add up to the log of the target plus this, so they multiply.
    log_shift: float | None = None
    trees: Trees | None = None  # Their leaves are added to the effects.

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Return the trend as it adds up, which may be as a log or as log odds."""
        slots = np.zeros(len(self.effects.columns), np.int64)
        sums = self.effects.summed(values, slots, 1)[:, 0] + self.intercepts
        return sums + self.trees.of(values) if self.trees else sums

    def of(self, values: np.ndarray) -> np.ndarray:
        """Return the trend (n_rows, n_outputs) at complete rows."""
        sums = self.sums(values)
        if self.log_shift is not None:
            return np.exp(sums.clip(-700, 700))
        return softmax(sums) if self.is_logistic else sums

    def adjusted(
        self, query: np.ndarray, neighbors: np.ndarray, answers: np.ndarray, output: int
    ) -> np.ndarray:
        """Return each neighbor's answer, as it would be if that row were like the query."""
        own, *theirs = self.of(np.vstack([query, neighbors]))[:, output]
        if self.log_shift is not None:
            return (answers + self.log_shift) * own / np.array(theirs) - self.log_shift
        return answers + self.strength * (own - np.array(theirs))

    def adjustments(
        self,
        query: np.ndarray,
        neighbors: np.ndarray,
        answers: np.ndarray,
        weights: np.ndarray,
        output: int,
    ) -> np.ndarray:
        """Return each column's part (n_features,) in the neighbors' mean adjustment of an output.

        Ratios and probabilities are not linear in the effects, so these are integrated gradients:
        what each column contributes along the straight path from a neighbor to the query.
        """
        rows = np.vstack([query, neighbors])
        effects = self.effects.summed(rows, self.effects.columns, len(query))
        changes = effects[0] - effects[1:]
        if self.trees:
            changes += self.trees.changes(query, neighbors)
        if self.log_shift is not None:
            totals = changes[..., 0].sum(axis=1)
            gradients = np.divide(np.expm1(totals), totals, np.ones(len(totals)), where=totals != 0)
            return (weights * (answers + self.log_shift) * gradients) @ changes[..., 0]
        if not self.is_logistic:
            return self.strength * weights @ changes[..., output]
        places, spans = np.polynomial.legendre.leggauss(_N_PATH_POINTS)
        starts = self.sums(neighbors)
        probabilities = softmax(starts + (places[:, None, None] + 1) / 2 * changes.sum(axis=1))
        own = probabilities[..., output]
        indicator = np.arange(probabilities.shape[-1]) == output
        gradients = np.einsum("p,pn,pnc->nc", spans / 2, own, indicator - probabilities)
        parts = np.einsum("n,nc,njc->j", weights, gradients, changes)
        # What the integration misses is shared out by size, so that the sum is exact.
        trend = self.of(rows)[:, output]
        missed = trend[0] - weights @ trend[1:] - parts.sum()
        return self.strength * (parts + missed * abs(parts) / (abs(parts).sum() or 1))
