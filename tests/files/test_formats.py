"""Files from R, Weka, spreadsheets and Arrow, and the settings that overrule guesses."""

import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from nearkin import read_table
from nearkin.base.errors import InputError
from nearkin.columns.fill import write_filled
from nearkin.columns.load import load_table, read_source, table_from_sheet
from nearkin.files import encoding as encoding_module
from nearkin.params.load import LoadParams

PLANTS = [[1.5, "oak tree"], [2.5, "yew"], [4.0, "yew"]]


def loaded(path, **settings):
    return load_table(LoadParams(path=str(path), target="y", **settings), learns=False)


def imputed(path, out):
    params = LoadParams(path=str(path), target=None)
    sheet = read_source(params)
    table = table_from_sheet(sheet, params, None, learns=False)
    write_filled(sheet, table, np.ones(len(table.features)), 2, out)
    return out


def xlsx(path, merges=(), **worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in worksheets.items():
        worksheet = book.create_sheet(name)
        for row in rows:
            worksheet.append(row)
        for cells in merges:
            worksheet.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        '"x" "y"\n"1" 1.5 "oak tree"\n"2" 2.5 "yew"\n"7" 4 "yew"\n',
        "x,y\nfirst,1.5,oak tree\nsecond,2.5,yew\nthird,4,yew\n",
        "% 5% of it\n@RELATION p\n@ATTRIBUTE x integer\n@attribute 'y' {'oak tree',yew}\n@data\n"
        "1.5,'oak tree'\n% note\n2.5,yew\n{0 4, 1 yew}\n",
        "@relation p\n@attribute x real [1.0, 7.0]\n@attribute y{'oak tree', yew}\n@inputs x\n"
        "@outputs y\n@data\n1.5, 'oak tree'\n2.5, yew\n4, yew\n",
    ],
    ids=["write.table", "unquoted write.table", "ARFF", "KEEL"],
)
def test_the_files_of_other_tools_are_read(load, content):
    table = load(content)
    assert [
        [*x, table.labels.names[y]] for x, y in zip(table.values, table.labels.values, strict=True)
    ] == PLANTS


def test_arff_declares_its_categories_and_missing_values(load):
    table = load("@relation p\n@attribute x {1,2}\n@attribute y {NA,b}\n@data\n1,NA\n2,b\n?,b\n")
    assert (table.features[0].categories, table.labels.names) == (("1", "2"), ("NA", "b"))
    assert np.isnan(table.values[2, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x\ty\ncontinuous\tdiscrete\n\tclass\n1.5\ta\n2.5\tb\n", "Orange"),
        ("@relation p\n@attribute y {a}\n@data\na\n5%\n", "row 5 is not valid ARFF"),
        ("@relation p\n@attribute y {a}\n@data\na,5%\n", "row 4 is not valid ARFF"),
        ("@relation p\n@data\n", "not valid ARFF"),
        ("x,y\n1.5,2,a\n2.5,3,b\n3.5,1,a\n", "row 2 has 3 cells"),
    ],
)
def test_a_file_that_is_not_read_gets_its_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("cell", ["charset=windows-1252", '<meta charset="windows-1252">'])
def test_a_cell_cannot_name_the_encoding(saved, cell):
    assert read_table(saved(f"x,y\n{cell},Käse\n")).y[0] == "Käse"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("size", range(1000, 1008))
def test_the_sample_may_end_inside_a_character(saved, monkeypatch, encoding, size):
    monkeypatch.setattr(encoding_module, "SAMPLE_SIZE", size)
    assert set(read_table(saved(("x,y\n" + "1,한글あ😀\n" * 300).encode(encoding))).y) == {
        "한글あ😀"
    }


