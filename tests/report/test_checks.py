import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

from nearkin import read_table, sweep_k


@pytest.fixture
def healthy():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    return pd.DataFrame(rng.normal(size=(300, 3)) + 1.5 * y[:, None], columns=list("abc")), y


def about(word, X, y, **settings):
    return [check for check in sweep_k(X, y, **settings).checks if word in check]


def test_healthy_tables_raise_no_check(iris):
    assert sweep_k(*iris).checks == []
    for load in (load_wine, load_breast_cancer):
        assert sweep_k(*load(return_X_y=True), k=range(1, 61)).checks == []


def test_a_best_k_at_either_edge(healthy):
    assert about("k = 3 is the largest k tried", *healthy, k=[1, 3])
    assert about("k = 50 is the smallest k tried", *healthy, k=[50, 210])


def test_no_better_than_guessing(healthy):
    X, y = healthy
    assert about("not clearly better", X, np.random.default_rng(0).permutation(y))
    assert not about("not clearly better", X, y)


def test_imbalanced_and_rare_classes(healthy):
    X, _ = healthy
    y = ["big"] * 270 + ["small"] * 27 + ["rare"] * 3
    assert about("big has 270 rows and rare has 3", X, y)
    assert about("rare (3 rows)", X, y)
    assert not about("imbalanced", X, y, score="balanced_accuracy")


@pytest.mark.parametrize(
    "leak", [lambda y: y * 9 + np.arange(300) / 300, lambda y: np.array(["p", "q"])[y]]
)
def test_a_column_that_gives_the_label_away(healthy, leak):
    X, y = healthy
    assert about("gives the label away: paid.", X.assign(paid=leak(y)), y)


def test_rows_sorted_by_label_do_not_make_a_column_look_like_a_giveaway(healthy):
    X, y = healthy
    order = np.argsort(y)
    assert not about("away", X.iloc[order].assign(flag=np.arange(300) % 2), y[order])


def test_an_outlier_that_squeezes_a_column(healthy):
    X, y = healthy
    X.loc[5, "b"] = 7250
    assert about("b (7250, against", X, y)
    assert not about("outlier", X, y, scale="robust")


def test_hamming_on_measurements(healthy):
    X, y = healthy
    assert about("hamming", X, y, distance="hamming")
    assert not about("hamming", X > 0.7, y, distance="hamming")


def test_a_column_that_is_zero_for_nearly_all_of_one_class_and_stands_alone():
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.75
    X = pd.DataFrame(rng.normal(size=(1000, 3)) + 0.5 * y[:, None], columns=list("abc"))
    spent = rng.lognormal(size=1000) * y * (rng.random(1000) < 0.975)
    assert about("gives the label away: spent.", X.assign(spent=spent), y)
    assert not about("away", X, y)


def test_a_column_that_restates_a_number(healthy):
    X, _ = healthy
    wage = np.exp(X.sum(axis=1) / 3)
    assert about("gives the label away: logwage.", X.assign(logwage=np.log(wage)), wage)
    assert not about("away", X, wage)


def test_no_check_advises_a_larger_k_to_a_model_that_knows_nothing():
    rng = np.random.default_rng(0)
    sweep = sweep_k(rng.normal(size=(600, 3)), rng.random(600) < 0.2, k=[1, 3, 9])
    assert sweep.best_k == 9
    assert not [check for check in sweep.checks if "largest k" in check]


def test_red_wines_copies_stay_together_and_turn_the_winner_from_one(public_data):
    X = read_table(public_data / "winequality-red.csv")
    y = X.pop("quality")
    assert sweep_k(X, y, k=range(1, 61), groups=False).best_k == 1
    assert sweep_k(X, y, k=range(1, 61)).best_k > 10
