"""Decide whether a column holds numbers, booleans or categories, or is best left out."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nearkin.base.text import fold
from nearkin.columns.column import Categories, Column
from nearkin.columns.serials import (
    MEASURE_NAME,
    is_counter,
    is_date,
    is_named_as_date,
    is_serial_number,
    reads_as_dates,
)
from nearkin.columns.spellings import BOOLEAN_PAIRS
from nearkin.data.feature import MAX_NUMBER, Feature
from nearkin.files.cells import matches
from nearkin.files.sheet import DATES, INDEX
from nearkin.params.keys import Key

IDENTIFIER = "an identifier"
ROW_COUNTER = "a row counter"
ALL_DIFFERENT = "different in every row"
EMPTY = "empty"
CONSTANT = "the same in every row"

ID_NAME = re.compile(r"(?i:(^|[ _.-])(id|uuid|guid|identifier)$|^id[ _])|[a-z](Id|ID)$")
SUBJECT_NAME = re.compile(
    r"(?i)id|(subject|subj|patient|pat|participant|person|individual|respondent|customer|client"
    r"|user|member|student|employee|household|speaker|animal|account|case)"
    r"[ _.#-]*(id|no|nr|num|number|code|key|name)?\.?|pid|sid|uid|mrn|usubjid"
)
# These names mark an identifier only if no value repeats: an index may be a measurement.
_SERIAL_NAME = re.compile(
    r"(?i)^(index|idx|row|#|n[or]\.?|name|row[ _.]?names?|serial|s[lr]?[ _.]*no\.?)$"
    r"|^(row|record|serial|sample|case|account|order|customer|patient|invoice|ticket)[ _.]*"
    r"(code )?(number|num|no|nr|code|key|id)\.?$"
)
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0|\.\.\.1")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?i)^((\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH}\.? \d\d?,? \d{{4}})([T ,]+\d.*)?"
    r"|-?\d+:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?)$"
)
_FEW_VALUES = 12


class Encoded(NamedTuple):
    feature: Feature
    values: np.ndarray
    categories: Categories | None = None


def holds_numbers(column: Column) -> bool:
    """Tell whether a column is one of numbers, faults and all, and not of codes such as 007."""
    if not _is_mostly_numbers(column) or _is_mixed_codes(column):
        return False
    return not column.is_padded and not _is_bands(column)


def holds_padded_numbers(column: Column) -> bool:
    """Tell whether only leading zeros stop a column from being one of numbers."""
    return not column.numbers.is_word.any() and column.is_padded


def missing_mask(column: Column, words: Collection[str]) -> np.ndarray:
    """Mark a column's missing values, given the `words` that mean missing among text."""
    values, is_word, *_ = column.numbers
    maybe_missing = np.isnan(values) & ~is_word
    if maybe_missing.all() or not maybe_missing.any() or holds_numbers(column):
        return maybe_missing
    return column.is_missing({*words, *map(fold, column.missing)})


def reason_to_leave_out(
    column: Column, is_missing: np.ndarray, positions: np.ndarray
) -> str | None:
    """Say why a column would mislead as a feature. `positions` are its rows' places in the file."""
    n_filled = int((~is_missing).sum())
    if not n_filled:
        return EMPTY
    if reason := column.sheet.left_out.get(column.name):
        return reason
    if fold(column.name) == "id":
        return IDENTIFIER
    if _INDEX_NAME.fullmatch(column.name):
        return INDEX
    if holds_numbers(column):
        if column.numbers.is_word.any():
            is_named = ID_NAME.search(column.name) or SUBJECT_NAME.fullmatch(column.name)
            return IDENTIFIER if column.is_whole and is_named else None
        values = column.numbers.values[~is_missing]
        if is_date(column, values):
            return DATES
        # The same duration is a whole number in one unit and not in another.
        is_duration = pa.types.is_duration(column.sheet.cells.field(column.name).type)
        if is_duration or not column.is_whole:
            return None
        return _whole_number_reason(column, values, positions[~is_missing])
    text = column.text.filter(~is_missing)
    # A spreadsheet shows a date whose format was lost as a number of five digits.
    is_dated, n_distinct = matches(text, _DATE), len(np.unique(column.distinct[1][~is_missing]))
    if is_dated.any() and (is_dated | matches(text, r"^\d{5}$")).mean() > 0.9:
        # A few values with no year in full may be dilutions such as 1:20, or grades as 10-10-10.
        is_few = n_distinct <= min(_FEW_VALUES, n_filled / 5)
        if not is_few or is_named_as_date(column) or matches(text, r"\d{4}|\pL").any():
            return DATES
    if _is_named_as_identifier(column, n_distinct, n_filled):
        return IDENTIFIER
    if n_distinct == n_filled > 5:
        return ALL_DIFFERENT
    if n_distinct > max(20, 0.6 * n_filled) or _is_mixed_codes(column):
        return f"free text or codes, with {n_distinct:,} different values in {n_filled:,}"
    # The months of a panel repeat, as categories do.
    return DATES if is_named_as_date(column) and reads_as_dates(column) else None


