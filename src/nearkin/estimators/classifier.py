"""k-nearest-neighbors classifiers."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import column_or_1d

from nearkin.api.sweep import sweep_k
from nearkin.errors import InputError
from nearkin.estimators.base import ARGUMENTS, TableEstimator
from nearkin.features.dataset import Dataset
from nearkin.features.frames import decode_column, encode_class_weights, encode_labels
from nearkin.model.explain import explain
from nearkin.model.file import read_model
from nearkin.model.model import Model, Source
from nearkin.model.nearest import nearest_others, nearest_rows
from nearkin.neighbors.threads import Threads
from nearkin.params.sections import ModelSettings
from nearkin.params.validate import validated
from nearkin.tables.sheet import unused_name


class _Classifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """All but the choice of k."""

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each row."""
        values = self._values(X)
        return self.classes_[self._model.predict(values, Threads(self.n_jobs), shares=False).labels]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the vote. The largest is always the predicted class's."""
        values = self._values(X)
        return self._model.predict(values, Threads(self.n_jobs)).probabilities

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Return the distances and positions of each row's nearest training rows.

        There are exactly `n_neighbors`, so here the earlier row wins a distance tie. With no
        `X`, the training rows are the queries, and none is its own neighbor.
        """
        self._require_fitted()
        model, threads = self._model, Threads(self.n_jobs)
        wanted = {} if n_neighbors is None else {"k": n_neighbors}
        k = validated(ModelSettings, model.settings.model_dump() | wanted, ARGUMENTS).k
        if X is None:
            found = nearest_others(model, np.arange(len(model.dataset)), k, threads)
        else:
            found = nearest_rows(
                model, model.imputer.complete(self._values(X), threads), k, threads
            )
        return found if return_distance else found[1]

    def explain(self, X: Any) -> pd.DataFrame:
        """Return a row for each query and each training row that voted on it.

        The columns are `query` (its position in X), `prediction`, `neighbor` (the training
        row's id, index label or position), `label`, `distance`, `vote` (its share), `tied` and
        `far` (flags on the query), and then the neighbor's features in their original units.
        """
        values = self._values(X)
        model = self._model
        explanations = explain(model, values, Threads(self.n_jobs))
        queries = np.repeat(np.arange(len(values)), [len(each.rows) for each in explanations])
        rows = np.concatenate([each.rows for each in explanations])
        columns = {
            "query": queries,
            "prediction": self.classes_[[each.label for each in explanations]][queries],
            "neighbor": model.source.ids[rows],
            "label": self.classes_[model.dataset.labels[rows]],
            "distance": np.concatenate([each.distances for each in explanations]),
            "vote": np.concatenate([each.votes for each in explanations]),
            "tied": np.array([len(each.tied_classes) > 0 for each in explanations])[queries],
            "far": np.array([each.is_far for each in explanations])[queries],
        }
        for feature, column in zip(self._features, model.dataset.values[rows].T, strict=True):
            columns[unused_name(feature.name, columns)] = decode_column(column, feature)
        return pd.DataFrame(columns)

    def _fit(self, X: Any, y: Any, k: Any, distance: Any, weights: Any) -> Self:
        shared = {name: getattr(self, name, None) for name in ModelSettings.model_fields}
        chosen = {"k": k, "distance": distance, "weights": weights}
        if isinstance(self.class_weight, dict):
            chosen["class_weight"] = None
        settings = validated(ModelSettings, shared | chosen, ARGUMENTS)
        values = self._learn_columns(X)
        self.classes_, labels = encode_labels(_as_labels(y), len(values))
        given = encode_class_weights(self.class_weight, self.classes_)
        names = tuple(map(str, self.classes_))
        dataset = Dataset(self._features, values, names, labels, given_weights=given)
        ids = X.index.to_numpy() if isinstance(X, pd.DataFrame) else np.arange(len(values))
        self._model = Model.fit(dataset, settings, Source(ids), Threads(self.n_jobs))
        return self


class KNNClassifier(_Classifier):
    """An exact k-nearest-neighbors classifier that scales, encodes and imputes for itself.

    Parameters
    ----------
    n_neighbors : int
        How many votes are cast.
    metric : "euclidean", "manhattan", "minkowski", "chebyshev" or "hamming"
    p : float
        The exponent of the Minkowski distance, 1 or more.
    weights : "uniform" or "distance"
    class_weight : None, "balanced" or a dict from class to weight
    scale : "minmax", "standard", "robust" or "none"
    ties : "shared" or "first"
        Whether rows at the k-th distance share the remaining votes, or the earlier row wins.
    impute_k : int
        How many donors fill a gap.
    n_jobs : int or None
        How many cores to use. None and -1 mean all.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        metric: str = "euclidean",
        p: float = 2,
        weights: str = "uniform",
        class_weight: str | dict[Any, float] | None = None,
        scale: str = "minmax",
        ties: str = "shared",
        impute_k: int = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.p = p
        self.weights = weights
        self.class_weight = class_weight
        self.scale = scale
        self.ties = ties
        self.impute_k = impute_k
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Keep a copy of the training rows, and fit their scaling."""
        return self._fit(X, y, self.n_neighbors, self.metric, self.weights)


class KNNClassifierCV(_Classifier):
    """A `KNNClassifier` that picks k in `fit`, with `sweep_k`.

    Parameters
    ----------
    n_neighbors : iterable of int, or None
        The values to try. None means 1 to 15, or as many as a small table allows.
    metric, weights : str or list of str
        One value, or several to compare.
    cv : int, "leave_one_out", a splitter, or (train, validation) pairs
        A count means that many stratified splits, each holding out `test_size` of the rows.
    scoring : "accuracy", "balanced_accuracy" or "f1_macro"
    rule : "best" or "one_std_err"

    The other parameters are those of `KNNClassifier`.

    Attributes
    ----------
    n_neighbors_, metric_, weights_
        What was chosen.
    sweep_ : Sweep
        The scores, the plateau and the estimate.
    """

    def __init__(
        self,
        n_neighbors: Any = None,
        metric: str | list[str] = "euclidean",
        p: float = 2,
        weights: str | list[str] = "uniform",
        class_weight: str | dict[Any, float] | None = None,
        scale: str = "minmax",
        ties: str = "shared",
        impute_k: int = 5,
        n_jobs: int | None = None,
        cv: Any = 10,
        test_size: float = 0.3,
        scoring: str = "accuracy",
        rule: str = "best",
        random_state: int | None = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.p = p
        self.weights = weights
        self.class_weight = class_weight
        self.scale = scale
        self.ties = ties
        self.impute_k = impute_k
        self.n_jobs = n_jobs
        self.cv = cv
        self.test_size = test_size
        self.scoring = scoring
        self.rule = rule
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Sweep k, and then fit the winner on all the rows."""
        y = _as_labels(y)
        self.sweep_ = sweep_k(
            X,
            y,
            k=self.n_neighbors,
            splits=self.cv,
            distance=self.metric,
            p=self.p,
            scale=self.scale,
            weights=self.weights,
            ties=self.ties,
            seed=self.random_state or 0,
            test_size=self.test_size,
            groups=groups,
            class_weight=self.class_weight,
            score=self.scoring,
            rule=self.rule,
            impute_k=self.impute_k,
            n_jobs=self.n_jobs,
        )
        self.n_neighbors_ = self.sweep_.best_k
        self.metric_, self.weights_ = self.sweep_.best_distance, self.sweep_.best_weights
        return self._fit(X, y, self.n_neighbors_, self.metric_, self.weights_)


def load_model(path: str | os.PathLike[str]) -> KNNClassifier:
    """Return a model that the pipeline saved, as a fitted classifier. Its classes are text."""
    model = read_model(Path(path))
    settings = model.settings.model_dump()
    classifier = KNNClassifier(**{ARGUMENTS.get(name, name): settings[name] for name in settings})
    classifier._set_features(model.dataset.features, named=True)
    classifier.classes_ = np.array(model.dataset.classes, object)
    classifier._model = model
    return classifier


def _as_labels(y: Any) -> np.ndarray:
    if y is None:
        raise InputError("The classifier requires y to be passed, but the target y is None.")
    return column_or_1d(y, warn=True)
