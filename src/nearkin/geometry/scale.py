"""Scaling: one factor a column, by which the difference between two rows is multiplied.

A factor of 0 leaves a column out, because it is constant or empty in the training rows, or is not
one of the plain features.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import extremes
from nearkin.base.errors import InputError
from nearkin.data.feature import Feature, category_mask, plain_mask

# With values within 1e150, this keeps every scaled difference finite.
LEAST_SPREAD = 1e-150
# The methods that divide by another spread than the range.
SPREAD_METHODS = ("standard", "robust")


class Scaler(NamedTuple):
    method: str
    offsets: np.ndarray
    factors: np.ndarray


def fit_scaler(values: np.ndarray, features: Sequence[Feature], method: str) -> Scaler:
    """Return the scaler that these rows give. Missing values are ignored."""
    minimum, maximum = extremes(values)
    return make_scaler(values, features, method, minimum, maximum - minimum)


def make_scaler(
    values: np.ndarray,
    features: Sequence[Feature],
    method: str,
    minimum: np.ndarray,
    value_range: np.ndarray,
) -> Scaler:
    """Min-max scaling needs only the minimum and the range. The other methods look further."""
    offsets, spreads = minimum, value_range
    if method == "none":
        offsets = np.zeros(len(features))
    elif method in SPREAD_METHODS:
        offsets, spreads = centers_and_spreads(values, method)
    factors = factors_from(spreads, value_range, features, method)
    return Scaler(method, np.where(category_mask(features), 0, offsets), factors)


def centers_and_spreads(values: np.ndarray, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation, or its median and quartile range."""
    if method == "standard":
        low, high = extremes(values)
        means, deviations = _moments(values - low, high - low)
        return low + means, deviations
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    n_known = np.count_nonzero(~np.isnan(values), axis=0)
    middle = (ordered[(n_known - 1) // 2, columns] + ordered[n_known // 2, columns]) / 2
    return middle, quartile_range(lambda rank: ordered[rank, columns], n_known)


def factors_from(
    spreads: np.ndarray, ranges: np.ndarray, features: Sequence[Feature], method: str
) -> np.ndarray:
    ranges = np.where(plain_mask(features), ranges, np.nan)
    if method == "none":
        return np.where(np.isnan(ranges), 0.0, 1.0)
    varies = ranges > 0
    if (narrow := varies & (ranges < LEAST_SPREAD)).any():
        name = features[np.argwhere(narrow)[0, -1]].name
        raise InputError(
            f"Column {name} varies by less than {LEAST_SPREAD}, which is "
            "too little to scale. Multiply it by a large number, or leave it out."
        )
    # A column that is mostly one value has no quartile range, so its whole range stands in.
    spreads = np.where(spreads >= LEAST_SPREAD, spreads, ranges)
    spreads = np.where(category_mask(features), 1, spreads)
    return np.divide(1, spreads, out=np.zeros(spreads.shape), where=varies)


def _moments(shifted: np.ndarray, ranges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and standard deviations of `shifted`, which starts at 0 and is used up."""
    missing = np.divmod(np.flatnonzero(np.isnan(shifted)), len(ranges))
    n_known = np.maximum(len(shifted) - np.bincount(missing[1], minlength=len(ranges)), 1)
    shifted[missing] = 0
    means = np.einsum("ij->j", shifted) / n_known
    shifted -= means
    shifted[missing] = 0
    # As shares of the range, squares neither overflow nor vanish.
    shifted *= 1 / np.fmax(ranges, LEAST_SPREAD)
    return means, np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / n_known) * ranges


def quartile_range(at: Callable[[np.ndarray], np.ndarray], n_values: np.ndarray) -> np.ndarray:
    """Return the distance between the quartiles, interpolated as `np.percentile` does."""
    parts = []
    for fraction in (0.25, 0.75):
        rank = np.maximum(n_values - 1, 0) * fraction
        below, above = at(np.floor(rank).astype(int)), at(np.ceil(rank).astype(int))
        parts.append((below, (above - below) * (rank % 1)))
    (first, past_first), (third, past_third) = parts
    return (third - first) + (past_third - past_first)
