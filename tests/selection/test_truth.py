"""Each stated figure, against what the saved model then does on fresh rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_score

from nearkin import KNNRegressorCV, load_model, sweep_k
from tests.selection.related_rows import KINDS
from tests.sweeps import sweep_file


def stated(sweep, key):
    """Where no second figure is given, the estimate speaks for those rows too."""
    found = [each for each in sweep.contrasts if each["column"] == key[0]]
    return found[0][key[1]] if found else sweep.estimate


def score_and_coverage(model, fresh):
    truth = fresh.y.to_numpy()
    if hasattr(model, "classes_"):
        held = model.predict_set(fresh) & (truth[:, None] == model.classes_)
        return np.mean(model.predict(fresh) == truth), held.any(axis=1).mean()
    low, high = model.predict_interval(fresh).T
    return np.mean((model.predict(fresh) - truth) ** 2) ** 0.5, fresh.y.between(low, high).mean()


@pytest.mark.parametrize("task", ["classes", "numbers"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_estimate_is_honest_for_its_rows(kind, task, seeds, tmp_path):
    def labeled(frame):
        return frame.assign(y=np.where(frame.y > 0, "up", "down")) if task == "classes" else frame

    trials = []
    for seed in seeds:
        table, fresh = kind(np.random.default_rng(seed))
        sweep, path = sweep_file(labeled(table), tmp_path)
        for key, rows in fresh.items():
            measured = score_and_coverage(load_model(path), labeled(rows))
            trials.append((str(key), stated(sweep, key), *measured))
    trials = pd.DataFrame(trials, columns=["rows", "stated", "truth", "held"])
    for rows, own in trials.groupby("rows"):
        bias, noise = (own.stated - own.truth).agg(["mean", "sem"])
        print(kind.__name__, task, rows, *own[["stated", "truth", "held"]].mean().round(3))
        # A few tables measure the means only to within their standard errors.
        assert abs(bias) < (0.02 if task == "classes" else 0.1 * own.truth.mean()) + noise
        assert own.held.mean() > 0.85 - own.held.sem()


def lopsided(rng, n_rows, rare_share):
    y = rng.choice(["rare", "some", "usual"], n_rows, p=[rare_share, 0.3, 0.7 - rare_share])
    X = rng.normal(size=(n_rows, 3)) + 1.3 * (y[:, None] == ["rare", "some", ""])
    return pd.DataFrame(X.round(3), columns=list("abc")).assign(y=y)


@pytest.mark.parametrize("variant", ["plain", "learned", "adjusted"])
@pytest.mark.parametrize("class_weight", [None, "balanced", {"rare": 8}, {"rare": 200, "some": 2}])
def test_the_saved_model_decides_as_the_validated_one_did(variant, class_weight, seeds, tmp_path):
    """Calibration is the only step that validation lacks, so it must change no decision."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        rare_share, weights = rng.choice([0.006, 0.03]), rng.choice(["uniform", "triangular"])
        table, fresh = lopsided(rng, 900, rare_share), lopsided(rng, 600, rare_share)
        settings = {"class_weight": class_weight, "weights": [str(weights)], "variants": [variant]}
        sweep, path = sweep_file(table, tmp_path, score="balanced_accuracy", **settings)

        # The same rows as one split, in which the sweep itself predicts the fresh ones.
        both = pd.concat([table, fresh], ignore_index=True)
        split = [(np.arange(900), np.arange(900, 1500))]
        alike = {"variant": variant, "class_weight": class_weight, "weights": str(weights)}
        validated = sweep_k(both.drop(columns="y"), both.y, [sweep.best_k], split, **alike)
        counts = confusion_matrix(
            fresh.y, load_model(path).predict(fresh), labels=np.unique(both.y)
        )
        assert counts.tolist() == validated.confusion_matrix().to_numpy().tolist()


@pytest.mark.parametrize("cost", [5, 200])
def test_the_stated_cost_is_the_true_one(cost, seeds, tmp_path):
    def table(rng, n_rows):
        y = rng.random(n_rows) < 0.5
        return pd.DataFrame({"a": rng.normal(size=n_rows) + 2 * y, "y": np.where(y, "bad", "good")})

    trials = []
    for seed in range(4 * len(seeds)):
        rng = np.random.default_rng(seed)
        sweep, path = sweep_file(table(rng, 2000), tmp_path, class_weight={"bad": cost})
        fresh = table(rng, 50_000)
        costs = (load_model(path).predict(fresh) != fresh.y) * np.where(fresh.y == "bad", cost, 1)
        trials.append((sweep.summary["cost"], costs.mean()))
    stated_cost, true_cost = np.mean(trials, axis=0)
    assert stated_cost == pytest.approx(true_cost, rel=0.1)


def test_sets_hold_a_rare_class_as_often_as_the_others(seeds, tmp_path):
    held = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        model = load_model(sweep_file(lopsided(rng, 2000, 0.03), tmp_path)[1])
        fresh = lopsided(rng, 20_000, 0.03)
        sets = pd.DataFrame(model.predict_set(fresh), columns=model.classes_)
        held.append([sets[name][fresh.y == name].mean() for name in model.classes_])
    assert np.mean(held, axis=0).min() > 0.85


def test_a_few_large_labels_that_a_column_explains_are_learned(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 4)), columns=list("abcd"))
    X["luxury"] = rng.random(2000) < 0.03
    y = np.where(X.luxury, 1000 + 300 * X.b, 100 + 10 * X.a) + rng.normal(size=2000)
    forest = cross_val_score(
        RandomForestRegressor(30, random_state=0), X, y, scoring="neg_mean_squared_error"
    )
    assert sweep_k(X, y, variant=None).estimate < 1.3 * np.sqrt(-forest.mean())


def test_a_line_is_followed_to_the_end_of_a_long_tail():
    rng = np.random.default_rng(0)
    x = rng.lognormal(1, 1.2, (2000, 1))
    model = KNNRegressorCV().fit(x, 10 * x[:, 0] + rng.normal(size=2000))
    assert model.predict([[0.8 * x.max()]]) == pytest.approx(8 * x.max(), rel=0.01)
