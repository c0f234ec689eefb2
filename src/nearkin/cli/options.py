"""Turn the command's options into the keys of params.yaml."""

from pathlib import Path
from typing import Any

from nearkin.errors import InputError

# By key in params.yaml: the option's name, and its value.
Arguments = dict[str, tuple[str, Any]]


def parts(options: list[str] | None) -> list[str]:
    """Let `--distance a,b` stand for `--distance a --distance b`."""
    return [part.strip() for option in options or [] for part in option.split(",")]


def load_arguments(
    file: Path | None,
    target: str | None,
    drop: list[str] | None,
    keep: list[str] | None,
    categorical: list[str] | None,
    missing: list[str] | None,
) -> Arguments:
    return {
        "load.path": ("FILE", str(file or "")),
        "load.target": ("--target", target),
        "load.drop": ("--drop", drop),
        "load.keep": ("--keep", keep),
        "load.categorical": ("--categorical", categorical),
        "load.missing": ("--missing", _missing(missing or [])),
    }


def _missing(options: list[str]) -> dict[str, list[str]] | list[str]:
    by_column: dict[str, list[str]] = {}
    for option in options:
        column, _, value = option.rpartition("=")
        by_column.setdefault(column, []).append(value)
    if "" in by_column and len(by_column) > 1:
        raise InputError(
            "Give every --missing a column, as in Glucose=0, or give none of them one."
        )
    return by_column.get("", by_column or [])
