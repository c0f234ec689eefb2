"""Read a file into pandas."""

import os
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nearkin.base.errors import InputError
from nearkin.params.load import LoadParams
from nearkin.params.validate import validated
from nearkin.tables import roles
from nearkin.tables.choices import Choices, resolve_choices
from nearkin.tables.column import Column
from nearkin.tables.gaps import find_gap_words
from nearkin.tables.load import read_source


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
    settings = locals() | {"path": os.fspath(path), "target": None}
    try:
        params = validated(LoadParams, settings)
        source = read_source(params)
        choices = resolve_choices(source, params, None)
        columns = choices.columns(source)
        gaps = find_gap_words(columns.values())
        return pd.DataFrame(
            {name: _typed(column, gaps[name].words, choices) for name, column in columns.items()}
        )
    except InputError as error:
        keys = "|".join(settings)
        raise InputError(re.sub(rf"\bload\.({keys})\b", r"`\1`", str(error))) from None


def _typed(column: Column, words: Collection[str], choices: Choices) -> Any:
    if roles.gaps(column, words).all():
        return column.numbers.values
    if pa.types.is_boolean(column.cells.type):
        has_gaps = column.cells.null_count
        return (
            pd.array(column.cells.to_pylist(), "boolean") if has_gaps else column.cells.to_numpy()
        )
    is_nominal = column.name in choices.categorical | column.sheet.categorical
    is_number = roles.holds_numbers(column) or (
        column.name in choices.keep and roles.holds_padded_numbers(column)
    )
    feature, values, _ = roles.encode(column, words, as_category=is_nominal or not is_number)
    if not feature.is_number:
        names = np.array([*feature.categories, None], dtype=object)
        cells = names[np.nan_to_num(values, nan=-1).astype(int)]
        # As plain text, numbers with a gap among them would be taken for numbers again.
        return pd.Categorical(cells, feature.categories) if is_nominal and is_number else cells
    if np.isnan(values).any():
        return values
    try:
        # From the text, as an identifier may have more digits than a float holds.
        return column.text.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return values
