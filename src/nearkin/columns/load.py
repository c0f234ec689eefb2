"""Turn a sheet into a table to learn from, and account for every row and column of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.errors import InputError, count
from nearkin.base.names import refuse_repeated_names
from nearkin.base.progress import Progress
from nearkin.base.text import fold, spelling
from nearkin.columns import date, identifier
from nearkin.columns.column import Column, Encoded
from nearkin.columns.kinds import fit_column
from nearkin.columns.labels import read_labels
from nearkin.columns.links import find_groups, time_link
from nearkin.columns.notes import column_notes, number_notes
from nearkin.columns.number import has_percent_sign, holds_numbers, refuse_bare_percentages
from nearkin.columns.overrides import Overrides, resolve_overrides
from nearkin.columns.sheet_column import SheetColumn
from nearkin.columns.subjects import named_subjects
from nearkin.columns.totals import Sums, refuse_totals_word, refuse_units_row
from nearkin.data.dataset import Dataset
from nearkin.data.feature import ELAPSED, with_reading
from nearkin.data.link import COPIES, ROW_ORDER
from nearkin.data.reading import Reading
from nearkin.data.table import ColumnNote, Role, Table
from nearkin.data.target import Target
from nearkin.files.cells import matches
from nearkin.files.read import read_sheet
from nearkin.files.sheet import Sheet
from nearkin.params.keys import Key
from nearkin.params.load import LoadParams
from nearkin.params.sections import SplitParams

# NumPy gives every name the room of the longest.
_MAX_ID_LENGTH = 64
_NOT_PLAIN = "neither a number nor a category that varies"


def load_table(params: LoadParams, split: SplitParams | None = None, learns: bool = True) -> Table:
    """Read the file that `params` names. `split` says which columns tie its rows together.

    Unless a variant `learns`, only the plain features are kept.
    """
    # As two steps, each would begin with a quiet second.
    with Progress("Reading the table"):
        return table_from_sheet(_read_sheet(params, split), params, split, learns)


def read_source(params: LoadParams, split: SplitParams | None = None) -> Sheet:
    with Progress("Reading the file"):
        return _read_sheet(params, split)


def _read_sheet(params: LoadParams, split: SplitParams | None) -> Sheet:
    named = (params.target, split.group, split.time) if split else (params.target,)
    expected = [name for name in named if name and name not in ("first", "last", COPIES, ROW_ORDER)]
    return read_sheet(Path(params.path), expected, params)


def table_from_sheet(
    sheet: Sheet, params: LoadParams, split: SplitParams | None, learns: bool, labeled: bool = True
) -> Table:
    """With `labeled` off, the target is only left out: no row needs a label."""
    try:
        overrides = resolve_overrides(sheet, params, split)
        if not labeled and overrides.target:
            drop = overrides.drop | {overrides.target: "the target"}
            overrides = replace(overrides, target=None, drop=drop)
        return _table(sheet, overrides, learns)
    except InputError as error:
        raise InputError(f"{error} {sheet.choice}".rstrip()) from None


def _table(sheet: Sheet, overrides: Overrides, learns: bool) -> Table:
    notes = [*sheet.notes, *overrides.notes]
    columns, target = overrides.columns(sheet), overrides.target
    labels, positions = None, np.arange(sheet.cells.num_rows)
    missing_labels: tuple[str, ...] = ()
    accounts = {}
    if target is not None:
        labels, is_labeled = read_labels(columns[target], overrides.task)
        notes += columns[target].notes
        positions, missing_labels = np.flatnonzero(is_labeled), columns[target].missing
        n_unlabeled = len(is_labeled) - len(positions)
        accounts[target] = ColumnNote(target, "target", labels.description, n_unlabeled)
        if n_unlabeled:
            first = sheet.row_numbers[is_labeled.argmin()]
            notes.append(f"Set aside {count(n_unlabeled, 'row')} with no label, from row {first}.")
            sheet = sheet.take(positions)
            columns = overrides.columns(sheet)
        del columns[target]
    refuse_totals_word(sheet)

    subjects = []
    if labels:
        others = [c for name, c in columns.items() if name not in (overrides.time, overrides.group)]
        subjects = named_subjects(others)
    for link in subjects:  # Their numbers only name them.
        if link.column not in overrides.wanted:
            columns[link.column].stated = "category"
    used: dict[str, Encoded] = {}
    naming = []
    for name, column in columns.items():
        accounts[name], encoded = _account_for(column, overrides, labels, len(columns) == 1)
        is_date = encoded and encoded.features[0].kind == "date"
        if (not encoded or name in overrides.wanted) and not is_date and _names_rows(column):
            naming.append(column)
        if encoded:
            used[name] = encoded
    refuse_units_row([columns[name] for name, e in used.items() if e.features[0].kind == "number"])
    time = time_link(columns, used, overrides, labels) if labels and used else None
    if not learns:
        for name, ((first, *_), (own, *_), _) in list(used.items()):
            used[name] = Encoded([first], [own], "")
            # With no target the table is read to be filled, a constant column too.
            is_idle = labels and np.nanmin(own) == np.nanmax(own) and name not in overrides.wanted
            if is_idle or not first.is_plain:
                accounts[name] = replace(accounts[name], role="left out", reason=_NOT_PLAIN)
                del used[name]
    if not used:
        fault = f"{sheet.path} has no column to use as a feature."
        advice = f"Add a column of measurements, or list one in {Key.KEEP}."
        left_out = column_notes(tuple(accounts[name] for name in sheet.cells.column_names))
        raise InputError(" ".join([fault, *left_out, advice]))

    features = tuple(feature for encoded in used.values() for feature in encoded.features)
    refuse_repeated_names([*(feature.name for feature in features), target])
    values = np.stack([own for encoded in used.values() for own in encoded.values], axis=1)
    group = None
    if labels:
        dataset = Dataset(features, values, labels, time=time)
        group, ids_of_groups = find_groups(columns, subjects, dataset, overrides, learns)
        for name in ids_of_groups:
            role: Role = "group" if group and name == group.column else "left out"
            accounts[name] = replace(accounts[name], role=role, reason="an identifier that repeats")
            used.pop(name, None)
        dataset = dataset.without(ids_of_groups)
        features, values = dataset.features, dataset.values
    sums = Sums(features)
    sums.add(values)
    sums.refuse_totals(sheet)

    in_order = tuple(accounts[name] for name in sheet.cells.column_names)
    for name, encoded in used.items():
        notes += [*columns[name].notes, *number_notes(columns[name], encoded.features[0])]
    numbers = [columns[f.name] for f in features if f.is_plain and f.is_number]
    reading = replace(_reading(sheet, numbers, overrides.params), missing_labels=missing_labels)
    id_column, ids = _ids(naming, positions)
    return Table(
        features=with_reading(features, reading),
        values=values,
        target=target,
        labels=labels,
        id_column=id_column,
        ids=ids,
        positions=positions,
        group=group,
        time=time,
        columns=in_order,
        notes=(*notes, *column_notes(in_order)),
        sha256=_sha256(sheet.path),
        reading=reading,
    )


def _names_rows(column: SheetColumn) -> str | None:
    """Say how a column names or counts the rows, if it does."""
    sheet, name = column.sheet, column.name
    if pa.types.is_duration(sheet.cells.field(name).type):
        return None
    if name in sheet.index_columns:
        return identifier.INDEX
    is_first = name == sheet.cells.field(0).name
    is_unnamed = is_first and sheet.has_header and list(map(fold, sheet.header[:1])) == [""]
    # A float cannot tell apart the longest serial numbers.
    if holds_numbers(column) and not (column.numbers.values > 2**53).any():
        return identifier.numbers_name_rows(name, column.numbers.values, is_first, is_unnamed)
    if not column.is_whole:
        return None
    n_filled = int(np.count_nonzero(~column.is_missing_text))
    return identifier.words_name_rows(name, column.filled, n_filled, is_unnamed)


def _account_for(
    column: SheetColumn, overrides: Overrides, labels: Target | None, is_only: bool
) -> tuple[ColumnNote, Encoded | None]:
    """Give a column its role, and any features. The only column may be a count."""
    name, (values, is_word, *_) = column.name, column.numbers
    is_missing = np.isnan(values) & ~is_word
    if is_word.any() and not holds_numbers(column):
        is_missing = column.is_missing_text
    n_missing = int(is_missing.sum())
    if name == overrides.group:
        return ColumnNote(name, "group", f"named in {Key.GROUP}", n_missing), None
    if name in overrides.drop or is_missing.all():
        return ColumnNote(name, "left out", overrides.drop.get(name, "empty"), n_missing), None

    if name == overrides.time and not holds_numbers(column):
        column.stated = column.stated or "date"
    encoded = date.fit(column)
    if not encoded:
        reason = None if name in overrides.wanted else _names_rows(column)
        if reason and not (is_only and reason == identifier.ROW_COUNTER):
            return ColumnNote(name, "left out", reason, n_missing), None
        encoded = fit_column(column, labels)
    first, own = encoded.features[0], encoded.values[0]
    if first.kind != "text":
        n_missing = int(np.isnan(own).sum())
    if len(encoded.features) == 1 and not np.ptp(own) and name not in overrides.wanted:
        return ColumnNote(name, "left out", "the same in every row", n_missing), None
    if name == overrides.time and first.kind == "number" and name not in overrides.wanted:
        encoded.features[0] = replace(first, part=ELAPSED)
    return ColumnNote(name, first.kind, encoded.description, n_missing), encoded


def _reading(sheet: Sheet, numbers: Sequence[Column], params: LoadParams) -> Reading:
    with_sign, out_of_100 = [], []
    for column in numbers if params.percent == "fraction" else ():
        values, has_sign = column.numbers.values, has_percent_sign(column)
        if not has_sign.any():
            if np.fmin.reduce(values) >= 0 and 10 < np.fmax.reduce(values) <= 100:
                out_of_100.append(column.name)
        elif (
            2 * has_sign.sum() > np.count_nonzero(~np.isnan(values))
            and np.fmax.reduce(np.abs(values[has_sign])) <= 1
        ):
            refuse_bare_percentages(column)
            with_sign.append(column.name)
    style = sheet.style
    return Reading(
        has_header=sheet.has_header,
        encoding=params.encoding,
        separator=sheet.separator or None,
        decimal="," if style.decimal == "," else None if style.unclear else ".",
        quotes_text=sheet.null_text == "NA",
        percent=params.percent,
        with_percent_sign=frozenset(with_sign),
        out_of_100=frozenset(out_of_100),
        merge=params.merge,
    )


def _ids(candidates: Sequence[SheetColumn], positions: np.ndarray) -> tuple[str | None, np.ndarray]:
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
