"""The files of a new project, made from the ones that nearkin's own repository runs."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from nearkin.base.version import PACKAGE, build_id, text_hash
from nearkin.cli.params_text import with_values
from nearkin.params.file import read_params_text
from nearkin.pipeline.paths import PARAMS, STAMP

# A wheel carries the files inside the package. In a checkout they are at its root.
_ROOT = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
IRIS = _ROOT / "data/raw/Iris.csv"
COPIED = ("stages/*.py", ".dvc/plots/*.json")
# The hashes of the files as nearkin wrote them, by which an upgrade knows the user's edits.
WRITTEN = Path(".dvc/nearkin.json")


def pipeline_files() -> dict[Path, bytes]:
    """Return the files that belong to this version of nearkin."""
    pipeline = _project_pipeline((_ROOT / "dvc.yaml").read_text("utf-8"))
    return _copies(*COPIED) | {Path("dvc.yaml"): pipeline.encode()}


def records(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Return the records of these pipeline files and of this build, to be written last."""
    hashes = {path.as_posix(): text_hash(content) for path, content in files.items()}
    return {
        WRITTEN: f"{json.dumps(hashes, indent=2)}\n".encode(),
        STAMP: f"{build_id()}\n".encode(),
    }


def _project_pipeline(text: str) -> str:
    """Return a dvc.yaml whose stages depend on the record of the build, in place of its code."""
    pipeline = yaml.safe_load(text)
    for stage in pipeline["stages"].values():
        body = stage.get("do", stage)
        kept = [dep for dep in body["deps"] if not dep.startswith("src/") and dep != str(STAMP)]
        body["deps"] = [*kept, str(STAMP)]
    dumped = yaml.dump(pipeline, None, _PipelineDumper, sort_keys=False, allow_unicode=True)
    spaced = re.sub(r"(?<!:)\n(?=(  )?\w)", "\n\n", dumped)
    return f"# Settings are in {PARAMS}. `nearkin init . --upgrade` replaces this file.\n{spaced}"


def support_files(original: Path | None) -> dict[Path, bytes]:
    """Return the settings for git and DVC. `original` is the user's file, if in the folder."""
    files = _copies(".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore")
    # Here even Iris is DVC's to keep.
    rules = files[Path(".gitignore")].decode().replace("!/data/raw/Iris.csv\n", "")
    if original:
        rules += "\n/" + re.sub(r"([\[\]*?\\ ])", r"\\\1", original.as_posix()) + "\n"
    files[Path(".gitignore")] = rules.encode(errors="surrogateescape")
    return files


def shipped_params() -> str:
    return read_params_text(_ROOT / PARAMS)


def params_file(values: Mapping[str, Any]) -> bytes:
    """Return the shipped params.yaml, comments and all, with each {"section.key": value} set."""
    return with_values(shipped_params(), values).encode()


def _copies(*patterns: str) -> dict[Path, bytes]:
    paths = sorted(path for pattern in patterns for path in _ROOT.glob(pattern))
    return {path.relative_to(_ROOT): path.read_bytes() for path in paths}


class _PipelineDumper(yaml.SafeDumper):
    """Writes every stage in full, with its lists indented."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)
