"""The one reader behind every command. A file's first bytes tell its format, not its name."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from nearkin.base.errors import InputError
from nearkin.data.reading import Reading
from nearkin.files.arff import is_arff, read_arff
from nearkin.files.delimited import read_delimited
from nearkin.files.encoding import check_gzip_size, open_text
from nearkin.files.sheet import Hints, Sheet
from nearkin.params.load import FileParams


def read_sheet(
    path: Path,
    expected: Sequence[str] = (),
    given: FileParams | None = None,
    trained: Reading | None = None,
) -> Sheet:
    """Read a whole file. The other arguments are the `Hints`."""
    hints = Hints(expected, given or FileParams(), trained or Reading())
    sheets = list(_sheets(path, hints, whole=True))
    return replace(
        sheets[0],
        cells=pa.concat_tables(sheet.cells for sheet in sheets),
        row_numbers=np.concatenate([sheet.row_numbers for sheet in sheets]),
    )


def stream_sheets(
    path: Path,
    expected: Sequence[str] = (),
    given: FileParams | None = None,
    trained: Reading | None = None,
) -> Iterator[Sheet]:
    """Yield the rows of `read_sheet` in batches of a few megabytes, none of them empty."""
    return _sheets(path, Hints(expected, given or FileParams(), trained or Reading()), whole=False)


def _sheets(path: Path, hints: Hints, whole: bool) -> Iterator[Sheet]:
    if not path.is_file():
        fault = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {fault}. Give the path of a CSV, xlsx or Parquet file.")
    is_empty = True
    try:
        for sheet in _read_format(path, hints, whole):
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


def _read_format(path: Path, hints: Hints, whole: bool) -> Iterator[Sheet]:
    with path.open("rb") as file:
        magic = file.read(5)
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from nearkin.files.workbook import read_workbook

        return read_workbook(path, hints)
    # A header may start with PAR1 too, but not with a control character after it.
    if magic.startswith(b"PAR1") and magic[4:] not in b"\t\r\n" and magic[4:] < b" ":
        from nearkin.files.parquet import check_parquet_size, read_parquet

        if whole:
            check_parquet_size(path)
        return read_parquet(path, hints)
    gzipped = magic.startswith(b"\x1f\x8b")
    if gzipped and whole:
        check_gzip_size(path)
    return _read_text(path, hints, gzipped)


def _read_text(path: Path, hints: Hints, gzipped: bool) -> Iterator[Sheet]:
    with open_text(path, hints, gzipped) as file:
        yield from read_arff(path, file) if is_arff(file) else read_delimited(path, file, hints)
