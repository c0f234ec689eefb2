"""Wide Euclidean searches propose in 16-bit whole numbers. These tables are built to break that."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nearkin import KNNRegressor


def tight_clusters(rng, n, d):
    """Neighbors that lie within one step of each other."""
    return rng.normal(size=(8, d))[rng.integers(0, 8, n)] + 1e-4 * rng.normal(size=(n, d))


def clipped(rng, n, d):
    """A few rows so far out that they are all clipped to the same corner."""
    values = rng.normal(size=(n, d))
    values[:3] = 1e4 + 10 * rng.normal(size=(3, d))
    values[-9:] = values[0] + 5 * rng.normal(size=(9, d))
    return values


def opposite_corners(rng, n, d):
    """The largest sums of products that a stride can have, of either sign."""
    values = rng.normal(size=(n, d))
    values[[0, 1, -1, -2]] += np.array([[90], [-90], [90], [-90]])
    return values


def on_half_steps(rng, n, d):
    """Distances that differ by less than rounding can add."""
    return rng.integers(0, 2, (n, d)) + 2e-4 * rng.normal(size=(n, d))


@pytest.mark.parametrize("n_columns", [12, 13, 127, 192, 193, 321])
@pytest.mark.parametrize("kind", [tight_clusters, clipped, opposite_corners, on_half_steps])
def test_no_neighbor_is_lost_to_whole_numbers(kind, n_columns, seeds):
    for seed in seeds:
        values = kind(np.random.default_rng(seed), 1500, n_columns)
        train, queries = values[:1400], values[1400:]
        model = KNNRegressor(6, scale="none").fit(train, np.arange(1400))
        expected = np.sort(cdist(queries, train), axis=1)[:, :6]
        np.testing.assert_allclose(model.kneighbors(queries)[0], expected, rtol=1e-9)
