"""The column to predict: classes or numbers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from nearkin.base.errors import InputError, listing
from nearkin.base.predictions import Predictions
from nearkin.base.scores import SCORES, Score, scores_of
from nearkin.params.choices import Task

if TYPE_CHECKING:
    from nearkin.data.classes import Classes


@dataclass(frozen=True)
class Target(ABC):
    values: np.ndarray  # (n_rows,)
    names: tuple[str, ...] = ()  # of the classes, if there are any
    costs: tuple[float, ...] | None = None  # of missing a row of each class, if the user says

    task: ClassVar[Task]
    noun: ClassVar[str]  # for one of its values
    tallies: ClassVar[tuple[str, ...]]  # those that suit it; every sweep keeps the first
    headline: ClassVar[tuple[str, ...]]  # the scores that a summary gives; the first is the default

    @cached_property
    def classes(self) -> Classes:
        return self.as_classes(self.values)

    @cached_property
    def floor(self) -> float:
        """The least prediction: above 0 for a positive target, and 0 for a count."""
        return -np.inf

    @cached_property
    def log_shift(self) -> float | None:
        """None if the target has no logarithm."""
        return None

    @cached_property
    def is_skewed(self) -> bool:
        return False

    def logs(self) -> Self:
        return replace(self, values=np.log(self.values + self.log_shift))

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    def empty_predictions(self, shape: tuple[int, ...], detailed: bool) -> Predictions:
        details = np.empty((*shape, self.n_details if detailed else 0))
        return Predictions(np.empty(shape, self.prediction_type), details)

    def score(self, name: str | None) -> Score:
        """Return the named score, or the default one, if it suits this target."""
        score = SCORES[name or self.headline[0]]
        if score.tally not in self.tallies:
            suitable = listing((score.name for score in scores_of(*self.tallies)), most=12)
            raise InputError(
                f"The score is {name}, but the target holds {self.task}. Choose from {suitable}, "
                "or change the task."
            )
        least = self.values.min()
        if (name == "rmsle" and least < 0) or (name == "mape" and least <= 0):
            raise InputError(
                f"The score is {name}, which needs a positive target, but this one holds "
                f"{least:g}. Choose rmse, mae or r2."
            )
        return score

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    @abstractmethod
    def n_details(self) -> int: ...

    @property
    @abstractmethod
    def prediction_type(self) -> np.dtype:
        """The smallest type that holds a prediction. A sweep makes millions of them."""

    @property
    @abstractmethod
    def strata(self) -> np.ndarray:
        """A code for each row. A stratified split holds out the same share of each."""

    @abstractmethod
    def with_class_weight(self, class_weight: Any) -> Self:
        """Return the target with its costs, if `class_weight` is a dict of them."""

    @abstractmethod
    def as_classes(self, values: np.ndarray) -> Classes:
        """Return labels or predictions as classes. Numbers fall into bands of the target."""

    @abstractmethod
    def guesses(self, means: np.ndarray) -> Predictions:
        """Return the best fixed answer for each set of training rows, given its mean."""

    @abstractmethod
    def guess_words(self, score: Score) -> str: ...

    @abstractmethod
    def by_group(self, groups: np.ndarray) -> Self:
        """Return each group's commonest class or mean, for groups numbered from 0 with no holes."""

    @abstractmethod
    def missed_by(self, others: np.ndarray) -> np.ndarray:
        """Return how far each label is from the answer that `others` (n_rows, n) would give."""

    @abstractmethod
    def is_sound(self) -> bool:
        """Check all that the kernels rely on, for a target that comes from a model's file."""

    @abstractmethod
    def text(self, value: Any) -> str:
        """Return one label or prediction, for people."""

    @abstractmethod
    def decoded(self, values: np.ndarray) -> np.ndarray:
        """Return labels or predictions as the user writes them."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return all but the values, as `target_from_json` takes it."""
