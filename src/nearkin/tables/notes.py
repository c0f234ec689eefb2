"""Tell the user what was decided about the columns, and how to decide otherwise."""

import re
from collections.abc import Collection

import numpy as np

from nearkin.base.errors import count, listing, tally_by_name
from nearkin.tables.cell import quoted
from nearkin.tables.column import Categories, Column
from nearkin.tables.roles import ROW_COUNTER
from nearkin.tables.sheet import DATES
from nearkin.tables.table import ColumnNote

PADDED = "codes with leading zeros"
_N_SAMPLED, _FEW = 2000, 50


def spelling_notes(name: str, categories: Categories) -> list[str]:
    notes = []
    if pairs := [f"{quoted(cell)} as {quoted(to)}" for cell, to in categories.merged.items()]:
        notes.append(
            f"In {name}, read {listing(pairs, most=3)}. To keep them apart, set load.merge to none."
        )
    if categories.apart:
        notes.append(
            f"In {name}, kept {listing(map(quoted, categories.apart))} apart, as codes. "
            "If the differences are slips, set load.merge to case."
        )
    return notes


def version_notes(column: Column) -> list[str]:
    """Point out 3.1 beside 3.10, where a column has few values and so may hold versions."""
    if column.is_whole or len(np.unique(column.numbers.values[:_N_SAMPLED])) > _FEW:
        return []
    cells = set(column.text[:_N_SAMPLED].unique().to_pylist())
    return [
        f"In {column.name}, read {cell} and {cell}0 as one number. If they are codes, list the "
        "column in load.categorical."
        for cell in sorted(cells)
        if re.fullmatch(r"\d+\.\d*[1-9]", cell) and f"{cell}0" in cells
    ][:1]


def column_notes(accounts: Collection[ColumnNote]) -> list[str]:
    left_out: dict[str, list[str]] = {}
    for account in accounts:
        if account.role == "left out":
            left_out.setdefault(account.reason, []).append(account.name)
    notes = [
        f"Left out {listing(names, most=10)}: {reason}."
        + " To overrule, use load.keep." * (reason in (ROW_COUNTER, DATES))
        for reason, names in left_out.items()
    ]
    if padded := [account.name for account in accounts if account.reason == PADDED]:
        notes.append(f"Read {listing(padded)} as {PADDED}. For numbers, use load.keep.")
    gappy = [a for a in accounts if a.n_gaps and a.role in ("number", "boolean", "category")]
    if gappy:
        places = tally_by_name((a.n_gaps for a in gappy), (a.name for a in gappy))
        notes.append(f"Found {count(sum(a.n_gaps for a in gappy), 'gap')}: {places}.")
    return notes
