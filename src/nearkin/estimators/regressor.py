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

    Its parameters are those of `KNNClassifier`, without `class_weight`. With `log_target`, the
    adjusted variant fits its trend to the log of the target, and so adjusts neighbors by ratios.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        metric: str | None = None,
        p: float = 2,
        weights: str | None = None,
        scale: str = "minmax",
        ties: str = "shared",
        impute_k: int = 5,
        n_jobs: int | None = None,
        variant: str = "plain",
        not_missing: Any = (),
        log_target: bool = False,
        boost: bool = False,
    ) -> None:
        super().__init__(
            n_neighbors, metric, p, weights, scale, ties, impute_k, n_jobs, variant, not_missing
        )
        self.log_target = log_target
        self.boost = boost
