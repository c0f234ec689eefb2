"""The k-nearest-neighbors classifier."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from nearkin.base.errors import InputError
from nearkin.estimators.neighbors import NeighborsEstimator
from nearkin.explanation.explain import Neighborhood


class Classifier(ClassifierMixin, NeighborsEstimator):  # type: ignore[misc]
    """All but the choice of k."""

    _task = "classes"

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability, times any class weight. The largest is predicted."""
        winners, shares = self._predict(X, detailed=True).predictions
        if self.class_weight:
            shares = shares * self._model.class_weights
            shares /= shares.sum(axis=1, keepdims=True)
        # A tie's winner gets the least bit more, so that argmax always agrees with the label.
        tied = np.flatnonzero(shares.argmax(axis=1) != winners)
        shares[tied, winners[tied]] = np.nextafter(shares[tied].max(axis=1), 1)
        return shares

    def predict_set(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Return booleans (n_rows, n_classes): the classes that cannot be ruled out."""
        return self._spans(X, coverage)

    def _decoded(self, values: np.ndarray) -> np.ndarray:
        return self.classes_[values]

    def _weight_columns(
        self, explanations: list[Neighborhood], queries: np.ndarray
    ) -> dict[str, np.ndarray]:
        by_row = self._model.class_weights[self._model.dataset.target.values]
        votes = np.concatenate([each.weights * by_row[each.rows] for each in explanations])
        tied = np.array([len(each.tied_classes) > 0 for each in explanations])
        return {"vote": votes / np.bincount(queries, votes)[queries], "tied": tied[queries]}

    def _labels(self, y: Any) -> np.ndarray:
        y = super()._labels(y)
        if y.dtype.kind == "f" and (np.floor(y) < y).any():
            raise InputError("y is continuous, so it has no classes. Use KNNRegressor.")
        return y


class KNNClassifier(Classifier):
    """An exact k-nearest-neighbors classifier that scales, encodes and imputes for itself.

    Parameters
    ----------
    n_neighbors : int
        How many votes are cast.
    metric : "minkowski", "euclidean", "manhattan", "chebyshev", "hamming", "cosine" or None
        None is "euclidean" for the plain variant and "manhattan" for the others, as in a sweep.
    p : float
        The exponent of the Minkowski distance, 1 or more.
    weights : "uniform", "distance", "triangular" or None
        None is "uniform" for the plain variant and "triangular" for the others.
    class_weight : None, "balanced" or a dict from class to the cost of missing it
    scale : "minmax", "standard", "robust" or "none"
    ties : "shared" or "first"
        Whether rows at the k-th distance share the remaining votes, or the earlier row wins.
    impute_k : int
        How many donors fill a missing value.
    n_jobs : int or None
        How many cores to use. None and -1 mean all.
    variant : "plain", "learned" or "adjusted"
        Whether to learn each column's scale from `y`, and then to adjust the neighbors too.
    not_missing : list
        Values in a DataFrame, such as -99, that are real although they look like codes for missing.
    boost : bool
        Whether the adjusted variant adds trees to its trend, for thresholds and interactions.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        metric: str | None = None,
        p: float = 2,
        weights: str | None = None,
        class_weight: str | dict[Any, float] | None = None,
        scale: str = "minmax",
        ties: str = "shared",
        impute_k: int = 5,
        n_jobs: int | None = None,
        variant: str = "plain",
        not_missing: Any = (),
        boost: bool = False,
    ) -> None:
        super().__init__(
            n_neighbors, metric, p, weights, scale, ties, impute_k, n_jobs, variant, not_missing
        )
        self.class_weight = class_weight
        self.boost = boost
