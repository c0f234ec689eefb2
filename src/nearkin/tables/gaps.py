"""Decide which words are gaps among text, where NA may be a region and None a severity."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from nearkin.base.errors import count
from nearkin.tables.cell import ALWAYS_GAPS, fold, quoted
from nearkin.tables.column import Column
from nearkin.tables.roles import holds_numbers


class GapWords(NamedTuple):
    # Folded.
    words: frozenset[str]
    # How each word that could go either way was read.
    notes: tuple[str, ...]


def find_gap_words(columns: Collection[Column]) -> Mapping[str, GapWords]:
    among_numbers: set[str] = set()
    for column in columns:
        values, is_word, found, _ = column.numbers
        is_clean = 10 * is_word.sum() <= (~np.isnan(values)).sum()
        if found - ALWAYS_GAPS and is_clean and holds_numbers(column):
            among_numbers |= found
    return {column.name: _gap_words(column, among_numbers) for column in columns}


def _gap_words(column: Column, among_numbers: set[str]) -> GapWords:
    """A word is a gap if the file's numbers use it so, unless much of the column hangs on it."""
    found = column.numbers.gap_words
    words = set(ALWAYS_GAPS - set(map(fold, column.not_missing))) | {""}
    doubtful = sorted(found - words - set(map(fold, column.missing)))
    if not doubtful or holds_numbers(column):
        return GapWords(frozenset(words | found), ())
    notes = []
    for word in doubtful:
        rows = np.flatnonzero(column.is_gap([word]))
        seen = f"In {column.name}, read {quoted(column.text[rows[0]].as_py())}"
        seen += f" ({count(len(rows), 'row')})"
        if word in among_numbers and len(rows) <= max(1, len(column.text) / 5):
            words.add(word)
            notes.append(
                f"{seen} as a gap, as among the numbers. If it is a value, list it in "
                "load.not_missing."
            )
        else:
            notes.append(f"{seen} as a value. If it means a gap, list it in load.missing.")
    return GapWords(frozenset(words), tuple(notes))
