"""Match the columns that the user's settings name to the columns of the file."""

from dataclasses import dataclass, replace
from typing import Literal

from nearkin.base.errors import InputError
from nearkin.params.choices import Task
from nearkin.params.load import LoadParams, Merge, Percent, Words
from nearkin.params.sections import SplitParams
from nearkin.tables.cell import fold
from nearkin.tables.column import Column
from nearkin.tables.links import COPIES, ROW_ORDER
from nearkin.tables.roles import holds_numbers
from nearkin.tables.sheet import Sheet


@dataclass(frozen=True)
class Choices:
    target: str | None
    task: Task | None
    # A column, or else what `split.group` and `split.time` may say in place of one.
    group: str | Literal[False] | None
    time: str | Literal[False] | None
    # Each with the reason to give.
    drop: dict[str, str]
    keep: set[str]
    categorical: set[str]
    missing: dict[str, tuple[str, ...]]
    not_missing: dict[str, tuple[str, ...]]
    percent: Percent
    merge: Merge
    notes: tuple[str, ...]

    def columns(self, sheet: Sheet) -> dict[str, Column]:
        sheet = replace(sheet, style=replace(sheet.style, percent=self.percent))
        return {
            name: Column(
                sheet, name, self.missing.get(name, ()), self.not_missing.get(name, ()), self.merge
            )
            for name in sheet.cells.column_names
        }


def resolve_choices(sheet: Sheet, params: LoadParams, split: SplitParams | None) -> Choices:
    """With no `split`, no column is set apart to tie rows together."""
    names = sheet.names
    target = None if params.target is None else _target(sheet, params.target)
    group = _link_column(sheet, split.group, COPIES, "split.group") if split else False
    time = _link_column(sheet, split.time, ROW_ORDER, "split.time") if split else False

    # The shipped settings drop Id, and should not fail on a table that has none.
    absent = [name for name in params.drop if fold(name) == "id" and not names.find(name)]
    drop = {names.require(name, "load.drop") for name in params.drop if name not in absent}
    keep = {names.require(name, "load.keep") for name in params.keep}
    categorical = {names.require(name, "load.categorical") for name in params.categorical}
    missing = _by_column(sheet, params.missing, "load.missing")
    not_missing = _by_column(sheet, params.not_missing, "load.not_missing")
    if params.not_missing and not isinstance(params.not_missing, dict):
        # Among measurements, a word that is no gap could only be an error.
        for name in sheet.cells.column_names:
            if name not in (target, *categorical) and holds_numbers(Column(sheet, name)):
                del not_missing[name]
    # A word may be a gap everywhere but in one column.
    if not isinstance(params.missing, dict):
        for name, words in not_missing.items():
            missing[name] = tuple(w for w in missing[name] if fold(w) not in map(fold, words))

    if both := sorted(drop & keep):
        raise InputError(f"{both[0]} is in both load.drop and load.keep. Remove it from one.")
    if target in drop:
        raise InputError(f"{target} is the target, but is in load.drop. Remove it from there.")
    for key, name in (("split.group", group), ("split.time", time)):
        if name and name == target:
            raise InputError(f"{target} is both the target and {key}. Name another column.")
    notes = tuple(f"load.drop names {name}, but the table has no such column." for name in absent)
    return Choices(
        target,
        params.task or ("classes" if target in categorical | sheet.categorical else None),
        group,
        time,
        dict.fromkeys(drop, "named in load.drop"),
        keep,
        categorical,
        missing,
        not_missing,
        params.percent,
        params.merge,
        notes,
    )


def _link_column(
    sheet: Sheet, name: str | Literal[False] | None, word: str, setting: str
) -> str | Literal[False] | None:
    if name is None or name is False:
        return name
    return (sheet.names.find(name) or word) if name == word else sheet.names.require(name, setting)


def _by_column(sheet: Sheet, words: Words, setting: str) -> dict[str, tuple[str, ...]]:
    if isinstance(words, dict):
        return {sheet.names.require(name, setting): listed for name, listed in words.items()}
    return dict.fromkeys(sheet.cells.column_names, words)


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
