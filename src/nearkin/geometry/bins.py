"""What the trees may test: a number's rank, and a category's encodings and frequency."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.geometry.categories import Category
from nearkin.geometry.curves import Curve, Curves
from nearkin.geometry.sample import Sample

# A byte holds a bin, with room for the offset that a tree adds.
_MOST_BINS = 240
_N_COMMONEST = 15
# Where one bin gives way to the next. At a half, rounding would place a value that lies midway.
CUT = 0.5001


class Bins(NamedTuple):
    inputs: Curves  # each gives a row's bin, with a fraction if it lies between two
    of_sample: np.ndarray  # (n_inputs, n_rows) uint8


def make_bins(sample: Sample, numbers: Sequence[int], categories: Sequence[Category]) -> Bins:
    curves, bins = [], []
    for column in numbers:
        knots = _quantiles(sample.values[:, column])
        curves.append(Curve(column, knots, np.arange(len(knots))[:, None]))
        bins.append(_bins(curves[-1].at(sample.values)[:, 0]))
    for category in categories:
        for means in category.encodings:
            # A row's own label is in the mean of all rows, so it trains by that of other folds.
            own = means[sample.folds, category.codes]
            knots, curve = _quantiles(means[-1, category.codes]), category.curve(means[-1, :, None])
            ranks = np.arange(len(knots))
            curves.append(curve._replace(heights=np.interp(curve.heights, knots, ranks)))
            bins.append(_bins(np.interp(own, knots, ranks)))
        # In order of frequency, two tests pick out any common value.
        places = np.zeros(len(category.present))
        commonest = category.commonest(_N_COMMONEST)
        places[commonest] = np.arange(len(commonest), 0, -1)
        curves.append(category.curve(places[:, None]))
        bins.append(_bins(places[category.codes]))
    return Bins(Curves.of(curves), np.array(bins))


def _quantiles(values: np.ndarray) -> np.ndarray:
    """Return the different values, or as many quantiles of them as there may be bins."""
    if len(different := np.unique(values)) <= _MOST_BINS:
        return different
    return np.unique(np.quantile(values, np.linspace(0, 1, _MOST_BINS), method="inverted_cdf"))


def _bins(ranks: np.ndarray) -> np.ndarray:
    return np.ceil(ranks - CUT).astype(np.uint8)
