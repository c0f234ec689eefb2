"""A column of a file. Arrow converts the plain numbers, and leaves the rest to Python."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nearkin.base.text import PADDING, fold
from nearkin.columns.column import Column
from nearkin.files.cells import as_text, matches
from nearkin.files.numerals import NumberStyle
from nearkin.files.sheet import Sheet


@dataclass(kw_only=True)
class SheetColumn(Column):
    sheet: Sheet

    def __post_init__(self) -> None:
        cells, null_text = self.sheet.column(self.name), self.sheet.null_text
        is_value = null_text and fold(null_text) in map(fold, self.not_missing)
        self.cells = cells.fill_null(null_text) if is_value else cells
        if not pa.types.is_string(cells.type):
            self.style = replace(self.style, decimal=".", unclear="")

    @cached_property
    def text(self) -> pa.ChunkedArray:
        return pc.utf8_trim(as_text(self.cells), PADDING)

    def place(self, row: int) -> str:
        return self.sheet.place(row, self.name)

    def sample(self, size: int) -> list[str]:
        step = len(self.cells) // size + 1
        return pc.utf8_trim(
            as_text(self.cells.take(np.arange(0, len(self.cells), step))), PADDING
        ).to_pylist()

    @cached_property
    def is_padded(self) -> bool:
        is_candidate = pa.types.is_string(self.cells.type) and self.is_whole
        return is_candidate and bool(matches(self.text, r"^0[0-9]+$").any())

    def _distinct(self) -> tuple[list[str], np.ndarray]:
        return _dictionary(self.text)

    def _distinct_among(self, rows: np.ndarray) -> tuple[list[str], np.ndarray]:
        return _dictionary(self.text.take(rows))

    def _plain_numbers(self) -> np.ndarray:
        style, kind = self.style, self.cells.type
        if pa.types.is_integer(kind) or pa.types.is_float64(kind):
            return self.cells.cast(pa.float64(), safe=False).to_numpy()
        if style.decimal == "." and "." not in style.unclear:
            with suppress(pa.ArrowInvalid):
                # Going through text gives the 0.1 that a float32 was meant to be.
                cells = as_text(self.cells)
                # Arrow is slow to give up on a long column of words, so try a few cells first.
                cells[:20].cast(pa.float64())
                values = cells.cast(pa.float64()).to_numpy()
                # Arrow also reads inf, which is a word to be refused or counted as missing.
                return np.where(np.isfinite(values), values, np.nan)
        is_plain = matches(self.text, _plain_number(style))
        values = np.full(len(is_plain), np.nan)
        plain = pc.replace_substring(self.text.filter(is_plain), ",", ".")
        values[is_plain] = plain.cast(pa.float64()).to_numpy()
        return values


def _dictionary(text: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    encoded = text.cast(pa.large_string()).combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _plain_number(style: NumberStyle) -> str:
    """Return a pattern for numbers that need only their decimal mark changed to a point."""
    if style.decimal in style.unclear:
        return r"^-?[0-9]+([.,]([0-9]{1,2}|[0-9]{4,}))?$"
    return rf"^-?[0-9]+([{style.decimal}][0-9]+)?([eE][+-]?[0-9]+)?$"
