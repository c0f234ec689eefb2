"""What one cell means. Predicting a single row needs only this, so nothing heavy is imported."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from nearkin.base.errors import InputError
from nearkin.params.load import Merge, Percent
from nearkin.tables.feature import Feature

# Squares of differences must not overflow.
MAX_NUMBER = 1e150
UNSEEN = -1
# Among percentages, a bare number from here up is no fraction that a workbook would hold.
BARE_PERCENTAGE = 2

ALWAYS_GAPS = frozenset(
    {"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "<na>"}
)
# Gaps among numbers. Among text they may be real: a severity of None, a region called NA.
GAP_WORDS = ALWAYS_GAPS | {"na", "n/a", "n.a.", "nan", "null", "none", "missing", "\\n", "."}
GAP_WORDS |= {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
BOOLEAN_PAIRS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))

PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{IDEOGRAPHIC SPACE}\ufeff"
# These patterns are read by both Python and Arrow, which has no lookahead.
FORMULA = r"^\s*(?:[=@]|[+-]\s*\S)"
SIGNED_NUMBER = r"^\s*[+-][$€£¥]?[0-9.,][0-9., ]*(?:[eE][+-]?[0-9]+)?[%€]?\s*$"

_EXPONENT = r"(?:e[+-]?[0-9]+)?"
_NUMBER_WITH = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
        rf"|[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})+(?:[{mark}][0-9]*)?)"
    )
    for mark, other in (".,", ",.")
}
_UNIT = re.compile(r"^([+-]?)[$€£¥] ?| ?[%$€£¥]$")
# Accounts write a loss as (128) or 128-.
_LOSS = re.compile(r"([$€£¥]?) ?(?:\( ?([^()]+?) ?\)|([^()-]+?) ?-) ?([%$€£¥]?)")
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí"})
_INITIALS = ({"n", "y"}, {"f", "t"}, {"f", "m"})


@dataclass(frozen=True)
class NumberStyle:
    """How a file's numbers are written. It matters for 1.234 and 1,234, which read two ways."""

    decimal: str = "."
    # The marks that the file gives no way to read in such numbers.
    unclear: str = ","
    percent: Percent = "fraction"

    def for_feature(self, feature: Feature) -> "NumberStyle":
        """Return this style, with percentages as the feature's training rows had them."""
        reading = feature.reading
        is_whole = feature.name in reading.out_of_100
        return replace(self, percent="number" if is_whole else reading.percent)


def fold(text: str) -> str:
    """Return `text` without the differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).strip(PADDING).casefold().split())


def spelling(text: str) -> str:
    """Return a name or label as the user meant it: no padding, no apostrophe before a formula."""
    text = unicodedata.normalize("NFC", text).strip(PADDING)
    is_in_quotes = text.endswith("'") and text.count("'") % 2 == 0
    return text if is_in_quotes else _unguarded(text)


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and is_formula(text[1:]) else text


def text_key(text: str) -> str:
    """Return `text` folded, and with no apostrophe before a formula."""
    return fold(_unguarded(text.strip(PADDING)))


def is_formula(text: str) -> bool:
    return bool(re.match(FORMULA, text)) and not re.match(SIGNED_NUMBER, text)


def readings(text: str) -> dict[str, float]:
    """Return the number that `text` is under each decimal mark that makes it one."""
    text = fold(text).replace("\N{MINUS SIGN}", "-")
    if loss := _LOSS.fullmatch(text):
        text = "-" + "".join(loss.groups(""))
    text = _UNIT.sub(r"\1", text)
    return {
        mark: float(re.sub(rf"[^0-9e+\-{mark}]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBER_WITH.items()
        if pattern.fullmatch(text)
    }


def parse_number(text: str, style: NumberStyle) -> float:
    """Return NaN if `text` is no number, and infinity if it is one that cannot be used."""
    found = readings(text)
    if not found:
        is_infinite = text_key(text).lstrip("+-") in ("inf", "infinity", "∞")
        return math.inf if is_infinite else math.nan
    if len(set(found.values())) > 1 and set(text) & set(style.unclear):
        return math.inf
    value = found.get(style.decimal, next(iter(found.values())))
    if style.percent == "fraction" and "%" in fold(text) and math.isfinite(value):
        # Moving the point gives the very float that a workbook holds, which dividing may not.
        digits, _, exponent = repr(value).partition("e")
        return float(f"{digits}e{int(exponent or 0) - 2}")
    return value


def sign_fault(text: str, value: float) -> str:
    """Say that a number among percentages has no sign, as the end of a sentence."""
    return (
        f"{quoted(text)} has no % sign, as the column's other values do, so it would be "
        f"{100 * value:g}%. Add the sign, or write it as a fraction."
    )


def number_fault(text: str) -> str:
    """Say why `text` is not a usable number, and what to do, as the end of a sentence."""
    found = sorted(set(readings(text).values()))
    if len(found) > 1:
        return (
            f"{quoted(text)} could mean {found[0]:g} or {found[1]:g}. "
            "Write it with no thousands mark, or for a file set load.decimal to point or comma."
        )
    if math.isnan(parse_number(text, NumberStyle())):
        return f"{quoted(text)} is not a number. Correct it, or leave it empty."
    return f"{quoted(text)} is beyond ±{MAX_NUMBER:g}. Correct it, or leave it empty."


def quoted(text: str) -> str:
    """Return a cell fit to print in a message: short, and with control characters escaped."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


