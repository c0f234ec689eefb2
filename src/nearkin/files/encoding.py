"""Open a text file, gzipped or not, in whichever encoding it has."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from nearkin.base.errors import InputError
from nearkin.files.limits import check_unpacked
from nearkin.files.sheet import Hints
from nearkin.params.keys import Key

SAMPLE_SIZE = 1 << 22
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


@contextmanager
def open_text(path: Path, hints: Hints, gzipped: bool) -> Iterator[TextIO]:
    opener = gzip.open if gzipped else open
    with opener(path, "rb") as raw:
        encoding = hints.given.encoding or _encoding(path, raw.read(SAMPLE_SIZE), hints)
    try:
        with opener(path, "rt", encoding=encoding) as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{path} was read as {encoding} text, but has bytes that are not "
            f"({getattr(error, 'reason', error)}). Save it as CSV in UTF-8, or set {Key.ENCODING}."
        ) from None


def encoding_notes(file: TextIO, hints: Hints) -> tuple[str, ...]:
    if hints.given.encoding or file.encoding in _UNICODE:
        return ()
    name = file.encoding.replace("cp125", "Windows-125")
    return (f"The file is not UTF-8, so it was read as {name}. For another, set {Key.ENCODING}.",)


def check_gzip_size(path: Path) -> None:
    """Unpack without keeping anything, as the size that a gzip file states wraps at 4 GB."""
    with gzip.open(path) as file:
        while file.read(SAMPLE_SIZE):
            check_unpacked(path, file.tell())


def _encoding(path: Path, start: bytes, hints: Hints) -> str:
    # A table has too little prose to tell one code page from another, so only one is offered.
    offered = ("ascii", *_UNICODE, hints.trained.encoding or "cp1252")
    try:
        found = chardet.detect(
            start,
            max_bytes=SAMPLE_SIZE,
            include_encodings=offered,
            compat_names=False,
            no_match_encoding=None,
        )["encoding"]
    except ValueError:
        raise InputError(
            f"The model's table was in {offered[-1]}, which cannot be told from a file's bytes. "
            f"Set {Key.ENCODING} for {path}."
        ) from None
    if found is None:
        raise InputError(
            f"{path} is not a table in a known format, or is full of control characters. "
            f"Save it as CSV, xlsx or Parquet, or if it is text, set {Key.ENCODING}."
        )
    return found.replace("ascii", "utf-8")  # The same, until a later row has an accent.
