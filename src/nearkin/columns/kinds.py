"""The kinds of column. Each has a module, with `fit` for training rows and `read` for new ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nearkin.columns import category, date, number, text
from nearkin.columns.column import Column, Encoded, TypedColumn
from nearkin.data.feature import WORDS, Feature, Kind
from nearkin.data.target import Target
from nearkin.files.numerals import NumberStyle

_READERS: dict[Kind, Callable[[Column, Sequence[Feature]], list[np.ndarray]]] = {
    "date": date.read,
    "number": number.read,
    "boolean": category.read,
    "category": category.read,
    "text": text.read,
}


def fit_column(column: Column, target: Target | None) -> Encoded:
    """Return the features of the first kind that the column is. The target only says how many."""
    return (
        date.fit(column) or number.fit(column) or text.fit(column, target) or category.fit(column)
    )


def read_column(column: Column, features: Sequence[Feature]) -> list[np.ndarray]:
    """Return the values of a column's features, reading it as its training rows were read."""
    first = features[0]
    column.missing = first.missing
    is_out_of_100 = first.name in first.reading.out_of_100
    column.style = replace(
        column.style, percent="number" if is_out_of_100 else first.reading.percent
    )
    kind = "text" if features[-1].part == WORDS else first.kind
    return _READERS[kind](column, features)


def trained_style(feature: Feature) -> NumberStyle:
    decimal = feature.reading.decimal
    return NumberStyle(decimal, unclear="") if decimal else NumberStyle()


def typed_values(cell: str, features: Sequence[Feature]) -> list[float]:
    """Return the values of a column's features, for a cell that was typed by hand."""
    column = TypedColumn(name=features[0].name, style=trained_style(features[0]), text=cell)
    return [float(values[0]) for values in read_column(column, features)]
