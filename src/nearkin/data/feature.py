"""One of the numbers or codes that rows are compared by. A column gives one or more."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np

from nearkin.data.reading import Reading

Kind = Literal["number", "boolean", "category", "date", "text"]

# Squares of differences must not overflow.
MAX_NUMBER = 1e150
UNSEEN = -1  # the code of a category that no training row has
# The parts that learning treats in a way of their own.
ELAPSED, TAG, WORDS = "time elapsed", "tag", "words"
MISSING_TAG, WEEKDAY = "(missing)", "weekday"


class DateFormat(NamedTuple):
    kind: Literal["date", "time", "duration"]
    pattern: str  # A strptime format, in which %q is a quarter, or one of FORMAT_NAMES.
    first_year: int = 1969  # Two-digit years lie in the hundred years from this one.


@dataclass(frozen=True)
class Feature:
    """A column's first feature has its name, and says how its cells are read."""

    name: str
    kind: Kind = "number"
    # A category's or a text's code is its position here. A boolean has two: false, then true.
    categories: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # what else means missing here, such as "-999" or "unknown"
    part: str = ""  # what it takes from its column, unless that is the plain value
    of: str = ""  # its column, unless it is the first feature
    unit: str | None = None  # what its numbers were written with, if that is known
    date_format: DateFormat | None = None
    # For WORDS, once fitted: each term's inverse document frequency, and its weight.
    terms: dict[str, tuple[float, float]] | None = field(default=None, repr=False, compare=False)
    # The table's one reading. It is here so that a feature is all it takes to read a value.
    reading: Reading = field(default=Reading(), repr=False, compare=False)

    @property
    def is_number(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def is_plain(self) -> bool:
        """Whether the plain variant uses it. The others serve the learned ones alone."""
        return not self.part and self.kind != "text"

    @property
    def column(self) -> str:
        return self.of or self.name

    def with_part(self, part: str, categories: Iterable[str] = (), number: int = 1) -> Feature:
        """Return a further feature of this one's column: a number, unless it has `categories`."""
        name = f"{self.name} ({part})" if number == 1 else f"{self.name} ({part} {number})"
        names = tuple(categories)
        return Feature(name, "category" if names else "number", names, part=part, of=self.name)

    def to_json(self) -> dict[str, Any]:
        """Leave out the reading, which is saved once for the table, and what does not apply."""
        optional = {"part": "", "of": "", "unit": None, "date_format": None, "terms": None}
        return {
            key: value
            for key, value in vars(self).items()
            if key != "reading" and (key, value) not in optional.items()
        }


def with_reading(features: Iterable[Feature], reading: Reading) -> tuple[Feature, ...]:
    return tuple(replace(feature, reading=reading) for feature in features)


def by_column(features: Iterable[Feature]) -> dict[str, list[Feature]]:
    """Return each column's features. They lie together, so this keeps their order."""
    columns: dict[str, list[Feature]] = {}
    for feature in features:
        columns.setdefault(feature.column, []).append(feature)
    return columns


def category_mask(features: Sequence[Feature]) -> np.ndarray:
    return np.array([not feature.is_number for feature in features])


def plain_mask(features: Sequence[Feature]) -> np.ndarray:
    return np.array([feature.is_plain for feature in features])


def display_value(value: float, feature: Feature) -> str:
    """Return a value as the user would write it. A missing one is a question mark."""
    if math.isnan(value):
        return "?"
    if feature.date_format and feature.date_format.kind == "date":
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(value))
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    if feature.date_format:
        return ("-" if value < 0 else "") + str(timedelta(seconds=round(abs(value))))
    if feature.is_number:
        return f"{value:.12g}"
    return "(unseen)" if value == UNSEEN else feature.categories[int(value)]
