"""A project on numbers and one on two classes, from the stages to an explained prediction."""

import csv
import json
import re

import numpy as np
import pandas as pd
import pytest

from nearkin import KNNRegressorCV, load_model
from nearkin.explanation.answer import joined
from tests.projects import ROOT, nearkin, run_stages

ALL_VARIANTS = {"variants": ["plain", "learned", "adjusted"]}


def houses(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": np.arange(n_rows) + 7001,
            "area": rng.uniform(500, 3000, n_rows).round(),
            "age": rng.uniform(0, 90, n_rows).round(1),
            "garage": rng.choice(["none at all", "attached", "</script>"], n_rows),
        }
    )
    worth = 70 * frame.area - 400 * frame.age + 9000 * (frame.garage == "attached")
    return frame.assign(price=(60_000 + worth + rng.normal(0, 6000, n_rows)).round())


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prices")
    houses(400, 0).to_csv(folder / "t.csv", index=False)
    houses(200, 1).to_csv(folder / "new.csv", index=False)
    load, test = {"path": "t.csv", "target": "price"}, {"files": ["new.csv"]}
    return run_stages(folder, {"load": load, "sweep": ALL_VARIANTS, "test": test}, "test")


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    frame = houses(600, 0)
    luck = np.random.default_rng(1).normal(0, 30_000, 600)
    frame["sold"] = np.where(frame.pop("price") + luck < 120_000, "Yes", "</script>")
    frame.to_csv(folder / "t.csv", index=False)
    sweep = {"variants": ["adjusted"], "class_weight": {"Yes": 5}}
    load = {"path": "t.csv", "target": "sold"}
    return run_stages(
        folder, {"load": load, "sweep": sweep, "select_k": {"score": "roc_auc"}}, "report"
    )


def test_the_three_interfaces_agree_on_numbers(prices):
    summary = json.loads((prices / "metrics/summary.json").read_text())
    result = nearkin("sweep", "t.csv", "--target", "price", "--json", cwd=prices)
    assert json.loads(result.stdout).items() >= summary.items()
    assert "Predicting price as a number" in result.stderr
    X, new = houses(400, 0).drop(columns="id"), houses(200, 1)
    model = KNNRegressorCV().fit(X.drop(columns="price"), X.price)
    assert model.sweep_.summary == summary
    saved = load_model(prices / "models/model.nearkin")
    assert saved.predict_interval(new).tolist() == model.predict_interval(new).tolist()
    rmse = np.sqrt(np.mean((model.predict(new) - new.price) ** 2))
    low, high = model.predict_interval(new).T
    scores = {"rmse": rmse, "held": new.price.between(low, high).mean()}
    assert json.loads((prices / "metrics/test.json").read_text()) == pytest.approx(scores)
    assert rmse < 7000


def test_the_explanation_adds_up_and_stays_short(prices):
    text = nearkin("predict", 2950, 3, "attached", "--explain", cwd=prices).stdout
    assert re.match(r"[\d,]+ \(90% range [\d,]+ to [\d,]+\)\n", text)
    sums = re.search(r"The typical prediction.*?This row's prediction +\S+", text, re.S)[0]
    *parts, total = (float(line.split()[-1].replace(",", "")) for line in sums.splitlines())
    assert sum(parts) == total
    assert re.search(r"area is 2950 \(usually \d+\): +\+[\d,]+", sums)
    assert len(text.splitlines()) < 35

    answer = json.loads(
        nearkin("predict", 2950, 3, "attached", "--explain", "--json", cwd=prices).stdout
    )
    assert answer["unadjusted"] + sum(answer["adjustments"].values()) == pytest.approx(
        answer["prediction"]
    )
    assert len(answer["neighbors"]) == min(answer["n_neighbors"], 30)
    assert sum(n["weight"] for n in answer["neighbors"]) + answer[
        "unlisted_weight"
    ] == pytest.approx(1)


