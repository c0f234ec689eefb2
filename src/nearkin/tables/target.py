"""The column to predict: classes or numbers, and the one rule that tells them apart."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from nearkin.base.errors import InputError, count, listing, suggestion
from nearkin.base.predictions import Predictions
from nearkin.base.scores import OF_CHANCES, SCORES, Score, amount, scores_of
from nearkin.params.choices import Task
from nearkin.tables.names import Names

# Squared errors must neither overflow nor vanish.
MAX_TARGET = 1e100
# Up to so many different numbers can be grades or ratings.
FEW_CLASSES = 20
_N_BANDS = 5
_N_STRATA = 10
_YES = {"1", "1.0", "true", "t", "yes", "y"}


def task_of(numbers: np.ndarray) -> Task:
    """Decide whether a column of numbers measures something, or names classes."""
    distinct, counts = np.unique(numbers, return_counts=True)
    is_sparse = len(distinct) > 4 and 2 * np.count_nonzero(counts == 1) > len(distinct)
    is_whole = bool((distinct == np.floor(distinct)).all())
    if len(distinct) <= FEW_CLASSES:
        return "numbers" if is_sparse and (not is_whole or len(distinct) > 10) else "classes"
    # Codes run on from 0 or 1, and have none of the thin tails that counts and scores have.
    is_run = is_whole and distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    is_even = np.quantile(counts, 0.1) >= max(counts.mean() / 3, 3)
    return "classes" if is_run and is_even else "numbers"


@dataclass(frozen=True)
class Target(ABC):
    values: np.ndarray  # (n_rows,)

    task: ClassVar[Task]
    tallies: ClassVar[tuple[str, ...]]  # those that suit it; every sweep keeps the first
    headline: ClassVar[tuple[str, ...]]  # the scores that a summary gives; the first is the default

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    def empty_predictions(self, shape: tuple[int, ...], detailed: bool) -> Predictions:
        details = np.empty((*shape, self.n_details * detailed))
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
    def as_classes(self, values: np.ndarray) -> "Classes":
        """Return labels or predictions as classes. Numbers fall into bands of the target."""

    @abstractmethod
    def guesses(self, sums: np.ndarray, sizes: np.ndarray) -> Predictions:
        """Return the best fixed answer for each set of training rows, given its sum and size."""

    @abstractmethod
    def guess_words(self, score: Score) -> str: ...

    @abstractmethod
    def by_group(self, groups: np.ndarray) -> Self:
        """Return each group's commonest class or mean, for groups numbered from 0 with no holes."""

    @abstractmethod
    def text(self, value: Any) -> str:
        """Return one label or prediction, for people."""

    @abstractmethod
    def decoded(self, values: np.ndarray) -> np.ndarray:
        """Return labels or predictions as the user writes them."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return all but the values, as `target_from_json` takes it."""


@dataclass(frozen=True)
class Classes(Target):
    """`values` are int32 positions in `names`."""

    names: tuple[str, ...]
    # (n_classes,): what missing a row of each class costs, if the user says.
    costs: tuple[float, ...] | None = None

    task = "classes"
    tallies = ("confusions", "losses", "ranks")
    headline = ("accuracy",)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.values, minlength=len(self.names))

    @property
    def class_weights(self) -> np.ndarray:
        return np.array(self.costs or np.ones(len(self.names)), np.float64)

    @property
    def fixed_answer(self) -> int:
        """The class that costs least to give to every row."""
        return int((self.sizes * self.class_weights).argmax())

    @property
    def positive(self) -> int:
        """Of two classes, the one that is sought: the costlier, or a yes, or else the rarer."""
        is_yes = np.array([name.casefold() in _YES for name in self.names])
        return int(np.lexsort((-self.sizes, is_yes, self.class_weights))[-1])

    @property
    def description(self) -> str:
        return count(len(self.names), "class", "classes")

    @property
    def n_details(self) -> int:
        return len(self.names)

    @property
    def prediction_type(self) -> np.dtype:
        return np.min_scalar_type(len(self.names))

    @property
    def strata(self) -> np.ndarray:
        return self.values

    def with_class_weight(self, class_weight: Any) -> Self:
        if not isinstance(class_weight, dict):
            return self
        names = Names(self.names)
        costs = dict.fromkeys(self.names, 1.0)
        for given, cost in class_weight.items():
            if (name := names.find(given)) is None:
                raise InputError(
                    f"sweep.class_weight names {given}, which is not a class. "
                    f"{suggestion(given, self.names)}"
                )
            costs[name] = cost
        return replace(self, costs=tuple(costs.values()))

    def as_classes(self, values: np.ndarray) -> "Classes":
        return replace(self, values=values.astype(np.int32))

    def guesses(self, sums: np.ndarray, sizes: np.ndarray) -> Predictions:
        """The whole table decides, since leaving rows out would always favor another class."""
        shares = np.broadcast_to(self.sizes / len(self.values), (len(sizes), len(self.names)))
        return Predictions(np.full(len(sizes), self.fixed_answer, self.prediction_type), shares)

    def guess_words(self, score: Score) -> str:
        if score.tally in OF_CHANCES:
            return "giving every row the classes' shares"
        if self.costs:
            return f"always saying {self.names[self.fixed_answer]}"
        return "always guessing the commonest class"

    def by_group(self, groups: np.ndarray) -> Self:
        n_classes = np.int64(len(self.names))
        pairs, sizes = np.unique(groups * n_classes + self.values, return_counts=True)
        pairs = pairs[np.argsort(sizes, kind="stable")]
        commonest = np.empty(groups.max() + 1, np.int32)
        commonest[pairs // n_classes] = pairs % n_classes
        return replace(self, values=commonest)

    def text(self, value: Any) -> str:
        return self.names[int(value)]

    def decoded(self, values: np.ndarray) -> np.ndarray:
        return np.array(self.names, object)[values]

    def to_json(self) -> dict[str, Any]:
        return {"task": self.task, "classes": self.names, "costs": self.costs}


@dataclass(frozen=True)
class Numbers(Target):
    """`values` are float64, in the user's units."""

    task = "numbers"
    tallies = ("errors",)
    headline = ("rmse",)

    @property
    def description(self) -> str:
        low, high = self.values.min(), self.values.max()
        digits = 6 if f"{low:g}" != f"{high:g}" else 15
        return f"a numeric target from {low:.{digits}g} to {high:.{digits}g}"

    @cached_property
    def floor(self) -> float:
        """A target that was never negative gets no negative prediction or bound."""
        return 0 if self.values.min() >= 0 else -np.inf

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
            raise InputError(
                "sweep.class_weight is set, but the target holds numbers, which have no classes. "
                "Remove it, or change the task."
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

    def guesses(self, sums: np.ndarray, sizes: np.ndarray) -> Predictions:
        return Predictions(sums / sizes, np.empty((len(sizes), 0)))

    def guess_words(self, score: Score) -> str:
        return "always guessing the mean"

    def by_group(self, groups: np.ndarray) -> Self:
        return replace(self, values=np.bincount(groups, self.values) / np.bincount(groups))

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


def target_from_json(content: dict[str, Any], values: np.ndarray) -> Target:
    if content["task"] == Numbers.task:
        return Numbers(values.astype(np.float64, casting="equiv"))
    costs = content["costs"] and tuple(map(float, content["costs"]))
    return Classes(values.astype(np.int32, casting="equiv"), tuple(content["classes"]), costs)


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
