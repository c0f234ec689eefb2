"""Read the target: which rows have a label, and whether the labels are classes or numbers."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nearkin.base.errors import InputError, count
from nearkin.base.text import fold, quoted
from nearkin.columns.column import Column
from nearkin.columns.notes import spelling_notes
from nearkin.columns.roles import holds_numbers
from nearkin.data.classes import Classes
from nearkin.data.numbers import checked_numbers
from nearkin.data.target import Target
from nearkin.params.choices import Task
from nearkin.params.keys import Key

# Up to so many different numbers can be grades or ratings.
FEW_CLASSES = 20


class Labels(NamedTuple):
    target: Target  # of the labeled rows
    is_labeled: np.ndarray
    notes: list[str]


def task_of(numbers: np.ndarray) -> Task:
    """Decide whether a column of numbers measures something, or names classes."""
    distinct, counts = np.unique(numbers, return_counts=True)
    is_sparse = len(distinct) > 4 and 2 * np.count_nonzero(counts == 1) > len(distinct)
    is_whole = bool((distinct == np.floor(distinct)).all())
    if len(distinct) <= FEW_CLASSES:
        return "numbers" if is_sparse and (not is_whole or len(distinct) > 10) else "classes"
    # Codes run on from 0 or 1, and have none of the thin tails that counts and scores have.
    is_run = is_whole and distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    is_even = np.quantile(counts, 0.1) >= max(counts.mean() / 3, 3)
    return "classes" if is_run and is_even else "numbers"


def read_labels(column: Column, words: Collection[str], task: Task | None) -> Labels:
    """Return the labels, or refuse a target that cannot be learned. `words` mean missing."""
    values = column.numbers.values
    is_guessed = task is None and holds_numbers(column)
    if is_guessed:
        task = task_of(values[np.isfinite(values)])
    labels = _numbers(column) if task == "numbers" else _classes(column, words, task is not None)
    if is_guessed and task == "numbers":
        distinct = count(len(np.unique(labels.target.values)), "different value")
        labels.notes.append(
            f"Predicting {column.name} as a number, since it has {distinct}. If each is a class, "
            f"set {Key.TASK} to classes."
        )
    elif is_guessed and labels.target.n_details > 2:
        labels.notes.append(
            f"Predicting {column.name} as {labels.target.description}. To predict it as a number, "
            f"set {Key.TASK} to numbers."
        )
    return labels


def _numbers(column: Column) -> Labels:
    values = column.checked_numbers(
        f" If it means no label, list it in {Key.MISSING}; if all are classes, set {Key.TASK}."
    )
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
        guessed = column.numbers.missing_words.intersection(words) - {
            "",
            *map(fold, column.missing),
        }
        if (is_missing := column.is_missing(guessed)).any():
            word = quoted(column.text[int(is_missing.argmax())].as_py())
            raise InputError(
                f"The target {column.name} has {content}, since {word} was read as missing "
                f"({count(int(is_missing.sum()), 'row')}). If it is a class, list it in "
                f"{Key.NOT_MISSING}."
            )
        raise InputError(f"The target {column.name} has {content}. Name a column that varies.")
    if not is_stated and len(names) == is_labeled.sum() > FEW_CLASSES:
        raise InputError(
            f"The target {column.name} is different in every row, so it has no classes to learn. "
            "Name a column whose values repeat."
        )
    target = Classes(categories.codes[is_labeled], names)
    return Labels(target, is_labeled, spelling_notes(column.name, categories))
