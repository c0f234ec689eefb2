"""Make the shares of a vote mean what they say, without changing which class wins."""

from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import softmax
from nearkin.base.predictions import Predictions

_FLOORS = (0.003, 0.01, 0.03, 0.1, 0.3)
LEAST_POWER, MOST_POWER = 0.25, 4.0
_MOST_CELLS, _FEWEST_ROWS, _N_STEPS = 8000, 1000, 5
# Doubt stops this far short of a tie, so that the winner stays ahead.
_SHORT_OF_A_TIE = 0.99


class Calibration(NamedTuple):
    """A class's share gets a part of `floor`, is weighted, and is raised to `power`.

    The result is in proportion to its probability times its weight. The parts are in inverse
    proportion to the weights, so the classes keep the order that decided between them.
    """

    floor: float
    power: float
    weights: tuple[float, ...] | None = None  # Format 2 has none, and decides after calibrating.

    @classmethod
    def fit(
        cls, labels: np.ndarray, shares: np.ndarray, n_units: int, weights: np.ndarray
    ) -> Calibration:
        """Minimize the log loss, by Newton's method in the power at each of a few floors."""
        # A sample by content, so that the order of the rows does not decide it.
        own = shares[np.arange(len(labels)), labels]
        step = len(labels) // max(_MOST_CELLS // shares.shape[1], _FEWEST_ROWS) + 1
        rows = np.lexsort((shares.max(axis=1).round(9), own.round(9)))[step // 2 :: step]
        # (n_classes, n_floors, n_rows)
        logs = np.array([_log_votes(shares[rows], floor, weights).T for floor in _FLOORS])
        logs, offsets = logs.swapaxes(0, 1).copy(), np.log(weights)[:, None, None]
        # One imagined row that could be of any class keeps a clean record from meaning certainty.
        doubt, of_truth = 1 / (n_units + 1), logs[labels[rows], :, np.arange(len(rows))]
        earned = (1 - doubt) * of_truth.mean(0) + doubt * logs.mean((0, 2))
        powers = np.ones(len(_FLOORS))
        for _ in range(_N_STEPS):
            probabilities = softmax(logs * powers[:, None] - offsets, axis=0)
            mean, square = ((probabilities * part).sum(0) for part in (logs, logs * logs))
            change = (earned - mean.mean(1)) / np.maximum((square - mean * mean).mean(1), 1e-9)
            powers = (powers + change.clip(-powers / 2, 1)).clip(LEAST_POWER, MOST_POWER)
        losses = np.logaddexp.reduce(logs * powers[:, None] - offsets).mean(1) - powers * earned
        best = losses.argmin()
        return cls(_FLOORS[best], round(float(powers[best]), 3), tuple(weights.tolist()))

    def probabilities(self, shares: np.ndarray) -> np.ndarray:
        weights = np.array(self.weights or np.ones(shares.shape[1]))
        return softmax(self.power * _log_votes(shares, self.floor, weights) - np.log(weights))


def with_doubt(
    votes: Predictions, doubts: np.ndarray, priors: np.ndarray, weights: np.ndarray
) -> Predictions:
    """Move each row's probabilities so much of the way to `priors`, but never past a tie."""
    winners, probabilities = votes
    rows, weighted, usual = np.arange(len(winners)), probabilities * weights, priors * weights
    leads, lags = weighted[rows, winners, None] - weighted, usual - usual[winners, None]
    to_tie = np.divide(leads, leads + lags, np.full(leads.shape, np.inf), where=lags > 0)
    steps = np.minimum(doubts, _SHORT_OF_A_TIE * to_tie.min(axis=1)).clip(0, 1)
    return Predictions(winners, probabilities + steps[:, None] * (priors - probabilities))


def fit_doubt(labels: np.ndarray, probabilities: np.ndarray, priors: np.ndarray) -> float:
    """Return how much of the way to `priors` gives these predictions the least Brier score."""
    towards = priors - probabilities
    gain = towards[np.arange(len(labels)), labels].sum() - (towards * probabilities).sum()
    return round(float(np.clip(gain / ((towards**2).sum() or 1), 0, 1)), 6)


def _log_votes(shares: np.ndarray, floor: float, weights: np.ndarray) -> np.ndarray:
    return np.log(shares * weights + floor / (1 / weights).sum())