def test_plain_text_is_utf_8_even_if_its_first_accent_comes_late(saved, monkeypatch):
    monkeypatch.setattr(encoding_module, "SAMPLE_SIZE", 100)
    assert read_table(saved("x,y\n" + "0.5,Mild\n" * 50 + "1.5,é\n")).y[50] == "é"


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("1,2\n3,4\n", {"header": True}, {"1": [3], "2": [4]}),
        ("a,b\nc,d\n", {"header": False}, {"1": ["a", "c"], "2": ["b", "d"]}),
        ("p,q\nx,y\n1,2\n", {"skip": 1}, {"x": [1], "y": [2]}),
        ("x:y\n1:a,b\n", {"separator": ":"}, {"x": [1], "y": ["a,b"]}),
        ("x\ty\n1.500\t2\n", {"decimal": "comma"}, {"x": [1500], "y": [2]}),
        ("x,y\n1,Москва\n".encode("cp1251"), {"encoding": "cp1251"}, {"x": [1], "y": ["Москва"]}),
    ],
)
def test_each_guess_about_a_file_can_be_overruled(saved, content, settings, expected):
    assert read_table(saved(content), **settings).to_dict("list") == expected


@pytest.mark.parametrize(
    "content",
    [
        "400,500,600\n0.9,0.1,0.2\n,1.1,0.1\n1.0,0.2,0.3\n",
        "2019,2020,2021,y\n3105,1200,5300,a\n900,2500,1700,b\n150,4100,30,a\n4000,10,2900,b\n",
        "name,2019,2020\nann,1.5,2.5\nbob,2.5,1.5\ncy,3.5,1.0\n",
    ],
)
def test_a_header_of_numbers_is_no_row(saved, content):
    assert list(read_table(saved(content))) == content.split("\n")[0].split(",")


def test_merged_cells_share_their_value_in_each_kind_of_workbook(tmp_path):
    rows = [["Survey"], ["y", "x"], ["a", 1.5], [None, 2.5], ["b", 4.5]]
    xlsx(tmp_path / "t.xlsx", ["A1:B1", "A3:A4"], Data=rows)

    book = xlwt.Workbook()
    worksheet = book.add_sheet("Data")
    worksheet.write_merge(1, 2, 0, 0, "a")
    for i, j, value in [
        (0, 0, "y"),
        (0, 1, "x"),
        (1, 1, 1.5),
        (2, 1, 2.5),
        (3, 0, "b"),
        (3, 1, 4.5),
    ]:
        worksheet.write(i, j, value)
    book.save(str(tmp_path / "t.xls"))

    def cell(value, span=1):
        if value is None:
            return "<table:covered-table-cell/>"
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return (
            f'<table:table-cell table:number-rows-spanned="{span}" office:value-type={kind}>'
            f"<text:p>{value}</text:p></table:table-cell>"
        )

    body = "".join(
        f"<table:table-row>{cell(y, 1 + (y == 'a'))}{cell(x)}</table:table-row>"
        for y, x in rows[1:]
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    for name in ("t.xlsx", "t.xls", "t.ods"):
        assert read_table(tmp_path / name).to_dict("list") == {"y": [*"aab"], "x": [1.5, 2.5, 4.5]}


def test_the_worksheet_with_the_data_is_read_unless_another_is_named(tmp_path):
    summary = [["y", "count"], ["yew", 2]]
    path = xlsx(tmp_path / "t.xlsx", Summary=summary, Data=[["x", "y"], *PLANTS])
    assert loaded(path).notes == (
        "Read the worksheet Data, not Summary. For another, set load.sheet.",
    )
    assert list(read_table(path, sheet="summary")) == list(read_table(path, sheet=1)) == summary[0]
    with pytest.raises(InputError, match="Did you mean Data"):
        loaded(path, sheet="Dta")
    with pytest.raises(InputError, match=r"no such column.*worksheet Data"):
        loaded(path, drop="count")


@pytest.mark.parametrize("cells", [["1.234", "2,5"], ["1,234", "2.5"], ["1 234", "2,50 €"]])
def test_a_workbooks_text_cells_have_a_decimal_mark_of_their_own(tmp_path, cells):
    path = xlsx(tmp_path / "t.xlsx", Data=[["x"], [1.234], *([cell] for cell in cells)])
    assert read_table(path).x.tolist() == [1.234, 1234, 2.5]


def test_a_time_too_large_to_be_one_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1e12])
    book.active["A1"].number_format = "[h]:mm:ss"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="formatted as a time"):
        read_table(tmp_path / "t.xlsx")


