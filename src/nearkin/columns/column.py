"""One column's cells, whether they come from a file, a DataFrame or the keyboard."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.text import PADDING, fold, quoted
from nearkin.data.feature import Feature, Kind
from nearkin.files.numerals import (
    ALWAYS_MISSING,
    MISSING_WORDS,
    NumberStyle,
    parse_number,
    split_unit,
)
from nearkin.params.keys import Key
from nearkin.params.load import Merge

# Most words, dates and times can be told from numbers without parsing them.
_MAYBE_NUMBER = re.compile(r"(?i)(?!\d+[-/:]\d)\W*([a-z]{0,2}\W*\d|inf|∞)")


class ParsedNumbers(NamedTuple):
    values: np.ndarray  # NaN if missing or a word, and infinity for a number that cannot be used
    is_word: np.ndarray
    # What stands beside or instead of a number: a unit, a word, or else nothing.
    tags: list[str]
    tag_of_row: np.ndarray  # positions in `tags`
    missing_words: frozenset[str] = frozenset()  # the folded ones that were found


@dataclass(kw_only=True)
class Column(ABC):
    name: str
    style: NumberStyle = field(default_factory=NumberStyle)
    missing: tuple[str, ...] = ()  # the user's own words and numbers for missing
    not_missing: tuple[str, ...] = ()
    # The folded words that mean missing among text, where NA may be a region.
    missing_text: frozenset[str] = ALWAYS_MISSING
    merge: Merge = "slips"
    # What the user, or the column's type, says that it holds.
    stated: Kind | None = None
    date_format: str | None = None
    may_hold_codes: bool = True  # such as -999 for missing
    notes: list[str] = field(default_factory=list)  # what was guessed while reading it

    @abstractmethod
    def place(self, row: int) -> str:
        """Say where a cell is, for the start of a message."""

    @abstractmethod
    def _distinct(self) -> tuple[list[str], np.ndarray]: ...

    def _plain_numbers(self) -> np.ndarray:
        """Return the numbers that can be converted in bulk, and NaN for every other cell."""
        return np.full(len(self.distinct[1]), np.nan)

    def _distinct_among(self, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
        cells, positions = self.distinct
        used, own = np.unique(positions[rows], return_inverse=True)
        return [cells[at] for at in used], own

    def advice(self, key: Key) -> str:
        """Say how to overrule a guess about this column, as the end of a sentence."""
        return f"set {key}" if key is Key.DATE_FORMAT else f"list it in {key}"

    @cached_property
    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The different cells in order of appearance, and each row's position among them."""
        return self._distinct()

    def sample(self, size: int) -> list[str]:
        """Return up to so many cells, from all over the column."""
        cells = self.distinct[0]
        return cells[:: len(cells) // size + 1]

    def cell(self, row: int) -> str:
        return self._distinct_among(np.array([row]))[0][0]

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """Mark the rows whose cell passes a test."""
        cells, positions = self.distinct
        return np.array([bool(test(cell)) for cell in cells])[positions]

    @cached_property
    def is_missing_text(self) -> np.ndarray:
        words = self.missing_text | set(map(fold, self.missing))
        return self.where(lambda cell: cell.lower() in words)

    @cached_property
    def filled(self) -> list[str]:
        """The different cells that are not missing."""
        cells, positions = self.distinct
        return [cells[at] for at in np.unique(positions[~self.is_missing_text])]

    @cached_property
    def numbers(self) -> ParsedNumbers:
        values = self._plain_numbers()
        is_word, tag_of_row = np.zeros(len(values), np.bool_), np.zeros(len(values), np.int32)
        tags, found = {"": 0}, set()
        if len(rest := np.flatnonzero(np.isnan(values))):
            cells, positions = self._distinct_among(rest)
            missing = (MISSING_WORDS | set(map(fold, self.missing))) - set(
                map(fold, self.not_missing)
            )
            parsed = []
            for cell in cells:
                if (word := cell.lower()) in missing:
                    found.add(word)
                    parsed.append((math.nan, False, 0))
                else:
                    value, tag = self._parse(cell)
                    parsed.append((value, math.isnan(value), tags.setdefault(tag, len(tags))))
            values = values.copy()
            for array, own in zip(
                (values, is_word, tag_of_row), zip(*parsed, strict=True), strict=True
            ):
                array[rest] = np.array(own)[positions]
        if self.missing:
            style = replace(self.style, decimal=".", unclear="")
            codes = [parse_number(word, style) for word in self.missing]
            values = np.where(np.isin(values, codes), np.nan, values)
        return ParsedNumbers(values, is_word, list(tags), tag_of_row, frozenset(found))

    def _parse(self, cell: str) -> tuple[float, str]:
        """Return a cell's number and its unit, or NaN and the cell."""
        if not _MAYBE_NUMBER.match(cell):
            return math.nan, cell
        number, unit = split_unit(cell)
        value = parse_number(number or cell, self.style)
        if math.isnan(value):
            return value, cell
        return value, "%" if "%" in cell and not unit else unit

    @cached_property
    def is_whole(self) -> bool:
        values = self.numbers.values
        return not (np.floor(values) < values).any()

    @cached_property
    def is_padded(self) -> bool:
        """Whether the numbers are whole, and some have leading zeros."""
        return self.is_whole and any(re.fullmatch(r"0\d+", cell) for cell in self.distinct[0])

    def tolerate(self, is_stray: np.ndarray, n_filled: int, fault: str) -> None:
        """Say that a few cells were read as missing, or refuse them if they are many."""
        if not is_stray.any():
            return
        row, n_stray = int(is_stray.argmax()), int(is_stray.sum())
        said = f"{self.place(row)}: {quoted(self.cell(row))} is not {fault}"
        if 2 * n_stray >= n_filled:
            raise InputError(f"{said}. Correct it, or leave it empty.")
        others = f", as were {n_stray - 1:,} more" if n_stray > 1 else ""
        self.notes.append(f"{said}, so it was read as missing{others}.")


@dataclass(kw_only=True)
class TypedColumn(Column):
    """One value, typed by hand."""

    text: str

    def place(self, row: int) -> str:
        return self.name

    def _distinct(self) -> tuple[list[str], np.ndarray]:
        return [self.text.strip(PADDING)], np.zeros(1, np.int64)


class Encoded(NamedTuple):
    """What a column gives."""

    features: list[Feature]
    values: list[np.ndarray]  # for each feature: numbers or codes, and NaN if missing
    description: str
