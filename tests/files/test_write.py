import csv

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nearkin.base.errors import InputError
from nearkin.columns.fill import with_cells_filled
from nearkin.columns.load import load_table
from nearkin.columns.read_table import read_table
from nearkin.data.feature import Feature
from nearkin.files.read import read_sheet
from nearkin.files.write import with_columns, write_columns, write_sheets
from nearkin.params.load import LoadParams

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =cmd|'/c calc'!A0", "\t=1"]
HARMLESS = ["-1.5", "-1,5", "+3", "-1e-05", "-", "a=b", "<=50K"]


def test_cells_are_quoted_only_where_they_must_be(capfd):
    batch = pa.table({"a b": ["007", "x,y", 'say "hi"', "two\nlines"], "p": [0.5, 1, None, -2]})
    write_sheets([batch.slice(0, 1), batch.slice(1)], None)
    assert capfd.readouterr().out == 'a b,p\n007,0.5\n"x,y",1\n"say ""hi""",\n"two\nlines",-2\n'


def test_rows_and_results_keep_formulas_as_text_and_numbers_as_numbers(tmp_path):
    cells = FORMULAS + HARMLESS
    write_sheets([pa.table({"=name": cells})], tmp_path / "large.csv")
    write_columns({"=name": np.array(cells, object)}, tmp_path / "small.csv")
    for name in ("large.csv", "small.csv"):
        with (tmp_path / name).open(newline="") as file:
            written = [cell for [cell] in csv.reader(file)]
        assert written == ["'" + cell for cell in ["=name", *FORMULAS]] + HARMLESS


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.PARQUET"])
def test_our_own_output_reads_back_with_the_same_labels(tmp_path, name):
    labels = ["=1+1", "-ve", "+ve", "007", "a,b", "-1"]
    write_sheets([pa.table({"x": [1.5, 2, 3, 4, 5, 6], "@y": labels})], tmp_path / name)
    table = load_table(LoadParams(path=str(tmp_path / name), target="@y"))
    assert [table.labels.names[label] for label in table.labels.values] == labels


def test_output_keeps_the_decimal_comma_of_its_input(saved, tmp_path):
    sheet = read_sheet(saved("x;y\n1,5;a\n1,234;b\n1.234;a\n"))
    write_sheets([with_columns(sheet, {"p": np.array([0.5, 1.125, 1])})], tmp_path / "out.csv")
    frame = read_table(tmp_path / "out.csv")
    assert (frame.x.tolist(), frame.p.tolist()) == ([1.5, 1.234, 1234], [0.5, 1.125, 1])


def test_a_new_column_never_replaces_one_of_the_input(saved):
    sheet = read_sheet(saved("x,prediction\n1,old\n"))
    cells = with_columns(sheet, {"prediction": np.array(["new"])})
    assert cells.to_pylist() == [{"x": "1", "prediction": "old", "prediction_2": "new"}]


def test_columns_with_no_header_are_written_under_their_positions(saved, capfd):
    write_sheets([with_columns(read_sheet(saved("1.5,a\n")), {"p": np.array([1])})], None)
    assert capfd.readouterr().out == "1,2,p\n1.5,a,1\n"


def test_filling_missing_values_changes_nothing_else(saved, tmp_path):
    sheet = read_sheet(saved("id,x,color,note\n007,1.50,?, NA \n008,NA,RED,\n"))
    features = [Feature("x"), Feature("color", "category", ("blue", "red"))]
    before, after = np.array([[1.5, np.nan], [np.nan, 1]]), np.array([[9, 0], [0.1 + 0.2, 0]])
    write_sheets(
        [with_cells_filled(sheet, features, before, after, np.isnan(before))], tmp_path / "out.csv"
    )
    assert (tmp_path / "out.csv").read_text() == (
        "id,x,color,note\n007,1.50,blue, NA \n008,0.3,RED,\n"
    )


def test_filled_parquet_columns_stay_typed(tmp_path):
    pq.write_table(pa.table({"n": [1, None], "wet": [None, True]}), tmp_path / "in.parquet")
    features = [Feature("n"), Feature("wet", "boolean", ("false", "true"))]
    before, after = np.array([[1, np.nan], [np.nan, 1]]), np.array([[1, 0], [1.4, 1]])
    filled = with_cells_filled(
        read_sheet(tmp_path / "in.parquet"), features, before, after, np.isnan(before)
    )
    assert filled.to_pydict() == {"n": [1, 1], "wet": [False, True]}


@pytest.mark.parametrize("name", ["out.csv", "out.gz", "out.parquet"])
def test_a_fault_in_a_late_batch_leaves_no_file(tmp_path, name):
    def batches():
        yield pa.table({"x": [1]})
        raise InputError("bad row")

    with pytest.raises(InputError):
        write_sheets(batches(), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_inputs_and_workbooks_are_not_written(saved, tmp_path):
    path = saved("x\n1\n")
    with pytest.raises(InputError, match="never overwritten"):
        write_sheets([], path, inputs=[path])
    with pytest.raises(InputError, match=r"Name a \.csv file"):
        write_sheets([], tmp_path / "out.xlsx")
