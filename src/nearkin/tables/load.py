"""Turn a sheet into a table to learn from, and account for every row and column of it."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.errors import InputError, count, listing
from nearkin.params.load import LoadParams
from nearkin.tables import roles
from nearkin.tables.cell import fold, quoted, spelling
from nearkin.tables.choices import Choices, resolve_choices
from nearkin.tables.column import Categories, Column, matches
from nearkin.tables.labels import read_labels
from nearkin.tables.read import read_sheet
from nearkin.tables.sheet import Sheet
from nearkin.tables.table import ColumnNote, Table

# NumPy gives every name the room of the longest.
_MAX_ID_LENGTH = 64
_PADDED = "codes with leading zeros"
_TOTALS = re.compile(r"((grand |sub)?totals?|sum|average|mean|summe|gesamt):?")


def load_table(params: LoadParams, group: str | None = None) -> Table:
    """Read the file that `params` names. `group` is a column to keep as groups of rows."""
    return table_from_sheet(read_source(params, group), params, group)


def read_source(params: LoadParams, group: str | None = None) -> Sheet:
    expected = [name for name in (params.target, group) if name and name not in ("first", "last")]
    return read_sheet(Path(params.path), expected)


def table_from_sheet(sheet: Sheet, params: LoadParams, group: str | None = None) -> Table:
    choices = resolve_choices(sheet, params, group)
    notes = [*sheet.notes, *choices.notes]
    columns = _columns(sheet, choices)
    words = roles.text_gap_words(columns.values())

    labels = Categories((), np.empty(0, dtype=np.int32), {})
    positions = np.arange(sheet.cells.num_rows)
    n_unlabeled = 0
    if choices.target is not None:
        labels = read_labels(columns[choices.target], words, choices.target in choices.categorical)
        notes += _merge_notes(choices.target, labels.merged)
        positions = np.flatnonzero(labels.codes >= 0)
        if n_unlabeled := len(labels.codes) - len(positions):
            first = sheet.row_numbers[labels.codes.argmin()]
            notes.append(f"Set aside {count(n_unlabeled, 'row')} with no label, from row {first}.")
            cells, row_numbers = sheet.cells.take(positions), sheet.row_numbers[positions]
            columns = _columns(replace(sheet, cells=cells, row_numbers=row_numbers), choices)
    _refuse_totals_row(columns.values())

    accounts, used, identifiers = [], [], []
    for name, column in columns.items():
        if name == choices.target:
            reason = count(len(labels.names), "class", "classes")
            accounts.append(ColumnNote(name, "target", reason, n_unlabeled))
            continue
        is_gap = roles.gaps(column, words)
        doubt = roles.reason_to_leave_out(column, is_gap, positions)
        if doubt == roles.ROW_COUNTER and len(columns) == 1 + bool(choices.target):
            doubt = None  # The table's only measurement.
        account, encoded = _account_for(column, is_gap, doubt, words, choices)
        accounts.append(account)
        if encoded:
            used.append(encoded)
            notes += _merge_notes(name, encoded.merged)
        elif doubt in (roles.IDENTIFIER, roles.ROW_COUNTER, roles.ALL_DIFFERENT):
            identifiers.append(column)
    notes += _column_notes(accounts)
    if not used:
        raise InputError(
            " ".join([f"{sheet.path} has no column to use as a feature.", *_column_notes(accounts)])
            + " Add a column of measurements, or list one in load.keep."
        )

    id_column, ids = _ids(identifiers, positions)
    return Table(
        features=tuple(encoded.feature for encoded in used),
        values=np.stack([encoded.values for encoded in used], axis=1),
        target=choices.target,
        classes=labels.names,
        labels=labels.codes[labels.codes >= 0],
        id_column=id_column,
        ids=ids,
        positions=positions,
        groups=_groups(columns[choices.group], words) if choices.group else None,
        columns=tuple(accounts),
        notes=tuple(notes),
        sha256=_sha256(sheet.path),
    )


def _columns(sheet: Sheet, choices: Choices) -> dict[str, Column]:
    names = sheet.cells.column_names
    return {name: Column(sheet, name, choices.missing.get(name, ())) for name in names}


def _account_for(
    column: Column, is_gap: np.ndarray, doubt: str | None, words: Collection[str], choices: Choices
) -> tuple[ColumnNote, roles.Encoded | None]:
    """Give a column its role, letting the user's choices overrule `doubt`."""
    name, n_gaps = column.name, int(is_gap.sum())
    is_wanted = name in choices.keep or name in choices.categorical
    if name == choices.group:
        return ColumnNote(name, "group", "named in split.group", n_gaps), None
    if name in choices.drop:
        return ColumnNote(name, "left out", "named in load.drop", n_gaps), None
    if doubt == roles.EMPTY or (doubt and not is_wanted):
        return ColumnNote(name, "left out", doubt, n_gaps), None

    is_number = roles.holds_numbers(column) or (
        name in choices.keep and roles.holds_padded_numbers(column)
    )
    encoded = roles.encode(column, words, as_category=name in choices.categorical or not is_number)
    feature, observed = encoded.feature, encoded.values[~np.isnan(encoded.values)]
    n_gaps = len(is_gap) - len(observed)
    if not len(observed):
        return ColumnNote(name, "left out", roles.EMPTY, n_gaps), None
    low, high = observed.min(), observed.max()
    # With no target the table is read to have its gaps filled, a constant column's too.
    if low == high and name not in choices.keep and (choices.target or not n_gaps):
        return ColumnNote(name, "left out", roles.CONSTANT, n_gaps), None
    reason = {
        "number": f"from {low:g} to {high:g}",
        "boolean": " or ".join(feature.categories[:2]),
        "category": count(len(feature.categories), "category", "categories"),
    }[feature.kind]
    if not is_wanted and not is_number and roles.holds_padded_numbers(column):
        reason = _PADDED
    return ColumnNote(name, feature.kind, reason, n_gaps), encoded


