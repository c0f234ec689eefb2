"""Read the target: which rows have a label, and whether the labels are classes or numbers."""

import numpy as np

from nearkin.base.errors import InputError, count
from nearkin.base.text import fold, quoted
from nearkin.columns.category import categories_of
from nearkin.columns.column import Column
from nearkin.columns.number import holds_numbers, refuse_unusable, without_missing_codes
from nearkin.data.classes import Classes
from nearkin.data.numbers import checked_numbers
from nearkin.data.target import Target
from nearkin.files.numerals import is_currency
from nearkin.params.choices import Task
from nearkin.params.keys import Key

# Up to so many different numbers can be grades or ratings.
_FEW_CLASSES = 12


def task_of(numbers: np.ndarray) -> Task:
    """Decide whether a column of numbers measures something, or names classes."""
    distinct, counts = np.unique(numbers, return_counts=True)
    is_sparse = len(distinct) > 4 and 2 * np.count_nonzero(counts == 1) > len(distinct)
    is_whole = bool((distinct == np.floor(distinct)).all())
    if len(distinct) <= _FEW_CLASSES:
        # Ratings in half stars are on a scale, where codes such as 250.1 and 401.9 are not.
        is_scale = len(distinct) > 4 and np.allclose(np.diff(distinct, 2), 0)
        is_measured = (is_sparse and len(distinct) > 10) if is_whole else (is_sparse or is_scale)
        return "numbers" if is_measured else "classes"
    # Codes run on from 0 or 1, and have none of the thin tails that counts and scores have.
    is_run = is_whole and distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    is_even = np.quantile(counts, 0.1) >= max(counts.mean() / 3, 3)
    return "classes" if is_run and is_even else "numbers"


def read_labels(column: Column, task: Task | None) -> tuple[Target, np.ndarray]:
    """Return the labels and a mask of the rows that have one, or refuse what cannot be learned."""
    values = column.numbers.values
    is_guessed = task is None and holds_numbers(column)
    if is_guessed:
        task = task_of(values[np.isfinite(values)])
        # A word that many rows have may be one more class, but not one that comes once.
        if np.count_nonzero(column.numbers.is_word) == 1 and np.nanmin(values) < np.nanmax(values):
            label_numbers(column)
    if task == "numbers":
        target, is_labeled = _numbers(column)
    else:
        target, is_labeled = _classes(column, is_stated=task is not None)
    if is_guessed and task == "numbers":
        distinct = count(len(np.unique(target.values)), "different value")
        column.notes.append(
            f"Predicting {column.name} as a number, since it has {distinct}. If each is a class, "
            f"set {Key.TASK} to classes."
        )
    elif is_guessed and len(target.names) > 2:
        column.notes.append(
            f"Predicting {column.name} as {target.description}. To predict it as a number, "
            f"set {Key.TASK} to numbers."
        )
    return target, is_labeled


def label_numbers(column: Column) -> np.ndarray:
    """Return a target's numbers. A word or a second unit is an error here, unlike in a feature."""
    refuse_unusable(column)
    values, is_word, tags, tag_of_row, _ = column.numbers
    usual = tags[np.bincount(tag_of_row[~np.isnan(values)], minlength=1).argmax()]
    signs = [tag for tag in tags if tag == "%" or is_currency(tag)]
    allowed = {"", usual or "".join(signs[:1])}
    is_stray = is_word | np.array([tag not in allowed for tag in tags])[tag_of_row]
    if is_stray.any():
        row = int(is_stray.argmax())
        raise InputError(
            f"{column.place(row)}: {quoted(column.cell(row))} is not a number like the others. "
            f"Correct it. If it means no label, list it in {Key.MISSING}; if all are classes, "
            f"set {Key.TASK}."
        )
    return values


def _numbers(column: Column) -> tuple[Target, np.ndarray]:
    label_numbers(column)
    values = without_missing_codes(column)
    known = values[~np.isnan(values)]
    if not len(known) or not np.ptp(known):
        content = f"only one value, {known[0]:g}" if len(known) else "no labels"
        raise InputError(f"The target {column.name} has {content}. Name a column that varies.")
    return checked_numbers(known, f"The target {column.name}"), ~np.isnan(values)


def _classes(column: Column, is_stated: bool) -> tuple[Target, np.ndarray]:
    names, codes = categories_of(column)
    is_labeled = codes >= 0
    if len(names) < 2:
        content = f"only one class, {quoted(names[0])}" if names else "no labels"
        guessed = column.missing_text - {"", *map(fold, column.missing)}
        if len(rows := np.flatnonzero(column.where(lambda cell: cell.lower() in guessed))):
            raise InputError(
                f"The target {column.name} has {content}, since {quoted(column.cell(rows[0]))} was "
                f"read as missing ({count(len(rows), 'row')}). If it is a class, list it in "
                f"{Key.NOT_MISSING}."
            )
        raise InputError(f"The target {column.name} has {content}. Name a column that varies.")
    if not is_stated and len(names) == is_labeled.sum() > _FEW_CLASSES:
        raise InputError(
            f"The target {column.name} is different in every row, so it has no classes to learn. "
            "Name a column whose values repeat."
        )
    return Classes(codes[is_labeled], names), is_labeled
