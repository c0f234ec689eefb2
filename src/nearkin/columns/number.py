"""A column of numbers gives their value, and a tag for any unit, word or missing value."""

import math
import re
from collections.abc import Sequence

import numpy as np

from nearkin.base.errors import InputError, count, listing
from nearkin.base.text import fold, quoted
from nearkin.columns.column import Column, Encoded
from nearkin.columns.spellings import BOOLEAN_PAIRS
from nearkin.data.feature import MAX_NUMBER, MISSING_TAG, TAG, Feature
from nearkin.files.numerals import is_currency, number_text, readings, split_unit
from nearkin.params.keys import Key

# Among percentages, a bare number from here up is no fraction that a workbook would hold.
_BARE_PERCENTAGE = 2


def holds_numbers(column: Column) -> bool:
    """Tell numbers, with their units and a few words, from codes such as 007 and PC 17599."""
    values, is_word, tags, tag_of_row, _ = column.numbers
    is_number = ~np.isnan(values)
    if not is_number.any():
        return False
    if len(tags) > 1:
        n_values = len(np.unique(values[is_number]))
        n_words, n_units = (
            len(set(np.unique(tag_of_row[rows])) - {0}) for rows in (is_word, is_number)
        )
        # Measurements do not become categories because most rows say "not measured".
        has_few_words = n_values > 5 * n_words or (n_words < 5 and is_number.sum() >= is_word.sum())
        if not has_few_words or n_units >= max(n_values, 2):
            return False
    return (column.stated == "number" or not column.is_padded) and not _is_bands(column)


def fit(column: Column) -> Encoded | None:
    if column.stated not in (None, "number") or not holds_numbers(column):
        return None
    values = without_missing_codes(column)
    _, is_word, tags, tag_of_row, _ = column.numbers
    units = sorted(tags[at] for at in np.flatnonzero(np.bincount(tag_of_row[~np.isnan(values)])))
    low, high = np.nanmin(values), np.nanmax(values)
    unit = units[-1] if len(set(units) - {""}) <= 1 else None
    if not unit and low >= -1 and high <= 1:
        unit = None  # They may be fractions, which new rows may write as percentages.
    features = [Feature(column.name, missing=column.missing, unit=unit)]
    description = f"from {low:g} to {high:g}"
    if named := [each for each in units if each not in ("", "%")]:
        description += f", with {listing(named)}"
        column.notes.append(
            f"Read {column.name} as numbers, with {listing(map(quoted, named))} beside them. "
            f"If it holds categories, {column.advice(Key.CATEGORICAL)}."
        )
    if is_word.any():
        row = int(is_word.argmax())
        column.notes.append(
            f"{column.place(row)}: {quoted(column.cell(row))} is a word among numbers. Where there "
            f"is one ({count(int(is_word.sum()), 'row')}), the word counts in place of a number. "
            f"If the column holds categories, {column.advice(Key.CATEGORICAL)}."
        )
    names, positions = _tags(column, values, unit)
    if len(present := sorted({names[at] for at in np.flatnonzero(np.bincount(positions))})) > 1:
        features.append(features[0].with_part(TAG, present))
        return Encoded(features, [values, _tag_codes(column, values, features)], description)
    return Encoded(features, [values], description)


def read(column: Column, features: Sequence[Feature]) -> list[np.ndarray]:
    first, (values, is_word, tags, tag_of_row, _) = features[0], column.numbers
    if is_word.any() and set(map(fold, tags)) <= {"", *BOOLEAN_PAIRS[0]}:
        values = np.where(is_word, column.where(lambda cell: fold(cell) == "true"), values)
        is_word = np.zeros_like(is_word)
    refuse_unusable(column)
    if first.name in first.reading.with_percent_sign:
        refuse_bare_percentages(column)
    elif "%" in tags and first.unit == "" and column.style.percent == "fraction":
        row = int((tag_of_row == tags.index("%")).argmax())
        raise InputError(
            f"{column.place(row)}: {quoted(column.cell(row))} could mean {values[row]:g} or "
            f"{100 * values[row]:g}, since the training rows had no % sign. Write it as they do."
        )

    known = {"", "%", first.unit, *(features[1].categories if features[1:] else ())}
    is_new = np.array([tag not in known for tag in tags])[tag_of_row]
    # Where the training rows were bare, as a workbook's are, a currency sign changes nothing.
    if not first.unit and len(known - {"", "%", None, MISSING_TAG}) == 0:
        is_new &= is_word | np.array([not is_currency(tag) for tag in tags])[tag_of_row]
    is_stray = is_new & (is_word | ~np.isnan(column.numbers.values))
    n_filled = int(np.count_nonzero(is_word | ~np.isnan(values)))
    column.tolerate(is_stray, n_filled, f"a number in {first.unit}" if first.unit else "a number")
    values = np.where(is_stray, np.nan, values)
    return [values, _tag_codes(column, values, features)] if features[1:] else [values]


