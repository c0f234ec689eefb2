"""Read a Parquet file, keeping the types of its columns."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nearkin.tables.limits import MAX_PARQUET_CELLS, check_size
from nearkin.tables.sheet import Sheet, column_names

_BATCH_CELLS = 1_000_000


def read_parquet(path: Path) -> Iterator[Sheet]:
    with path.open("rb") as raw:
        file = pq.ParquetFile(raw, buffer_size=1 << 16, pre_buffer=False)
        names = column_names(path, file.schema_arrow.names)
        start = 1
        for batch in file.iter_batches(max(500, _BATCH_CELLS // max(1, len(names)))):
            batch.validate(full=True)
            cells = pa.Table.from_arrays(batch.columns, names)
            yield Sheet(path, cells, np.arange(start, start + batch.num_rows))
            start += batch.num_rows


def check_parquet_size(path: Path) -> None:
    with path.open("rb") as raw:
        metadata = pq.read_metadata(raw)
    n_cells = metadata.num_rows * metadata.num_columns
    check_size(path, n_cells, MAX_PARQUET_CELLS, "cells", "Use fewer rows or columns.")
