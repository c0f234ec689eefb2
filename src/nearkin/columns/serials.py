"""Tell counters, serial numbers and dates from measurements, and dates from other text."""

import re

import numpy as np

from nearkin.base.text import fold
from nearkin.columns.column import Column
from nearkin.files.cells import matches
from nearkin.files.numerals import MISSING_WORDS

# Spreadsheets count days from 1900, and Unix seconds from 1970. These span 1927 to 2100 or so.
_DAYS = (10_000, 73_000)
_RECENT_DAYS = (40_000, 48_000)
_SECONDS = (3e8, 4e9)
# Not so calories_per_day, sales_to_date and votes_candidate.
_DATE_NAME = re.compile(
    r"(?i:(^|[ _.-])(?<!to[ _.-])(date(time)?|dob|time[ _]?stamp|ts|epoch|datum|fecha)($|[ _.-])"
    r"|[ _]at$|^(day|created|updated|when)$|(start|end|birth|due|visit|order)[ _.]?(date|day)$)"
    r"|[a-z](?<!To)(Date|Timestamp|At)$"
)
# Values alone cannot tell ages 18 to 117 from a counter, nor revenues from account numbers.
MEASURE_NAME = re.compile(
    r"(?i)(^|[ _.-])(age|year|temp(erature)?|angle|wavelength|frequency|depth|height|weight|dose"
    r"|revenue|sales|income|price|cost|amount|pop(ulation)?|gdp|size|bytes|bp|northing|easting)"
    r"($|[ _.(-])"
)
_PERIOD_NAME = re.compile(r"(?i)(^|[ _.-]|year)(?<!per[ _.-])(month|quarter|week|period|yyyymm)$")
_YEAR_MONTH = r"(19|20)\d\d(0[1-9]|1[0-2])"
_DAY = r"(0[1-9]|[12]\d|3[01])"
_DATE_DIGITS = rf"^{_YEAR_MONTH}{_DAY}$"
# As numbers, 2.1974, 1974.2 beside 1974.12, and 19021974 sort out of order.
_UNSORTED_DATES = (
    r"^(0?[1-9]|1[0-2])\.(19|20)\d\d$",
    r"^(19|20)\d\d\.([1-9]|1[0-2])$",
    rf"^([1-9]|{_DAY}){_DAY}(19|20)\d\d$",
)
MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY = "(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
# A year, month or quarter, and no word that a date would not have.
_MAYBE_DATE = re.compile(
    rf"(?=(.*\D)?(1[5-9]|20)\d\d(\D|$|\d{{4}}t)|\d{{4}}(19|20)\d\d$|.*({MONTH}|q\d|\dq))(?=.*\d)"
    rf"([\W\d年月日년월일]|({MONTH}|{WEEKDAY}|[ap]m|utc|gmt|st|nd|rd|th|[mqtwz])(?![a-z]))+"
)
_N_SAMPLED = 32


def is_counter(values: np.ndarray, n_distinct: int, is_first: bool) -> bool:
    """Tell whether numbers count rows, though some be missing, shuffled, or counted again."""
    if values.min() > 1 and 0.95 * len(values) <= n_distinct < len(values):
        values = values[np.sort(np.unique(values, return_index=True)[1])]  # A few rows came twice.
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
    if 1700 < low < low + span <= 2101:
        return False
    is_serial = low > 2100 or (low > 100 and low % 100 == 1)
    if is_dense and ((is_sorted and n_rows >= 100) or (is_serial and (is_first or is_sorted))):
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
    """Tell whether numbers are dates: 20240131, or another form under a name that says so."""
    low, high = values.min(), values.max()
    if 19e6 < low <= high < 21e6 and matches(column.text, _DATE_DIGITS).sum() == len(values):
        return True
    if _DATE_NAME.search(column.name):
        ranges = [_DAYS, *((_SECONDS[0] * n, _SECONDS[1] * n) for n in (1, 1e3, 1e6, 1e9))]
        is_ticks = any(start <= low and high < end for start, end in ranges)
        # A whole year is as likely to be a property, such as a year of manufacture.
        if is_ticks or (1700 <= low <= high < 2100 and not column.is_whole):
            return True
    elif not _PERIOD_NAME.search(column.name):
        return False
    is_sortable = matches(column.text, rf"^{_YEAR_MONTH}({_DAY}(\d\d){{1,3}})?(\.0)?$")
    return is_sortable.sum() == len(values) or spells_dates(column)


def spells_dates(column: Column) -> bool:
    """Tell whether numbers are dates that must be read as text to be put in order."""
    text = column.text.filter(~np.isnan(column.numbers.values))
    return any(matches(text[:20], p).all() and matches(text, p).all() for p in _UNSORTED_DATES)


def is_named_as_date(column: Column) -> bool:
    return any(name.search(column.name) for name in (_DATE_NAME, _PERIOD_NAME))


def reads_as_dates(column: Column) -> bool:
    """Tell whether the date reader can read nearly all of a sample of a column of text."""
    cells = column.distinct[0]
    spread = (cells[at].as_py() for at in range(0, len(cells), len(cells) // _N_SAMPLED + 1))
    sample = [cell for cell in spread if fold(cell) not in MISSING_WORDS]
    # The reader imports pandas, which takes longer than loading most tables.
    n_likely = sum(len(cell) < 50 and bool(_MAYBE_DATE.fullmatch(cell.lower())) for cell in sample)
    if n_likely <= 0.9 * len(sample):
        return False
    pass

    from nearkin.columns.dates import date_readings

    return bool(np.isnan(date_readings(sample)[0]).mean() < 0.1)


def may_be_dates(values: np.ndarray) -> bool:
    """Tell whether numbers all lie where a spreadsheet's dates of recent years do."""
    start, end = _RECENT_DAYS
    return not (values[:20] < start).any() and not ((values < start) | (values >= end)).any()
