"""Small cases whose answers can be worked out by hand, and published ones."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer as TheirImputer
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from nearkin import KNNClassifier, KNNImputer, read_table, sweep_k

GAP = np.nan


def shares(rows, labels, query, k, **settings):
    rows = np.array(rows, float).reshape(len(labels), -1)
    model = KNNClassifier(k, **settings).fit(rows, list(labels))
    return model.predict_proba(np.array(query, float).reshape(1, -1))[0].tolist()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_rows_tied_for_last_place_share_its_vote_in_any_order(order):
    rows, labels = np.array([3, 7, 7])[list(order)], np.array(list("abb"))[list(order)]
    assert shares(rows, labels, 5, 1) == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("scale", ["minmax", "none"])
@pytest.mark.parametrize("unit", [1, 10])
def test_rounding_does_not_break_a_distance_tie(unit, scale):
    assert shares([0.1 * unit, 0.3 * unit], "ab", 0.2 * unit, 1, scale=scale) == pytest.approx(
        [0.5] * 2
    )


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_column_order_does_not_break_a_distance_tie(order):
    rows = np.array([[0.1, 0.2, 0.3], [0.3, 0.2, 0.1]])[:, order]
    assert shares(rows, "ab", [0, 0, 0], 1, metric="manhattan", scale="none") == pytest.approx(
        [0.5] * 2
    )


@pytest.mark.parametrize("labels", ["zm", "mz"])
def test_a_tied_vote_goes_to_the_nearer_class_whatever_its_name(labels):
    assert KNNClassifier(2).fit([[1], [9]], list(labels)).predict([[2]]) == labels[0]


def test_an_even_tie_goes_to_the_larger_class_and_then_to_the_first_label():
    assert KNNClassifier(2).fit([[1], [3], [50]], list("azz")).predict([[2]]) == "z"
    assert KNNClassifier(2).fit([[1], [3]], list("za")).predict([[2]]) == "a"


def test_any_number_of_rows_may_tie():
    assert shares([0] * 1200 + [1], "a" * 900 + "b" * 301, 0, 3) == pytest.approx([0.75, 0.25])


def test_thousands_of_distinct_rows_may_tie():
    angles = np.linspace(0, 2 * np.pi, 4000, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    assert shares(circle, "abbb" * 1000, [0, 0], 2, scale="none") == pytest.approx([0.25, 0.75])


def test_a_large_offset_costs_no_digits():
    model = KNNClassifier(1, scale="none").fit([[1700000000], [1700000009]], ["a", "b"])
    assert model.predict([[1700000008]]) == "b"
    assert model.kneighbors([[1700000008]])[0] == 1


def test_exact_matches_take_the_whole_weighted_vote():
    assert shares([4, 4, 4, 5], "abba", 4, 4, weights="distance") == pytest.approx([1 / 3, 2 / 3])


def test_a_high_power_does_not_underflow():
    assert shares([0.1, 0.01], "ab", 0, 1, metric="minkowski", p=400, scale="none") == [0, 1]


@pytest.mark.parametrize("n_columns", [3, 40])
def test_a_row_gets_the_same_bits_alone_and_in_a_batch(n_columns):
    rng = np.random.default_rng(0)
    X, queries = (rng.normal(size=(n, n_columns)).round(1) for n in (3000, 10_000))
    model = KNNClassifier(9, weights="distance").fit(X, rng.integers(0, 3, 3000))
    alone = np.vstack([model.predict_proba(query[None]) for query in queries[:200]])
    assert alone.tobytes() == model.predict_proba(queries)[:200].tobytes()


def test_a_column_that_is_constant_in_training_is_ignored():
    model = KNNClassifier(1).fit([[0, 7], [10, 7]], ["a", "b"])
    assert model.kneighbors([[1, 1007]], 2)[0].tolist() == [pytest.approx([0.1, 0.9])]


def test_categories_differ_by_one_whatever_their_codes():
    model = KNNClassifier(3).fit(pd.DataFrame({"town": ["a", "m", "z"]}), [0, 1, 2])
    distances, _ = model.kneighbors(pd.DataFrame({"town": ["a", "new"]}))
    assert distances.tolist() == [[0, 1, 1], [1, 1, 1]]


def test_hamming_is_the_share_of_columns_that_differ():
    model = KNNClassifier(2, metric="hamming").fit([[1, 2, 3, 4], [5, 6, 7, 8]], [0, 1])
    assert model.kneighbors([[1, 2, 3, 8]])[0].tolist() == [[0.25, 0.75]]


def test_sorting_rows_by_label_changes_no_prediction():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (60, 2)), rng.integers(0, 2, 60)
    up, down = (KNNClassifier().fit(X[o], y[o]).predict(X) for o in (np.argsort(y), np.argsort(-y)))
    assert up.tolist() == down.tolist()


def test_sorting_titanic_by_label_changes_no_prediction(public_data):
    frame = read_table(public_data / "titanic_train.csv")
    X = frame[["Pclass", "Sex", "Embarked"]]
    orders = [frame.sort_values("Survived", ascending=up).index for up in (True, False)]
    up, down = (KNNClassifier().fit(X.loc[o], frame.Survived[o]).predict(X) for o in orders)
    assert up.tolist() == down.tolist()
    assert (up == frame.Survived).mean() > 0.76


@pytest.mark.parametrize(
    ("ties", "right"),
    [
        ("first", [1761, 1750, 1758, 1754, 1759, 1757, 1755, 1755, 1756, 1753, 1759]),
        ("shared", [1761, 1761, 1759, 1765, 1758, 1764, 1757, 1760, 1758, 1759, 1760]),
    ],
)
def test_optdigits_gives_the_known_table(public_data, ties, right):
    frame = pd.concat(read_table(public_data / f"optdigits.{part}") for part in ("tra", "tes"))
    y, pair = frame.pop("Class"), (np.arange(3823), np.arange(3823, len(frame)))
    sweep = sweep_k(frame, y, k=range(1, 12), splits=[pair], scale="none", ties=ties)
    assert (sweep.scores.accuracy * 1797).round().tolist() == right


def test_a_published_iris_run_is_an_ordinary_draw(iris):
    splits = ShuffleSplit(500, train_size=45, test_size=105, random_state=0)
    scores = sweep_k(*iris, k=[3, 5, 10], splits=splits, scale="none", ties="first").scores
    for k, right in {3: 100, 5: 99, 10: 96}.items():
        low, high = (105 * scores[scores.k == k].accuracy).quantile([0.05, 0.95])
        assert low <= right <= high


def test_iris_scores_well_with_any_seed_but_its_best_k_is_luck(iris):
    sweeps = [sweep_k(*iris, seed=seed) for seed in range(40)]
    assert all(0.94 < each.scores.groupby("k").accuracy.mean().max() < 0.99 for each in sweeps)
    assert len({each.best_k for each in sweeps}) >= 8


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "minkowski", "chebyshev"])
@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("minmax", MinMaxScaler), ("standard", StandardScaler), ("robust", RobustScaler)],
)
def test_without_ties_the_shares_are_scikit_learns(metric, weights, scale, scaler):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(500, 6)) * 10.0 ** np.arange(6), rng.integers(0, 3, 500)
    settings = {"n_neighbors": 7, "metric": metric, "p": 3, "weights": weights}
    theirs = make_pipeline(scaler(), KNeighborsClassifier(**settings)).fit(X[:400], y[:400])
    ours = KNNClassifier(scale=scale, **settings).fit(X[:400], y[:400])
    np.testing.assert_allclose(ours.predict_proba(X[400:]), theirs.predict_proba(X[400:]))


def test_without_ties_imputation_is_scikit_learns():
    rng = np.random.default_rng(2)
    X = np.where(rng.random((700, 6)) < 0.25, GAP, rng.normal(size=(700, 6)))
    ours, theirs = KNNImputer(scale="none").fit(X[:500]), TheirImputer().fit(X[:500])
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-12)


def test_donors_are_chosen_after_scaling():
    donors = [[25, 50000, 1], [70, 50100, 9], [45, 90000, 5]]
    assert KNNImputer(1).fit(donors).transform([[26, 50090, GAP]])[0, 2] == 1


def test_tied_donors_share():
    assert KNNImputer(1).fit([[3, 10], [7, 90]]).transform([[5, GAP]])[0, 1] == 50


def test_a_category_gets_its_donors_vote():
    frame = pd.DataFrame({"x": [1, 2, 3, 0, 99], "color": ["red", "blue", "blue", None, "green"]})
    assert KNNImputer(3).fit_transform(frame)[3, 1] == "blue"


def test_a_row_with_nothing_to_go_on_gets_the_mean_and_the_commonest():
    frame = pd.DataFrame({"x": [1, 2, 9, GAP], "color": ["red", "red", "blue", None]})
    assert KNNImputer(1).fit_transform(frame)[3].tolist() == [4, "red"]


def test_an_empty_column_is_named_and_shifts_no_other():
    frame = pd.DataFrame({"a": [1, 2, 9], "void": GAP, "b": [5, GAP, 7]})
    with pytest.warns(UserWarning, match="void"):
        filled = KNNImputer(1).fit_transform(frame)
    np.testing.assert_array_equal(filled, [[1, GAP, 5], [2, GAP, 5], [9, GAP, 7]])
