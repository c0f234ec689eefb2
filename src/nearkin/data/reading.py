"""What a model must remember of its training file, so as to read new rows the same way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from nearkin.params.load import Merge, Percent


@dataclass(frozen=True)
class Reading:
    """What the reader decided about a training file. None is what the file did not show."""

    has_header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    # Whether the file told a bare NA, which is missing, from one in quotes.
    quotes_text: bool = False
    durations: Literal["seconds", "as stored"] = "seconds"
    percent: Percent = "fraction"
    # Columns written as 3%, none of it above 100%. A bare 3 there has most likely lost its sign.
    with_percent_sign: frozenset[str] = frozenset()
    # Columns of bare numbers that run up towards 100. A 3% there is 3, whatever `percent` says.
    out_of_100: frozenset[str] = frozenset()
    merge: Merge = "slips"
    # The user's own words for missing in the target.
    missing_labels: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {k: sorted(v) if isinstance(v, frozenset) else v for k, v in vars(self).items()}

    @classmethod
    def from_json(cls, content: Mapping[str, Any] | None) -> Reading:
        """Check and return a saved reading. Models of format 1 have none, and all read alike."""
        if content is None:
            return cls(durations="as stored", percent="number", merge="case")
        return TypeAdapter(cls).validate_python(content)
