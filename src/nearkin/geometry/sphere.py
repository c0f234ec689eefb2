"""The cosine distance, as a Euclidean one."""

import numpy as np

from nearkin.base.errors import InputError
from nearkin.features.dataset import Dataset
from nearkin.features.scale import fit_offsets
from nearkin.geometry.geometry import Geometry, Space

_MOST_ONE_HOT_CELLS = 200_000_000


class Sphere:
    """Scaled rows as unit vectors, whose chords order them as the cosine distance does."""

    def __init__(self, training: Space, dataset: Dataset, geometry: Geometry, scale: str) -> None:
        coordinates, factors, is_category = training
        self._numbers = np.flatnonzero(~is_category & (factors > 0))
        if geometry.axes is None:
            offsets = fit_offsets(dataset.values, dataset.features, scale)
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
        numbers = coordinates.take(self._numbers, axis=1)
        numbers -= self._offsets
        numbers *= factors[self._numbers]
        one_hot = [(coordinates[:, [j]] == codes) * factors[j] for j, codes in self._codes.items()]
        rows = np.hstack([numbers, *one_hot, np.zeros((len(numbers), 2))])
        largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))
        rows[largest == 0, -1 - are_queries] = 1
        rows /= np.where(largest > 0, largest, 1)[:, None]
        rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
        return Space(rows, np.ones(rows.shape[1]), np.zeros(rows.shape[1], np.bool_))
