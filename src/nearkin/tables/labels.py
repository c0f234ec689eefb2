"""Read the target: which rows have a label, and which classes there are."""

from collections.abc import Collection

import numpy as np

from nearkin.errors import InputError, count
from nearkin.tables.cell import quoted
from nearkin.tables.column import Categories, Column
from nearkin.tables.roles import holds_numbers

# Up to so many different numbers can be grades or ratings.
_FEW_CLASSES = 20


def read_labels(column: Column, words: Collection[str], is_categorical: bool) -> Categories:
    """Return the classes and each row's label, or refuse a target that cannot be learned."""
    if not is_categorical and holds_numbers(column):
        _refuse_measurements(column)
    labels = column.categories(words)
    n_classes = len(labels.names)
    if n_classes < 2:
        content = f"only one class, {quoted(labels.names[0])}" if n_classes else "no labels"
        raise InputError(
            f"The target {column.name} has {content}. Name a column with two or more classes."
        )
    if not is_categorical and n_classes == (labels.codes >= 0).sum() > _FEW_CLASSES:
        raise InputError(
            f"The target {column.name} is different in every row, so it has no classes to learn. "
            "Name a column whose values repeat."
        )
    return labels


def _refuse_measurements(column: Column) -> None:
    values = column.numbers.values
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    is_many = len(distinct) > _FEW_CLASSES
    is_sparse = len(distinct) > 4 and 2 * np.count_nonzero(counts == 1) > len(distinct)
    is_whole = (distinct == np.floor(distinct)).all()
    if (is_many and is_sparse) if is_whole else (is_many or is_sparse):
        raise InputError(
            f"The target {column.name} looks continuous: it has "
            f"{count(len(distinct), 'different number')} in {count(counts.sum(), 'row')}, and "
            "nearkin predicts classes. Group the numbers into bands, or list the column in "
            "load.categorical if each number is a class."
        )
