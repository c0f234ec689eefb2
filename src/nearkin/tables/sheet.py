"""The rows of a file, before anything is decided about its columns."""

import itertools
import json
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.errors import InputError
from nearkin.params.load import FileParams
from nearkin.tables.cell import NumberStyle, quoted, spelling
from nearkin.tables.feature import Reading
from nearkin.tables.limits import check_columns
from nearkin.tables.names import Names

INDEX = "the table's index"
DATES = "dates or times"
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Hints:
    """What is known about a file before it is opened."""

    # Column names that help to find its worksheet, separator and header.
    expected: Sequence[str] = ()
    # What the user says of it, which overrules every guess.
    given: FileParams = field(default_factory=FileParams)
    # For new rows: how the training file was read, which settles what this one cannot show.
    trained: Reading = field(default_factory=Reading)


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
    separator: str = ""
    # The header as it was written, to be written back.
    header: tuple[str, ...] = ()
    # How the file writes the cells that are null here: R's bare NA, ARFF's question mark.
    null_text: str = ""
    # What the format itself says of some columns: a reason to leave out, or that they are nominal.
    left_out: Mapping[str, str] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    # A choice that may be wrong, of worksheet or of header. It ends the errors about the table.
    choice: str = ""

    @cached_property
    def names(self) -> Names:
        return Names(self.cells.column_names)

    def in_parts(self, size: int) -> Iterator["Sheet"]:
        for start in range(0, self.cells.num_rows, size):
            numbers = self.row_numbers[start : start + size]
            yield replace(self, cells=self.cells.slice(start, size), row_numbers=numbers)

    def column(self, name: str) -> pa.ChunkedArray:
        return plain(self.cells.field(name), self.cells[name])

    def take(self, positions: np.ndarray) -> "Sheet":
        """Return some of the rows, to be read but not written back."""
        cells = pa.table({name: self.column(name) for name in self.cells.column_names})
        return replace(self, cells=cells.take(positions), row_numbers=self.row_numbers[positions])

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


def period_frequency(column: pa.Field) -> str | None:
    """Return the frequency of a column of pandas periods. Arrow knows the type once pandas does."""
    if getattr(column.type, "extension_name", None) == "pandas.period":
        return column.type.freq
    metadata = column.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return None


def plain(column: pa.Field, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return typed cells as text, booleans or numbers that mean the same in any unit."""
    kind = cells.type
    if pa.types.is_string(kind):
        return cells
    if frequency := period_frequency(column):
        import pandas as pd

        periods = pd.PeriodIndex.from_ordinals(
            cells.cast(pa.int64()).fill_null(np.iinfo(np.int64).min).to_numpy(), freq=frequency
        )
        return pa.chunked_array(
            [pa.array(list(map(str, periods)), pa.string(), mask=periods.isna())]
        )
    if pa.types.is_duration(kind):
        ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, float(TICKS_PER_SECOND[kind.unit]))
    is_plain = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return cells if is_plain else as_text(cells)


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
