"""The rows of a file, before anything is decided about its columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from nearkin.base.errors import InputError
from nearkin.base.names import Names, unused_name
from nearkin.base.text import quoted, spelling
from nearkin.data.reading import Reading
from nearkin.files.cells import plain
from nearkin.files.limits import check_columns
from nearkin.files.numerals import NumberStyle
from nearkin.params.load import FileParams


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
    # What the format itself says of some columns: that they are its index, or nominal.
    index_columns: frozenset[str] = frozenset()
    categorical: frozenset[str] = frozenset()
    # A choice that may be wrong, of worksheet or of header. It ends the errors about the table.
    choice: str = ""

    @cached_property
    def names(self) -> Names:
        return Names(self.cells.column_names)

    def in_parts(self, size: int) -> Iterator[Sheet]:
        for start in range(0, self.cells.num_rows, size):
            numbers = self.row_numbers[start : start + size]
            yield replace(self, cells=self.cells.slice(start, size), row_numbers=numbers)

    def column(self, name: str) -> pa.ChunkedArray:
        return plain(self.cells.field(name), self.cells[name])

    def take(self, positions: np.ndarray) -> Sheet:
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
