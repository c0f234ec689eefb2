"""Turn a sheet into a table to learn from, and account for every row and column of it."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.errors import InputError, count
from nearkin.base.text import spelling
from nearkin.columns import roles
from nearkin.columns.column import Column
from nearkin.columns.labels import read_labels
from nearkin.columns.links import find_links
from nearkin.columns.missing import find_missing_words
from nearkin.columns.notes import PADDED, column_notes, spelling_notes, version_notes
from nearkin.columns.overrides import Overrides, resolve_overrides
from nearkin.columns.serials import may_be_dates
from nearkin.columns.totals import Sums, refuse_totals_word
from nearkin.data.feature import with_reading
from nearkin.data.link import COPIES, ROW_ORDER
from nearkin.data.reading import Reading
from nearkin.data.table import ColumnNote, Table
from nearkin.files.cells import matches
from nearkin.files.read import read_sheet
from nearkin.files.sheet import INDEX, Sheet
from nearkin.params.keys import Key
from nearkin.params.load import LoadParams
from nearkin.params.sections import SplitParams
from nearkin.splits.copies import copies_link

# NumPy gives every name the room of the longest.
_MAX_ID_LENGTH = 64
_NAMING_ROWS = (roles.IDENTIFIER, roles.ROW_COUNTER, roles.ALL_DIFFERENT, INDEX)


def load_table(params: LoadParams, split: SplitParams | None = None) -> Table:
    """Read the file that `params` names. `split` says which columns tie its rows together."""
    return table_from_sheet(read_source(params, split), params, split)


def read_source(params: LoadParams, split: SplitParams | None = None) -> Sheet:
    named = (params.target, split.group, split.time) if split else (params.target,)
    expected = [name for name in named if name and name not in ("first", "last", COPIES, ROW_ORDER)]
    return read_sheet(Path(params.path), expected, params)


def table_from_sheet(
    sheet: Sheet, params: LoadParams, split: SplitParams | None = None, labeled: bool = True
) -> Table:
    """With `labeled` off, the target is only left out: no row needs a label."""
    try:
        overrides = resolve_overrides(sheet, params, split)
        if not labeled and overrides.target:
            drop = overrides.drop | {overrides.target: "the target"}
            overrides = replace(overrides, target=None, drop=drop)
        return _table(sheet, overrides, params.encoding)
    except InputError as error:
        raise InputError(f"{error} {sheet.choice}".rstrip()) from None


def _table(sheet: Sheet, overrides: Overrides, encoding: str | None) -> Table:
    notes = [*sheet.notes, *overrides.notes]
    columns, target = overrides.columns(sheet), overrides.target
    missing = find_missing_words(columns.values())

    labels, positions, n_unlabeled = None, np.arange(sheet.cells.num_rows), 0
    if target is not None:
        labels, is_labeled, own_notes = read_labels(
            columns[target], missing[target].words, overrides.task
        )
        notes += [*own_notes, *missing[target].notes]
        positions = np.flatnonzero(is_labeled)
        if n_unlabeled := len(is_labeled) - len(positions):
            first = sheet.row_numbers[is_labeled.argmin()]
            notes.append(f"Set aside {count(n_unlabeled, 'row')} with no label, from row {first}.")
            sheet = sheet.take(positions)
            columns = overrides.columns(sheet)
    refuse_totals_word(sheet)

    accounts, features, doubts = {}, {}, {}
    for name, column in columns.items():
        if labels and name == target:
            accounts[name] = ColumnNote(name, "target", labels.description, n_unlabeled)
            continue
        words = missing[name].words
        is_missing = roles.missing_mask(column, words)
        doubt = roles.reason_to_leave_out(column, is_missing, positions)
        if doubt == roles.ROW_COUNTER and len(columns) == 1 + bool(target):
            doubt = None  # The table's only measurement.
        accounts[name], encoded = _account_for(column, is_missing, doubt, words, overrides)
        if encoded:
            features[name] = encoded
        elif doubt:
            doubts[name] = doubt
    group = time = None
    if labels and features:
        words_by_name = {name: missing[name].words for name in columns}
        group, time, set_apart = find_links(
            columns, words_by_name, overrides, features, doubts, labels
        )
        for name, (role, reason) in set_apart.items():
            accounts[name] = replace(accounts[name], role=role, reason=reason)
            features.pop(name, None)
    used = list(features.values())
    for name, encoded in features.items():
        notes += [*_feature_notes(encoded, columns[name]), *missing[name].notes]
    on_columns = column_notes(accounts.values())
    if not used:
        advice = f"Add a column of measurements, or list one in {Key.KEEP}."
        raise InputError(
            " ".join([f"{sheet.path} has no column to use as a feature.", *on_columns, advice])
        )
    notes += on_columns
    values = np.stack([encoded.values for encoded in used], axis=1)
    sums = Sums([j for j, encoded in enumerate(used) if encoded.feature.is_number])
    sums.add(values)
    sums.refuse_totals(sheet)

    numbers = [columns[encoded.feature.name] for encoded in used if encoded.feature.is_number]
    reading = _reading(sheet, numbers, overrides, encoding)
    naming = [name for name, doubt in doubts.items() if doubt in _NAMING_ROWS]
    id_column, ids = _ids([columns[name] for name in naming], positions)
    if labels and not (group and group.is_applied):
        copies = copies_link(values, labels.values, overrides.group)
        group = copies if copies and (copies.is_applied or not group) else group
    return Table(
        features=with_reading((encoded.feature for encoded in used), reading),
        values=values,
        target=target,
        labels=labels,
        id_column=id_column,
        ids=ids,
        positions=positions,
        group=group,
        time=time,
        columns=tuple(accounts.values()),
        notes=tuple(notes),
        sha256=_sha256(sheet.path),
        reading=reading,
    )


def _reading(
    sheet: Sheet, numbers: Sequence[Column], overrides: Overrides, encoding: str | None
) -> Reading:
    with_sign, out_of_100 = [], []
    for column in numbers if overrides.percent == "fraction" else ():
        values, has_sign = column.numbers.values, column.has_percent_sign
        if not has_sign.any():
            if np.fmin.reduce(values) >= 0 and 10 < np.fmax.reduce(values) <= 100:
                out_of_100.append(column.name)
        elif (
            2 * has_sign.sum() > np.count_nonzero(~np.isnan(values))
            and np.fmax.reduce(np.abs(values[has_sign])) <= 1
        ):
            column.refuse_bare_percentages()
            with_sign.append(column.name)
    style = sheet.style
    return Reading(
        has_header=sheet.has_header,
        encoding=encoding,
        separator=sheet.separator or None,
        decimal="," if style.decimal == "," else None if style.unclear else ".",
        quotes_text=sheet.null_text == "NA",
        percent=overrides.percent,
        with_percent_sign=frozenset(with_sign),
        out_of_100=frozenset(out_of_100),
        merge=overrides.merge,
        missing_labels=overrides.missing.get(overrides.target or "", ()),
    )


def _feature_notes(encoded: roles.Encoded, column: Column) -> list[str]:
    name, values = encoded.feature.name, encoded.values
    if encoded.categories:
        return spelling_notes(name, encoded.categories)
    if may_be_dates(values):
        return [
            f"Used {name} as a number, but spreadsheets save dates as such numbers. "
            f"If it holds dates, list it in {Key.DROP}."
        ]
    return version_notes(column)


def _account_for(
    column: Column,
    is_missing: np.ndarray,
    doubt: str | None,
    words: Collection[str],
    overrides: Overrides,
) -> tuple[ColumnNote, roles.Encoded | None]:
    """Give a column its role, letting the user's overrides overrule `doubt`."""
    name, n_missing = column.name, int(is_missing.sum())
    is_nominal = name in overrides.categorical or name in column.sheet.categorical
    is_wanted = name in overrides.keep or name in overrides.categorical
    if name == overrides.group:
        return ColumnNote(name, "group", f"named in {Key.GROUP}", n_missing), None
    if name == overrides.time and name not in overrides.keep:
        return ColumnNote(name, "time", f"named in {Key.TIME}", n_missing), None
    if name in overrides.drop:
        return ColumnNote(name, "left out", overrides.drop[name], n_missing), None
    if doubt == roles.EMPTY or (doubt and not is_wanted):
        return ColumnNote(name, "left out", doubt, n_missing), None

    is_number = roles.holds_numbers(column) or (
        name in overrides.keep and roles.holds_padded_numbers(column)
    )
    is_nominal |= doubt == roles.IDENTIFIER and bool(column.numbers.is_word.any())
    encoded = roles.encode(column, words, as_category=is_nominal or not is_number)
    feature, observed = encoded.feature, encoded.values[~np.isnan(encoded.values)]
    n_missing = len(is_missing) - len(observed)
    if not len(observed):
        return ColumnNote(name, "left out", roles.EMPTY, n_missing), None
    low, high = observed.min(), observed.max()
    # With no target the table is read to have its missing values filled, a constant column's too.
    if low == high and name not in overrides.keep and (overrides.target or not n_missing):
        return ColumnNote(name, "left out", roles.CONSTANT, n_missing), None
    reason = {
        "number": f"from {low:g} to {high:g}",
        "boolean": " or ".join(feature.categories[:2]),
        "category": count(len(feature.categories), "category", "categories"),
    }[feature.kind]
    if not is_wanted and not is_number and roles.holds_padded_numbers(column):
        reason = PADDED
    return ColumnNote(name, feature.kind, reason, n_missing), encoded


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


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