def test_parquet_names_its_index_and_its_units(tmp_path):
    frame = pd.DataFrame({"y": [*"abab"]}, index=pd.Index([5, 9, 5, 2], name="k"))
    frame["month"] = pd.period_range("2020-01", periods=4, freq="M")
    for unit in ("s", "ms", "ns"):
        frame[unit] = pd.to_timedelta([60, 1, 5, 7], "s").as_unit(unit)
    frame.to_parquet(tmp_path / "t")
    assert loaded(tmp_path / "t").values.tolist() == [[n] * 3 for n in (60, 1, 5, 7)]
    pd.testing.assert_frame_equal(
        pd.read_parquet(imputed(tmp_path / "t", tmp_path / "o.parquet")), frame
    )


def test_a_row_with_no_label_can_be_set_aside_from_any_type(tmp_path):
    views = pa.array([*"uvuv"], pa.string_view())
    pq.write_table(pa.table({"s": views, "y": ["a", None, "b", "a"]}), tmp_path / "t")
    assert loaded(tmp_path / "t").values.tolist() == [[0], [0], [1]]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([2**63 - 1, 2**63 - 2, 2**63 - 4, None]),
        pa.array([3, 1, 3, None], pa.int8()),
        pa.array([Decimal("1.25"), Decimal("2.50"), Decimal("9.99"), None]),
        pa.array([timedelta(seconds=n) for n in (1, 2, 60)] + [None], pa.duration("ms")),
        pa.array([0.1, 0.2, 0.7, None], pa.float32()),
        pa.array(["u", "v", "u", None], pa.string_view()),
        pa.array(["u", "v", "u", None], pa.large_string()),
        pa.array([b"\xc8", b"\xc9", b"\xc8", None]),
        pa.array([[1], [2], [1], None]),
        pa.array(pd.Categorical(["hi", "lo", "hi", None], ["lo", "mid", "hi"], ordered=True)),
    ],
    ids=lambda cells: str(cells.type),
)
def test_filling_a_parquet_column_keeps_its_type_and_its_values(tmp_path, cells):
    pq.write_table(pa.table({"v": cells, "x": [1.5, 2.5, 9.5, 2.0]}), tmp_path / "t")
    before = pq.read_table(tmp_path / "t")
    after = pq.read_table(imputed(tmp_path / "t", tmp_path / "out.parquet"))
    assert after.schema == before.schema
    assert after.to_pylist()[:3] == before.to_pylist()[:3]
    assert after["v"].null_count == 0


@pytest.mark.parametrize(
    "times", [pa.array([datetime(9999, 12, 31)] * 2), pa.array([1, 2], pa.timestamp("ns"))]
)
def test_sparks_timestamps_pass_through(tmp_path, times):
    table = pa.table({"t": times, "x": [1.5, None]})
    pq.write_table(table, tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=False)
    assert pq.read_table(imputed(tmp_path / "t", tmp_path / "o.parquet"))["t"].chunk(0) == times


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",a  b,c\n0,1.5,2\n1,1.5,\n", ",a  b,c\n0,1.5,2\n1,1.5,2\n"),
        ("on,x\n1,1.5\n0,2.5\n0,9.5\n,2\n", "on,x\n1,1.5\n0,2.5\n0,9.5\n0,2\n"),
        ("rate,x\n3%,1.5\n4%,2.5\n,2\n", "rate,x\n3%,1.5\n4%,2.5\n3.5%,2\n"),
        ('"id","x"\n"a",1\nNA,NA\n"b",1\n', "id,x\na,1\nNA,1\nb,1\n"),
    ],
)
def test_a_filled_file_is_written_as_its_input_was(saved, tmp_path, content, expected):
    assert imputed(saved(content), tmp_path / "out.csv").read_text() == expected