def _refuse_totals_row(columns: Collection[Column]) -> None:
    """Refuse a last row that is headed Total, where no other row is."""
    for column in columns:
        if column.numbers.is_word[-1] and len(column.text) > 2:
            last = column.text[-1].as_py()
            if _TOTALS.fullmatch(fold(last)) and column.is_gap([fold(last)]).sum() == 1:
                raise InputError(
                    f"{column.sheet.place(-1, column.name)}: {quoted(last)} marks a totals row. "
                    "Delete the row, or move it up if it is an ordinary one."
                )


def _merge_notes(name: str, merged: dict[str, str]) -> list[str]:
    pairs = [f"{quoted(cell)} as {quoted(category)}" for cell, category in merged.items()]
    return [f"In {name}, read {listing(pairs, most=3)}."] if pairs else []


def _column_notes(accounts: Sequence[ColumnNote]) -> list[str]:
    left_out: dict[str, list[str]] = {}
    for account in accounts:
        if account.role == "left out":
            left_out.setdefault(account.reason, []).append(account.name)
    notes = [f"Left out {listing(names, most=10)}: {reason}." for reason, names in left_out.items()]
    if padded := [account.name for account in accounts if account.reason == _PADDED]:
        notes.append(f"Read {listing(padded)} as {_PADDED}. For numbers, use load.keep.")
    gappy = [a for a in accounts if a.n_gaps and a.role in ("number", "boolean", "category")]
    if gappy:
        places = listing(f"{account.n_gaps:,} in {account.name}" for account in gappy)
        notes.append(f"Found {count(sum(a.n_gaps for a in gappy), 'gap')}: {places}.")
    return notes


def _ids(candidates: Sequence[Column], positions: np.ndarray) -> tuple[str | None, np.ndarray]:
    """Name the rows by a column of whole numbers, or else of short text, or else by position."""
    for column in candidates:
        if matches(column.text, r"^(0|-?[1-9][0-9]{0,17})$").all():
            return column.name, column.text.cast(pa.int64()).to_numpy()
    for column in candidates:
        lengths = pc.utf8_length(column.text).to_numpy()
        if lengths.min() > 0 and lengths.max() <= _MAX_ID_LENGTH:
            return column.name, np.array([spelling(cell) for cell in column.text.to_pylist()])
    return None, positions + 1


def _groups(column: Column, words: Collection[str]) -> np.ndarray:
    """Return a code for each row's group. A row with a gap is a group of its own."""
    names, codes, _ = column.categories(words)
    is_gap = codes < 0
    codes[is_gap] = len(names) + np.arange(is_gap.sum())
    return codes


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
