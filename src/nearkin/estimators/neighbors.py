"""What the classifiers and the regressors share: a fitted model, and what it can be asked."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from nearkin.base.errors import InputError
from nearkin.base.names import unused_name
from nearkin.columns.frames import decode_column
from nearkin.columns.inputs import read_inputs
from nearkin.estimators.base import TableEstimator
from nearkin.explanation.answer import answer_columns, coverage_to_give
from nearkin.explanation.background import draw_background
from nearkin.explanation.explain import Neighborhood, neighborhoods
from nearkin.explanation.shapley import find_reasons
from nearkin.model.model import Answers, Model, Source
from nearkin.model.nearest import nearest_rows
from nearkin.model.outliers import OutlierCheck
from nearkin.neighbors.threads import Threads
from nearkin.params.choices import VARIANTS, Task, usual_distance
from nearkin.params.keys import Key, interface
from nearkin.params.sections import ModelSettings
from nearkin.params.validate import validated


class NeighborsEstimator(TableEstimator):
    _task: ClassVar[Task]
    _model: Model
    # With scikit-learn's metadata routing on, groups given for a splitter come here too.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True}

    def __init__(
        self,
        n_neighbors: int,
        metric: Any,
        p: float,
        weights: Any,
        scale: str,
        ties: str,
        impute_k: int,
        n_jobs: int | None,
        variant: Any,
        not_missing: Any,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.p = p
        self.weights = weights
        self.scale = scale
        self.ties = ties
        self.impute_k = impute_k
        self.n_jobs = n_jobs
        self.variant = variant
        self.not_missing = not_missing

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Copy the rows, and fit their geometry. Learning respects `groups` and `time`."""
        given = self._settings()
        extras = {key: given.pop(key, None) for key in (Key.NOT_MISSING, Key.CLASS_WEIGHT)}
        # Costs by class belong to the target.
        is_costs = isinstance(extras[Key.CLASS_WEIGHT], dict)
        given[Key.CLASS_WEIGHT] = None if is_costs else extras[Key.CLASS_WEIGHT]
        usual = VARIANTS.get(str(self.variant), VARIANTS["plain"])
        if self.metric is None:
            given[Key.DISTANCES] = usual_distance(usual, self.p)
        if self.weights is None:
            given[Key.WEIGHTS] = usual.weights
        settings = self._checked(ModelSettings, given)
        extras |= {Key.GROUP: groups, Key.TIME: time}
        with interface("estimator"):
            inputs = read_inputs(
                X, self._labels(y), self._task, extras, VARIANTS[settings.variant].is_learned
            )
            model = Model.fit(inputs.dataset, settings, Source(inputs.ids), Threads(self.n_jobs))
        return self._adopt(model, inputs.classes, inputs.is_named)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's prediction. With None, each training row's, made from the others."""
        predicted = self._predict(X, detailed=False).predictions.values
        return self._decoded(predicted)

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
        with interface("estimator"):
            k = validated(ModelSettings, model.settings.model_dump() | wanted).k
        if X is None:
            found = nearest_rows(model, model.complete, k, threads, np.arange(len(model.dataset)))
        else:
            queries = model.imputer.complete(self._values(X), threads)
            found = nearest_rows(model, queries, k, threads)
        return found if return_distance else found[1]

    def predict_table(self, X: Any, coverage: float | None = None) -> pd.DataFrame:
        """Return the columns that `nearkin predict --file` adds.

        They are `prediction`; each class's probability as `p_CLASS`, which costs do not weight, or
        else `low` and `high`; with a `coverage`, a classifier's `set`; and `far`.
        """
        answers, model = self._predict(X, detailed=True), self._model
        coverage = coverage_to_give(model, coverage)
        spans = None if coverage is None else model.spans(answers, coverage)
        are_far = OutlierCheck(model).are_far(answers)
        columns = answer_columns(model, answers.predictions, spans, are_far)
        columns["prediction"] = self._decoded(answers.predictions.values)
        return pd.DataFrame(columns, _index_of(X))

    def reasons(self, X: Any) -> pd.DataFrame:
        """Return a row for each query: the `typical` prediction, and then each column's part.

        The parts are Shapley values. A row adds up to the prediction, or to its probability.
        """
        values, threads = self._values(X), Threads(self.n_jobs)
        model, names = self._model, list(self._columns)
        background, answers = draw_background(model, threads), model.predict(values, threads)
        typical, parts = find_reasons(model, background, values, answers, threads)
        frame = pd.DataFrame(parts, _index_of(X), names)
        frame.insert(0, unused_name("typical", names), typical)
        return frame

    def explain(self, X: Any) -> pd.DataFrame:
        """Return a row for each query and each training row that counts in its prediction.

        The columns are `query` (its position in X), `prediction`, `neighbor` (the training row's
        id, index label or position), `label`, its `adjusted` value, `distance`, then its `vote` or
        `weight`, flags on the query, and the neighbor's features in their original units.
        """
        explanations, model = self._explanations(X), self._model
        queries = np.repeat(np.arange(len(explanations)), [len(e.rows) for e in explanations])
        rows = np.concatenate([each.rows for each in explanations])
        predicted = np.array([each.prediction.values for each in explanations])
        columns = {
            "query": queries,
            "prediction": self._decoded(predicted)[queries],
            "neighbor": model.source.ids[rows],
            "label": self._decoded(model.dataset.target.values[rows]),
            "adjusted": np.concatenate([each.adjusted for each in explanations]),
            "distance": np.concatenate([each.distances for each in explanations]),
            **self._weight_columns(explanations, queries),
            "far": np.array([each.is_far for each in explanations])[queries],
        }
        for name, at in model.dataset.columns.items():
            values, feature = model.dataset.values[rows, at], model.dataset.features[at]
            columns[unused_name(name, columns)] = decode_column(values, feature)
        for name, cells in model.source.shown.items():
            if name not in model.dataset.columns:
                columns[unused_name(name, columns)] = cells[rows]
        return pd.DataFrame(columns)

    def adjustments(self, X: Any) -> pd.DataFrame:
        """Return a row for each query, whose columns add up to its prediction.

        They are `neighbors`, the neighbors' own answer; each feature's adjustment; and `clipping`
        at 0. For classes the last is `calibration`, and the sum is the winner's probability.
        """
        explanations = self._explanations(X)
        names, dataset = list(self._columns), self._model.dataset
        by_row = [dataset.sum_by_column(each.adjustments) for each in explanations]
        frame = pd.DataFrame(by_row, columns=names)
        frame.insert(0, unused_name("neighbors", names), [e.unadjusted for e in explanations])
        last = "calibration" if self._task == "classes" else "clipping"
        frame[unused_name(last, names)] = [each.correction for each in explanations]
        return frame

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the distance."""
        self._require_fitted()
        return np.array(list(self._model.column_shares.values()))

    def _decoded(self, values: np.ndarray) -> np.ndarray:
        return values

    def _weight_columns(
        self, explanations: list[Neighborhood], queries: np.ndarray
    ) -> dict[str, np.ndarray]:
        return {"weight": np.concatenate([each.weights for each in explanations])}

    def _predict(self, X: Any, detailed: bool) -> Answers:
        self._require_fitted()
        values = None if X is None else self._values(X)
        return self._model.predict(values, Threads(self.n_jobs), detailed)

    def _explanations(self, X: Any) -> list[Neighborhood]:
        values = self._values(X)
        outliers = OutlierCheck(self._model)
        return neighborhoods(self._model, values, Threads(self.n_jobs), outliers)[1]

    def _spans(self, X: Any, coverage: float) -> np.ndarray:
        self._require_fitted()
        if self._model.conformal is None:
            raise InputError(
                "This model has no validation predictions to size ranges or sets by. Fit "
                f"{type(self).__name__}CV, or save the model again with `dvc repro`."
            )
        return self._model.spans(self._predict(X, detailed=True), coverage)

    def _adopt(self, model: Model, classes: np.ndarray | None, is_named: bool) -> Self:
        self._set_features(model.dataset.features, is_named)
        self._model = model
        if classes is not None:
            self.classes_ = classes
        return self

    def _labels(self, y: Any) -> np.ndarray:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None.")
        return column_or_1d(y, warn=True)


def _index_of(X: Any) -> pd.Index | None:
    return X.index if isinstance(X, pd.DataFrame) else None