def test_a_file_gets_ranges_nearest_ids_and_a_warning_on_units(prices, tmp_path):
    new = houses(200, 1)
    new.loc[:49, "area"] *= 144
    new.to_csv(tmp_path / "new.csv", index=False)
    out = tmp_path / "out.csv"
    result = nearkin(
        "predict", "--file", tmp_path / "new.csv", "--out", out, "--explain", cwd=prices
    )
    assert re.search(r"50 of 200 rows.* 50 in area", result.stderr)
    written = pd.read_csv(out)
    assert written.far.tolist() == [True] * 50 + [False] * 150
    assert 0.8 < written.price.between(written.low, written.high)[50:].mean() < 0.98
    model = load_model(prices / "models/model.nearkin")
    assert written.nearest[60] == "|".join(map(str, model.kneighbors(new[60:61], 5)[1][0] + 7001))


def test_every_row_has_a_validation_prediction_under_its_id(prices, sales):
    rows = pd.read_csv(prices / "data/derived/validation.csv")
    assert (
        rows[["id", "actual"]].to_numpy().tolist()
        == houses(400, 0)[["id", "price"]].to_numpy().tolist()
    )
    assert rows.times_validated.min() == 1
    assert 4000 < rows.error.std() < 7000
    rows = pd.read_csv(sales / "data/derived/validation.csv")
    assert rows.doubt.tolist() == pytest.approx(abs((rows.actual == "Yes") - rows.p_Yes))


def test_features_are_listed_under_their_names(prices):
    shares = pd.read_csv(prices / "metrics/features.csv", index_col="feature").share
    assert (shares.index[0], shares.sum()) == ("area", pytest.approx(1, abs=1e-5))


def test_costs_move_the_decision_and_leave_the_probabilities(sales, tmp_path):
    nearkin(
        "predict", "--file", "t.csv", "--out", tmp_path / "out.csv", "--coverage", 0.95, cwd=sales
    )
    written = pd.read_csv(tmp_path / "out.csv")
    assert ((written.prediction == "Yes") == (written.p_Yes > 1 / 6)).all()
    assert written.p_Yes.mean() == pytest.approx((written.sold == "Yes").mean(), abs=0.02)
    assert set(written["set"]) == {"Yes", "</script>", "</script>|Yes"}
    page = (sales / "plots/report.html").read_text()
    assert "once its chance passes 16.7%" in page
    assert re.search(r"the top 10% of rows hold \d+% of the rows that are Yes", page)


def test_no_plotted_table_can_end_dvcs_script(sales):
    for name in ("plots/confusion.csv", "plots/predictions.csv", "metrics/classes.csv"):
        assert "</script" not in (sales / name).read_text()
    assert pd.read_csv(sales / "plots/predictions.csv").chart.nunique() == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((2000, 9, "attached", "--coverage", 0.999), "Lower it to 0.99"),
        ((2000, 9, "attached", "--coverage", 90), "between 0 and 1"),
        (("--model", ROOT / "tests/fixtures/iris-v1.nearkin", "--coverage", 0.9), "has format 1"),
    ],
)
def test_a_range_that_cannot_be_given_is_one_error(prices, options, cause):
    result = nearkin("predict", *options, cwd=prices)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr


def test_a_column_in_too_large_a_unit_is_named_though_each_value_is_in_range(prices, tmp_path):
    new = houses(200, 1)
    for frame, is_named in ((new, False), (new.assign(age=new.age / 100), True)):
        frame.to_csv(tmp_path / "new.csv", index=False)
        told = nearkin("predict", "--file", tmp_path / "new.csv", cwd=prices).stderr
        assert ("The values in age are under a fifth" in told) == is_named


def test_a_row_that_lacks_what_matters_is_far(prices):
    result = nearkin("predict", "?", 30, "attached", "--json", cwd=prices)
    assert json.loads(result.stdout)["far"]
    assert "The row is far from the training data" in result.stderr


def test_names_in_one_cell_can_be_told_apart():
    names = ["a|b", "a", 'b"']
    assert next(csv.reader([joined(names)], delimiter="|")) == names
