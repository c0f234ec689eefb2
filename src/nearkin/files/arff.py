"""Read Weka's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TextIO

import arff  # type: ignore[import-untyped]
import numpy as np
import pyarrow as pa

from nearkin.base.errors import InputError
from nearkin.base.text import quoted
from nearkin.files.limits import MAX_ROW_CHARACTERS
from nearkin.files.numerals import NumberStyle
from nearkin.files.sheet import Sheet, column_names

_BATCH_CELLS = 500_000
_QUOTED = r"""('(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")"""
_ATTRIBUTE = re.compile(
    rf"(?i)\s*@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*"
    rf"((?P<levels>\{{.*\}})|date\s+(?P<pattern>{_QUOTED}|\S+))?"
)
# Weka would also cut 5% down to 5, which changes a value.
_COMMENT = re.compile(rf"{_QUOTED}|\s%.*")
_SPACING = re.compile(rf"{_QUOTED}|(?<=[^\s,{{])\s++(?=[^,}}])")
_WEIGHT = re.compile(r"[\s,]\{\s*[\d.eE+-]+\s*\}$")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
# Java's date fields as strptime's. A run of letters that is not listed goes by its first letter.
_DATE_FIELDS = {
    "y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j",
    "E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f",
    "Z": "%z", "X": "%z",
}  # fmt: skip


def is_arff(file: TextIO) -> bool:
    lines = iter(lambda: file.readline(MAX_ROW_CHARACTERS), "")
    first = next(filter(_has_content, lines), "")
    file.seek(0)
    return bool(re.match(r"(?i)\s*@relation\s", first))


def read_arff(path: Path, file: TextIO) -> Iterator[Sheet]:
    number = 0
    header: list[str] = []
    date_patterns: dict[int, str] = {}

    def lines() -> Iterator[str]:
        nonlocal number
        for written in file:
            number += 1
            line = (_COMMENT.sub(r"\1", written) if "%" in written else written).strip()
            # As strings, numbers and dates pass through as written. KEEL's ranges go too.
            if found := _ATTRIBUTE.match(line):
                if found["pattern"]:
                    date_patterns[len(header)] = _unquoted(found["pattern"])
                header.append(_unquoted(found["name"]))
                kind = _with_commas(_with_plain_escapes(found["levels"] or "string"))
                yield f"@attribute {found['name']} {kind}"
            elif line.startswith("@"):
                yield "@relation table" if line.lower().startswith("@relation") else line
            elif _has_content(written):
                if _WEIGHT.search(line):
                    raise InputError(
                        f"{path}, row {number} ends with an instance weight in braces, but nearkin "
                        "counts every row once. Remove the weights, or repeat the rows."
                    )
                yield _plain_row(line, len(header))

    try:
        content = arff.load(lines(), return_type=arff.DENSE_GEN)
        _, kinds = zip(*content["attributes"], strict=True)
        names = column_names(path, header)
        nominal = {name for name, kind in zip(names, kinds, strict=True) if kind != "STRING"}
        formats = {j: _date_format(pattern) for j, pattern in date_patterns.items()}
        notes = tuple(
            f"Read {names[j]} as written, since its date format {quoted(pattern)} is not supported."
            for j, pattern in date_patterns.items()
            if not formats[j]
        )
        rows = ((number, row) for row in content["data"])
        while batch := list(islice(rows, _BATCH_CELLS // len(names))):
            numbers, cells = zip(*batch, strict=True)
            columns = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
            for j, date_format in formats.items():
                if date_format:
                    columns[j] = _iso_dates(
                        columns[j], date_format, date_patterns[j], path, names[j], numbers
                    )
            yield Sheet(
                path,
                pa.Table.from_arrays(columns, names),
                np.array(numbers),
                notes=notes,
                style=NumberStyle(unclear=""),
                null_text="?",
                categorical=frozenset(nominal),
            )
    except arff.ArffException as error:
        # The library's own messages cannot be formatted when the row holds a % sign.
        reason = re.sub(r",? (at|in) line %d", "", error.message)[:120].rstrip(".")
        reason = reason.replace("%%", "%")
        raise InputError(
            f"{path}, row {number} is not valid ARFF or KEEL ({reason}). "
            "Correct it, or save the table as CSV."
        ) from None


def _plain_row(line: str, n_columns: int) -> str:
    """Rewrite a row so that the library reads it as Weka does."""
    line = _with_plain_escapes(line).replace("<null>", "?")
    if line.startswith("{"):
        # In a sparse row, a space parts a column's number from its value.
        return line.rstrip(",")
    line = _with_commas(line)
    if line.endswith(","):
        # A last comma that the row needs stands before a missing value.
        n_spare = re.sub(_QUOTED, "", line).count(",") + 1 - n_columns
        for _ in range(n_spare):
            line = line.removesuffix(",").rstrip()
    return line


def _unquoted(token: str) -> str:
    """Read a token as Java does for Weka: a backslash that starts no escape is dropped."""

    def character(escape: re.Match[str]) -> str:
        if escape[1][0] in "01234567":
            return chr(int(escape[1], 8))
        return _CONTROLS.get(escape[1], escape[1])

    if re.fullmatch(_QUOTED, token):
        return _ESCAPE.sub(character, token[1:-1])
    return token


def _with_plain_escapes(values: str) -> str:
    """The library fails on escapes that it does not know, so give it only octal ones."""

    def requoted(found: re.Match[str]) -> str:
        text = re.sub(r"['\\\n\r]", lambda mark: f"\\{ord(mark[0]):03o}", _unquoted(found[0]))
        return f"'{text}'"

    return re.sub(_QUOTED, requoted, values) if "\\" in values else values


def _date_format(pattern: str) -> str | None:
    """Translate a pattern of Java's SimpleDateFormat for strptime, if that has all its fields."""
    parts = []
    for found in re.finditer(r"([a-zA-Z])\1*|'((?:''|[^'])+)'|''|.", pattern):
        if letter := found[1]:
            field = _DATE_FIELDS.get(found[0], _DATE_FIELDS.get(letter))
            if field is None or field in parts:
                return None
            parts.append(field)
        else:
            parts.append((found[2] or found[0]).replace("''", "'").replace("%", "%%"))
    return "".join(parts)


def _iso_dates(
    cells: pa.Array, date_format: str, pattern: str, path: Path, name: str, numbers: Sequence[int]
) -> pa.Array:
    """Return dates as ISO 8601 text, with the date, the time or both, as the format has them."""
    has_date = re.search("%[YymbBdj]", date_format)
    has_time = re.search("%[HIMSz]", date_format)
    iso: dict[str | None, str | None] = {None: None}
    written = cells.to_pylist()
    for number, cell in zip(numbers, written, strict=True):
        if cell in iso:
            continue
        try:
            moment = datetime.strptime(cell, date_format)
        except ValueError:
            raise InputError(
                f"{path}, row {number}, column {name}: {quoted(cell)} does not fit the declared "
                f"date format {quoted(pattern)}. Correct the cell or the @attribute line."
            ) from None
        if not has_time:
            iso[cell] = moment.date().isoformat()
        elif not has_date:
            iso[cell] = moment.timetz().isoformat()
        else:
            iso[cell] = moment.isoformat()
    return pa.array([iso[cell] for cell in written], pa.string())


def _with_commas(values: str) -> str:
    """Weka parts values by tabs and spaces too, but the library only by commas."""
    return _SPACING.sub(lambda found: found[1] or ",", values)


def _has_content(line: str) -> bool:
    return not line.isspace() and not line.lstrip().startswith("%")
