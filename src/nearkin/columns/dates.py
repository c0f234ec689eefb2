"""Put the cells of a column of dates in order of time.

A general parser guesses cell by cell, and makes up what is missing. So it gets only the cells that
leave no doubt, and the whole column decides how the others are read.
"""

import re
import warnings
from collections.abc import Callable
from datetime import date
from typing import TypeAlias

import numpy as np
import pandas as pd

from nearkin.base.arrays import dense_ranks
from nearkin.base.errors import InputError
from nearkin.base.text import fold, quoted
from nearkin.columns.serials import MONTH, WEEKDAY
from nearkin.files.numerals import MISSING_WORDS
from nearkin.params.keys import Key

Text: TypeAlias = "pd.Series[str]"

_DAY = 86_400
# A spreadsheet shows a date whose format was lost as its count of days from this one.
_DAY_ZERO = pd.Timestamp("1899-12-30", tz="UTC")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?P<year>[1-9]\d{3}|\d\d)"
_CLOCK = r"(?P<clock>[ ,t:]+(?:- |at )?\d.*|)$"
# Dates whose year comes last or has two digits. The fields are named for the usual reading.
_LAYOUTS = (
    rf"(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)[-/.] ?{_YEAR}{_CLOCK}",
    r"(?P<day>\d\d?)(?P<mark>)(?P<month>\d\d)(?P<year>(?:19|20)\d\d)$",
    rf"(?P<day>\d\d?)[-/. ]*(?P<month>{MONTH})[-/., ]*{_YEAR}(?!:\d\d(?::\d\d)?$){_CLOCK}",
    rf"(?P<month>{MONTH})[-/. ]*(?P<day>\d\d?)[-/., ]+{_YEAR}(?!:){_CLOCK}",
    rf"(?P<month>{MONTH})[-/.' ]*(?P<number>\d\d?)$",
    rf"(?P<number>\d\d?)[-/. ]*(?P<month>{MONTH})$",
    r"(?P<month>\d\d?)[-/.](?P<year>\d{4})$",
    r"(?P<year>\d{4})(?:[-/.]| ?m)(?P<month>\d\d?)$",
    rf"{_YEAR}[-/ ]?q(?P<quarter>[1-4])$",
    rf"q(?P<quarter>[1-4])[-/' ]+{_YEAR}$",
    rf"(?P<quarter>[1-4])q[-/' ]*{_YEAR}$",
)
_FIELDS = ["year", "month", "day", "quarter", "number", "mark", "clock"]
_HAS_YEAR_AND_MONTH = (
    rf"[1-9]\d{{3}}(?:[-/. ](?:0?[1-9]|1[0-2])[-/. ]\d|\d{{4}}t?\d{{4}})"
    rf"|(?=.*{MONTH})(?:.*[^\d:+])?[12]\d{{3}}(?!\d)"
)


def date_readings(cells: list[str]) -> list[np.ndarray]:
    """Return the cells as seconds, NaN where unreadable: once for each order they could have."""
    text = pd.Series(cells, dtype=object).str.strip()
    seconds = _iso_seconds(text)
    rest = text[np.isnan(seconds)].map(_tidied)
    parts = _parts(rest)
    rest = rest.drop(parts.index)
    seconds[rest.index] = _seconds(rest)
    if parts.empty:
        return [_times_of_day(text) if np.isnan(seconds).all() else seconds]
    clocks, at = np.unique(parts["clock"].fillna("").str.lstrip(" ,at:-"), return_inverse=True)
    clock = _since_midnight(pd.Series(clocks, dtype=object))[at]
    found: dict[bytes, np.ndarray] = {}
    for days in _days(parts, 1900 + seconds[~np.isnan(seconds)] / (365.25 * _DAY)):
        seconds[parts.index] = days * _DAY + clock
        found.setdefault(dense_ranks(seconds).tobytes(), seconds.copy())
    return list(found.values())


