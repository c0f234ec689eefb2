"""Work out from a file's first rows where its table starts and how its numbers are written."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
        if len(cells) > 1 or width == 1 or readings(cells[0])
    )


def _header_position(head: Sequence[Row], expected: Sequence[str]) -> int | None:
    """Return the position of the row, above the first row of data, that is most like a header."""
    keys = header_keys(expected)
    width = min(_filled_width(head), _JUDGED_COLUMNS)
    grid = [[fold(cell) for cell in (row.cells + [""] * width)[:width]] for row in head]
    columns = list(zip(*grid, strict=True))
    tallies = [Counter(column) for column in columns]
    numeric = [j for j, column in enumerate(columns) if _holds_numbers(column[len(head) // 2 :])]
    # Columns asked for by number are those of a file with no header.
    may_be_named = bool(numeric or keys or not expected)

    scores: dict[int, tuple[int, int]] = {}
    for position, cells in enumerate(grid):
        filled = [j for j in range(width) if cells[j]]
        recurring = {cells[j] for j in filled if tallies[j][cells[j]] > 1}
        is_number = [bool(readings(cells[j])) for j in numeric if cells[j] not in GAP_WORDS]
        if numeric:
            like_names = bool(is_number) and 2 * sum(is_number) <= len(is_number)
        else:
            like_names = 2 * len(recurring) < len(filled) and may_be_named and not scores
        is_full = 2 * len(filled) > width
        hits = keys & {name_key(cell) for cell in head[position].cells}
        # A class may have the name of its column, as "spam" does.
        if not like_names and position:
            hits -= set(map(name_key, recurring))
        if (hits and (like_names or not recurring or not is_number)) or (like_names and is_full):
            scores[position] = (len(hits), len({cells[j] for j in filled}))
            if not like_names:
                break
        elif is_full:
            if not position and _counts_the_columns(grid):
                return 0
            break
    return max(scores, key=scores.__getitem__, default=None)


def _holds_numbers(cells: Sequence[str]) -> bool:
    is_number = [bool(readings(cell)) for cell in cells if cell not in GAP_WORDS]
    return 2 * sum(is_number) >= len(is_number) > 0


def _counts_the_columns(grid: list[list[str]]) -> bool:
    """Tell whether the first row is 0, 1, 2, ... above decimals, as pandas names bare arrays."""
    first = grid[0][:-1]
    return (
        len(first) > 2
        and any(first == [str(start + j) for j in range(len(first))] for start in (0, 1))
        and len(grid) > 2
        and all("." in cell for row in grid[1:3] for cell in row[:-1])
    )


def _number_style(rows: Sequence[Row], separator: str) -> NumberStyle:
    """Take the decimal mark from the numbers that can be read in only one way."""
    marked = {cell for row in rows for cell in row.cells[:_JUDGED_COLUMNS] if not cell.isdigit()}
    marks = {mark for found in map(readings, marked) if len(found) == 1 for mark in found}
    if len(marks) == 1:
        return NumberStyle(marks.pop(), unclear="")
    # Semicolons are what spreadsheets write in the countries where 1.234 is a thousand and more.
    return NumberStyle(unclear=".," if marks or separator == ";" else ",")
