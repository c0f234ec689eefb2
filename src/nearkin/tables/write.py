"""Write the user's rows back out, with predictions added or gaps filled."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.errors import InputError
from nearkin.files import atomic_write
from nearkin.tables.cell import FORMULA, SIGNED_NUMBER, NumberStyle
from nearkin.tables.column import matches
from nearkin.tables.csv_rows import csv_text
from nearkin.tables.feature import Feature
from nearkin.tables.sheet import Sheet, as_text, unused_name

_BATCH_ROWS = 100_000


def with_columns(sheet: Sheet, new: Mapping[str, np.ndarray | Sequence[str]]) -> pa.Table:
    """Return the sheet's cells and then the `new` columns, numbered if their names are taken."""
    columns = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    for name, values in new.items():
        cells = pa.chunked_array([values])
        if pa.types.is_floating(cells.type) and sheet.style.decimal == ",":
            cells = _number_cells(cells, sheet.style)
        columns[unused_name(name, columns)] = cells
    return _table(columns, sheet.style)


def with_gaps_filled(
    sheet: Sheet, features: Sequence[Feature], before: np.ndarray, after: np.ndarray
) -> pa.Table:
    """Return the sheet's cells, with those that are NaN in `before` taken from `after`."""
    columns = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    for feature, old, new in zip(features, before.T, after.T, strict=True):
        is_filled = np.isnan(old) & ~np.isnan(new)
        if is_filled.any():
            cells = columns[feature.name]
            columns[feature.name] = _filled(cells, is_filled, new[is_filled], feature, sheet.style)
    return _table(columns, sheet.style)


def write_sheets(
    batches: Iterable[pa.Table], path: Path | None, inputs: Sequence[Path] = (), header: bool = True
) -> None:
    """Write batches in the format that the suffix of `path` names, or as CSV to stdout."""
    if path is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(_csv_blocks(batches, header))
        return
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(
            f"{path} would be a workbook, which nearkin reads but does not write. "
            "Name a .csv file, which spreadsheets open, or a .parquet file."
        )
    with atomic_write(path, inputs) as file:
        if path.suffix.lower() == ".parquet":
            _write_parquet(batches, file)
            return
        blocks = _csv_blocks(batches, header, "\t" if ".tsv" in suffixes else None)
        if path.suffix.lower() == ".gz":
            # With no name or time in it, the same rows give the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
                packed.writelines(blocks)
        else:
            file.writelines(blocks)


def _table(columns: Mapping[str, pa.ChunkedArray], style: NumberStyle) -> pa.Table:
    """Decimal commas go with semicolons, or a spreadsheet would not split the file."""
    return pa.table(columns, metadata={"separator": ";"} if style.decimal == "," else None)


def _filled(
    cells: pa.ChunkedArray,
    mask: np.ndarray,
    values: np.ndarray,
    feature: Feature,
    style: NumberStyle,
) -> pa.Array:
    is_typed = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    if feature.is_number and is_typed:
        kind = cells.type if pa.types.is_floating(cells.type) else pa.float64()
        numbers = cells.cast(kind, safe=False).combine_chunks()
        return pc.replace_with_mask(numbers, mask, pa.array(values).cast(kind))
    if feature.is_number:
        # Fifteen digits drop the rounding noise of a mean: 0.15, not 0.15000000000000002.
        new = _number_cells(pa.array([float(f"{value:.15g}") for value in values]), style)
    else:
        new = pa.array(feature.categories).take(values.astype(int))
    text = pc.replace_with_mask(as_text(cells).combine_chunks(), mask, new)
    return text.cast(cells.type) if is_typed or pa.types.is_boolean(cells.type) else text


def _number_cells(values: pa.ChunkedArray, style: NumberStyle) -> pa.ChunkedArray:
    return pc.replace_substring(as_text(values), ".", style.decimal)


def _write_parquet(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for batch in batches:
            writer = writer or stack.enter_context(pq.ParquetWriter(file, batch.schema))
            writer.write_table(batch)


def _csv_blocks(
    batches: Iterable[pa.Table], header: bool, separator: str | None = None
) -> Iterator[bytes]:
    """Yield CSV with quotes only where they are needed, which Arrow's writer cannot do."""
    for batch in batches:
        separator = separator or (batch.schema.metadata or {}).get(b"separator", b",").decode()
        if header:
            yield csv_text([batch.column_names], separator).encode()
            header = False
        for start in range(0, batch.num_rows, _BATCH_ROWS):
            columns = batch.slice(start, _BATCH_ROWS).columns
            cells = [_csv_cells(column, separator) for column in columns]
            lines = pc.binary_join_element_wise(*cells, separator)
            yield b"\n".join(lines.cast(pa.binary()).to_pylist()) + b"\n"


def _csv_cells(cells: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    text = as_text(cells)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return text
    if (is_formula := matches(text, FORMULA)).any():
        is_formula &= ~matches(text, SIGNED_NUMBER)
        text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    if (needs_quotes := matches(text, f'["\r\n{separator}]')).any():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(needs_quotes, quoted, text)
    return text
