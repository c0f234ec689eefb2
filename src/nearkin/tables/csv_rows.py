"""Write a small CSV file of results, without importing Arrow or pandas."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from nearkin.files import write_text
from nearkin.tables.cell import is_formula


def write_rows(header: Sequence[str], rows: Iterable[Sequence[object]], path: Path) -> None:
    write_text(csv_text(chain([header], rows)), path)


def write_columns(columns: Mapping[str, np.ndarray], path: Path) -> None:
    write_rows(
        list(columns), zip(*(column.tolist() for column in columns.values()), strict=True), path
    )


def csv_text(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    """Return rows as CSV. An apostrophe stops a spreadsheet from running text as a formula."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        ["'" + cell if isinstance(cell, str) and is_formula(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()
