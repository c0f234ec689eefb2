"""Match the columns that the user's settings name to the columns of the file."""

from dataclasses import dataclass

from nearkin.errors import InputError
from nearkin.params.load import LoadParams
from nearkin.tables.cell import fold
from nearkin.tables.sheet import Sheet


@dataclass(frozen=True)
class Choices:
    target: str | None
    group: str | None
    drop: set[str]
    keep: set[str]
    categorical: set[str]
    missing: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


def resolve_choices(sheet: Sheet, params: LoadParams, group: str | None) -> Choices:
    names = sheet.names
    target = None if params.target is None else _target(sheet, params.target)
    if group == "duplicates":
        group = names.find(group)
    elif group is not None:
        group = names.require(group, "split.group")

    # The shipped settings drop Id, and should not fail on a table that has none.
    absent = [name for name in params.drop if fold(name) == "id" and not names.find(name)]
    drop = {names.require(name, "load.drop") for name in params.drop if name not in absent}
    keep = {names.require(name, "load.keep") for name in params.keep}
    categorical = {names.require(name, "load.categorical") for name in params.categorical}
    if isinstance(params.missing, dict):
        missing = {names.require(n, "load.missing"): words for n, words in params.missing.items()}
    else:
        missing = dict.fromkeys(sheet.cells.column_names, params.missing)

    if both := sorted(drop & keep):
        raise InputError(f"{both[0]} is in both load.drop and load.keep. Remove it from one.")
    if target in drop:
        raise InputError(f"{target} is the target, but is in load.drop. Remove it from there.")
    if target is not None and target == group:
        raise InputError(f"{target} is both the target and split.group. Group by another column.")
    notes = tuple(f"load.drop names {name}, but the table has no such column." for name in absent)
    return Choices(target, group, drop, keep, categorical, missing, notes)


def _target(sheet: Sheet, name: str) -> str:
    end = {"first": 0, "last": -1}.get(fold(name))
    if end is not None and not sheet.names.find(name):
        return sheet.cells.column_names[end]
    if not sheet.has_header and not sheet.names.find(name):
        raise InputError(
            f"The target is {name}, but {sheet.path} has no header, so its columns are called 1 "
            f"to {sheet.cells.num_columns}. Give one of those numbers, or first, or last."
        )
    return sheet.names.require(name, "load.target")
