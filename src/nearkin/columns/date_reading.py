"""Read dates, times of day and durations in a known format.

A cell is cut into its day and its clock. Only the day can be read in more than one way, so a
pattern need only give the order of its fields: any separator will do, and any clock may follow.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.data.feature import DateFormat


class Moments(NamedTuple):
    seconds: np.ndarray  # Since 1970 in UTC, since midnight, or in all. NaN if unreadable.
    offsets: np.ndarray  # Add these for the wall clock as written.


DAY = 86_400
# Each way to count time: its unit and its zero in Unix seconds, and where a guess expects it.
COUNTS = {
    "spreadsheet days": (DAY, -25_569 * DAY, 10_000, 73_000),
    "unix seconds": (1, 0, 3e8, 4e9),
    "unix milliseconds": (1e-3, 0, 3e11, 4e12),
    "unix microseconds": (1e-6, 0, 3e14, 4e15),
    "unix nanoseconds": (1e-9, 0, 3e17, 4e18),
    "decimal years": (365.25 * DAY, -1970 * 365.25 * DAY, 1700, 2100),
}
FORMAT_NAMES = ("ISO8601", "time of day", "duration", *COUNTS)
ISO_PATTERNS = ("%Y-%m-%d", "%Y%m%d", "%Y-%m")
# Hours ahead of UTC. CST and BST have other meanings too; these are those of email and of Britain.
_ZONES = {
    **{"hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6},
    **{"cdt": -5, "est": -5, "edt": -4, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2},
    **{"eest": 3, "msk": 3, "sast": 2, "hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9},
    **{"acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}
MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY = "(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?[., ]+)?"
AMOUNT = r"\d+(?:\.\d+)?"
NUMBER = rf"[-+]?{AMOUNT}(?:e[-+]?\d+)?"
# These give every clock its colons. Without them only what precedes or follows tells it from a day.
_CLOCK_REWRITES = (
    (r"  +|[\x{a0}\x{202f}]", " "),  # Recent locales put a narrow space before AM and PM.
    (r"(:\d\d:\d\d),(\d+)", r"\1.\2"),
    (r"(\d[ t])(\d\d?)\.(\d\d)\.(\d\d)", r"\1\2:\3:\4"),
    (r" (\d\d?)(?:\.(\d\d))? ?([ap]\.?m)", r" \1:\2\3"),
    (r"^(\d{8}|\d{4}-\d\d-\d\d)[t ]?(\d\d)(\d\d)?(\d\d)?([^:\d].*)?$", r"\1 \2:\3:\4\5"),
)
_CELL = (
    rf"(?s)^{WEEKDAY}(?P<day>.*?)(?:(?:[ ,t:]+| at | - )(?P<hour>\d\d?):(?P<minute>[0-5]\d)?"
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
    rf"^(?P<sign>-)?(?:(?P<days>{AMOUNT}) ?d(?:ays?)?[ ,+]*)?"
    rf"(?:(?P<hours>{AMOUNT}) ?h(?:rs?|ours?)?[ ,]*)?"
    rf"(?:(?P<minutes>{AMOUNT}) ?m(?:ins?|inutes?)?[ ,]*)?"
    rf"(?:(?P<seconds>{AMOUNT}) ?s(?:ecs?|econds?)?)?$"
)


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
            found = read_exactly(text[unread].tolist(), format._replace(pattern=pattern))
            seconds[unread], offsets[unread] = found
    return Moments(seconds, np.where(np.isnan(seconds), 0, offsets))


def read_exactly(cells: Sequence[str], format: DateFormat) -> Moments:
    pattern, no_offsets = format.pattern, np.zeros(len(cells))
    if pattern in COUNTS:
        return Moments(_read_counts(cells, pattern), no_offsets)
    if pattern == "duration":
        return Moments(read_durations(cells), no_offsets)
    if re.search("%[HIMS]", pattern):
        # Only a stated format gets here, with the cells whose clock split_days could not find.
        found = Moments(*np.array([_strptime(_padded(cell, pattern), format) for cell in cells]).T)
        return found if format.kind == "date" else found._replace(seconds=found.seconds % DAY)
    if pattern == "time of day":
        # A clock is only found after a day, so each cell is lent one.
        days, codes, clock, offsets = split_days([f"0 {cell}" for cell in cells])
        is_clock = np.array([day == "0" for day in days])[codes]
        return Moments(np.where(is_clock, clock, np.nan), no_offsets)
    days, codes, clock, offsets = split_days(cells)
    if pattern != "ISO8601" and not re.search("%[djuw]", pattern):
        clock[clock > 0] = np.nan  # With a time, Dec 25 is no month of 2025.
    return Moments(read_days(days, format)[codes] + clock - offsets, offsets)


def _read_counts(cells: Sequence[str], pattern: str) -> np.ndarray:
    counts = _numbers(_extract(cells, f"^(?P<count>{NUMBER})$")["count"], np.nan)
    unit, zero, _, _ = COUNTS[pattern]
    # Beyond the years 1 to 9999, a number is no date.
    counts[(counts < (-62e9 - zero) / unit) | (counts > (253.41e9 - zero) / unit)] = np.nan
    if pattern == "decimal years":
        # Years differ in length, and each must start on the first of January.
        years = np.arange(10_002)
        starts = (years - 1970).astype("datetime64[Y]").astype("datetime64[s]").astype(float)
        return np.interp(counts, years, starts)
    return zero + unit * counts


def read_durations(cells: Sequence[str]) -> np.ndarray:
    found = _extract(cells, _DURATION, _DURATION_REWRITES)
    parts = np.array([_numbers(found[unit], np.nan) for unit in list(found)[1:]])
    days, hours, minutes, seconds = np.nan_to_num(parts)
    sign = np.where(np.array(pc.equal(found["sign"], "-")), -1, 1)
    rest = 3600 * hours + 60 * minutes + seconds
    # Python and pandas write minus two hours as -1 days +22:00:00.
    total = np.where(days > 0, sign * days * DAY + rest, sign * rest)
    return np.where(np.isnan(parts).all(axis=0), np.nan, total)


def split_days(cells: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct days, and each cell's index among them, clock and offset in seconds."""
    found = _extract(cells, _CELL, _CLOCK_REWRITES)
    hour, minute, second = (_numbers(found[part], 0) for part in ("hour", "minute", "second"))
    is_pm = np.array(pc.equal(found["half"], "p"))
    has_half = is_pm | np.array(pc.equal(found["half"], "a"))
    hour = np.where(has_half & (hour <= 12), hour % 12 + 12 * is_pm, hour)
    clock = 3600 * hour + 60 * minute + second
    clock[(hour >= 24) & (clock > DAY)] = np.nan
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


