"""Put the cells of a column of dates, or of numbers, in order of time."""

import re
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

from nearkin.base.errors import InputError
from nearkin.tables.cell import GAP_WORDS, fold, quoted

_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d\d(?:\d\d)?)(?!\d)(.*)"
# A spreadsheet shows a date whose format was lost as its count of days from this one.
_DAY_ZERO = pd.Timestamp("1899-12-30", tz="UTC")


def readings(cells: list[str]) -> list[np.ndarray]:
    """Return the cells as seconds, NaN where unreadable: once, or twice if 03/04 reads two ways."""
    text = pd.Series(cells, dtype=object).str.strip()
    parts = text.str.extract(_YEAR_LAST).dropna()
    if parts.empty:
        return [_seconds(text)]
    first, mark, second, year, rest = (parts[j] for j in range(5))
    century = np.where(year.str.len() == 4, "", np.where(year < "69", "20", "19"))
    both = []
    for month, day in ((second, first), (first, second)):
        rewritten = text.copy()
        rewritten[parts.index] = (
            century
            + year
            + "-"
            + month.str.zfill(2)
            + "-"
            + day.str.zfill(2)
            + rest.str.lstrip(",")
        )
        both.append(_seconds(rewritten))
    n_read = [np.count_nonzero(~np.isnan(seconds)) for seconds in both]
    # Those who write dates with points put the day first.
    if n_read[0] != n_read[1] or (mark == ".").all() or (_ranks(both[0]) == _ranks(both[1])).all():
        return [both[int(np.argmax(n_read))]]
    return both


def time_ranks(
    cells: list[str], found: list[np.ndarray], place: Callable[[int], str], allow_gaps: bool
) -> np.ndarray:
    """Return each cell's rank in time, or say which cannot be read. Any gaps come first."""
    advice = "or set split.time to another column, or to false."
    if len(found) > 1:
        at = int(np.nanargmax(abs(found[0] - found[1])))
        raise InputError(
            f"{place(at)}: {quoted(cells[at])} may have the day or the month first, and no other "
            f"date shows which. Write dates as 2024-12-31, {advice}"
        )
    for at in np.flatnonzero(np.isnan(found[0])).tolist():
        if not (allow_gaps and fold(cells[at]) in GAP_WORDS):
            raise InputError(
                f"{place(at)}: {quoted(cells[at])} is not a date, so the row has no place in time. "
                f"Write it as 2024-12-31, {advice}"
            )
    return _ranks(found[0])


def _ranks(seconds: np.ndarray) -> np.ndarray:
    return np.unique(np.nan_to_num(seconds, nan=-np.inf), return_inverse=True)[1]


def _seconds(text: "pd.Series[str]") -> np.ndarray:
    is_serial = text.str.fullmatch(r"\d{5}(\.\d+)?").astype(bool)
    moments = pd.to_datetime(text.mask(is_serial), format="ISO8601", utc=True, errors="coerce")
    seconds = ((moments - _DAY_ZERO) / pd.Timedelta(seconds=1)).to_numpy(float, copy=True)
    seconds[is_serial] = text[is_serial].astype(float) * 86_400
    # The general parser is slow, and would swap an impossible month with the day.
    is_other = np.isnan(seconds) & text.map(
        lambda cell: bool(re.search(r"(?i)\d.*[a-z:]|[a-z].*\d", cell))
    )
    is_other &= ~text.str.match(r"\d{4}-(1[3-9]|[2-9]\d)-").astype(bool)
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(text[is_other], format="mixed", utc=True, errors="coerce")
    seconds[is_other] = (moments - _DAY_ZERO) / pd.Timedelta(seconds=1)
    return seconds
