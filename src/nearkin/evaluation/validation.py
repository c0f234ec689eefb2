"""One candidate's validation predictions, beside the truth."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nearkin.base.errors import count
from nearkin.base.predictions import Predictions
from nearkin.data.target import Target
from nearkin.evaluation import charts
from nearkin.evaluation.findings import Chart
from nearkin.model.calibration import Calibration
from nearkin.model.conformal import CONFORMALS
from nearkin.model.model import Model
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Candidate
from nearkin.selection.setup import SweepSetup
from nearkin.selection.sweep import predict_validations

_MOST_PROBABILITY_COLUMNS = 100


@dataclass(frozen=True)
class Validation(ABC):
    target: Target  # of the whole table
    k: int
    rows: np.ndarray  # (n_validations,)
    predictions: Predictions  # (n_validations,)
    n_units: int  # the rows or groups that were validated
    calibration: Calibration | None = None  # which the probabilities have been through

    @property
    def truth(self) -> Target:
        return self.target.take(self.rows)

    @cached_property
    def times_validated(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=len(self.target.values))

    def finished(self, model: Model) -> Model:
        """Return the model with what only validation can give it: calibration, ranges and sets."""
        conformal = CONFORMALS[self.target.task].fit(
            self.target, self.rows, self.predictions, self.n_units
        )
        return replace(model, conformal=conformal, calibration=self.calibration)

    def confusion(self) -> np.ndarray:
        """Return counts (n_classes, n_classes), with a row for each true class or band."""
        truth, predicted = map(self.target.as_classes, (self.truth.values, self.predictions.values))
        n_classes = len(truth.names)
        cells = truth.values.astype(np.int64) * n_classes + predicted.values
        return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)

    def joined(self, other: "Validation") -> Self:
        predictions = map(np.concatenate, zip(self.predictions, other.predictions, strict=True))
        rows = np.concatenate([self.rows, other.rows])
        return replace(self, rows=rows, predictions=Predictions(*predictions))

    def calibrated(self, given: Calibration | None) -> Self:
        return self

    def top_sentence(self) -> str:
        return ""

    @abstractmethod
    def charts(self) -> list[Chart]: ...

    @abstractmethod
    def row_columns(self, usual: np.ndarray) -> dict[str, np.ndarray]:
        """Return what validation.csv says of each row, beside its `usual` prediction."""

    @abstractmethod
    def misses(self) -> np.ndarray:
        """Return how badly each row of the table is missed."""

    @abstractmethod
    def verdict(self, row: int) -> str:
        """Say how a row was missed, as the end of a sentence."""

    def _mean_by_row(self, values: np.ndarray) -> np.ndarray:
        times = self.times_validated
        return np.bincount(self.rows, values, len(times)) / times.clip(1)


class ClassValidation(Validation):
    def calibrated(self, given: Calibration | None) -> Self:
        winners, shares = self.predictions
        fitted = given or Calibration.fit(self.truth.values, shares, self.n_units)
        predictions = Predictions(winners, fitted.probabilities(shares))
        return replace(self, predictions=predictions, calibration=fitted)

    def top_sentence(self) -> str:
        return charts.top_sentence(self.truth.classes, self.predictions.details)

    def charts(self) -> list[Chart]:
        return charts.class_charts(self.truth.classes, self.predictions.details)

    def row_columns(self, usual: np.ndarray) -> dict[str, np.ndarray]:
        probabilities = self.predictions.details
        columns = {"doubt": 1 - probabilities[np.arange(len(self.rows)), self.truth.values]}
        if len(self.target.names) <= _MOST_PROBABILITY_COLUMNS:
            columns.update(zip((f"p_{n}" for n in self.target.names), probabilities.T, strict=True))
        return {name: self._mean_by_row(column).round(12) for name, column in columns.items()}

    def misses(self) -> np.ndarray:
        is_wrong = self.predictions.values != self.truth.values
        return np.bincount(self.rows, is_wrong, len(self.target.values))

    def verdict(self, row: int) -> str:
        own = self.predictions.values[self.rows == row]
        wrong = own[own != self.target.values[row]]
        usual = self.target.text(np.bincount(wrong).argmax())
        return f"was wrong {len(wrong)} of {count(len(own), 'time')}, usually as {usual}"


class NumberValidation(Validation):
    def charts(self) -> list[Chart]:
        # One prediction of each row.
        firsts = np.unique(self.rows, return_index=True)[1]
        return charts.number_charts(self.truth.values[firsts], self.predictions.values[firsts])

    def row_columns(self, usual: np.ndarray) -> dict[str, np.ndarray]:
        return {"error": usual - self.target.values}

    def misses(self) -> np.ndarray:
        return abs(self._mean_by_row(self.predictions.values - self.truth.values))

    def verdict(self, row: int) -> str:
        usual = self.predictions.values[self.rows == row].mean()
        return f"was predicted as {self.target.text(usual)}"


_TYPES: dict[str, type[Validation]] = {"classes": ClassValidation, "numbers": NumberValidation}


def validate(
    setup: SweepSetup,
    candidate: Candidate,
    ks: Sequence[int],
    kept: Predictions | None = None,
    calibration: Calibration | None = None,
) -> list[Validation]:
    """Return a candidate's validation at each of `ks`, searching again if the sweep `kept` none."""
    if kept is None or not set(ks) <= set(setup.plan.ks):
        setup = replace(setup, plan=setup.plan.only(candidate, ks))
        kept = predict_validations(setup)
    target, splits, plan = setup.dataset.target, setup.splits, setup.plan
    validations = []
    for k in ks:
        own = kept.at((plan.candidates.index(candidate), slice(None), plan.ks.index(k))).copy()
        found = _TYPES[target.task](target, k, splits.validations[0], own, splits.n_validated_units)
        # A plain vote's shares stay as the textbook defines them.
        is_learned = VARIANTS[candidate.variant].is_learned
        validations.append(found.calibrated(calibration) if is_learned else found)
    return validations
