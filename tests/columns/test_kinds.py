"""Units, words among numbers, codes for missing, dates and text, as a file holds them."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from nearkin import InputError, read_table
from nearkin.columns.kinds import typed_values
from nearkin.columns.load import load_table
from nearkin.data.feature import by_column
from nearkin.params.load import LoadParams

N_ROWS = 60


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def load_columns(load, rng):
    """Load the given columns, beside a measurement and, unless one is given, a target."""

    def load_columns(columns, **settings):
        frame = pd.DataFrame(columns)
        frame["size"] = rng.normal(size=len(frame)).round(3)
        if "y" not in frame:
            frame["y"] = rng.normal(size=len(frame)).round(3)
        return load(frame.to_csv(index=False), learns=True, **settings)

    return load_columns


def feature(table, name):
    """Return a feature's numbers, or its category in each row."""
    at = [each.name for each in table.features].index(name)
    values, names = table.values[:, at], table.features[at].categories
    return [None if np.isnan(v) else names[int(v)] for v in values] if names else values


def note(table, *parts):
    """Return whether one note holds all the parts."""
    return any(all(part in each for part in parts) for each in table.notes)


def typed(table, column, cell):
    return typed_values(cell, by_column(table.features)[column])


@pytest.mark.parametrize(
    ("form", "unit"), [("{} kW", "kW"), ("{}kg", "kg"), ("{} km/h", "km/h"), ("{} m²", "m²")]
)
def test_a_number_is_read_without_its_unit(load_columns, rng, form, unit):
    values = rng.uniform(50, 2000, N_ROWS).round(1)
    table = load_columns({"x": map(form.format, values)})
    assert [each.name for each in table.features] == ["x", "size"]
    np.testing.assert_array_equal(feature(table, "x"), values)
    assert note(table, f"'{unit}'", "load.categorical")
    assert typed(table, "x", form.format(123.4)) == typed(table, "x", "123.4") == [123.4]


def test_a_unit_that_training_never_had_is_not_taken_for_the_usual_one(load_columns, rng):
    table = load_columns({"mass": [f"{value}kg" for value in rng.integers(900, 2000, N_ROWS)]})
    with pytest.raises(InputError, match="'1200 lb' is not a number in kg"):
        typed(table, "mass", "1200 lb")


def test_a_currency_that_varies_is_a_feature(load_columns, rng):
    signs, amounts = rng.choice(["$", "¥"], N_ROWS), rng.integers(10, 90, N_ROWS)
    table = load_columns({"price": map("{}{}".format, signs, amounts, strict=True)})
    np.testing.assert_array_equal(feature(table, "price"), amounts)
    assert feature(table, "price (tag)") == list(signs)
    assert note(table, "price", "'$'", "'¥'")
    assert typed(table, "price", "¥20") != typed(table, "price", "$20")


@pytest.mark.parametrize(("word", "usual"), [("T", np.arange(40) / 10), ("rotary", [4, 6, 8])])
def test_a_word_among_numbers_is_named_and_kept_as_a_tag(load_columns, rng, word, usual):
    values = rng.choice(usual, N_ROWS).astype(float)
    values[[10, 30]] = np.nan
    cells = [word if np.isnan(value) else f"{value:g}" for value in values]
    table = load_columns({"x": cells})
    np.testing.assert_array_equal(feature(table, "x"), values)
    assert feature(table, "x (tag)") == [word if cell == word else "" for cell in cells]
    assert note(table, "row 12", f"'{word}'", "2 rows", "load.categorical")  # Row 1 is the header.
    np.testing.assert_array_equal(typed(table, "x", word), table.values[10, :2])


def test_a_word_in_a_target_of_numbers_is_an_error(load_columns, rng):
    labels = [*rng.uniform(0, 9, N_ROWS).round(2)]
    labels[10] = "T"
    with pytest.raises(InputError, match=r"row 12.*'T' is not a number"):
        load_columns({"y": labels})


