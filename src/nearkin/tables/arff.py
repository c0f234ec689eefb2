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
from nearkin.tables.cell import NumberStyle
from nearkin.tables.limits import MAX_ROW_CHARACTERS
from nearkin.tables.sheet import Sheet, column_names

_BATCH_CELLS = 500_000
_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\{.*\})?""")


def is_arff(file: TextIO) -> bool:
    lines = iter(lambda: file.readline(MAX_ROW_CHARACTERS), "")
    first = next(filter(_has_content, lines), "")
    file.seek(0)
    return bool(re.match(r"(?i)\s*@relation\s", first))


def read_arff(path: Path, file: TextIO) -> Iterator[Sheet]:
    number = 0

    def lines() -> Iterator[str]:
        nonlocal number
        for line in file:
            number += 1
            # As strings, numbers and dates pass through as written. KEEL's ranges go too.
            if found := _ATTRIBUTE.match(line):
                yield f"@attribute {found[1]} {found[2] or 'string'}"
            elif _has_content(line):
                is_relation = line.lstrip().lower().startswith("@relation")
                yield "@relation table" if is_relation else line.replace("<null>", "?").strip()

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
        raise InputError(
            f"{path}, row {number} is not valid ARFF or KEEL ({reason}). "
            "Correct it, or save the table as CSV."
        ) from None


def _has_content(line: str) -> bool:
    return not line.isspace() and not line.lstrip().startswith("%")
