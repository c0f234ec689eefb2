"""Arrays and a JSON header in one file, which `numpy.load` opens. Nothing in it is pickled."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.base.atomic import atomic_write

_HEADER = "header.json"


def write_archive(path: Path, header: Any = None, **arrays: np.ndarray | None) -> None:
    """Write the same bytes for the same content: ZipInfo's date is fixed, unlike `np.savez`'s."""
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, allow_nan=False))
        for name, array in arrays.items():
            if array is not None:
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    return read_archive(path)[1]


def read_archive(path: Path) -> tuple[Any, dict[str, np.ndarray]]:
    """Return the header and the arrays, each checked against its checksum."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > path.stat().st_size:
            raise ValueError("it unpacks to more than its own size")
        arrays = {}
        for name in archive.namelist():
            if name != _HEADER:
                with archive.open(name) as member:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member)
                    if member.read(1):
                        raise ValueError(f"{name} is longer than its shape says")
        return json.loads(archive.read(_HEADER)), arrays
