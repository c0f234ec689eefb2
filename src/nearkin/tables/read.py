"""The one reader behind every command. A file's first bytes tell its format, not its name."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from nearkin.errors import InputError
from nearkin.tables.delimited import check_gzip_size, read_delimited
from nearkin.tables.sheet import Sheet

__all__ = ["Sheet", "read_sheet", "stream_sheets"]


def read_sheet(path: Path, expected: Sequence[str] = ()) -> Sheet:
    """Read a whole file. `expected` are column names that help to find its header."""
    sheets = list(_sheets(path, expected, whole=True))
    return replace(
        sheets[0],
        cells=pa.concat_tables(sheet.cells for sheet in sheets),
        row_numbers=np.concatenate([sheet.row_numbers for sheet in sheets]),
    )


def stream_sheets(path: Path, expected: Sequence[str] = ()) -> Iterator[Sheet]:
    """Yield the rows of `read_sheet` in batches of a few megabytes, none of them empty."""
    return _sheets(path, expected, whole=False)


def _sheets(path: Path, expected: Sequence[str], whole: bool) -> Iterator[Sheet]:
    if not path.is_file():
        fault = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {fault}. Give the path of a CSV, xlsx or Parquet file.")
    is_empty = True
    try:
        for sheet in _read_format(path, expected, whole):
            if sheet.cells.num_rows:
                is_empty = False
                yield sheet
    except MemoryError:
        raise
    except (OSError, EOFError, UnicodeError, zlib.error, pa.ArrowException) as error:
        # The system's own errors have a number. Those of gzip and Arrow are about the content.
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{path} is damaged ({reason}). Copy or export it again.") from None
    if is_empty:
        raise InputError(f"{path} has no rows of data. Check that it was exported in full.")


def _read_format(path: Path, expected: Sequence[str], whole: bool) -> Iterator[Sheet]:
    with path.open("rb") as file:
        magic = file.read(5)
    if magic.startswith(b"PK\x03\x04"):
        from nearkin.tables.workbook import read_workbook

        return read_workbook(path, expected)
    # A header may start with PAR1 too, but not with a control character after it.
    if magic.startswith(b"PAR1") and magic[4:] not in b"\t\r\n" and magic[4:] < b" ":
        from nearkin.tables.parquet import check_parquet_size, read_parquet

        if whole:
            check_parquet_size(path)
        return read_parquet(path)
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{path} is an old or password-protected workbook. Save it as plain xlsx or CSV."
        )
    gzipped = magic.startswith(b"\x1f\x8b")
    if gzipped and whole:
        check_gzip_size(path)
    return read_delimited(path, expected, gzipped)
