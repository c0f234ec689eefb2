"""Ranges and sets that hold the truth as often as asked, judged by the validation predictions.

Each validation prediction gets a nonconformity score. A new prediction then allows whatever would
score no higher than that share of them did (Vovk, Gammerman and Shafer, 2005).
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.data.target import Target

_MOST_KEPT = 4000
# This much of the usual error follows each sign of doubt whatever the fit says, since the
# validation rows may hold none that lie as far out as a new row does.
_LEAST_PART = 0.1


@dataclass(frozen=True)
class Conformal(ABC):
    scores: np.ndarray  # ascending, at even steps through the validation predictions
    n_units: int  # the rows or groups behind them, which may each be validated several times
    slopes: np.ndarray  # for numbers: the usual error is these times the signs of doubt
    log_shift: float | None = None  # if given, errors are those of log(target + this)

    @classmethod
    def fit(cls, target: Target, rows: np.ndarray, predictions: Predictions, n_units: int) -> Self:
        """`rows` are those of the target that were predicted."""
        log_shift = target.log_shift if target.is_skewed else None
        scores, slopes = cls._nonconformity(target.values[rows], predictions, log_shift)
        n_kept = min(len(scores), _MOST_KEPT)
        steps = -(-np.arange(1, n_kept + 1) * len(scores) // n_kept) - 1
        return cls(np.sort(scores)[steps], n_units, slopes, log_shift)

    @staticmethod
    @abstractmethod
    def _nonconformity(
        truth: np.ndarray, predictions: Predictions, log_shift: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each prediction's score, and the slopes."""

    @abstractmethod
    def spans(
        self, predictions: Predictions, unknown: np.ndarray, coverage: float, target: Target
    ) -> np.ndarray:
        """Return each prediction's range or set."""

    def can_promise(self, coverage: float) -> bool:
        return self._rank(coverage) <= self.n_units

    def limit(self, coverage: float) -> float:
        if not isinstance(coverage, Real) or not 0 < coverage < 1:
            raise InputError(
                f"The coverage is {coverage!r}, but it should lie between 0 and 1, as 0.9 does."
            )
        if not self.can_promise(coverage):
            most = math.floor(1000 * self.n_units / (self.n_units + 1)) / 1000
            raise InputError(
                f"The coverage is {coverage:g}, but the model was validated on only "
                f"{self.n_units:,} rows or groups. Lower it to {most:g} or less, or add more."
            )
        # These rows also picked the winner, so its errors on them are a little small. Half a
        # standard error of the rank makes up for that.
        rank = self._rank(coverage) + math.sqrt(self.n_units * coverage * (1 - coverage)) / 2
        return self.scores[math.ceil(min(rank / self.n_units, 1) * len(self.scores)) - 1]

    def _rank(self, coverage: float) -> int:
        return max(math.ceil(round((self.n_units + 1) * coverage, 9)), 1)


class Sets(Conformal):
    """The score is 1 minus the probability that the truth was given."""

    @staticmethod
    def _nonconformity(
        truth: np.ndarray, predictions: Predictions, log_shift: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        return 1 - predictions.details[np.arange(len(truth)), truth], np.zeros(0)

    def spans(
        self, predictions: Predictions, unknown: np.ndarray, coverage: float, target: Target
    ) -> np.ndarray:
        """Return (n, n_classes): those not ruled out, and all as likely as the predicted one."""
        allowed = 1 - predictions.details <= self.limit(coverage) + 1e-12
        probabilities = predictions.details[np.arange(len(allowed)), predictions.values]
        return allowed | (predictions.details >= probabilities[:, None])


class Ranges(Conformal):
    """The score is the error, over the usual error of such a prediction."""

    @staticmethod
    def _nonconformity(
        truth: np.ndarray, predictions: Predictions, log_shift: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        errors = abs(_on_scale(predictions.values, log_shift) - _on_scale(truth, log_shift))
        signs = _signs_of_doubt(predictions, log_shift)
        slopes = _fit_usual_error(errors, signs)
        return errors / (signs @ slopes), slopes

    def spans(
        self, predictions: Predictions, unknown: np.ndarray, coverage: float, target: Target
    ) -> np.ndarray:
        """Return (n, 2). The `unknown` part of each row may vary as the whole target does."""
        shift, signs = self.log_shift, _signs_of_doubt(predictions, self.log_shift)
        reach = self.limit(coverage) * (signs @ self.slopes)
        if unknown.any():
            labels = _on_scale(target.values, shift)
            blind = np.quantile(abs(labels - np.median(labels)), coverage)
            reach = np.hypot(reach, blind * np.sqrt(unknown))
        ends = _on_scale(predictions.values, shift)[:, None] + reach[:, None] * [-1, 1]
        if shift is not None:
            ends = np.exp(ends.clip(-700, 700)) - shift
        return np.maximum(ends, min(target.floor, 0) if shift is not None else target.floor)


CONFORMALS: dict[str, type[Conformal]] = {"classes": Sets, "numbers": Ranges}


def _on_scale(values: np.ndarray, log_shift: float | None) -> np.ndarray:
    return values if log_shift is None else np.log(values + log_shift)


def _signs_of_doubt(predictions: Predictions, log_shift: float | None) -> np.ndarray:
    """Return 1, the neighbors' spread and the nearest's distance; on a log scale, also 1 / size.

    The last lets the ratios be wider where the prediction is small.
    """
    spread, nearest = predictions.details.T
    ones = np.ones(len(spread))
    if log_shift is None:
        return np.column_stack([ones, spread, nearest])
    size = predictions.values + log_shift
    return np.column_stack([ones, np.log1p(spread / size), nearest, np.sqrt(1 / size)])


def _fit_usual_error(errors: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Fit the errors by least squares, with no slope below 0."""
    from scipy.optimize import nnls  # Predicting does not pay for the import.

    # Relative to the largest, squares neither overflow nor vanish.
    largest = np.where(signs.any(axis=0), signs.max(axis=0), 1)
    sizes = largest * np.sqrt(((signs / largest) ** 2).mean(axis=0))
    sizes, size = np.where(sizes > 0, sizes, np.inf), errors.mean() or 1.0
    best, _ = nnls(signs / sizes, errors / size)
    best *= 1 - 3 * _LEAST_PART
    best[:3] += _LEAST_PART
    return size * best / sizes
