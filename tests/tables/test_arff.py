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
