"""A trend: the target as a sum of one effect a column. It takes only arrays to apply."""

from typing import NamedTuple

import numpy as np

from nearkin.geometry.curves import Curves

# Gauss-Legendre points along the way from a neighbor to the query.
_N_PATH_POINTS = 12


class Trend(NamedTuple):
    """For classes the effects are on each class's log odds, and the trend is its chance."""

    effects: Curves
    intercepts: np.ndarray  # (n_outputs,)
    is_logistic: bool
    strength: float  # the share of the trend's difference that a neighbor is adjusted by

    def of(self, values: np.ndarray) -> np.ndarray:
        """Return the trend (n_rows, n_outputs) at rows without gaps."""
        slots = np.zeros(len(self.effects.columns), np.int64)
        sums = self.effects.summed(values, slots, 1)[:, 0] + self.intercepts
        return _softmax(sums) if self.is_logistic else sums

    def adjustments(
        self, query: np.ndarray, neighbors: np.ndarray, weights: np.ndarray, output: int
    ) -> np.ndarray:
        """Return each column's part (n_features,) in the neighbors' mean adjustment of an output.

        A chance is not linear in the effects. So each column gets what it contributes along the
        straight way from a neighbor to the query, and those parts add up to the whole.
        """
        rows = np.vstack([query, neighbors])
        effects = self.effects.summed(rows, self.effects.columns, len(query))
        changes = effects[0] - effects[1:]
        if not self.is_logistic:
            return self.strength * weights @ changes[..., output]
        places, spans = np.polynomial.legendre.leggauss(_N_PATH_POINTS)
        starts = effects[1:].sum(axis=1) + self.intercepts
        chances = _softmax(starts + (places[:, None, None] + 1) / 2 * changes.sum(axis=1))
        own = np.arange(chances.shape[-1]) == output
        slopes = np.einsum("p,pn,pnc->nc", spans / 2, chances[..., output], own - chances)
        parts = np.einsum("n,nc,njc->j", weights, slopes, changes)
        # What the integration misses is shared out by size, so that the sum is exact.
        trend = self.of(rows)[:, output]
        missed = trend[0] - weights @ trend[1:] - parts.sum()
        return self.strength * (parts + missed * abs(parts) / (abs(parts).sum() or 1))


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
