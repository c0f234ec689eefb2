import gzip
import zipfile
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nearkin.base.errors import InputError
from nearkin.files import delimited, limits
from nearkin.files import encoding as encoding_module
from nearkin.files.read import read_sheet, stream_sheets


def rows_of(sheet):
    return [list(row.values()) for row in sheet.cells.to_pylist()]


def workbook(path, **worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in worksheets.items():
        worksheet = book.create_sheet(name)
        for place, value in cells.items():
            worksheet[place] = value
    book.save(path)
    return path


@pytest.mark.parametrize(
    "above",
    ["Results\n\n", "Results,,\n,,\n", "sep=,\n", "Made by,lab\n", "Sizes,Sizes,\n"],
)
@pytest.mark.parametrize("expected", [[], ["Y"]])
def test_rows_above_the_header_are_skipped_with_a_note(saved, above, expected):
    sheet = read_sheet(saved(above + "w,x,y\n1,2,a\n3,4,b\n5,6,a\n"), expected)
    assert sheet.cells.column_names == ["w", "x", "y"]
    assert sheet.cells.num_rows == 3
    assert "Skipped" in sheet.notes[0]


@pytest.mark.parametrize(
    ("text", "expected", "names"),
    [
        ("1,2,a\n", ["w", "x"], ["1", "2", "3"]),
        ("1,,\n", [], ["1", "2", "3"]),
        (",,a\n1,2,b\n3,4,a\n", [], ["1", "2", "3"]),
        ("NA,?,a\n1,2,b\n3,4,a\n", [], ["1", "2", "3"]),
        ("1,spam\n2,ham\n3,spam\n", ["spam"], ["1", "2"]),
        ("x,spam\n1,spam\n2,ham\n", ["spam"], ["x", "spam"]),
        ("about 5,a\n1,b\n3,a\n", [], ["1", "2"]),
        ("red,big\nred,small\nblue,big\n", [], ["1", "2"]),
        ("red,big\nblue,small\n", ["2"], ["1", "2"]),
        ("colour,size\nred,big\n", [], ["colour", "size"]),
        ("spam,sender\nspam,a\nham,b\n", ["spam"], ["spam", "sender"]),
        ("400,410,y\n1,2,a\n3,4,b\n", ["y"], ["400", "410", "y"]),
        ("0,1,2,3\n.5,.1,.2,a\n.3,.2,.1,b\n", [], ["0", "1", "2", "3"]),
        (",x,y\n0,5,a\n1,7,b\n", [], ["1", "x", "y"]),
        ("petal length\n1,5\n2,5\n", ["petal length"], ["petal length"]),
        ("PAR1,y\n1,a\n", [], ["PAR1", "y"]),
    ],
)
def test_a_header_is_told_from_data(saved, text, expected, names):
    sheet = read_sheet(saved(text), expected)
    assert sheet.cells.column_names == names
    assert sheet.cells.num_rows == text.count("\n") - sheet.has_header


def test_rows_are_numbered_as_an_editor_shows_them(saved):
    sheet = read_sheet(saved('Title\n\nx,y\n1,a\n\n2,"b\nc"\n,\n3,d\n'))
    assert sheet.row_numbers.tolist() == [4, 6, 9]


@pytest.mark.parametrize("block_size", [40, 41, 42, 43, 64, 97])
def test_block_boundaries_change_nothing(saved, monkeypatch, block_size):
    monkeypatch.setattr(delimited, "BLOCK_SIZE", block_size)
    notes = ["plain", "two\nlines", '5" pipe, bent', "Käse", "a\n\n1,b\nc", "", "x", "y", "z"]
    rows = [[str(i), notes[i % 9]] for i in range(100)]
    lines = ['{},"{}"\n'.format(i, note.replace('"', '""')) for i, note in rows]
    path = saved("n,note\n" + "".join(lines))
    sheet = read_sheet(path)
    assert len(list(stream_sheets(path))) > 5
    assert rows_of(sheet) == rows
    assert sheet.row_numbers[-1] == 2 + "".join(lines[:-1]).count("\n")


def test_quotes_work_after_a_space_and_inch_marks_are_text(saved):
    sheet = read_sheet(saved('x, y\n1, "a, b"\n2, 5" pipe\n'))
    assert rows_of(sheet) == [["1", "a, b"], ["2", '5" pipe']]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("x,y\n", "no rows"),
        ("w,x,y\n1,2,a\n3,b\n4,5,a\n", "row 3 has 2 cells, but the table has 3"),
        ("x,y\n1,a\n3,5,b\n4,a\n", "row 3 has 3 cells"),
        ("x,x ,y\n1,2,a\n", "row 1: the column name 'x' is repeated"),
        ('x,y\n1,a\n2,"b\n3,a\n4,b\n', "row 3 opens a quote"),
        ('x,y\n1,"a\n2,b\n3,"a"\n', "row 2 opens a quote"),
        (b"\0" * 100, "not a table"),
        (b"\xd0\xcf\x11\xe0\xa1", "with no password"),
        (b"PK\x03\x04 broken", "not a readable xlsx"),
        (b"PAR1\x15 broken", "damaged"),
        (gzip.compress(b"x,y\n1,a\n2,b\n", mtime=0)[:-6], "damaged"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_sheet(saved(content))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_sheet(tmp_path / "none.csv")
    with pytest.raises(InputError, match="not a regular file"):
        read_sheet(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["é", "€", "µm²", "’×", "ÄÖÜß", "“±½”", "ÿ×÷ñ°§"])
def test_short_odd_text_is_decoded_rightly(saved, encoding, word):
    sheet = read_sheet(saved(f"x,y\n1,{word}\n".encode(encoding)))
    assert sheet.cells.to_pydict() == {"x": ["1"], "y": [word]}


def test_a_late_byte_of_another_encoding_is_an_error(saved, monkeypatch):
    monkeypatch.setattr(encoding_module, "SAMPLE_SIZE", 1000)
    with pytest.raises(InputError, match="Save it as CSV in UTF-8"):
        read_sheet(saved(b"x,y\n" + b"1,a\n" * 5000 + b"2,\xe9\n"))


def test_a_workbook_is_read_from_the_worksheet_with_the_table(tmp_path):
    cells = {"B3": "x", "C3": "y", "D3": "day", "B4": 1.234, "C4": "007", "B6": 2, "C6": True}
    cells["D4"] = date(2024, 1, 2)
    path = workbook(tmp_path / "t.xlsx", Empty={}, About={"A1": "Notes", "A2": "None"}, Data=cells)
    sheet = read_sheet(path, ["y"])
    assert rows_of(sheet) == [["1.234", "007", "2024-01-02"], ["2", "True", ""]]
    assert sheet.row_numbers.tolist() == [4, 6]
    assert "worksheet Data" in sheet.notes[0]


def test_parquet_keeps_its_types(tmp_path):
    table = pa.table({"x": [0.1, None], "y": [1, 2]})
    pq.write_table(table, tmp_path / "t")
    assert read_sheet(tmp_path / "t").cells == table


def test_too_many_columns_are_refused(saved):
    with pytest.raises(InputError, match="more than 20,000 columns"):
        read_sheet(saved(("1," * 20_000 + "a\n") * 2))


@pytest.mark.parametrize("row", ["a" * 5_000_000, '"' + ("a" * 999 + "\n") * 5000], ids=len)
def test_a_giant_row_is_refused(saved, row):
    with pytest.raises(InputError, match="characters in one row"):
        read_sheet(saved("x,y\n1," + row))


def test_the_unpacked_size_is_limited_except_when_streaming(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    packed = saved(gzip.compress(b"x,y\n" + b"1,a\n" * 1000))
    for path in (packed, workbook(tmp_path / "t.xlsx", Data={"A1": 1})):
        with pytest.raises(InputError, match="1,000 bytes when unpacked"):
            read_sheet(path)
    assert sum(sheet.cells.num_rows for sheet in stream_sheets(packed)) == 1000


def test_a_stray_cell_in_the_far_corner_of_a_worksheet_is_refused(tmp_path):
    with pytest.raises(InputError, match="stray cells"):
        read_sheet(workbook(tmp_path / "t.xlsx", Data={"A1": "x", "XFD1048576": 1}))


def test_a_zip_file_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "x,y\n1,a\n")
    with pytest.raises(InputError, match="not a readable xlsx"):
        read_sheet(tmp_path / "t.zip")
