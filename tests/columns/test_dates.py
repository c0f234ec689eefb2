"""Every spelling of a date is put in the calendar's order, or refused."""

import numpy as np
import pandas as pd
import pytest

from nearkin import InputError
from nearkin.columns.date_formats import may_be_dates

DAYS = pd.date_range("2019-11-20", periods=300)
HOURS = pd.date_range("2019-12-25", periods=300, freq="7h")
MONTHS = pd.date_range("1955-02-01", periods=700, freq="MS")
# Each of these years could be a day of the month.
RECENT_MONTHS = pd.date_range("2001-01-01", periods=172, freq="MS")
QUARTERS = pd.period_range("1960Q2", periods=200, freq="Q")
WEEKS = pd.date_range("2010-12-13", periods=300, freq="7D")


def table(cells, name="date", memory=1):
    """Return shuffled rows as text, and each row's place among `cells`."""
    noise = np.random.default_rng(0).normal(size=(len(cells), 2))
    x, y = (memory * noise.cumsum(axis=0) + noise).round(3).T
    frame = pd.DataFrame({"x": x, name: list(cells), "y": y}).sample(frac=1, random_state=0)
    return frame.to_csv(index=False), frame.index.tolist()


def spelled(times, *spellings):
    return [pytest.param(times.strftime(each), id=each) for each in spellings]


@pytest.mark.parametrize(
    "cells",
    [
        *spelled(
            DAYS,
            "%d%b%Y",
            "%d%b%y",
            "%Y年%m月%d日",
            "%a %d/%m/%Y",
            "%b %d, %y",
            "%d/%m/%y",
            "%y/%m/%d",
        ),
        *spelled(HOURS, "%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y", "%d%b%Y:%H:%M:%S"),
        *spelled(HOURS, "%m/%d/%y %I:%M %p", "%d-%b-%y %H:%M", "%Y年%m月%d日 %H:%M"),
        *spelled(MONTHS, "%b-%y", "%y-%b", "%Y %b", "%m/%Y", "%YM%m", "%Y年%m月", "%B %Y"),
        *spelled(MONTHS, "%d-%b-%y", "%m/%d/%y", "%y-%m-%d"),
        *spelled(RECENT_MONTHS, "%b-%y", "%y-%b", "%d-%b-%y"),
        *spelled(RECENT_MONTHS.delete([7, 50, 51]), "%b %y"),
        *spelled(QUARTERS, "%Y Q%q", "Q%q %Y", "%YQ%q", "Q%q-%y", "%qQ%y"),
        *spelled(WEEKS, "%G-W%V"),
    ],
)
@pytest.mark.parametrize("time", [None, "t"])
def test_text_is_ordered_as_the_calendar_is_under_any_name(load, cells, time):
    text, order = table(cells, "t")
    assert load(text, time=time).time.codes.tolist() == order


@pytest.mark.parametrize(
    "cells",
    [
        *spelled(MONTHS, "%Y%m", "%m.%Y"),
        *spelled(HOURS, "%Y%m%d%H%M%S"),
        *spelled(DAYS, "%d%m%Y"),
        [int(day.strftime("%m%d%Y")) for day in DAYS],
        [f"{month.year}.{month.month}" for month in MONTHS],
        [round(month.year + (month.month - 1) / 12, 4) for month in MONTHS],
        [int(1000 * hour.timestamp()) for hour in HOURS],
    ],
)
def test_numbers_named_as_a_date_are_dates(load, cells):
    text, order = table(cells)
    assert load(text).time.codes.tolist() == order
    assert load(text, time="date").time.codes.tolist() == order
    meaningless = load(table(cells, memory=0)[0])
    assert meaningless.time is None
    assert [feature.name for feature in meaningless.features] == ["x"]


def test_the_months_of_a_panel_are_no_category(load):
    text, order = table(RECENT_MONTHS[:18].strftime("%b-%y").repeat(20), "month")
    assert load(text).time.codes.tolist() == [row // 20 for row in order]


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        (DAYS[42:73].strftime("%d-%b"), "a day with no year"),
        (DAYS.strftime("%d-%b"), "a day with no year"),
        (pd.date_range("2020-01-01", "2020-12-31").strftime("%b-%d"), "is not a date"),
        (MONTHS[5:17].strftime("%d-%b"), "a day with no year"),
        (["Dec-30", "Dec-31", "Jan-01", "Jan-02"] * 9, "a day with no year"),
        (HOURS.strftime("%b %d %H:%M:%S"), "is not a date"),
        (HOURS.strftime("%d %b %H:%M"), "is not a date"),
        (HOURS.strftime("%H:%M %d/%m/%Y"), "is not a date"),
        (HOURS.strftime("%d %b %H%M"), "is not a date"),
        (DAYS.strftime("%m/%d"), "is not a date"),
        (["23:58", "23:59", "00:00", "00:01"] * 9, "holds times of day"),
        (["31/02/19", *DAYS.strftime("%d/%m/%y")], "'31/02/19' is not a date"),
        (["now", *DAYS.strftime("%Y-%m-%d")], "'now' is not a date"),
        (pd.date_range("1901", "2020", freq="YS").strftime("%d %b %y"), "more than one century"),
        (["01/02/2020", "02/01/2020", "03/01/2020"] * 9, "the day or the month first"),
    ],
)
def test_dates_whose_order_is_in_doubt_are_refused(load, cells, fault):
    with pytest.raises(InputError, match=fault):
        load(table(cells)[0], time="date")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time", np.linspace(1900, 2050, 300).round(2)),
        ("days", np.arange(300) // 3 * 2 + 1800),
        ("year", np.arange(300) // 10 + 1980),
        ("calories_per_day", np.linspace(1900, 2050, 300).round(2)),
        ("sales_to_date", np.linspace(1900, 2050, 300).round(2)),
        ("month", MONTHS[:300].strftime("%b")),
        ("quarter", QUARTERS.strftime("Q%q")),
    ],
)
def test_a_measurement_or_a_season_stays_a_feature(load, name, cells):
    loaded = load(table(cells, name)[0])
    assert loaded.time is None
    assert name in [feature.name for feature in loaded.features]


@pytest.mark.parametrize("layout", ["INV-2019-{:04}", "sold in May 2019 to {}"])
def test_codes_and_free_text_do_not_wake_the_date_reader(layout):
    assert not may_be_dates([layout.format(n) for n in range(99)], "remark")
