"""Refuse a row that is not data: one of units, or a last one that sums up the others."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.text import fold, quoted
from nearkin.columns.sheet_column import SheetColumn
from nearkin.data.feature import Feature
from nearkin.files.cells import as_text
from nearkin.files.sheet import Sheet

_TOTALS = re.compile(r"((grand |sub)?totals?|sum|average|mean|summe|gesamt):?")
_ADVICE = "Delete the row, or move it up if it is an ordinary one."


def refuse_totals_word(sheet: Sheet, known: Iterable[str] = ()) -> None:
    """Refuse a last row headed Total, where no other row is and no `known` category is."""
    if sheet.row_numbers[-1] < 3 + sheet.has_header:
        return
    for name, cells in zip(sheet.cells.column_names, sheet.cells.columns, strict=True):
        last = cells[-1].as_py() if "string" in str(cells.type) else None
        if (
            not isinstance(last, str)
            or not _TOTALS.fullmatch(word := fold(last))
            or word in map(fold, known)
        ):
            continue
        if [fold(cell) for cell in as_text(cells).to_pylist()].count(word) == 1:
            place = sheet.place(-1, name)
            raise InputError(f"{place}: {quoted(last)} marks a totals row. {_ADVICE}")


def refuse_units_row(numbers: Sequence[SheetColumn]) -> None:
    """Refuse a first row with a word in every column of numbers, or a repeat of the header."""
    if not numbers or not all(column.numbers.is_word.any() for column in numbers):
        return
    is_words = np.all([column.numbers.is_word for column in numbers], axis=0)
    column = numbers[0]
    is_header = is_words & column.where(lambda cell: fold(cell) == fold(column.name))
    is_units = is_words[0] and column.where(column.cell(0).__eq__).sum() == 1
    if is_units or is_header.any():
        row = 0 if is_units else int(is_header.argmax())
        raise InputError(
            f"{column.place(row)}: {quoted(column.cell(row))} is not a number, and the row has none, "
            "so it looks like units or a second header. Delete the row, or move it down."
        )


class Sums:
    """The running sums of columns of numbers, to find a totals row that has no heading."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._columns = [at for at, each in enumerate(features) if each.is_plain and each.is_number]
        self._sums = self._last = np.zeros(len(self._columns))
        self._n_rows = 0

    def add(self, values: np.ndarray) -> None:
        above = values[:-1]
        sums = above.sum(axis=0)
        if np.isnan(sums).any():
            sums = np.nansum(above, axis=0)
        self._sums = self._sums + np.nan_to_num(self._last) + sums[self._columns]
        self._last = values[-1, self._columns]
        self._n_rows += len(values)

    def refuse_totals(self, sheet: Sheet) -> None:
        # Small whole numbers add up by chance, and so do a few rows of one column.
        is_filled = ~np.isnan(self._last)
        last, sums = self._last[is_filled], self._sums[is_filled]
        n_telling = np.count_nonzero((np.abs(last) > 20) | (last % 1 > 0))
        is_telling = self._n_rows > 2 and n_telling * (self._n_rows - 1) >= 4
        if is_telling and np.allclose(last, sums, rtol=1e-9, atol=0):
            raise InputError(
                f"{sheet.path}, row {sheet.row_numbers[-1]} holds the sums of the rows above it, "
                f"so it looks like a totals row. {_ADVICE}"
            )
