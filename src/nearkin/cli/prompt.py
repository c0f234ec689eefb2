"""Values typed by hand, on the command line or at a prompt."""

import re
import sys
from collections.abc import Sequence

from nearkin.base.errors import InputError, count, listing, printable, suggestion, tell
from nearkin.columns.typed import typed_value
from nearkin.data.feature import UNSEEN, Feature


def typed_row(texts: Sequence[str], features: Sequence[Feature]) -> list[float]:
    if len(texts) != len(features):
        texts = _split(" ".join(texts), len(features))
    if len(texts) != len(features):
        raise InputError(
            f"The model needs {count(len(features), 'value')}, but got {len(texts)}. Give "
            f'{listing((feature.name for feature in features), most=12)}, with "?" if unknown.'
        )
    # The quotes that a shell needs round ? may be typed at the prompt too.
    texts = ["?" if text == '"?"' else text for text in texts]
    return [typed_value(text, feature) for text, feature in zip(texts, features, strict=True)]


def ask_for_row(features: Sequence[Feature]) -> list[float]:
    """Ask for each value in turn, and again after a typo. One line may give all that remain."""
    names = listing((feature.name for feature in features), most=12)
    tell(f"Enter {names}, one by one or on one line. Use ? for a value you do not know.")
    row: list[float] = []
    while remaining := features[len(row) :]:
        feature = remaining[0]
        choices = f" ({listing(feature.categories)})" if feature.categories else ""
        print(printable(f"{feature.name}{choices}: "), end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
        if not line:
            raise InputError(f"The input ended before {feature.name} was given.")
        try:
            row += _answer(line.strip(), remaining)
        except InputError as error:
            tell(str(error))
    return row


def _answer(line: str, remaining: Sequence[Feature]) -> list[float]:
    feature = remaining[0]
    is_category = not feature.is_number and typed_value(line, feature) != UNSEEN
    texts = [line] if is_category else _split(line, len(remaining))
    asked = remaining if len(texts) > 1 else remaining[:1]
    values = typed_row(texts, asked)
    for text, value, feature in zip(texts, values, asked, strict=True):
        if not feature.is_number and value == UNSEEN:
            hint = suggestion(text, feature.categories)
            raise InputError(f"No training row has {text!r} in {feature.name}. {hint}")
    return values


def _split(line: str, n_wanted: int) -> list[str]:
    """Split on spaces and separators. Bare commas split only if that gives a whole row."""
    texts = re.split(r"\s*[;\t]\s*|,?\s+", line.strip())
    by_commas = [text.strip() for text in line.split(",")]
    # With two values to come, 5,1 is more likely a decimal comma than both of them.
    is_row = len(by_commas) == n_wanted and not re.fullmatch(r"-?\d+,\d+", line)
    return by_commas if is_row and len(texts) != n_wanted else texts