@pytest.mark.parametrize("code", [-999, -200, 9999])
def test_a_code_far_from_the_measurements_is_missing_unless_told_otherwise(load_columns, rng, code):
    values, is_coded = rng.uniform(1, 10, N_ROWS).round(2), np.arange(N_ROWS) % 10 == 3
    cells = np.where(is_coded, code, values)
    table = load_columns({"x": cells})
    np.testing.assert_array_equal(feature(table, "x"), np.where(is_coded, np.nan, values))
    assert note(table, f"{code} (6 rows)", "load.not_missing")
    assert np.isnan(typed(table, "x", str(code))[0])
    overruled = load_columns({"x": cells}, not_missing=[code])
    np.testing.assert_array_equal(feature(overruled, "x"), cells)


def test_rows_whose_target_is_a_code_for_missing_are_set_aside(load_columns, rng):
    labels = rng.uniform(1, 10, N_ROWS).round(2)
    labels[[4, 20, 41]] = -999
    table = load_columns({"y": labels})
    np.testing.assert_array_equal(table.labels.values, labels[labels > 0])
    np.testing.assert_array_equal(table.positions, np.flatnonzero(labels > 0))
    assert note(table, "In y", "-999 (3 rows)", "load.not_missing")
    overruled = load_columns({"y": labels}, not_missing=[-999])
    np.testing.assert_array_equal(overruled.labels.values, labels)


@pytest.mark.parametrize("usual", [range(-9, 30), [-1, 0, 1, 2, 3, 4], range(80, 100)])
def test_the_end_of_a_scale_is_no_code_for_missing(load_columns, rng, usual):
    values = rng.permutation(np.resize(usual, 2 * N_ROWS))
    np.testing.assert_array_equal(feature(load_columns({"x": values}), "x"), values)


def test_na_in_much_of_a_category_is_a_value_though_the_numbers_use_it_too(load_columns, rng):
    cellars = rng.choice(["good", "fair", "NA"], N_ROWS)
    frontages = ["NA" if row % 9 == 0 else rng.integers(5, 40) for row in range(N_ROWS)]
    table = load_columns({"cellar": cellars, "frontage": frontages})
    assert feature(table, "cellar") == list(cellars)
    assert np.isnan(feature(table, "frontage")).tolist() == [cell == "NA" for cell in frontages]
    assert note(table, "In cellar", "'NA'", "load.missing")


def test_a_few_labels_of_na_are_no_class(load_columns):
    table = load_columns({"y": ["NA" if row % 12 == 0 else "FM"[row % 2] for row in range(N_ROWS)]})
    assert (table.labels.names, len(table.values)) == (("F", "M"), N_ROWS - 5)


def test_a_percentage_is_refused_where_training_had_bare_numbers(load_columns, rng):
    table = load_columns({"rate": rng.uniform(0.1, 9, N_ROWS).round(1)})
    with pytest.raises(InputError, match=r"'3%' could mean 0\.03 or 3"):
        typed(table, "rate", "3%")


@pytest.mark.parametrize(("most", "meaning"), [(1, 0.03), (100, 3)])
def test_a_percentage_is_read_where_the_training_range_settles_it(load_columns, rng, most, meaning):
    table = load_columns({"rate": rng.uniform(0, most, N_ROWS).round(2)})
    assert typed(table, "rate", "3%") == [pytest.approx(meaning)]


def test_marks_out_of_twenty_are_numbers(load_columns, rng):
    marks = np.r_[1:21, rng.normal(11, 3.5, 180).round().clip(1, 20)].astype(int)
    table = load_columns({"y": marks})
    assert table.labels.task == "numbers"
    np.testing.assert_array_equal(table.labels.values, marks)


def test_names_that_differ_only_in_case_are_one_category(load_columns):
    names = ["WorkBook 1"] * 25 + ["Workbook 1"] * 5 + ["WorkBook 2"] * 30
    table = load_columns({"model": names})
    assert feature(table, "model") == ["WorkBook 1"] * 30 + ["WorkBook 2"] * 30


def test_a_missing_code_blanks_only_its_own_spelling(load_columns, rng):
    codes = rng.choice(["250.10", "250.1", "E8", "V27", "401.9"], N_ROWS)
    table = load_columns({"code": codes}, missing={"code": ["250.10"]})
    assert feature(table, "code") == [None if code == "250.10" else code for code in codes]


