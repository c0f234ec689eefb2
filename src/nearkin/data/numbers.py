"""A target of numbers."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.base.scores import Score, amount
from nearkin.data.classes import Classes
from nearkin.data.target import Target
from nearkin.params.keys import Key, SettingError

# Squared errors must neither overflow nor vanish.
MAX_TARGET = 1e100
_N_BANDS = 5
_N_STRATA = 10


@dataclass(frozen=True)
class Numbers(Target):
    """`values` are float64, in the user's units."""

    # Models of formats 1 and 2 stop at 0 even if every target is positive.
    may_reach_zero: bool = False

    task = "numbers"
    noun = "value"
    tallies = ("errors", "ratios")
    headline = ("rmse",)

    @property
    def description(self) -> str:
        low, high = self.values.min(), self.values.max()
        digits = 6 if f"{low:g}" != f"{high:g}" else 15
        return f"a numeric target from {low:.{digits}g} to {high:.{digits}g}"

    @cached_property
    def floor(self) -> float:
        least = self.values.min()
        if least < 0:
            return -np.inf
        return 0 if self.may_reach_zero else least / 2

    @cached_property
    def log_shift(self) -> float | None:
        """What to add before taking logs: nothing, or if some are 0, the least of the others."""
        if self.values.min() < 0 or not self.values.any():
            return None
        return 0 if self.values.all() else float(self.values[self.values > 0].min())

    @cached_property
    def is_skewed(self) -> bool:
        """Whether it has a long upper tail, which logs would make clearly more even."""
        if self.log_shift is None or not np.ptp(self.values):
            return False
        ordered = np.sort(self.values)  # Sums in this order do not depend on the order of the rows.
        skewness = _skewness(ordered)
        return skewness > 1 and abs(_skewness(np.log(ordered + self.log_shift))) < skewness

    @property
    def n_details(self) -> int:
        return 2

    @property
    def prediction_type(self) -> np.dtype:
        return np.dtype(np.float64)

    @property
    def strata(self) -> np.ndarray:
        n_strata = min(_N_STRATA, len(self.values) // 10 + 1)
        return np.searchsorted(self._edges(n_strata), self.values)

    def with_class_weight(self, class_weight: Any) -> Self:
        if class_weight:
            raise SettingError(
                Key.CLASS_WEIGHT,
                "is set, but the target holds numbers, which have no classes. "
                "Remove it, or change the task.",
            )
        return self

    def as_classes(self, values: np.ndarray) -> Classes:
        edges = self._edges(_N_BANDS)
        marks = [amount(edge, 3) for edge in edges]
        marks = marks if len(set(marks)) == len(marks) else list(map(str, edges))
        spans = [f"up to {marks[0]}", *map(" to ".join, pairwise(marks)), f"over {marks[-1]}"]
        # The letters keep the bands in order wherever they are sorted as text.
        names = [f"{chr(ord('A') + at)}: {span}" for at, span in enumerate(spans)]
        return Classes(np.searchsorted(edges, values).astype(np.int32), tuple(names))

    def guesses(self, means: np.ndarray) -> Predictions:
        return Predictions(means, np.empty((len(means), 0)))

    def guess_words(self, score: Score) -> str:
        return "always guessing the mean"

    def by_group(self, groups: np.ndarray) -> Self:
        return replace(self, values=np.bincount(groups, self.values) / np.bincount(groups))

    def missed_by(self, others: np.ndarray) -> np.ndarray:
        return abs(self.values - others.mean(axis=1))

    def is_sound(self) -> bool:
        return bool((abs(self.values) <= MAX_TARGET).all())

    def text(self, value: Any) -> str:
        """Give enough digits to show a thousandth of the targets' spread."""
        magnitude = np.log10(max(abs(value) / (self._spread or 1), 0.1))
        return amount(float(value), min(4 + int(np.floor(magnitude)), 15))

    def decoded(self, values: np.ndarray) -> np.ndarray:
        return values

    def to_json(self) -> dict[str, Any]:
        return {"task": self.task}

    @cached_property
    def _spread(self) -> float:
        return float(abs(self.values - np.median(self.values)).mean())

    def _edges(self, n_bands: int) -> np.ndarray:
        """Return the tops of bands of about equal size, all but the last."""
        ordered = np.sort(self.values)
        edges = np.unique(ordered[len(ordered) * np.arange(1, n_bands) // n_bands])
        edges = edges[edges < ordered[-1]]
        return edges if len(edges) else ordered[:1]


def _skewness(values: np.ndarray) -> float:
    centered = (values - values.mean()) / (np.ptp(values) or 1)
    return float((centered**3).mean() / (centered.std() or 1) ** 3)


def checked_numbers(values: np.ndarray, name: str) -> Numbers:
    if not (abs(values) <= MAX_TARGET).all():
        raise InputError(
            f"{name} holds {values[abs(values).argmax()]:g}, but a target must lie within "
            f"±{MAX_TARGET:g}. Correct it, or leave the row out."
        )
    if 0 < np.ptp(values) < 1 / MAX_TARGET:
        raise InputError(
            f"{name} varies by less than {1 / MAX_TARGET:g}, which is too little to score. "
            "Multiply it by a large number."
        )
    return Numbers(np.array(values, np.float64))