def read_days(days: list[str], format: DateFormat) -> np.ndarray:
    """Return the midnight that starts each day, week, month or quarter, in seconds since 1970."""
    import pandas as pd

    if format.pattern == "ISO8601":
        # A spreadsheet shows a date whose format was lost as its count of days.
        _, zero, low, high = COUNTS["spreadsheet days"]
        counts = np.array([float(day) if re.fullmatch(AMOUNT, day) else np.nan for day in days])
        seconds = zero + DAY * np.where((low <= counts) & (counts < high), counts, np.nan)
        for iso in ISO_PATTERNS:
            if len(unread := np.flatnonzero(np.isnan(seconds))):
                seconds[unread] = read_days([days[at] for at in unread], DateFormat("date", iso))
        return seconds
    pattern = " ".join(fields_of(re.sub("%[aA]", "", format.pattern).replace("%B", "%b")))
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
    return np.where(is_read, (starts + (dates - months)).astype(float) * DAY, np.nan)


def _tidied(day: str) -> str:
    """Return a day's fields between spaces, less ordinals and the end of a weekly period."""
    day = re.sub(r"(?<=\d)(st|nd|rd|th)\b|(?<=-\d\d)/\d{4}-\d\d-\d\d$|(?<=\d{4})\.0$", "", day)
    return " ".join(fields_of(re.sub(MONTH, lambda name: name[0][:3], day)))


def fields_of(text: str) -> list[str]:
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
