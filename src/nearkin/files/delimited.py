"""Read CSV and its relatives, a block of lines at a time."""

import csv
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

from nearkin.base.errors import InputError
from nearkin.base.names import name_key
from nearkin.base.text import PADDING
from nearkin.files.encoding import encoding_notes
from nearkin.files.header import Row, header_keys, is_blank, usual_width
from nearkin.files.layout import HEAD_ROWS, Layout, find_layout
from nearkin.files.limits import MAX_ROW_CHARACTERS, check_size
from nearkin.files.numerals import readings
from nearkin.files.sheet import Hints, Sheet
from nearkin.params.load import MARKS

BLOCK_SIZE = 1 << 22
# In order of preference. Spaces and commas also turn up inside cells, so they come last.
_SEPARATORS = "\t;| ,"
# Stands for a bare NA while the csv module, which forgets what was in quotes, splits a row.
_NULL = "\uffff"
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
# A whole cell in quotes, with the quotes inside it doubled, or escaped as by R's write.table.
_DOUBLED, _ESCAPED = (
    re.compile(rf'(?<![^{_SEPARATORS}])"(?:{quote}|[^"])*+"(?![^{_SEPARATORS}\n])')
    for quote in ('""', r'\\"')
)
# All that R leaves out of quotes, but for digits.
_BARE_IN_R = re.compile(r"\b(NA|NaN|Inf|TRUE|FALSE)\b|(?<=\d)[eE](?=[+-]?\d)")

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


def read_delimited(path: Path, file: TextIO, hints: Hints) -> Iterator[Sheet]:
    separator, head, lines = _split_head(path, file, hints)
    layout = find_layout(path, head, hints, separator)
    body = lines[layout.start - 1 - (hints.given.skip or 0) :]
    blank = replace(
        layout.blank,
        notes=(*layout.blank.notes, *encoding_notes(file, hints)),
        null_text="NA" if _quotes_its_text(body) else "",
    )
    file.seek(0)
    yield from _blocks(file, replace(layout, blank=blank), separator, usual_width(head))


def _quotes_its_text(lines: list[str]) -> bool:
    """Tell whether every word is in quotes, needed or not. Then a bare NA is missing."""
    text = "".join(lines)
    if not any(re.fullmatch(r'"[\w.-]+"', cell) for cell in _QUOTED.findall(text)):
        return False
    return not re.search(r"[^\W\d_]", _BARE_IN_R.sub("", _QUOTED.sub("", text)))


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_ROW_CHARACTERS + 1):
        _check_row_size(path, len(line))
        yield _with_doubled_quotes(line)


def _with_doubled_quotes(line: str) -> str:
    """Double the quotes that a backslash escapes, if only so do a line's quotes pair up.

    The parsers' own escape option would also take the backslashes out of paths.
    """
    if '\\"' in line and '"' in _DOUBLED.sub("", line) and '"' not in _ESCAPED.sub("", line):
        return line.replace('\\"', '""')
    return line


def _check_row_size(path: Path, size: int) -> None:
    advice = "Shorten its longest cells, or look for a quote that is never closed."
    check_size(path, size, MAX_ROW_CHARACTERS, "characters in one row", advice)


def _rows(
    path: Path, lines: Iterable[str], separator: str, span: range, null_text: str = ""
) -> tuple[list[Row], int]:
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
            line = line.replace("\t", " ").strip(" \n") + "\n" if separator == " " else line
            is_marked = null_text and null_text in line
            yield _with_nulls(line, separator, null_text, len(taken) > 1) if is_marked else line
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


def _with_nulls(line: str, separator: str, null_text: str, starts_in_quotes: bool) -> str:
    edge = re.escape(separator)
    parts = line.split('"')
    for j in range(starts_in_quotes, len(parts), 2):
        parts[j] = re.sub(rf"(?<![^{edge}]){null_text}(?=[{edge}\n])", _NULL, parts[j])
    return '"'.join(parts)


def _quotes_pair_up(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _split_head(path: Path, file: TextIO, hints: Hints) -> tuple[str, list[Row], list[str]]:
    """Return the separator that splits the first lines best, their rows, and the lines."""
    first = 1 + sum(1 for _ in islice(_lines(path, file), hints.given.skip or 0))
    lines: list[str] = []
    size = n_filled = 0
    for line in _lines(path, file):
        lines.append(line)
        size += len(line)
        n_filled += bool(line.strip(PADDING + _SEPARATORS))
        if n_filled >= HEAD_ROWS or size > BLOCK_SIZE // (8 if n_filled > 10 else 1):
            break
    keys = header_keys(hints.expected)
    sample = [line for line in lines if not line.isspace()]
    given = hints.given.separator
    usual = dict.fromkeys(_SEPARATORS + (hints.trained.separator or ""))
    candidates = [MARKS.get(given, given)] if given else usual
    separator = max(candidates, key=lambda separator: _fit(sample, separator, keys))
    span = range(first, first + len(lines))
    head, _ = _rows(path, chain(lines, _lines(path, file)), separator, span)
    return separator, head, lines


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
    path, null_text = layout.blank.path, layout.blank.null_text
    lines = _lines(path, file)
    number = 1 + sum(1 for _ in islice(lines, layout.start - 1))
    # Each column of each block has a fixed cost, so wide tables get larger blocks.
    size = BLOCK_SIZE * (1 + width // 2000)
    while block := file.read(size):
        block = (block + next(lines, "")).removesuffix("\n") + "\n"
        if '\\"' in block:
            block = "".join(map(_with_doubled_quotes, io.StringIO(block)))
        span = range(number, number + block.count("\n"))
        number = span.stop
        if columns := _regular_columns(
            block, len(span), separator, width, len(layout.names), null_text
        ):
            if (blank := _blank_rows(columns)).any():
                columns = [column.filter(~blank) for column in columns]
            yield layout.sheet(columns, span.start + np.flatnonzero(~blank))
        elif not block.isspace():
            rows, number = _rows(path, chain(io.StringIO(block), lines), separator, span, null_text)
            sheet = layout.sheet_of_rows(rows)
            if null_text:
                nulled = [pc.if_else(pc.equal(c, _NULL), None, c) for c in sheet.cells.columns]
                sheet = layout.sheet(nulled, sheet.row_numbers)
            yield sheet


def _regular_columns(
    block: str, n_lines: int, separator: str, width: int, n_names: int, null_text: str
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
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[null_text],
                strings_can_be_null=bool(null_text),
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns
    if table.num_rows != n_lines or "\n" in (columns[-1][-1].as_py() or ""):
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
