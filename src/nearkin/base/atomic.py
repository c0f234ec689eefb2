"""Write a file whole or not at all."""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

from nearkin.base.errors import InputError


@contextmanager
def atomic_write(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is complete.

    A link is written through, and a file that exists keeps its owner and mode. `inputs` are the
    files being read, which must never be replaced.
    """
    previous = _replaceable(path, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".nearkin-{os.urandom(6).hex()}.partial")
    # What replaces a private file must not be readable by others while it is being written.
    mode = previous.st_mode & 0o600 if previous else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _put_in_place(partial, target, previous)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _replaceable(path: Path, inputs: Iterable[Path]) -> os.stat_result | None:
    """Return the status of the file that `path` leads to, if there is one."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input, and is never overwritten. Name another file.")
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not a regular file. Name a file to write.")
    # This is also how DVC protects its cache, when it links files to it.
    if not status.st_mode & stat.S_IWUSR:
        raise InputError(f"{path} is read-only. Remove it, or name another file.")
    return status


def _put_in_place(partial: Path, target: Path, previous: os.stat_result | None) -> None:
    if previous:
        owner = attrgetter("st_uid", "st_gid")
        if previous.st_nlink > 1 or owner(previous) != owner(partial.stat()):
            # A rename would part the file from its other names, or change who may read it.
            shutil.copyfile(partial, target)
            return
        partial.chmod(stat.S_IMODE(previous.st_mode))
    partial.replace(target)


def write_bytes(content: bytes, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(content)


def write_text(text: str, path: Path) -> None:
    write_bytes(text.encode(), path)


def write_json(content: Any, path: Path) -> None:
    write_text(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", path)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
