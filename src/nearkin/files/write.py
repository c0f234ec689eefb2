"""Write tables: results, and the user's rows with cells added or replaced."""

import gzip
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.atomic import atomic_write
from nearkin.base.errors import InputError, printable
from nearkin.base.names import unused_name
from nearkin.base.text import FORMULA, SIGNED_NUMBER
from nearkin.files.cells import as_text, matches, plain

if TYPE_CHECKING:
    from nearkin.files.sheet import Sheet

_BATCH_ROWS = 100_000
# The key, in a table's metadata, of how its input was written.
_FORM = b"nearkin"


def with_columns(sheet: Sheet, new: Mapping[str, np.ndarray | Sequence[str]]) -> pa.Table:
    """Return the sheet's cells and then the `new` columns, numbered if their names are taken."""
    columns = dict(zip(sheet.cells.column_names, sheet.cells.columns, strict=True))
    for name, values in new.items():
        cells = pa.chunked_array([values])
        columns[unused_name(name, columns)] = cells
    return as_table(columns, sheet)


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


def as_table(columns: Mapping[str, pa.ChunkedArray], sheet: Sheet) -> pa.Table:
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
            columns = map(plain, batch.schema, batch.slice(start, _BATCH_ROWS).columns, strict=True)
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
