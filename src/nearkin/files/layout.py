"""Work out from a file's first rows where its table starts and how its numbers are written."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from nearkin.base.errors import InputError, count
from nearkin.base.text import fold, quoted
from nearkin.files.header import (
    JUDGED_COLUMNS,
    Row,
    filled_width,
    header_position,
    is_blank,
    usual_width,
)
from nearkin.files.limits import check_columns
from nearkin.files.numerals import MISSING_WORDS, NumberStyle, readings
from nearkin.files.sheet import Hints, Sheet, column_names
from nearkin.params.keys import Key, SettingError
from nearkin.params.load import MARKS

HEAD_ROWS = 200
_ORANGE_TYPES = {"continuous", "discrete", "string", "time", "c", "d", "s", "t"}
_ORANGE_FLAGS = {"", "class", "meta", "ignore", "weight", "m", "i"}


@dataclass(frozen=True)
class Layout:
    # All that the file's sheets share, with no rows.
    blank: Sheet
    names: list[str]
    # The number of the first row of data.
    start: int

    def sheet(self, columns: Sequence[pa.Array], row_numbers: np.ndarray) -> Sheet:
        cells = pa.Table.from_arrays(columns, self.names)
        return replace(self.blank, cells=cells, row_numbers=row_numbers)

    def sheet_of_rows(self, rows: Sequence[Row]) -> Sheet:
        """Return `rows` as a sheet, refusing any row that does not line up with the columns."""
        width = len(self.names)
        for number, cells in rows:
            if len(cells) != width and (len(cells) < width or not is_blank(cells[width:])):
                raise InputError(
                    f"{self.blank.path}, row {number} has {count(len(cells), 'cell')}, but the "
                    f"table has {count(width, 'column')}. The row starts with {quoted(cells[0])}. "
                    "Look for a missing or extra separator, or delete the row if it is not data."
                )
        columns = list(zip(*(row.cells[:width] for row in rows), strict=True)) or [()] * width
        return self.sheet(
            [pa.array(column, pa.string()) for column in columns],
            np.array([row.number for row in rows], dtype=np.int64),
        )


def find_layout(path: Path, head: Sequence[Row], hints: Hints, separator: str) -> Layout:
    """Decide the layout from `head`, the first rows that are neither blank nor to be skipped."""
    if not head and hints.given.skip:
        raise SettingError(Key.SKIP, f"is {hints.given.skip}, but {path} ends by then. Lower it.")
    if not head:
        raise InputError(f"{path} is empty. Check that it was saved or exported in full.")
    check_columns(path, max(len(row.cells) for row in head))
    _refuse_orange(path, head)
    position = header_position(head, hints)
    notes, has_row_names, doubt = [], False, ""
    if position is None:
        n_above = _titles_above_data(head) if hints.given.skip is None else 0
        body = head[n_above:]
        # In a lone row, an empty last cell is more likely missing than a trailing separator.
        width = filled_width(body) if len(body) > 1 else len(body[0].cells)
        header, start = Row(1, [""] * width), body[0].number
        notes.append(f"The file has no header, so its columns are called 1 to {width}.")
        if hints.given.header is None:
            notes[-1] += f" If row {start} is one, set {Key.HEADER}."
        pairs = zip(*(row.cells for row in body[:2]), strict=False) if body[1:] else ()
        if hints.given.header is None and any(
            readings(below) and not readings(cell) and fold(cell) not in MISSING_WORDS
            for cell, below in pairs
        ):
            doubt = f"If row {start} is the header, set {Key.HEADER}."
    else:
        n_above, header, body = position, head[position], head[position + 1 :]
        if has_row_names := _has_row_names(header, body):
            header = Row(header.number, ["", *header.cells])
        elif _has_unnamed_labels(header, body):
            header = Row(header.number, ["", *header.cells])
            notes.append(
                "The header is one cell short, so the first column was taken to have no name. "
                "If another column lacks its name, add it to the header."
            )
        width = max(filled_width([header]), min(len(header.cells), filled_width(body)))
        start = body[0].number if body else header.number + 1
        is_guess = hints.given.header is None and hints.trained.has_header is None
        if is_guess and 2 * sum(map(bool, map(readings, header.cells[:9]))) > min(width, 9):
            notes.append(
                f"Read the numbers in row {header.number} as the columns' names. "
                f"If they are data, {Key.HEADER.turn_off}."
            )
        elif is_guess and 2 * _n_recurring(header, body) >= width:
            notes.append(
                f"Read row {header.number} as the header, though some of its names are also "
                f"values. If it is data, {Key.HEADER.turn_off}."
            )
    if n_above:
        first = next(cell for cell in head[0].cells if not is_blank(cell))
        notes.insert(0, f"Skipped {count(n_above, 'row')} above the table, from {quoted(first)}.")

    names = column_names(path, header.cells[:width], header.number)
    cells = (cell for row in body for cell in row.cells[:JUDGED_COLUMNS])
    blank = Sheet(
        path,
        pa.table({}),
        np.empty(0, np.int64),
        has_header=position is not None,
        notes=tuple(notes),
        style=number_style(cells, hints, separator),
        separator=separator,
        header=() if position is None else tuple(header.cells[:width]),
        index_columns=frozenset(names[:1] if has_row_names else ()),
        choice=doubt,
    )
    return Layout(blank, names, start)


def _n_recurring(header: Row, body: Sequence[Row]) -> int:
    columns = zip(header.cells, *(row.cells for row in body), strict=False)
    return sum(bool(name) and name in cells for name, *cells in columns)


def _has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """Tell whether each row starts with a name of its own that the header skips, as R's do."""
    firsts = {row.cells[0] for row in body if not re.fullmatch(r"-?\d*[.,]\d+", row.cells[0])}
    return filled_width(body) == len(header.cells) + 1 and len(firsts) == len(body)


