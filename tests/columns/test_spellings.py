"""Distinct values stay distinct, and a word is a gap only where the file shows that it is."""

import numpy as np
import pytest

from nearkin import read_table
from nearkin.base.errors import InputError
from nearkin.columns.kinds import typed_values
from nearkin.data.feature import UNSEEN


def labelled(labels, x="1.5"):
    return f"x,y\n{x},{labels[0]}\n" + "".join(f"{i}.25,{y}\n" for i, y in enumerate(labels))


@pytest.mark.parametrize(
    "codes",
    [
        ["AA", "Aa", "aa"],
        ["A", "B", "a", "b"],
        ["AABB", "AaBb", "aabb"],
        ["AAA", "Aaa", "Baa"],
        ["MW", "kW", "mW"],
        ["250.1", "250.10", "401.9"],
        ["250", "250.0", "250.00", "401.9"],
        ["'-1'", "'1'"],
    ],
)
def test_codes_stay_as_written(load, codes):
    table = load(labelled(codes * 3))
    assert [table.labels.names[label] for label in table.labels.values[1:]] == codes * 3


@pytest.mark.parametrize(
    ("usual", "slip", "other"),
    [
        ("Yes", "yes", "No"),
        ("No", "NO", "Yes"),
        ("M", "m", "F"),
        ("Iris-setosa", "IRIS-SETOSA", "b"),
        ("a", "a.", "b"),
        (">50K", ">50K.", "<=50K"),
        ("1", "1.0", "2"),
        ("1", "1.0", "other"),
    ],
)
def test_a_slip_merges_unless_told_otherwise(load, usual, slip, other):
    text = labelled([usual, usual, slip, other])
    assert set(load(text).labels.names) == {usual, other}
    assert "load.merge" in load(text).notes[0]
    assert set(load(text, merge="none").labels.names) == {usual, slip, other}


def test_codes_can_be_merged_and_the_note_says_how(load):
    text = labelled(["AA", "AA", "aa", "b"])
    assert "set load.merge to case" in load(text).notes[0]
    assert load(text, merge="case").labels.names == ("AA", "b")


def test_a_new_code_is_not_taken_for_one_that_differs_in_case(load_column):
    feature = load_column(["AA", "Aa", "unknown"] * 2).features[0]
    found = [typed_values(text, [feature])[0] for text in ["Aa", "AA.", "aa", "Unknown"]]
    assert found == [1, 0, UNSEEN, 2]


@pytest.mark.parametrize("word", ["NA", "None", "-"])
def test_one_missing_number_does_not_take_a_class_away(load, word):
    table = load(labelled(["EU", word, "AS"] * 10, x=word))
    assert (len(table.labels.values), set(table.labels.names)) == (31, {"EU", word, "AS"})
    assert any("load.missing" in note for note in table.notes)


def test_a_rare_word_is_a_missing_value_as_among_the_numbers_unless_told_otherwise(load):
    text = labelled(["EU", "AS"] * 10 + ["NA"] * 2, x="NA")
    assert load(text).labels.names == ("AS", "EU")
    assert "load.not_missing" in load(text).notes[0]
    assert load(text, not_missing={"y": ["NA"]}).labels.names == ("AS", "EU", "NA")
    assert load(text, not_missing=["NA"]).labels.names == ("AS", "EU", "NA")


def test_bands_that_end_in_a_dash_are_no_losses(load_column):
    assert load_column(["50-", "55-"] * 3).features[0].kind == "category"


def test_a_question_mark_can_be_a_class(load):
    assert load(labelled(["!", "?", "?"]), not_missing="?").labels.names == ("!", "?")


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_in_a_quoted_file_only_a_bare_na_is_a_missing_value(saved, separator):
    rows = [['"x"', '"land"'], ["1.5", '"DE"'], ["2.5", "NA"], ["3.5", '"NA"'], ["NA", '"a,NA,b"']]
    path = saved("".join(separator.join(row) + "\n" for row in rows))
    frame = read_table(path)
    assert frame.land.fillna("gap").tolist() == ["DE", "gap", "NA", "a,NA,b"]
    np.testing.assert_array_equal(frame.x, [1.5, 2.5, 3.5, np.nan])
    assert read_table(path, not_missing="NA").land[1] == "NA"


def test_read_table_takes_the_settings_and_names_them_in_its_errors(saved):
    path = saved("n;share;size\n1.234;3%;NA\n2;4%;big\n")
    with pytest.raises(InputError, match="set decimal"):
        read_table(path)
    frame = read_table(path, decimal=",", percent="number", missing={"size": "NA"})
    assert frame.fillna("gap").values.tolist() == [[1234, 3, "gap"], [2, 4, "big"]]
