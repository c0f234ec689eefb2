"""Decide which words mean missing among text, where NA may be a region and None a severity."""

from collections.abc import Collection

import numpy as np

from nearkin.base.errors import count
from nearkin.base.text import fold, quoted
from nearkin.columns.column import Column
from nearkin.columns.number import holds_numbers
from nearkin.files.numerals import ALWAYS_MISSING
from nearkin.params.keys import Key

# Programs write these for a missing value. People write None and -, and may mean a class.
_NO_LABEL = {"na", "n/a", "nan", "null", "\\n"}


def find_missing_text(columns: Collection[Column], target: str | None) -> None:
    """Set each column's `missing_text`, and note how any word that could go either way was read."""
    doubtful = [c for c in columns if c.numbers.missing_words - ALWAYS_MISSING]
    numbers = [column for column in doubtful if holds_numbers(column)]
    among_numbers = {word for column in numbers for word in column.numbers.missing_words}
    for column in columns:
        column.missing_text = ALWAYS_MISSING - set(map(fold, column.not_missing)) | {""}
    for column in doubtful:
        found = column.numbers.missing_words - column.missing_text - set(map(fold, column.missing))
        if not holds_numbers(column):
            usual = among_numbers | _NO_LABEL if column.name == target else among_numbers
            found = frozenset(w for w in sorted(found) if _means_missing(column, w, w in usual))
        column.missing_text |= found


def _means_missing(column: Column, word: str, is_usual: bool) -> bool:
    """It does if the file's numbers use it so, unless much of the column hangs on it."""
    rows = np.flatnonzero(column.where(lambda cell: cell.lower() == word))
    seen = f"In {column.name}, read {quoted(column.cell(rows[0]))} ({count(len(rows), 'row')})"
    if is_usual and len(rows) <= max(1, len(column.distinct[1]) / 5):
        column.notes.append(f"{seen} as missing. If it is a value, list it in {Key.NOT_MISSING}.")
        return True
    column.notes.append(f"{seen} as a value. If it means missing, list it in {Key.MISSING}.")
    return False
