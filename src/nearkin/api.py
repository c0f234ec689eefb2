"""`sweep_k`, and the result that it shares with `nearkin sweep`."""

from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.errors import InputError
from nearkin.features.dataset import Dataset
from nearkin.params import MAX_K, SelectParams, SplitParams, params_from_arguments
from nearkin.selection.choose import choose
from nearkin.selection.outcome import Outcome, conclude
from nearkin.selection.plan import Plan, usual_k_max
from nearkin.selection.scores import confusion_matrix, score, score_table
from nearkin.selection.splits import Splits, draw_splits, groups_of, splits_from_pairs
from nearkin.selection.sweep import sweep, tally_by_bundle, tally_by_split

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Sweep:
    """The scores of every candidate on every split, and what follows from them.

    Only the scores are computed at once. The estimate and the checks wait until they are used.
    """

    def __init__(
        self,
        dataset: Dataset,
        splits: Splits,
        plan: Plan,
        select: SelectParams,
        n_jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self._dataset, self._splits, self._plan, self._select = dataset, splits, plan, select
        self._winners = sweep(dataset, splits, plan, n_jobs, scheduler)
        self._by_split = tally_by_split(dataset, splits, self._winners)
        self._choice = choose(self._by_split, splits.n_training, select.score, select.rule)
        self.best_k: int = plan.ks[self._choice.k]
        self.best_distance, self.best_weights = plan.settings[self._choice.setting]

    @cached_property
    def scores(self) -> "pd.DataFrame":
        """A row for each candidate and split, as in metrics/sweep.csv."""
        import pandas as pd

        return pd.DataFrame(score_table(self._by_split, self._plan), copy=False)

    @property
    def plateau(self) -> list[int]:
        """The values of k that cannot be told from the best."""
        return self._outcome.plateau

    @property
    def estimate(self) -> float:
        """The score to expect on new rows, corrected for having picked the winner."""
        return self._outcome.estimate

    @property
    def interval(self) -> tuple[float, float]:
        """The estimate's 95% interval."""
        low, high = self._outcome.interval
        return low, high

    @property
    def baseline(self) -> float:
        """The score of always guessing the commonest class."""
        return self._outcome.baseline

    @property
    def summary(self) -> dict[str, Any]:
        """The content of metrics/summary.json."""
        return self._outcome.summary()

    @cached_property
    def checks(self) -> list[str]:
        """Reasons to doubt the answer, each with what to do."""
        from nearkin.report.checks import run_checks

        return run_checks(self._dataset, self._splits, self._plan, self._winners, self._outcome)

    def confusion_matrix(self, k: int | None = None) -> "pd.DataFrame":
        """Count the validation predictions at `k`, by default the best. Rows are true classes."""
        import pandas as pd

        if k is not None and k not in self._plan.ks:
            raise InputError(f"k = {k} was not in the sweep. Give one of the values that were.")
        column = self._plan.ks.index(k or self.best_k)
        truth, classes = self._dataset.labels[self._splits.validations[0]], self._dataset.classes
        predicted = self._winners[self._choice.setting, :, column]
        return pd.DataFrame(confusion_matrix(truth, predicted, len(classes)), classes, classes)

    def plot_curve(self) -> "Figure":
        """Draw the mean score by k, with its spread, the plateau and the best k."""
        from nearkin.report.score_figures import k_curve

        return k_curve(self._chosen_scores, self._plan, self._outcome)

    def plot_heatmap(self) -> "Figure":
        """Draw the score of each split at each k."""
        from nearkin.report.score_figures import heatmap

        return heatmap(self._chosen_scores, self._plan, self._outcome)

    def plot_confusion(self, k: int | None = None) -> "Figure":
        """Draw the confusion matrix at `k`, by default the best."""
        from nearkin.report.confusion_figure import confusion

        counts = self.confusion_matrix(k).to_numpy()
        return confusion(counts, self._dataset.classes, k or self.best_k)

    def __repr__(self) -> str:
        from nearkin.report.text import sweep_text

        means = score(self._by_split, self._select.score).mean(axis=0)
        return sweep_text(self._outcome, self._plan, means, self.checks)

    def _repr_html_(self) -> str:
        from nearkin.report.page import notebook_html

        return notebook_html(self._outcome, self._plan, self.checks, self.plot_curve())

    @cached_property
    def _outcome(self) -> Outcome:
        by_bundle = tally_by_bundle(self._dataset, self._splits, self._winners)
        return conclude(
            self._dataset, self._splits, self._plan, self._by_split, by_bundle, self._select
        )

    @property
    def _chosen_scores(self) -> np.ndarray:
        return score(self._by_split[:, self._choice.setting], self._select.score)


def sweep_k(
    X: Any,
    y: Any,
    k: Any = None,
    splits: Any = 10,
    distance: str | list[str] = "euclidean",
    p: float = 2,
    scale: str = "minmax",
    weights: str | list[str] = "uniform",
    ties: str = "shared",
    seed: int = 0,
    *,
    test_size: float = 0.3,
    stratify: bool = True,
    groups: Any = None,
    class_weight: str | dict[Any, float] | None = None,
    score: str = "accuracy",
    rule: str = "best",
    impute_k: int = 5,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Score every k on every split, with scaling and imputation fitted inside each split.

    `X` is an array or a DataFrame, which may have gaps and categories. `k` lists the values to
    try: by default 1 to 15, or as many as a small table allows. `splits` is a count,
    "leave_one_out", a scikit-learn splitter, or (train, validation) pairs of positions. `groups`
    gives each row's group, or is "duplicates". The other arguments are those of params.yaml.
    """
    from nearkin.features import frames

    params = params_from_arguments(
        {
            "scale.method": ("scale", scale),
            "impute.k": ("impute_k", impute_k),
            "split.n_splits": ("splits", splits if isinstance(splits, Integral) else 1),
            "split.test_size": ("test_size", test_size),
            "split.stratify": ("stratify", stratify),
            "split.seed": ("seed", seed),
            "sweep.distances": ("distance", distance),
            "sweep.p": ("p", p),
            "sweep.weights": ("weights", weights),
            "sweep.class_weight": (
                "class_weight",
                None if isinstance(class_weight, dict) else class_weight,
            ),
            "sweep.ties": ("ties", ties),
            "select_k.score": ("score", score),
            "select_k.rule": ("rule", rule),
        }
    )
    ks = None if k is None else _k_values(k)

    rows = frames.as_rows(X)
    features = frames.learn_features(rows)
    classes, labels = frames.encode_labels(y, len(rows))
    if len(classes) < 2:
        raise InputError(f"y holds only one class, {classes[0]}. Give rows of at least two.")
    by_duplicates = isinstance(groups, str) and groups == "duplicates"
    codes = None if groups is None or by_duplicates else _group_codes(groups, len(rows))
    names, given = tuple(map(str, classes)), frames.encode_class_weights(class_weight, classes)
    dataset = Dataset(features, frames.encode_rows(rows, features), names, labels, codes, given)

    split = params.split.model_copy(update={"group": "duplicates" if by_duplicates else None})
    chosen = _splits(splits, dataset, split, rows)
    ks = ks or list(range(1, usual_k_max(chosen) + 1))
    plan = Plan.of(params, ks, k_name="The largest k")
    return Sweep(dataset, chosen, plan, params.select_k, n_jobs, scheduler)


def _k_values(k: Any) -> list[int]:
    values = np.atleast_1d(
        k[: MAX_K + 1] if isinstance(k, range) else list(k) if np.iterable(k) else k
    )
    if (
        values.dtype.kind not in "iu"
        or values.ndim > 1
        or not 1 <= values.min() <= values.max() <= MAX_K
    ):
        raise InputError(
            f"k is {k!r:.60}, but it should be whole numbers from 1 to {MAX_K:,}, such as "
            "range(1, 16)."
        )
    return values.tolist()


def _group_codes(groups: Any, n_rows: int) -> np.ndarray:
    import pandas as pd

    if np.shape(groups) != (n_rows,):
        raise InputError(
            f'groups should have one value for each of {n_rows:,} rows, or be "duplicates".'
        )
    codes, _ = pd.factorize(np.asarray(groups))
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes


def _splits(splits: Any, dataset: Dataset, params: SplitParams, rows: Any) -> Splits:
    if isinstance(splits, Integral):
        return draw_splits(dataset, params)
    if type(splits).__name__ == "LeaveOneOut" or (
        isinstance(splits, str) and splits == "leave_one_out"
    ):
        return draw_splits(dataset, params.model_copy(update={"method": "leave_one_out"}))
    if isinstance(splits, str) or not (hasattr(splits, "split") or np.iterable(splits)):
        raise InputError(
            f'splits is {splits!r:.60}, but it should be a count, "leave_one_out", a splitter, '
            "or a list of (train, validation) pairs."
        )
    groups = groups_of(dataset, params)
    if hasattr(splits, "split"):
        splits = splits.split(rows, dataset.labels, groups)
    return replace(splits_from_pairs(splits, len(dataset)), groups=groups)
