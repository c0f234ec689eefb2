"""Every path of the search against the brute-force reference, on tables built to break it."""

import numpy as np
import pandas as pd
import pytest

import nearkin
from nearkin.params.sections import SplitParams
from nearkin.splits.draw import draw_splits
from tests import reference
from tests.sweeps import dataset_of, predictions_of

DISTANCES = ["euclidean", "manhattan", "minkowski", "chebyshev", "hamming", "cosine"]


def grid(rng, n, d):
    return rng.integers(0, 4, (n, d)) * 0.1


def duplicates(rng, n, d):
    return rng.normal(size=(12, d))[rng.integers(0, 12, n)]


def large_offsets(rng, n, d):
    return rng.integers(0, 20, (n, d)) + 1.7e9 * rng.integers(-1, 2, (n, 1))


def near_ties(rng, n, d):
    """Differences that float32 cannot see, but that are well above the tolerance for a tie."""
    return rng.integers(0, 3, (n, d)) + rng.normal(size=(n, d)) * 3e-8


def outliers(rng, n, d):
    values = rng.normal(size=(n, d))
    values[rng.integers(0, n, 3), rng.integers(0, d, 3)] = [1e9, -1e30, 1e6]
    return values


def extreme_units(rng, n, d):
    return rng.normal(size=(n, d)) * 10.0 ** rng.choice(
        [-140, -40, -22, 20, 140], rng.choice([1, d])
    )


def sparse(rng, n, d):
    """Columns that are constant in some splits, with tails that give each split its own scale."""
    return np.exp(3 * rng.normal(size=(n, d))) * (rng.random((n, d)) < rng.choice([0.01, 0.5], d))


def smooth(rng, n, d):
    return rng.normal(size=(n, d))


KINDS = [grid, duplicates, large_offsets, near_ties, outliers, extreme_units, sparse, smooth]


