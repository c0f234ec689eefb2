"""A table as the algorithms see it: numbers and codes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.base.errors import InputError
from nearkin.data.classes import Classes
from nearkin.data.feature import Feature, category_mask, plain_mask
from nearkin.data.link import Link
from nearkin.data.numbers import Numbers
from nearkin.data.table import Table
from nearkin.data.target import Target
from nearkin.params.choices import VARIANTS
from nearkin.params.keys import Key, SettingError
from nearkin.params.sections import Candidate

# Each tree costs a pass over every row and class.
MAX_BOOSTED_CLASSES = 32


@dataclass(frozen=True)
class Dataset:
    features: tuple[Feature, ...]
    values: np.ndarray  # (n_rows, n_features) float64, in the user's units; NaN if missing
    target: Target
    group: Link | None = None
    time: Link | None = None

    @classmethod
    def of(cls, table: Table) -> Dataset:
        assert table.labels is not None
        return cls(table.features, table.values, table.labels, table.group, table.time)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> Dataset:
        """Return the rows at these positions."""
        group, time = (link and link.take(rows) for link in (self.group, self.time))
        values = self.values.take(rows, axis=0)
        return Dataset(self.features, values, self.target.take(rows), group, time)

    def without(self, columns: Collection[str]) -> Dataset:
        kept = [at for at, feature in enumerate(self.features) if feature.column not in columns]
        if len(kept) == len(self.features):
            return self
        features = tuple(self.features[at] for at in kept)
        return replace(self, features=features, values=self.values.take(kept, axis=1))

    def check_suits(self, candidate: Candidate) -> None:
        variant = VARIANTS[candidate.variant]
        if not variant.is_learned and not len(self.plain_features):
            raise InputError(
                "The plain variant uses only numbers and categories, and this table has none. "
                "Use the learned or the adjusted variant."
            )
        if any(candidate.trend_form) and not variant.is_adjusted:
            key = Key.LOG_TARGET if candidate.log_target else Key.BOOST
            raise SettingError(
                key, "is true, which only the adjusted variant can use. Choose that one."
            )
        if candidate.log_target and self.target.log_shift is None:
            raise SettingError(
                Key.LOG_TARGET, "is true, but only numbers from 0 up have a log. Remove it."
            )
        if candidate.boost and len(self.target.names) > MAX_BOOSTED_CLASSES:
            raise SettingError(
                Key.BOOST,
                f"is true, but the target has {self.target.description}, and trees take up to "
                f"{MAX_BOOSTED_CLASSES}. Remove it.",
            )

    def with_costs(self, class_weight: object) -> Dataset:
        """Return the dataset with the costs in its target, if `class_weight` gives any."""
        return replace(self, target=self.target.with_class_weight(class_weight))

    @property
    def groups(self) -> np.ndarray | None:
        """(n_rows,): rows with one code stay on one side of a split."""
        return self.group.codes if self.group and self.group.is_applied else None

    @property
    def times(self) -> np.ndarray | None:
        """(n_rows,): the rank of each row's time. A split trains on earlier rows alone."""
        return self.time.codes if self.time and self.time.is_applied else None

    @cached_property
    def is_category(self) -> np.ndarray:
        return category_mask(self.features)

    @cached_property
    def plain_features(self) -> np.ndarray:
        """The positions of those that the plain variant uses."""
        return np.flatnonzero(plain_mask(self.features))

    @cached_property
    def columns(self) -> dict[str, int]:
        """The user's columns, each with the position of its first feature."""
        return {f.name: at for at, f in enumerate(self.features) if not f.of}

    def sum_by_column(self, by_feature: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_feature, list(self.columns.values()))

    @cached_property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.values).any())


def target_from_json(content: dict[str, Any], values: np.ndarray) -> Target:
    if content["task"] == Numbers.task:
        return Numbers(values.astype(np.float64, casting="equiv"))
    costs = content["costs"] and tuple(map(float, content["costs"]))
    return Classes(values.astype(np.int32, casting="equiv"), tuple(content["classes"]), costs)
