"""Read a value typed by hand. Predicting one row needs only this, so nothing heavy is imported."""

import math

from nearkin.base.errors import InputError
from nearkin.base.text import fold, quoted
from nearkin.columns.spellings import BOOLEAN_PAIRS, category_coder
from nearkin.data.feature import MAX_NUMBER, Feature
from nearkin.files.numerals import MISSING_WORDS, NumberStyle, parse_number, readings
from nearkin.params.keys import Key
from nearkin.params.load import Percent

# Among percentages, a bare number from here up is no fraction that a workbook would hold.
BARE_PERCENTAGE = 2


def sign_fault(text: str, value: float) -> str:
    """Say that a number among percentages has no sign, as the end of a sentence."""
    return (
        f"{quoted(text)} has no % sign, as the column's other values do, so it would be "
        f"{100 * value:g}%. Add the sign, or write it as a fraction."
    )


def number_fault(text: str) -> str:
    """Say why `text` is not a usable number, and what to do, as the end of a sentence."""
    found = sorted(set(readings(text).values()))
    if len(found) > 1:
        return (
            f"{quoted(text)} could mean {found[0]:g} or {found[1]:g}. "
            f"Write it with no thousands mark, or for a file set {Key.DECIMAL} to point or comma."
        )
    if math.isnan(parse_number(text, NumberStyle())):
        return f"{quoted(text)} is not a number. Correct it, or leave it empty."
    return f"{quoted(text)} is beyond ±{MAX_NUMBER:g}. Correct it, or leave it empty."


def missing_words(missing: tuple[str, ...]) -> frozenset[str]:
    """Return the folded words that mean missing in a column of numbers."""
    return MISSING_WORDS | {fold(word) for word in missing}


def missing_numbers(missing: tuple[str, ...], percent: Percent = "fraction") -> list[float]:
    """Return the numbers that the user calls missing values, so that 0 covers 0.0 as well."""
    style = NumberStyle(unclear="", percent=percent)
    return [parse_number(word, style) for word in missing if readings(word)]


def typed_value(text: str, feature: Feature) -> float:
    """Read a value typed by hand: a number, a category's code, UNSEEN, or NaN if missing."""
    if not feature.is_number:
        return float(category_coder(feature)(text))
    reading, key = feature.reading, fold(text)
    style = NumberStyle(reading.decimal, unclear="") if reading.decimal else NumberStyle()
    value = parse_number(text, style.for_feature(feature))
    if key in missing_words(feature.missing) or value in missing_numbers(
        feature.missing, reading.percent
    ):
        return math.nan
    if key in BOOLEAN_PAIRS[0]:
        return float(key == "true")
    if not abs(value) <= MAX_NUMBER:
        raise InputError(f"{feature.name}: {number_fault(text)}")
    if (
        "%" not in key
        and abs(value) >= BARE_PERCENTAGE
        and feature.name in reading.with_percent_sign
    ):
        raise InputError(f"{feature.name}: {sign_fault(text, value)}")
    return value
