"""The rows of a file, before anything is decided about its columns."""

import itertools
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.errors import InputError
from nearkin.tables.cell import NumberStyle, quoted, spelling
from nearkin.tables.limits import check_columns
from nearkin.tables.names import Names


@dataclass(frozen=True)
class Sheet:
    path: Path
    # Text as it was written, or typed columns if the source has them (Parquet).
    cells: pa.Table
    # What to call each row in a message: the number that the user's editor shows beside it.
    row_numbers: np.ndarray
    has_header: bool = True
    notes: tuple[str, ...] = ()
    style: NumberStyle = field(default_factory=NumberStyle)

    @cached_property
    def names(self) -> Names:
        return Names(self.cells.column_names)

    def in_parts(self, size: int) -> Iterator["Sheet"]:
        for start in range(0, self.cells.num_rows, size):
            numbers = self.row_numbers[start : start + size]
            yield replace(self, cells=self.cells.slice(start, size), row_numbers=numbers)

    def place(self, row: int, name: str) -> str:
        """Say where a cell is, for the start of a message."""
        return f"{self.path}, row {self.row_numbers[row]}, column {name}"


def column_names(path: Path, header: Sequence[str], row_number: int = 1) -> list[str]:
    """Return the header's names, tidied. A column with no name is called by its position."""
    check_columns(path, len(header))
    names = [" ".join(spelling(name).split()) for name in header]
    written = Counter(filter(None, names))
    for name, times in written.items():
        if times > 1:
            raise InputError(
                f"{path}, row {row_number}: the column name {quoted(name)} is repeated. "
                "Give each column a name of its own."
            )
    return [
        name or unused_name(str(position), written) for position, name in enumerate(names, start=1)
    ]


def unused_name(name: str, taken: Container[str]) -> str:
    """Return `name`, or else the first of name_2, name_3, ... that is not taken."""
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(new for new in itertools.chain([name], numbered) if new not in taken)


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a column of any type as text that reads back the same. A gap is empty."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    try:
        text = cells.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, structs and raw bytes.
        values = [None if value is None else str(value) for value in cells.to_pylist()]
        text = pa.chunked_array([values], pa.string())
    return text.fill_null("") if text.null_count else text
