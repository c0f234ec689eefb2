"""Read the target: which rows have a label, and whether the labels are classes or numbers."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nearkin.base.errors import InputError, count
from nearkin.params.choices import Task
from nearkin.tables.cell import fold, quoted
from nearkin.tables.column import Column
from nearkin.tables.notes import spelling_notes
from nearkin.tables.roles import holds_numbers
from nearkin.tables.target import FEW_CLASSES, Classes, Target, checked_numbers, task_of

_ADVICE = " If it means no label, list it in load.missing; if all are classes, set load.task."


class Labels(NamedTuple):
    target: Target  # of the labeled rows
    is_labeled: np.ndarray
    notes: list[str]


def read_labels(column: Column, words: Collection[str], task: Task | None) -> Labels:
    """Return the labels, or refuse a target that cannot be learned. `words` are gaps among text."""
    values = column.numbers.values
    is_guessed = task is None and holds_numbers(column)
    if is_guessed:
        task = task_of(values[np.isfinite(values)])
    labels = _numbers(column) if task == "numbers" else _classes(column, words, task is not None)
    if is_guessed and task == "numbers":
        distinct = count(len(np.unique(labels.target.values)), "different value")
        labels.notes.append(
            f"Predicting {column.name} as a number, since it has {distinct}. If each is a class, "
            "set load.task to classes."
        )
    elif is_guessed and labels.target.n_details > 2:
        labels.notes.append(
            f"Predicting {column.name} as {labels.target.description}. To predict it as a number, "
            "set load.task to numbers."
        )
    return labels


def _numbers(column: Column) -> Labels:
    values = column.checked_numbers(_ADVICE)
    known = values[~np.isnan(values)]
    if not len(known) or not np.ptp(known):
        content = f"only one value, {known[0]:g}" if len(known) else "no labels"
        raise InputError(f"The target {column.name} has {content}. Name a column that varies.")
    return Labels(checked_numbers(known, f"The target {column.name}"), ~np.isnan(values), [])


def _classes(column: Column, words: Collection[str], is_stated: bool) -> Labels:
    categories = column.categories(words)
    names, is_labeled = categories.names, categories.codes >= 0
    if len(names) < 2:
        content = f"only one class, {quoted(names[0])}" if names else "no labels"
        guessed = column.numbers.gap_words.intersection(words) - {"", *map(fold, column.missing)}
        if (is_gap := column.is_gap(guessed)).any():
            word = quoted(column.text[int(is_gap.argmax())].as_py())
            raise InputError(
                f"The target {column.name} has {content}, since {word} was read as a gap "
                f"({count(int(is_gap.sum()), 'row')}). If it is a class, list it in "
                "load.not_missing."
            )
        raise InputError(f"The target {column.name} has {content}. Name a column that varies.")
    if not is_stated and len(names) == is_labeled.sum() > FEW_CLASSES:
        raise InputError(
            f"The target {column.name} is different in every row, so it has no classes to learn. "
            "Name a column whose values repeat."
        )
    target = Classes(categories.codes[is_labeled], names)
    return Labels(target, is_labeled, spelling_notes(column.name, categories))
