"""Work out from a file's first rows where its table starts and how its numbers are written."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearkin.errors import InputError, count
from nearkin.tables.cell import GAP_WORDS, PADDING, NumberStyle, fold, quoted, readings
from nearkin.tables.limits import check_columns
from nearkin.tables.names import name_key
from nearkin.tables.sheet import Sheet, column_names

HEAD_ROWS = 200
# So many columns are enough to tell a header from a row of data.
_JUDGED_COLUMNS = 100


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    path: Path
    names: list[str]
    has_header: bool
    # The number of the first row of data.
    start: int
    notes: tuple[str, ...]
    style: NumberStyle

    def sheet(self, columns: Sequence[pa.Array], row_numbers: np.ndarray) -> Sheet:
        cells = pa.Table.from_arrays(columns, self.names)
        return Sheet(self.path, cells, row_numbers, self.has_header, self.notes, self.style)

    def sheet_of_rows(self, rows: Sequence[Row]) -> Sheet:
        """Return `rows` as a sheet, refusing any row that does not line up with the columns."""
        width = len(self.names)
        for number, cells in rows:
            if len(cells) != width and (len(cells) < width or not is_blank(cells[width:])):
                raise InputError(
                    f"{self.path}, row {number} has {count(len(cells), 'cell')}, but the table has "
                    f"{count(width, 'column')}. The row starts with {quoted(cells[0])}. Look for a "
                    "missing or extra separator, or delete the row if it is not data."
                )
        columns = list(zip(*(row.cells[:width] for row in rows), strict=True)) or [()] * width
        return self.sheet(
            [pa.array(column, pa.string()) for column in columns],
            np.array([row.number for row in rows], dtype=np.int64),
        )


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip(PADDING)


def usual_width(rows: Sequence[Row]) -> int:
    """Return the commonest number of cells in a row. Titles are narrow, so the wider wins a tie."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def header_keys(expected: Sequence[str]) -> set[str]:
    """Return the keys of the expected names that can mark a header. Numbers cannot."""
    return {name_key(name) for name in expected if not readings(name)}


def find_layout(path: Path, head: Sequence[Row], expected: Sequence[str], separator: str) -> Layout:
    """Decide the layout from `head`, the first rows that are not blank."""
    if not head:
        raise InputError(f"{path} is empty. Check that it was saved or exported in full.")
    check_columns(path, max(len(row.cells) for row in head))
    position = _header_position(head, expected)
    if position is None:
        n_above = _titles_above_data(head)
        body = head[n_above:]
        # In a lone row, an empty last cell is more likely a gap than a trailing separator.
        width = _filled_width(body) if len(body) > 1 else len(body[0].cells)
        names, start = column_names(path, [""] * width), body[0].number
    else:
        n_above, header, body = position, head[position], head[position + 1 :]
        width = max(_filled_width([header]), min(len(header.cells), _filled_width(body)))
        names = column_names(path, header.cells[:width], header.number)
        start = body[0].number if body else header.number + 1

    notes = []
    if n_above:
        first = next(cell for cell in head[0].cells if not is_blank(cell))
        notes.append(f"Skipped {count(n_above, 'row')} above the table, from {quoted(first)}.")
    if position is None:
        notes.append(f"The file has no header, so its columns are called 1 to {width}.")
    style = _number_style(body, separator)
    return Layout(path, names, position is not None, start, tuple(notes), style)


def _filled_width(rows: Sequence[Row]) -> int:
    """Return the usual width, less the empty columns that trailing separators make."""
    width = usual_width(rows)
    while width > 1 and all(is_blank(row.cells[width - 1 : width]) for row in rows):
        width -= 1
    return width


def _titles_above_data(head: Sequence[Row]) -> int:
    width = usual_width(head)
    return next(
        position
        for position, (_, cells) in enumerate(head)
        if len(cells) == width or not is_blank(cells[1:]) or readings(cells[0])
    )


