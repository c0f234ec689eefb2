"""A DataFrame's dates and text give the features that a file's do."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from nearkin import InputError, KNNImputer, KNNRegressor
from nearkin.columns.inputs import read_inputs

DATE_TYPES = {
    "datetime": lambda days: days,
    "seconds": lambda days: days.astype("datetime64[s]"),
    "utc": lambda days: days.dt.tz_localize("UTC"),
    "date": lambda days: days.dt.date,
    "period": lambda days: days.dt.to_period("D"),
    "date32": lambda days: days.dt.date.astype(pd.ArrowDtype(pa.date32())),
    "text": lambda days: days.dt.strftime("%d %b %Y"),
}


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 80), "D")
    words = ["oak", "pine", "table", "chair", "old", "new", "small", "large"]
    return pd.DataFrame(
        {
            "sold": days,
            "title": [" ".join(rng.choice(words, 4)) for _ in days],
            "mass": [f"{value} kg" for value in rng.integers(5, 90, len(days))],
            "y": rng.normal(size=len(days)).round(3),
        }
    )


def assert_same_features(frame, table):
    dataset = read_inputs(frame.drop(columns="y"), frame.y, None, {}, learns=True).dataset
    assert [(each.name, each.kind, each.categories) for each in dataset.features] == [
        (each.name, each.kind, each.categories) for each in table.features
    ]
    np.testing.assert_array_equal(dataset.values, table.values)


@pytest.mark.parametrize("n_missing", [0, 3])
@pytest.mark.parametrize("date_type", DATE_TYPES)
def test_dates_of_any_type_give_the_files_features(load, sales, date_type, n_missing):
    sales["sold"] = sales.sold.mask(sales.index < n_missing)
    table = load(sales.to_csv(index=False), learns=True)
    seconds = (sales.sold - pd.Timestamp(0)).dt.total_seconds()
    np.testing.assert_array_equal(table.values[:, 0], seconds)
    assert_same_features(sales.assign(sold=DATE_TYPES[date_type](sales.sold)), table)


@pytest.mark.parametrize("frequency", ["W", "M", "Q", "Y"])
def test_a_period_is_its_first_day(sales, frequency):
    periods = sales.sold.dt.to_period(frequency)
    dataset = read_inputs(periods.to_frame(), sales.y, None, {}, learns=True).dataset
    seconds = (periods.dt.start_time - pd.Timestamp(0)).dt.total_seconds()
    np.testing.assert_array_equal(dataset.values[:, 0], seconds)


@pytest.mark.parametrize("text_type", [object, "string", pd.ArrowDtype(pa.string())])
def test_text_and_units_of_any_type_give_the_files_features(load, sales, text_type):
    sales.loc[[2, 7], ["title", "mass"]] = None
    table = load(sales.to_csv(index=False), learns=True)
    assert {"title (words)", "mass (tag)"} <= {each.name for each in table.features}
    assert_same_features(sales.astype({"title": text_type, "mass": text_type}), table)


@pytest.mark.parametrize("fitted_type", ["datetime", "text"])
def test_new_dates_need_not_have_the_type_of_the_training_dates(sales, fitted_type):
    def as_type(date_type):
        return DATE_TYPES[date_type](sales.sold).to_frame()

    model = KNNRegressor(variant="adjusted").fit(
        as_type(fitted_type), sales.sold.dt.day_of_week * 1.5
    )
    expected = model.predict(as_type(fitted_type))
    np.testing.assert_allclose(expected, sales.sold.dt.day_of_week * 1.5, atol=0.5)
    for date_type in DATE_TYPES.keys() - {"text"}:
        np.testing.assert_array_equal(model.predict(as_type(date_type)), expected, date_type)


def test_a_code_for_missing_in_y_is_refused_unless_it_is_said_to_be_real(sales):
    X, y = sales[["mass"]], (sales.y + 5).mask(sales.index < 4, -999)
    with pytest.raises(InputError, match=r"y holds -999.*not_missing"):
        KNNRegressor().fit(X, y)
    model = KNNRegressor(len(y), not_missing=[-999]).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y.mean())


@pytest.mark.parametrize("dtype", ["int64", "Int64"])
def test_imputing_leaves_a_long_whole_number_as_it_was(dtype):
    serials = [1234567890123456789, 1234567890123456788, 5, 7]
    frame = pd.DataFrame({"serial": pd.array(serials, dtype), "x": [1.0, np.nan, 3.0, 4.0]})
    filled = KNNImputer(n_neighbors=1).set_output(transform="pandas").fit_transform(frame)
    assert filled.serial.tolist() == serials
    assert filled.x.tolist() == [1, 1, 3, 4]


def test_imputing_leaves_dates_and_text_as_they_were(sales):
    imputer = KNNImputer().set_output(transform="pandas")
    filled = imputer.fit_transform(sales.assign(y=sales.y.mask(sales.index < 3)))
    pd.testing.assert_frame_equal(filled[["sold", "title"]], sales[["sold", "title"]])
    assert filled.y.between(sales.y.min(), sales.y.max()).all()


@pytest.mark.filterwarnings("ignore:.*is not a number")
def test_the_imputer_keeps_words_and_units_as_they_were_written():
    X = pd.DataFrame({"rain": ["T", "0.2", None, "0.4"], "price": ["$5", "¥6", "$7", "¥6"]})
    filled = KNNImputer(3).set_output(transform="pandas").fit_transform(pd.concat([X] * 3))
    assert filled.price.tolist() == X.price.tolist() * 3
    assert filled.rain.tolist()[:2] == ["T", "0.2"]
    assert 0.2 <= filled.rain.iloc[2] <= 0.4
