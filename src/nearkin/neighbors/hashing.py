"""Hash rows by their content, and find the equal ones."""

import numpy as np

from nearkin.neighbors.compiler import helper, kernel


def distinct_rows(values: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
    """Return, for each row, the first row that has the same values (and label, if given)."""
    n_rows = len(values)
    labels = np.zeros(n_rows, np.int32) if labels is None else labels
    slots = np.full(2 << n_rows.bit_length(), -1, np.int32)
    firsts = np.empty(n_rows, np.int64)
    _match(values, labels, slots, firsts)
    return firsts


@helper
def cell_hash(value: float, row_salt: int, column_salt: int) -> int:
    """A row's hash is the sum of its cells'. All missing values are alike, as are both zeros."""
    bits = np.float64(value + 0.0).view(np.int64) if value == value else 1
    return mixed((bits ^ row_salt) + column_salt * 0x632BE59BD9B4E019)  # type: ignore[arg-type]


@helper
def mixed(bits: int) -> int:
    """Spread each bit over all 64."""
    bits = (bits ^ (bits >> 32 & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    bits = (bits ^ (bits >> 29 & 0x7FFFFFFFF)) * 0x2545F4914F6CDD1D
    return bits ^ (bits >> 32 & 0xFFFFFFFF)


@kernel
def _match(values: np.ndarray, labels: np.ndarray, slots: np.ndarray, firsts: np.ndarray) -> None:
    """Overwrite `firsts` (n_rows,), using `slots` as a hash table. NaN matches NaN."""
    mask = len(slots) - 1
    for row in range(len(values)):
        row_hash = 0
        for j in range(values.shape[1]):
            row_hash += cell_hash(values[row, j], np.int64(labels[row]), j)  # type: ignore[arg-type]
        slot = row_hash & mask
        while slots[slot] >= 0:
            other = slots[slot]
            same = labels[other] == labels[row]
            for j in range(values.shape[1]):
                a, b = values[row, j], values[other, j]
                if a != b and (a == a or b == b):
                    same = False
                    break
            if same:
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = row
        firsts[row] = slots[slot]
