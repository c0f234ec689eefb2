"""A column of dates gives the time elapsed, the time of year, the weekday and the time of day.

A column of clock times gives only the last, and one of durations only their length.
"""

from collections.abc import Sequence

import numpy as np

from nearkin.base.errors import InputError, listing
from nearkin.base.text import quoted
from nearkin.columns.column import Column, Encoded
from nearkin.columns.number import holds_numbers
from nearkin.data.feature import (
    ELAPSED,
    MISSING_TAG,
    TAG,
    WEEKDAY,
    DateFormat,
    Feature,
    display_value,
)
from nearkin.files.numerals import MISSING_WORDS
from nearkin.params.keys import Key

TIME_OF_YEAR, TIME_OF_DAY = "week of the year", "time of day"
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_N_SAMPLED = 100
_HOUR, _DAY = 3600, 86_400
# A season can be told from a trend only once it has come round again.
_SHORTEST_SEASONAL_SPAN = 400 * _DAY


def fit(column: Column) -> Encoded | None:
    if column.stated not in (None, "date") or not (date_format := _format_of(column)):
        return None
    part = {"date": ELAPSED, "time": TIME_OF_DAY, "duration": "duration"}[date_format.kind]
    first = Feature(column.name, "date", (), column.missing, part, date_format=date_format)
    seconds, local = _moments(column, first)
    features, known = [first], local[~np.isnan(local)]
    if date_format.kind == "date":
        days = (known // _DAY).astype("datetime64[D]")
        if np.ptp(known) > _SHORTEST_SEASONAL_SPAN:
            features.append(first.with_part(TIME_OF_YEAR))
        # The weekday of a month's first day means nothing, nor does that of a fraction of a year.
        names_days = date_format.pattern != "decimal years"
        if names_days and np.ptp(known // _DAY % 7) and np.ptp(days - days.astype("datetime64[M]")):
            features.append(first.with_part(WEEKDAY, _WEEKDAYS))
        if names_days and np.ptp(known % _DAY):
            features.append(first.with_part(TIME_OF_DAY))
    parts = listing(feature.part for feature in features)
    if len(known) < len(local):
        features.append(first.with_part(TAG, ["", MISSING_TAG]))

    row = int(np.argmin(np.isnan(seconds)))
    example = f"{quoted(column.cell(row))} is {display_value(seconds[row], first)}"
    if column.stated is None:
        column.notes.append(
            f"Read {column.name} as {date_format.kind}s ({example}), for the {parts}. For another "
            f"format, {column.advice(Key.DATE_FORMAT)}; if it holds categories, "
            f"{column.advice(Key.CATEGORICAL)}."
        )
    return Encoded(features, _values(seconds, local, features), parts)


def read(column: Column, features: Sequence[Feature]) -> list[np.ndarray]:
    assert features[0].date_format
    wanted = f" in the training rows' format ({features[0].date_format.pattern})"
    return _values(*_moments(column, features[0], wanted), features)


def wall_clock(column: Column, feature: Feature) -> np.ndarray:
    """Return dates as NumPy's, each as its own clock showed it."""
    return (_moments(column, feature)[1] * 1e6).round().astype("datetime64[us]")


def _may_hold_dates(column: Column) -> bool:
    """A few cells rule out most columns, and spare a long one of numbers being read as text."""
    from nearkin.columns import date_formats

    sample = [cell for cell in column.sample(_N_SAMPLED) if cell.lower() not in MISSING_WORDS]
    if date_formats.may_be_dates(sample, column.name):
        return True
    if not column.date_format or holds_numbers(column):
        return False
    return date_formats.reads_most(sample, date_formats.stated_format(column.date_format, sample))


def _format_of(column: Column) -> DateFormat | None:
    from nearkin.columns import date_formats

    is_stated = column.stated == "date"
    if not is_stated and not _may_hold_dates(column):
        return None
    cells = [cell for cell in column.filled if cell.lower() not in MISSING_WORDS]
    if column.date_format:
        sample = cells[:: len(cells) // _N_SAMPLED + 1]
        stated = date_formats.stated_format(column.date_format, sample)
        if date_formats.reads_most(sample, stated):
            return date_formats.stated_format(column.date_format, cells)
    try:
        found = date_formats.recognize(cells, column.name, declared=is_stated)
    except date_formats.AmbiguousDates as doubt:
        row = int(column.where(doubt.cell.__eq__).argmax())
        patterns = " or ".join(f'"{each.pattern}"' for each in doubt.readings)
        raise InputError(
            f"{column.place(row)}: {doubt} Write dates as 2024-12-31, or "
            f"{column.advice(Key.DATE_FORMAT)}, as in {patterns}."
        ) from None
    is_surely_dates = is_stated or (
        date_formats.is_named_as_date(column.name) and not holds_numbers(column)
    )
    if is_surely_dates and cells and not found:
        strays = (cell for cell in cells if not date_formats.may_be_dates([cell], column.name))
        cell = next(strays, cells[0])
        row = int(column.where(cell.__eq__).argmax())
        raise InputError(
            f"{column.place(row)}: {quoted(cell)} is not a date in a format that fits the "
            f"whole column. Write dates as 2024-12-31, or {column.advice(Key.DATE_FORMAT)}."
        )
    return found


def _moments(column: Column, feature: Feature, wanted: str = "") -> tuple[np.ndarray, np.ndarray]:
    """Return each row's seconds, and those that its own clock showed.

    `wanted` ends what is said of a cell that cannot be read.
    """
    from nearkin.columns.date_reading import read_moments  # It imports pandas.

    assert feature.date_format
    cells, positions = column.distinct
    seconds, offsets = (part[positions] for part in read_moments(cells, feature.date_format))
    is_filled = ~column.is_missing_text & ~column.where(lambda cell: cell.lower() in MISSING_WORDS)
    seconds[~is_filled] = np.nan
    fault = f"a {feature.date_format.kind}{wanted}"
    column.tolerate(is_filled & np.isnan(seconds), is_filled.sum(), fault)
    return seconds, seconds + offsets


def _values(
    seconds: np.ndarray, local: np.ndarray, features: Sequence[Feature]
) -> list[np.ndarray]:
    days = local // _DAY
    dates = np.nan_to_num(days).astype("datetime64[D]")
    year_starts = dates.astype("datetime64[Y]").astype("datetime64[D]").astype(float)
    parts = {
        TIME_OF_YEAR: (days - year_starts) // 7 + 1,
        WEEKDAY: (days + 3) % 7,  # 1970 began on a Thursday.
        TIME_OF_DAY: local % _DAY / _HOUR,
        TAG: np.isnan(seconds) * 1.0,
    }
    return [seconds, *(parts[feature.part] for feature in features[1:])]
