"""Counters, indexes and dates are no plain features. Measurements are, whatever their name."""

import numpy as np
import pandas as pd
import pytest

from nearkin.base.errors import InputError

RNG = np.random.default_rng(0)


def some(start, stop, size):
    return np.sort(RNG.choice(np.arange(start, stop), size, replace=False))


def features(load, cells, name="v", header=True, first=True):
    frame = pd.DataFrame({name: cells, "size": np.arange(len(cells)) * 7 % 11 + 0.5})
    frame = frame if first else frame.iloc[:, ::-1]
    frame = frame.assign(y=np.resize(["a", "b"], len(cells)))
    return len(load(frame.to_csv(index=False, header=header), target="last").features)


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    "cells",
    [
        some(1, 220, 200),
        some(1, 2068, 1470)[::-1],
        RNG.permutation(some(0, 60, 45)),
        RNG.permutation(some(1, 10_000, 1000)),
        some(5001, 5080, 60),
        np.r_[0:200, 0:60],
        np.r_[5000:5100, 5099:5200],
        np.repeat(np.arange(1, 101), [1, 1, 1, 2] * 25),
        RNG.integers(10**18, 2 * 10**18, 50),
        20240100 + RNG.integers(1, 29, 30),
    ],
)
def test_what_numbers_the_rows_is_left_out_whatever_its_name(load, cells, first):
    assert features(load, cells, first=first) == 1


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    "cells",
    [
        some(18, 80, 40),
        some(150, 200, 30),
        some(20_000, 120_000, 300),
        some(200, 900, 50) * 1000,
        np.arange(1980, 2020),
        np.arange(1900, 2020),
        np.sort(RNG.integers(0, 100, 300)),
        np.tile(np.arange(24), 5),
        RNG.integers(5_400_000, 5_420_000, 100),
        RNG.integers(10**6, 10**11, 100),
    ],
)
def test_a_sorted_or_distinct_measurement_stays(load, cells, header):
    assert features(load, cells, header=header) == 2


def test_an_unnamed_index_is_left_out_though_it_repeats(load):
    assert features(load, [0, 1, 2, 0, 1, 2], name="") == 1


def test_a_date_saved_as_a_number_is_left_out_or_pointed_out(load, load_column):
    days = RNG.integers(45_000, 45_400, 12)
    assert features(load, days, name="Visit date") == 1
    assert features(load, ["2024-01-02", 45_300, "2024-02-03"] * 2) == 1
    assert "If it holds dates" in load_column(days).notes[0]


def test_a_totals_row_with_no_heading_is_refused(load):
    with pytest.raises(InputError, match="row 5 holds the sums"):
        load("a,b\n1.5,10\n2.5,30\n3.5,20\n7.5,60\n", target=None)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", np.arange(18, 118)),
        ("turnover", RNG.integers(4 * 10**9, 9 * 10**9, 50)),
        ("revenue", RNG.integers(10**9, 9 * 10**9, 50)),
        ("sales_to_date", RNG.integers(20_000, 70_000, 50)),
        ("votes_candidate", RNG.integers(20_000, 70_000, 50)),
        ("jobs_created", RNG.integers(20_000, 70_000, 50)),
        ("steps_per_day", RNG.integers(10_000, 20_000, 50)),
        ("dilution", RNG.choice(["1:10", "1:20", "1:40"], 50)),
        ("npk", RNG.choice(["10-10-10", "20-10-10"], 50)),
    ],
)
def test_a_measurement_that_looks_like_a_counter_or_a_date_stays(load, name, cells):
    assert features(load, cells, name) == 2


def test_versions_that_merge_as_numbers_are_pointed_out(load_column):
    [note] = load_column(["3.1", "3.10", "3.9"] * 4).notes
    assert note.startswith("In x, read 3.1 and 3.10 as one number.")
    assert not load_column(["3.1", "3.20", "3.9"] * 4).notes