def category_key(text: str) -> str:
    """Return what spellings that look alike share. 1 and 1.0 do; 7 and 007 do not."""
    key = text_key(text)
    if re.fullmatch(rf"-?(0|[1-9][0-9]*)(\.[0-9]+|,[0-9]{{1,2}}|,[0-9]{{4,}}){_EXPONENT}", key):
        return number_text(float(key.replace(",", ".")))
    return key


def number_text(value: float) -> str:
    """Return the shortest text that reads back as `value`."""
    return repr(value + 0.0).removesuffix(".0")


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
    values = set(keys) - GAP_WORDS
    if values in _INITIALS:
        return keys
    pairs = list(zip(spellings, keys, strict=True))
    codes = {key for text, key in pairs if not _is_word(text)}
    if not any(re.fullmatch(r"-?[0-9]+[.,][0-9]+", key) for key in values):
        codes = {key for key in codes if not re.fullmatch(r"-?[0-9]+", key)}
    return [_code_key(text) if key in codes else key for text, key in pairs]


def _is_word(text: str) -> bool:
    parts = re.findall(r"[^\W\d_]+", text)
    if not all(part in (part.lower(), part.upper(), part.title()) for part in parts):
        return False
    return any(
        part in _SHORT_WORDS or (len(part) > 2 and not re.fullmatch(r"(?:(.)\1\1?)+", part))
        for part in map(str.lower, parts)
    )


def _code_key(text: str) -> str:
    return " ".join(spelling(text).removesuffix(".").split())


def category_coder(feature: Feature) -> Callable[[str], float]:
    """Return a function from a cell to its category's code: NaN for a gap, or else UNSEEN."""
    names, merge = feature.categories, feature.reading.merge
    exact = {name: code for code, name in enumerate(names)}
    alike = {alike_key(name, merge): code for name, code in exact.items()}
    # Where the training rows tell AA from Aa, aa is a third thing.
    is_strict = len(alike) < len(names)
    codes = {_code_key(name): code for name, code in exact.items()}
    gaps = {category_key(word) for word in feature.missing}
    others: dict[str, float] = dict.fromkeys(GAP_WORDS, math.nan) | _synonyms(feature)

    def code_of(text: str) -> float:
        if (written := spelling(text)) in exact:
            return exact[written]
        if (key := category_key(text)) in gaps:
            return math.nan
        if is_strict and not _is_word(written):
            code = codes.get(_code_key(text))
        else:
            code = alike.get(alike_key(text, merge))
        return others.get(key, UNSEEN) if code is None else code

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


def gap_words(missing: tuple[str, ...]) -> frozenset[str]:
    """Return the folded words that are gaps in a column of numbers."""
    return GAP_WORDS | {fold(word) for word in missing}


def gap_numbers(missing: tuple[str, ...], percent: Percent = "fraction") -> list[float]:
    """Return the numbers that the user calls gaps, so that 0 covers 0.0 as well."""
    style = NumberStyle(unclear="", percent=percent)
    return [parse_number(word, style) for word in missing if readings(word)]


def typed_value(text: str, feature: Feature) -> float:
    """Read a value typed by hand: a number, a category's code, UNSEEN, or NaN for a gap."""
    if not feature.is_number:
        return float(category_coder(feature)(text))
    reading, key = feature.reading, fold(text)
    style = NumberStyle(reading.decimal, unclear="") if reading.decimal else NumberStyle()
    value = parse_number(text, style.for_feature(feature))
    if key in gap_words(feature.missing) or value in gap_numbers(feature.missing, reading.percent):
        return math.nan
    if key in BOOLEAN_PAIRS[0]:
        return float(key == "true")
    if not abs(value) <= MAX_NUMBER:
        raise InputError(f"{feature.name}: {number_fault(text)}")
    if (
        "%" not in key
        and abs(value) >= BARE_PERCENTAGE
        and feature.name in reading.with_percent_sign
    ):
        raise InputError(f"{feature.name}: {sign_fault(text, value)}")
    return value


def display_value(value: float, feature: Feature) -> str:
    """Return a value as the user would write it. A gap is a question mark."""
    if math.isnan(value):
        return "?"
    if feature.is_number:
        return f"{value:.12g}"
    return "(unseen)" if value == UNSEEN else feature.categories[int(value)]
