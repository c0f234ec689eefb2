"""What one cell means. Predicting a single row needs only this, so nothing heavy is imported."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from nearkin.errors import InputError
from nearkin.tables.feature import Feature

# Squares of differences must not overflow.
MAX_NUMBER = 1e150
UNSEEN = -1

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


@dataclass(frozen=True)
class NumberStyle:
    """How a file's numbers are written. It matters for 1.234 and 1,234, which read two ways."""

    decimal: str = "."
    # The marks that the file gives no way to read in such numbers.
    unclear: str = ","


def fold(text: str) -> str:
    """Return `text` without the differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).strip(PADDING).casefold().split())


def spelling(text: str) -> str:
    """Return a name or label as the user meant it: no padding, no apostrophe before a formula."""
    text = unicodedata.normalize("NFC", text).strip(PADDING)
    return text[1:] if text.startswith("'") and is_formula(text[1:]) else text


def is_formula(text: str) -> bool:
    return bool(re.match(FORMULA, text)) and not re.match(SIGNED_NUMBER, text)


def readings(text: str) -> dict[str, float]:
    """Return the number that `text` is under each decimal mark that makes it one."""
    text = _UNIT.sub(r"\1", fold(text).replace("\N{MINUS SIGN}", "-"))
    return {
        mark: float(re.sub(rf"[^0-9e+\-{mark}]", "", text).replace(mark, "."))
        for mark, pattern in _NUMBER_WITH.items()
        if pattern.fullmatch(text)
    }


def parse_number(text: str, style: NumberStyle) -> float:
    """Return NaN if `text` is no number, and infinity if it is one that cannot be used."""
    found = readings(text)
    if len(set(found.values())) > 1:
        return math.inf if set(text) & set(style.unclear) else found[style.decimal]
    if fold(spelling(text)).lstrip("+-") in ("inf", "infinity", "∞"):
        return math.inf
    return next(iter(found.values()), math.nan)


def number_fault(text: str) -> str:
    """Say why `text` is not a usable number, and what to do, as the end of a sentence."""
    found = sorted(set(readings(text).values()))
    if len(found) > 1:
        return (
            f"{quoted(text)} could mean {found[0]:g} or {found[1]:g}. "
            "Write it with no thousands mark, or with one more decimal place."
        )
    if math.isnan(parse_number(text, NumberStyle())):
        return f"{quoted(text)} is not a number. Correct it, or leave it empty."
    return f"{quoted(text)} is beyond ±{MAX_NUMBER:g}. Correct it, or leave it empty."


def quoted(text: str) -> str:
    """Return a cell fit to print in a message: short, and with control characters escaped."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")


def category_key(text: str) -> str:
    """Return what all spellings of one category share. 1 and 1.0 are one; 7 and 007 are two."""
    key = fold(spelling(text))
    if re.fullmatch(rf"-?(0|[1-9][0-9]*)(\.[0-9]+|,[0-9]{{1,2}}|,[0-9]{{4,}}){_EXPONENT}", key):
        return number_text(float(key.replace(",", ".")))
    return key


def number_text(value: float) -> str:
    """Return the shortest text that reads back as `value`."""
    return repr(value + 0.0).removesuffix(".0")


def category_coder(feature: Feature) -> Callable[[str], float]:
    """Return a function from a cell to its category's code: NaN for a gap, or else UNSEEN."""
    codes = dict.fromkeys(GAP_WORDS, math.nan)
    if feature.kind == "boolean":
        for false, true in (*BOOLEAN_PAIRS, ("0", "1")):
            codes |= {false: 0, true: 1}
    codes |= {category_key(name): code for code, name in enumerate(feature.categories)}
    codes |= {category_key(word): math.nan for word in feature.missing}
    return lambda text: float(codes.get(category_key(text), UNSEEN))


def gap_words(missing: tuple[str, ...]) -> frozenset[str]:
    """Return the folded words that are gaps in a column of numbers."""
    return GAP_WORDS | {fold(word) for word in missing}


def gap_numbers(missing: tuple[str, ...]) -> list[float]:
    """Return the numbers that the user calls gaps, so that 0 covers 0.0 as well."""
    return [parse_number(word, NumberStyle(unclear="")) for word in missing if readings(word)]


def typed_value(text: str, feature: Feature) -> float:
    """Read a value typed by hand: a number, a category's code, UNSEEN, or NaN for a gap."""
    if not feature.is_number:
        return category_coder(feature)(text)
    value = parse_number(text, NumberStyle())
    if fold(text) in gap_words(feature.missing) or value in gap_numbers(feature.missing):
        return math.nan
    if not abs(value) <= MAX_NUMBER:
        raise InputError(f"{feature.name}: {number_fault(text)}")
    return value


def display_value(value: float, feature: Feature) -> str:
    """Return a value as the user would write it. A gap is a question mark."""
    if math.isnan(value):
        return "?"
    if feature.is_number:
        return f"{value:.12g}"
    return "(unseen)" if value == UNSEEN else feature.categories[int(value)]
