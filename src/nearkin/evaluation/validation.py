"""One candidate's validation predictions, beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.features.dataset import Dataset
from nearkin.model.calibration import Calibration
from nearkin.model.conformal import Conformal
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Candidate
from nearkin.selection.plan import Plan
from nearkin.selection.splits import Splits
from nearkin.selection.sweep import predict_validations
from nearkin.tables.target import Classes, Target


@dataclass(frozen=True)
class Validation:
    target: Target  # of the whole table
    splits: Splits
    k: int
    predictions: Predictions  # (n_validations,)
    calibration: Calibration | None = None  # which the predictions' chances have been through

    @property
    def rows(self) -> np.ndarray:
        return self.splits.validations[0]

    @property
    def truth(self) -> Target:
        return self.target.take(self.rows)

    def calibrated(self, given: Calibration | None) -> "Validation":
        if not isinstance(self.target, Classes):
            return self
        winners, shares = self.predictions
        fitted = given or Calibration.fit(self.truth.values, shares, self.splits.n_validated_units)
        predictions = Predictions(winners, fitted.chances(shares))
        return replace(self, predictions=predictions, calibration=fitted)

    def conformal(self) -> Conformal:
        return Conformal.fit(self.truth, self.predictions, self.splits.n_validated_units)

    def confusion(self) -> np.ndarray:
        """Return counts (n_classes, n_classes), with a row for each true class or band."""
        truth, predicted = map(self.target.as_classes, (self.truth.values, self.predictions.values))
        n_classes = len(truth.names)
        cells = truth.values.astype(np.int64) * n_classes + predicted.values
        return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


@dataclass(frozen=True)
class Swept:
    """A finished sweep's inputs, and its predictions if they were few enough to keep."""

    dataset: Dataset
    splits: Splits
    plan: Plan
    kept: Predictions | None = None
    n_jobs: int | None = None
    scheduler: str | None = None

    def validations(
        self, candidate: Candidate, ks: Sequence[int], calibration: Calibration | None = None
    ) -> list[Validation]:
        """Return a candidate's predictions at each of `ks`, searching again if none were kept."""
        plan, predictions = self.plan, self.kept
        if predictions is None or not set(ks) <= set(plan.ks):
            plan = plan.only(candidate, ks)
            where = (self.n_jobs, self.scheduler)
            predictions = predict_validations(self.dataset, self.splits, plan, *where)
        own = predictions.at(plan.candidates.index(candidate))
        parts = [own.at((slice(None), [plan.ks.index(k)])).at((slice(None), 0)) for k in ks]
        target = self.dataset.target
        found = [Validation(target, self.splits, *each) for each in zip(ks, parts, strict=True)]
        # A plain vote's shares stay as the textbook defines them.
        return [
            v.calibrated(calibration) if VARIANTS[candidate.variant].is_learned else v
            for v in found
        ]
