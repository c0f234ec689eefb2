"""Write tables: results, and the user's rows with predictions added or gaps filled."""

import gzip
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.errors import InputError, printable
from nearkin.base.files import atomic_write
from nearkin.tables.cell import FORMULA, SIGNED_NUMBER, NumberStyle
from nearkin.tables.column import matches
from nearkin.tables.feature import Feature
from nearkin.tables.sheet import TICKS_PER_SECOND, Sheet, as_text, plain, unused_name

_BATCH_ROWS = 100_000
# The key, in a table's metadata, of how its input was written.
_FORM = b"nearkin"


def with_columns(sheet: Sheet, new: Mapping[str, np.ndarray | Sequence[str]]) -> pa.Table:
    """Return the sheet's cells and then the `new` columns, numbered if their names are taken."""
    columns = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    for name, values in new.items():
        cells = pa.chunked_array([values])
        columns[unused_name(name, columns)] = cells
    return _table(columns, sheet)


def with_gaps_filled(
    sheet: Sheet, features: Sequence[Feature], before: np.ndarray, after: np.ndarray
) -> pa.Table:
    """Return the sheet's cells, with those that are NaN in `before` taken from `after`."""
    columns = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    for feature, old, new in zip(features, before.T, after.T, strict=True):
        is_filled = np.isnan(old) & ~np.isnan(new)
        if is_filled.any():
            cells = columns[feature.name]
            if feature.is_number:
                fills = _number_fills(new[is_filled], cells, feature, sheet.style)
            else:
                fills = _category_fills(new[is_filled], cells, feature, old)
            columns[feature.name] = _replaced(cells, is_filled, fills)
    return _table(columns, sheet)


def write_columns(columns: Mapping[str, np.ndarray], path: Path) -> None:
    """Write a table of results. A masked value is left empty."""
    write_sheets([pa.table(dict(columns))], path)


def write_sheets(
    batches: Iterable[pa.Table], path: Path | None, inputs: Sequence[Path] = (), header: bool = True
) -> None:
    """Write batches in the format that the suffix of `path` names, or as CSV to stdout."""
    if path is None:
        sys.stdout.flush()
        blocks = _csv_blocks(batches, header)
        # A terminal obeys control characters. A pipe or a file gets the cells as they are.
        if sys.stdout.isatty():
            blocks = (printable(block.decode()).encode() for block in blocks)
        sys.stdout.buffer.writelines(blocks)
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


def _table(columns: Mapping[str, pa.ChunkedArray], sheet: Sheet) -> pa.Table:
    schema = sheet.cells.schema
    fields = [*schema, *(pa.field(n, columns[n].type) for n in list(columns)[len(schema) :])]
    form = {
        "header": [*sheet.header, *list(columns)[len(sheet.header) :]],
        "decimal": sheet.style.decimal,
        "nulls": sheet.null_text,
    }
    metadata = (schema.metadata or {}) | {_FORM: json.dumps(form)}
    return pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields, metadata))


def _form(batch: pa.Table) -> dict[str, Any]:
    usual = {"header": batch.column_names, "decimal": ".", "nulls": ""}
    return usual | json.loads((batch.schema.metadata or {}).get(_FORM, "{}"))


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


def _write_parquet(batches: Iterable[pa.Table], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for batch in batches:
            # Parquet needs names that differ, which blank ones do not.
            header = _form(batch)["header"]
            names = header if len(set(header)) == len(header) else batch.column_names
            fields = [field.with_name(n) for field, n in zip(batch.schema, names, strict=True)]
            metadata = {k: v for k, v in (batch.schema.metadata or {}).items() if k != _FORM}
            schema = pa.schema(fields, metadata)
            writer = writer or stack.enter_context(pq.ParquetWriter(file, schema))
            writer.write_table(pa.Table.from_arrays(batch.columns, schema=schema))


def _csv_blocks(
    batches: Iterable[pa.Table], header: bool, separator: str | None = None
) -> Iterator[bytes]:
    """Yield CSV with quotes only where they are needed, which Arrow's writer cannot do."""
    for batch in batches:
        form = _form(batch)
        # Decimal commas go with semicolons, or a spreadsheet would not split the file.
        separator = separator or (";" if form["decimal"] == "," else ",")
        if header:
            names = _csv_cells(pa.chunked_array([form["header"]], pa.string()), separator, form)
            yield (separator.join(names.to_pylist()) + "\n").encode()
            header = False
        for start in range(0, batch.num_rows, _BATCH_ROWS):
            columns = map(plain, batch.schema, batch.slice(start, _BATCH_ROWS).columns)
            cells = [_csv_cells(column, separator, form) for column in columns]
            lines = pc.binary_join_element_wise(*cells, separator)
            yield b"\n".join(lines.cast(pa.binary()).to_pylist()) + b"\n"


def _csv_cells(cells: pa.ChunkedArray, separator: str, form: Mapping[str, Any]) -> pa.ChunkedArray:
    text = as_text(cells.fill_null(form["nulls"]) if pa.types.is_string(cells.type) else cells)
    if pa.types.is_integer(cells.type):
        return text
    if pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        return text if form["decimal"] == "." else pc.replace_substring(text, ".", ",")
    if (is_formula := matches(text, FORMULA)).any():
        is_formula &= ~matches(text, SIGNED_NUMBER)
        text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    if (needs_quotes := matches(text, f'["\r\n{separator}]')).any():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(needs_quotes, quoted, text)
    return text
