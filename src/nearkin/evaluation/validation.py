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
from nearkin.evaluation.novelties import novelties_of
from nearkin.model.calibration import Calibration
from nearkin.model.conformal import CONFORMALS
from nearkin.model.model import Model
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Candidate
from nearkin.selection.setup import SweepSetup
from nearkin.selection.sweep import predictions_at
from nearkin.selection.trial import Trial

_MOST_PROBABILITY_COLUMNS = 100


@dataclass(frozen=True)
class Validation(ABC):
    target: Target  # of the whole table
    k: int
    rows: np.ndarray  # (n_validations,)
    predictions: Predictions  # (n_validations,)
    units: np.ndarray  # (n_rows,): each row's group, or else its position
    calibration: Calibration | None = None  # which the probabilities have been through

    @property
    def truth(self) -> Target:
        return self.target.take(self.rows)

    @cached_property
    def times_validated(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=len(self.target.values))

    def finished(self, model: Model, trials: Sequence[Trial]) -> Model:
        """Return the model with what only validation can give it: calibration, ranges and sets."""
        target, units = self.target, self.units[self.rows]
        conformal = CONFORMALS[target.task].fit(target, self.rows, self.predictions, units, None)
        model = replace(model, conformal=conformal, calibration=self.calibration)
        return replace(model, novelties=tuple(novelties_of(model, trials)))

    def confusion(self) -> np.ndarray:
        """Return counts (n_classes, n_classes), with a row for each true class or band."""
        truth, predicted = map(self.target.as_classes, (self.truth.values, self.predictions.values))
        n_classes = len(truth.names)
        cells = truth.values.astype(np.int64) * n_classes + predicted.values
        return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)

    def joined(self, other: Validation) -> Self:
        predictions = map(np.concatenate, zip(self.predictions, other.predictions, strict=True))
        rows = np.concatenate([self.rows, other.rows])
        return replace(self, rows=rows, predictions=Predictions(*predictions))

    def calibrated(self, given: Calibration | None, balanced: bool) -> Self:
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
    def calibrated(self, given: Calibration | None, balanced: bool) -> Self:
        winners, shares = self.predictions
        n_units = int(np.count_nonzero(np.bincount(self.units[self.rows])))
        weights = self.target.classes.decision_weights(balanced)
        fitted = given or Calibration.fit(self.truth.values, shares, n_units, weights)
        predictions = Predictions(winners, fitted.probabilities(shares))
        return replace(self, predictions=predictions, calibration=fitted)

    def top_sentence(self) -> str:
        return charts.top_sentence(self.truth.classes, self.predictions.details)

    def charts(self) -> list[Chart]:
        return charts.class_charts(self.truth.classes, self.predictions)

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
    target, splits, validations = setup.dataset.target, setup.splits, []
    for k, own in zip(ks, predictions_at(setup, candidate, ks, kept), strict=True):
        found = _TYPES[target.task](target, k, splits.validations[0], own, splits.units)
        # A plain vote's shares stay as the textbook defines them.
        if VARIANTS[candidate.variant].is_learned:
            found = found.calibrated(calibration, setup.plan.method.class_weight == "balanced")
        validations.append(found)
    return validations
