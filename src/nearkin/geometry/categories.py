"""Target encoding: place each category by its rows' mean target, so that like ones lie together."""

from typing import NamedTuple

import numpy as np

from nearkin.geometry.curves import Curve
from nearkin.geometry.sample import N_FOLDS, Sample

# Each mean is shrunk towards the table's, as if by so many ordinary rows. That also places a
# category which occurs in one fold only.
_PRIOR_ROWS = 10
_MOST_ENCODED_CLASSES = 3  # each one costs an axis


class Category(NamedTuple):
    column: int
    present: np.ndarray  # the codes that occur, ascending
    knots: np.ndarray  # those codes, and the whole numbers on either side of each
    codes: np.ndarray  # (n_rows,): positions in `present`
    # Each (N_FOLDS + 1, len(present)): the means without each fold, and then those of all rows,
    # scaled to lie within 0.5 of 0. A mean that included a row's own label would leak it.
    encodings: list[np.ndarray]
    start: float = 1  # how long its axes are before learning, beside a number's

    def curve(self, heights: np.ndarray) -> Curve:
        """Return the curve with `heights` at the present categories, and 0 at any other."""
        spread = np.zeros((len(self.knots), heights.shape[1]))
        spread[np.searchsorted(self.knots, self.present)] = heights
        return Curve(self.column, self.knots, spread)

    def commonest(self, n_values: int) -> np.ndarray:
        """Return the commonest values, in that order. Of two, one implies the other."""
        order = np.argsort(-np.bincount(self.codes), kind="stable")
        return order[: n_values if len(self.present) > 2 else 1]


def describe_category(sample: Sample, column: int) -> Category:
    present, codes = np.unique(sample.values[:, column].round(), return_inverse=True)
    knots = np.unique(present + np.array([[-1.0], [0], [1]]))
    if len(present) < 3:  # Being the same or not says all there is to say of two.
        return Category(column, present, knots, codes, [])

    def sums_by_category(weights: np.ndarray) -> np.ndarray:
        cells = sample.folds * len(present) + codes
        by_fold = np.bincount(cells, weights, N_FOLDS * len(present)).reshape(N_FOLDS, -1)
        totals = by_fold.sum(axis=0)
        return np.vstack([totals - by_fold, totals])

    outputs = sample.outputs(_MOST_ENCODED_CLASSES)
    sizes, encodings = sums_by_category(np.ones(len(codes))), []
    for output in outputs.T:
        sums = sums_by_category(output)
        overall = sums.sum(axis=1, keepdims=True) / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
        means = (sums - sizes * overall) / (sizes + _PRIOR_ROWS)
        if np.ptp(means[-1]) > 1e-9:
            encodings.append(means / (2 * abs(means).max()))
    return Category(column, present, knots, codes, encodings)