def random_case(seed, kind, distance):
    rng = np.random.default_rng([seed, KINDS.index(kind), DISTANCES.index(distance)])
    n, d = rng.choice([12, 70, 300, 900]), rng.choice([1, 2, 5, 18])
    values = kind(rng, n, d).astype(float)
    categorical = [j for j in range(d) if rng.random() < 0.15]
    values[:, categorical] = rng.integers(0, 3, (n, len(categorical)))
    labels = (rng.permutation(n) % rng.integers(2, 5)).astype(np.int32)
    settings = {
        "distance": distance,
        "p": float(rng.choice([1.3, 2.5, 3, 5, 8, 400])),
        "scale": str(rng.choice(["minmax", "standard", "robust", "none"])),
        "weights": str(rng.choice(["uniform", "distance", "triangular"])),
        "class_weight": [None, "balanced"][rng.integers(2)],
        "ties": str(rng.choice(["shared", "shared", "first"])),
    }
    ks = sorted({1, 2, *rng.integers(1, min(n // 2, rng.choice([8, 100])), 3).tolist()})
    return rng, values, labels, categorical, ks, settings


def as_numbers(rng, values, labels, categorical, ks, settings):
    del settings["class_weight"]
    return rng, values, labels + rng.normal(size=len(labels)), categorical, ks, settings


def cases():
    """Angles between nearly parallel rows hang on the last bits, which no two codes share."""
    smooth_enough = (grid, duplicates, sparse, smooth)
    return [(k, d) for k in KINDS for d in DISTANCES if d != "cosine" or k in smooth_enough]


def tolerance(kind, settings):
    """Return how far a prediction may lie from the reference's.

    A triangular weight is a difference of two distances. In these three kinds of table they can
    share nine digits, of float64's sixteen, so one last bit moves the reference itself by 1e-7.
    """
    if settings["weights"] == "triangular" and kind in (large_offsets, near_ties, outliers):
        return 1e-6
    return 1e-9


def as_frame(values, categorical):
    frame = pd.DataFrame(values)
    for j in categorical:
        frame[j] = frame[j].astype("category")
    return frame


def assert_sweep_equals_separate_fits(
    rng, values, labels, categorical, ks, settings, method, kind=None
):
    dataset = dataset_of(labels, values, categorical)
    # At a large k, three splits are searched one by one, and nine share a search.
    n_splits = int(rng.choice([3, 9]))
    splits = draw_splits(dataset, SplitParams(method=method, n_splits=n_splits, n_folds=3))
    [predicted] = predictions_of(dataset, splits, ks, **settings)

    rows, split_numbers = splits.validations
    # Extreme rows are the ones whose absence changes a split's scaling.
    extreme = np.flatnonzero(np.isin(rows, np.argsort(abs(np.nan_to_num(values)), axis=0)[-1, :3]))
    for validation in [*rng.integers(0, len(rows), 10), *extreme]:
        row = rows[validation]
        train = splits[split_numbers[validation]].training
        expected, _ = reference.predict(
            values[train], labels[train], values[[row]], ks, categorical, **settings
        )
        close_enough = pytest.approx(expected[0], abs=tolerance(kind, settings))
        assert predicted[validation] == close_enough, (row, ks, settings)


@pytest.mark.parametrize("method", ["repeated", "kfold", "leave_one_out"])
@pytest.mark.parametrize(("kind", "distance"), cases())
def test_a_sweep_equals_separate_brute_force_fits(kind, distance, method, seeds):
    for seed in seeds:
        case = random_case(seed + len(method), kind, distance)
        assert_sweep_equals_separate_fits(*case, method, kind)
        case = as_numbers(*random_case(seed + 100, kind, distance))
        assert_sweep_equals_separate_fits(*case, method, kind)


@pytest.mark.parametrize(("kind", "distance"), cases())
def test_the_classifier_equals_brute_force(kind, distance, seeds):
    for seed in seeds:
        rng, values, labels, categorical, ks, settings = random_case(seed, kind, distance)
        queries = np.vstack([kind(rng, 8, values.shape[1]), values[:4]])
        queries[:, categorical] = rng.integers(0, 4, (12, len(categorical)))  # 3 is unseen
        winners, shares = reference.predict(
            values, labels, queries, ks[-1:], categorical, **settings
        )
        model = nearkin.KNNClassifier(ks[-1], metric=settings.pop("distance"), **settings)
        model.fit(as_frame(values, categorical), labels)
        probabilities = model.predict_proba(as_frame(queries, categorical))
        assert model.predict(as_frame(queries, categorical)).tolist() == winners[:, 0].tolist()
        assert probabilities.argmax(axis=1).tolist() == winners[:, 0].tolist()
        np.testing.assert_allclose(probabilities, shares, rtol=0, atol=tolerance(kind, settings))


@pytest.mark.parametrize(("kind", "distance"), cases())
def test_the_regressor_equals_brute_force(kind, distance, seeds):
    for seed in seeds:
        case = as_numbers(*random_case(seed, kind, distance))
        rng, values, labels, categorical, ks, settings = case
        queries = np.vstack([kind(rng, 8, values.shape[1]), values[:4]])
        queries[:, categorical] = rng.integers(0, 4, (12, len(categorical)))
        expected, _ = reference.predict(values, labels, queries, ks[-1:], categorical, **settings)
        model = nearkin.KNNRegressor(ks[-1], metric=settings.pop("distance"), **settings)
        model.fit(as_frame(values, categorical), labels)
        predicted = model.predict(as_frame(queries, categorical))
        np.testing.assert_allclose(
            predicted, expected[:, 0], rtol=0, atol=tolerance(kind, settings)
        )


@pytest.mark.parametrize("missing_share", [0.05, 0.3, 0.7])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore:No values to fill from")
def test_imputation_equals_brute_force(kind, missing_share, seeds):
    for seed in seeds:
        rng, values, _, categorical, ks, settings = random_case(seed, kind, "euclidean")
        values[rng.random(values.shape) < missing_share] = np.nan
        imputer = nearkin.KNNImputer(ks[-1], settings["scale"], weights=settings["weights"])
        filled = imputer.fit_transform(as_frame(values, categorical)).astype(float)
        expected = reference.impute(
            values, values[:12], ks[-1], categorical, settings["scale"], settings["weights"]
        )
        sizes = np.fmax.reduce(abs(values), initial=1e-300)
        rtol = tolerance(kind, settings)
        np.testing.assert_allclose(filled[:12] / sizes, expected / sizes, rtol=rtol, atol=1e-14)
        assert (filled == values)[~np.isnan(values)].all()


@pytest.mark.parametrize("method", ["repeated", "leave_one_out"])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "minkowski", "cosine"])
def test_a_sweep_fills_missing_values_from_each_splits_training_rows_alone(distance, method, seeds):
    for seed in seeds:
        rng, values, labels, categorical, ks, settings = random_case(seed, smooth, distance)
        values, labels, ks = values[:70], labels[:70], [k for k in ks if k < 30]
        values[:, 1:][rng.random(values[:, 1:].shape) < 0.04] = np.nan
        assert_sweep_equals_separate_fits(rng, values, labels, categorical, ks, settings, method)


@pytest.mark.parametrize("kind", [grid, smooth])
def test_leave_one_out_refits_every_row_that_a_missing_value_depends_on(kind, seeds):
    for seed in seeds:
        rng = np.random.default_rng(seed)
        values, labels = kind(rng, 60, 3).astype(float), rng.normal(size=60)
        values[:, 2] = rng.integers(0, 3, 60)
        values[[0, 1], [0, 2]] = np.nan
        dataset = dataset_of(labels, values, [2])
        splits = draw_splits(dataset, SplitParams(method="leave_one_out"))
        [predicted] = predictions_of(dataset, splits, [20], weights="triangular")
        for row in range(60):
            train = np.arange(60) != row
            expected, _ = reference.predict(
                values[train], labels[train], values[[row]], [20], [2], weights="triangular"
            )
            assert predicted[row] == pytest.approx(expected[0])


@pytest.mark.parametrize("method", ["repeated", "leave_one_out"])
@pytest.mark.parametrize("rare", [False, True], ids=["every column varies", "one rarely does"])
def test_chebyshev_on_categories_equals_brute_force(method, rare, seeds):
    for seed in seeds:
        rng, _, _, _, _, settings = random_case(seed, grid, "chebyshev")
        values = rng.integers(0, 3, (200, 5)).astype(float)
        if rare:
            values[:, 4], values[0] = 0, [*values[1, :4], 1]
        for labels in (rng.integers(0, 3, 200), rng.normal(size=200)):
            case = (rng, values, labels, range(5), [1, 2, 9], settings | {"class_weight": None})
            assert_sweep_equals_separate_fits(*case, method)


@pytest.mark.parametrize("method", ["repeated", "kfold", "leave_one_out"])
@pytest.mark.parametrize("scale", ["minmax", "standard", "none"])
@pytest.mark.parametrize("missing_share", [0, 0.01])
def test_chebyshev_on_categories_and_numbers_equals_brute_force(
    method, scale, missing_share, seeds
):
    for seed in seeds:
        rng, _, _, _, _, settings = random_case(seed, grid, "chebyshev")
        # Common and rare kinds of row, a number that is always at an end, and one with a long tail.
        kinds = rng.choice(4, (150, 3), p=[0.6, 0.2, 0.1, 0.1])
        values = np.column_stack([kinds, rng.integers(0, 2, 150), rng.exponential(0.3, 150)])
        values[rng.random(150) < missing_share, 4] = np.nan
        settings |= {"class_weight": None, "scale": scale}
        for labels in (rng.integers(0, 3, 150), rng.normal(size=150)):
            case = (rng, values, labels, range(3), [1, 2, 9], settings)
            assert_sweep_equals_separate_fits(*case, method)
