"""Tell counters, serial numbers and dates from measurements, in a column of whole numbers."""

import re

import numpy as np

from nearkin.tables.column import Column, matches

# Spreadsheets count days from 1900, and Unix seconds from 1970. These span 1927 to 2100 or so.
_DAYS = (10_000, 73_000)
_RECENT_DAYS = (40_000, 48_000)
_SECONDS = (3e8, 4e9)
_DATE_NAME = re.compile(
    r"(?i:(^|[ _.-])(date|day|dob|timestamp|datum|fecha|created|updated|when)($|[ _.-])"
    r"|date$|[ _]at$)|[a-z](Date|Day|At)$"
)
_DATE_DIGITS = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"


def is_counter(values: np.ndarray, n_distinct: int, is_first: bool) -> bool:
    """Tell whether numbers count rows, though some be missing, shuffled, or counted again."""
    n_rows, low, span = len(values), values.min(), np.ptp(values) + 1
    if n_rows < 10 or low < 0 or (n_distinct < n_rows and (low > 1 or n_distinct < 32)):
        return False
    steps = np.diff(values)
    if n_distinct < n_rows:
        # Hours, days and months count up and start again too, but sooner and more often.
        is_long = (is_first or 3 * n_distinct > n_rows) and span != 60
        return bool(is_long and 2 * np.count_nonzero(steps == 1) > n_rows)

    is_sorted = (steps > 0).all() or (steps < 0).all()
    # Measurements this close together would be expected to coincide so many times.
    n_coincidences = n_rows**2 / (2 * span)
    is_dense = 2 * n_rows >= span
    if low <= max(1, span / 10):
        if is_dense:
            return bool(n_rows == span or n_rows >= 20 or (is_first and is_sorted))
        return bool(n_coincidences >= (5 if is_first and is_sorted else 20))
    # Ages 20 to 39 are a run too, as are years. One that starts high needs another sign.
    is_serial = low > 2100 or (low > 100 and low % 100 == 1 and low not in (1901, 2001))
    if is_serial and (is_first or is_sorted) and is_dense:
        return True
    return bool(n_rows >= 100 and is_first and (is_dense or n_coincidences >= 20))


def is_serial_number(column: Column, values: np.ndarray, n_distinct: int, is_first: bool) -> bool:
    """Tell whether numbers have more digits, or vary in fewer, than anyone measures."""
    low, high = values.min(), values.max()
    if len(values) < 6 or low < 10_000:
        return False
    if high >= 1e15:
        # A float cannot tell these apart, and 1.5e20 is a measurement.
        text = column.text.filter(matches(column.text, r"^[0-9]*[1-9][0-9]{0,3}$"))
        return 2 * len(text.unique()) > len(values)
    if n_distinct < 0.9 * len(values) or 2 * np.count_nonzero(values % 10) < len(values):
        return False
    if low >= 1e9 and int(np.log10(low)) == int(np.log10(high)):
        return True
    is_rising = np.count_nonzero(np.diff(values) > 0) >= 0.7 * len(values)
    if is_first and not column.sheet.has_header:
        return bool(is_rising and (np.median(values) >= 1e6 or high < 1.1 * low))
    return bool(is_rising and low >= (2e5 if is_first else 1e6) and high < 1.1 * low)


def is_date(column: Column, values: np.ndarray) -> bool:
    """Tell whether numbers are dates: 20240131, or a count of days or seconds named as a date."""
    low, high = values.min(), values.max()
    if 19e6 < low <= high < 21e6 and matches(column.text, _DATE_DIGITS).sum() == len(values):
        return True
    in_range = any(start <= low and high < end for start, end in (_DAYS, _SECONDS))
    return in_range and bool(_DATE_NAME.search(column.name))


def may_be_dates(values: np.ndarray) -> bool:
    """Tell whether numbers all lie where a spreadsheet's dates of recent years do."""
    start, end = _RECENT_DAYS
    return not (values[:20] < start).any() and not ((values < start) | (values >= end)).any()
