"""What dates, places, text and skewed targets add to a model, judged by the formula behind them."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_percentage_error, root_mean_squared_log_error
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from nearkin import KNNClassifier, KNNRegressor, KNNRegressorCV, sweep_k
from nearkin.base.errors import InputError
from nearkin.cli.sweep import run_sweep
from nearkin.params.keys import Key

FILLER = [f"{first}{second}" for first in "bcdfghklmn" for second in ("ar", "el", "in", "ot", "us")]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def sweep_file(saved, capsys):
    """Sweep a table from a file, with only its target named, and return what --json prints."""

    def sweep_file(columns):
        path = saved(pd.DataFrame(columns).to_csv(index=False))
        run_sweep(path, {Key.TARGET: "y", Key.VARIANTS: None, Key.N_SPLITS: 3}, None, as_json=True)
        return json.loads(capsys.readouterr().out)

    return sweep_file


def phrases(rng, n_rows):
    return [" ".join(words) for words in rng.choice(FILLER, (n_rows, 5))]


def test_the_currency_counts(sweep_file, rng):
    is_yen, amounts = rng.random(200) < 0.5, rng.uniform(10, 100, 200).round(2)
    prices = map("{}{}".format, np.where(is_yen, "¥", "$"), amounts, strict=True)
    y = amounts - 50 * is_yen + rng.normal(0, 2, 200)
    assert sweep_file({"price": prices, "y": y})["estimate"] < 4  # 25 without the currency


def test_being_missing_can_tell_the_class(sweep_file, rng):
    is_bad = rng.random(400) < 0.5
    is_missing = is_bad ^ (rng.random(400) < 0.05)
    incomes = np.where(is_missing, np.nan, rng.normal(size=400))
    columns = {"age": rng.normal(size=400), "income": incomes, "y": np.where(is_bad, "bad", "ok")}
    best_possible = np.mean(is_bad == is_missing)
    assert sweep_file(columns)["estimate"] == pytest.approx(best_possible, abs=0.04)


def test_the_time_of_day_and_the_weekday_are_used(sweep_file, rng):
    hours = pd.date_range("2024-03-04", periods=24 * 35, freq="h")
    y = 60 * np.sin(hours.hour / 24 * 2 * np.pi) + 50 * (hours.day_of_week >= 5)
    columns = {
        "date": hours.strftime("%Y-%m-%d"),
        "time": hours.strftime("%H:%M"),
        "y": y + rng.normal(200, 5, len(hours)),
    }
    assert sweep_file(columns)["estimate"] < 10  # 23 without the weekday, and 43 without the time


def test_a_date_and_a_count_are_enough_for_a_model(sweep_file, rng):
    days = pd.date_range("2023-01-01", periods=300)
    result = sweep_file({"day": days, "y": rng.poisson(np.where(days.day_of_week == 5, 200, 100))})
    assert result["features"] == ["day"]
    assert result["estimate"] < 14  # The counts' own noise is 11, and their spread 37.


def test_a_postcode_is_a_feature_whose_order_means_nothing(sweep_file, rng):
    places, areas = rng.integers(0, 30, 600), rng.uniform(50, 200, 600).round()
    y = 1000 * areas + rng.normal(200_000, 60_000, 30)[places] + rng.normal(0, 10_000, 600)
    result = sweep_file({"postcode": 41_000 + places, "area": areas, "y": y.round()})
    assert result["features"] == ["postcode", "area"]
    assert result["estimate"] < 15_000


def sales(rng, level):
    """Return five years of sales in order, at prices that follow a `level` by year."""
    years = np.sort(rng.uniform(0, 5, 600))
    days = pd.Timestamp("2015-01-01") + pd.to_timedelta((365 * years).round(), "D")
    X = pd.DataFrame({"sold": days, "area": rng.uniform(60, 200, len(days)).round()})
    return X, 2000 * X.area.to_numpy() * level(years) * rng.lognormal(0, 0.05, len(days))


@pytest.mark.parametrize(
    ("level", "most_bias"),
    [
        # Prices that stayed at the last training day's would be 7% and 9% low.
        pytest.param(lambda years: 1 + 0.4 * years, 0.04, id="steady rise"),
        pytest.param(lambda years: 1.2**years, 0.04, id="compound rise"),
        pytest.param(lambda years: 1 + 0.3 * np.minimum(years, 2), 0.03, id="rise that ended"),
    ],
)
def test_prices_past_the_last_date_have_little_bias(rng, level, most_bias):
    X, y = sales(rng, level)
    model = KNNRegressorCV(cv=5).fit(X[:480], y[:480])
    assert np.mean(model.predict(X[480:]) / y[480:]) == pytest.approx(1, abs=most_bias)
    low, high = model.predict_interval(X[480:]).T
    assert np.mean((low <= y[480:]) & (y[480:] <= high)) > 0.8


def test_a_series_with_no_trend_stays_level_for_years(rng):
    X, y = sales(rng, np.ones_like)
    model = KNNRegressor(30, variant="adjusted").fit(X, y)
    later = pd.DataFrame({"sold": pd.date_range("2020-01-01", periods=10, freq="YS"), "area": 130})
    np.testing.assert_allclose(model.predict(later), 2000 * 130, rtol=0.03)


def test_the_words_of_a_text_are_used(rng):
    worth = {"mint": 30, "used": 0, "broken": -30}
    states = rng.choice(list(worth), 500)
    X = pd.DataFrame({"title": map("{} {}".format, phrases(rng, 500), states, strict=True)})
    truth = np.array([100 + worth[state] for state in states])
    model = KNNRegressor(15, variant="adjusted").fit(X[:400], truth[:400] + rng.normal(0, 3, 400))
    assert abs(model.predict(X[400:]) - truth[400:]).mean() < 4  # 20 without the words


def test_the_words_of_a_text_tell_several_classes_apart(rng):
    topics = rng.choice(["invoice", "password", "delivery", "refund"], 400)
    X = pd.DataFrame({"message": map("{} {}".format, phrases(rng, 400), topics, strict=True)})
    model = KNNClassifier(15, variant="learned").fit(X[:300], topics[:300])
    assert model.score(X[300:], topics[300:]) > 0.95


def test_words_cannot_predict_random_labels(sweep_file, rng):
    """Nearly every row has a rare word, so words fitted on all the rows would score over 80%."""
    rare = rng.integers(0, 600, (600, 4))
    texts = [" ".join(f"w{number}" for number in numbers) for numbers in rare]
    result = sweep_file({"note": texts, "y": rng.permutation(["a", "b"] * 300)})
    assert result["features"] == ["note"]
    assert result["estimate"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("variant", ["learned", "adjusted"])
def test_shuffling_rows_with_text_and_dates_changes_no_prediction(rng, variant):
    X, y = sales(rng, lambda years: 1 + years)
    X["title"] = phrases(rng, len(X))
    y += 100_000 * X.title.str.contains("bar").to_numpy()
    predictions = [
        KNNRegressor(10, variant=variant).fit(X.iloc[rows], y[rows]).predict(X[500:])
        for rows in (np.arange(500), rng.permutation(500))
    ]
    np.testing.assert_allclose(*predictions, rtol=1e-9)


def houses(rng, n_rows):
    X = pd.DataFrame({"area": rng.lognormal(4.7, 0.5, n_rows), "grade": rng.integers(1, 9, n_rows)})
    return X, (300 * X.area * 1.4**X.grade * rng.lognormal(0, 0.2, n_rows)).to_numpy()


@pytest.fixture(scope="module")
def house_model():
    return KNNRegressorCV().fit(*houses(np.random.default_rng(1), 800))


def test_ranges_of_a_skewed_price_hold_in_each_fifth_of_the_predictions(house_model, rng):
    X, y = houses(rng, 5000)
    low, high = house_model.predict_interval(X, 0.9).T
    holds = pd.Series((low <= y) & (y <= high))
    shares = holds.groupby(pd.qcut(house_model.predict(X), 5, labels=False)).mean()
    assert shares.between(0.85, 0.95).all(), shares


def test_a_skewed_price_and_its_range_stay_positive_for_the_least_of_houses(house_model):
    X = pd.DataFrame({"area": [0, 1, 10, 30, np.nan], "grade": [-5, 0, 1, 1, 1]})
    predicted, (low, high) = house_model.predict(X), house_model.predict_interval(X, 0.99).T
    assert ((low > 0) & (low < predicted) & (predicted < high)).all()


def test_a_positive_price_stays_positive_without_its_logarithm(rng):
    model = KNNRegressor(50, variant="adjusted", log_target=False).fit(*houses(rng, 300))
    assert model.predict(houses(rng, 2000)[0]).min() > 0


@pytest.mark.parametrize(
    ("score", "scorer"),
    [("rmsle", root_mean_squared_log_error), ("mape", mean_absolute_percentage_error)],
)
def test_relative_scores_are_scikit_learns(rng, score, scorer):
    X, y = rng.normal(size=(90, 2)), rng.lognormal(0, 1, 90)
    folds = list(KFold(3).split(X))
    expected = [
        scorer(y[held], KNeighborsRegressor(4).fit(X[train], y[train]).predict(X[held]))
        for train, held in folds
    ]
    sweep = sweep_k(X, y, k=4, splits=folds, scale="none", score=score)
    np.testing.assert_allclose(sweep.scores[score], expected)


def test_a_word_is_found_beside_a_number_that_matters_far_more():
    rng = np.random.default_rng(0)
    words = rng.choice([f"w{n}" for n in range(60)], (500, 3))
    is_turbo, power = rng.random(500) < 0.5, rng.uniform(0, 100, 500)
    titles = [
        " ".join([*row, "turbo"][: 3 + own]) for row, own in zip(words, is_turbo, strict=True)
    ]
    X, y = pd.DataFrame({"title": titles, "power": power}), power + 3 * is_turbo
    model = KNNRegressor(20, variant="adjusted").fit(X[:300], y[:300])
    # Without the word, every row would be 1.5 out.
    assert abs(model.predict(X[300:]) - y[300:]).mean() < 0.5


def test_a_log_target_is_refused_where_no_variant_has_a_trend():
    X = np.random.default_rng(0).random((40, 2))
    with pytest.raises(InputError, match="log_target is true, which only the adjusted"):
        sweep_k(X, X[:, 0] + 1, log_target=True, variant="plain")
    with pytest.raises(InputError, match="log_target is true, which only the adjusted"):
        KNNRegressor(variant="learned", log_target=True).fit(X, X[:, 0] + 1)
