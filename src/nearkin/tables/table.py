"""A table ready to learn from: numbers and codes, with what is needed to explain them."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from nearkin.errors import count
from nearkin.tables.feature import Feature, Reading

Role = Literal["number", "boolean", "category", "target", "group", "left out"]


@dataclass(frozen=True)
class ColumnNote:
    name: str
    role: Role
    reason: str
    n_gaps: int


@dataclass(frozen=True)
class Table:
    features: tuple[Feature, ...]
    # (n_rows, n_features): numbers in the user's units, codes of categories, NaN for a gap.
    values: np.ndarray
    target: str | None
    classes: tuple[str, ...]
    # Each row's position in `classes`. Empty if there is no target.
    labels: np.ndarray
    id_column: str | None
    # What to call each row: its identifier, or else its position among the rows of data, from 1.
    ids: np.ndarray
    # Each row's index in the sheet, which also holds the rows that have no label.
    positions: np.ndarray
    groups: np.ndarray | None
    # One for every column, in the file's order.
    columns: tuple[ColumnNote, ...]
    notes: tuple[str, ...]
    sha256: str
    reading: Reading = field(default_factory=Reading)
    # (n_rows,): each label as a number. None unless the target holds numbers and nothing else.
    target_numbers: np.ndarray | None = None

    @property
    def description(self) -> str:
        rows, features = count(len(self.values), "row"), count(len(self.features), "feature")
        return f"{rows}, {features} and {count(len(self.classes), 'class', 'classes')}"
