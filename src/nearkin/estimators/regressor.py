"""The k-nearest-neighbors regressor."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from nearkin.estimators.neighbors import NeighborsEstimator


class Regressor(RegressorMixin, NeighborsEstimator):  # type: ignore[misc]
    """All but the choice of k."""

    _task = "numbers"

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Return the low and high ends (n_rows, 2) of ranges that hold the truth this often."""
        return self._spans(X, coverage)


class KNNRegressor(Regressor):
    """An exact k-nearest-neighbors regressor: the weighted mean of the nearest rows' targets.

    Its parameters are those of `KNNClassifier`, without `class_weight`.
    """