class _Head:
    """The first rows of a file, and the signs that one of them is the header."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.width = width = min(_filled_width(rows), _JUDGED_COLUMNS)
        self.grid = [[fold(cell) for cell in (row.cells + [""] * width)[:width]] for row in rows]
        columns = list(zip(*self.grid, strict=True))
        self.tallies = [Counter(column) for column in columns]
        self.numeric = [j for j in range(width) if _holds_numbers(columns[j][len(rows) // 2 :])]

    def n_different(self, position: int) -> int:
        """Count a row's different cells: a header has more than a title, or units, have."""
        return len(set(self.grid[position]) - {""})

    def is_full(self, position: int) -> bool:
        return 2 * sum(map(bool, self.grid[position])) > self.width

    def recurring(self, position: int) -> list[str]:
        """Return the cells of a row that turn up again in their columns, as names do not."""
        pairs = zip(self.grid[position], self.tallies, strict=True)
        return [cell for cell, tally in pairs if cell and tally[cell] > 1]

    def n_numbers(self, position: int) -> int:
        return sum(bool(readings(self.grid[position][j])) for j in self.numeric)

    def is_like_names(self, position: int) -> bool:
        """Tell whether a row has words above the numbers, or in a table of text, unique cells."""
        n_recurring = sum(not readings(cell) for cell in self.recurring(position))
        if not self.numeric:
            return 2 * n_recurring < self.width
        n_numbers = self.n_numbers(position)
        n_words = sum(self.grid[position][j] not in GAP_WORDS for j in self.numeric) - n_numbers
        return n_numbers <= n_words > n_recurring

    def n_expected(self, position: int, keys: set[str]) -> int:
        found = keys.intersection(map(name_key, self.rows[position].cells))
        # A class may have the name of its column, as "spam" does.
        if found and (self.n_numbers(position) if self.numeric else position):
            found.difference_update(map(name_key, self.recurring(position)))
        return len(found)

    def starts_by_counting(self) -> bool:
        """Tell whether the first row is 0, 1, 2, ... above decimals, as pandas names an array."""
        first = self.grid[0][:-1]
        return (
            min(len(first), len(self.grid)) > 2
            and any(first == [str(start + j) for j in range(len(first))] for start in (0, 1))
            and all("." in cell for row in self.grid[1:3] for cell in row[:-1])
        )


def _header_position(rows: Sequence[Row], expected: Sequence[str]) -> int | None:
    head, keys = _Head(rows), header_keys(expected)
    positions = range(len(rows))
    if keys:
        best = max(positions, key=lambda i: (head.n_expected(i, keys), head.n_different(i)))
        if head.n_expected(best, keys):
            return best
    if head.starts_by_counting():
        return 0
    above_data = takewhile(head.is_like_names, filter(head.is_full, positions))
    if head.numeric:
        return max(above_data, key=head.n_different, default=None)
    # In a table of text, a caller that asks for columns by number expects no header.
    return None if expected and not keys else next(above_data, None)


def _holds_numbers(cells: Sequence[str]) -> bool:
    is_number = [bool(readings(cell)) for cell in cells if cell not in GAP_WORDS]
    return 2 * sum(is_number) >= len(is_number) > 0


def _number_style(rows: Sequence[Row], separator: str) -> NumberStyle:
    """Take the decimal mark from the numbers that can be read in only one way."""
    marked = {cell for row in rows for cell in row.cells[:_JUDGED_COLUMNS] if not cell.isdigit()}
    marks = {mark for found in map(readings, marked) if len(found) == 1 for mark in found}
    if marks == {"."}:
        return NumberStyle(".", unclear="")
    if marks == {","}:
        # Between commas, a quoted 1,2 may be a list, which is too little to make 1.234 a thousand.
        return NumberStyle(",", unclear="." if separator == "," else "")
    # Semicolons are what spreadsheets write in the countries where 1.234 is a thousand and more.
    return NumberStyle(unclear=".," if marks or separator == ";" else ",")
