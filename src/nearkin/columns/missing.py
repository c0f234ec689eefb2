"""Decide which words mean missing among text, where NA may be a region and None a severity."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from nearkin.base.errors import count
from nearkin.base.text import fold, quoted
from nearkin.columns.column import Column
from nearkin.columns.roles import holds_numbers
from nearkin.files.numerals import ALWAYS_MISSING
from nearkin.params.keys import Key


class MissingWords(NamedTuple):
    # Folded.
    words: frozenset[str]
    # How each word that could go either way was read.
    notes: tuple[str, ...]


def find_missing_words(columns: Collection[Column]) -> Mapping[str, MissingWords]:
    among_numbers: set[str] = set()
    for column in columns:
        values, is_word, found, _ = column.numbers
        is_clean = 10 * is_word.sum() <= (~np.isnan(values)).sum()
        if found - ALWAYS_MISSING and is_clean and holds_numbers(column):
            among_numbers |= found
    return {column.name: _missing_words(column, among_numbers) for column in columns}


def _missing_words(column: Column, among_numbers: set[str]) -> MissingWords:
    """A word is missing if the file's numbers use it so, unless much of the column hangs on it."""
    found = column.numbers.missing_words
    words = set(ALWAYS_MISSING - set(map(fold, column.not_missing))) | {""}
    doubtful = sorted(found - words - set(map(fold, column.missing)))
    if not doubtful or holds_numbers(column):
        return MissingWords(frozenset(words | found), ())
    notes = []
    for word in doubtful:
        rows = np.flatnonzero(column.is_missing([word]))
        seen = f"In {column.name}, read {quoted(column.text[rows[0]].as_py())}"
        seen += f" ({count(len(rows), 'row')})"
        if word in among_numbers and len(rows) <= max(1, len(column.text) / 5):
            words.add(word)
            notes.append(
                f"{seen} as missing, as among the numbers. If it is a value, list it in "
                f"{Key.NOT_MISSING}."
            )
        else:
            notes.append(f"{seen} as a value. If it means missing, list it in {Key.MISSING}.")
    return MissingWords(frozenset(words), tuple(notes))
