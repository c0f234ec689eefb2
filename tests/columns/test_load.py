import hashlib
import io
import random

import numpy as np
import pytest

from nearkin.base.errors import InputError
from nearkin.columns.load import load_table
from nearkin.params.load import LoadParams

PEOPLE = "ID,height,weight,age\n1,160,55,25\n2,165,60,27\n3,,62,28\n4,170,65,29\n5,158,54,24\n"


def names_of(table):
    return [feature.name for feature in table.features]


def test_a_table_with_no_target_keeps_its_ids_out_of_the_features(load):
    table = load(PEOPLE, target=None)
    assert names_of(table) == ["height", "weight", "age"]
    assert (table.id_column, table.ids.tolist()) == ("ID", [1, 2, 3, 4, 5])
    assert table.labels is None
    assert np.isnan(table.values[2, 0])
    assert table.values.flags.c_contiguous
    assert table.sha256 == hashlib.sha256(PEOPLE.encode()).hexdigest()


@pytest.mark.parametrize("xs", [[3, 7], range(1, 31)])
def test_a_table_of_one_feature_loads(load, xs):
    table = load("x,y\n" + "".join(f"{x},{'ab'[i % 2]}\n" for i, x in enumerate(xs)))
    assert table.values[:, 0].tolist() == list(xs)


@pytest.mark.parametrize("gap", ["NA", "?", "n/a", "#DIV/0!", " ", "", "NaN", "null", "-"])
def test_missing_values_among_numbers_are_counted(load_column, gap):
    table = load_column([1.5, gap, 2, 8])
    np.testing.assert_array_equal(table.values[:, 0], [1.5, np.nan, 2, 8])
    assert "Found 1 missing value: 1 in x." in table.notes


def test_none_and_na_are_real_among_text(load):
    table = load("x,region,y\n1,NA,None\n2,EU,Mild\n5,APAC,Severe\n")
    assert table.labels.names == ("Mild", "None", "Severe")
    assert table.features[1].categories == ("APAC", "EU", "NA")


def test_na_is_a_missing_value_among_text_if_the_numbers_use_it_so(load):
    table = load("x,region,y\nNA,EU,None\n2,NA,Mild\n5,APAC,Mild\n7,EU,NA\n")
    assert table.labels.names == ("Mild", "None")
    np.testing.assert_array_equal(table.values[:, 1], [1, np.nan, 0])


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("inf", "is beyond"),
        ("-1e151", "is beyond"),
        ("1e999", "is beyond"),
    ],
)
def test_a_bad_number_is_refused_by_row_column_and_value(load_column, cell, fault):
    with pytest.raises(InputError, match=f"row 3, column x: '{cell}' {fault}"):
        load_column([1, cell, 2, 8])


def test_measurements_do_not_turn_into_categories_when_most_are_a_word(load_column):
    cells = ["not measured"] * 20 + [1.5, 2, 3, 4, 5, 6, 7]
    assert load_column(cells).features[0].is_number
    assert load_column(cells, missing=["Not measured"]).features[0].is_number


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1,5|1.234|1.234,5|1 234", [1.5, 1234, 1234.5, 1234]),
        ("1.5|1,234|1.234|1,234,567", [1.5, 1234, 1.234, 1234567]),
        ("0,125|1,234|+2|1,5E2", [0.125, 1.234, 2, 150]),
        ("$1,200.50|12%|−3|５", [1200.5, 0.12, -3, 5]),
        ("(128)|($1,200.50)|7.5-|(3%)", [-128, -1200.5, -7.5, -0.03]),
    ],
)
def test_numbers_are_read_with_the_files_decimal_mark(load, cells, values):
    rows = [f"{cell};{'ab'[i % 2]}" for i, cell in enumerate(cells.split("|"))]
    assert load("\n".join(["x;y", *rows])).values[:, 0].tolist() == values


