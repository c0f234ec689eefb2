"""One of the numbers or codes that rows are compared by."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from nearkin.data.reading import Reading

Kind = Literal["number", "boolean", "category"]

# Squares of differences must not overflow.
MAX_NUMBER = 1e150
UNSEEN = -1  # the code of a category that no training row has


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind = "number"
    # A category's code is its position here. A boolean has two: false, then true.
    categories: tuple[str, ...] = ()
    # The user's own words for missing in this column, such as "0" or "unknown".
    missing: tuple[str, ...] = ()
    # The table's one reading. It is here so that a feature is all it takes to read a value.
    reading: Reading = field(default=Reading(), repr=False, compare=False)

    @property
    def is_number(self) -> bool:
        return self.kind == "number"

    def to_json(self) -> dict[str, Any]:
        """Return all but the reading, which is saved once for the table."""
        return {key: part for key, part in vars(self).items() if key != "reading"}


def with_reading(features: Iterable[Feature], reading: Reading) -> tuple[Feature, ...]:
    return tuple(replace(feature, reading=reading) for feature in features)


def display_value(value: float, feature: Feature) -> str:
    """Return a value as the user would write it. A missing value is a question mark."""
    if math.isnan(value):
        return "?"
    if feature.is_number:
        return f"{value:.12g}"
    return "(unseen)" if value == UNSEEN else feature.categories[int(value)]


def category_mask(features: Sequence[Feature]) -> np.ndarray:
    return np.array([not feature.is_number for feature in features])
