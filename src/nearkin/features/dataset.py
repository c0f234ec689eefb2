"""A table as the algorithms see it: numbers and codes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nearkin.tables.feature import Feature
from nearkin.tables.links import Link
from nearkin.tables.table import Table
from nearkin.tables.target import Target


def category_mask(features: Sequence[Feature]) -> np.ndarray:
    return np.array([not feature.is_number for feature in features])


@dataclass(frozen=True)
class Dataset:
    features: tuple[Feature, ...]
    values: np.ndarray  # (n_rows, n_features) float64, in the user's units; NaN in a gap
    target: Target
    group: Link | None = None
    time: Link | None = None

    @classmethod
    def of(cls, table: Table) -> "Dataset":
        assert table.labels is not None
        return cls(table.features, table.values, table.labels, table.group, table.time)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> "Dataset":
        """Return the rows at these positions."""
        group, time = (
            link and replace(link, codes=link.codes[rows]) for link in (self.group, self.time)
        )
        values = self.values.take(rows, axis=0)
        return Dataset(self.features, values, self.target.take(rows), group, time)

    @property
    def groups(self) -> np.ndarray | None:
        """(n_rows,): rows with one code stay on one side of a split."""
        return self.group.codes if self.group and self.group.is_heeded else None

    @property
    def times(self) -> np.ndarray | None:
        """(n_rows,): the rank of each row's time. A split trains on earlier rows alone."""
        return self.time.codes if self.time and self.time.is_heeded else None

    @cached_property
    def is_category(self) -> np.ndarray:
        return category_mask(self.features)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())
