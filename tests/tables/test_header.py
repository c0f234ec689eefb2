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
