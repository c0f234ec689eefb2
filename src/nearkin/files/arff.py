"""Read Weka's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import arff  # type: ignore[import-untyped]
import numpy as np
import pyarrow as pa

from nearkin.base.errors import InputError
from nearkin.files.limits import MAX_ROW_CHARACTERS
from nearkin.files.numerals import NumberStyle
from nearkin.files.sheet import Sheet, column_names

_BATCH_CELLS = 500_000
_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\{.*\})?""")
_QUOTED = r"""('(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")"""
# Weka would also cut 5% down to 5, which changes a value.
_COMMENT = re.compile(rf"{_QUOTED}|\s%.*")
_SPACING = re.compile(rf"{_QUOTED}|(?<=[^\s,{{])\s++(?=[^,}}])")
_WEIGHT = re.compile(r"[\s,]\{\s*[\d.eE+-]+\s*\}$")


def is_arff(file: TextIO) -> bool:
    lines = iter(lambda: file.readline(MAX_ROW_CHARACTERS), "")
    first = next(filter(_has_content, lines), "")
    file.seek(0)
    return bool(re.match(r"(?i)\s*@relation\s", first))


def read_arff(path: Path, file: TextIO) -> Iterator[Sheet]:
    number = 0

    def lines() -> Iterator[str]:
        nonlocal number
        for written in file:
            number += 1
            line = (_COMMENT.sub(r"\1", written) if "%" in written else written).strip()
            # As strings, numbers and dates pass through as written. KEEL's ranges go too.
            if found := _ATTRIBUTE.match(line):
                yield f"@attribute {found[1]} {_with_commas(found[2] or 'string')}"
            elif line.startswith("@"):
                yield "@relation table" if line.lower().startswith("@relation") else line
            elif _has_content(written):
                if _WEIGHT.search(line):
                    raise InputError(
                        f"{path}, row {number} ends with an instance weight in braces, but nearkin "
                        "counts every row once. Remove the weights, or repeat the rows."
                    )
                # In a sparse row, a space parts a column's number from its value.
                yield (line if line[0] == "{" else _with_commas(line)).replace("<null>", "?")

    try:
        content = arff.load(lines(), return_type=arff.DENSE_GEN)
        header, kinds = zip(*content["attributes"], strict=True)
        names = column_names(path, header)
        nominal = {name for name, kind in zip(names, kinds, strict=True) if kind != "STRING"}
        rows = ((number, row) for row in content["data"])
        while batch := list(islice(rows, _BATCH_CELLS // len(names))):
            numbers, cells = zip(*batch, strict=True)
            columns = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
            yield Sheet(
                path,
                pa.Table.from_arrays(columns, names),
                np.array(numbers),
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


def _with_commas(values: str) -> str:
    """Weka parts values by tabs and spaces too, but the library only by commas."""
    return _SPACING.sub(lambda found: found[1] or ",", values)


def _has_content(line: str) -> bool:
    return not line.isspace() and not line.lstrip().startswith("%")
