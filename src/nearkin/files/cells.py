"""Arrow's columns of any type, as text and plain numbers."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def period_frequency(column: pa.Field) -> str | None:
    """Return the frequency of a column of pandas periods. Arrow knows the type once pandas does."""
    if getattr(column.type, "extension_name", None) == "pandas.period":
        return column.type.freq
    metadata = column.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return None


def plain(column: pa.Field, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return typed cells as text, booleans or numbers that mean the same in any unit."""
    kind = cells.type
    if pa.types.is_string(kind):
        return cells
    if frequency := period_frequency(column):
        import pandas as pd

        periods = pd.PeriodIndex.from_ordinals(
            cells.cast(pa.int64()).fill_null(np.iinfo(np.int64).min).to_numpy(), freq=frequency
        )
        return pa.chunked_array(
            [pa.array(list(map(str, periods)), pa.string(), mask=periods.isna())]
        )
    if pa.types.is_duration(kind):
        ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, float(TICKS_PER_SECOND[kind.unit]))
    is_plain = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return cells if is_plain else as_text(cells)


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a column of any type as text that reads back the same. A missing value is empty."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    try:
        text = cells.cast(pa.string())
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:  # Lists, structs and raw bytes.
        values = [None if value is None else str(value) for value in cells.to_pylist()]
        text = pa.chunked_array([values], pa.string())
    return text.fill_null("") if text.null_count else text


def matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)
