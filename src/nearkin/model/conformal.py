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

from nearkin.base.arrays import centered_ranks
from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.data.target import Target
from nearkin.splits.related import part_between

USUAL_COVERAGE = 0.9
_MOST_KEPT, _MOST_KEPT_A_CLASS = 4000, 400
# This much of the usual error follows each sign of doubt whatever the fit says, since the
# validation rows may hold none that lie as far out as a new row does.
_LEAST_PART = 0.1
_FEWEST_UNITS = 9  # that can promise 90%. Classes with fewer share their scores.


@dataclass(frozen=True)
class Conformal(ABC):
    scores: np.ndarray  # ascending, at even steps through the validation predictions
    n_units: int  # the rows or groups behind them, which may each be validated several times

    @classmethod
    @abstractmethod
    def fit(
        cls,
        target: Target,
        rows: np.ndarray,
        predictions: Predictions,
        units: np.ndarray,
        blocks: np.ndarray | None,
    ) -> Self:
        """Each validation has its row of the target, a unit (that row or its group), and a block.

        The rows of a block may err alike, and then count for fewer than they are.
        """

    @abstractmethod
    def spans(
        self, predictions: Predictions, unknown: np.ndarray, coverage: float, target: Target
    ) -> np.ndarray:
        """Return each prediction's range or set."""

    @staticmethod
    @abstractmethod
    def union(first: np.ndarray, second: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def holds(self, spans: np.ndarray, truth: np.ndarray) -> np.ndarray: ...

    def usual_coverage(self) -> float:
        return min(USUAL_COVERAGE, 100 * self.n_units // (self.n_units + 1) / 100)

    def check(self, coverage: float) -> None:
        if not isinstance(coverage, Real) or not 0 < coverage < 1:
            raise InputError(
                f"The coverage is {coverage!r}, but it should lie between 0 and 1, as 0.9 does."
            )
        if _rank(coverage, self.n_units) > self.n_units:
            most = math.floor(1000 * self.n_units / (self.n_units + 1)) / 1000
            raise InputError(
                f"The coverage is {coverage:g}, but the model was validated on only "
                f"{self.n_units:,} rows or groups. Lower it to {most:g} or less, or add more."
            )


@dataclass(frozen=True)
class Sets(Conformal):
    """The score is 1 minus the probability that the truth was given. Each class has its own row."""

    class_units: np.ndarray  # (n_classes,), or (1,) where one row of scores serves them all

    @classmethod
    def fit(
        cls,
        target: Target,
        rows: np.ndarray,
        predictions: Predictions,
        units: np.ndarray,
        blocks: np.ndarray | None,
    ) -> Self:
        truth = target.take(rows)
        labels, n_classes = truth.values, len(truth.names)
        scores = 1 - predictions.details[np.arange(len(labels)), labels]
        order = np.argsort(labels, kind="stable")
        members = np.split(order, np.cumsum(truth.classes.sizes)[:-1])
        is_rare = np.array([len(np.unique(units[own])) < _FEWEST_UNITS for own in members])
        n_kept = min(truth.classes.sizes.max(), _MOST_KEPT_A_CLASS)
        kept, class_units = np.ones((n_classes, n_kept)), np.zeros(n_classes, np.int64)
        for sharing in [*np.flatnonzero(~is_rare)[:, None], np.flatnonzero(is_rare)]:
            own = np.concatenate([order[:0], *(members[label] for label in sharing)])
            if len(own):
                kept[sharing] = _at_even_steps(scores[own], n_kept)
                own_blocks = None if blocks is None else blocks[own]
                class_units[sharing] = _n_units(scores[own], units[own], own_blocks)
        return cls(kept, _n_units(scores, units, blocks), class_units)

    def spans(
        self, predictions: Predictions, unknown: np.ndarray, coverage: float, target: Target
    ) -> np.ndarray:
        """Return (n, n_classes): those not ruled out, and all as likely as the predicted one."""
        # A class that was validated too seldom to promise anything is never ruled out.
        limits = [
            _limit(scores, n_units, coverage) if _rank(coverage, n_units) <= n_units else 1
            for scores, n_units in zip(self.scores, self.class_units.tolist(), strict=True)
        ]
        allowed = 1 - predictions.details <= np.array(limits) + 1e-12
        probabilities = predictions.details[np.arange(len(allowed)), predictions.values]
        return allowed | (predictions.details >= probabilities[:, None])

    @staticmethod
    def union(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return first | second

    def holds(self, spans: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (spans & (truth[:, None] == np.arange(spans.shape[1]))).any(axis=1)


@dataclass(frozen=True)
class Ranges(Conformal):
    """The score is the error, over the usual error of such a prediction."""

    slopes: np.ndarray  # the usual error is these times the signs of doubt
    log_shift: float | None = None  # if given, errors are those of log(target + this)

    @classmethod
    def fit(
        cls,
        target: Target,
        rows: np.ndarray,
        predictions: Predictions,
        units: np.ndarray,
        blocks: np.ndarray | None,
    ) -> Self:
        shift = target.log_shift if target.is_skewed else None
        errors = abs(_on_scale(predictions.values, shift) - _on_scale(target.values[rows], shift))
        signs = _signs_of_doubt(predictions, shift)
        slopes = _fit_usual_error(errors, signs)
        scores = errors / (signs @ slopes)
        kept = _at_even_steps(scores, min(len(scores), _MOST_KEPT))
        return cls(kept, _n_units(scores, units, blocks), slopes, shift)

    def spans(
        self, predictions: Predictions, unknown: np.ndarray, coverage: float, target: Target
    ) -> np.ndarray:
        """Return (n, 2). The `unknown` part of each row may vary as the whole target does."""
        shift, signs = self.log_shift, _signs_of_doubt(predictions, self.log_shift)
        reach = _limit(self.scores, self.n_units, coverage) * (signs @ self.slopes)
        if unknown.any():
            labels = _on_scale(target.values, shift)
            blind = np.quantile(abs(labels - np.median(labels)), coverage)
            reach = np.hypot(reach, blind * np.sqrt(unknown))
        ends = _on_scale(predictions.values, shift)[:, None] + reach[:, None] * [-1, 1]
        if shift is not None:
            ends = np.exp(ends.clip(-700, 700)) - shift
        return np.maximum(ends, min(target.floor, 0) if shift is not None else target.floor)

    @staticmethod
    def union(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.where([True, False], np.minimum(first, second), np.maximum(first, second))

    def holds(self, spans: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (spans[:, 0] <= truth) & (truth <= spans[:, 1])


CONFORMALS: dict[str, type[Conformal]] = {"classes": Sets, "numbers": Ranges}


def _at_even_steps(scores: np.ndarray, n_kept: int) -> np.ndarray:
    return np.sort(scores)[-(-np.arange(1, n_kept + 1) * len(scores) // n_kept) - 1]


def _n_units(scores: np.ndarray, units: np.ndarray, blocks: np.ndarray | None) -> int:
    """Count the units, as so many fewer as their blocks are alike (Kish's design effect)."""
    n_units = int(np.count_nonzero(np.bincount(units)))
    if blocks is None:
        return n_units
    _, codes, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    alike = part_between(codes, sizes, centered_ranks(scores.round(9)), significance=0.5)
    return max(round(n_units / (1 + max(n_units / len(sizes) - 1, 0) * max(alike, 0))), 1)


def _rank(coverage: float, n_units: int) -> int:
    return max(math.ceil(round((n_units + 1) * coverage, 9)), 1)


def _limit(scores: np.ndarray, n_units: int, coverage: float) -> float:
    # These rows also picked the winner, so its errors on them are a little small. Half a
    # standard error of the rank makes up for that.
    rank = _rank(coverage, n_units) + math.sqrt(n_units * coverage * (1 - coverage)) / 2
    return scores[math.ceil(min(rank / n_units, 1) * len(scores)) - 1]


def _on_scale(values: np.ndarray, log_shift: float | None) -> np.ndarray:
    return values if log_shift is None else np.log(values + log_shift)


def _signs_of_doubt(predictions: Predictions, log_shift: float | None) -> np.ndarray:
    """Return 1, the neighbors' spread and the nearest's distance; on a log scale, also 1 / size.

    The last lets the ratios be wider where the prediction is small. A third detail is how far
    ahead in time a row is: a drift's error grows with that, and a random walk's with its root.
    """
    spread, nearest, *ahead = predictions.details.T
    signs = [np.ones(len(spread)), spread, nearest]
    if log_shift is not None:
        size = predictions.values + log_shift
        signs = [signs[0], np.log1p(spread / size), nearest, np.sqrt(1 / size)]
    return np.column_stack([*signs, *ahead, *np.sqrt(ahead)])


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
