"""What ties rows together: a group, or an order in time."""

from dataclasses import dataclass, replace

import numpy as np

# What `split.group` and `split.time` may say in place of a column's name.
COPIES, ROW_ORDER = "duplicates", "row"


@dataclass(frozen=True)
class Link:
    column: str  # its name, or COPIES or ROW_ORDER
    codes: np.ndarray  # (n_rows,) int64: each row's group, or the rank of its time
    is_guessed: bool = False
    is_applied: bool = True  # False if the splits ignore it, and it only gives a second figure
    seconds: np.ndarray | None = None  # (n_rows,): each row's time, if the times are dates

    def take(self, rows: np.ndarray) -> Link:
        seconds = None if self.seconds is None else self.seconds[rows]
        return replace(self, codes=self.codes[rows], seconds=seconds)

    @property
    def names_subjects(self) -> bool:
        return self.column != COPIES


def group_codes(codes: np.ndarray) -> np.ndarray:
    """Give each row with a missing value, coded below 0, a group of its own."""
    is_missing = codes < 0
    return np.where(is_missing, codes.max() + np.cumsum(is_missing), codes).astype(np.int64)
