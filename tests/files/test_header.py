"""A header is found though a name is also a value, and a doubt names the setting."""

import pytest

from nearkin import InputError
from nearkin.files.read import read_sheet


@pytest.mark.parametrize(
    ("text", "is_in_doubt"),
    [
        ("age,smoker,y\n20,n,y\n27,y,n\n34,y,y\n", False),
        ("price,color,type\n20,color,a\n27,bw,b\n34,bw,b\n", False),
        ("x,y\n20,y\n27,n\n34,y\n", True),
    ],
)
def test_a_word_above_numbers_outweighs_a_name_that_is_also_a_value(saved, text, is_in_doubt):
    sheet = read_sheet(saved(text))
    assert sheet.cells.column_names == text.split()[0].split(",")
    assert any("load.header" in note for note in sheet.notes) == is_in_doubt


def test_a_word_that_recurs_among_numbers_starts_no_header(saved):
    assert not read_sheet(saved("unknown,a\nunknown,b\n1,a\n2,b\n3,a\n")).has_header


def test_an_error_in_a_first_row_that_may_be_the_header_names_the_setting(load):
    text = "age,2020,y\n" + "".join(f"{i * 7 % 11}.5,{i % 4},{'yn'[i % 2]}\n" for i in range(30))
    with pytest.raises(InputError, match=r"'age' is not a number.*set load\.header"):
        load(text, target="last")


@pytest.mark.parametrize("classes", [("ELM", "OAK"), ("1", "2")])
def test_a_header_may_skip_a_first_column_of_labels(load, classes):
    rows = "".join(f"{classes[i // 4]},{i}.5,{i * 3 % 7}.25\n" for i in range(8))
    table = load("WIDTH,HEIGHT\n" + rows, target="first")
    assert table.labels.names == classes
    assert [feature.name for feature in table.features] == ["WIDTH", "HEIGHT"]
    assert table.values[1].tolist() == [1.5, 3.25]
    assert "one cell short" in table.notes[0]


def test_decimal_commas_between_commas_are_no_column_of_labels(load):
    with pytest.raises(InputError, match="row 2 has 3 cells"):
        load("x,y\n1,5,a\n1,7,b\n2,5,a\n2,1,b\n")
