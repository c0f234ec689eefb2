"""Read a file into pandas."""

import os
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nearkin.columns import date
from nearkin.columns.frames import decode_column
from nearkin.columns.kinds import fit_column
from nearkin.columns.load import read_source
from nearkin.columns.number import holds_numbers
from nearkin.columns.overrides import resolve_overrides
from nearkin.columns.sheet_column import SheetColumn
from nearkin.data.feature import MISSING_TAG
from nearkin.params.keys import Key, Settings, interface
from nearkin.params.validate import params_from


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    skip: int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    percent: str = "fraction",
    merge: str = "slips",
    missing: Any = (),
    not_missing: Any = (),
    categorical: Any = (),
    keep: Any = (),
    dates: Any = (),
    text: Any = (),
    date_format: str | None = None,
) -> pd.DataFrame:
    """Read a file as the load stage does, but with no column or row left out.

    The keywords are the `load` params of the same names, and overrule the same guesses.
    """
    settings: Settings = {
        Key.PATH: os.fspath(path),
        Key.SHEET: sheet,
        Key.SKIP: skip,
        Key.HEADER: header,
        Key.SEPARATOR: separator,
        Key.DECIMAL: decimal,
        Key.ENCODING: encoding,
        Key.PERCENT: percent,
        Key.MERGE: merge,
        Key.MISSING: missing,
        Key.NOT_MISSING: not_missing,
        Key.CATEGORICAL: categorical,
        Key.KEEP: keep,
        Key.DATES: dates,
        Key.TEXT: text,
        Key.DATE_FORMAT: date_format,
    }
    with interface("function"):
        params = params_from(settings).load
        source = read_source(params)
        columns = resolve_overrides(source, params, None).columns(source)
        return pd.DataFrame({name: _typed(column) for name, column in columns.items()})


def _typed(column: SheetColumn) -> Any:
    """Return a column in a form that the estimators read as the load stage reads the file."""
    if pa.types.is_boolean(column.cells.type):
        has_missing = column.cells.null_count
        return (
            pd.array(column.cells.to_pylist(), "boolean")
            if has_missing
            else column.cells.to_numpy()
        )
    parsed = column.numbers
    if np.isnan(parsed.values).all() and not parsed.is_word.any() and column.is_missing_text.all():
        return parsed.values
    (first, *others), (values, *_), _ = fit_column(column, None)
    if first.date_format and first.date_format.kind == "date":
        return date.wall_clock(column, first)
    if not first.is_number:
        cells = decode_column(values, first)
        # As plain text, numbers with a missing value among them would be taken for numbers again.
        is_numeric = column.stated == "category" and holds_numbers(column)
        return pd.Categorical(cells, first.categories) if is_numeric else cells
    has_tags = any(set(tag.categories) - {"", MISSING_TAG} for tag in others)
    if first.date_format or has_tags:
        is_missing = np.isnan(values) & (column.is_missing_text | ~parsed.is_word)
        return np.where(is_missing, None, column.text.to_numpy())
    if np.isnan(values).any():
        return values
    try:
        # From the text, as an identifier may have more digits than a float holds.
        return column.text.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return values
