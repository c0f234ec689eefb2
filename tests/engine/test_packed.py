"""Wide Euclidean searches propose in 16-bit whole numbers. These tables are built to break that."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold

from nearkin import KNNRegressor, sweep_k
from nearkin.geometry.scale_splits import training_extremes
from nearkin.splits.splits import HeldOut
from tests.sweeps import dataset_of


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
@pytest.mark.parametrize("has_avx512", [False, True])
def test_no_neighbor_is_lost_to_whole_numbers(kind, n_columns, has_avx512, seeds, monkeypatch):
    monkeypatch.setattr("nearkin.neighbors.batch.has_avx512", lambda: has_avx512)
    for seed in seeds:
        values = kind(np.random.default_rng(seed), 1500, n_columns)
        train, queries = values[:1400], values[1400:]
        model = KNNRegressor(6, scale="none").fit(train, np.arange(1400))
        expected = np.sort(cdist(queries, train), axis=1)[:, :6]
        np.testing.assert_allclose(model.kneighbors(queries)[0], expected, rtol=1e-9)


@pytest.mark.parametrize("scale", ["minmax", "standard"])
@pytest.mark.parametrize(("n_columns", "n_folds"), [(13, 3), (100, 2), (100, 5), (200, 12)])
@pytest.mark.parametrize("kind", [tight_clusters, clipped, on_half_steps])
def test_each_fold_is_searched_under_its_own_scaling(kind, n_columns, n_folds, scale, seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        values, y = kind(rng, 700, n_columns), rng.normal(size=700)
        # An outlier shrinks its column in all the folds but one.
        values[rng.integers(0, 700, n_columns // 2), np.arange(n_columns // 2)] *= 40
        folds = list(KFold(n_folds, shuffle=True, random_state=seed).split(values))
        expected = []
        for train, validate in folds:
            spreads = (np.ptp if scale == "minmax" else np.std)(values[train], axis=0)
            distances = cdist(values[validate] / spreads, values[train] / spreads)
            said = y[train][np.argsort(distances, axis=1)[:, :6]].mean(axis=1)
            expected.append(abs(said - y[validate]).mean())
        found = sweep_k(values, y, [6], folds, scale=scale).scores.mae
        np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("n_rows", [3, 40, 5000])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_each_splits_range_is_that_of_its_training_rows(n_rows, is_sorted, seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        values = rng.standard_cauchy((n_rows, 4))
        values = np.sort(values, axis=0) if is_sorted else values
        train = rng.random((n_rows, 4)) < [0.0, 0.01, 0.5, 0.9]
        train[1:3] = True
        values[3:][rng.random(values[3:].shape) < seed % 2 * 0.7] = np.nan
        lows, highs = training_extremes(
            dataset_of(np.zeros(n_rows), values), HeldOut(train, ~train)
        )
        assert (lows == [np.nanmin(values[rows], axis=0) for rows in train.T]).all()
        assert (highs == [np.nanmax(values[rows], axis=0) for rows in train.T]).all()
