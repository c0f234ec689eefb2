"""A finished sweep, which prints itself and draws its own figures."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nearkin.base.errors import InputError
from nearkin.columns.inputs import Inputs
from nearkin.evaluation.validation import Validation, validate
from nearkin.model.model import Model, Source
from nearkin.neighbors.threads import Threads
from nearkin.params.keys import Interface, interface
from nearkin.params.sections import SelectParams
from nearkin.selection.choose import choose, pick
from nearkin.selection.conclude import conclude
from nearkin.selection.copies import distance_to_screen, suspected_copies
from nearkin.selection.outcome import Outcome
from nearkin.selection.setup import SweepSetup
from nearkin.selection.sweep import sweep
from nearkin.selection.trial import Trial
from nearkin.selection.trials import run_trials
from nearkin.splits.notes import split_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nearkin.estimators.classifier import KNNClassifier
    from nearkin.estimators.regressor import KNNRegressor
    from nearkin.geometry.learn import LearnedDistance


class Sweep:
    """The scores of every candidate on every split, and what follows from them.

    Only the scores are computed at once. The estimate and the checks wait until they are used.
    """

    def __init__(
        self,
        setup: SweepSetup,
        select: SelectParams,
        caller: Interface,
        inputs: Inputs | None = None,
        with_row_order: bool = True,
        may_part_copies: bool = False,
        learned: LearnedDistance | None = None,
    ) -> None:
        """Run the sweep. It keeps its predictions, unless they are quick to make again.

        `may_part_copies` says that nobody looked for copies before these splits were drawn.
        `learned` is the distance of all the rows, if it is known.
        """
        dataset, splits, plan = setup.dataset, setup.splits, setup.plan
        self._tallies, kept = sweep(setup, keep=caller != "function" or plan.learns)
        self._with_row_order, self._may_part_copies = with_row_order, may_part_copies
        self._setup, self._select, self._caller, self._inputs = setup, select, caller, inputs
        self._learned = learned
        score = dataset.target.score(select.score)
        candidate, k = pick(score.merit(self._tallies.scores(score)).mean(axis=0))
        self._choice = choose(self._tallies, splits, score, select.rule, plan.ks[k], int(candidate))
        self._winner = winner = plan.candidates[self._choice.candidate]
        self.task: str = dataset.target.task
        self.best_k: int = plan.ks[self._choice.k]
        self.best_variant: str = winner.variant
        self.best_distance: str = winner.distance
        self.best_weights: str = winner.weights
        self.best_log_target: bool = winner.log_target
        self.best_boost: bool = winner.boost
        # Only the winner's predictions outlive this call, so that a fitted estimator stays small.
        own = slice(self._choice.candidate, self._choice.candidate + 1)
        best = slice(self._choice.k, self._choice.k + 1)
        self._kept = kept.at((own, slice(None), best)).copy() if kept else None
        self._of_winner = replace(setup, plan=plan.only(winner, [self.best_k]))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each candidate and split, as in metrics/sweep.csv."""
        return pd.DataFrame(self._tallies.table(), copy=False)

    @property
    def plateau(self) -> list[int]:
        """The values of k that cannot be told from the best."""
        return self._outcome.plateau

    @property
    def estimate(self) -> float:
        """The score to expect on new rows, corrected for having picked the winner."""
        return self._outcome.estimate

    @property
    def estimate_known(self) -> float | None:
        """The score on known values of the column whose new ones do worst, if any clearly does."""
        return self._answer.both_estimates()["estimate_known"]

    @property
    def estimate_new(self) -> float | None:
        """The score on new values of that column, or on later rows."""
        return self._answer.both_estimates()["estimate_new"]

    @property
    def contrasts(self) -> list[dict[str, Any]]:
        """Each such `column` with its `kind` and its `known` and `new` scores, the worst first."""
        return [contrast.model_dump() for contrast in self._answer.contrasts]

    @property
    def interval(self) -> tuple[float, float]:
        """The estimate's 95% interval."""
        return self._outcome.interval

    @property
    def baseline(self) -> float:
        """The score of the best fixed answer, or of the same as last time if that does better."""
        return self._outcome.baseline

    @property
    def summary(self) -> dict[str, Any]:
        """The content of metrics/summary.json."""
        return self._outcome.summary()

    @cached_property
    def checks(self) -> list[str]:
        """Reasons to doubt the answer, each with what to do."""
        from nearkin.evaluation.checks import run_checks

        with interface(self._caller):
            return run_checks(self._setup, self._outcome)

    def model(self) -> KNNClassifier | KNNRegressor:
        """Return the winner, fitted on all the rows."""
        from nearkin.estimators.saved import as_estimator

        return as_estimator(*self._fitted()).set_params(n_jobs=self._setup.workers.n_jobs)

    def confusion_matrix(self, k: int | None = None) -> pd.DataFrame:
        """Count the validation predictions at `k`, by default the best. Rows are true classes.

        Numbers are counted in five bands.
        """
        if k is not None and k not in self._setup.plan.ks:
            raise InputError(f"k = {k} was not in the sweep. Give one of the values that were.")
        is_best = k is None or k == self.best_k
        found = self._validation if is_best else validate(self._setup, self._winner, [k or 0])[0]
        names = list(found.target.classes.names)
        return pd.DataFrame(found.confusion(), names, names)

    def plot_curve(self) -> Figure:
        """Draw the mean score by k, with its spread, the plateau, the best k and the baseline."""
        from nearkin.report.score_figures import k_curve

        return k_curve(self._tallies, self._outcome)

    def plot_heatmap(self) -> Figure:
        """Draw the score of each split at each k."""
        from nearkin.report.score_figures import heatmap

        return heatmap(self._tallies, self._outcome)

    def plot_variants(self) -> Figure:
        """Draw the best score of each variant, beside those of guessing and of the trend alone."""
        from nearkin.report.bar_figures import ladder

        return ladder(self._outcome, {})

    def plot_predictions(self) -> Figure:
        """Draw ROC and reliability curves for classes, or predicted against actual for numbers."""
        from nearkin.report.chart_figure import chart_figure

        return chart_figure(self._validation.charts(), self.best_k)

    def plot_confusion(self, k: int | None = None) -> Figure:
        """Draw the confusion matrix at `k`, by default the best."""
        from nearkin.report.confusion_figure import confusion

        counts = self.confusion_matrix(k)
        return confusion(counts.to_numpy(), list(counts.index), k or self.best_k, self.task)

    def __repr__(self) -> str:
        from nearkin.report.text import sweep_text

        return sweep_text(self._answer, self._tallies, self._notes, self.checks)

    def _repr_html_(self) -> str:
        from nearkin.report.page import notebook_html

        plan = self._setup.plan
        return notebook_html(self._answer, plan, self._notes, self.checks, self.plot_curve())

    @property
    def _notes(self) -> list[str]:
        """What was decided for a Python caller. The command has said it already."""
        with interface(self._caller):
            choice = split_choice(self._setup.dataset)
        return list(filter(None, [*self._inputs.notes, choice])) if self._inputs else []

    @cached_property
    def _outcome(self) -> Outcome:
        return conclude(
            self._setup.dataset, self._setup.splits, self._tallies, self._select, self._choice
        )

    @cached_property
    def _validation(self) -> Validation:
        return validate(self._of_winner, self._winner, [self.best_k], self._kept)[0]

    @cached_property
    def _trials(self) -> list[Trial]:
        setup = self._of_winner
        if self._may_part_copies:
            learned = distance_to_screen(setup.dataset, self._setup.plan.learns)
            found = suspected_copies(setup.dataset, learned)
            if copies := min(found, key=lambda link: link.codes.max(), default=None):
                dataset = replace(setup.dataset, group=replace(copies, is_applied=False))
                setup = replace(setup, dataset=dataset)
        score = setup.dataset.target.score(self._select.score)
        return run_trials(
            setup, self._tallies, self._choice, score, self._kept, self._with_row_order
        )

    @cached_property
    def _answer(self) -> Outcome:
        return self._outcome.with_contrasts(self._trials)

    def _fitted(self) -> tuple[Model, np.ndarray | None, bool]:
        assert self._inputs
        settings = self._setup.plan.model_settings(self._winner, self.best_k)
        threads = Threads(self._setup.workers.n_jobs)
        source = Source(self._inputs.ids)
        model = Model.fit(self._setup.dataset, settings, source, threads, distance=self._learned)
        self._learned = None  # It holds a copy of the rows, which a fitted estimator should not.
        model = self._validation.finished(model, self._trials)
        return model, self._inputs.classes, self._inputs.is_named
