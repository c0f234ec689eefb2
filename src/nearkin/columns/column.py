"""Read a whole column by the rules for one cell. Arrow takes the plain cells, Python the rest."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.errors import InputError
from nearkin.base.text import PADDING, fold, spelling
from nearkin.columns.spellings import alike_key, category_key, slip_keys
from nearkin.columns.typed import (
    BARE_PERCENTAGE,
    missing_numbers,
    missing_words,
    number_fault,
    sign_fault,
)
from nearkin.data.feature import MAX_NUMBER
from nearkin.files.cells import as_text, matches
from nearkin.files.numerals import NumberStyle, parse_number
from nearkin.files.sheet import Sheet
from nearkin.params.load import Merge

_MAYBE_NUMBER = r"(?i)^([^\pL:/]*(e[^\pL]+)?|'?[+-]?inf(inity)?)$"


class ParsedNumbers(NamedTuple):
    # NaN if missing or a word, infinity for a number that cannot be used.
    values: np.ndarray
    is_word: np.ndarray
    # The folded spellings of the missing values that were found.
    missing_words: frozenset[str] = frozenset()
    n_different_words: int = 0


class Categories(NamedTuple):
    names: tuple[str, ...]
    # Positions in `names`, and -1 if missing.
    codes: np.ndarray
    # The spellings that gave way to another.
    merged: dict[str, str]
    # The names that look like another, and were kept apart from it.
    apart: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    sheet: Sheet
    name: str
    # The user's own words for missing, and the words that are not missing.
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    merge: Merge = "slips"

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        cells, null_text = self.sheet.column(self.name), self.sheet.null_text
        is_value = null_text and fold(null_text) in map(fold, self.not_missing)
        return cells.fill_null(null_text) if is_value else cells

    @cached_property
    def text(self) -> pa.ChunkedArray:
        return pc.utf8_trim(as_text(self.cells), PADDING)

    @cached_property
    def has_percent_sign(self) -> np.ndarray:
        if self._cast_numbers:
            return np.zeros(len(self.cells), dtype=bool)
        return pc.match_substring(self.text, "%").to_numpy(zero_copy_only=False)

    @cached_property
    def _cast_numbers(self) -> ParsedNumbers | None:
        return _cast(self.cells, self.sheet.style)

    @cached_property
    def distinct(self) -> tuple[pa.Array, np.ndarray]:
        """The distinct cells, and each row's position among them."""
        return _distinct(self.text)

    @cached_property
    def numbers(self) -> ParsedNumbers:
        numbers = self._cast_numbers or self._parse()
        if not self.missing:
            return numbers
        is_missing = np.isin(
            numbers.values, missing_numbers(self.missing, self.sheet.style.percent)
        )
        return numbers._replace(values=np.where(is_missing, np.nan, numbers.values))

    def checked_numbers(self, advice: str = "") -> np.ndarray:
        """Return the numbers, or refuse the first cell that is neither a number nor missing."""
        values, is_word, *_ = self.numbers
        if (is_bad := is_word | (np.abs(values) > MAX_NUMBER)).any():
            row = int(is_bad.argmax())
            raise InputError(
                f"{self.sheet.place(row, self.name)}: {number_fault(self.text[row].as_py())}"
                + (advice if is_word[row] else "")
            )
        return values

    def refuse_bare_percentages(self) -> None:
        is_bare = ~self.has_percent_sign & (np.abs(self.numbers.values) >= BARE_PERCENTAGE)
        if is_bare.any():
            row = int(is_bare.argmax())
            fault = sign_fault(self.text[row].as_py(), self.numbers.values[row])
            raise InputError(f"{self.sheet.place(row, self.name)}: {fault}")

    @cached_property
    def is_whole(self) -> bool:
        values = self.numbers.values
        return not (np.floor(values) < values).any()

    @cached_property
    def is_padded(self) -> bool:
        """Whether the numbers are whole, and some have leading zeros."""
        is_candidate = _is_text(self.cells) and self.is_whole
        return is_candidate and bool(matches(self.text, r"^0[0-9]+$").any())

    def is_missing(self, words: Collection[str]) -> np.ndarray:
        """Mark the cells that are among the folded `words`."""
        return _among(self.text, words)

    def categories(self, words: Collection[str]) -> Categories:
        """Return the sorted categories, each in its commonest spelling. `words` mean missing."""
        cells, positions = self.distinct
        missing = {*words, *map(category_key, self.missing)}
        spellings = [spelling(cell) for cell in cells.to_pylist()]
        # Levels that the file declares are no slips.
        merge: Merge = "none" if self.name in self.sheet.categorical else self.merge
        keys = slip_keys(spellings, merge)
        counts = np.bincount(positions).tolist()
        name_of: dict[str, str] = {}
        for i in sorted(range(len(keys)), key=lambda i: (-counts[i], spellings[i])):
            if keys[i] not in name_of and category_key(spellings[i]) not in missing:
                name_of[keys[i]] = spellings[i]
        names = _in_order(name_of.values(), self.sheet.style)
        code_of = {name: code for code, name in enumerate(names)}
        codes = np.array([code_of[name_of[key]] if key in name_of else -1 for key in keys])
        pairs = sorted(zip(spellings, keys, strict=True))
        merged = {cell: name_of[key] for cell, key in pairs if name_of.get(key, cell) != cell}
        looks = [alike_key(name, merge) for name in names]
        n_alike = Counter(looks)
        apart = tuple(name for name, look in zip(names, looks, strict=True) if n_alike[look] > 1)
        return Categories(names, codes.astype(np.int32)[positions], merged, apart)

    def _parse(self) -> ParsedNumbers:
        style = self.sheet.style if _is_text(self.cells) else NumberStyle()
        is_plain = matches(self.text, _plain_number(style))
        values = np.full(len(is_plain), np.nan)
        plain = pc.replace_substring(self.text.filter(is_plain), ",", ".")
        values[is_plain] = plain.cast(pa.float64()).to_numpy()

        cells, positions = _distinct(self.text.filter(~is_plain))
        is_missing = _among(cells, missing_words(self.missing) - set(map(fold, self.not_missing)))
        worth_parsing = ~is_missing & matches(cells, _MAYBE_NUMBER)
        parsed = np.full(len(cells), np.nan)
        parsed[worth_parsing] = [
            parse_number(cell, style) for cell in cells.filter(worth_parsing).to_pylist()
        ]
        values[~is_plain] = parsed[positions]
        words = np.isnan(parsed) & ~is_missing
        is_word = np.zeros_like(is_plain)
        is_word[~is_plain] = words[positions]
        words_found = frozenset(pc.utf8_lower(cells.filter(is_missing)).to_pylist())
        return ParsedNumbers(values, is_word, words_found, int(words.sum()))


