"""Read a Parquet file, keeping the types of its columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nearkin.files.header import JUDGED_COLUMNS
from nearkin.files.layout import HEAD_ROWS, number_style
from nearkin.files.limits import MAX_PARQUET_CELLS, check_size
from nearkin.files.sheet import Hints, Sheet, column_names

_BATCH_CELLS = 1_000_000


def read_parquet(path: Path, hints: Hints) -> Iterator[Sheet]:
    with path.open("rb") as raw:
        unit = _int96_unit(raw)
        file = pq.ParquetFile(
            raw, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit=unit
        )
        written = file.schema_arrow
        names = column_names(path, written.names)
        fields = [field.with_name(name) for field, name in zip(written, names, strict=True)]
        schema = pa.schema(fields, written.metadata)
        stored = (written.pandas_metadata or {}).get("index_columns", [])
        index = frozenset(n for n, own in zip(names, written.names, strict=True) if own in stored)
        start, style = 1, None
        for batch in file.iter_batches(max(500, _BATCH_CELLS // max(1, len(names)))):
            batch.validate(full=True)
            cells = pa.Table.from_arrays(batch.columns, schema=schema)
            style = style or number_style(_first_text(batch), hints)
            numbers = np.arange(start, start + batch.num_rows)
            yield Sheet(
                path, cells, numbers, style=style, header=tuple(written.names), index_columns=index
            )
            start += batch.num_rows


def _first_text(batch: pa.RecordBatch) -> Iterator[str]:
    for column in batch.slice(0, HEAD_ROWS).columns[:JUDGED_COLUMNS]:
        if "string" in str(column.type):
            yield from (cell for cell in column.to_pylist() if isinstance(cell, str))


def _int96_unit(raw: BinaryIO) -> str:
    """Return the finest unit that holds Spark's timestamps. Nanoseconds wrap round after 2262."""
    file = pq.ParquetFile(raw, coerce_int96_timestamp_unit="us")
    schema = [file.schema.column(j) for j in range(len(file.schema))]
    if paths := [column.path for column in schema if column.physical_type == "INT96"]:
        for batch in file.iter_batches(columns=paths):
            for column in batch.columns:
                try:
                    column.cast(pa.timestamp("ns"))
                except pa.ArrowException:
                    return "us"
    return "ns"


def check_parquet_size(path: Path) -> None:
    with path.open("rb") as raw:
        metadata = pq.read_metadata(raw)
    n_cells = metadata.num_rows * metadata.num_columns
    check_size(path, n_cells, MAX_PARQUET_CELLS, "cells", "Use fewer rows or columns.")
