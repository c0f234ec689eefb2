"""Find the one format that reads a column of dates, times of day or durations."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from nearkin.base.errors import InputError, listing
from nearkin.columns.date_reading import (
    AMOUNT,
    COUNTS,
    DAY,
    FORMAT_NAMES,
    ISO_PATTERNS,
    MONTH,
    NUMBER,
    WEEKDAY,
    fields_of,
    read_days,
    read_durations,
    read_exactly,
    read_moments,
    split_days,
)
from nearkin.data.feature import DateFormat


class AmbiguousDates(InputError):
    """Several `readings` fit the whole column, and disagree on `cell`."""

    def __init__(self, cell: str, readings: Sequence[DateFormat]) -> None:
        super().__init__(cell, readings)
        self.cell, self.readings = cell, readings

    def __str__(self) -> str:
        first, second = (reading.pattern for reading in self.readings[:2])
        if first == second:
            doubt = "may be of more than one century"
        elif second in _NO_YEAR:
            doubt = "may be a month and its year, or a day with no year"
        elif second in _YEAR_FIRST:
            doubt = "may have the year first or last"
        else:
            doubt = "may have the day or the month first"
        return f"{self.cell!r} {doubt}, and no other date shows which."


_N_SAMPLED = 200
_MIN_READ = 0.9
_DURATION_FORMAT = DateFormat("duration", "duration")
_YEAR_FIRST = ("%y/%m/%d", "%y-%b-%d")
_NO_YEAR = ("%b-%d", "%d-%b")
_NUMBER_PATTERNS = ("%Y%m%d", "%d%m%Y", "%m%d%Y", "%Y%m", "%m.%Y", "%Y.%m")
_TEXT_PATTERNS = (
    *ISO_PATTERNS,
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", *_YEAR_FIRST),
    *("%m/%Y", "%YM%m", "%b %Y", "%Y %b", "%b-%y", "%y-%b", *_NO_YEAR),
    *("%G-W%V", "%G-W%V-%u", "%YQ%q", "Q%q %Y", "%qQ%Y", "%yQ%q", "Q%q %y", "%qQ%y"),
)

_DAY_DIGITS = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?")
_TWO_UNITS = rf"-?pt?{AMOUNT}[dhms]|-?{AMOUNT} ?[dhm][a-z]*[ ,+]*\d"
_DATE_START = (
    rf"{WEEKDAY}(?:\d\d?[-/.] ?\d\d?[-/.] ?\d\d|\d{{4}}[-/. 年년]*[mqw]?\d\d?(?!\d)|\d{{8}}[t ]"
    rf"|\d\d?[-/.]\d{{4}}$|\d+(?:st|nd|rd|th)?\W*{MONTH}|{MONTH}\W*\d|q\d\W+\d|\d+\W?q\W?\d"
    r"|-?\d+:\d\d|[\d.]+ ?[ap]\.?m)"
)
# Versions, grades and ratios such as 10.4.11, 10-10-10 and 1:20 have none of these.
_DATE_SIGN = r"\b0\d|\d{4}|[a-z/]|\d \d|:.*:"
# Not so calories_per_day, sales_to_date and votes_candidate.
_DATE_NAME = (
    r"(?i:(^|[ _.-])(?<!to[ _.-])(date(time)?|dob|time[ _]?stamp|ts|epoch|datum|fecha)($|[ _.-])"
    r"|[ _]at$|^(day|created|updated|when)$|(start|end|birth|due|visit|order)[ _.]?(date|day)$)"
    r"|[a-z](?<!To)(Date|Timestamp|At)$"
)
_PERIOD_NAME = r"(?i)(^|[ _.-]|year)(?<!per[ _.-])(month|quarter|week|period|yyyymm)$"


def recognize(cells: Sequence[str], name: str, *, declared: bool = False) -> DateFormat | None:
    """Return the format of a column's distinct cells, in file order, or None if they are no dates.

    Raises AmbiguousDates if several formats fit and nothing in the column tells them apart.
    """
    sample = [cell.lower() for cell in cells[:: len(cells) // _N_SAMPLED + 1]]
    candidates = _candidates(cells, sample, name, declared)
    if not candidates:
        return None
    is_iso = ~np.isnan(read_moments(sample, DateFormat("date", "ISO8601")).seconds)
    n_read = {}
    for format in candidates:
        is_read = _is_plausible(sample, format)
        is_covered = is_read | is_iso if format.kind == "date" else is_read
        if is_read.any() and is_covered.mean() >= _MIN_READ:
            n_read[format] = is_read.sum()
    if not n_read:
        return None
    best = max(n_read, key=lambda format: n_read[format])
    if best.pattern in ISO_PATTERNS:
        return DateFormat("date", "ISO8601")
    # The sample may have missed the few durations that last over a day.
    if best.kind == "time" and _DURATION_FORMAT in n_read and (read_durations(cells) > DAY).any():
        return _DURATION_FORMAT
    if best.pattern in FORMAT_NAMES:
        return best
    best = _choose(cells, [format for format in n_read if format.pattern not in FORMAT_NAMES])
    return None if best.pattern in _NO_YEAR else best


def may_be_dates(sample: Sequence[str], name: str) -> bool:
    """Tell from a few cells whether a column is worth trying."""
    return bool(sample and _candidates(sample, [cell.lower() for cell in sample], name, False))


def is_named_as_date(name: str) -> bool:
    return bool(re.search(_DATE_NAME, name))


def reads_most(cells: Sequence[str], format: DateFormat) -> bool:
    return bool(cells and np.isfinite(read_exactly(cells, format).seconds).mean() >= _MIN_READ)


def stated_format(pattern: str, cells: Sequence[str]) -> DateFormat:
    """Return the format that the user gave. The cells settle the century of two-digit years."""
    if pattern in ("time of day", "duration"):
        return DateFormat("duration" if pattern == "duration" else "time", pattern)
    if pattern in FORMAT_NAMES:
        return DateFormat("date", pattern)
    format = DateFormat("date", pattern)
    if not re.search("%[YyGmbBdj]", pattern):
        format = DateFormat("time" if re.search("%[HI]", pattern) else "duration", pattern)
    # A format is one that reads back what it writes.
    with suppress(ValueError, re.error):
        written = datetime(2001, 2, 3, tzinfo=UTC).strftime(pattern.replace("%q", "1"))
        if re.search("%[YyGmbBdjHIMS]", pattern) and np.isfinite(
            read_exactly([written], format).seconds
        ):
            return _centuries(cells, format)[0]
    raise InputError(
        f"{pattern!r} is not a date format. Give a strptime format, such as %d/%m/%Y, or "
        f"choose from {listing(FORMAT_NAMES, most=len(FORMAT_NAMES))}."
    )


def _candidates(
    cells: Sequence[str], sample: list[str], name: str, declared: bool
) -> list[DateFormat]:
    """Return the formats worth trying. This imports no pandas, which is slower than most loads."""
    is_dated = declared or is_named_as_date(name)
    numbers = [cell for cell in sample if re.fullmatch(NUMBER, cell)]
    if 2 * len(numbers) > len(sample):
        patterns: Sequence[str] = ()
        if not declared and all(re.fullmatch(r"\d{4}(\.0)?", cell) for cell in numbers):
            # A whole year is as likely to be a property, such as a year of manufacture.
            return []
        if is_dated:
            patterns = [*_NUMBER_PATTERNS, *COUNTS]
        elif re.search(_PERIOD_NAME, name) and min(map(len, numbers)) >= len("2.1974"):
            # Shorter numbers hold no year, and are not worth importing pandas for.
            patterns = _NUMBER_PATTERNS
        elif all(_DAY_DIGITS.fullmatch(cell) or not re.fullmatch(NUMBER, cell) for cell in cells):
            patterns = ["%Y%m%d"]
        return [DateFormat("date", pattern) for pattern in patterns]
    has_units = any(re.match(_TWO_UNITS, cell) for cell in sample)
    if not declared:
        # One unit throughout, as in 5 m, makes a number with its unit.
        start = rf"{_DATE_START}|-?p?t?{AMOUNT} ?[dhms]" if has_units else _DATE_START
        dated = [cell for cell in sample if re.match(start, cell)]
        has_sign = is_dated or any(re.search(_DATE_SIGN, cell) for cell in dated)
        # A season such as 2009-10 is a range of years.
        spans = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", cell) for cell in dated)
        is_season = all(span and int(span[2]) == (int(span[1]) + 1) % 100 for span in spans)
        if 2 * len(dated) <= len(sample) or not has_sign or is_season:
            return []
    dates = [DateFormat("date", pattern) for pattern in _TEXT_PATTERNS]
    return [*dates, DateFormat("time", "time of day"), _DURATION_FORMAT]


def _is_plausible(cells: list[str], format: DateFormat) -> np.ndarray:
    """Tell which cells a format reads. Many codes fit one or two numbers, so years must fit too."""
    seconds = read_exactly(cells, format).seconds
    if format.pattern in COUNTS:
        unit, zero, low, high = COUNTS[format.pattern]
        return (zero + unit * low <= seconds) & (seconds < zero + unit * high)
    is_read = ~np.isnan(seconds)
    if "%Y" in format.pattern and len(fields_of(format.pattern)) < 3 and is_read.any():
        is_read &= 1700 <= np.median(_years(seconds)) < 2100
    return is_read


def _choose(cells: Sequence[str], formats: list[DateFormat]) -> DateFormat:
    """Choose by every day of the column, since one that the sample missed may settle it."""
    if len(formats) == 1 and "%y" not in formats[0].pattern:
        return formats[0]
    days, codes, _, _ = split_days(cells)
    read = {each: read_days(days, each) for format in formats for each in _centuries(days, format)}
    # Nearly any 19-02-20 could have the year first, so that must bring the dates closer.
    spans = {format: np.nanmax(seconds) - np.nanmin(seconds) for format, seconds in read.items()}
    least = min((spans[each] for each in read if each.pattern not in _YEAR_FIRST), default=np.inf)
    read = {f: read[f] for f in read if f.pattern not in _YEAR_FIRST or spans[f] < least}
    most = max(np.isfinite(seconds).sum() for seconds in read.values())
    read = {
        format: seconds for format, seconds in read.items() if np.isfinite(seconds).sum() == most
    }
    usual = next(iter(read))
    has_points = all("." in day for day in np.array(days)[np.isfinite(read[usual])])
    known = {format: seconds[np.isfinite(seconds)] for format, seconds in read.items()}
    fitting = [usual]
    for format in list(read)[1:]:
        is_same = any(
            np.array_equal(read[format], read[other], equal_nan=True) for other in fitting
        )
        # Those who write dates with points put the day first.
        is_unusual = has_points and usual.pattern[:2] == "%d" and format.pattern[:2] == "%m"
        if not is_same and not is_unusual:
            fitting.append(format)
    if len(fitting) == 1:
        return usual

    # A few dates are often in order, or nearly even, by chance.
    is_long = most >= 6
    holes = {format: _share_skipped(known[format], len(days) < len(cells)) for format in fitting}
    evenest, next_evenest = sorted(fitting, key=lambda format: holes[format])[:2]
    if holes[evenest] <= (0.2 if is_long else 0) and holes[next_evenest] > 2 * holes[evenest]:
        return evenest
    in_order = [format for format in fitting if len(set(np.diff(known[format]) > 0)) == 1]
    if is_long and len(in_order) == 1:
        return in_order[0]
    apart = np.nan_to_num(abs(read[fitting[0]] - read[fitting[1]]))
    raise AmbiguousDates(cells[int(np.argmax(apart[codes] > 0))], fitting)


def _share_skipped(seconds: np.ndarray, has_times: bool) -> float:
    """Return the share of an even series, of days or of months, that these days lack."""
    days = np.unique(seconds.astype("datetime64[s]").astype("datetime64[D]"))
    months = days.astype("datetime64[M]")
    days_in = np.unique((days - months).astype(int))
    # Within a year, the 3rd of each month is also twelve days of March, which is likelier.
    is_monthly = len(days_in) == 1 and (days_in[0] == 0 or len(set(_years(seconds))) > 1)
    steps = np.diff(months if is_monthly and not has_times else days).astype(int)
    return float(1 - steps.min() / steps.mean()) if len(steps) else 0


def _centuries(cells: Sequence[str], format: DateFormat) -> list[DateFormat]:
    """Give two-digit years the century that keeps them together: two, if there is a tie."""
    if "%y" not in format.pattern:
        return [format]
    years = np.unique(_years(np.add(*read_moments(cells, format))) % 100)
    if not len(years):
        return [format]
    steps = np.diff(years, prepend=years[-1] - 100)
    found = []
    for start in years[steps == steps.max()][:2]:
        run = years + 100 * (years < start)
        century = 100 * round((2000 - np.median(run)) / 100)
        # Half of the unused years go on each side, since new rows may be earlier or later.
        found.append(format._replace(first_year=int(century + start - (steps.max() - 1) // 2)))
    return found


def _years(seconds: np.ndarray) -> np.ndarray:
    known = seconds[~np.isnan(seconds)]
    return known.astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970
