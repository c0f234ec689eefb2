"""Tell which of a file's first rows is its header, if any is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from nearkin.base.names import name_key
from nearkin.base.text import PADDING, fold
from nearkin.files.numerals import MISSING_WORDS, readings
from nearkin.files.sheet import Hints

# So many columns are enough to tell a header from a row of data.
JUDGED_COLUMNS = 100


class Row(NamedTuple):
    number: int
    cells: list[str]


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip(PADDING)


def usual_width(rows: Sequence[Row]) -> int:
    """Return the commonest number of cells in a row. Titles are narrow, so the wider wins a tie."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def header_keys(expected: Sequence[str]) -> set[str]:
    """Return the keys of the expected names that can mark a header. Numbers cannot."""
    return {name_key(name) for name in expected if not readings(name)}


def filled_width(rows: Sequence[Row]) -> int:
    """Return the usual width, less the empty columns that trailing separators make."""
    width = usual_width(rows)
    while width > 1 and all(is_blank(row.cells[width - 1 : width]) for row in rows):
        width -= 1
    return width


class _Head:
    """The first rows of a file, and the signs that one of them is the header."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.width = width = min(filled_width(rows), JUDGED_COLUMNS)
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
        n_words = sum(self.grid[position][j] not in MISSING_WORDS for j in self.numeric) - n_numbers
        return n_numbers <= n_words > n_recurring

    def has_words_above_numbers(self, position: int) -> bool:
        """Tell whether a row has more words than numbers above the numbers. "NA" would recur."""
        row = self.grid[position]
        lone = [row[j] for j in self.numeric if self.tallies[j][row[j]] == 1]
        # "about 5" and "<5" are faulty numbers, but "x1" is a name.
        n_words = sum(cell not in MISSING_WORDS and not re.search(r"\b\d", cell) for cell in lone)
        return n_words > self.n_numbers(position)

    def n_expected(self, position: int, keys: set[str]) -> int:
        found = keys.intersection(map(name_key, self.rows[position].cells))
        # A class may have the name of its column, as "spam" does.
        if found and (self.n_numbers(position) if self.numeric else position):
            found.difference_update(map(name_key, self.recurring(position)))
        return len(found)

    def is_numbered_header(self, position: int) -> bool:
        """Tell whether a row's numbers name the columns, as wavelengths, years and 0, 1, 2 do."""
        row, below = self.grid[position], self.grid[position + 1 :]
        columns = [j for j in self.numeric if readings(row[j])]
        if len(columns) < 2 or len(below) < 2:
            return False
        names = np.array([_number(row[j]) for j in columns])
        body = np.array([[_number(cells[j]) for j in columns] for cells in below])
        if len(set(names)) < len(names):
            return False
        low, high = np.fmin.reduce(body), np.fmax.reduce(body)
        is_sorted = len(set(np.sign(np.diff(names)))) == 1
        is_even = _is_even(names) and not all(map(_is_even, body[:2]))
        is_far = (np.fmax(names - high, low - names) > 3 * np.fmax(high - low, 1)).all()
        is_rounder = (names % 1 == 0).all() and (body % 1 > 0).sum() > 0.7 * (body == body).sum()
        has_name = any(
            cell not in MISSING_WORDS and not readings(cell) and tally[cell] == 1
            and 2 * len(tally) <= len(below) + 2
            for cell, tally in zip(row, self.tallies, strict=True)
        )  # fmt: skip
        if is_far:
            return is_even or is_rounder or (len(below) > 3 and (is_sorted or has_name))
        if is_even:
            return is_rounder or has_name or len(names) > 4
        return bool(is_sorted and is_rounder and has_name)


def _number(cell: str) -> float:
    return next(iter(readings(cell).values()), np.nan)


def _is_even(numbers: np.ndarray) -> bool:
    steps = np.diff(numbers)
    # The last column may be a label with any name.
    steps = steps[:-1] if len(steps) > 2 else steps
    return len(steps) > 1 and np.allclose(steps, steps[0], rtol=0.01)


def header_position(rows: Sequence[Row], hints: Hints) -> int | None:
    if hints.given.header is False:
        return None
    if hints.given.header and hints.given.skip is not None:
        return 0
    head = _Head(rows)
    first = next(filter(head.is_full, range(len(rows))), 0)
    position = _guess(head, first, hints)
    if position is None:
        return first if hints.given.header else None
    return position if hints.given.skip is None else 0


def _guess(head: _Head, first: int, hints: Hints) -> int | None:
    expected, keys = hints.expected, header_keys(hints.expected)
    positions = range(len(head.rows))
    if keys:
        best = max(positions, key=lambda i: (head.n_expected(i, keys), head.n_different(i)))
        if head.n_expected(best, keys):
            return best
    # Names that are numbers mark a header only all together.
    n_found = len(set(map(name_key, expected)) & set(map(name_key, head.rows[first].cells)))
    if hints.trained.has_header and n_found == len(expected) and len(positions) > 1:
        return first
    # New rows may well start with an outlier, and their header would have the model's names.
    may_name = hints.trained.has_header is None or 2 * n_found > len(expected)
    if may_name and head.is_numbered_header(first):
        return first
    above_data = takewhile(head.is_like_names, filter(head.is_full, positions))
    if head.numeric:
        # Such words outweigh names that are also values, as y is in a column of y and n.
        is_header = may_name and head.has_words_above_numbers(first)
        return max(above_data, key=head.n_different, default=first if is_header else None)
    # In a table of text, a caller that asks for columns by number expects no header.
    return None if expected and not keys else next(above_data, None)


def _holds_numbers(cells: Sequence[str]) -> bool:
    is_number = [bool(readings(cell)) for cell in cells if cell not in MISSING_WORDS]
    return 2 * sum(is_number) >= len(is_number) > 0
