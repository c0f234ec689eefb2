"""A lender's project: reasons in the terminal and on the page, and the tables for decisions."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nearkin import InputError, KNNClassifier, load_model
from tests.browser import measured, n_printed_pages
from tests.projects import nearkin, run_stages

FEATURES = ["income", "debt", "married", "bankrupt"]
NAME = "<script>alert(1)</script> & 猫"


def applicants(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": seed * 10_000 + np.arange(n_rows),
            "name": [f"{NAME} {n}" for n in range(n_rows)],
            "region": rng.choice(["north", "south"], n_rows),
            "age": rng.integers(20, 70, n_rows),
            "income": rng.lognormal(10.8, 0.4, n_rows).round(-2),
            "debt": rng.uniform(0, 1, n_rows).round(2),
            "married": rng.integers(0, 2, n_rows),
            "bankrupt": (rng.random(n_rows) < 0.08) * 1,
        }
    )
    risk = 4 * (10.2 - np.log(frame.income)) + frame.debt - frame.married + 5 * frame.bankrupt
    return frame.assign(loan=np.where(risk + rng.logistic(size=n_rows) > 0, "denied", "approved"))


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loans")
    applicants(1500, 1).to_csv(folder / "t.csv", index=False)
    applicants(60, 2).to_csv(folder / "new.csv", index=False)
    params = {
        "load": {
            "path": "t.csv",
            "target": "loan",
            "drop": ["name", "region", "age"],
            "show": ["name"],
        },
        "split": {"method": "kfold", "n_splits": 5},
        "sweep": {"variants": ["adjusted"], "class_weight": {"denied": 4}},
        "select_k": {"score": "roc_auc"},
        "evaluate": {"by": ["region", "age"], "compare": ["linear", "forest", "boosting"]},
    }
    return run_stages(folder, params, "report")


def test_the_printed_reasons_and_weights_add_up(loans):
    text = nearkin("predict", "--file", "new.csv", "--explain", cwd=loans).stdout
    sums = re.findall(r"^The typical chance.*?^This row's.*?$", text, re.S | re.M)
    assert len(sums) == 60
    for lines in sums:
        *parts, total = (float(line.split()[-1][:-1]) for line in lines.splitlines())
        assert sum(parts) == pytest.approx(total, abs=1e-9)
    for lines in re.findall(r"^this row.*?\n(.*?)^all ", text, re.S | re.M):
        assert sum(map(float, re.findall(r" (\d+\.\d)%", lines))) == pytest.approx(100)
    assert text.count(NAME) == 60 * 9
    assert not re.search(r"(below|above) theirs|turning", text)
    assert re.search(
        r"^denied .*\n\napproved is likelier.*once\sits\schance\spasses\s20.0%", text, re.S | re.M
    )


def test_json_and_python_give_the_same_reasons_and_a_change_that_works(loans):
    lines = nearkin("predict", "--file", "new.csv", "--explain", "--json", cwd=loans).stdout
    new, model = applicants(60, 2), load_model(loans / "models/model.nearkin")
    found = list(map(json.loads, lines.splitlines()))
    reasons = pd.DataFrame([{"typical": each["typical"], **each["reasons"]} for each in found])
    pd.testing.assert_frame_equal(reasons[["typical", *FEATURES]], model.reasons(new))
    assert {next(iter(found[at]["reasons"])) for at in np.flatnonzero(new.bankrupt)} == {"bankrupt"}
    assert found[0]["neighbors"][0]["shown"]["name"].startswith(NAME)
    for at, each in enumerate(found):
        if change := each["change"]:
            changed = new[at : at + 1].assign(**{change["column"]: float(change["value"])})
            assert model.predict(changed)[0] == change["prediction"] != each["prediction"]
    assert sum(bool(each["change"]) for each in found) > 50


def test_the_page_has_an_index_and_a_printed_sheet_for_each_row(loans, tmp_path):
    applicants(6, 2).to_csv(tmp_path / "few.csv", index=False)
    page, out = tmp_path / "sheets.html", tmp_path / "out.csv"
    nearkin("predict", "--file", tmp_path / "few.csv", "--report", page, "--out", out, cwd=loans)
    for width in (1280, 360):
        found = measured(page, tmp_path, width)
        assert (found["spill"], found["scripts"]) == (0, 0)
    answers = re.findall(r"loan for id (\d+): (.*)\s+(\w+) \(", found["text"])
    assert answers == [(str(r.id), r.name, r.prediction) for r in pd.read_csv(out).itertuples()]
    assert n_printed_pages(page, tmp_path) == 7
    assert all(link.startswith("#") for link in re.findall(r'(?:src|href)="(.)', page.read_text()))


@pytest.mark.parametrize(
    ("file", "page", "cause"),
    [("t.csv", "p.html", "up to 1,000 rows"), ("new.csv", "new.csv", "should end in .html")],
)
def test_a_page_that_cannot_be_written_is_refused(loans, file, page, cause):
    result = nearkin("predict", "--file", file, "--report", page, cwd=loans)
    assert (result.returncode, cause in result.stderr) == (2, True)
    assert not (loans / "p.html").exists()


def test_predict_table_has_the_commands_columns(loans):
    nearkin("predict", "--file", "new.csv", "--coverage", 0.8, "--out", "out.csv", cwd=loans)
    new = applicants(60, 2)
    table = load_model(loans / "models/model.nearkin").predict_table(new, coverage=0.8)
    written = pd.read_csv(loans / "out.csv").drop(columns=list(new))
    pd.testing.assert_frame_equal(table, written, check_dtype=False)


def test_a_poorer_batch_is_called_shifted(loans, tmp_path):
    new = applicants(60, 2)
    new.assign(income=0.6 * new.income).to_csv(tmp_path / "poor.csv", index=False)
    assert "shifted" not in nearkin("predict", "--file", "new.csv", cwd=loans).stderr
    told = nearkin("predict", "--file", tmp_path / "poor.csv", cwd=loans).stderr
    assert re.search(r"shifted .* in income \(median", told)


def test_cutoffs_and_scores_by_a_column_are_those_of_the_validation_rows(loans):
    rows = pd.read_csv(loans / "data/derived/validation.csv").merge(applicants(1500, 1))
    is_denied, cutoffs = rows.actual == "denied", pd.read_csv(loans / "metrics/cutoffs.csv")
    assert cutoffs.query("in_use").cutoff.tolist() == [0.2]
    for each in cutoffs.query("n_flagged > 0").itertuples():
        flagged = rows.p_denied > each.cutoff
        cost = np.mean((flagged != is_denied) * np.where(is_denied, 4, 1))
        expected = precision_score(is_denied, flagged), recall_score(is_denied, flagged), cost
        assert (each.precision, each.recall, each.cost) == pytest.approx(expected)
        assert each.n_flagged == flagged.sum()

    by = pd.read_csv(loans / "metrics/by.csv")
    [north], own = by.query("value == 'north'").itertuples(), rows.query("region == 'north'")
    assert north.n_rows == len(own)
    assert north.roc_auc == pytest.approx(roc_auc_score(own.actual == "denied", own.p_denied))
    missed = (own.prediction == "approved")[own.actual == "denied"].mean()
    assert north.false_negative_rate == pytest.approx(missed)
    assert 0.85 < north.held <= 1
    assert by.query("column == 'age'").n_rows.between(250, 350).tolist() == [True] * 5


def test_other_models_are_scored_on_the_same_splits(loans):
    frame, splits = applicants(1500, 1), np.load(loans / "data/derived/splits.npz")
    X, y, scores = frame[FEATURES], frame.loan == "denied", []
    for train, validate in zip(splits["train"].T, splits["validate"].T, strict=True):
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[train], y[train])
        scores.append(roc_auc_score(y[validate], model.predict_proba(X[validate])[:, 1]))
    means = pd.read_csv(loans / "metrics/compare.csv", index_col="model").roc_auc
    assert means["linear"] == pytest.approx(np.mean(scores), abs=0.002)
    assert means[["adjusted", "forest", "boosting"]].between(0.75, 0.95).all()
    page = (loans / "plots/report.html").read_text("utf-8")
    for heading in ("scikit-learn's forest", "The scores by region", "Choosing a cut-off"):
        assert heading in page


def test_sparse_rows_are_made_dense_up_to_a_limit():
    X = np.random.default_rng(0).poisson(0.3, (80, 9)) * 1.0
    dense, sparse = (KNNClassifier().fit(rows, X[:, 0] > 0) for rows in (X, csr_array(X)))
    assert sparse.predict_proba(csr_array(X)).tolist() == dense.predict_proba(X).tolist()
    with pytest.raises(InputError, match="limit for that is 100,000,000"):
        KNNClassifier().fit(csr_array((200_000, 100_000)), np.arange(200_000) % 2)


def test_a_users_weight_and_distance_are_told_from_the_models(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 9, (60, 2)).round(2), columns=["Weight", "distance"])
    frame.assign(fare=frame.Weight * frame.distance).to_csv(tmp_path / "t.csv", index=False)
    params = {"load": {"path": "t.csv", "target": "fare"}, "sweep": {"variants": ["plain"]}}
    folder = run_stages(tmp_path, params, "evaluate")
    text = nearkin("predict", "3", "4", "--explain", cwd=folder).stdout
    assert re.search(r"fare +weight \(kNN\) +distance \(kNN\) +Weight +distance$", text, re.M)