def encode(column: Column, words: Collection[str], as_category: bool) -> Encoded:
    """Return a column as a feature, with its numbers or its categories' codes."""
    if not as_category:
        feature = Feature(column.name, missing=column.missing)
        advice = (
            " If the row is not data (units, totals), delete it. If the value means missing, "
            f"list it in {Key.MISSING}; if the column holds categories, "
            f"list the column in {Key.CATEGORICAL}."
        )
        return Encoded(feature, column.checked_numbers(advice))
    categories = column.categories(words)
    names, codes, *_ = categories
    values = np.where(codes < 0, np.nan, codes)
    folded = tuple(map(fold, names[:3]))
    if folded[::-1] in BOOLEAN_PAIRS:  # Capitals sort first: Yes, no.
        names, values, folded = names[::-1], 1 - values, folded[::-1]
    feature = Feature(
        column.name, "boolean" if folded in BOOLEAN_PAIRS else "category", names, column.missing
    )
    return Encoded(feature, values, categories)


def _is_mostly_numbers(column: Column) -> bool:
    values, is_word, _, n_different_words = column.numbers
    is_number = ~np.isnan(values)
    if is_number.sum() >= max(1, is_word.sum()):
        return True
    # Measurements do not become categories because most rows say "not measured".
    return len(np.unique(values[is_number])) > 5 * n_different_words


def _is_bands(column: Column) -> bool:
    """Tell ages 50- and 55-, or answers (1) and (2), from an account's losses."""
    values = column.numbers.values
    if (values > 0).any() or 2 * len(column.distinct[0]) > len(values):
        return False
    return bool(matches(column.text, r"^\(?[0-9]+[-)]$").sum() == (~np.isnan(values)).sum())


def _is_mixed_codes(column: Column) -> bool:
    """Tell tickets (113803, PC 17599, A/5 21171) from measurements with a few slips."""
    values, is_word, _, n_different_words = column.numbers
    n_numbers, n_words = (~np.isnan(values)).sum(), is_word.sum()
    if n_different_words < 5 or not 0 < n_numbers <= 6 * n_words or not column.is_whole:
        return False
    return 2 * len(column.distinct[0]) > n_numbers + n_words


def _is_named_as_identifier(column: Column, n_distinct: int, n_filled: int) -> bool:
    if ID_NAME.search(column.name):
        return 2 * n_distinct > n_filled
    is_named = _is_unnamed_first(column) or _SERIAL_NAME.search(column.name)
    return n_distinct == n_filled and bool(is_named)


def _is_first(column: Column) -> bool:
    return column.name == column.sheet.cells.field(0).name


def _is_unnamed_first(column: Column) -> bool:
    """Tell whether a column stands where pandas and R write the index, with no name."""
    sheet = column.sheet
    return sheet.has_header and _is_first(column) and list(map(fold, sheet.header[:1])) == [""]


def _whole_number_reason(column: Column, values: np.ndarray, positions: np.ndarray) -> str | None:
    if np.abs(values).max() > MAX_NUMBER:
        return None
    n_distinct, is_first = len(np.unique(values)), _is_first(column)
    if _is_named_as_identifier(column, n_distinct, len(values)):
        return IDENTIFIER
    if _is_unnamed_first(column):
        return INDEX
    if MEASURE_NAME.search(column.name):
        return None
    # A counter keeps in step with the file's rows, however many of those are set aside.
    offsets = values - positions
    is_in_step = len(values) >= 10 and offsets[0] in (0, 1) and not np.ptp(offsets)
    if is_in_step or is_counter(values, n_distinct, is_first):
        return ROW_COUNTER
    return IDENTIFIER if is_serial_number(column, values, n_distinct, is_first) else None
