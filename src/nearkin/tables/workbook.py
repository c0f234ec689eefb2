"""Read an xlsx workbook."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nearkin.errors import InputError
from nearkin.tables.cell import NumberStyle, number_text
from nearkin.tables.layout import HEAD_ROWS, Row, find_layout, header_keys, is_blank
from nearkin.tables.limits import MAX_WORKBOOK_CELLS, check_size, check_unpacked
from nearkin.tables.names import name_key
from nearkin.tables.sheet import Sheet

_BATCH_CELLS = 500_000
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,20})["'][^<>]*(?<!/)>""")


def read_workbook(path: Path, expected: Sequence[str]) -> Iterator[Sheet]:
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            ]
            name = _choose_worksheet(workbook, names, expected) if len(names) > 1 else names[0]
            rows = _rows(workbook, name)
            head = list(islice(rows, HEAD_ROWS))
    except (CalamineError, zipfile.BadZipFile, RuntimeError, IndexError) as error:
        raise InputError(
            f"{path} is not a readable xlsx workbook ({error}). Save it again, as xlsx or CSV."
        ) from None
    layout = find_layout(path, head, expected, separator="")
    notes = [f"Read the worksheet {name}, one of {len(names)}."] if len(names) > 1 else []
    # The workbook's own numbers were written with a point just now, whatever its text cells use.
    layout = replace(layout, style=NumberStyle(), notes=(*notes, *layout.notes))
    body = (row for row in chain(head, rows) if row.number >= layout.start)
    while batch := list(islice(body, _BATCH_CELLS // len(layout.names))):
        yield layout.sheet_of_rows(batch)


def _choose_worksheet(workbook: CalamineWorkbook, names: list[str], expected: Sequence[str]) -> str:
    """Return the first worksheet with the most expected names, or else with any rows."""
    keys = header_keys(expected)

    def fit(name: str) -> tuple[int, bool]:
        head = list(islice(_rows(workbook, name), 30))
        return len(keys & {name_key(cell) for row in head for cell in row.cells}), len(head) > 1

    return max(names, key=fit)


def _rows(workbook: CalamineWorkbook, name: str) -> Iterator[Row]:
    worksheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    if worksheet.start is None:
        return
    for number, values in enumerate(worksheet.iter_rows(), start=1):
        cells = [number_text(value) if type(value) is float else str(value) for value in values]
        if not is_blank(cells):
            yield Row(number, cells)


def _check_size(path: Path) -> None:
    """Calamine allocates the rectangle round a worksheet's cells, and aborts if it cannot."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as xml:
                advice = "Delete any stray cells far from the table, or save it as CSV."
                check_size(path, _area(xml), MAX_WORKBOOK_CELLS, "cells in a worksheet", advice)


def _area(xml: IO[bytes]) -> int:
    height = width = 0
    tail = b""
    while block := xml.read(1 << 22):
        if cells := _FILLED_CELL.findall(tail + block):
            letters, digits = zip(*cells, strict=True)
            height = max(height, *map(int, set(digits)))
            width = max(width, *map(_column_number, set(letters)))
        tail = block[-200:]
    return height * width


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[:-9:-1]))
