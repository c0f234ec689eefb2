"""Find rows that are copies. A split that parted them would flatter the model."""

from typing import Any

import numpy as np

from nearkin.base.arrays import in_order_of_appearance
from nearkin.data.link import COPIES, Link

_LEAST_COPIES = 0.05


def copies_link(values: np.ndarray, labels: np.ndarray, setting: Any) -> Link | None:
    """Return the groups of identical rows, if `setting` asks or the rows' repeats are unnatural.

    `setting` is COPIES, or None to decide, or False to note the copies and not respect them.
    """
    if setting != COPIES and not _has_copies(values, labels):
        return None
    codes = in_order_of_appearance(_row_keys(values))
    return Link(COPIES, codes, setting != COPIES, setting is not False)


def _has_copies(values: np.ndarray, labels: np.ndarray) -> bool:
    """Tell whether rows repeat far more often than they would with each column shuffled."""
    if _repeated_share(values[:, 0]) < _LEAST_COPIES:
        return False
    if (in_features := _repeated_share(_row_keys(values))) < _LEAST_COPIES:
        return False
    shuffled = np.random.default_rng(0).permuted(np.sort(values, axis=0), axis=0)
    by_nature = _repeated_share(_row_keys(shuffled))
    _, sizes = np.unique(_row_keys(np.column_stack([values, labels])), return_counts=True)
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
    """Return the share of keys that have an equal. Missing values are equal."""
    ordered = np.sort(keys)
    same = (ordered[1:] == ordered[:-1]) | (ordered[:-1] != ordered[:-1])
    return np.count_nonzero(np.append(same, False) | np.append(False, same)) / len(keys)


def _row_keys(values: np.ndarray) -> np.ndarray:
    from nearkin.neighbors.hashing import distinct_rows  # Most tables need not import numba here.

    return distinct_rows(np.ascontiguousarray(values))
