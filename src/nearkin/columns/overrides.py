"""Match the columns that the user's settings name to the columns of the file."""

from dataclasses import dataclass, replace
from typing import Literal

from nearkin.base.errors import InputError, suggestion
from nearkin.base.text import fold
from nearkin.columns.missing import find_missing_text
from nearkin.columns.number import holds_numbers
from nearkin.columns.sheet_column import SheetColumn
from nearkin.data.feature import Kind
from nearkin.data.link import COPIES, ROW_ORDER
from nearkin.files.numerals import readings
from nearkin.files.sheet import Sheet
from nearkin.params.choices import Task
from nearkin.params.keys import Key, SettingError
from nearkin.params.load import LoadParams, Words
from nearkin.params.sections import SplitParams


@dataclass(frozen=True)
class Overrides:
    params: LoadParams
    target: str | None
    task: Task | None
    # A column, or else what `split.group` and `split.time` may say in place of one.
    group: str | Literal[False] | None
    time: str | Literal[False] | None
    drop: dict[str, str]  # each with the reason to give
    wanted: set[str]  # to be used, even if they seem to name the rows
    kinds: dict[str, Kind]
    missing: dict[str, tuple[str, ...]]
    not_missing: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]

    def columns(self, sheet: Sheet) -> dict[str, SheetColumn]:
        columns = {}
        for name in sheet.cells.column_names:
            is_declared = name in sheet.categorical  # Then its levels are no slips.
            columns[name] = SheetColumn(
                name=name,
                sheet=sheet,
                style=replace(sheet.style, percent=self.params.percent),
                missing=self.missing.get(name, ()),
                not_missing=self.not_missing.get(name, ()),
                merge="none" if is_declared else self.params.merge,
                stated=self.kinds.get(name, "category" if is_declared else None),
                date_format=self.params.date_format,
            )
        # A format that has a mark of its own for missing means any other word as written.
        find_missing_text(columns.values(), None if sheet.null_text else self.target)
        return columns


def resolve_overrides(sheet: Sheet, params: LoadParams, split: SplitParams | None) -> Overrides:
    """With no `split`, no column is set apart to tie rows together."""
    names = sheet.names
    target = None if params.target is None else _target(sheet, params.target)
    group = _link_column(sheet, split.group, COPIES, Key.GROUP) if split else False
    time = _link_column(sheet, split.time, ROW_ORDER, Key.TIME) if split else False

    # The shipped settings drop Id, and should not fail on a table that has none.
    absent = [name for name in params.drop if fold(name) == "id" and not names.find(name)]
    drop = {require_column(sheet, name, Key.DROP) for name in params.drop if name not in absent}
    keep = {require_column(sheet, name, Key.KEEP) for name in params.keep}
    for shown in params.show:
        require_column(sheet, shown, Key.SHOW)
    kinds = _kinds(sheet, params)
    categorical = {name for name, kind in kinds.items() if kind == "category"}
    missing = _by_column(sheet, params.missing, Key.MISSING)
    not_missing = _by_column(sheet, params.not_missing, Key.NOT_MISSING)
    if params.not_missing and not isinstance(params.not_missing, dict):
        # Among measurements, such a word is missing whatever it is among text.
        numbers = tuple(word for word in params.not_missing if readings(word))
        for name in sheet.cells.column_names:
            column = SheetColumn(name=name, sheet=sheet, style=sheet.style)
            if name not in (target, *categorical) and holds_numbers(column):
                not_missing[name] = numbers
    # A word may be a missing value everywhere but in one column.
    if not isinstance(params.missing, dict):
        for name, words in not_missing.items():
            missing[name] = tuple(w for w in missing[name] if fold(w) not in map(fold, words))

    if both := sorted(drop & keep):
        raise InputError(f"{both[0]} is in both {Key.DROP} and {Key.KEEP}. Remove it from one.")
    if target in drop:
        raise InputError(f"{target} is the target, but is in {Key.DROP}. Remove it from there.")
    for key, linked in ((Key.GROUP, group), (Key.TIME, time)):
        if linked and linked == target:
            raise InputError(f"{target} is both the target and {key}. Name another column.")
    notes = tuple(f"{Key.DROP} names {name}, but the table has no such column." for name in absent)
    for name in keep - kinds.keys():
        if SheetColumn(name=name, sheet=sheet, style=sheet.style).is_padded:
            kinds[name] = "number"
    return Overrides(
        params,
        target,
        params.task or ("classes" if target in categorical | sheet.categorical else None),
        group,
        time,
        dict.fromkeys(drop, f"named in {Key.DROP}"),
        keep | kinds.keys(),
        kinds,
        missing,
        not_missing,
        notes,
    )


def _kinds(sheet: Sheet, params: LoadParams) -> dict[str, Kind]:
    lists: dict[Kind, tuple[Key, tuple[str, ...]]] = {
        "category": (Key.CATEGORICAL, params.categorical),
        "date": (Key.DATES, params.dates),
        "text": (Key.TEXT, params.text),
    }
    kinds: dict[str, Kind] = {}
    for kind, (key, names) in lists.items():
        for name in (require_column(sheet, each, key) for each in names):
            if kinds.setdefault(name, kind) != kind:
                other = lists[kinds[name]][0]
                raise InputError(f"{name} is in both {other} and {key}. Remove it from one.")
    return kinds


def _link_column(
    sheet: Sheet, name: str | Literal[False] | None, word: str, setting: Key
) -> str | Literal[False] | None:
    if name is None or name is False:
        return name
    return (
        (sheet.names.find(name) or word) if name == word else require_column(sheet, name, setting)
    )


def _by_column(sheet: Sheet, words: Words, setting: Key) -> dict[str, tuple[str, ...]]:
    if isinstance(words, dict):
        return {require_column(sheet, name, setting): listed for name, listed in words.items()}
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
    return require_column(sheet, name, Key.TARGET)


def require_column(sheet: Sheet, name: str, setting: Key) -> str:
    if (found := sheet.names.find(name)) is None:
        hint = suggestion(name, sheet.cells.column_names)
        raise SettingError(setting, f"names {name}, but the table has no such column. {hint}")
    return found