def _has_unnamed_labels(header: Row, body: Sequence[Row]) -> bool:
    """Tell whether each row starts with one of a few labels, which the header skips."""
    width = len(header.cells) + 1
    firsts = {row.cells[0] for row in body}
    if filled_width(body) != width or 2 * len(firsts) > len(body):
        return False
    if not any(map(readings, firsts)):
        return True
    # Whole numbers may be halves of 1,5, or features before an unnamed last column of labels.
    # Decimal points in the last column rule out both.
    lasts = [cell for row in body for cell in row.cells[width - 1 : width]]
    is_whole = all(re.fullmatch(r"\s*[-+]?\d*\s*", cell) for cell in firsts)
    return is_whole and any(re.fullmatch(r"\s*-?\d*\.\d+\s*", cell) for cell in lasts)


def _titles_above_data(head: Sequence[Row]) -> int:
    width = usual_width(head)
    return next(
        position
        for position, (_, cells) in enumerate(head)
        if len(cells) == width or not is_blank(cells[1:]) or readings(cells[0])
    )


def _refuse_orange(path: Path, head: Sequence[Row]) -> None:
    if len(head) < 3:
        return
    # A list of values may stand for a type.
    types = {cell for cell in head[1].cells if cell and " " not in cell}
    has_flags = set(head[2].cells) <= _ORANGE_FLAGS and "class" in head[2].cells
    if types and types <= _ORANGE_TYPES and (has_flags or types >= {"continuous", "discrete"}):
        raise InputError(
            f"{path} is in Orange's format, with types and roles in rows 2 and 3. "
            "Delete those two rows, or save it from Orange with no type annotations."
        )


def number_style(cells: Iterable[str], hints: Hints, separator: str = "") -> NumberStyle:
    """Take the decimal mark from the user, or the numbers that read only one way, or the model."""
    if hints.given.decimal:
        return NumberStyle(MARKS[hints.given.decimal], unclear="")
    found = [readings(cell) for cell in set(cells) if not cell.isdigit()]
    marks = {mark for numbers in found if len(numbers) == 1 for mark in numbers}
    if marks == {"."}:
        return NumberStyle(".", unclear="")
    trained = hints.trained
    if marks == {","}:
        # Between commas, a quoted 1,2 may be a list, which is too little to make 1.234 a thousand.
        may_be_list = separator == "," and trained.decimal != ","
        return NumberStyle(",", unclear="." if may_be_list else "")
    # Semicolons are what spreadsheets write in the countries where 1.234 is a thousand and more.
    if not marks and trained.decimal == "." and (separator != ";" or trained.separator == ";"):
        return NumberStyle(".", unclear="")
    # Decimal commas would also go into what is written, so other formats take them only at need.
    is_needed = separator not in ("", ",") or any(len({*each.values()}) > 1 for each in found)
    if not marks and trained.decimal == "," and is_needed:
        return NumberStyle(",", unclear="")
    return NumberStyle(unclear=".," if marks or separator == ";" else ",")
