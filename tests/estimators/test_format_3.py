"""A model with a date, a text, a unit and a log target, saved and used again."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from nearkin import KNNRegressor, load_model
from nearkin.base.archive import read_archive
from nearkin.model.file import save_model
from tests.projects import nearkin, run_stages

MODEL = "models/model.nearkin"
TYPED = ["14/03/2023", "Fiat blue estate turbo", "95.5 kW"]


def cars(seed, n_rows):
    """Return cars as a dealer writes them, and what each is worth."""
    rng = np.random.default_rng(seed)
    days, power = rng.integers(0, 1000, n_rows), rng.uniform(40, 200, n_rows).round(1)
    options = [
        ["Audi", "Fiat", "Skoda", "Volvo", "Kia"],
        ["red", "blue", "green", "black", "white", "grey", "gold", "brown"],
        ["estate", "saloon", "coupé", "van", "pickup", "roadster"],
        ["turbo", "standard"],
    ]
    titles = pd.Series([" ".join(map(rng.choice, options)) for _ in days])
    sold = (pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    X = pd.DataFrame({"sold": sold, "title": titles, "power": [f"{kw} kW" for kw in power]})
    return X, 2000 * np.exp(power / 250 + days / 1500 + titles.str.contains("turbo"))


@pytest.fixture(scope="module")
def training():
    X, worth = cars(0, 300)
    return X, (worth * np.random.default_rng(0).lognormal(0, 0.03, len(X))).round()


@pytest.fixture(scope="module")
def project(tmp_path_factory, training):
    folder, (X, y) = tmp_path_factory.mktemp("cars"), training
    X.assign(price=y).to_csv(folder / "cars.csv", index=False)
    params = {
        "load": {"path": "cars.csv", "target": "price"},
        "split": {"n_splits": 3},
        "sweep": {"variants": ["adjusted"], "log_target": True},
    }
    return run_stages(folder, params)


def test_saving_and_loading_changes_no_prediction(tmp_path, training):
    fitted = KNNRegressor(20, variant="adjusted", log_target=True).fit(*training)
    save_model(fitted._model, tmp_path / "cars.nearkin")
    loaded, (X, _) = load_model(tmp_path / "cars.nearkin"), cars(1, 100)
    X.loc[0, "sold"], X.loc[1, "title"], X.loc[2, "power"] = None, None, None
    X.loc[3] = ["01/01/2026", "words that no car had", "80"]
    np.testing.assert_array_equal(loaded.predict(X), fitted.predict(X))
    pd.testing.assert_frame_equal(loaded.adjustments(X), fitted.adjustments(X))


def test_the_pipelines_model_prices_new_cars_by_all_three_columns(project):
    X, worth = cars(1, 200)
    # Without any one of them, it would be at least 15% off.
    assert abs(load_model(project / MODEL).predict(X) / worth - 1).mean() < 0.1


def test_the_file_holds_only_json_and_plain_arrays(project):
    assert read_archive(project / MODEL)[0]["format_version"] == 3
    with zipfile.ZipFile(project / MODEL) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                if name.endswith(".json"):
                    assert isinstance(json.load(member), dict)
                else:
                    assert not np.load(member, allow_pickle=False).dtype.hasobject


@pytest.fixture(scope="module")
def typed_run(project):
    return nearkin(
        "predict", *TYPED, "--json", "--explain", cwd=project, PYTHONPROFILEIMPORTTIME="1"
    )


def test_typed_values_get_the_estimators_answer(project, typed_run):
    model = load_model(project / MODEL)
    X = pd.DataFrame([TYPED], columns=["sold", "title", "power"])
    answer = json.loads(typed_run.stdout)
    assert answer["prediction"] == pytest.approx(model.predict(X)[0])
    assert set(answer["drivers"]) <= set(X)


def test_predicting_one_row_does_not_import_scikit_learn(typed_run):
    modules = {line.rpartition("|")[2].strip() for line in typed_run.stderr.splitlines()}
    assert "nearkin.data.words" in modules
    assert not modules & {"sklearn", "matplotlib", "dask"}


def test_a_file_of_new_rows_gets_the_estimators_answers(project):
    X, _ = cars(2, 20)
    lines = nearkin("predict", "--json", cwd=project, input=X.to_csv(index=False)).stdout
    predicted = [json.loads(line)["prediction"] for line in lines.splitlines()]
    np.testing.assert_allclose(predicted, load_model(project / MODEL).predict(X))
