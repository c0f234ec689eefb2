"""Read CSV and its relatives, gzipped or not, a block of lines at a time."""

import csv
import gzip
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from nearkin.errors import InputError
from nearkin.tables.cell import PADDING, readings
from nearkin.tables.layout import (
    HEAD_ROWS,
    Layout,
    Row,
    find_layout,
    header_keys,
    is_blank,
    usual_width,
)
from nearkin.tables.limits import MAX_ROW_CHARACTERS, check_size, check_unpacked
from nearkin.tables.names import name_key
from nearkin.tables.sheet import Sheet

BLOCK_SIZE = 1 << 22
# In order of preference. Spaces and commas also turn up inside cells, so they come last.
_SEPARATORS = "\t;| ,"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


def read_delimited(path: Path, expected: Sequence[str], gzipped: bool) -> Iterator[Sheet]:
    opener = gzip.open if gzipped else open
    with opener(path, "rb") as raw:
        encoding = _encoding(path, raw.read(BLOCK_SIZE))
    try:
        with opener(path, "rt", encoding=encoding) as file:
            separator, head = _split_head(path, file, expected)
            layout = find_layout(path, head, expected, separator)
        if encoding == "cp1252":
            note = "The file is not UTF-8, so it was read as Windows-1252."
            layout = replace(layout, notes=(*layout.notes, note))
        with opener(path, "rt", encoding=encoding) as file:
            yield from _blocks(file, layout, separator, usual_width(head))
    except UnicodeError as error:
        raise InputError(
            f"{path} starts as {encoding} text, but later has bytes that are not "
            f"({getattr(error, 'reason', error)}). Save it as CSV in UTF-8."
        ) from None


def check_gzip_size(path: Path) -> None:
    """Unpack without keeping anything, as the size that a gzip file states wraps at 4 GB."""
    with gzip.open(path) as file:
        while file.read(BLOCK_SIZE):
            check_unpacked(path, file.tell())


def _encoding(path: Path, start: bytes) -> str:
    if len(start) == BLOCK_SIZE:
        # End on a whole character.
        start = start.rstrip(bytes(range(0x80, 0x100)))
    # The library ranks encodings by how much the text looks like prose. A table does not, so
    # none is rejected for that, and the order is ours.
    matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=100)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or str(match).count("\0") > len(start) // 4:
        raise InputError(
            f"{path} is not a table in a known format. Save it as CSV in UTF-8, xlsx or Parquet."
        )
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_ROW_CHARACTERS + 1):
        _check_row_size(path, len(line))
        yield line


def _check_row_size(path: Path, size: int) -> None:
    advice = "Shorten its longest cells, or look for a quote that is never closed."
    check_size(path, size, MAX_ROW_CHARACTERS, "characters in one row", advice)


def _rows(path: Path, lines: Iterable[str], separator: str, span: range) -> tuple[list[Row], int]:
    """Return the filled rows that start on the lines numbered `span`, and the next line's number.

    A cell with line breaks in it may run on past the span. No other line is taken from `lines`.
    """
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        for line in lines:
            size = size + len(line) if taken else len(line)
            _check_row_size(path, size)
            taken.append(line)
            yield line.replace("\t", " ").strip(" \n") + "\n" if separator == " " else line
        # The parser asks for a line after the last only if a quote is still open.
        taken.append("")

    rows, number = [], span.start
    for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True):
        if len(taken) > 1 and not _quotes_pair_up(taken, separator):
            raise InputError(
                f'{path}, row {number} opens a quote (") that swallows the rows below it. '
                "Close the quote, or remove it."
            )
        if not is_blank(cells):
            rows.append(Row(number, cells))
        number += len(taken)
        taken.clear()
        if number not in span:
            break
    return rows, number


