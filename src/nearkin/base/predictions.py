"""Predictions, for classes or numbers."""

from typing import Any, NamedTuple

import numpy as np


class Predictions(NamedTuple):
    """Predictions of any shape. `details` has one more axis, which is empty unless asked for.

    For classes the details are each class's probability. For numbers they are how far the
    neighbors' answers spread, and how far off the nearest is.
    """

    values: np.ndarray
    details: np.ndarray

    def at(self, position: Any) -> Predictions:
        return Predictions(self.values[position], self.details[position])

    def copy(self) -> Predictions:
        return Predictions(self.values.copy(), self.details.copy())

    def put(self, position: Any, part: Predictions) -> None:
        self.values[position] = part.values
        if self.details.size:
            self.details[position] = part.details
