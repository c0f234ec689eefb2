"""Values typed by hand, on the command line or at a prompt."""

import re
import sys
from collections.abc import Sequence

from nearkin.base.errors import InputError, count, listing, printable, suggestion, tell
from nearkin.columns.kinds import typed_values
from nearkin.data.feature import UNSEEN, WORDS, Feature
from nearkin.files.numerals import readings

Columns = Sequence[Sequence[Feature]]


def typed_row(texts: Sequence[str], columns: Columns) -> list[float]:
    """Return the values of all the features, given a text for each of the user's columns."""
    if len(texts) != len(columns):
        texts = _split(" ".join(texts), len(columns))
    if len(texts) != len(columns):
        raise InputError(
            f"The model needs {count(len(columns), 'value')}, but got {len(texts)}. Give "
            f'{listing((column[0].name for column in columns), most=12)}, with "?" if unknown.'
        )
    row = []
    for text, features in zip(texts, columns, strict=True):
        # The quotes that a shell needs round ? may be typed at the prompt too.
        row += typed_values("?" if text == '"?"' else text, features)
    return row


def ask_for_row(columns: Columns) -> list[float]:
    """Ask for each value in turn, and again after a typo. One line may give all that remain."""
    names = listing((column[0].name for column in columns), most=12)
    tell(f"Enter {names}, one by one or on one line. Use ? for a value you do not know.")
    texts: list[str] = []
    while remaining := columns[len(texts) :]:
        feature = remaining[0][0]
        choices = f" ({listing(feature.categories)})" if _has_choices(remaining[0]) else ""
        print(printable(f"{feature.name}{choices}: "), end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
        if not line:
            raise InputError(f"The input ended before {feature.name} was given.")
        try:
            texts += _checked_answer(line.strip(), remaining)
        except InputError as error:
            tell(str(error))
    return typed_row(texts, columns)


def _checked_answer(line: str, remaining: Columns) -> list[str]:
    """Return a line as the next column's value if it can be that, and else as all of them."""
    texts, first = _split(line, len(remaining)), remaining[0][0]
    if first.kind == "number" and len(texts) == len(remaining) > 1 and readings(texts[1]):
        _check(texts, remaining)  # 5 120 is two numbers here, and not one with a space in it.
        return texts
    try:
        _check([line], remaining[:1])
    except InputError:
        if len(texts) == 1:
            raise
        _check(texts, remaining)
        return texts
    return [line]


def _check(texts: Sequence[str], columns: Columns) -> None:
    typed_row(texts, columns)
    for text, features in zip(texts, columns, strict=True):
        if _has_choices(features) and typed_row([text], [features])[0] == UNSEEN:
            hint = suggestion(text, features[0].categories)
            raise InputError(f"No training row has {text!r} in {features[0].name}. {hint}")


def _has_choices(features: Sequence[Feature]) -> bool:
    return not features[0].is_number and features[-1].part != WORDS


def _split(line: str, n_wanted: int) -> list[str]:
    """Split on spaces and separators. Bare commas split only if that gives a whole row."""
    texts = re.split(r"\s*[;\t]\s*|,?\s+", line.strip())
    by_commas = [text.strip() for text in line.split(",")]
    # With two values to come, 5,1 is more likely a decimal comma than both of them.
    is_row = len(by_commas) == n_wanted and not re.fullmatch(r"-?\d+,\d+", line)
    return by_commas if is_row and len(texts) != n_wanted else texts