def time_ranks(
    cells: list[str], found: list[np.ndarray], place: Callable[[int], str], allow_missing: bool
) -> np.ndarray:
    """Return each cell's rank in time, or say which cannot be read. Missing ones come first."""
    advice = f"or set {Key.TIME} to another column, or to false."
    if len(found) > 1:
        apart = abs(found[0] - found[1]) / (365 * _DAY)
        at = int(np.nanargmax(apart))
        if re.fullmatch(r"(?i)\W*([a-z]+\W*\d+|\d+\W*[a-z]+)\W*", cells[at]):
            doubt = "may be a month of an unknown century, or a day with no year"
        elif apart[at] < 1:
            doubt = "may have the day or the month first"
        else:
            doubt = f"may be of more than one {'century' if apart[at] > 99 else 'year'}"
        raise InputError(
            f"{place(at)}: {quoted(cells[at])} {doubt}, and no other date shows which. "
            f"Write dates as 2024-12-31, {advice}"
        )
    for at in np.flatnonzero(np.isnan(found[0])).tolist():
        if not (allow_missing and fold(cells[at]) in MISSING_WORDS):
            raise InputError(
                f"{place(at)}: {quoted(cells[at])} is not a date, so the row has no place in time. "
                f"Write it as 2024-12-31, {advice}"
            )
    return dense_ranks(found[0])


def _tidied(cell: str) -> str:
    """Drop what says nothing of the order, and spell weeks and East Asian dates as ISO does."""
    cell = re.sub(rf"^{WEEKDAY}[., ]+|(?<=\d)(st|nd|rd|th)\b", "", cell.lower())
    if week := re.fullmatch(r"(\d{4})[- ]?w(\d\d?)(?:-?([1-7]))?", cell):
        try:
            return str(date.fromisocalendar(int(week[1]), int(week[2]), int(week[3] or 1)))
        except ValueError:
            return cell
    return re.sub("[日일] ?", " ", re.sub("[年月년월] ?", "-", cell)).rstrip("- ")


def _parts(text: Text) -> pd.DataFrame:
    """Return the fields of the cells that have one of the layouts."""
    found = []
    for layout in _LAYOUTS:
        found.append(text.str.extract(f"^{layout}").dropna(how="all").astype(object))
        text = text.drop(found[-1].index)
    return pd.concat(found).reindex(columns=_FIELDS).astype(object)


