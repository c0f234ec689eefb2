"""A table ready to learn from: numbers and codes, with what is needed to explain them."""

from dataclasses import astuple, dataclass, field
from typing import Literal

import numpy as np

from nearkin.base.errors import count
from nearkin.data.feature import Feature, Kind, by_column
from nearkin.data.link import Link
from nearkin.data.reading import Reading
from nearkin.data.target import Target

Role = Kind | Literal["target", "group", "left out"]
# Some columns as their file wrote them, by name.
Cells = dict[str, np.ndarray]


@dataclass(frozen=True)
class ColumnNote:
    name: str
    role: Role
    reason: str
    n_missing: int


@dataclass(frozen=True)
class Table:
    features: tuple[Feature, ...]
    # (n_rows, n_features): numbers in the user's units, codes of categories, NaN if missing.
    values: np.ndarray
    target: str | None
    labels: Target | None
    id_column: str | None
    # What to call each row: its identifier, or else its position among the rows of data, from 1.
    ids: np.ndarray
    # Each row's index in the sheet, which also holds the rows that have no label.
    positions: np.ndarray
    group: Link | None
    time: Link | None
    # One for every column, in the file's order.
    columns: tuple[ColumnNote, ...]
    notes: tuple[str, ...]
    sha256: str
    reading: Reading = field(default_factory=Reading)

    def account(self) -> dict[str, np.ndarray]:
        """Return the columns of columns.csv."""
        cells = np.array(list(map(astuple, self.columns)), object).T
        return dict(zip(["column", "role", "reason", "gaps"], cells, strict=True))

    @property
    def description(self) -> str:
        rows, features = (
            count(len(self.values), "row"),
            count(len(by_column(self.features)), "feature"),
        )
        return f"{rows}, {features} and {self.labels.description if self.labels else 'no target'}"


def cells_at(cells: Cells, row: int) -> dict[str, str]:
    return {name: str(own[row]) for name, own in cells.items()}
