"""`nearkin init --upgrade`: move a project to this version, and lose nothing of the user's."""

import json
import os
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from nearkin.base.atomic import read_json, write_bytes, write_text
from nearkin.base.errors import InputError, listing, tell
from nearkin.base.version import text_hash
from nearkin.cli.params_text import with_values
from nearkin.cli.template import COPIED, WRITTEN, pipeline_files, records, shipped_params
from nearkin.params.file import checked_params, parse_params, read_params_text
from nearkin.pipeline.paths import PARAMS, STAMP

# What an omitted key meant in 0.1.0, where that has changed. The upgrade writes it out.
_DEFAULTS_OF_0_1_0: dict[str, Any] = {
    "load.task": "classes",
    "sweep.variants": ["plain"],
    "sweep.k_max": 15,
    "sweep.k_step": 1,
    "sweep.distances": ["euclidean"],
    "sweep.p": 3,
    "sweep.weights": ["uniform"],
}
# That version kept no record of what it wrote.
_WRITTEN_BY_0_1_0 = Path(__file__).with_name("written_by_0.1.0.json")


def run_upgrade(folder: Path) -> None:
    """The records are written last, so an interrupted upgrade can be repeated."""
    if not (folder / STAMP).is_file():
        raise InputError(f"{folder} has no {STAMP}, so `nearkin init` did not make it.")
    _upgrade_params(folder)
    files = pipeline_files()
    _make_way(folder, files)
    for path, content in (files | records(files)).items():
        write_bytes(content, folder / path)
    print("The project now uses this version of nearkin. `dvc repro` will remake its results.")


def _upgrade_params(folder: Path) -> None:
    text, shipped = read_params_text(folder / PARAMS), shipped_params()
    theirs = _by_name(parse_params(text))
    # An omitted key meant its default, and not the shipped value, which may be Iris's.
    meant = _by_name(checked_params(parse_params(text)).model_dump(mode="json"))
    is_0_1_0 = (folder / STAMP).read_bytes().startswith(b"0.1.0")
    kept = {
        key: value
        for key, value in _DEFAULTS_OF_0_1_0.items()
        if is_0_1_0 and theirs.get(key) is None
    }
    omitted = {key: meant[key] for key in _by_name(parse_params(shipped)) if key not in theirs}
    if values := omitted | kept:
        upgraded = with_values(text, values, shipped)
        _require_same(theirs, upgraded, values)
        write_text(upgraded, folder / PARAMS)
        tell(f"Set {listing(values, most=len(values))} in {PARAMS}.")


def _by_name(values: Any) -> dict[str, Any]:
    sections = values.items() if isinstance(values, dict) else []
    return {
        f"{section}.{key}": value
        for section, entries in sections
        if isinstance(entries, dict)
        for key, value in entries.items()
    }


def _require_same(theirs: dict[str, Any], upgraded: str, values: dict[str, Any]) -> None:
    """YAML has more layouts than `with_values` can edit, such as aliases."""
    expected = theirs | _by_name(parse_params(with_values("{}", values)))
    with suppress(InputError):
        if _by_name(parse_params(upgraded)) == expected:
            return
    lines = listing((f"{key} to {json.dumps(values[key])}" for key in values), most=len(values))
    raise InputError(f"{PARAMS} has a layout that nearkin cannot edit. Set {lines} yourself.")


def _make_way(folder: Path, files: dict[Path, bytes]) -> None:
    """Set aside what the user edited, and remove unedited files that this version lacks."""
    written = _written(folder)
    present = {path.relative_to(folder) for pattern in COPIED for path in folder.glob(pattern)}
    # A file that nearkin neither wrote nor ships is the user's own, and stays.
    retired = {path for path in present if path.as_posix() in written} - files.keys()
    for path in sorted(path for path in {*files, *retired} if (folder / path).exists()):
        unedited = {written.get(path.as_posix()), path in files and text_hash(files[path])}
        if not (folder / path).is_file() or text_hash((folder / path).read_bytes()) not in unedited:
            names = chain([f"{path}.old"], (f"{path}.old.{number}" for number in count(2)))
            name = next(name for name in names if not os.path.lexists(folder / name))
            (folder / path).rename(folder / name)
            tell(f"Kept your {path} as {name}.")
        elif path in retired:
            (folder / path).unlink()
            tell(f"Removed {path}, which this version does not use.")


def _written(folder: Path) -> dict[str, str]:
    # A lost or damaged record costs only some needless .old files.
    with suppress(FileNotFoundError, TypeError, ValueError):
        return dict(read_json(folder / WRITTEN))
    return read_json(_WRITTEN_BY_0_1_0)
