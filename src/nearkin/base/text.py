"""Compare and quote the text that users write."""

import re
import unicodedata

PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{IDEOGRAPHIC SPACE}\ufeff"
# These patterns are read by both Python and Arrow, which has no lookahead.
FORMULA = r"^\s*(?:[=@]|[+-]\s*\S)"
SIGNED_NUMBER = r"^\s*[+-][$€£¥]?[0-9.,][0-9., ]*(?:[eE][+-]?[0-9]+)?[%€]?\s*$"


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


def quoted(text: str) -> str:
    """Return a cell fit to print in a message: short, and with control characters escaped."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:37] + "...")
