"""A finished sweep, which prints itself and draws its own figures."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.errors import InputError
from nearkin.features.dataset import Dataset
from nearkin.params.sections import SelectParams
from nearkin.selection.choose import choose
from nearkin.selection.outcome import Outcome, conclude
from nearkin.selection.plan import Plan
from nearkin.selection.scores import confusion_matrix, score, score_table
from nearkin.selection.splits import Splits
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