def _days(parts: pd.DataFrame, other_years: np.ndarray) -> list[np.ndarray]:
    """Return the days that `parts` could mean. `other_years` are those of the other cells."""
    names = {name: str(number) for number, name in enumerate(_MONTHS, 1)}
    month = parts["month"].map(lambda name: names.get(str(name)[:3], name)).to_numpy(float)
    year, day, quarter, number = parts[["year", "day", "quarter", "number"]].to_numpy(float).T
    is_pair, has_day = ~np.isnan(number), ~np.isnan(day)
    year, month = np.fmax(year, number), np.fmax(month, 3 * quarter - 2)
    day = np.where(has_day, day, 1)

    def read(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> list[np.ndarray]:
        return [_day_numbers(years, month, day) for years in _full_years(year, other_years)]

    found = read(year, month, day)
    if is_pair.any() and not _are_months(number[is_pair], month[is_pair]):
        # Days with no year may run from one year into the next.
        day = np.where(is_pair, number, day)
        starts = sorted({1, *_starts(month, 12)})
        return found + [_day_numbers(2000 + (month < start), month, day) for start in starts]
    can_swap = parts["mark"].notna().to_numpy()
    if can_swap.any():
        swapped = read(year, np.where(can_swap, day, month), np.where(can_swap, month, day))
        # Those who write dates with points put the day first.
        if not (parts["mark"][can_swap] == ".").all() or _n_read(swapped[0]) > _n_read(found[0]):
            found += swapped
    if (has_day & (year < 100)).all():
        # Nearly any 19-02-20 could have the year first, so that needs evidence of its own.
        rivals, usual = read(day, month, year), max(found, key=_n_read)
        if _density(rivals[0]) > _density(usual) or 2 * _n_read(usual) < _n_read(rivals[0]):
            found += rivals
    most = max(map(_n_read, found))
    return [days for days in found if _n_read(days) == most]


def _are_months(numbers: np.ndarray, months: np.ndarray) -> bool:
    """Tell whether the 15 of Jan-15 is a year: some cannot be a day, or the months run on."""
    if numbers.min() == 0 or numbers.max() > 31:
        return True
    if not np.ptp(numbers):
        # Monthly rows are often dated by their first or last day.
        return bool(1 < numbers[0] < 28)
    # The days of a whole year would also fill all but a few months, of 2001 to 2031.
    return _density(12 * numbers + months) >= (0.8 if np.ptp(numbers) < 27 else 1)


def _full_years(years: np.ndarray, other_years: np.ndarray) -> list[np.ndarray]:
    """Give two-digit years the centuries that keep them together, and near any full years."""
    if not (is_short := years < 100).any():
        return [years]
    full = np.append(other_years, years[~is_short])
    anchor = np.median(full) if len(full) else 2000
    found = []
    for start in _starts(years[is_short], 100):
        run = years + 100 * (years < start)
        shift = 100 * np.round((anchor - np.median(run[is_short])) / 100)
        found.append(np.where(is_short, run + shift, years))
    return found


def _starts(values: np.ndarray, period: int) -> list[float]:
    """Return where values that wrap around begin: after the widest step, or one nearly as wide."""
    ordered = np.unique(values)
    steps = np.diff(ordered, prepend=ordered[-1] - period)
    widest = np.argsort(-steps, kind="stable")[:2]
    return [ordered[at] for at in widest if 2 * steps[at] > steps.max()]


def _density(times: np.ndarray) -> float:
    """Return the share of their span that times fill, at the shortest step between them."""
    steps = np.diff(np.unique(times[~np.isnan(times)]))
    return float(steps.min() / steps.mean()) if len(steps) else 0


def _n_read(times: np.ndarray) -> int:
    return int(np.count_nonzero(~np.isnan(times)))


def _day_numbers(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = (12 * (year - 1970) + month - 1).astype(int).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype(int)
    is_real = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(is_real, (days - np.datetime64(_DAY_ZERO.date())).astype(float), np.nan)


def _times_of_day(text: Text) -> np.ndarray:
    """Read times with no date, unless they seem to run past midnight."""
    seconds = _since_midnight(text.where(text.str.match(r"\d\d?:\d\d").astype(bool), "?"))
    known = seconds[~np.isnan(seconds)]
    if len(known) and _starts(known, _DAY)[0] != known.min():
        seconds[:] = np.nan
    return seconds


def _since_midnight(clocks: Text) -> np.ndarray:
    return _seconds(("1899-12-30 " + clocks).str.strip())


def _seconds(text: Text) -> np.ndarray:
    seconds = _iso_seconds(text)
    # The general parser is slow, and would swap an impossible month with the day.
    is_other = np.isnan(seconds) & text.str.match(_HAS_YEAR_AND_MONTH).to_numpy(bool)
    with warnings.catch_warnings(action="ignore"):
        seconds[is_other] = _parsed(text[is_other].str.upper(), "mixed")
    return seconds


def _iso_seconds(text: Text) -> np.ndarray:
    # Without a year in front, pandas would read even the word "now".
    seconds = _parsed(text.where(text.str.match(r"[1-9]\d{3}").astype(bool)), "ISO8601")
    is_serial = text.str.fullmatch(r"\d{5}(\.\d+)?").to_numpy(bool)
    seconds[is_serial] = text[is_serial].astype(float) * _DAY
    return seconds


def _parsed(text: Text, spelling: str) -> np.ndarray:
    moments = pd.to_datetime(text, format=spelling, utc=True, errors="coerce")
    return ((moments - _DAY_ZERO) / pd.Timedelta(seconds=1)).to_numpy(float, copy=True)
