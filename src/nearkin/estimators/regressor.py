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
        conformal, answers = self._conformal(), self._predict(X, detailed=True)
        target = self._model.dataset.target
        return conformal.intervals(answers.predictions, answers.unknown, coverage, target)


class KNNRegressor(Regressor):
    """An exact k-nearest-neighbors regressor: the weighted mean of the nearest rows' targets.

    Its parameters are those of `KNNClassifier`, without `class_weight`.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        metric: str = "minkowski",
        p: float = 2,
        weights: str = "uniform",
        scale: str = "minmax",
        ties: str = "shared",
        impute_k: int = 5,
        n_jobs: int | None = None,
        variant: str = "plain",
    ) -> None:
        self._remember(locals())
