"""Find the one format that reads a column of dates, times of day or durations, and read it.

A cell is cut into its day and its clock. Only the day can be read in more than one way, so a
pattern need only give the order of its fields: any separator will do, and any clock may follow.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.errors import InputError, listing


class DateFormat(NamedTuple):
    kind: Literal["date", "time", "duration"]
    pattern: str  # A strptime format, in which %q is a quarter, or one of FORMAT_NAMES.
    first_year: int = 1969  # Two-digit years lie in the hundred years from this one.


class Moments(NamedTuple):
    seconds: np.ndarray  # Since 1970 in UTC, since midnight, or in all. NaN if unreadable.
    offsets: np.ndarray  # Add these for the wall clock as written.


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


_DAY = 86_400
_N_SAMPLED = 200
_MIN_READ = 0.9
# Each way to count time: its unit and its zero in Unix seconds, and where a guess expects it.
_COUNTS = {
    "spreadsheet days": (_DAY, -25_569 * _DAY, 10_000, 73_000),
    "unix seconds": (1, 0, 3e8, 4e9),
    "unix milliseconds": (1e-3, 0, 3e11, 4e12),
    "unix microseconds": (1e-6, 0, 3e14, 4e15),
    "unix nanoseconds": (1e-9, 0, 3e17, 4e18),
    "decimal years": (365.25 * _DAY, -1970 * 365.25 * _DAY, 1700, 2100),
}
FORMAT_NAMES = ("ISO8601", "time of day", "duration", *_COUNTS)
_ELAPSED = DateFormat("duration", "duration")
_ISO = ("%Y-%m-%d", "%Y%m%d", "%Y-%m")
_YEAR_FIRST = ("%y/%m/%d", "%y-%b-%d")
_NO_YEAR = ("%b-%d", "%d-%b")
_NUMBER_PATTERNS = ("%Y%m%d", "%d%m%Y", "%m%d%Y", "%Y%m", "%m.%Y", "%Y.%m")
_TEXT_PATTERNS = (
    *_ISO,
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", *_YEAR_FIRST),
    *("%m/%Y", "%YM%m", "%b %Y", "%Y %b", "%b-%y", "%y-%b", *_NO_YEAR),
    *("%G-W%V", "%G-W%V-%u", "%YQ%q", "Q%q %Y", "%qQ%Y", "%yQ%q", "Q%q %y", "%qQ%y"),
)
# Hours ahead of UTC. CST and BST have other meanings too; these are those of email and of Britain.
_ZONES = {
    **{"hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6},
    **{"cdt": -5, "est": -5, "edt": -4, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2},
    **{"eest": 3, "msk": 3, "sast": 2, "hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9},
    **{"acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = "(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?[., ]+)?"
_AMOUNT = r"\d+(?:\.\d+)?"
_NUMBER = rf"[-+]?{_AMOUNT}(?:e[-+]?\d+)?"
_DAY_DIGITS = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?")
_TWO_UNITS = rf"-?pt?{_AMOUNT}[dhms]|-?{_AMOUNT} ?[dhm][a-z]*[ ,+]*\d"
_DATE_START = (
    rf"{_WEEKDAY}(?:\d\d?[-/.] ?\d\d?[-/.] ?\d\d|\d{{4}}[-/. 年년]*[mqw]?\d\d?(?!\d)|\d{{8}}[t ]"
    rf"|\d\d?[-/.]\d{{4}}$|\d+(?:st|nd|rd|th)?\W*{_MONTH}|{_MONTH}\W*\d|q\d\W+\d|\d+\W?q\W?\d"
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

# These give every clock its colons. Without them only what precedes or follows tells it from a day.
_CLOCK_REWRITES = (
    (r"  +|[\x{a0}\x{202f}]", " "),  # Recent locales put a narrow space before AM and PM.
    (r"(:\d\d:\d\d),(\d+)", r"\1.\2"),
    (r"(\d[ t])(\d\d?)\.(\d\d)\.(\d\d)", r"\1\2:\3:\4"),
    (r" (\d\d?)(?:\.(\d\d))? ?([ap]\.?m)", r" \1:\2\3"),
    (r"^(\d{8}|\d{4}-\d\d-\d\d)[t ]?(\d\d)(\d\d)?(\d\d)?([^:\d].*)?$", r"\1 \2:\3:\4\5"),
)
_CELL = (
    rf"(?s)^{_WEEKDAY}(?P<day>.*?)(?:(?:[ ,t:]+| at | - )(?P<hour>\d\d?):(?P<minute>[0-5]\d)?"
    r"(?::(?P<second>(?:[0-5]\d|60)(?:\.\d+)?)?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>(?:z|utc|msk|[a-z]{1,4}t)? ?(?:[-+]\d\d?(?::?\d\d)?)?)(?: \(.*\)| [a-z]{3,4})?"
    r"(?P<year> \d{4})?)?$"
)
_DURATION_REWRITES = (
    (r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$", r"\1h\2m\3s"),
    (r"(\d+):([0-5]\d)$", r"\1h\2m"),
    (r"^(-?)p(\d+d)?(?:t|$)", r"\1\2"),
)
_DURATION = (
    rf"^(?P<sign>-)?(?:(?P<days>{_AMOUNT}) ?d(?:ays?)?[ ,+]*)?"
    rf"(?:(?P<hours>{_AMOUNT}) ?h(?:rs?|ours?)?[ ,]*)?"
    rf"(?:(?P<minutes>{_AMOUNT}) ?m(?:ins?|inutes?)?[ ,]*)?"
    rf"(?:(?P<seconds>{_AMOUNT}) ?s(?:ecs?|econds?)?)?$"
)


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
    if best.pattern in _ISO:
        return DateFormat("date", "ISO8601")
    # The sample may have missed the few durations that last over a day.
    if best.kind == "time" and _ELAPSED in n_read and (_read_durations(cells) > _DAY).any():
        return _ELAPSED
    if best.pattern in FORMAT_NAMES:
        return best
    best = _choose(cells, [format for format in n_read if format.pattern not in FORMAT_NAMES])
    return None if best.pattern in _NO_YEAR else best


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
        if re.search("%[YyGmbBdjHIMS]", pattern) and np.isfinite(_read([written], format).seconds):
            return _centuries(cells, format)[0]
    raise InputError(
        f"{pattern!r} is not a date format. Give a strptime format, such as %d/%m/%Y, or "
        f"choose from {listing(FORMAT_NAMES, most=len(FORMAT_NAMES))}."
    )


def from_java_pattern(pattern: str) -> str:
    """Return the strptime format for a SimpleDateFormat, as an ARFF file declares it."""
    whole = {"yy": "%y", "M": "%m", "MM": "%m", "MMM": "%b", "EEEE": "%A", "''": "'", "%": "%%"}
    by_letter = dict(zip("yMdDEHhmsSaZXz", "YBdjaHIMSfpzzZ", strict=True))

    def translated(found: re.Match[str]) -> str:
        if found[0] in whole:
            return whole[found[0]]
        if found[1]:
            # stated_format refuses the letters that strptime has no field for.
            return "%" + by_letter.get(found[1], "?")
        return found[0].strip("'").replace("%", "%%")

    return re.sub(r"([A-Za-z])\1*|'[^']*'|%", translated, pattern)


def read_moments(cells: Sequence[str], format: DateFormat) -> Moments:
    """Read cells in a format. Dates that lack it may be in ISO 8601, or a spreadsheet's days."""
    patterns = [format.pattern]
    if re.search("%[HI]", format.pattern):
        # Without its clock, a pattern is quicker, and reads a day with any clock or none.
        day = re.sub(r"[ T:]*%[HI]\S*|%[pzZ]", "", format.pattern)
        patterns.insert(0, day if format.kind == "date" else "time of day")
    if format.kind == "date":
        patterns.append("ISO8601")
    text = np.array(cells, dtype=object)
    seconds, offsets = np.full(len(text), np.nan), np.zeros(len(text))
    for pattern in patterns:
        if (unread := np.isnan(seconds)).any():
            found = _read(text[unread].tolist(), format._replace(pattern=pattern))
            seconds[unread], offsets[unread] = found
    return Moments(seconds, np.where(np.isnan(seconds), 0, offsets))


