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
    """Refuse a row with no number at all, if it comes first or repeats the header."""
    for column in numbers:
        if not (is_word := column.numbers.is_word).any():
            continue
        is_heading = column.where(column.name.__eq__)
        is_heading[0] = column.where(column.cell(0).__eq__).sum() == 1
        # Where the header was in doubt, one word in the first row is enough to say it is there.
        may_be_header = not column.sheet.has_header and bool(column.sheet.choice)
        if not may_be_header:
            is_word = np.all([each.numbers.is_word for each in numbers], axis=0)
        if (is_refused := is_word & is_heading).any():
            row = int(is_refused.argmax())
            raise InputError(
                f"{column.place(row)}: {quoted(column.cell(row))} is not a number, so the row "
                "looks like units or a header. Delete it, or if it is data, move it down."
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
