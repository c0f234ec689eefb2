"""A target of classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from nearkin.base.errors import count, suggestion
from nearkin.base.names import Names
from nearkin.base.predictions import Predictions
from nearkin.base.scores import OF_PROBABILITIES, Score
from nearkin.data.target import Target
from nearkin.params.keys import Key, SettingError

_YES = {"1", "1.0", "true", "t", "yes", "y"}


@dataclass(frozen=True)
class Classes(Target):
    """`values` are int32 positions in `names`."""

    task = "classes"
    noun = "class"
    tallies = ("confusions", "losses", "ranks")
    headline = ("accuracy",)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.values, minlength=len(self.names))

    @property
    def priors(self) -> np.ndarray:
        return self.sizes / len(self.values)

    @property
    def class_weights(self) -> np.ndarray:
        return np.array(self.costs or np.ones(len(self.names)), np.float64)

    def decision_weights(self, balanced: bool) -> np.ndarray:
        """Return what each class's probability is multiplied by, to decide between them."""
        return self.class_weights / (np.maximum(self.sizes, 1) if balanced else 1)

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
                raise SettingError(
                    Key.CLASS_WEIGHT,
                    f"names {given}, which is not a class. {suggestion(given, self.names)}",
                )
            costs[name] = cost
        return replace(self, costs=tuple(costs.values()))

    def as_classes(self, values: np.ndarray) -> Classes:
        return replace(self, values=values.astype(np.int32))

    def guesses(self, means: np.ndarray) -> Predictions:
        """The whole table decides, since leaving rows out would always favor another class."""
        shares = np.broadcast_to(self.priors, (len(means), len(self.names)))
        return Predictions(np.full(len(means), self.fixed_answer, self.prediction_type), shares)

    def guess_words(self, score: Score) -> str:
        if score.tally in OF_PROBABILITIES:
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

    def missed_by(self, others: np.ndarray) -> np.ndarray:
        return (others == self.values[:, None]).mean(axis=1) < 0.5

    def is_sound(self) -> bool:
        has_each_cost = self.costs is None or len(self.costs) == len(self.names)
        return has_each_cost and bool(0 <= self.values.min() <= self.values.max() < len(self.names))

    def text(self, value: Any) -> str:
        return self.names[int(value)]

    def decoded(self, values: np.ndarray) -> np.ndarray:
        return np.array(self.names, object)[values]

    def to_json(self) -> dict[str, Any]:
        return {"task": self.task, "classes": self.names, "costs": self.costs}