def _candidates(
    cells: Sequence[str], sample: list[str], name: str, declared: bool
) -> list[DateFormat]:
    """Return the formats worth trying. This imports no pandas, which is slower than most loads."""
    is_dated = declared or bool(re.search(_DATE_NAME, name))
    numbers = [cell for cell in sample if re.fullmatch(_NUMBER, cell)]
    if 2 * len(numbers) > len(sample):
        patterns: Sequence[str] = ()
        if not declared and all(re.fullmatch(r"\d{4}(\.0)?", cell) for cell in numbers):
            # A whole year is as likely to be a property, such as a year of manufacture.
            return []
        if is_dated:
            patterns = [*_NUMBER_PATTERNS, *_COUNTS]
        elif re.search(_PERIOD_NAME, name) and min(map(len, numbers)) >= len("2.1974"):
            # Shorter numbers hold no year, and are not worth importing pandas for.
            patterns = _NUMBER_PATTERNS
        elif all(_DAY_DIGITS.fullmatch(cell) or not re.fullmatch(_NUMBER, cell) for cell in cells):
            patterns = ["%Y%m%d"]
        return [DateFormat("date", pattern) for pattern in patterns]
    has_units = any(re.match(_TWO_UNITS, cell) for cell in sample)
    if not declared:
        # One unit throughout, as in 5 m, makes a number with its unit.
        start = rf"{_DATE_START}|-?p?t?{_AMOUNT} ?[dhms]" if has_units else _DATE_START
        dated = [cell for cell in sample if re.match(start, cell)]
        has_sign = is_dated or any(re.search(_DATE_SIGN, cell) for cell in dated)
        # A season such as 2009-10 is a range of years.
        spans = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", cell) for cell in dated)
        is_season = all(span and int(span[2]) == (int(span[1]) + 1) % 100 for span in spans)
        if 2 * len(dated) <= len(sample) or not has_sign or is_season:
            return []
    dates = [DateFormat("date", pattern) for pattern in _TEXT_PATTERNS]
    return [*dates, DateFormat("time", "time of day"), _ELAPSED]


