"""Make the shares of a vote mean what they say, judged by the validation predictions."""

from typing import NamedTuple

import numpy as np

_FLOORS = (0.003, 0.01, 0.03, 0.1, 0.3)
LEAST_POWER, MOST_POWER = 0.25, 4.0
_MOST_CELLS, _FEWEST_ROWS, _N_STEPS = 8000, 1000, 5


class Calibration(NamedTuple):
    """A class's probability is in proportion to (its share + floor / n_classes) ** power.

    Classes keep their order, so without class weights no prediction changes.
    """

    floor: float
    power: float

    @classmethod
    def fit(cls, labels: np.ndarray, shares: np.ndarray, n_units: int) -> "Calibration":
        """Minimize the log loss, by Newton's method in the power at each of a few floors."""
        # A sample by content, so that the order of the rows does not decide it.
        own = shares[np.arange(len(labels)), labels]
        step = len(labels) // max(_MOST_CELLS // shares.shape[1], _FEWEST_ROWS) + 1
        rows = np.lexsort((shares.max(axis=1).round(9), own.round(9)))[step // 2 :: step]
        floors = np.array(_FLOORS)[:, None] / shares.shape[1]
        logs = np.log(shares[rows].T.copy()[:, None] + floors)  # (n_classes, n_floors, n_rows)
        # One imagined row that could be of any class keeps a clean record from meaning certainty.
        doubt = 1 / (n_units + 1)
        earned = (1 - doubt) * np.log(own[rows] + floors).mean(1) + doubt * logs.mean((0, 2))
        powers = np.ones(len(_FLOORS))
        for _ in range(_N_STEPS):
            odds = np.exp(logs * powers[:, None])
            mean, square = ((odds * part).sum(0) / odds.sum(0) for part in (logs, logs * logs))
            change = (earned - mean.mean(1)) / np.maximum((square - mean * mean).mean(1), 1e-9)
            powers = (powers + change.clip(-powers / 2, 1)).clip(LEAST_POWER, MOST_POWER)
        losses = np.log(np.exp(logs * powers[:, None]).sum(0)).mean(1) - powers * earned
        return cls(_FLOORS[losses.argmin()], round(float(powers[losses.argmin()]), 3))

    def probabilities(self, shares: np.ndarray) -> np.ndarray:
        odds = (shares + self.floor / shares.shape[1]) ** self.power
        return odds / odds.sum(axis=1, keepdims=True)
