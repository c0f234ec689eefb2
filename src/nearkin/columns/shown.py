"""Columns as their file wrote them, to show beside a row or to sort the scores by."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from nearkin.base.text import spelling
from nearkin.columns.load import read_source
from nearkin.columns.overrides import require_column
from nearkin.columns.sheet_column import SheetColumn
from nearkin.data.table import Cells
from nearkin.files.sheet import Sheet
from nearkin.params.keys import Key
from nearkin.params.sections import Params

_LONGEST = 80  # Every cell of an array takes the room of its longest.


def cells_of(sheet: Sheet, names: Sequence[str]) -> Cells:
    """Return the cells of those columns that the sheet has."""
    cells = {}
    for name, own in sheet.names.match(names).items():
        text = SheetColumn(name=own, sheet=sheet, style=sheet.style).text
        texts = pc.utf8_slice_codeunits(text, 0, _LONGEST).to_pylist()
        cells[name] = np.array([spelling(cell or "") for cell in texts], str)
    return cells


def training_cells(params: Params, positions: np.ndarray) -> tuple[Cells, Cells]:
    """Return the columns of `load.show` and of `evaluate.by`, at the rows that were loaded."""
    if not params.load.show and not params.evaluate.by:
        return {}, {}
    sheet = read_source(params.load, params.split).take(positions)
    shown = [require_column(sheet, name, Key.SHOW) for name in params.load.show]
    by = [require_column(sheet, name, Key.BY) for name in params.evaluate.by]
    return cells_of(sheet, shown), cells_of(sheet, by)
