"""What a model must remember of its training file, so as to read new rows the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import TypeAdapter

from nearkin.params.load import Merge, Percent

Kind = Literal["number", "boolean", "category"]


@dataclass(frozen=True)
class Reading:
    """What the reader decided about a training file. None is what the file did not show."""

    has_header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    # Whether the file told a bare NA, which is a gap, from one in quotes.
    quotes_text: bool = False
    durations: Literal["seconds", "as stored"] = "seconds"
    percent: Percent = "fraction"
    # Columns written as 3%, none of it above 100%. A bare 3 there has most likely lost its sign.
    with_percent_sign: frozenset[str] = frozenset()
    # Columns of bare numbers that run up towards 100. A 3% there is 3, whatever `percent` says.
    out_of_100: frozenset[str] = frozenset()
    merge: Merge = "slips"
    # The user's own spellings of a gap in the target.
    missing_labels: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {k: sorted(v) if isinstance(v, frozenset) else v for k, v in vars(self).items()}

    @classmethod
    def from_json(cls, content: Mapping[str, Any] | None) -> "Reading":
        """Check and return a saved reading. Models of format 1 have none, and all read alike."""
        if content is None:
            return cls(durations="as stored", percent="number", merge="case")
        return TypeAdapter(cls).validate_python(content)

    def applied_to(self, features: Iterable["Feature"]) -> tuple["Feature", ...]:
        return tuple(replace(feature, reading=self) for feature in features)


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind = "number"
    # A category's code is its position here. A boolean has two: false, then true.
    categories: tuple[str, ...] = ()
    # The user's own spellings of a gap in this column, such as "0" or "unknown".
    missing: tuple[str, ...] = ()
    # The table's one reading. It is here so that a feature is all it takes to read a value.
    reading: Reading = field(default=Reading(), repr=False, compare=False)

    @property
    def is_number(self) -> bool:
        return self.kind == "number"

    def to_json(self) -> dict[str, Any]:
        """Return all but the reading, which is saved once for the table."""
        return {key: part for key, part in vars(self).items() if key != "reading"}
