"""The exact distance between two rows. Everything else only decides which pairs to measure."""

import math
from typing import NamedTuple

import numpy as np

from nearkin.neighbors.compiler import helper, outlined_helper, summing_helper

# Distances, and votes, this close in relative terms are tied.
TOLERANCE = 1e-9


class Distance(NamedTuple):
    """A p-norm of the scaled differences between two rows."""

    p: float
    is_category: np.ndarray  # (n_columns,) bool: the columns that differ by 0 or 1
    # Compare only the columns that both rows have, and take the mean of their squares.
    skip_missing: bool = False
    # Above 0 for the cosine distance, which is searched as the chord between two unit vectors.
    # A shorter chord than this is rounding alone, and counts as 0.
    resolution: float = 0.0

    @classmethod
    def named(cls, name: str, p: float, is_category: np.ndarray) -> Distance:
        if name == "hamming":
            return cls(1.0, np.ones_like(is_category))
        if name == "cosine":
            return cls(2.0, is_category, resolution=1e-7)
        powers = {"euclidean": 2, "manhattan": 1, "chebyshev": math.inf, "minkowski": p}
        return cls(float(powers[name]), is_category)

    def reported(self, measured: np.ndarray) -> np.ndarray:
        """Return the distances that `measure`'s results stand for."""
        if not self.resolution:
            return measured
        return np.where(measured > self.resolution, measured * measured / 2, 0)


def factors_for(name: str, factors: np.ndarray) -> np.ndarray:
    """Return the factors that a named distance is searched with.

    Hamming counts the columns that differ, in whole numbers that tie exactly. The count becomes
    a share only when it is shown.
    """
    return np.sign(factors) if name == "hamming" else factors


@helper
def _difference(a: float, b: float, factor: float, is_category: bool) -> float:
    # Subtract first and scale after: an outlier in the column then costs no digits.
    difference = abs(a - b)
    return (1.0 if is_category & (difference > 0) else difference) * factor


@summing_helper
def measure(a: np.ndarray, b: np.ndarray, factors: np.ndarray, distance: Distance) -> float:
    """Return the distance between two rows, or NaN if they have no column in common."""
    p, is_category, total = distance.p, distance.is_category, 0.0
    if p == 2 and not distance.skip_missing:
        for j in range(len(a)):
            difference = _difference(a[j], b[j], factors[j], is_category[j])
            total += difference * difference
    elif distance.skip_missing:
        n_shared = 0
        for j in range(len(a)):
            difference = _difference(a[j], b[j], factors[j], is_category[j])
            total += difference * difference if difference > 0 else 0.0
            n_shared += (difference >= 0) & (factors[j] > 0)
        total /= n_shared
    elif p == 1 or p == 3:
        for j in range(len(a)):
            difference = _difference(a[j], b[j], factors[j], is_category[j])
            total += difference if p == 1 else difference * difference * difference
    if 1e-280 < total < 1e280:
        return power(total, 1 / p)
    return _measure_with_care(a, b, factors, distance)


@outlined_helper
def _measure_with_care(
    a: np.ndarray, b: np.ndarray, factors: np.ndarray, distance: Distance
) -> float:
    """Take the differences relative to the largest, so that no power overflows or vanishes."""
    p, is_category = distance.p, distance.is_category
    largest, shared = 0.0, 0
    for j in range(len(a)):
        difference = _difference(a[j], b[j], factors[j], is_category[j])
        largest = difference if difference > largest else largest
        shared += (difference >= 0) & (factors[j] > 0)
    if distance.skip_missing and shared == 0:
        return math.nan
    if largest == 0 or p == math.inf:
        return largest
    total = 0.0
    for j in range(len(a)):
        ratio = _difference(a[j], b[j], factors[j], is_category[j]) / largest
        if ratio > 0:
            total += power(ratio, p)
    return largest * power(total / shared if distance.skip_missing else total, 1 / p)


@helper
def power(base: float, exponent: float) -> float:
    """Return base ** exponent, without the library call where the exponent is a common one."""
    if exponent == 2:
        return base * base
    if exponent == 1:
        return base
    if exponent == 3:
        return base * base * base
    if exponent == 0.5:
        return math.sqrt(base)
    return math.pow(base, exponent)
