"""ARFF is read as Weka reads it."""

import pytest

from nearkin import InputError
from nearkin.files.read import read_sheet

HEADER = "@relation r\n@attribute a numeric\n@attribute y { n, 'p % q' } % {why}\n@data % rows\n"


@pytest.mark.parametrize(
    "rows",
    [
        "1\tn\n2\t'p % q'\n",
        "1  n\n2 , 'p % q'\n",
        "1,n % it's so\n  % none\n2,'p % q'\t%\n",
        "{0 1} % sparse\n{0 2, 1 'p % q'}\n",
    ],
)
def test_spacing_parts_values_and_comments_are_skipped(saved, rows):
    cells = read_sheet(saved(HEADER + rows)).cells
    assert cells.to_pydict() == {"a": ["1", "2"], "y": ["n", "p % q"]}


@pytest.mark.parametrize("row", ["1,n,{2}", "1 n {0.5} % half", "{0 1}, {2}"])
def test_instance_weights_are_refused_by_name(saved, row):
    with pytest.raises(InputError, match="row 5 ends with an instance weight"):
        read_sheet(saved(HEADER + row))


def test_a_message_shows_a_percent_sign_once(saved):
    with pytest.raises(InputError, match=r"'5%[^%]"):
        read_sheet(saved(HEADER + "1,'5%"))


def test_declared_levels_are_never_slips(load):
    header = "@relation r\n@attribute a {No,no}\n@attribute y {Low,low,'1','1.0'}\n@data\n"
    table = load(header + "No,Low\nNo,low\nno,Low\nNo,1\nNo,1.0\n")
    assert table.features[0].categories == ("No", "no")
    assert set(table.labels.names) == {"Low", "low", "1", "1.0"}


def one_column(saved, attribute, rows):
    text = f"@relation r\n@attribute {attribute}\n@data\n" + "\n".join(rows)
    return read_sheet(saved(text))


@pytest.mark.parametrize(
    ("written", "name"),
    [(r"'mother\'s job'", "mother's job"), (r"'fat \%'", "fat %"), (r'"a \"b\""', 'a "b"')],
)
def test_an_escape_in_a_name_leaves_the_type_alone(saved, written, name):
    sheet = one_column(saved, written + " {1,2}", ["1", "2"])
    assert sheet.cells.column_names == [name]
    assert sheet.categorical == {name}


@pytest.mark.parametrize("is_nominal", [True, False])
@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r"'C:\data'", "C:data"),
        (r"'C:\\data\\'", "C:\\data\\"),
        (r"'C:\users\98'", "C:users98"),
        (r"'it\'s\t\1011'", "it's\tA1"),
        (r'"it\'s \"so\"\n2"', 'it\'s "so"\n2'),
    ],
)
def test_a_backslash_escapes_as_in_java(saved, written, value, is_nominal):
    kind = f"{{{written}, b}}" if is_nominal else "string"
    sheet = one_column(saved, f"a {kind}", [written, f"{{0 {written}}}"])
    assert sheet.cells["a"].to_pylist() == [value, value]


def test_spare_commas_at_the_end_of_a_row_are_skipped(saved):
    cells = read_sheet(saved(HEADER + "1,n,\n'2,5',n, ,\n{0 3},\n4,\n")).cells
    assert cells.to_pydict() == {"a": ["1", "2,5", "3", "4"], "y": ["n", "n", "n", None]}


def test_a_spare_value_is_still_refused(saved):
    with pytest.raises(InputError, match="row 5 is not valid ARFF"):
        read_sheet(saved(HEADER + "1,n,2,\n"))


@pytest.mark.parametrize(
    ("pattern", "cell", "iso"),
    [
        ("'MM.dd.yyyy'", "01.02.2015", "2015-01-02"),
        ("dd.MM.yy", "01.02.15", "2015-02-01"),
        ("yyyyMM", "201511", "2015-11-01"),
        ("'EEE, d MMM yyyy h:mm a'", "Mon, 2 Feb 2015 1:05 PM", "2015-02-02T13:05:00"),
        ("\"yyyy-MM-dd'T'HH:mmZ\"", "2015-02-01T10:30+0100", "2015-02-01T10:30:00+01:00"),
        (r"'yyyy \'day\' D'", "2015 day 32", "2015-02-01"),
        ("HHmm", "0930", "09:30:00"),
        ("", "2015-02-01T10:30:00", "2015-02-01T10:30:00"),
    ],
)
def test_a_declared_date_format_is_obeyed(saved, pattern, cell, iso):
    sheet = one_column(saved, f"sold DATE {pattern}", [f"'{cell}'", "?"])
    assert sheet.cells["sold"].to_pylist() == [iso, None]


def test_a_date_that_does_not_fit_its_format_is_refused_by_row(saved):
    with pytest.raises(InputError, match=r"row 5, column sold: '13/01/2015' .* 'MM/dd/yyyy'"):
        one_column(saved, "sold date MM/dd/yyyy", ["12/01/2015", "13/01/2015"])


def test_a_date_format_that_is_not_supported_is_named(saved):
    sheet = one_column(saved, "sold date yyyy-ww", ["2015-07"])
    assert sheet.cells["sold"].to_pylist() == ["2015-07"]
    assert "'yyyy-ww' is not supported" in sheet.notes[0]
