"""Read a file into pandas."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nearkin.tables import roles
from nearkin.tables.column import Column
from nearkin.tables.read import read_sheet


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a file as the load stage does, but with no column or row left out."""
    sheet = read_sheet(Path(path))
    columns = [Column(sheet, name) for name in sheet.cells.column_names]
    words = roles.text_gap_words(columns)
    return pd.DataFrame({column.name: _typed(column, words) for column in columns})


def _typed(column: Column, words: Collection[str]) -> Any:
    if roles.gaps(column, words).all():
        return column.numbers.values
    feature, values, _ = roles.encode(column, words, as_category=not roles.holds_numbers(column))
    is_gap = np.isnan(values)
    if feature.kind == "boolean":
        return pd.arrays.BooleanArray(values == 1, is_gap) if is_gap.any() else values == 1
    if feature.kind == "category":
        names = np.array([*feature.categories, None], dtype=object)
        return names[np.where(is_gap, -1, values).astype(int)]
    try:
        # From the text, as an identifier may have more digits than a float holds.
        return column.text.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return values
