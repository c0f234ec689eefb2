"""What the evaluate stage hands to the report. It is small, however large the table is."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearkin.archive import read_archive, write_archive

MOST_NAMED = 12  # categories along an axis


def level_step(column: np.ndarray) -> float:
    """Return the least step between a column's values if it has only a few, or else 0."""
    levels = np.unique(column[~np.isnan(column)])
    return float(np.diff(levels).min()) if 1 < len(levels) <= min(20, len(column) / 4) else 0.0


class Neighbor(NamedTuple):
    id: str
    label: str
    distance: float


class HardRow(NamedTuple):
    """A row that is often misclassified."""

    id: str
    label: str
    usual_mistake: str
    n_wrong: int
    n_validated: int
    neighbors: list[Neighbor]


class Portrait(NamedTuple):
    """A sample of the table, in the few columns that best tell the classes apart."""

    columns: np.ndarray  # (up to 3,): positions among the features
    labels: np.ndarray  # (n_sampled,)
    values: np.ndarray  # (n_sampled, len(columns)), with gaps filled
    scaled: np.ndarray  # the same, as the scale stage left them
    limits: np.ndarray  # (2, 2): the least and greatest x, then y, of the regions
    regions: np.ndarray  # (n_y, n_x): the class predicted from the first two columns alone


@dataclass(frozen=True)
class Findings:
    fixed_k: int
    fixed_confusion: np.ndarray
    best_confusion: np.ndarray
    checks: list[str]
    hard_rows: list[HardRow]
    portrait: Portrait

    def write(self, path: Path) -> None:
        header = [self.fixed_k, self.checks, self.hard_rows]
        confusions = np.stack([self.fixed_confusion, self.best_confusion])
        write_archive(path, header, confusions=confusions, **self.portrait._asdict())

    @classmethod
    def read(cls, path: Path) -> "Findings":
        (fixed_k, checks, rows), arrays = read_archive(path)
        fixed, best = arrays.pop("confusions")
        hard_rows = [HardRow._make([*row, list(map(Neighbor._make, near))]) for *row, near in rows]
        return cls(fixed_k, fixed, best, checks, hard_rows, Portrait(**arrays))