def _is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type)


def _among(text: pa.ChunkedArray, words: Collection[str]) -> np.ndarray:
    known = pa.array(list(words), pa.string())
    return pc.is_in(pc.utf8_lower(text), known).to_numpy(zero_copy_only=False)


def _distinct(text: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = text.cast(pa.large_string()).combine_chunks().dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _cast(cells: pa.ChunkedArray, style: NumberStyle) -> ParsedNumbers | None:
    """Convert a column in one step, if it is typed or holds nothing but plain numbers."""
    is_typed = pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type)
    if not is_typed:
        if _is_text(cells) and (style.decimal != "." or "." in style.unclear):
            return None
        # Going through text gives the 0.1 that a float32 was meant to be.
        cells = as_text(cells)
    with suppress(pa.ArrowInvalid):
        # Arrow is slow to give up on a long column of words, so try a few cells first.
        cells[:20].cast(pa.float64(), safe=False)
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        # Arrow also reads nan and inf, which are words to be counted as missing values or refused.
        if np.isfinite(values).all() or (is_typed and not np.isinf(values).any()):
            return ParsedNumbers(values, np.zeros(len(values), dtype=bool))
    return None


def _plain_number(style: NumberStyle) -> str:
    """Return a pattern for numbers that need only their decimal mark changed to a point."""
    if style.decimal in style.unclear:
        return r"^-?[0-9]+([.,]([0-9]{1,2}|[0-9]{4,}))?$"
    return rf"^-?[0-9]+([{style.decimal}][0-9]+)?([eE][+-]?[0-9]+)?$"


def _in_order(names: Collection[str], style: NumberStyle) -> tuple[str, ...]:
    """Sort names, by value if all of them are numbers."""
    ordered = sorted(names)
    if not any(np.isnan(parse_number(name, style)) for name in ordered):
        ordered.sort(key=lambda name: parse_number(name, style))
    return tuple(ordered)
