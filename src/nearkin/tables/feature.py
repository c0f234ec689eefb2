"""What a model must remember about a column, so as to read it the same way in new rows."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "boolean", "category"]


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind = "number"
    # A category's code is its position here. A boolean has two: false, then true.
    categories: tuple[str, ...] = ()
    # The user's own spellings of a gap in this column, such as "0" or "unknown".
    missing: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.kind == "number"
