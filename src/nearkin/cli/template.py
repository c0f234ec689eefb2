"""The files of a new project, made from the ones that nearkin's own repository runs."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from nearkin.pipeline.paths import PARAMS, STAMP
from nearkin.version import PACKAGE, build_id

# A wheel carries the files inside the package. In a checkout they are at its root.
_ROOT = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
IRIS = _ROOT / "data/raw/Iris.csv"


def pipeline_files() -> dict[Path, bytes]:
    """Return the files that belong to this version of nearkin. The record of it comes last."""
    pipeline = _yaml().load(_ROOT / "dvc.yaml")
    for stage in pipeline["stages"].values():
        deps = stage.get("do", stage)["deps"]
        deps[:] = [dep for dep in deps if not dep.startswith("src/")] + [str(STAMP)]
    return {
        **_copies("stages/*.py", ".dvc/plots/*.json"),
        Path("dvc.yaml"): _dumped(pipeline),
        STAMP: f"{build_id()}\n".encode(),
    }


def support_files(original: Path | None) -> dict[Path, bytes]:
    """Return the settings for git and DVC. `original` is the user's file, if in the folder."""
    files = _copies(".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore")
    # Here even Iris is DVC's to keep.
    rules = files[Path(".gitignore")].decode().replace("!/data/raw/Iris.csv\n", "")
    if original:
        rules += "\n/" + re.sub(r"([\[\]*?\\ ])", r"\\\1", original.as_posix()) + "\n"
    files[Path(".gitignore")] = rules.encode(errors="surrogateescape")
    return files


def params_file(load: Mapping[str, Any], k_max: int) -> bytes:
    """Return params.yaml, comments and all, for the user's table."""
    params = _yaml().load(_ROOT / PARAMS)
    for key, value in load.items():
        params["load"][key] = _in_one_line(value)
    params["sweep"]["k_max"] = k_max
    params["evaluate"]["fixed_k"] = min(params["evaluate"]["fixed_k"], k_max)
    return _dumped(params)


def _in_one_line(value: Any) -> Any:
    yaml, text = _yaml(), io.StringIO()
    yaml.representer.default_flow_style = True
    yaml.dump([value], text)
    return yaml.load(text.getvalue())[0]


def _copies(*patterns: str) -> dict[Path, bytes]:
    paths = sorted(path for pattern in patterns for path in _ROOT.glob(pattern))
    return {path.relative_to(_ROOT): path.read_bytes() for path in paths}


def _yaml() -> YAML:
    yaml = YAML()
    yaml.width = 1000
    yaml.indent(sequence=4, offset=2)
    # Otherwise null is written as nothing at all.
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _dumped(content: Any) -> bytes:
    file = io.BytesIO()
    _yaml().dump(content, file)
    return file.getvalue()
