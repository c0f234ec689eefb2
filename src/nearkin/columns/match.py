"""Read new rows the way a saved model read its training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from nearkin.base.errors import InputError, count, listing, suggestion
from nearkin.columns.kinds import read_column
from nearkin.columns.labels import label_numbers
from nearkin.columns.sheet_column import SheetColumn
from nearkin.columns.totals import Sums, refuse_totals_word
from nearkin.data.feature import Feature, Kind, by_column
from nearkin.data.reading import Reading
from nearkin.files.cells import period_frequency
from nearkin.files.read import stream_sheets
from nearkin.files.sheet import Sheet
from nearkin.params.load import FileParams


def new_rows(
    path: Path,
    features: Sequence[Feature],
    all_names: Sequence[str] = (),
    target: str | None = None,
    given: FileParams | None = None,
) -> Iterator[tuple[Sheet, np.ndarray, list[str]]]:
    """Yield a file a part at a time, each with its `feature_values`."""
    names = list(by_column(features))
    sheets = stream_sheets(path, names, given, trained_reading(features[0].reading, all_names))
    sums = Sums(features)
    sheet = next(sheets, None)
    while sheet:
        if not (following := next(sheets, None)):
            refuse_totals_word(sheet, [name for each in features for name in each.categories])
        values, notes = feature_values(sheet, features, all_names, target)
        sums.add(values)
        if not following:
            sums.refuse_totals(sheet)
        yield sheet, values, notes
        sheet = following


def trained_reading(reading: Reading, all_names: Sequence[str]) -> Reading:
    """Return `reading`. If it does not say whether there was a header, the names do."""
    if reading.has_header is not None:
        return reading
    return replace(reading, has_header=any(n != str(j) for j, n in enumerate(all_names, 1)))


def feature_values(
    sheet: Sheet,
    features: Sequence[Feature],
    all_names: Sequence[str] = (),
    target: str | None = None,
) -> tuple[np.ndarray, list[str]]:
    """Return values (n_rows, n_features), and notes on any cells that could not be read.

    `all_names` and `target` describe the training file, for a sheet that has no header.
    """
    columns = by_column(features)
    wanted = list(columns)
    layouts = [wanted, all_names, [name for name in all_names if name != target]]
    if features[0].reading.durations == "as stored":
        sheet = _as_stored(sheet)
    values, notes = [], []
    for name, own in zip(_locate(sheet, wanted, layouts), columns.values(), strict=True):
        column = _column(sheet, name, own[0])
        values += read_column(column, own)
        notes += column.notes
    return np.stack(values, axis=1), notes


def label_values(
    sheet: Sheet, target: str, classes: Sequence[str], all_names: Sequence[str], reading: Reading
) -> np.ndarray:
    """Return each row's label as `feature_values` would. With no `classes`, it is a number."""
    kind: Kind = "category" if classes else "number"
    feature = Feature(target, kind, tuple(classes), reading.missing_labels, reading=reading)
    [name] = _locate(sheet, [target], [all_names or sheet.cells.column_names])
    column = _column(sheet, name, feature)
    return read_column(column, [feature])[0] if classes else label_numbers(column)


def _column(sheet: Sheet, name: str, feature: Feature) -> SheetColumn:
    # If the training file wrote a category NA with no quotes, so may this one.
    may_be_category = not feature.is_number and not feature.reading.quotes_text
    return SheetColumn(
        name=name,
        sheet=sheet,
        style=replace(sheet.style, percent=feature.reading.percent),
        missing=feature.missing,
        not_missing=("NA",) if may_be_category else (),
    )


def _as_stored(sheet: Sheet) -> Sheet:
    """Return the sheet with its durations and periods as the integers that Parquet holds."""
    cells = sheet.cells
    for j, field in enumerate(cells.schema):
        if pa.types.is_duration(field.type) or period_frequency(field):
            cells = cells.set_column(j, field.name, cells[j].cast(pa.int64()))
    return replace(sheet, cells=cells)


def _locate(sheet: Sheet, wanted: Sequence[str], layouts: Sequence[Sequence[str]]) -> list[str]:
    """Return the sheet's name for each wanted column. With no header, a layout must fit."""
    present = sheet.cells.column_names
    if not sheet.has_header:
        for layout in layouts:
            if len(layout) == len(present) and set(wanted) <= set(layout):
                name_of = dict(zip(layout, present, strict=True))
                return [name_of[name] for name in wanted]
        raise InputError(
            f"{sheet.path} has {count(len(present), 'column')} and no header, but the model needs "
            f"{listing(wanted, most=12)}. Add a header that names the columns."
        )
    found = sheet.names.match(wanted)
    if absent := [name for name in wanted if name not in found]:
        spare = [name for name in present if name not in set(found.values())]
        raise InputError(
            f"{sheet.path} has no column {listing(absent)}, which the model needs. "
            + (suggestion(absent[0], spare) if spare else "Add it, empty if it is not known.")
            + f" {sheet.choice}".rstrip()
        )
    return list(found.values())
