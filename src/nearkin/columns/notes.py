"""Tell the user what was decided about the columns, and how to decide otherwise."""

import re
from collections.abc import Collection

import numpy as np

from nearkin.base.errors import count, listing, tally_by_name
from nearkin.base.text import quoted
from nearkin.columns.column import Categories, Column
from nearkin.columns.roles import ROW_COUNTER
from nearkin.data.table import ColumnNote
from nearkin.files.sheet import DATES
from nearkin.params.keys import Key

PADDED = "codes with leading zeros"
_N_SAMPLED, _FEW = 2000, 50


def spelling_notes(name: str, categories: Categories) -> list[str]:
    notes = []
    if pairs := [f"{quoted(cell)} as {quoted(to)}" for cell, to in categories.merged.items()]:
        notes.append(
            f"In {name}, read {listing(pairs, most=3)}. "
            f"To keep them apart, set {Key.MERGE} to none."
        )
    if categories.apart:
        notes.append(
            f"In {name}, kept {listing(map(quoted, categories.apart))} apart, as codes. "
            f"If the differences are slips, set {Key.MERGE} to case."
        )
    return notes


def version_notes(column: Column) -> list[str]:
    """Point out 3.1 beside 3.10, where a column has few values and so may hold versions."""
    if column.is_whole or len(np.unique(column.numbers.values[:_N_SAMPLED])) > _FEW:
        return []
    cells = set(column.text[:_N_SAMPLED].unique().to_pylist())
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
        if reason in (ROW_COUNTER, DATES):
            notes[-1] += f" To overrule, use {Key.KEEP}."
    if padded := [account.name for account in accounts if account.reason == PADDED]:
        notes.append(f"Read {listing(padded)} as {PADDED}. For numbers, use {Key.KEEP}.")
    incomplete = [
        a for a in accounts if a.n_missing and a.role in ("number", "boolean", "category")
    ]
    if incomplete:
        places = tally_by_name((a.n_missing for a in incomplete), (a.name for a in incomplete))
        notes.append(
            f"Found {count(sum(a.n_missing for a in incomplete), 'missing value')}: {places}."
        )
    return notes