def _is_plausible(cells: list[str], format: DateFormat) -> np.ndarray:
    """Tell which cells a format reads. Many codes fit one or two numbers, so years must fit too."""
    seconds = _read(cells, format).seconds
    if format.pattern in _COUNTS:
        unit, zero, low, high = _COUNTS[format.pattern]
        return (zero + unit * low <= seconds) & (seconds < zero + unit * high)
    is_read = ~np.isnan(seconds)
    if "%Y" in format.pattern and len(_fields(format.pattern)) < 3 and is_read.any():
        is_read &= 1700 <= np.median(_years(seconds)) < 2100
    return is_read


def _choose(cells: Sequence[str], formats: list[DateFormat]) -> DateFormat:
    """Choose by every day of the column, since one that the sample missed may settle it."""
    if len(formats) == 1 and "%y" not in formats[0].pattern:
        return formats[0]
    days, codes, _, _ = _split(cells)
    read = {each: _read_days(days, each) for format in formats for each in _centuries(days, format)}
    most = max(np.isfinite(seconds).sum() for seconds in read.values())
    read = {
        format: seconds for format, seconds in read.items() if np.isfinite(seconds).sum() == most
    }
    usual = next(iter(read))
    has_points = all("." in day for day in np.array(days)[np.isfinite(read[usual])])
    known = {format: seconds[np.isfinite(seconds)] for format, seconds in read.items()}
    rivals = [usual]
    for format in list(read)[1:]:
        is_same = any(np.array_equal(read[format], read[rival], equal_nan=True) for rival in rivals)
        # Those who write dates with points put the day first.
        is_unusual = has_points and usual.pattern[:2] == "%d" and format.pattern[:2] == "%m"
        if format.pattern in _YEAR_FIRST and usual.pattern not in _YEAR_FIRST:
            # Nearly any 19-02-20 could have the year first, so that must bring the dates closer.
            is_unusual = np.ptp(known[format]) >= min(np.ptp(known[rival]) for rival in rivals)
        if not is_same and not is_unusual:
            rivals.append(format)
    if len(rivals) == 1:
        return usual

    # A few dates are often in order, or nearly even, by chance.
    is_long = most >= 6
    holes = {format: _share_skipped(known[format], len(days) < len(cells)) for format in rivals}
    evenest, next_evenest = sorted(rivals, key=lambda format: holes[format])[:2]
    if holes[evenest] <= (0.2 if is_long else 0) and holes[next_evenest] > 2 * holes[evenest]:
        return evenest
    in_order = [format for format in rivals if len(set(np.diff(known[format]) > 0)) == 1]
    if is_long and len(in_order) == 1:
        return in_order[0]
    apart = np.nan_to_num(abs(read[rivals[0]] - read[rivals[1]]))
    raise AmbiguousDates(cells[int(np.argmax(apart[codes] > 0))], rivals)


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


