"""Place each category by the mean target of its rows, so that like categories lie together."""

from typing import NamedTuple

import numpy as np

from nearkin.data.feature import UNSEEN
from nearkin.geometry.curves import Curve
from nearkin.geometry.sample import N_FOLDS, Sample

# Each category's mean is drawn towards the table's, as if by so many ordinary rows.
_PRIOR_ROWS = 10
_MOST_DIRECTIONS = 3
_MOST_CLASSES = 64


class Category(NamedTuple):
    column: int
    present: np.ndarray  # the codes that occur, ascending
    codes: np.ndarray  # (n_rows,): positions in `present`
    # (N_FOLDS + 1, len(present), n_directions): the means without each fold, and then of all rows.
    # A row that is judged by a mean which includes it would make the column look too good.
    means: np.ndarray

    def curve(self, heights: np.ndarray) -> Curve:
        """Return the curve with `heights` at the present categories, and 0 at any other."""
        knots = np.arange(UNSEEN, self.present[-1] + 2.0)
        spread = np.zeros((len(knots), heights.shape[1]))
        spread[self.present - UNSEEN] = heights
        return Curve(self.column, knots, spread)


def describe_category(sample: Sample, column: int) -> Category:
    present, codes = np.unique(sample.values[:, column].astype(np.int64), return_inverse=True)
    if len(present) < 3:  # Being the same or not says all there is to say of two.
        return Category(column, present, codes, np.empty((N_FOLDS + 1, len(present), 0)))
    cells = sample.folds * len(present) + codes
    sizes = np.bincount(cells, minlength=N_FOLDS * len(present)).reshape(N_FOLDS, -1, 1)
    if sample.classes is None:
        sums = np.bincount(cells, sample.labels, sizes.size).reshape(sizes.shape)
    else:
        commonest = np.argsort(-np.bincount(sample.labels), kind="stable")[:_MOST_CLASSES]
        sums = np.stack(
            [np.bincount(cells[sample.labels == c], minlength=sizes.size) for c in commonest], -1
        ).reshape(N_FOLDS, len(present), -1)
    sums, sizes = (np.concatenate([a.sum(axis=0) - a, a.sum(axis=0)[None]]) for a in (sums, sizes))
    totals = np.maximum(sizes.sum(axis=1, keepdims=True), 1)
    sums = sums - sizes * sums.sum(axis=1, keepdims=True) / totals
    if sums.shape[2] > 1:
        # The few mixtures of classes in which the categories differ most.
        _, _, directions = np.linalg.svd(sums[-1] / np.sqrt(sizes[-1] + _PRIOR_ROWS), False)
        sums = sums @ directions[: min(_MOST_DIRECTIONS, len(directions) - 1)].T
    means = sums / (sizes + _PRIOR_ROWS)
    return Category(column, present, codes, means[..., np.ptp(means[-1], axis=0) > 1e-9])
