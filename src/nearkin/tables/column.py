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
from nearkin.params.load import Merge
from nearkin.tables.cell import (
    BARE_PERCENTAGE,
    MAX_NUMBER,
    PADDING,
    NumberStyle,
    alike_key,
    category_key,
    fold,
    gap_numbers,
    gap_words,
    number_fault,
    parse_number,
    sign_fault,
    slip_keys,
    spelling,
)
from nearkin.tables.sheet import Sheet, as_text

_MAYBE_NUMBER = r"(?i)^([^\pL:/]*(e[^\pL]+)?|'?[+-]?inf(inity)?)$"


class Numbers(NamedTuple):
    # NaN for a gap or a word, infinity for a number that cannot be used.
    values: np.ndarray
    is_word: np.ndarray
    # The folded spellings of the gaps that were found.
    gap_words: frozenset[str] = frozenset()
    n_different_words: int = 0


class Categories(NamedTuple):
    names: tuple[str, ...]
    # Positions in `names`, and -1 for a gap.
    codes: np.ndarray
    # The spellings that gave way to another.
    merged: dict[str, str]
    # The names that look like another, and were kept apart from it.
    apart: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    sheet: Sheet
    name: str
    # The user's own spellings of a gap, and the words that are no gap.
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
    def _cast_numbers(self) -> Numbers | None:
        return _cast(self.cells, self.sheet.style)

    @cached_property
    def distinct(self) -> tuple[pa.Array, np.ndarray]:
        """The distinct cells, and each row's position among them."""
        return _distinct(self.text)

    @cached_property
    def numbers(self) -> Numbers:
        numbers = self._cast_numbers or self._parse()
        if not self.missing:
            return numbers
        is_gap = np.isin(numbers.values, gap_numbers(self.missing, self.sheet.style.percent))
        return numbers._replace(values=np.where(is_gap, np.nan, numbers.values))

    def checked_numbers(self, advice: str = "") -> np.ndarray:
        """Return the numbers, or refuse the first cell that is neither a number nor a gap."""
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

    def is_gap(self, words: Collection[str]) -> np.ndarray:
        """Mark the cells that are among the folded `words`."""
        return _among(self.text, words)

    def categories(self, words: Collection[str]) -> Categories:
        """Return the sorted categories, each in its commonest spelling. `words` are gaps."""
        cells, positions = self.distinct
        gaps = {*words, *map(category_key, self.missing)}
        spellings = [spelling(cell) for cell in cells.to_pylist()]
        # Levels that the file declares are no slips.
        merge: Merge = "none" if self.name in self.sheet.categorical else self.merge
        keys = slip_keys(spellings, merge)
        counts = np.bincount(positions).tolist()
        name_of: dict[str, str] = {}
        for i in sorted(range(len(keys)), key=lambda i: (-counts[i], spellings[i])):
            if keys[i] not in name_of and category_key(spellings[i]) not in gaps:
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

    def _parse(self) -> Numbers:
        style = self.sheet.style if _is_text(self.cells) else NumberStyle()
        is_plain = matches(self.text, _plain_number(style))
        values = np.full(len(is_plain), np.nan)
        plain = pc.replace_substring(self.text.filter(is_plain), ",", ".")
        values[is_plain] = plain.cast(pa.float64()).to_numpy()

        cells, positions = _distinct(self.text.filter(~is_plain))
        is_gap = _among(cells, gap_words(self.missing) - set(map(fold, self.not_missing)))
        worth_parsing = ~is_gap & matches(cells, _MAYBE_NUMBER)
        parsed = np.full(len(cells), np.nan)
        parsed[worth_parsing] = [
            parse_number(cell, style) for cell in cells.filter(worth_parsing).to_pylist()
        ]
        values[~is_plain] = parsed[positions]
        words = np.isnan(parsed) & ~is_gap
        is_word = np.zeros_like(is_plain)
        is_word[~is_plain] = words[positions]
        gaps_found = frozenset(pc.utf8_lower(cells.filter(is_gap)).to_pylist())
        return Numbers(values, is_word, gaps_found, int(words.sum()))


def matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)


def _is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type)


def _among(text: pa.ChunkedArray, words: Collection[str]) -> np.ndarray:
    known = pa.array(list(words), pa.string())
    return pc.is_in(pc.utf8_lower(text), known).to_numpy(zero_copy_only=False)


def _distinct(text: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = text.cast(pa.large_string()).combine_chunks().dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _cast(cells: pa.ChunkedArray, style: NumberStyle) -> Numbers | None:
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
        # Arrow also reads nan and inf, which are words to be counted as gaps or refused.
        if np.isfinite(values).all() or (is_typed and not np.isinf(values).any()):
            return Numbers(values, np.zeros(len(values), dtype=bool))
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