def _read(cells: Sequence[str], format: DateFormat) -> Moments:
    pattern, no_offsets = format.pattern, np.zeros(len(cells))
    if pattern in _COUNTS:
        return Moments(_read_counts(cells, pattern), no_offsets)
    if pattern == "duration":
        return Moments(_read_durations(cells), no_offsets)
    if re.search("%[HIMS]", pattern):
        # Only a stated format gets here, with the cells whose clock _split could not find.
        found = Moments(*np.array([_strptime(_padded(cell, pattern), format) for cell in cells]).T)
        return found if format.kind == "date" else found._replace(seconds=found.seconds % _DAY)
    if pattern == "time of day":
        # A clock is only found after a day, so each cell is lent one.
        days, codes, clock, offsets = _split([f"0 {cell}" for cell in cells])
        is_clock = np.array([day == "0" for day in days])[codes]
        return Moments(np.where(is_clock, clock, np.nan), no_offsets)
    days, codes, clock, offsets = _split(cells)
    if pattern != "ISO8601" and not re.search("%[djuw]", pattern):
        clock[clock > 0] = np.nan  # With a time, Dec 25 is no month of 2025.
    return Moments(_read_days(days, format)[codes] + clock - offsets, offsets)


def _read_counts(cells: Sequence[str], pattern: str) -> np.ndarray:
    counts = _numbers(_extract(cells, f"^(?P<count>{_NUMBER})$")["count"], np.nan)
    unit, zero, _, _ = _COUNTS[pattern]
    # Beyond the years 1 to 9999, a number is no date.
    counts[(counts < (-62e9 - zero) / unit) | (counts > (253.41e9 - zero) / unit)] = np.nan
    if pattern == "decimal years":
        # Years differ in length, and each must start on the first of January.
        years = np.arange(10_002)
        starts = (years - 1970).astype("datetime64[Y]").astype("datetime64[s]").astype(float)
        return np.interp(counts, years, starts)
    return zero + unit * counts


def _read_durations(cells: Sequence[str]) -> np.ndarray:
    found = _extract(cells, _DURATION, _DURATION_REWRITES)
    parts = np.array([_numbers(found[unit], np.nan) for unit in list(found)[1:]])
    days, hours, minutes, seconds = np.nan_to_num(parts)
    sign = np.where(np.array(pc.equal(found["sign"], "-")), -1, 1)
    rest = 3600 * hours + 60 * minutes + seconds
    # Python and pandas write minus two hours as -1 days +22:00:00.
    total = np.where(days > 0, sign * days * _DAY + rest, sign * rest)
    return np.where(np.isnan(parts).all(axis=0), np.nan, total)


