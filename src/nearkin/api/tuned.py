"""Estimators that pick their variant and k in `fit`."""

from typing import Any, Self

import numpy as np
from sklearn.model_selection import check_cv

from nearkin.api.sweep import sweep_arrays
from nearkin.estimators.classifier import Classifier
from nearkin.estimators.neighbors import NeighborsEstimator
from nearkin.estimators.regressor import Regressor
from nearkin.params.keys import Key
from nearkin.selection.setup import Workers

_SCORERS = {
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_squared_error": "mse",
    "neg_mean_absolute_error": "mae",
    "neg_root_mean_squared_log_error": "rmsle",
    "neg_mean_absolute_percentage_error": "mape",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "roc_auc_ovr": "roc_auc",
}


class _Tuned(NeighborsEstimator):
    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Sweep the variants and k, and then fit the winner on all the rows.

        `groups` and `time` are a value for each row, or a column of X, as in `sweep_k`.
        """
        y = self._labels(y)
        settings = self._settings() | {Key.TASK: self._task, Key.GROUP: groups, Key.TIME: time}
        if self.cv is None:
            settings[Key.N_SPLITS] = check_cv(None, y, classifier=self._task == "classes")
        if isinstance(self.random_state, np.random.RandomState):
            settings[Key.SEED] = self.random_state.randint(2**31)
        elif self.random_state is None:
            settings[Key.SEED] = 0
        settings[Key.SCORE] = _SCORERS.get(str(self.scoring), self.scoring)
        self.sweep_ = sweep = sweep_arrays(X, y, settings, Workers(self.n_jobs), "estimator")
        self.n_neighbors_, self.variant_ = sweep.best_k, sweep.best_variant
        self.metric_, self.weights_ = sweep.best_distance, sweep.best_weights
        self.log_target_, self.boost_ = sweep.best_log_target, sweep.best_boost
        return self._adopt(*sweep._fitted())


class KNNClassifierCV(_Tuned, Classifier):
    """A `KNNClassifier` that picks its variant and k in `fit`, with `sweep_k`.

    Parameters
    ----------
    n_neighbors : iterable of int, or None
        The values to try. None means up to 128, or to 15 for the plain variant alone.
    metric, weights, variant : str, list of str, or None
        One value, or several to compare. None means all the variants, each with the distance
        and weights that suit it.
    cv : "auto", int, "leave_one_out", a splitter, (train, validation) pairs, or None
        A count means that many stratified splits, each holding out `test_size` of the rows.
        "auto" means ten, or fewer of a large table. None means five folds, as in scikit-learn.
    scoring : str or None
        "accuracy", the default, "balanced_accuracy", "f1_macro", "roc_auc", "average_precision",
        "log_loss" or "brier".
    rule : "best" or "one_std_err"
    gap : int or str
        With a time order, what lies between training and validation: rows, or a time such as "14d".
    boost : bool or None
        Whether the adjusted variant's trend has trees. None compares both on a large table.

    The other parameters are those of `KNNClassifier`.

    Attributes
    ----------
    variant_, n_neighbors_, metric_, weights_, boost_
        What was chosen.
    sweep_ : Sweep
        The scores, the plateau and the estimate.
    """

    def __init__(
        self,
        n_neighbors: Any = None,
        metric: str | list[str] | None = None,
        p: float = 2,
        weights: str | list[str] | None = None,
        class_weight: str | dict[Any, float] | None = None,
        scale: str = "minmax",
        ties: str = "shared",
        impute_k: int = 5,
        n_jobs: int | None = None,
        cv: Any = "auto",
        test_size: float = 0.3,
        scoring: str | None = "accuracy",
        rule: str = "best",
        random_state: Any = 0,
        variant: str | list[str] | None = None,
        gap: int | str = 0,
        not_missing: Any = (),
        boost: bool | None = None,
    ) -> None:
        super().__init__(
            n_neighbors, metric, p, weights, scale, ties, impute_k, n_jobs, variant, not_missing
        )
        self.class_weight = class_weight
        self.cv = cv
        self.test_size = test_size
        self.scoring = scoring
        self.rule = rule
        self.random_state = random_state
        self.gap = gap
        self.boost = boost


class KNNRegressorCV(_Tuned, Regressor):
    """A `KNNRegressor` that picks its variant and k in `fit`.

    Its parameters and attributes are those of `KNNClassifierCV`, without `class_weight`.
    `scoring` is "rmse", "mse", "mae", "r2", "rmsle" or "mape". `log_target=None` compares both
    scales on a skewed target, and `log_target_` says which won.
    """

    def __init__(
        self,
        n_neighbors: Any = None,
        metric: str | list[str] | None = None,
        p: float = 2,
        weights: str | list[str] | None = None,
        scale: str = "minmax",
        ties: str = "shared",
        impute_k: int = 5,
        n_jobs: int | None = None,
        cv: Any = "auto",
        test_size: float = 0.3,
        scoring: str | None = "rmse",
        rule: str = "best",
        random_state: Any = 0,
        variant: str | list[str] | None = None,
        gap: int | str = 0,
        not_missing: Any = (),
        log_target: bool | None = None,
        boost: bool | None = None,
    ) -> None:
        super().__init__(
            n_neighbors, metric, p, weights, scale, ties, impute_k, n_jobs, variant, not_missing
        )
        self.cv = cv
        self.test_size = test_size
        self.scoring = scoring
        self.rule = rule
        self.random_state = random_state
        self.gap = gap
        self.boost = boost
        self.log_target = log_target
