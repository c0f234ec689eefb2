"""Which spellings are one category."""

import math
import re
from collections.abc import Callable, Collection

from nearkin.base.text import PADDING, spelling, text_key
from nearkin.data.feature import UNSEEN, Feature
from nearkin.files.numerals import EXPONENT, MISSING_WORDS, number_text
from nearkin.params.load import Merge

BOOLEAN_PAIRS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí"})
_INITIALS = ({"n", "y"}, {"f", "t"}, {"f", "m"})


def category_key(text: str) -> str:
    """Return what spellings that look alike share. 1 and 1.0 do; 7 and 007 do not."""
    key = text_key(text)
    if re.fullmatch(rf"-?(0|[1-9][0-9]*)(\.[0-9]+|,[0-9]{{1,2}}|,[0-9]{{4,}}){EXPONENT}", key):
        return number_text(float(key.replace(",", ".")))
    return key


def alike_key(text: str, merge: Merge) -> str:
    """Return what a cell shares with every spelling that `merge` might take for the same."""
    if merge == "none":
        return spelling(text)
    return category_key((merge == "slips" and text.rstrip(PADDING).removesuffix(".")) or text)


def slip_keys(spellings: Collection[str], merge: Merge) -> list[str]:
    """Return a key for each of a column's spellings. Those of one category share it.

    Case is a slip in a word (Yes, yes) and meaning in a code (AA, Aa). Trailing zeros are a slip
    among whole numbers (1, 1.0) and meaning among others (250.1, 250.10).
    """
    keys = [alike_key(text, merge) for text in spellings]
    if merge != "slips" or len(set(keys)) == len(keys):
        return keys
    values = set(keys) - MISSING_WORDS
    if values in _INITIALS:
        return keys
    pairs = list(zip(spellings, keys, strict=True))
    codes = {key for text, key in pairs if not _is_word(text)}
    if not any(re.fullmatch(r"-?[0-9]+[.,][0-9]+", key) for key in values):
        codes = {key for key in codes if not re.fullmatch(r"-?[0-9]+", key)}
    return [_code_key(text) if key in codes else key for text, key in pairs]


def _is_word(text: str) -> bool:
    parts = re.findall(r"[^\W\d_]+", text)
    # In a short part such as kWh, mixed case is no slip.
    if any(len(p) < 5 and p not in (p.lower(), p.upper(), p.title()) for p in parts):
        return False
    return any(
        part in _SHORT_WORDS or (len(part) > 2 and not re.fullmatch(r"(?:(.)\1\1?)+", part))
        for part in map(str.lower, parts)
    )


def _code_key(text: str) -> str:
    return " ".join(spelling(text).removesuffix(".").split())


def missing_test(missing: Collection[str], spellings: Collection[str]) -> Callable[[str], bool]:
    """Return whether a cell is one of the user's words for missing, or a slip for one."""
    if not missing:
        return lambda _: False

    def key_among(text: str) -> str:
        return slip_keys([text, *alike], "slips")[0]

    words = {category_key(word) for word in missing}
    alike = [*missing, *(text for text in spellings if category_key(text) in words)]
    keys = set(map(key_among, missing))
    return lambda text: category_key(text) in words and key_among(text) in keys


def category_coder(feature: Feature) -> Callable[[str], float]:
    """Return a function from a cell to its category's code: NaN if missing, or else UNSEEN."""
    names, merge = feature.categories, feature.reading.merge
    exact = {name: code for code, name in enumerate(names)}
    alike = {alike_key(name, merge): code for name, code in exact.items()}
    # Where the training rows tell AA from Aa, aa is a third thing.
    is_strict = len(alike) < len(names)
    codes = {_code_key(name): code for name, code in exact.items()}
    is_missing = missing_test(feature.missing, names)
    others: dict[str, float] = dict.fromkeys(MISSING_WORDS, math.nan) | _synonyms(feature)

    def code_of(text: str) -> float:
        if (written := spelling(text)) in exact:
            return exact[written]
        if is_missing(written):
            return math.nan
        if is_strict and not _is_word(written):
            code = codes.get(_code_key(text))
        else:
            code = alike.get(alike_key(text, merge))
        return others.get(category_key(text), UNSEEN) if code is None else code

    return code_of


def _synonyms(feature: Feature) -> dict[str, float]:
    """Return the code for each way of writing false and true, if that is what the feature holds."""
    pairs = (*BOOLEAN_PAIRS, ("0", "1"))
    keys = [category_key(name) for name in feature.categories[:3]]
    is_pair = tuple(sorted(keys)) in pairs or keys in (["false"], ["true"])
    if feature.kind != "boolean" and not (is_pair and feature.reading.merge == "slips"):
        return {}
    truths = {word: truth for pair in pairs for truth, word in enumerate(pair)}
    code_of = {truths[key]: code for code, key in enumerate(keys)}
    return {word: code_of.get(truth, UNSEEN) for word, truth in truths.items()}
