"""Fill the gaps in a user's file, and leave every other cell as it was written."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nearkin.base.errors import count, tally_by_name
from nearkin.features.dataset import category_mask
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.threads import Threads
from nearkin.tables.match import feature_values
from nearkin.tables.sheet import Sheet
from nearkin.tables.table import Table
from nearkin.tables.write import with_gaps_filled, write_sheets


def write_filled(
    sheet: Sheet, table: Table, factors: np.ndarray, k: int, out: Path | None
) -> tuple[np.ndarray, Sequence[str]]:
    """Write `sheet` with gaps filled from `table`. Return the table's filled values, and notes."""
    before = table.values
    if len(before) < sheet.cells.num_rows:  # Rows with no label get donors too.
        before = feature_values(sheet, table.features, sheet.cells.column_names)
    imputer = Imputer(table.values, category_mask(table.features), factors, k)
    after, n_without_donor = imputer.fill(before, Threads(), progress="Filling gaps")
    cells = with_gaps_filled(sheet, table.features, before, _keeping_zero_one(before, after))
    write_sheets([cells], out, [sheet.path], sheet.has_header)

    names = [feature.name for feature in table.features]
    n_gaps = np.isnan(before).sum(axis=0)
    notes = [f"Filled {count(n_gaps.sum(), 'gap')}: {tally_by_name(n_gaps, names)}."]
    if n_without_donor.any():
        notes.append(
            "With no donor to use, these got the column's mean or commonest value: "
            f"{tally_by_name(n_without_donor, names)}."
        )
    return after[table.positions], notes if n_gaps.any() else ["There are no gaps to fill."]


def _keeping_zero_one(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Give a column of 0s and 1s its donors' vote, not their mean. A tie goes to the commoner."""
    rounded = after.copy()
    for j in np.flatnonzero(np.isnan(before).any(axis=0)):
        known = before[~np.isnan(before[:, j]), j]
        if len(known) and ((known == 0) | (known == 1)).all():
            rounded[:, j] = np.where(after[:, j] == 0.5, known.mean(), after[:, j]) > 0.5
    return rounded
