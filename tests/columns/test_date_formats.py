"""One format reads the whole column as the calendar does, or the column is refused."""

import json
import pickle
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from nearkin.base.errors import InputError
from nearkin.columns.date_formats import AmbiguousDates, recognize, stated_format
from nearkin.columns.date_reading import read_moments
from nearkin.data.feature import DateFormat


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


def series(start, n, **step):
    return [start + at * timedelta(**step) for at in range(n)]


def months(year, n, step=1, day=1):
    return [utc(year + at // 12, at % 12 + 1, day) for at in range(0, n * step, step)]


def shuffled(items):
    return random.Random(0).sample(items, len(items))


def spell(moments, spelling):
    return [m.strftime(spelling.replace("%q", str((m.month + 2) // 3))) for m in moments]


def stamps(moments):
    return [moment.timestamp() for moment in moments]


def read(cells, name="x", **options):
    format = recognize(cells, name, **options)
    assert format is not None
    return read_moments(cells, DateFormat(*json.loads(json.dumps(format))))


def cases(moments, *spellings):
    return [pytest.param(shuffled(moments), spelling, id=spelling) for spelling in spellings]


DAYS = series(utc(2019, 11, 20), 300, days=1)
SOME_DAYS = shuffled(DAYS)[:60]
HOURS = series(utc(2019, 12, 25), 300, hours=7)
MINUTES = series(utc(2019, 12, 25), 300, minutes=433)
SECONDS = series(utc(2019, 12, 25), 300, seconds=25_999)
MONTHS = months(1955, 700)
# Each of these years could be a day of the month.
RECENT_MONTHS = months(2001, 172)
WEEKS = series(utc(2010, 12, 13), 300, days=7)


@pytest.mark.parametrize(
    ("moments", "spelling"),
    [
        *cases(SOME_DAYS, "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y%m%d.0", "%Y年%m月%d日"),
        *cases(SOME_DAYS, "%d/%m/%Y", "%m-%d-%Y", "%d.%m.%Y", "%m.%d.%Y", "%d. %m. %Y"),
        *cases(SOME_DAYS, "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d%b%Y", "%d%b%y", "%b %d, %y"),
        *cases(SOME_DAYS, "%d %B %Y", "%A, %B %dth, %Y", "%a %d/%m/%Y", "%Y-%b-%d", "%G-W%V-%u"),
        *cases(DAYS, "%y/%m/%d", "%Y년 %m월 %d일"),
        *cases(HOURS, "%Y-%m-%dT%H", "%Y-%m-%d %H", "%d/%m/%Y %I %p"),
        *cases(MINUTES, "%m/%d/%y %I:%M %p", "%d-%b-%y %H:%M", "%Y年%m月%d日 %H:%M"),
        *cases(MINUTES, "%Y%m%dT%H%MZ", "%B %d, %Y at %I:%M\u202f%p", "%d.%m.%Y, %H:%M"),
        *cases(SECONDS, "%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y", "%d%b%Y:%H:%M:%S"),
        *cases(SECONDS, "%a %b %d %H:%M:%S UTC %Y", "%d/%m/%Y %H.%M.%S", "%d/%b/%Y:%H:%M:%S %z"),
        *cases(series(DAYS[0], 50, seconds=0.25), "%Y-%m-%dT%H:%M:%S.%f000Z", "%F %T,%f"),
        *cases(MONTHS, "%b-%y", "%y-%b", "%Y %b", "%m/%Y", "%YM%m", "%Y年%m月", "%B %Y", "%Y-%m"),
        *cases(MONTHS, "%d-%b-%y", "%m/%d/%y", "%y-%m-%d", "%d/%m/%Y"),
        *cases(RECENT_MONTHS, "%b-%y", "%y-%b", "%d-%b-%y"),
        *cases(RECENT_MONTHS[:50] + RECENT_MONTHS[53:], "%b %y"),
        *cases(months(2019, 3), "%b-%y"),
        *cases(months(1960, 200, step=3), "%Y Q%q", "Q%q %Y", "%YQ%q", "Q%q-%y", "%qQ%y"),
        *cases(WEEKS, "%G-W%V"),
    ],
)
def test_a_spelling_is_read_under_any_name(moments, spelling):
    assert read(spell(moments, spelling)).seconds.tolist() == stamps(moments)


def test_a_weekly_period_is_its_first_day():
    cells = [f"{week:%Y-%m-%d}/{week + timedelta(days=6):%Y-%m-%d}" for week in WEEKS]
    assert read(cells).seconds.tolist() == stamps(WEEKS)


@pytest.mark.parametrize("day", ["%Y-%m-%d", "%d/%m/%Y"])
def test_only_some_cells_need_have_a_time(day):
    cells = [m.strftime(f"{day} %H:%M" if m.hour else day) for m in HOURS]
    assert read(cells).seconds.tolist() == stamps(HOURS)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y %H:%M", "%Y%m%dT%H%M%S"])
def test_far_years_are_read(spelling):
    moments = [*SOME_DAYS, utc(1500, 3, 1), utc(2199, 12, 31), utc(9999, 12, 31)]
    assert read(spell(moments, spelling)).seconds.tolist() == stamps(moments)


@pytest.mark.parametrize(
    ("spelling", "hours"),
    [
        ("%Y/%m/%d %I:%M:%S %p EST", -5),
        ("%a %b %d %H:%M:%S CEST %Y", 2),
        ("%a %b %d %Y %H:%M:%S GMT%z (Central European Time)", 1),
        ("%a, %d %b %Y %H:%M:%S %z", -3.5),
        ("%Y-%m-%d %H:%M:%S %z CST", 8),
        ("%Y-%m-%dT%H:%M:%S+05:45", 5.75),
        ("%Y-%m-%d %H:%M:%S-08", -8),
        ("%Y%m%dT%H%M%S%z", 10),
    ],
)
def test_a_zone_gives_the_moment_and_the_wall_clock(spelling, hours):
    local = [moment.astimezone(timezone(timedelta(hours=hours))) for moment in SECONDS]
    seconds, offsets = read(spell(local, spelling))
    assert seconds.tolist() == stamps(SECONDS)
    assert set(offsets) == {3600 * hours}


@pytest.mark.parametrize(
    ("moments", "cells"),
    [
        (MONTHS, spell(MONTHS, "%Y%m")),
        (MONTHS, spell(MONTHS, "%m.%Y")),
        (MONTHS, [f"{month.year}.{month.month}" for month in MONTHS]),
        (SECONDS, spell(SECONDS, "%Y%m%d%H%M%S")),
        (DAYS, spell(DAYS, "%d%m%Y")),
        (DAYS, [cell.lstrip("0") for cell in spell(DAYS, "%m%d%Y")]),
        (HOURS, [str((hour - utc(1899, 12, 30)) / timedelta(days=1)) for hour in HOURS]),
        *[(HOURS, [str(int(s) * 10**n) for s in stamps(HOURS)]) for n in (0, 3, 6, 9)],
        ([utc(2020, 1, 1), utc(2020, 7, 2), utc(2021, 4, 2, 6)], ["2020", "2020.5", "2021.25"]),
    ],
)
def test_numbers_are_dates_only_if_named_or_declared_so(moments, cells):
    assert recognize(cells, "sales_to_date") is None
    for found in (read(cells, "Visit date"), read(cells, declared=True)):
        np.testing.assert_allclose(found.seconds, stamps(moments), rtol=0, atol=1e-3)


def test_a_name_makes_no_dates_of_numbers_out_of_range():
    assert recognize(["45322", "88000", "99000"], "date") is None


def test_plain_years_are_dates_only_if_declared():
    assert recognize(["1999", "2004"], "date") is None
    found = read(["1999", "2004"], declared=True)
    assert found.seconds.tolist() == stamps([utc(1999, 1, 1), utc(2004, 1, 1)])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("time", {"18:00": 64_800, "6:30": 23_400, "23:59:59.5": 86_399.5}),
        ("time", {"6:30 PM": 66_600, "12:05 am": 300, "12 p.m.": 43_200}),
        ("time", {"18.00.00": 64_800, "09.30.15": 34_215}),
        ("duration", {"1:05:30": 3930, "26:00:01": 93_601, "-0:30": -1800}),
        ("duration", {"1 days 02:00:00": 93_600, "-1 days +22:00:00": -7200}),
        ("duration", {"2h 50m": 10_200, "19h": 68_400, "5m": 300, "1 hr 2 mins": 3720}),
        ("duration", {"PT1H30M": 5400, "P2DT0.5S": 172_800.5, "P1D": 86_400}),
    ],
)
def test_times_of_day_and_durations_are_seconds(kind, expected):
    assert recognize(list(expected), "x").kind == kind
    assert read(list(expected)).seconds.tolist() == list(expected.values())


def test_one_long_duration_shows_that_the_rest_are_no_times_of_day():
    cells = spell(series(DAYS[0], 5000, seconds=7), "%H:%M:%S")
    cells.insert(1, "25:00:00")
    assert recognize(cells, "x").kind == "duration"


NO_DATES = [
    [],
    ["1.2.3", "10.4.11", "2.0.1"],
    ["10.4.11", "10.5.12", "11.2.10"],
    ["192.168.1.10", "10.10.10.10", "10.01.20.5"],
    ["1:10", "1:20", "1:40"],
    ["3:1", "0:2", "2:2"],
    ["3-1", "0-2", "2-2"],
    ["10-19", "20-29", "01-09"],
    ["10-10-10", "20-10-10"],
    ["555-123-4567", "020 7946 0018", "+1 555 0100"],
    ["12-3456", "11-7890"],
    ["2009-10", "2010-11", "2011-12"],
    ["January", "May", "Dec"],
    ["Mon", "Tuesday"],
    ["Q1", "Q2"],
    ["1999", "2004"],
    ["1900.25", "2010.5"],
    ["5 m", "12 m"],
    ["90 min", "2 h"],
    ["20190219", "20191341"],
    ["INV-2019-0001", "sold in May 2019"],
    spell(series(utc(2020, 1, 1), 366, days=1), "%b-%d"),
    spell(HOURS, "%b %d %H:%M:%S"),
    spell(DAYS, "%m/%d"),
]


@pytest.mark.parametrize("cells", NO_DATES)
def test_look_alikes_are_no_dates(cells):
    assert recognize(cells, "x") is None


def test_one_number_that_is_no_day_keeps_unnamed_numbers_from_being_dates():
    cells = spell(series(DAYS[0], 1000, days=1), "%Y%m%d")
    cells.insert(1, "20191341")
    assert recognize(cells, "x") is None
    assert recognize(cells, "date") is not None


def test_words_and_numbers_import_no_pandas():
    columns = [["red", "May"], ["1.5", "1999.25"], ["12345", "98133"], ["10-19"], ["5 m"], ["1:20"]]
    script = (
        "import sys; from nearkin.columns.date_formats import recognize;"
        f"assert not any(recognize(cells, 'x') for cells in {columns});"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("stray", ["now", "31/02/2019", "2020-02-31", "13/01/2020 25:00", "?", ""])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y"])
def test_a_stray_cell_is_unread(spelling, stray):
    seconds = read([stray, *spell(SOME_DAYS, spelling)]).seconds
    np.testing.assert_array_equal(seconds, [np.nan, *stamps(SOME_DAYS)])


def test_many_stray_cells_make_no_dates():
    assert recognize([*spell(DAYS[:8], "%Y-%m-%d"), "soon", "never"], "date") is None


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        (["01/01/2019", "03/04/2019"], "'03/04/2019' may have the day or the month first"),
        (["01/02/2020", "02/01/2020", "03/01/2020"], "the day or the month first"),
        (spell(months(2019, 12), "%d/%m/%Y"), "the day or the month first"),
        (spell(SOME_DAYS, "%y/%m/%d"), "the year first or last"),
        (["Dec-30", "Dec-31", "Jan-01", "Jan-02"], "a day with no year"),
        (["31 Jan 20", "31 Mar 70"], "one century"),
    ],
)
def test_what_stays_in_doubt_is_refused(cells, doubt):
    with pytest.raises(AmbiguousDates, match=doubt) as caught:
        recognize(cells, "date")
    error = pickle.loads(pickle.dumps(caught.value))
    assert len({read_moments([error.cell], each).seconds[0] for each in error.readings}) > 1


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize(
    "moments",
    [
        shuffled(series(utc(2019, 3, 1), 12, days=1)),
        shuffled(months(2019, 30)),
        shuffled(months(2019, 30, day=5)),
        [utc(2019, m, d) for m, d in [(1, 9), (2, 3), (2, 11), (5, 1), (8, 7), (9, 2)]],
    ],
)
def test_even_steps_or_file_order_show_which_comes_first(moments, spelling):
    assert read(spell(moments, spelling)).seconds.tolist() == stamps(moments)


def test_one_cell_among_many_shows_which_comes_first():
    moments = shuffled(series(utc(2019, 3, 4), 5000, minutes=1))
    moments.insert(1, utc(2019, 3, 13))
    assert read(spell(moments, "%m/%d/%Y %H:%M")).seconds.tolist() == stamps(moments)


def test_points_put_the_day_first():
    assert read(["03.04.2019"]).seconds.tolist() == stamps([utc(2019, 4, 3)])


def test_new_rows_keep_the_century_and_may_be_iso_or_lack_the_time():
    format = recognize(spell(months(1950, 600, day=20), "%m/%d/%y %H:%M"), "x")
    cells = ["03/04/45", "03/04/05 10:00", "2019-03-04T01:00+01:00", "43528"]
    expected = [utc(1945, 3, 4), utc(2005, 3, 4, 10), utc(2019, 3, 4), utc(2019, 3, 4)]
    assert read_moments(cells, format).seconds.tolist() == stamps(expected)
    assert read_moments([], format).seconds.shape == (0,)


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("%m.%d.%Y", "01.02.2015", utc(2015, 1, 2)),
        ("%d/%m/%Y %H:%M", "01/02/2015", utc(2015, 2, 1)),
        ("%H:%M %d/%m/%Y", "08:30 01/02/2015", utc(2015, 2, 1, 8, 30)),
        ("%d/%m/%y %H%M %z", "01/02/55 0830 +0100", utc(1955, 2, 1, 7, 30)),
        ("%a %b %d %H:%M:%S %Z %Y", "Sun Feb 1 08:30:00 EST 2015", utc(2015, 2, 1, 13, 30)),
        ("%y%m%d", "50201", utc(2005, 2, 1)),
        ("%Y-%j", "2015-032", utc(2015, 2, 1)),
        ("%H%M", "130", utc(1970, 1, 1, 1, 30)),
        ("%M:%S", "02:30", utc(1970, 1, 1, 0, 2, 30)),
        ("unix seconds", "-60", utc(1969, 12, 31, 23, 59)),
    ],
)
def test_a_stated_format_is_obeyed(pattern, cell, moment):
    assert read_moments([cell], stated_format(pattern, [cell])).seconds[0] == moment.timestamp()


@pytest.mark.parametrize(
    "pattern", ["dd/mm/yyyy", "", "%Y-%Q", "%d/%d/%Y", "%Y%", "%p", "%G-%m", "%Y-W%V"]
)
def test_what_is_no_format_is_refused(pattern):
    with pytest.raises(InputError, match="is not a date format"):
        stated_format(pattern, ["2019"])
