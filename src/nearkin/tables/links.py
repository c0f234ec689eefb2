"""Find what ties rows together: a shared subject, nearness in time, or being copies.

Rows that are tied like this resemble each other more than new rows will. A split that parts them
would flatter the model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# What `split.group` and `split.time` may say in place of a column's name.
COPIES, ROW_ORDER = "duplicates", "row"

_LEAST_COPIES = 0.05
# Chance gives a z-score this high about once in three million tests.
_SURE = 5


@dataclass(frozen=True)
class Link:
    column: str  # its name, or COPIES or ROW_ORDER
    codes: np.ndarray  # (n_rows,) int64: each row's group, or the rank of its time
    is_guessed: bool = False
    is_heeded: bool = True  # False if it is doubtful, or the user overruled it

    @property
    def names_subjects(self) -> bool:
        return self.column != COPIES


def group_codes(codes: np.ndarray) -> np.ndarray:
    """Give each row with a gap, coded below 0, a group of its own."""
    is_gap = codes < 0
    return np.where(is_gap, codes.max() + np.cumsum(is_gap), codes).astype(np.int64)


def in_order_of_appearance(keys: np.ndarray) -> np.ndarray:
    """Number the different keys from 0, in a way that no change of names or units alters."""
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]


def copies_link(values: np.ndarray, labels: np.ndarray, setting: Any) -> Link | None:
    """Return the groups of identical rows, if `setting` asks or the rows' repeats are unnatural.

    `setting` is COPIES, or None to decide, or False to note the copies and not heed them.
    """
    if setting != COPIES and not _has_copies(values, labels):
        return None
    codes = in_order_of_appearance(_row_hashes(values))
    return Link(COPIES, codes, setting != COPIES, setting is not False)


def follows_time(times: np.ndarray, columns: Sequence[np.ndarray]) -> bool:
    """Tell whether rows near in time are alike in any of `columns`, beyond chance.

    Short runs of time show neighbors that are alike, and long ones a slow drift.
    """
    sizes = np.bincount(times)
    n_earlier = (np.cumsum(sizes) - sizes)[times]
    runs = [
        np.unique(n_earlier // length, return_inverse=True, return_counts=True)[1:]
        for length in {4, 16, max(len(times) // 10, 4)}
    ]
    return any(
        part_between(*run, ranks) > 0 for ranks in map(centered_ranks, columns) for run in runs
    )


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """Number the different values from 0, in order. Gaps come first."""
    return np.unique(np.where(np.isnan(values), -np.inf, values), return_inverse=True)[1]


def centered_ranks(column: np.ndarray, fewest: int = 10) -> np.ndarray:
    """Return ranks with a mean of 0, or all 0 if under `fewest` rows differ from the rest.

    So few could fall together by chance.
    """
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - (counts + len(column)) / 2)[codes]
    return ranks * (len(column) - counts.max() >= fewest)


def part_between(groups: np.ndarray, sizes: np.ndarray, ranks: np.ndarray) -> float:
    """Return the share of the ranks' variance that the groups explain, or 0 if chance could.

    This is an analysis of variance on ranks, so neither outliers nor row order matter.
    """
    n_between, n_within, total = len(sizes) - 1, len(groups) - len(sizes), ranks @ ranks
    if not (n_between and n_within and total):
        return 0
    between = (np.bincount(groups, ranks) ** 2 / sizes).sum()
    within = max((total - between) / n_within, 1e-9 * total)
    # Paulson's normal approximation to the F distribution.
    root, a, b = (between / n_between / within) ** (1 / 3), 2 / (9 * n_between), 2 / (9 * n_within)
    is_sure = ((1 - b) * root - (1 - a)) / math.sqrt(a + b * root * root) > _SURE
    return float(1 - within * (len(groups) - 1) / total) if is_sure else 0


def _has_copies(values: np.ndarray, labels: np.ndarray) -> bool:
    """Tell whether rows repeat far more often than they would with each column shuffled."""
    if _repeated_share(values[:, 0]) < _LEAST_COPIES:
        return False
    if (in_features := _repeated_share(_row_hashes(values))) < _LEAST_COPIES:
        return False
    shuffled = np.random.default_rng(0).permuted(np.sort(values, axis=0), axis=0)
    by_nature = _repeated_share(_row_hashes(shuffled))
    _, sizes = np.unique(_row_hashes(np.column_stack([values, labels])), return_counts=True)
    repeated, usual = sizes[sizes > 1].sum() / len(values), np.bincount(sizes).argmax()
    # Columns that go together repeat more than shuffled ones do, so the margins are wide. Where
    # rows often repeat by nature, copying shows in that most occur equally often.
    is_regular = usual > 1 and (sizes == usual).sum() > max(len(sizes) / 2, 30)
    is_unnatural = repeated > 10 * by_nature or (is_regular and by_nature < 0.7)
    if is_unnatural and repeated >= max(_LEAST_COPIES, by_nature + 5 / len(values)):
        return True
    # One thing measured again and again has copied features, and labels that differ a little.
    return in_features > max(0.25, 100 * by_nature)


def _repeated_share(keys: np.ndarray) -> float:
    """Return the share of keys that have an equal. Gaps are equal."""
    ordered = np.sort(keys)
    same = (ordered[1:] == ordered[:-1]) | (ordered[:-1] != ordered[:-1])
    return np.count_nonzero(np.append(same, False) | np.append(False, same)) / len(keys)


def _row_hashes(values: np.ndarray) -> np.ndarray:
    """Return 64 bits a row, equal for equal rows."""
    salts = np.random.default_rng(0).integers(0, 2**63, values.shape[1], np.uint64) * 2 + 1
    hashes = np.empty(len(values), np.uint64)
    step = 2**15 // values.shape[1] + 1
    for start in range(0, len(values), step):
        # This makes one value of all gaps, and one of both zeros.
        bits = (np.fmin(values[start : start + step], np.inf) + 0.0).view(np.uint64)
        bits ^= bits >> 32
        bits *= salts
        bits ^= bits >> 29
        hashes[start : start + step] = np.einsum("ij->i", bits)
    return hashes
