"""The cosine distance, as a Euclidean one."""

import math

import numpy as np

from nearkin.base.errors import InputError
from nearkin.data.dataset import Dataset
from nearkin.geometry.geometry import Geometry, Space
from nearkin.geometry.scale import fit_scaler
from nearkin.neighbors.compiler import kernel, summing_helper

_MOST_ONE_HOT_CELLS = 200_000_000


class Sphere:
    """Scaled rows as unit vectors, whose chords order them as the cosine distance does."""

    def __init__(self, training: Space, dataset: Dataset, geometry: Geometry, scale: str) -> None:
        coordinates, factors, is_category = training
        self._numbers = np.flatnonzero(~is_category & (factors > 0))
        if geometry.axes is None:
            offsets = fit_scaler(dataset.values, dataset.features, scale).offsets[
                geometry.columns_of_axes(dataset)
            ]
        else:
            offsets = np.median(coordinates, axis=0)
        self._offsets = offsets[self._numbers]
        categories = np.flatnonzero(is_category & (factors > 0))
        self._codes = {j: np.unique(coordinates[:, j]) for j in categories}
        # The axis that each coordinate comes from, but for the last two.
        self.axes = np.append(
            self._numbers, np.repeat(categories, [len(codes) for codes in self._codes.values()])
        )
        n_codes = sum(map(len, self._codes.values()))
        if n_codes * len(coordinates) > _MOST_ONE_HOT_CELLS:
            raise InputError(
                f"The cosine distance needs a column for each of {n_codes:,} categories, and with "
                f"these rows {_MOST_ONE_HOT_CELLS // len(coordinates):,} would fit. Leave out the "
                "columns with many categories, or use another distance."
            )

    def project(self, space: Space, are_queries: bool) -> Space:
        """A row of zeros has no direction. It gets one of its own, at right angles to all."""
        coordinates, factors, _ = space
        rows, first = np.empty((len(coordinates), len(self.axes) + 2)), len(self._numbers)
        for j, codes in self._codes.items():
            rows[:, first : first + len(codes)] = (coordinates[:, [j]] == codes) * factors[j]
            first += len(codes)
        scales = factors[self._numbers]
        _project(coordinates, self._numbers, self._offsets, scales, -1 - are_queries, rows)
        return Space(rows, np.ones(rows.shape[1]), np.zeros(rows.shape[1], np.bool_))


@kernel
def _project(
    coordinates: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    scales: np.ndarray,
    spare: int,
    rows: np.ndarray,
) -> None:
    """Begin each of `rows` with its scaled numbers, and then shorten it to a length of 1.

    The categories are already in place. A row of zeros gets a 1 in the column `spare`.
    """
    for at in range(len(rows)):
        row, given = rows[at], coordinates[at]
        for j in range(len(columns)):
            row[j] = (given[np.uint64(columns[j])] - offsets[j]) * scales[j]
        row[-2] = row[-1] = 0
        if not 1e-280 < _sum_of_squares(row) < 1e280:
            largest = 0.0
            for value in row:
                largest = max(largest, abs(value))
            for j in range(len(row) if largest else 0):
                row[j] /= largest
            row[spare] = largest == 0
        shrink = 1 / math.sqrt(_sum_of_squares(row))
        for j in range(len(row)):
            row[j] *= shrink


@summing_helper
def _sum_of_squares(row: np.ndarray) -> float:
    total = 0.0
    for j in range(len(row)):
        total += row[j] * row[j]
    return total
