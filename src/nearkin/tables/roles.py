"""Decide whether a column holds numbers, booleans or categories, or is best left out."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from nearkin.tables.cell import ALWAYS_GAPS, BOOLEAN_PAIRS, MAX_NUMBER, fold
from nearkin.tables.column import Column, matches
from nearkin.tables.feature import Feature

IDENTIFIER = "an identifier"
ROW_COUNTER = "a row counter"
ALL_DIFFERENT = "different in every row"
EMPTY = "empty"
CONSTANT = "the same in every row"

_ID_NAME = re.compile(r"(?i:(^|[ _.-])(id|uuid|guid|identifier)$|^id[ _])|[a-z](Id|ID)$")
# These names mark an identifier only if no value repeats: an index may be a measurement.
_SERIAL_NAME = re.compile(
    r"(?i)^(index|idx|row|#|no\.|name|unnamed: 0|__index_level_0__)$"
    r"|^(row|record|serial|sample|case|account|order|customer|patient)[ _.]*(code )?"
    r"(number|num|no|nr|code|key|id)\.?$"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?i)^((\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH}\.? \d\d?,? \d{{4}})([T ,]+\d.*)?"
    r"|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?)$"
)
_NUMBER_ADVICE = (
    " If the row is not data (units, totals), delete it. If the value means a gap, list it in "
    "load.missing; if the column holds categories, list the column in load.categorical."
)


class Encoded(NamedTuple):
    feature: Feature
    values: np.ndarray
    merged: dict[str, str]


def text_gap_words(columns: Iterable[Column]) -> frozenset[str]:
    """Return the words that are gaps among text: NA is, if the file's numbers use it so."""
    words = ALWAYS_GAPS
    for column in columns:
        values, is_word, found, _ = column.numbers
        is_clean = 10 * is_word.sum() <= (~np.isnan(values)).sum()
        if not found <= words and is_clean and holds_numbers(column):
            words |= found
    return words


def holds_numbers(column: Column) -> bool:
    """Tell whether a column is one of numbers, faults and all, and not of codes such as 007."""
    if not _is_mostly_numbers(column) or _is_mixed_codes(column):
        return False
    return not (_is_whole(column) and matches(column.text, r"^0[0-9]+$").any())


def holds_padded_numbers(column: Column) -> bool:
    """Tell whether only leading zeros stop a column from being one of numbers."""
    return not column.numbers.is_word.any() and not holds_numbers(column)


def gaps(column: Column, words: Collection[str]) -> np.ndarray:
    """Mark a column's gaps, given the `words` that are gaps among text."""
    values, is_word, *_ = column.numbers
    maybe_gap = np.isnan(values) & ~is_word
    if maybe_gap.all() or not maybe_gap.any() or holds_numbers(column):
        return maybe_gap
    return column.is_gap({*words, *map(fold, column.missing)})


def reason_to_leave_out(column: Column, is_gap: np.ndarray, positions: np.ndarray) -> str | None:
    """Say why a column would mislead as a feature. `positions` are its rows' places in the file."""
    n_filled = int((~is_gap).sum())
    if not n_filled:
        return EMPTY
    if fold(column.name) == "id":
        return IDENTIFIER
    if holds_numbers(column):
        if not _is_whole(column):
            return None
        if column.numbers.is_word.any():
            return IDENTIFIER if _ID_NAME.search(column.name) else None
        return _whole_number_reason(column, column.numbers.values[~is_gap], positions[~is_gap])
    if matches(column.text.filter(~is_gap), _DATE).mean() > 0.9:
        return "dates or times"
    n_distinct = len(np.unique(column.distinct[1][~is_gap]))
    if _is_named_as_identifier(column, n_distinct, n_filled):
        return IDENTIFIER
    if n_distinct == n_filled > 5:
        return ALL_DIFFERENT
    if n_distinct > max(20, 0.6 * n_filled) or _is_mixed_codes(column):
        return f"free text or codes, with {n_distinct:,} different values in {n_filled:,}"
    return None


def encode(column: Column, words: Collection[str], as_category: bool) -> Encoded:
    """Return a column as a feature, with its numbers or its categories' codes."""
    if not as_category:
        feature = Feature(column.name, missing=column.missing)
        return Encoded(feature, column.checked_numbers(_NUMBER_ADVICE), {})
    names, codes, merged = column.categories(words)
    values = np.where(codes < 0, np.nan, codes)
    folded = tuple(map(fold, names[:3]))
    if folded[::-1] in BOOLEAN_PAIRS:  # Capitals sort first: Yes, no.
        names, values, folded = names[::-1], 1 - values, folded[::-1]
    feature = Feature(
        column.name, "boolean" if folded in BOOLEAN_PAIRS else "category", names, column.missing
    )
    return Encoded(feature, values, merged)


def _is_mostly_numbers(column: Column) -> bool:
    values, is_word, _, n_different_words = column.numbers
    is_number = ~np.isnan(values)
    if is_number.sum() >= max(1, is_word.sum()):
        return True
    # Measurements do not become categories because most rows say "not measured".
    return len(np.unique(values[is_number])) > 5 * n_different_words


def _is_whole(column: Column) -> bool:
    values = column.numbers.values
    return not (np.floor(values) < values).any()


def _is_mixed_codes(column: Column) -> bool:
    """Tell tickets (113803, PC 17599, A/5 21171) from measurements with a few slips."""
    values, is_word, _, n_different_words = column.numbers
    n_numbers, n_words = (~np.isnan(values)).sum(), is_word.sum()
    if n_different_words < 5 or not 0 < n_numbers <= 6 * n_words or not _is_whole(column):
        return False
    return 2 * len(column.distinct[0]) > n_numbers + n_words


def _is_named_as_identifier(column: Column, n_distinct: int, n_filled: int) -> bool:
    if _ID_NAME.search(column.name):
        return 2 * n_distinct > n_filled
    is_unnamed_index = column.name == "1" and column.sheet.has_header
    return n_distinct == n_filled and (is_unnamed_index or bool(_SERIAL_NAME.search(column.name)))


def _whole_number_reason(column: Column, values: np.ndarray, positions: np.ndarray) -> str | None:
    if np.abs(values).max() > MAX_NUMBER:
        return None
    n_distinct = len(np.unique(values))
    if _is_named_as_identifier(column, n_distinct, len(values)):
        return IDENTIFIER
    # A counter stays one when the rows are shuffled, or some are set aside.
    offsets = values - positions
    is_run = n_distinct == len(values) == np.ptp(values) + 1
    if not is_run and np.ptp(offsets):
        return None
    start = values.min() if is_run else offsets[0]
    # Ages 20 to 39 are a run too. One that starts high has to be long, and in the first column.
    if start in (0, 1):
        return ROW_COUNTER if len(values) >= 10 else None
    is_first = column.name == column.sheet.cells.field(0).name
    return ROW_COUNTER if len(values) >= 100 and is_first else None
