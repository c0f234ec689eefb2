"""A table as the algorithms see it: numbers and codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nearkin.tables.feature import Feature
from nearkin.tables.table import Table


def category_mask(features: Sequence[Feature]) -> np.ndarray:
    return np.array([not feature.is_number for feature in features])


@dataclass(frozen=True)
class Dataset:
    features: tuple[Feature, ...]
    values: np.ndarray  # (n_rows, n_features) float64, in the user's units; NaN in a gap
    classes: tuple[str, ...]
    labels: np.ndarray  # (n_rows,) int32: positions in `classes`
    groups: np.ndarray | None = None  # (n_rows,): rows with one code stay on one side of a split
    # (n_classes,): what each class's votes are multiplied by, where Python's caller says so.
    given_weights: np.ndarray | None = None

    @classmethod
    def of(cls, table: Table) -> "Dataset":
        return cls(table.features, table.values, table.classes, table.labels, table.groups)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def is_category(self) -> np.ndarray:
        return category_mask(self.features)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def class_weights(self) -> np.ndarray:
        return np.ones(len(self.classes)) if self.given_weights is None else self.given_weights

    @property
    def label_type(self) -> np.dtype:
        """The smallest type that holds a label. A sweep keeps millions of them."""
        return np.min_scalar_type(len(self.classes))