def _quotes_pair_up(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _split_head(path: Path, file: TextIO, expected: Sequence[str]) -> tuple[str, list[Row]]:
    """Return the separator that splits the first lines best, and the rows that it makes."""
    lines: list[str] = []
    size = n_filled = 0
    for line in _lines(path, file):
        lines.append(line)
        size += len(line)
        n_filled += bool(line.strip(PADDING + _SEPARATORS))
        if n_filled >= HEAD_ROWS or size > BLOCK_SIZE // (8 if n_filled > 10 else 1):
            break
    keys = header_keys(expected)
    sample = [line for line in lines if not line.isspace()]
    separator = max(_SEPARATORS, key=lambda separator: _fit(sample, separator, keys))
    head, _ = _rows(path, chain(lines, _lines(path, file)), separator, range(1, len(lines) + 1))
    return separator, head


def _fit(lines: list[str], separator: str, keys: set[str]) -> tuple[int, bool, float]:
    """Score a separator: by the expected names it reveals, then by how evenly it splits."""
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
        if 2 * sum(map(_has_other_separator, lines)) >= len(lines):
            return 0, False, 0
    try:
        split = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0, False, 0
    rows = [Row(0, cells) for cells in split if not is_blank(cells)]
    width = usual_width(rows)
    # A name alone on its line, above wider rows, says nothing for this separator.
    headers = [row.cells[:100] for row in rows[:30] if len(row.cells) > 1 or width == 1]
    hits = max((len(keys.intersection(map(name_key, cells))) for cells in headers), default=0)
    return hits, width > 1, sum(len(row.cells) == width for row in rows) / max(1, len(rows))


def _has_other_separator(line: str) -> bool:
    """Tell whether a line has a separator that is neither in quotes nor in a number."""
    words = re.sub(r'(?<![^ ])"(?:[^"]|"")*"(?![^ ])', "", line).split()[:100]
    marked = (word for word in words if re.search("[,;|]", word))
    return any(word.endswith(",") or not readings(word) for word in marked)


def _blocks(file: TextIO, layout: Layout, separator: str, width: int) -> Iterator[Sheet]:
    lines = _lines(layout.path, file)
    number = 1 + sum(1 for _ in islice(lines, layout.start - 1))
    # Each column of each block has a fixed cost, so wide tables get larger blocks.
    size = BLOCK_SIZE * (1 + width // 2000)
    while block := file.read(size):
        block = (block + next(lines, "")).removesuffix("\n") + "\n"
        span = range(number, number + block.count("\n"))
        number = span.stop
        if columns := _regular_columns(block, len(span), separator, width, len(layout.names)):
            if (blank := _blank_rows(columns)).any():
                columns = [column.filter(~blank) for column in columns]
            yield layout.sheet(columns, span.start + np.flatnonzero(~blank))
        elif not block.isspace():
            rows, number = _rows(layout.path, chain(io.StringIO(block), lines), separator, span)
            yield layout.sheet_of_rows(rows)


def _regular_columns(
    block: str, n_lines: int, separator: str, width: int, n_names: int
) -> list[pa.ChunkedArray] | None:
    """Split a block at Arrow's speed, if each of its lines is one row of `width` cells."""
    if '"' in block:
        # Arrow takes a quote after padding for text.
        if separator == " " or any(f'{c} "' in "\n" + block for c in (separator, "\n", " ")):
            return None
    elif separator == " ":
        block = _single_spaced(block)
    if width < n_names or len(block) < n_lines * width:
        return None
    names = [str(position) for position in range(width)]
    content = block.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    if table.num_rows != n_lines or "\n" in columns[-1][-1].as_py():
        return None
    if width > n_names and not _blank_rows(columns[n_names:]).all():
        return None
    return columns[:n_names]


def _single_spaced(block: str) -> str:
    block = block.replace("\t", " ")
    while "  " in block:
        block = block.replace("  ", " ")
    return block.replace("\n ", "\n").replace(" \n", "\n").removeprefix(" ")


def _blank_rows(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        blank &= pc.binary_length(pc.utf8_trim(column, PADDING)).to_numpy() == 0
        if not blank.any():
            break
    return blank
