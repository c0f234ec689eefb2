"""Read new rows the way a saved model read its training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from nearkin.base.errors import InputError, count, listing, suggestion
from nearkin.columns.column import Column
from nearkin.columns.spellings import BOOLEAN_PAIRS, category_coder
from nearkin.columns.totals import Sums, refuse_totals_word
from nearkin.data.feature import Feature, Kind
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
) -> Iterator[tuple[Sheet, np.ndarray]]:
    """Yield a file a part at a time, each with its `feature_values`."""
    names = [feature.name for feature in features]
    sheets = stream_sheets(path, names, given, trained_reading(features[0].reading, all_names))
    sums = Sums([j for j, feature in enumerate(features) if feature.is_number])
    sheet = next(sheets, None)
    while sheet:
        if not (following := next(sheets, None)):
            refuse_totals_word(sheet, [name for each in features for name in each.categories])
        values = feature_values(sheet, features, all_names, target)
        sums.add(values)
        if not following:
            sums.refuse_totals(sheet)
        yield sheet, values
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
) -> np.ndarray:
    """Return (n_rows, n_features): numbers, codes, -1 for an unseen category, NaN if missing.

    `all_names` and `target` describe the training file, for a sheet that has no header.
    """
    wanted = [feature.name for feature in features]
    layouts = [wanted, all_names, [name for name in all_names if name != target]]
    if features[0].reading.durations == "as stored":
        sheet = _as_stored(sheet)
    values = np.empty((sheet.cells.num_rows, len(features)))
    for j, name in enumerate(_locate(sheet, wanted, layouts)):
        values[:, j] = _values(sheet, name, features[j])
    return values


def label_values(
    sheet: Sheet, target: str, classes: Sequence[str], all_names: Sequence[str], reading: Reading
) -> np.ndarray:
    """Return each row's label as `feature_values` would. With no `classes`, it is a number."""
    kind: Kind = "category" if classes else "number"
    feature = Feature(target, kind, tuple(classes), reading.missing_labels, reading)
    [name] = _locate(sheet, [target], [all_names or sheet.cells.column_names])
    return _values(sheet, name, feature)


def _values(sheet: Sheet, name: str, feature: Feature) -> np.ndarray:
    if not feature.is_number:
        return _codes(sheet, name, feature)
    styled = replace(sheet, style=sheet.style.for_feature(feature))
    return _numbers(Column(styled, name, feature.missing), feature)


def _numbers(column: Column, feature: Feature) -> np.ndarray:
    values, is_word, *_ = column.numbers
    if is_word.any() and (column.is_missing(BOOLEAN_PAIRS[0]) == is_word).all():
        return np.where(is_word, column.is_missing(["true"]), values)
    values = column.checked_numbers()
    if feature.name in feature.reading.with_percent_sign:
        column.refuse_bare_percentages()
    return values


def _as_stored(sheet: Sheet) -> Sheet:
    """Return the sheet with its durations and periods as the integers that Parquet holds."""
    cells = sheet.cells
    for j, field in enumerate(cells.schema):
        if pa.types.is_duration(field.type) or period_frequency(field):
            cells = cells.set_column(j, field.name, cells[j].cast(pa.int64()))
    return replace(sheet, cells=cells)


def _codes(sheet: Sheet, name: str, feature: Feature) -> np.ndarray:
    # If the training file wrote a category NA with no quotes, so may this one.
    column = Column(sheet, name, not_missing=() if feature.reading.quotes_text else ("NA",))
    cells, positions = column.distinct
    return np.fromiter(map(category_coder(feature), cells.to_pylist()), float)[positions]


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
