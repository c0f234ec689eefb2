"""A backslash escapes a quote as R writes it, and is otherwise text."""

import csv
import io

import pytest

from nearkin.files.read import read_sheet

CELLS = ['5" disk', '5"', 'say "a", "b"', 'C:\\new "x"', "plain"]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("n_before", [0, 300])
def test_quotes_that_r_escaped_are_read(saved, separator, n_before):
    cells = ["plain"] * n_before + CELLS
    escaped = [cell.replace('"', '\\"') for cell in cells]
    rows = [['"a"', '"b"'], *([f'"r{i}"', "1.5", f'"{cell}"'] for i, cell in enumerate(escaped))]
    sheet = read_sheet(saved("".join(separator.join(row) + "\n" for row in rows)))
    assert sheet.cells["b"].to_pylist() == cells


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
def test_a_backslash_before_a_quote_is_text_in_ordinary_csv(saved, quoting):
    paths = ["C:\\data\\", "C:\\a, b\\", "two lines\nC:\\", 'a\\"b', ""]
    rows = [{"n": "1.5", "from": a, "to": b} for a in paths for b in paths]
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    assert read_sheet(saved(text.getvalue())).cells.to_pylist() == rows
