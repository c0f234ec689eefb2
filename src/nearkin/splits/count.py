"""How many splits a table needs, where the user has not said."""

import math

import numpy as np

from nearkin.base.scores import Score
from nearkin.data.dataset import Dataset
from nearkin.params.sections import SplitParams

# The standard: no estimate is less precise than that of so many splits of so many rows.
_USUAL_SPLITS, _USUAL_ROWS = 10, 4_000
_FEWEST_SPLITS = 3  # Their spread gives the plateau.


def enough_splits(dataset: Dataset, params: SplitParams, score: Score) -> int:
    """Return ten, or fewer of a table whose size makes up for them. kfold gets whole repeats."""
    is_kfold = params.method == "kfold"
    needed = _USUAL_SPLITS
    if dataset.times is None:  # More rows do not give a forecast more futures to learn from.
        ratio = params.n_folds - 1 if is_kfold else 1 / params.test_size - 1
        needed = _as_precise_as_usual(_effective_size(dataset, score), ratio)
    return math.ceil(needed / params.n_folds) * params.n_folds if is_kfold else needed


def _as_precise_as_usual(n_rows: float, ratio: float) -> int:
    """The variance of the mean score of m splits of n rows goes as (1 + r / m) / n.

    r is the ratio of training to validation rows (Nadeau and Bengio, 2003).
    """
    room = (1 + ratio / _USUAL_SPLITS) * n_rows / _USUAL_ROWS - 1
    needed = min(math.ceil(ratio / room), _USUAL_SPLITS) if room > 0 else _USUAL_SPLITS
    return max(needed, _FEWEST_SPLITS)


def _effective_size(dataset: Dataset, score: Score) -> float:
    """A group counts as one row. A score of each class is as unsure as the rarest make it."""
    target = dataset.target if dataset.groups is None else dataset.target.by_group(dataset.groups)
    if score.pools_classes or score.tally not in ("confusions", "ranks"):
        return len(target.values)
    sizes = np.unique(target.values, return_counts=True)[1]
    return len(sizes) ** 2 / math.fsum(1 / sizes)
