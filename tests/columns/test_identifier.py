"""What names or counts the rows is left out, and a measurement is kept whatever its name."""

import uuid

import numpy as np
import pytest

from nearkin.columns.identifier import (
    IDENTIFIER,
    INDEX,
    ROW_COUNTER,
    is_named_as_id,
    numbers_name_rows,
    words_name_rows,
)


def shuffled(start, stop, size):
    return start + np.random.default_rng(0).choice(stop - start, size, replace=False)


def drawn(start, stop, size):
    return np.random.default_rng(0).integers(start, stop, size)


def of_numbers(values, name="v", is_first=False, is_unnamed=False):
    return numbers_name_rows(name, np.array(values, np.float64), is_first, is_unnamed)


def of_words(cells, name="v", is_unnamed=False):
    return words_name_rows(name, list(dict.fromkeys(cells)), len(cells), is_unnamed)


@pytest.mark.parametrize("name", ["Id", "PassengerId", "SCH_ID", "id_str", "uuid"])
def test_names_of_identifiers(name):
    assert is_named_as_id(name)


@pytest.mark.parametrize("name", ["LIPID", "paid", "NO", "key", "body mass index", "zip code", ""])
def test_names_that_only_resemble_them(name):
    assert not is_named_as_id(name)


@pytest.mark.parametrize("name", ["v", "revenue"])
@pytest.mark.parametrize(
    "values",
    [
        range(1, 7),
        range(500),
        range(500, 0, -1),
        range(1001, 1050),
        shuffled(1, 13, 12),
        shuffled(1, 10_000, 1000),
        np.sort(shuffled(1, 220, 200)),
        np.sort(shuffled(5001, 5080, 60)),
        np.r_[0:200, 0:60],
        np.r_[shuffled(1, 301, 300), 7, 90],
        np.r_[1:20, np.nan, 21:40],
    ],
)
def test_a_counter_goes_under_any_name(values, name):
    assert of_numbers(values, name) == ROW_COUNTER


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "values",
    [
        range(1950, 2021),
        range(18, 118),
        range(-50, 50),
        range(0, 1000, 10),
        drawn(10**9, 9 * 10**9, 300),
        drawn(2000, 27_000, 1470),
        np.sort(drawn(0, 100, 60)),
        np.sort(drawn(20_000, 9_000_000, 3000)),
        np.tile(np.arange(24), 5),
        np.arange(100) / 2,
        [1, 2, 3],
        [1e308, -1e308, 3],
        [np.inf, *range(20)],
        [np.nan] * 3,
        [],
    ],
)
def test_a_measurement_needs_no_name_to_stay(values, is_first):
    assert of_numbers(values, is_first=is_first) is None


@pytest.mark.parametrize("span", [20, 100, 1000, 100_000])
def test_random_measurements_are_seldom_taken_for_counters(span):
    rng = np.random.default_rng(0)
    columns = [rng.integers(0, span, n_rows) for n_rows in rng.integers(6, 300, 1000)]
    assert sum(of_numbers(values) is not None for values in columns) <= 1


def test_a_name_settles_what_values_cannot():
    values = [842302, 8670, 84300903, 911320502]
    assert of_numbers(values) is None
    assert of_numbers(values, "id") == IDENTIFIER
    assert of_numbers(drawn(10_000, 99_999, 50), "order_no") == IDENTIFIER


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("votes_no", drawn(100, 90_000, 50)),
        ("Reynolds number", drawn(100, 90_000, 50)),
        ("index", drawn(100, 140, 50)),
        ("ID", [1.5, 2.25, 3.1]),
    ],
)
def test_a_measurement_stays_under_a_name_that_identifiers_have(name, values):
    assert of_numbers(values, name) is None


def test_an_identifier_that_repeats_is_a_group_or_a_category():
    assert of_numbers(np.repeat(np.arange(50), 4), "patient_id", is_first=True) is None
    assert of_words([f"P-{i % 50:04}" for i in range(200)], "patient_id") is None


@pytest.mark.parametrize("values", [[903, 17, 455, 12], [0, 1, 2] * 3])
def test_an_index_goes_though_it_is_filtered_or_starts_again(values):
    assert of_numbers(values, "1", is_first=True, is_unnamed=True) == INDEX
    assert of_numbers(values, "Unnamed: 0") == INDEX


def test_lacking_a_name_makes_no_index():
    assert of_numbers([903, 17, 455, 12], "3", is_unnamed=True) is None
    assert of_numbers([1, 1, 1, 2, 2, 2], "1", is_first=True, is_unnamed=True) is None
    assert of_words(["oak", "elm"] * 5, "1", is_unnamed=True) is None


@pytest.mark.parametrize("form", ["P-{:04}", "{:05}", "user{}@example.org", "https://a.org/?p={}"])
def test_codes_go_if_they_differ_in_nearly_every_row(form):
    assert of_words([form.format(i % 98) for i in range(100)]) == IDENTIFIER
    assert of_words([form.format(i % 50) for i in range(100)]) is None


def test_uuids_go():
    assert of_words([str(uuid.uuid5(uuid.NAMESPACE_OID, str(i))) for i in range(20)]) == IDENTIFIER


@pytest.mark.parametrize("form", ["{} Mill Road", "Laptop X{} 8GB", "{}kg", "{}m2", "中山路{}号"])
def test_text_stays_though_it_differs_in_every_row(form):
    assert of_words([form.format(i) for i in range(1, 100)]) is None


def test_names_stay_unless_the_header_says_that_they_name_the_rows():
    names = ["Ada", "Bo", "Cy", "Dee", "Eve", "Flo", "Gus"]
    assert of_words(names, "name") is None
    assert of_words(names, "user_id") == IDENTIFIER
    assert of_words(names, "key") == IDENTIFIER
    assert of_words(names, "1", is_unnamed=True) == INDEX
