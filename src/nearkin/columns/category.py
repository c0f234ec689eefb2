"""A column of categories gives their code, and a tag if some are missing."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nearkin.base.errors import count, listing
from nearkin.base.text import fold, quoted, spelling
from nearkin.columns.column import Column, Encoded
from nearkin.columns.spellings import (
    BOOLEAN_PAIRS,
    alike_key,
    category_coder,
    missing_test,
    slip_keys,
)
from nearkin.data.feature import MISSING_TAG, TAG, Feature
from nearkin.files.numerals import NumberStyle, parse_number
from nearkin.params.keys import Key


def fit(column: Column) -> Encoded:
    names, codes = categories_of(column)
    values = np.where(codes < 0, np.nan, codes)
    folded = tuple(map(fold, names[:3]))
    if folded[::-1] in BOOLEAN_PAIRS:  # Capitals sort first: Yes, no.
        names, values, folded = names[::-1], 1 - values, folded[::-1]
    if folded in BOOLEAN_PAIRS:
        first, description = Feature(column.name, "boolean", names), " or ".join(names)
    else:
        first = Feature(column.name, "category", names)
        description = count(len(names), "category", "categories")
    if column.stated is None and not column.numbers.is_word.any() and column.is_padded:
        column.notes.append(
            f"Read {column.name} as codes with leading zeros. "
            f"For numbers, {column.advice(Key.KEEP)}."
        )
    features = [replace(first, missing=column.missing)]
    if (codes < 0).any():
        features.append(first.with_part(TAG, ["", MISSING_TAG]))
    return Encoded(features, _with_tag(values, features), description)


def read(column: Column, features: Sequence[Feature]) -> list[np.ndarray]:
    cells, positions = column.distinct
    return _with_tag(
        np.fromiter(map(category_coder(features[0]), cells), float)[positions], features
    )


def categories_of(column: Column) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the sorted categories in their commonest spellings, and codes with -1 for missing."""
    cells, positions = column.distinct
    spellings = [spelling(cell) for cell in cells]
    keys, is_missing = slip_keys(spellings, column.merge), missing_test(column.missing, spellings)
    counts = np.bincount(positions).tolist()
    name_of: dict[str, str] = {}
    for at in sorted(range(len(keys)), key=lambda at: (-counts[at], spellings[at])):
        if fold(spellings[at]) not in column.missing_text and not is_missing(spellings[at]):
            name_of.setdefault(keys[at], spellings[at])
    names = _in_order(name_of.values(), column.style)
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([code_of[name_of[key]] if key in name_of else -1 for key in keys], np.int32)

    pairs = sorted(zip(spellings, keys, strict=True))
    merged = {cell: name_of[key] for cell, key in pairs if name_of.get(key, cell) != cell}
    if told := [f"{quoted(cell)} as {quoted(name)}" for cell, name in merged.items()]:
        column.notes.append(
            f"In {column.name}, read {listing(told, most=3)}. "
            f"To keep them apart, set {Key.MERGE} to none."
        )
    looks = {name: alike_key(name, column.merge) for name in names}
    n_alike = Counter(looks.values())
    if apart := [quoted(name) for name, look in looks.items() if n_alike[look] > 1]:
        column.notes.append(
            f"In {column.name}, kept {listing(apart)} apart, as codes. "
            f"If the differences are slips, set {Key.MERGE} to case."
        )
    return names, codes[positions]


def _with_tag(values: np.ndarray, features: Sequence[Feature]) -> list[np.ndarray]:
    return [values, *(np.isnan(values) * 1.0 for feature in features if feature.part == TAG)]


def _in_order(names: Collection[str], style: NumberStyle) -> tuple[str, ...]:
    """Sort names, by value if all of them are numbers."""
    ordered = sorted(names)
    if not any(np.isnan(parse_number(name, style)) for name in ordered):
        ordered.sort(key=lambda name: parse_number(name, style))
    return tuple(ordered)