@pytest.mark.parametrize("text", ["x;y\n1.234;a\n5;b", "x;y\n1,234;a\n5;b", 'x,y\n"1,234",a\n5,b'])
def test_a_number_that_reads_two_ways_is_refused(load, text):
    with pytest.raises(InputError, match=r"row 2, column x: .* could mean 1\.234 or 1234"):
        load(text)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("PatientId", [903, 17, 455, 12], "identifier"),
        ("", [903, 17, 455, 12], "index"),
        ("n", range(12), "row counter"),
        ("n", random.Random(0).sample(range(1, 13), 12), "row counter"),
        ("x", [f"00{i}" for i in range(8)], "identifier"),
        ("x", [f"note {i % 25}" for i in range(30)], "neither a number nor a category"),
        ("x", ["2024-01-02", "2024-04-03", "2024-01-02T10:00"], "neither a number nor a category"),
        ("x", ["", "NA", "", ""], "empty"),
        ("x", [7, 7.0, 7, 7], "the same in every row"),
    ],
)
def test_columns_that_would_mislead_are_left_out_with_the_reason(load_column, name, cells, reason):
    table = load_column(cells, name)
    assert names_of(table) == ["size"]
    assert table.columns[0].role == "left out"
    assert any(reason in note for note in table.notes)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("age", range(20, 50)),
        ("income", [i * i * 1000 for i in range(50)]),
        ("LIPID", [903, 17, 455, 12]),
        ("body mass index", [31, 17, 25, 22]),
        ("x", [i / 10 for i in range(50)]),
    ],
)
def test_a_distinct_or_sorted_measurement_is_no_identifier(load_column, name, cells):
    assert names_of(load_column(cells, name)) == [name, "size"]


def test_a_category_with_thousands_of_repeating_values_is_kept(load_column):
    table = load_column([f"town {i % 3000}" for i in np.random.default_rng(0).permutation(6000)])
    assert len(table.features[0].categories) == 3000


def test_booleans_are_false_then_true(load_column):
    table = load_column(["Yes", "no", "", "Yes"])
    assert (table.features[0].kind, table.features[0].categories) == ("boolean", ("no", "Yes"))
    np.testing.assert_array_equal(table.values[:, 0], [1, 0, np.nan, 1])


def test_settings_overrule_the_defaults(load):
    text = "Id,zone,sugar,kids,junk,y\n1,10,0,0,1,a\n2,9,5.5,2,oops,b\n3,10,0.0,1,3,a\n4,9,7,0,4,b"
    table = load(text, keep="ID", categorical="Zone", missing={"SUGAR": [0]}, drop="junk")
    assert table.features[1].categories == ("9", "10")
    np.testing.assert_array_equal(
        table.values, [[1, 1, np.nan, 0], [2, 0, 5.5, 2], [3, 1, np.nan, 1], [4, 0, 7, 0]]
    )
    assert [column.role for column in table.columns][-2:] == ["left out", "target"]


@pytest.mark.parametrize("setting", ["target", "keep", "drop", "categorical", "group"])
def test_a_mistyped_column_gets_a_suggestion(load, setting):
    with pytest.raises(InputError, match="Did you mean height"):
        load("height,y\n1,a\n2,b\n", **{setting: "hieght"})


def test_dropping_an_id_that_is_not_there_is_only_a_note(load):
    assert "no such column" in load("x,y\n1,a\n2,b\n", drop="Id").notes[0]


def test_labels_keep_their_commonest_spelling_in_any_row_order(load):
    rows = ["1,Red wine", "5,red  wine ", "2,Red wine", "9,007", "4,7", "7,Beer", "8,beer"]
    for order in (rows, rows[::-1]):
        table = load("\n".join(["x,y", *order]))
        assert table.labels.names == ("007", "7", "Beer", "Red wine")
        assert "'beer' as 'Beer'" in table.notes[0]


def test_classes_that_are_numbers_sort_by_value(load):
    table = load("x,y\n1,10\n2,9\n3,-1\n4,9.0\n5,9\n")
    assert (table.labels.names, table.labels.values.tolist()) == (
        ("-1", "9", "10"),
        [2, 1, 0, 1, 1],
    )


