"""Odd sizes and values give a right answer or a clear error."""

import numpy as np
import pytest

from nearkin import InputError, KNNClassifier, KNNImputer, sweep_k
from tests import reference

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1.7e308])
def test_a_number_too_large_to_square_is_refused_by_place(value):
    X = np.arange(20.0).reshape(10, 2)
    model = KNNClassifier(1).fit(X, [0, 1] * 5)
    X[3, 1] = value
    for use in (model.predict, KNNImputer().fit, lambda X: sweep_k(X, [0, 1] * 5)):
        with pytest.raises(InputError, match="position 3 of column x1"):
            use(X)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "minkowski", "chebyshev"])
@pytest.mark.parametrize("unit", [1e-308, 1e-320, 1e149])
def test_tiny_and_huge_units_are_measured_right(unit, metric):
    X = np.array([[0, 0], [5, 5], [9, 9]]) * unit
    model = KNNClassifier(2, metric, p=3, weights="distance", scale="none").fit(X, list("abc"))
    assert model.predict(np.array([[1, 1], [4, 4], [8, 8]]) * unit).tolist() == list("abc")


def test_a_range_too_narrow_to_scale_is_refused_by_name():
    with pytest.raises(InputError, match="Column x1 varies by less than"):
        KNNClassifier(1).fit([[1, 1e-308], [2, 3e-308]], [0, 1])


def test_the_widest_query_on_the_narrowest_range_stays_finite():
    model = KNNClassifier(1, weights="distance").fit([[0.0] * 3, [2e-150] * 3], [0, 1])
    assert model.predict_proba([[1e150] * 3]).tolist() == [pytest.approx([0.5, 0.5])]


def test_two_rows_can_be_left_out_in_turn_but_not_stratified():
    assert sweep_k([[0], [1]], ["a", "b"], splits="leave_one_out").scores.accuracy.tolist() == [0]
    with pytest.raises(InputError, match="Only 0 rows can be held out"):
        sweep_k([[0], [1]], ["a", "b"])


@pytest.mark.parametrize("scale", ["minmax", "standard", "robust", "none"])
def test_identical_rows_give_the_commonest_class(scale):
    sweep = sweep_k(np.ones((1000, 3)), [0] * 700 + [1] * 300, scale=scale)
    assert set(sweep.scores.accuracy) == {0.7}
    assert sweep.best_k == 1
    assert sweep.estimate == pytest.approx(0.7, abs=0.01)


def test_a_thousand_classes():
    y = np.repeat(np.arange(1000), 4)
    sweep = sweep_k((y + np.tile([0, 0.01, 0.02, 0.03], 1000))[:, None], y, score="f1_macro")
    assert (sweep.best_k, sweep.summary["accuracy"], sweep.estimate) == (1, 1, 1)


def test_ten_thousand_columns():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 10_000)), rng.integers(0, 3, 150)
    expected, _ = reference.predict(X[:130], y[:130], X[130:], [5])
    assert (
        KNNClassifier().fit(X[:130], y[:130]).predict(X[130:]).tolist() == expected[:, 0].tolist()
    )


def test_k_may_equal_the_training_rows_but_not_exceed_them(iris):
    assert sweep_k(*iris, k=[105], weights="distance").summary["accuracy"] > 0.85
    with pytest.raises(InputError, match="is 106, but each split trains on 105 rows"):
        sweep_k(*iris, k=[106])


def test_a_sweep_past_the_limits_is_refused_with_what_would_fit():
    X, y = np.zeros((1_000_000, 1)), np.arange(1_000_000) % 2
    with pytest.raises(InputError, match="can have 200 splits at most"):
        sweep_k(X, y, splits=500)
    with pytest.raises(InputError, match=r"9,999 candidates .* 666 would fit"):
        sweep_k(X, y, k=range(1, 10_000), splits=10)
    with pytest.raises(InputError, match="from 1 to 10,000"):
        sweep_k(X, y, k=range(1, 10**12))
    with pytest.raises(InputError, match="6,000 classes, and the limit is 5,000"):
        sweep_k(X[:12_000], np.arange(12_000) % 6000, task="classes")
