"""Tell the columns that name or count the rows from those that say something about them.

In doubt a column is kept: learning shrinks a useless one, but a dropped measurement is lost.
"""

import re
from collections.abc import Sequence

import numpy as np

IDENTIFIER, ROW_COUNTER, INDEX = "an identifier", "a row counter", "the table's index"

# What pandas and R call an index that had no name.
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0|\.\.\.1|row[ _.]?names?")
_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|identifier)|id .*")
# Measurements have such names too (votes_no, Reynolds number), so the values must say more.
_SERIAL_NAME = re.compile(r".* (no|nr|num|number|key|#)")
_BARE_SERIAL_NAME = re.compile(r"no|nr|key|#|index|idx|row|serial")

# One token that is no word (P-0017, ALB), an e-mail address or a URL.
_CODE = re.compile(r"(?a)(?=.*\d)[\w#./{}-]+|[A-Z]+|[^\s@]+@\S+|\w+://\S+|www\.\S+")
_QUANTITY = re.compile(r"(?!0\d)-?[\d.]+[a-zA-Z/]+[23]?")

_NEARLY_ALL = 0.9
_MIN_ROWS = 6
_LAST_YEAR = 2100


def is_named_as_id(name: str) -> bool:
    """Tell whether a name is like Id or PassengerId. Its values may yet disagree."""
    return bool(_ID_NAME.fullmatch(_words(name)))


def numbers_name_rows(
    name: str, values: np.ndarray, is_first: bool, is_unnamed: bool
) -> str | None:
    """Say how numbers, in the file's order and NaN where missing, name the rows, or return None."""
    values = values[~np.isnan(values)]
    if not len(values) or not np.isfinite(values).all() or (values != np.floor(values)).any():
        return None
    distinct = np.unique(values)
    low, high = float(distinct[0]), float(distinct[-1])
    is_mostly_different = 2 * len(distinct) > len(values)
    counts_up = 2 * np.count_nonzero(values[1:] == values[:-1] + 1) > len(values)
    if (is_unnamed and is_first) or _INDEX_NAME.fullmatch(name):
        # The index of joined tables starts again with each.
        return INDEX if is_mostly_different or counts_up else None
    if not is_mostly_different:
        return None
    if is_named_as_id(name):
        return IDENTIFIER
    if low < 0:
        return None
    if _has_serial_name(name) and len(distinct) >= _NEARLY_ALL * len(values):
        is_rising = (values[1:] >= values[:-1]).all()
        if is_first or is_rising or len(f"{low:.0f}") == len(f"{high:.0f}"):
            return IDENTIFIER
    # Ages and years come once each in some tables too, but start elsewhere than a counter does.
    starts_as_counter = low <= 1 + (high - low) / 20 or low in (101, 1001) or low > _LAST_YEAR
    if len(distinct) < _MIN_ROWS or not starts_as_counter:
        return None
    if counts_up or _repeats_too_seldom(len(values), len(distinct), high - low + 1):
        return ROW_COUNTER
    return None


def words_name_rows(
    name: str, distinct: Sequence[str], n_filled: int, is_unnamed: bool
) -> str | None:
    """Say how text with these different cells, none missing, names the rows, or return None."""
    if is_named_as_id(name) and 2 * len(distinct) > n_filled:
        return IDENTIFIER
    if not n_filled or len(distinct) < _NEARLY_ALL * n_filled:
        return None
    if is_unnamed or _INDEX_NAME.fullmatch(name):
        return INDEX
    if _has_serial_name(name):
        return IDENTIFIER
    if len(distinct) < _MIN_ROWS:
        return None
    sample = [cell.strip() for cell in distinct[:: len(distinct) // 1000 + 1]]
    n_codes = sum(bool(_CODE.fullmatch(cell)) and not _QUANTITY.fullmatch(cell) for cell in sample)
    return IDENTIFIER if n_codes >= _NEARLY_ALL * len(sample) else None


def _words(name: str) -> str:
    """Return a name as lower-case words: PassengerId is "passenger id", but LIPID is one word."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", parted.lower()))


def _has_serial_name(name: str) -> bool:
    words = _words(name)
    return bool(_SERIAL_NAME.fullmatch(words) or _BARE_SERIAL_NAME.fullmatch(words))


def _repeats_too_seldom(n_rows: int, n_distinct: int, span: float) -> bool:
    """Tell whether whole numbers were handed out: measured ones would coincide, as birthdays do.

    Of all measurements with this span, evenly spread ones are likeliest to differ. Even those must
    do so less than once in 1,000 tables, and as much less again for each row that came twice.
    """
    log_probability = np.log1p(-np.arange(n_distinct) / span).sum()
    return bool(log_probability < (1 + n_rows - n_distinct) * np.log(0.001))
