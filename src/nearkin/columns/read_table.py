"""Read a file into pandas."""

import os
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nearkin.columns import roles
from nearkin.columns.column import Column
from nearkin.columns.load import read_source
from nearkin.columns.missing import find_missing_words
from nearkin.columns.overrides import Overrides, resolve_overrides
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
    }
    with interface("function"):
        params = params_from(settings).load
        source = read_source(params)
        overrides = resolve_overrides(source, params, None)
        columns = overrides.columns(source)
        words = find_missing_words(columns.values())
        return pd.DataFrame(
            {name: _typed(column, words[name].words, overrides) for name, column in columns.items()}
        )


def _typed(column: Column, words: Collection[str], overrides: Overrides) -> Any:
    if roles.missing_mask(column, words).all():
        return column.numbers.values
    if pa.types.is_boolean(column.cells.type):
        has_missing = column.cells.null_count
        return (
            pd.array(column.cells.to_pylist(), "boolean")
            if has_missing
            else column.cells.to_numpy()
        )
    is_nominal = column.name in overrides.categorical | column.sheet.categorical
    is_number = roles.holds_numbers(column) or (
        column.name in overrides.keep and roles.holds_padded_numbers(column)
    )
    feature, values, _ = roles.encode(column, words, as_category=is_nominal or not is_number)
    if not feature.is_number:
        names = np.array([*feature.categories, None], dtype=object)
        cells = names[np.nan_to_num(values, nan=-1).astype(int)]
        # As plain text, numbers with a missing value among them would be taken for numbers again.
        return pd.Categorical(cells, feature.categories) if is_nominal and is_number else cells
    if np.isnan(values).any():
        return values
    try:
        # From the text, as an identifier may have more digits than a float holds.
        return column.text.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return values
