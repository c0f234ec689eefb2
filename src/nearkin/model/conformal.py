"""Ranges and sets that hold the truth as often as asked, judged by the validation predictions.

Each validation prediction gets a surprise: for a class, 1 minus the chance it gave the truth; for
a number, its error over its usual error. A new prediction then allows whatever would be no more
surprising than that share of them were (Vovk, Gammerman and Shafer, 2005).
"""

import math
from itertools import combinations
from numbers import Real
from typing import NamedTuple

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.tables.target import Classes, Numbers, Target

_MOST_KEPT = 4000
# This much of the usual error follows each sign of doubt whatever the fit says, since the
# validation rows may hold none that lie as far out as a new row does.
_LEAST_PART = 0.1


class Conformal(NamedTuple):
    surprises: np.ndarray  # ascending, at even steps through the validation predictions
    n_units: int  # the rows or groups behind them, which may each be validated several times
    # For numbers, the usual error: a constant, and a multiple of each of a prediction's details.
    slopes: np.ndarray

    @classmethod
    def fit(cls, truth: Target, predictions: Predictions, n_units: int) -> "Conformal":
        if isinstance(truth, Classes):
            slopes = np.zeros(0)
            surprises = 1 - predictions.details[np.arange(len(truth.values)), truth.values]
        else:
            errors = abs(predictions.values - truth.values)
            slopes = _fit_usual_error(errors, predictions.details)
            surprises = errors / (slopes[0] + predictions.details @ slopes[1:])
        n_kept = min(len(surprises), _MOST_KEPT)
        steps = -(-np.arange(1, n_kept + 1) * len(surprises) // n_kept) - 1
        return cls(np.sort(surprises)[steps], n_units, slopes)

    def intervals(
        self, predictions: Predictions, unknown: np.ndarray, coverage: float, target: Target
    ) -> np.ndarray:
        """Return (n, 2). The `unknown` part of each row may vary as the whole target does."""
        assert isinstance(target, Numbers)
        usual = self.slopes[0] + predictions.details @ self.slopes[1:]
        reach, values = self.limit(coverage) * usual, predictions.values
        if unknown.any():
            blind = np.quantile(abs(target.values - np.median(target.values)), coverage)
            reach = np.hypot(reach, blind * np.sqrt(unknown))
        return np.stack([np.maximum(values - reach, target.floor), values + reach], axis=1)

    def sets(self, predictions: Predictions, coverage: float) -> np.ndarray:
        """Return (n, n_classes): those not ruled out, and all as likely as the predicted one."""
        allowed = 1 - predictions.details <= self.limit(coverage) + 1e-12
        chances = predictions.details[np.arange(len(allowed)), predictions.values]
        return allowed | (predictions.details >= chances[:, None])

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
        return self.surprises[math.ceil(min(rank / self.n_units, 1) * len(self.surprises)) - 1]

    def _rank(self, coverage: float) -> int:
        return max(math.ceil(round((self.n_units + 1) * coverage, 9)), 1)


def _fit_usual_error(errors: np.ndarray, details: np.ndarray) -> np.ndarray:
    """Fit the errors by least squares, with no slope below 0."""
    signs = np.column_stack([np.ones(len(errors)), details])
    # Relative to the largest, squares neither overflow nor vanish.
    largest = np.where(signs.any(axis=0), signs.max(axis=0), 1)
    sizes = largest * np.sqrt(((signs / largest) ** 2).mean(axis=0))
    sizes, size = np.where(sizes > 0, sizes, np.inf), errors.mean() or 1.0
    signs, errors = signs / sizes, errors / size
    gram, products, fits = signs.T @ signs, signs.T @ errors, []
    for used in (list(c) for n in (1, 2, 3) for c in combinations(range(3), n)):
        fit = np.zeros(3)
        fit[used] = np.linalg.lstsq(gram[np.ix_(used, used)], products[used])[0]
        fits += [fit] * bool((fit >= 0).all())
    best = min(fits, key=lambda fit: fit @ gram @ fit - 2 * fit @ products)
    return size * (best * (1 - 3 * _LEAST_PART) + _LEAST_PART) / sizes
