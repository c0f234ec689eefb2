"""Turn the command's options into the keys of params.yaml."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nearkin.base.errors import InputError
from nearkin.params.keys import Key, SettingError, Settings


def settings_from(options: Mapping[str, Any]) -> Settings:
    """Return the settings among a command's options."""
    readers: dict[Key, Callable[[Sequence[str], Key], Any]] = {
        Key.MISSING: _by_column,
        Key.NOT_MISSING: _by_column,
        Key.VARIANTS: _parts,
        Key.DISTANCES: _parts,
        Key.WEIGHTS: _parts,
        Key.CLASS_WEIGHT: _costs,
    }
    settings = {key: options[key.option] for key in Key if key.option in options}
    for key in settings.keys() & readers.keys():
        settings[key] = readers[key](settings[key] or [], key)
    return settings


def _parts(options: Sequence[str], _: Key) -> list[str] | None:
    """Let `--distance a,b` stand for `--distance a --distance b`."""
    return [part.strip() for option in options for part in option.split(",")] or None


def _costs(options: Sequence[str], key: Key) -> dict[str, str] | str | None:
    if list(options) in ([], ["balanced"]):
        return options[0] if options else None
    if unpaired := [option for option in options if "=" not in option]:
        raise SettingError(key, f"is {unpaired[0]!r}, but it should be balanced, or as in Yes=5.")
    return dict(option.rsplit("=", 1) for option in options)


def _by_column(options: Sequence[str], key: Key) -> dict[str, list[str]] | list[str]:
    by_column: dict[str, list[str]] = {}
    for option in options:
        column, _, value = option.rpartition("=")
        by_column.setdefault(column, []).append(value)
    if "" in by_column and len(by_column) > 1:
        raise InputError(f"Give every {key} a column, as in Glucose=0, or give none of them one.")
    return by_column.get("", by_column or [])