def _split(cells: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct days, and each cell's index among them, clock and offset in seconds."""
    found = _extract(cells, _CELL, _CLOCK_REWRITES)
    hour, minute, second = (_numbers(found[part], 0) for part in ("hour", "minute", "second"))
    is_pm = np.array(pc.equal(found["half"], "p"))
    has_half = is_pm | np.array(pc.equal(found["half"], "a"))
    hour = np.where(has_half & (hour <= 12), hour % 12 + 12 * is_pm, hour)
    clock = 3600 * hour + 60 * minute + second
    clock[(hour >= 24) & (clock > _DAY)] = np.nan
    zones = found["zone"].dictionary_encode()
    offsets = np.array([_offset(zone) for zone in zones.dictionary.to_pylist()], dtype=float)
    # C's asctime puts the year after the clock.
    days = pc.binary_join_element_wise(found["day"], found["year"], "").dictionary_encode()
    return days.dictionary.to_pylist(), np.array(days.indices), clock, offsets[zones.indices]


def _offset(zone: str) -> float:
    """Return a zone's seconds ahead of UTC. An unknown name, such as IST, counts as no zone."""
    if found := re.search(r"([-+])(\d\d??):?(\d\d)?$", zone):
        return int(found[1] + "1") * (3600 * int(found[2]) + 60 * int(found[3] or 0))
    return 3600 * _ZONES.get(zone.strip(), 0)


def _read_days(days: list[str], format: DateFormat) -> np.ndarray:
    """Return the midnight that starts each day, week, month or quarter, in seconds since 1970."""
    import pandas as pd

    if format.pattern == "ISO8601":
        # A spreadsheet shows a date whose format was lost as its count of days.
        _, zero, low, high = _COUNTS["spreadsheet days"]
        counts = np.array([float(day) if re.fullmatch(_AMOUNT, day) else np.nan for day in days])
        seconds = zero + _DAY * np.where((low <= counts) & (counts < high), counts, np.nan)
        for iso in _ISO:
            if len(unread := np.flatnonzero(np.isnan(seconds))):
                seconds[unread] = _read_days([days[at] for at in unread], DateFormat("date", iso))
        return seconds
    pattern = " ".join(_fields(re.sub("%[aA]", "", format.pattern).replace("%B", "%b")))
    pattern = pattern.replace("%q", "%m")
    text = [_padded(_tidied(day), pattern) for day in days]
    if not re.search("%[YyG]", pattern):
        # A leap year has every day.
        text, pattern = [f"{day} 2000" for day in text], f"{pattern} %Y"
    elif re.search("%[VUW]", pattern) and not re.search("%[uw]", pattern):
        text, pattern = [f"{day} 1" for day in text], f"{pattern} %u"
    # Without the mark, pandas would read "now" and "today" under any pattern.
    parsed = pd.to_datetime([f"@{day}" for day in text], format=f"@{pattern}", errors="coerce")
    dates = parsed.to_numpy().astype("datetime64[D]")
    # pandas 2 reads only the years 1677 to 2262.
    for at in np.flatnonzero(np.isnat(dates)):
        if re.search(r"\d{4}", text[at]):
            with suppress(ValueError):
                dates[at] = datetime.strptime(text[at], pattern).date()
    months = dates.astype("datetime64[M]")
    years_on, month = np.divmod(months.astype(int), 12)
    is_read = ~np.isnat(dates)
    if "%y" in pattern:
        years_on = (years_on + 1970 - format.first_year) % 100 + format.first_year - 1970
    if "%q" in format.pattern:
        is_read, month = is_read & (month < 4), 3 * month
    starts = np.where(is_read, 12 * years_on + month, 0).astype("datetime64[M]")
    return np.where(is_read, (starts + (dates - months)).astype(float) * _DAY, np.nan)


def _tidied(day: str) -> str:
    """Return a day's fields between spaces, less ordinals and the end of a weekly period."""
    day = re.sub(r"(?<=\d)(st|nd|rd|th)\b|(?<=-\d\d)/\d{4}-\d\d-\d\d$|(?<=\d{4})\.0$", "", day)
    return " ".join(_fields(re.sub(_MONTH, lambda name: name[0][:3], day)))


def _fields(text: str) -> list[str]:
    return re.findall(r"(?:%[^b])+|%b|\d+|[A-Za-z]+|[^-/.,' 年月日년월일]", text)


def _padded(text: str, pattern: str) -> str:
    """Give digits with no separator their full width, or strptime would read 201921 as a day."""
    if not re.fullmatch("(%[YymdHMS]){2,}", pattern):
        return text
    width = len(pattern) + 2 * pattern.count("%Y")
    # A number loses its leading zeros, which a full year never had.
    text = text if pattern.startswith("%Y") else text.zfill(width)
    return text if len(text) == width else ""


def _strptime(text: str, format: DateFormat) -> tuple[float, float]:
    with suppress(ValueError):
        moment = datetime.strptime(text, format.pattern)
        if "%y" in format.pattern:
            moment = moment.replace((moment.year - format.first_year) % 100 + format.first_year)
        offset = moment.utcoffset()
        ahead = offset.total_seconds() if offset else 0
        return moment.replace(tzinfo=UTC).timestamp() - ahead, ahead
    return np.nan, 0


def _extract(
    cells: Sequence[str], regex: str, rewrites: Sequence[tuple[str, str]] = ()
) -> dict[str, pa.Array]:
    """Return each named group of `regex` in lower case, or "". pandas would loop over the cells."""
    text = pc.utf8_lower(pa.array(cells, pa.string()))
    for old, new in rewrites:
        text = pc.replace_substring_regex(text, old, new)
    found = pc.extract_regex(text, regex)
    groups = zip(found.type.names, found.flatten(), strict=True)
    return {name: group.fill_null("") for name, group in groups}


def _numbers(text: pa.Array, default: float) -> np.ndarray:
    return np.array(pc.if_else(pc.equal(text, ""), str(default), text).cast(pa.float64()))
