"""Write a file whole or not at all."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from nearkin.errors import InputError


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is complete.

    `inputs` are the files being read, which must never be replaced.
    """
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input, and is never overwritten. Name another file.")
        if not path.is_file():
            raise InputError(f"{path} is not a regular file. Name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".nearkin-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def write_json(content: Any, path: Path) -> None:
    write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", path)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