def test_a_date_gives_the_parts_that_pandas_finds(load_columns, rng):
    minutes = pd.to_timedelta(rng.integers(0, 900 * 24 * 60, N_ROWS), "min")
    moments = pd.Timestamp("2021-01-01") + minutes
    table = load_columns({"when": moments})
    seconds = (moments - pd.Timestamp(0)).total_seconds()
    np.testing.assert_array_equal(feature(table, "when"), seconds)
    assert feature(table, "when (weekday)") == list(moments.day_name())
    hours = moments.hour + moments.minute / 60
    np.testing.assert_allclose(feature(table, "when (time of day)"), hours)
    weeks = (moments.day_of_year - 1) // 7 + 1
    np.testing.assert_array_equal(feature(table, "when (week of the year)"), weeks)


@pytest.mark.parametrize("date_format", ["%d/%m/%Y", "%m/%d/%Y"])
def test_a_stated_format_settles_dates_that_read_two_ways(load_columns, rng, date_format):
    cells = [f"{a:02}/{b:02}/2023" for a, b in rng.integers(1, 13, (N_ROWS, 2))]
    with pytest.raises(InputError, match=r"load\.date_format"):
        load_columns({"sold": cells})
    table = load_columns({"sold": cells}, date_format=date_format)
    seconds = (pd.to_datetime(cells, format=date_format) - pd.Timestamp(0)).total_seconds()
    np.testing.assert_array_equal(feature(table, "sold"), seconds)
    assert typed(table, "sold", cells[0])[0] == seconds[0]


def test_a_new_date_in_another_format_is_refused_with_the_format_to_use(load_columns):
    table = load_columns({"sold": pd.date_range("2023-01-01", periods=N_ROWS).strftime("%d/%m/%Y")})
    with pytest.raises(InputError, match=r"'March 4, 2023' is not a date in .*%d/%m/%Y"):
        typed(table, "sold", "March 4, 2023")


@pytest.mark.parametrize(("year", "unit"), [(2199, "ns"), (9999, "us")])
def test_a_far_date_in_parquet_is_read(tmp_path, rng, year, unit):
    days = [*pd.date_range("2019-01-01", periods=N_ROWS).to_pydatetime(), datetime(year, 12, 31)]
    frame = pd.DataFrame({"until": np.array(days, f"datetime64[{unit}]")})
    frame["y"] = rng.normal(size=len(frame))
    frame.to_parquet(tmp_path / "far.parquet")
    table = load_table(LoadParams(path=str(tmp_path / "far.parquet"), target="y"))
    seconds = [(day - datetime(1970, 1, 1)).total_seconds() for day in days]
    np.testing.assert_array_equal(feature(table, "until"), seconds)


def test_a_backslash_in_arff_escapes_a_quote_or_itself(saved):
    header = "@relation r\n@attribute 'mother\\'s job' string\n@attribute n numeric\n@data\n"
    rows = "'C:\\\\data',1\n'it\\'s',2\n'C:\\data',3\n"
    frame = read_table(saved(header + rows, "table.arff"))
    assert frame.n.tolist() == [1, 2, 3]
    assert frame["mother's job"].tolist()[:2] == ["C:\\data", "it's"]


def test_free_text_is_a_feature_and_the_note_says_how_to_drop_it(load_columns, rng):
    makes = rng.choice(["Audi", "Fiat", "Skoda"], N_ROWS)
    table = load_columns({"car": [f"{make} model {row} estate" for row, make in enumerate(makes)]})
    assert feature(table, "car (first word)") == [make.lower() for make in makes]
    assert "car (words)" in [each.name for each in table.features]
    assert note(table, "Read car as text", "load.drop")


def test_one_word_among_numbered_classes_is_an_error_but_a_common_one_is_a_class(load):
    rows = "x,y\n" + "".join(f"{n / 7},{n % 2}\n" for n in range(30))
    with pytest.raises(InputError, match="row 32, column y: 'oops'"):
        load(rows + "0.5,oops\n", target="y")
    assert len(load(rows + "0.5,many\n" * 4, target="y").labels.names) == 3


def test_a_column_named_date_that_no_format_reads_is_refused(load):
    cells = [f"{13 + n}.03.2021" if n % 2 else f"{13 + n}/04/21" for n in range(16)]
    rows = "".join(f"{cell},{n / 7},{n % 2}\n" for n, cell in enumerate(cells))
    with pytest.raises(InputError, match=r"load\.date_format"):
        load("date,x,y\n" + rows, target="y")
