"""Read a workbook: xlsx, xls or ods."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nearkin.base.errors import InputError, listing, suggestion
from nearkin.base.names import name_key
from nearkin.base.text import fold
from nearkin.files.header import Row, header_keys, is_blank
from nearkin.files.layout import HEAD_ROWS, find_layout, number_style
from nearkin.files.limits import MAX_WORKBOOK_CELLS, check_size, check_unpacked
from nearkin.files.numerals import number_text
from nearkin.files.sheet import Hints, Sheet
from nearkin.params.keys import Key, SettingError

_BATCH_CELLS = 500_000
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,20})["'][^<>]*(?<!/)>""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class _Merge(NamedTuple):
    """Merged cells, counted from 0, with both ends included."""

    top: int
    left: int
    bottom: int
    right: int


def read_workbook(path: Path, hints: Hints) -> Iterator[Sheet]:
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            name, choice = _choose_worksheet(path, workbook, hints)
            yield from _sheets(path, *_with_merges(path, workbook, name), hints, choice)
    except OverflowError:
        raise InputError(
            f"{path} has a cell formatted as a time, with a number too large to be one. "
            "Correct the cell, or format it as a number."
        ) from None
    except (
        CalamineError,
        zipfile.BadZipFile,
        ElementTree.ParseError,
        RuntimeError,
        IndexError,
    ) as error:
        raise InputError(
            f"{path} is not a readable xlsx, xls or ods workbook ({error}). "
            "Save it again with no password, as xlsx or CSV."
        ) from None


def _sheets(
    path: Path, worksheet: CalamineSheet, merges: list[_Merge], hints: Hints, choice: str
) -> Iterator[Sheet]:
    skip = hints.given.skip or 0
    # Until the header is known, a heading over several columns must not name them all.
    downward = [merge._replace(right=merge.left) for merge in merges]
    head = list(islice(_values(worksheet, downward, skip), HEAD_ROWS))
    layout = find_layout(path, [_row(*row, decimal=".") for row in head], hints, separator="")
    # Only text cells show how the workbook's author writes numbers. The others are written to suit.
    texts = (cell for n, row in head if n >= layout.start for cell in row if isinstance(cell, str))
    style = number_style(texts, hints)
    style = replace(style, unclear=style.unclear.replace(".", ""))
    notes = (*filter(None, [choice]), *layout.blank.notes)
    layout = replace(layout, blank=replace(layout.blank, style=style, notes=notes, choice=choice))
    # What spans the whole table is a footnote or a subheading, and no value of every column.
    merges = [merge for merge in merges if merge.right - merge.left + 1 < max(2, len(layout.names))]
    body = (_row(*row, style.decimal) for row in _values(worksheet, merges, layout.start - 1))
    while batch := list(islice(body, _BATCH_CELLS // len(layout.names))):
        yield layout.sheet_of_rows(batch)


def _choose_worksheet(path: Path, workbook: CalamineWorkbook, hints: Hints) -> tuple[str, str]:
    """Return the worksheet to read, and if there was a choice, a sentence about it."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if (wanted := hints.given.sheet) is not None:
        names = [sheet.name for sheet in sheets]
        known = {str(n): name for n, name in enumerate(names, 1)} | {fold(n): n for n in names}
        if fold(wanted) not in known:
            raise SettingError(
                Key.SHEET,
                f"names {wanted}, but {path} has no such worksheet. " + suggestion(wanted, names),
            )
        return known[fold(wanted)], ""
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(names) < 2:
        return names[0], ""

    keys, fits, tops = header_keys(hints.expected), {}, {}
    for name in names:
        worksheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        head = [_row(*row, ".").cells for row in islice(_values(worksheet, [], 0), 30)]
        n_expected = len(keys & {name_key(cell) for cells in head for cell in cells})
        fits[name], tops[name] = (n_expected, worksheet.height * worksheet.width), head[:1]
    best = max(names, key=fits.__getitem__)
    # A summary is smaller than its data. Between parts of one table, size says nothing.
    name = next(n for n in names if (fits[n][0], tops[n]) == (fits[best][0], tops[best]))
    others = listing(other for other in names if other != name)
    return name, f"Read the worksheet {name}, not {others}. For another, set {Key.SHEET}."


def _values(
    worksheet: CalamineSheet, merges: Sequence[_Merge], skip: int
) -> Iterator[tuple[int, list[Any]]]:
    """Yield the filled rows below `skip`, each with its number. Merged cells share their value."""
    if worksheet.start is None:
        return
    offset, waiting = worksheet.start[1], sorted(merges, reverse=True)
    open_merges: list[tuple[_Merge, Any]] = []
    for index, values in enumerate(worksheet.iter_rows()):
        while waiting and waiting[-1].top <= index:
            merge = waiting.pop()
            if 0 <= merge.left - offset < len(values):
                open_merges.append((merge, values[merge.left - offset]))
        open_merges = [(merge, value) for merge, value in open_merges if merge.bottom >= index]
        for merge, value in open_merges:
            for j in range(merge.left - offset, min(merge.right - offset + 1, len(values))):
                values[j] = value
        if index >= skip and not all(type(v) is str and is_blank(v) for v in values):
            yield index + 1, values


def _row(number: int, values: list[Any], decimal: str) -> Row:
    def text(value: Any) -> str:
        if isinstance(value, timedelta):
            minutes, seconds = divmod(abs(value.total_seconds()), 60)
            clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
            return f"-{clock}" if value.days < 0 else clock
        return str(value)

    return Row(
        number,
        [number_text(v).replace(".", decimal) if type(v) is float else text(v) for v in values],
    )


def _with_merges(
    path: Path, workbook: CalamineWorkbook, name: str
) -> tuple[CalamineSheet, list[_Merge]]:
    try:
        worksheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        return worksheet, [_Merge(*start, *end) for start, end in worksheet.merged_cell_ranges]
    except MergedCellsNotSupported:
        worksheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        with zipfile.ZipFile(path) as archive, archive.open("content.xml") as xml:
            return worksheet, list(_ods_merges(xml, name))


def _ods_merges(xml: IO[bytes], name: str) -> Iterator[_Merge]:
    def number(element: ElementTree.Element, key: str) -> int:
        return int(element.get(f"{_ODS}number-{key}", 1))

    top, is_wanted = 0, False
    for event, element in ElementTree.iterparse(xml, ("start", "end")):
        if (event, element.tag) == ("start", f"{_ODS}table"):
            top, is_wanted = 0, element.get(f"{_ODS}name") == name
        elif (event, element.tag) == ("end", f"{_ODS}table-row"):
            left = 0
            for cell in element if is_wanted else ():
                height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
                if height * width > 1:
                    yield _Merge(top, left, top + height - 1, left + width - 1)
                left += number(cell, "columns-repeated")
            top += number(element, "rows-repeated")
            element.clear()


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
