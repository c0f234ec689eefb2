"""A column of text gives what its words say about the target, and its first word.

Here the words' features are 0. `geometry/words.py` fits them, on each split's training rows.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from nearkin.base.errors import count
from nearkin.columns import category
from nearkin.columns.column import Column, Encoded
from nearkin.data.feature import UNSEEN, WORDS, Feature
from nearkin.data.target import Target
from nearkin.data.words import first_word, word_scores
from nearkin.params.keys import Key

FIRST_WORD = "first word"
# Each of so few values has rows enough to speak for itself.
_FEW_VALUES = 20
_MOST_SCORED_CLASSES = 8


def fit(column: Column, target: Target | None) -> Encoded | None:
    """Text that often repeats is a category too. With one word a cell, it is only that."""
    texts, n_filled = column.filled, int(np.count_nonzero(~column.is_missing_text))
    is_free = column.stated == "text"
    if column.stated is None:
        is_free = len(texts) > max(_FEW_VALUES, 0.6 * n_filled) or len(texts) == n_filled > 5
    has_phrases = len(texts) > _FEW_VALUES and 2 * sum(" " in text for text in texts) > len(texts)
    if is_free:
        first = Feature(column.name, "text", tuple(sorted({"", *texts})), column.missing)
        features, description = [first], count(len(texts), "different text")
        column.notes.append(
            f"Read {column.name} as text, whose words count. "
            f"To leave it out, {column.advice(Key.DROP)}."
        )
    elif has_phrases and column.stated is None:
        features, _, description = category.fit(column)
    else:
        return None

    first = features[0]
    if 2 < len(starts := sorted({"", *map(first_word, texts)})) <= len(texts) / 2:
        features.append(first.with_part(FIRST_WORD, starts))
    n_classes = len(target.names) if target else 0
    n_scores = min(max(n_classes - 1, 1), _MOST_SCORED_CLASSES)
    features += [first.with_part(WORDS, number=number + 1) for number in range(n_scores)]
    return Encoded(features, read(column, features), description)


def read(column: Column, features: Sequence[Feature]) -> list[np.ndarray]:
    first, (cells, positions) = features[0], column.distinct
    filled = set(column.filled)
    texts = [cell if cell in filled else "" for cell in cells]
    values = (
        [_codes(texts, first)[positions]]
        if first.kind == "text"
        else category.read(column, features)
    )
    for feature in features[len(values) :]:
        if feature.part == FIRST_WORD:
            values.append(_codes(map(first_word, texts), feature)[positions])
        else:
            values.append(word_scores(texts, feature)[positions])
    return values


def _codes(texts: Iterable[str], feature: Feature) -> np.ndarray:
    codes = {name: code for code, name in enumerate(feature.categories)}
    return np.array([codes.get(text, UNSEEN) for text in texts], float)
