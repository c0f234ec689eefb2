"""Tell the user what was decided about the columns, and how to decide otherwise."""

import re
from collections.abc import Collection
from typing import get_args

import numpy as np

from nearkin.base.errors import count, listing, tally_by_name
from nearkin.columns import identifier
from nearkin.columns.sheet_column import SheetColumn
from nearkin.data.feature import Feature, Kind
from nearkin.data.table import ColumnNote
from nearkin.params.keys import Key

_N_SAMPLED, _FEW = 2000, 50
# Where a spreadsheet's dates of recent years lie, as its count of days.
_RECENT_DAYS = (40_000, 48_000)


def number_notes(column: SheetColumn, feature: Feature) -> list[str]:
    """Point out numbers that may be something else: dates, or versions such as 3.1 and 3.10."""
    if feature.kind != "number":
        return []
    values, (start, end) = column.numbers.values, _RECENT_DAYS
    if not ((values < start) | (values >= end)).any():
        return [
            f"Used {column.name} as a number, but spreadsheets save dates as such numbers. "
            f"If it holds dates, list it in {Key.DATES}."
        ]
    if column.is_whole or len(np.unique(values[:_N_SAMPLED])) > _FEW:
        return []
    cells = set(column.sample(_N_SAMPLED))
    return [
        f"In {column.name}, read {cell} and {cell}0 as one number. If they are codes, list the "
        f"column in {Key.CATEGORICAL}."
        for cell in sorted(cells)
        if re.fullmatch(r"\d+\.\d*[1-9]", cell) and f"{cell}0" in cells
    ][:1]


def column_notes(accounts: Collection[ColumnNote]) -> list[str]:
    left_out: dict[str, list[str]] = {}
    for account in accounts:
        if account.role == "left out":
            left_out.setdefault(account.reason, []).append(account.name)
    notes = []
    for reason, names in left_out.items():
        notes.append(f"Left out {listing(names, most=10)}: {reason}.")
        if reason in (identifier.ROW_COUNTER, identifier.IDENTIFIER):
            notes[-1] += f" To overrule, use {Key.KEEP}."
    if incomplete := [a for a in accounts if a.n_missing and a.role in get_args(Kind)]:
        sizes = [account.n_missing for account in incomplete]
        places = tally_by_name(sizes, (account.name for account in incomplete))
        notes.append(f"Found {count(sum(sizes), 'missing value')}: {places}.")
    return notes
