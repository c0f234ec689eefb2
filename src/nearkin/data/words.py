"""What a text's words say about the target, once their weights are fitted."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from nearkin.data.feature import Feature

_WORD = re.compile(r"[^\W_]+(?:(?<=\d)\.\d[^\W_]*)?")  # A number such as 2.5 is one.


def first_word(text: str) -> str:
    found = _WORD.search(text.casefold())
    return found[0] if found else ""


def terms_of(text: str) -> list[str]:
    """Return the different words, and pairs of adjacent words, in lower case."""
    words = _WORD.findall(text.casefold())
    return sorted({*words, *map(" ".join, pairwise(words))})


def word_scores(texts: Iterable[str], feature: Feature) -> np.ndarray:
    """Return each text's TF-IDF vector times the weights. Before they are fitted, that is 0."""
    terms, scores = feature.terms or {}, []
    for text in texts:
        known = [terms[term] for term in terms_of(text) if term in terms] if terms else []
        length = math.sqrt(sum(idf * idf for idf, _ in known))
        scores.append(sum(idf * weight for idf, weight in known) / (length or 1))
    return np.array(scores)


def text_of_rows(codes: np.ndarray, feature: Feature) -> list[str]:
    return ["" if math.isnan(code) else feature.categories[int(code)] for code in codes.tolist()]


def with_word_scores(
    values: np.ndarray, complete: np.ndarray, features: Sequence[Feature]
) -> np.ndarray:
    """Return `complete` with fitted scores, for rows whose texts are among the features' own."""
    first = 0
    for at, feature in enumerate(features):
        first = first if feature.of else at
        if feature.terms:
            codes, positions = np.unique(values[:, first], return_inverse=True)
            complete = complete.copy()
            complete[:, at] = word_scores(text_of_rows(codes, features[first]), feature)[positions]
    return complete
