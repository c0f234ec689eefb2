"""Turn the command's options into the keys of params.yaml."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from nearkin.base.errors import InputError, renamed
from nearkin.params.sections import Params

# By key in params.yaml: the option's name, and its value.
Arguments = dict[str, tuple[str, Any]]

FILE_KEYS = ("sheet", "skip", "header", "separator", "decimal", "encoding")
# The keys whose option is not simply --key.
_RENAMED = {
    "scale.method": "scale",
    "impute.k": "k",
    "split.n_splits": "splits",
    "split.n_folds": "folds",
    "sweep.variants": "variant",
    "sweep.distances": "distance",
}
_NO_TABLES = (".yaml", ".yml", ".toml", ".json", ".lock", ".dvc", ".nearkin", ".py", ".md")


def _option_names() -> dict[str, str]:
    keys = [
        f"{section}.{key}"
        for section in ("load", "scale", "impute", "split", "sweep", "select_k")
        for key in Params.model_fields[section].annotation.model_fields  # type: ignore[union-attr]
    ]
    names = {key: _RENAMED.get(key, key.partition(".")[2]) for key in keys if key != "load.path"}
    return {key: "--" + name.replace("_", "-") for key, name in names.items()}


# Each key of params.yaml that a command may have an option for, and that option.
OPTIONS = _option_names()


def arguments_from(file: Path | None, options: Mapping[str, Any]) -> Arguments:
    """Pick the params from a command's options, which are known by their names."""
    readers: dict[str, Callable[[list[str], str], Any]] = {
        "load.missing": _by_column,
        "load.not_missing": _by_column,
        "sweep.variants": _parts,
        "sweep.distances": _parts,
        "sweep.weights": _parts,
        "sweep.class_weight": _costs,
    }
    arguments: Arguments = {"load.path": ("FILE", str(file or ""))}
    for key, option in OPTIONS.items():
        if (name := option[2:].replace("-", "_")) in options:
            value = readers[key](options[name] or [], option) if key in readers else options[name]
            arguments[key] = option, value
    return arguments


def with_option_names(message: str) -> str:
    """Return a message that names the command's options in the place of params."""
    return renamed(message.replace("set load.header to false", "give --no-header"), OPTIONS)


def refuse_to_overwrite(out: Path | None, model: Path | None = None) -> None:
    """Refuse to write over settings, code, or a table of a project near `out`, `model` or here."""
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
    # A link is written through, so it is the name at its end that counts.
    if (ending := out.resolve().suffix.lower()) in _NO_TABLES:
        raise InputError(
            f"{out} exists, and a {ending} file is no table, so it is never overwritten. "
            "Name another file."
        )


def _project_tables(folder: Path) -> Iterator[tuple[str, Path]]:
    from nearkin.params.file import read_params
    from nearkin.pipeline.paths import PARAMS

    # Other tools have a params.yaml too.
    with suppress(InputError, OSError):
        params = read_params(folder / PARAMS)
        yield "training", folder / params.load.path
        yield from (("test", folder / name) for name in params.test.files)


def _parts(options: list[str], _: str) -> list[str] | None:
    """Let `--distance a,b` stand for `--distance a --distance b`."""
    return [part.strip() for option in options for part in option.split(",")] or None


def _costs(options: list[str], name: str) -> dict[str, str] | str | None:
    if options in ([], ["balanced"]):
        return options[0] if options else None
    if unpaired := [option for option in options if "=" not in option]:
        raise InputError(f"{name} is {unpaired[0]!r}, but it should be balanced, or as in Yes=5.")
    return dict(option.rsplit("=", 1) for option in options)


def _by_column(options: list[str], name: str) -> dict[str, list[str]] | list[str]:
    by_column: dict[str, list[str]] = {}
    for option in options:
        column, _, value = option.rpartition("=")
        by_column.setdefault(column, []).append(value)
    if "" in by_column and len(by_column) > 1:
        raise InputError(f"Give every {name} a column, as in Glucose=0, or give none of them one.")
    return by_column.get("", by_column or [])
