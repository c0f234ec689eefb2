"""Fill the missing values in a user's file, and leave every other cell as it was written."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.errors import count, tally_by_name
from nearkin.columns.match import feature_values
from nearkin.columns.sheet_column import SheetColumn
from nearkin.data.feature import Feature, category_mask, plain_mask
from nearkin.data.table import Table
from nearkin.files.cells import TICKS_PER_SECOND, as_text
from nearkin.files.numerals import NumberStyle
from nearkin.files.sheet import Sheet
from nearkin.files.write import as_table, write_sheets
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.threads import Threads


def write_filled(
    sheet: Sheet, table: Table, factors: np.ndarray, k: int, out: Path | None
) -> tuple[np.ndarray, Sequence[str]]:
    """Write `sheet` imputed from `table`. Return the table's filled values, and notes."""
    before = table.values
    if len(before) < sheet.cells.num_rows:  # Rows with no label get donors too.
        before, _ = feature_values(sheet, table.features, sheet.cells.column_names)
    imputer = Imputer(table.values, category_mask(table.features), factors, k)
    after, n_without_donor = imputer.fill(before, Threads(), progress="Filling missing values")
    is_filled = _is_empty(sheet, table.features, before) & ~np.isnan(after)
    written = _keeping_zero_one(before, after)
    cells = with_cells_filled(sheet, table.features, before, written, is_filled)
    write_sheets([cells], out, [sheet.path], sheet.has_header)

    names = [feature.name for feature in table.features]
    if not (n_missing := is_filled.sum(axis=0)).any():
        return after[table.positions], ["There are no missing values to fill."]
    notes = [
        f"Filled {count(n_missing.sum(), 'missing value')}: {tally_by_name(n_missing, names)}."
    ]
    if n_without_donor.any():
        notes.append(
            "With no donor to use, these got the column's mean or commonest value: "
            f"{tally_by_name(n_without_donor, names)}."
        )
    return after[table.positions], notes


def _is_empty(sheet: Sheet, features: Sequence[Feature], values: np.ndarray) -> np.ndarray:
    """Mark the cells to fill. A word among numbers has no value, but stays as it was written."""
    is_empty = np.isnan(values) & plain_mask(features)
    for at in np.flatnonzero(is_empty.any(axis=0) & ~category_mask(features)).tolist():
        name, missing = features[at].name, features[at].missing
        column = SheetColumn(name=name, sheet=sheet, style=sheet.style, missing=missing)
        is_empty[:, at] &= ~column.numbers.is_word
    return is_empty


def _keeping_zero_one(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Give a column of 0s and 1s its donors' vote, not their mean. A tie goes to the commoner."""
    rounded = after.copy()
    for j in np.flatnonzero(np.isnan(before).any(axis=0)):
        known = before[~np.isnan(before[:, j]), j]
        if len(known) and ((known == 0) | (known == 1)).all():
            rounded[:, j] = np.where(after[:, j] == 0.5, known.mean(), after[:, j]) > 0.5
    return rounded


def with_cells_filled(
    sheet: Sheet,
    features: Sequence[Feature],
    before: np.ndarray,
    after: np.ndarray,
    mask: np.ndarray,
) -> pa.Table:
    """Return the sheet's cells, with those in the `mask` taken from `after`."""
    columns = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    for feature, old, new, is_filled in zip(features, before.T, after.T, mask.T, strict=True):
        if is_filled.any():
            cells = columns[feature.name]
            if feature.is_number:
                fills = _number_fills(new[is_filled], cells, feature, sheet.style)
            else:
                fills = _category_fills(new[is_filled], cells, feature, old)
            columns[feature.name] = _replaced(cells, is_filled, fills)
    return as_table(columns, sheet)


def _number_fills(
    values: np.ndarray, cells: pa.ChunkedArray, feature: Feature, style: NumberStyle
) -> pa.Array:
    """Return `values` as near as the type of `cells` can hold them."""
    kind = cells.type
    if pa.types.is_floating(kind):
        return pa.array(values).cast(kind, safe=False)
    if pa.types.is_integer(kind) or pa.types.is_duration(kind):
        ticks = 1
        if pa.types.is_duration(kind):
            ticks, cells = TICKS_PER_SECOND[kind.unit], cells.cast(pa.int64())
        # The float nearest to a 19-digit integer may lie beyond its type.
        low, high = pc.min_max(cells).as_py().values()
        return pa.array([min(max(round(v * ticks), low), high) for v in values.tolist()], kind)
    if pa.types.is_decimal(kind):
        return pa.array([f"{value:.{max(0, kind.scale)}f}" for value in values]).cast(kind)
    scale, sign = (100, "%") if feature.name in feature.reading.with_percent_sign else (1, "")
    # Fifteen digits drop the rounding noise of a mean: 0.15, not 0.15000000000000002.
    text = as_text(pa.array([float(f"{value * scale:.15g}") for value in values]))
    return pc.binary_join_element_wise(pc.replace_substring(text, ".", style.decimal), sign, "")


def _category_fills(
    codes: np.ndarray, cells: pa.ChunkedArray, feature: Feature, before: np.ndarray
) -> pa.Array:
    kind = cells.type
    if ("string" in str(kind) and not pa.types.is_nested(kind)) or pa.types.is_boolean(kind):
        return pa.array(feature.categories).take(codes.astype(int))
    # A name may not convert back to the column's type, but a row that has it can be copied.
    known, first_rows = np.unique(before, return_index=True)
    return _takeable(cells).take(first_rows[np.searchsorted(known, codes)]).combine_chunks()


def _replaced(cells: pa.ChunkedArray, mask: np.ndarray, fills: pa.Array) -> pa.ChunkedArray:
    """Return `cells`, of the same type, with `fills` where `mask` is set."""
    source = _takeable(cells)
    rows = np.arange(len(mask))
    rows[mask] = len(mask) + np.arange(len(fills))
    joined = pa.chunked_array([*source.chunks, fills.cast(source.type)])
    return joined.combine_chunks().take(rows).cast(cells.type)


def _takeable(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow cannot pick rows from its view types."""
    stored = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return cells.cast(stored.get(cells.type, cells.type))