def test_rows_with_no_label_are_set_aside_and_counted(load):
    table = load("x,y\ncm,\n4,a\n6,?\n9,b\n")
    assert (table.positions.tolist(), table.ids.tolist()) == ([1, 3], [2, 4])
    assert table.values.tolist() == [[4], [9]]
    assert table.notes == ("Set aside 2 rows with no label, from row 2.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,ant\n2,Ant\n", "only one class"),
        ("x,y\n1,\n2,\n", "no labels"),
        ("x,y\n1,ask\n" + "".join(f"{i % 3},{i}.5\n" for i in range(9)), "row 2, column y: 'ask'"),
        ("x,y\n1,a\n1,b\n", "no column to use as a feature. Left out x"),
        ("x,y\n1,a\n2,b\n3,Total\n", "row 4, column y: 'Total' marks a totals row"),
        ("x,y\ncm,kind\n1,a\n2,b\n", "row 2, column x: 'cm' is not a number"),
        ("1,a\n2,b\n", "no header, so its columns are called 1 to 2"),
    ],
)
def test_a_table_that_cannot_be_learned_from_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_thousand_numbered_classes_are_not_continuous(load):
    table = load("x,y\n" + "".join(f"{i}.5,{i % 1000}\n" for i in range(3000)))
    assert len(table.labels.names) == 1000


def test_a_group_column_is_no_feature_and_its_missing_values_stand_alone(load):
    table = load("x,farm,y\n1,oak,a\n2,yew,b\n3,Oak,a\n4,,b\n5,,a\n", group="Farm")
    assert (names_of(table), table.group.codes.tolist()) == (["x"], [0, 1, 0, 2, 3])
    assert load("x,y\n1,a\n2,b\n", group="duplicates").group.codes.tolist() == [0, 1]


def test_ids_come_back_as_written_and_need_no_pickle(load_column):
    table = load_column(["007", "Zoë", "9"], "id", drop="id")
    assert table.ids.tolist() == ["007", "Zoë", "9"]
    np.save(io.BytesIO(), table.ids, allow_pickle=False)
    assert load_column(["a" * 100_000, "b", "c"], "id").ids.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "target", "shape", "left_out"),
    [
        ("titanic_train.csv", "Survived", (891, 7), ["PassengerId", "Name", "Ticket", "Cabin"]),
        ("breast_cancer_kaggle_data.csv", "diagnosis", (569, 30), ["id"]),
        ("ecoli.data", "last", (336, 7), ["1"]),
        ("adult.data", "last", (32561, 14), []),
        ("letter-recognition.data", "first", (20000, 16), []),
        ("winequality-red.csv", "quality", (1599, 11), []),
        ("optdigits.tra", "Class", (3823, 62), ["Block 1", "Block 40"]),
        ("pima_diabetes.csv", "Outcome", (768, 8), []),
        ("Satellite.csv", "classes", (6435, 36), []),
        ("Shuttle.csv", "Class", (58000, 9), []),
        ("spam.csv", "type", (4601, 57), []),
    ],
)
def test_public_tables_need_only_a_path_and_a_target(public_data, name, target, shape, left_out):
    table = load_table(LoadParams(path=str(public_data / name), target=target), learns=False)
    assert table.values.shape == shape
    assert [column.name for column in table.columns if column.role == "left out"] == left_out


def test_numbers_at_both_ends_of_the_range_of_floats_are_refused_without_overflow(load_column):
    with pytest.raises(InputError, match="row 2, column x: '1e308' is beyond"):
        load_column(["1e308", "-1e308", 3])


def test_infinity_can_be_named_as_a_missing_value(load_column):
    table = load_column([1.5, "inf", 2, 8], missing="Inf")
    np.testing.assert_array_equal(table.values[:, 0], [1.5, np.nan, 2, 8])


def test_ten_thousand_columns_load(load):
    header = "".join(f"x{j}," for j in range(10_000))
    table = load(f"{header}y\n{'0.5,' * 10_000}a\n{'1.5,' * 10_000}b\n")
    assert table.values.shape == (2, 10_000)


def test_leading_zeros_make_categories_but_not_in_silence(load_column):
    table = load_column(["05", "12", "05", "30"])
    assert table.features[0].categories == ("05", "12", "30")
    assert "leading zeros" in table.notes[0]
    assert load_column(["05", "12", "05", "30"], keep="x").values[:, 0].tolist() == [5, 12, 5, 30]