def without_missing_codes(column: Column) -> np.ndarray:
    """Return the values, less any that stands for missing, which joins `column.missing`."""
    refuse_unusable(column)
    values = column.numbers.values
    for code in map(number_text, missing_codes(values)):
        if column.may_hold_codes and code not in column.not_missing:
            is_coded = values == float(code)
            values, column.missing = np.where(is_coded, np.nan, values), (*column.missing, code)
            column.notes.append(
                f"In {column.name}, read {code} ({count(int(is_coded.sum()), 'row')}) as missing. "
                f"If it is a real value, list it in {Key.NOT_MISSING}."
            )
    return values


def missing_codes(values: np.ndarray) -> list[float]:
    """Return the whole numbers at either end that stand apart from all the measurements."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not may_hold_code(low, high):
        return []
    distinct = np.unique(values[~np.isnan(values)])
    if len(rest := distinct[1:-1]) < 3:
        return []
    codes, spread = [], rest[-1] - rest[0]
    if low < 0 and low % 1 == 0 and (_is_nines(low) or np.count_nonzero(values == low) > 1):
        # The only negative value must lie further below 0 than a scale such as -1, 0, 1 would.
        is_lone_negative = rest[0] >= 0 and -low > 5 * np.median(np.diff(distinct[1:]))
        if is_lone_negative or rest[0] - low > max(spread, high - rest[0]):
            codes.append(float(low))
    if _is_nines(high) and high - rest[-1] > 3 * spread and rest[-1] < high / 3:
        codes.append(float(high))
    return codes


def may_hold_code(low: float, high: float) -> bool:
    return bool(low < 0 and low % 1 == 0) or _is_nines(high)


def refuse_unusable(column: Column) -> None:
    if (is_bad := np.abs(column.numbers.values) > MAX_NUMBER).any():
        row = int(is_bad.argmax())
        cell = column.cell(row)
        found = sorted(set(readings(split_unit(cell)[0]).values()))
        fault = f"is beyond ±{MAX_NUMBER:g}. Correct it, or leave it empty."
        if len(found) > 1:
            fault = (
                f"could mean {found[0]:g} or {found[1]:g}. Write it with no thousands mark, "
                f"or for a file set {Key.DECIMAL} to point or comma."
            )
        raise InputError(f"{column.place(row)}: {quoted(cell)} {fault}")


def has_percent_sign(column: Column) -> np.ndarray:
    _, _, tags, tag_of_row, _ = column.numbers
    return tag_of_row == (tags.index("%") if "%" in tags else -1)


def refuse_bare_percentages(column: Column) -> None:
    values = column.numbers.values
    if (is_bare := ~has_percent_sign(column) & (np.abs(values) >= _BARE_PERCENTAGE)).any():
        row = int(is_bare.argmax())
        raise InputError(
            f"{column.place(row)}: {quoted(column.cell(row))} has no % sign, as the column's other "
            f"values do, so it would be {100 * values[row]:g}%. Add the sign, or write it as a "
            "fraction."
        )


def _tags(column: Column, values: np.ndarray, unit: str | None) -> tuple[list[str], np.ndarray]:
    """Return the tags, and each row's position among them.

    3% and 0.03 are in one unit, and so are $12 and 12 if there is no other currency.
    """
    _, is_word, tags, tag_of_row, _ = column.numbers
    implied = ("%", unit if unit and is_currency(unit) else "")
    names = ["" if tag in implied else tag for tag in tags]
    return [*names, MISSING_TAG], np.where(np.isnan(values) & ~is_word, len(tags), tag_of_row)


def _tag_codes(column: Column, values: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    """A tag that no training row has, as when a unit is left off, is missing."""
    names, positions = _tags(column, values, features[0].unit)
    codes = {name: code for code, name in enumerate(features[1].categories)}
    return np.array([codes.get(name, math.nan) for name in names], float)[positions]


def _is_nines(value: float) -> bool:
    return bool(re.fullmatch("-?99+", number_text(float(value))))


def _is_bands(column: Column) -> bool:
    """Tell ages 50- and 55-, or answers (1) and (2), from an account's losses."""
    values = column.numbers.values
    if (values > 0).any() or 2 * len(column.distinct[0]) > len(values):
        return False
    is_band = column.where(re.compile(r"\(?[0-9]+[-)]").fullmatch)
    return bool(is_band.sum() == np.count_nonzero(~np.isnan(values)))
