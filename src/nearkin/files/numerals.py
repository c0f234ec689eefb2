"""How numbers, and missing ones, are written in a cell."""

import math
import re
from dataclasses import dataclass

from nearkin.base.text import fold, text_key
from nearkin.params.load import Percent

ALWAYS_MISSING = frozenset(
    {"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "<na>"}
)
# Missing values among numbers. Among text they may be real: a severity of None, a region called NA.
MISSING_WORDS = ALWAYS_MISSING | {"na", "n/a", "n.a.", "nan", "null", "none", "missing", "\\n", "."}
MISSING_WORDS |= {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}


EXPONENT = r"(?:e[+-]?[0-9]+)?"
_CURRENCY = "$€£¥₹₩₽"
# A number with a bound or a currency before it, or a unit after it: <5, R$ 20, 74 bhp, 12 sq ft.
_QUANTITY = re.compile(
    rf"(?P<before>[<>]=?|[≤≥~≈]|[A-Z]{{0,2}}[{_CURRENCY}])? ?(?P<number>[-+]?[\d.,' ]*\d) ?"
    rf"(?P<after>(?:[^\W\d_]|[°/+{_CURRENCY}])[^\d\s]{{0,9}}[23]?(?: [a-z.]{{1,3}})?)?"
)
_NUMBER_WITH = {
    mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){EXPONENT}"
        rf"|[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})+(?:[{mark}][0-9]*)?)"
    )
    for mark, other in (".,", ",.")
}
_UNIT = re.compile(r"^([+-]?)[$€£¥] ?| ?[%$€£¥]$")
# Accounts write a loss as (128) or 128-.
_LOSS = re.compile(r"([$€£¥]?) ?(?:\( ?([^()]+?) ?\)|([^()-]+?) ?-) ?([%$€£¥]?)")


@dataclass(frozen=True)
class NumberStyle:
    """How a file's numbers are written. It matters for 1.234 and 1,234, which read two ways."""

    decimal: str = "."
    # The marks that the file gives no way to read in such numbers.
    unclear: str = ","
    percent: Percent = "fraction"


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


def is_currency(unit: str) -> bool:
    return len(unit) == 1 and unit in _CURRENCY


def split_unit(text: str) -> tuple[str, str]:
    """Return a cell's number and what stands beside it, or no number if it has none."""
    if readings(text):
        return text, "".join(sign for sign in _CURRENCY if sign in text)
    if (found := _QUANTITY.fullmatch(text)) and readings(found["number"]):
        return found["number"], (found["before"] or "") + (found["after"] or "")
    return "", ""


def number_text(value: float) -> str:
    """Return the shortest text that reads back as `value`."""
    return repr(value + 0.0).removesuffix(".0")
