"""Turn the command's options into the keys of params.yaml."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from nearkin.errors import InputError

# By key in params.yaml: the option's name, and its value.
Arguments = dict[str, tuple[str, Any]]

FILE_KEYS = ("sheet", "skip", "header", "separator", "decimal", "encoding")
_KEYS = (*FILE_KEYS, "target", "drop", "keep", "categorical", "percent", "merge")
_WORD_KEYS = ("missing", "not_missing")


def parts(options: list[str] | None) -> list[str]:
    """Let `--distance a,b` stand for `--distance a --distance b`."""
    return [part.strip() for option in options or [] for part in option.split(",")]


def load_arguments(file: Path | None, options: Mapping[str, Any]) -> Arguments:
    """Pick the `load` params from a command's options, which have the same names."""
    values = {key: options[key] for key in _KEYS}
    values |= {key: _by_column(options[key] or [], _option(key)) for key in _WORD_KEYS}
    arguments = {f"load.{key}": (_option(key), value) for key, value in values.items()}
    return {"load.path": ("FILE", str(file or "")), **arguments}


def with_option_names(message: str) -> str:
    """Return a message that names the command's options in the place of params."""
    message = message.replace("set load.header to false", "give --no-header")
    keys = "|".join((*_KEYS, *_WORD_KEYS))
    pattern = rf"(?<![\w/.])(?:load\.({keys})|split\.(group))\b"
    return re.sub(pattern, lambda found: _option(found[1] or found[2]), message)


def refuse_project_table(out: Path | None, model: Path | None = None) -> None:
    """Refuse to write over a table that a project near `out`, `model` or here depends on."""
    if out is None or not out.is_file():
        return
    places = [Path.cwd() / "here", out.absolute(), out.resolve(), (model or out).resolve()]
    for folder in dict.fromkeys(folder for place in places for folder in place.parents):
        for role, table in _project_tables(folder):
            if table.is_file() and table.samefile(out):
                raise InputError(
                    f"{out} is the {role} table of the project in {folder}, and is never "
                    "overwritten. Name another file."
                )


def _project_tables(folder: Path) -> Iterator[tuple[str, Path]]:
    from nearkin.params.file import read_params
    from nearkin.pipeline.paths import PARAMS

    # Other tools have a params.yaml too.
    with suppress(InputError, OSError):
        params = read_params(folder / PARAMS)
        yield "training", folder / params.load.path
        yield from (("test", folder / name) for name in params.test.files)


def _option(key: str) -> str:
    return "--" + key.replace("_", "-")


def _by_column(options: list[str], name: str) -> dict[str, list[str]] | list[str]:
    by_column: dict[str, list[str]] = {}
    for option in options:
        column, _, value = option.rpartition("=")
        by_column.setdefault(column, []).append(value)
    if "" in by_column and len(by_column) > 1:
        raise InputError(f"Give every {name} a column, as in Glucose=0, or give none of them one.")
    return by_column.get("", by_column or [])
