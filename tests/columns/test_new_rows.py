"""New rows are read as the training rows were."""

import json

import numpy as np
import pandas as pd
import pytest

from nearkin import InputError, KNNClassifier, KNNImputer, sweep_k
from nearkin.columns.kinds import typed_values
from nearkin.columns.match import label_values, new_rows
from nearkin.data.feature import Feature, with_reading
from nearkin.data.reading import Reading
from nearkin.files import delimited
from nearkin.files.read import read_sheet
from nearkin.params.load import FileParams

GERMAN = "income\trooms\ty\n17.500\t2,5\ta\n80.500\t3\tb\n"


@pytest.fixture
def read_after(load, saved):
    """Return new rows' values, read by what a training table's saved reading says."""

    def read_after(training, new, given=None, **settings):
        table = load(training, **settings)
        reading = Reading.from_json(json.loads(json.dumps(table.reading.to_json())))
        assert reading == table.reading
        names = [column.name for column in table.columns]
        features = with_reading(table.features, reading)
        parts = new_rows(saved(new, "new.csv"), features, names, table.target, given)
        return np.vstack([values for _, values, _ in parts]).tolist()

    return read_after


@pytest.mark.parametrize(
    ("training", "new", "values"),
    [
        (GERMAN, "income\trooms\n85.500\t3\n", [[85500, 3]]),
        (GERMAN, "income,rooms\n85.500,3\n", [[85500, 3]]),
        (GERMAN, "income,rooms\n85.500,2.5\n", [[85.5, 2.5]]),
        ('x,y\n"1,234.5",a\n7,b\n', 'x\n"2,500"\n', [[2500]]),
        ("400,500,y\n1,2,a\n2,1,b\n", "500,400\n7,8\n", [[8, 7]]),
        ("400,500,y\n1,2,a\n2,1,b\n", "300,700\n1,2\n2,1\n", [[300, 700], [1, 2], [2, 1]]),
        ("rate,y\n0.03,a\n0.28,b\n", "rate\n7%\n28 %\n", [[0.07], [0.28]]),
        ("rate,y\n3%,a\n28%,b\n", "rate\n0.07\n28%\n", [[0.07], [0.28]]),
        ("rate,y\n3,a\n28,b\n", "rate\n7%\n", [[7]]),
        ("pool,y\nNA,a\nok,b\n", 'pool\n"ok"\nNA\n', [[1], [0]]),
        ("on,y\n0,a\n1,b\n", "on\nTrue\nFALSE\n", [[1], [0]]),
    ],
)
def test_the_model_settles_what_a_new_file_cannot_show(read_after, training, new, values):
    assert read_after(training, new) == values


def test_a_first_row_like_the_positions_is_data_if_training_had_no_header(read_after):
    assert read_after("5,2,a\n7,1,b\n", "1,2\n3,4\n", target="last") == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("training", "bare"),
    [("pool,y\nNA,a\nok,b\n", 0), ('"pool","y"\n"NA","a"\n"ok","b"\n', np.nan)],
)
def test_a_bare_na_is_a_category_only_if_it_was_in_training(read_after, training, bare):
    np.testing.assert_equal(read_after(training, '"pool"\n"NA"\nNA\n'), [[0], [bare]])


def test_an_unusual_separator_is_remembered(read_after):
    assert read_after("a:b:y\n1:2:p\n2:1:q\n", "b:a\n3:4\n", separator=":") == [[4, 3]]


def test_a_model_of_format_1_takes_durations_as_they_are_stored(tmp_path):
    pd.DataFrame({"wait": pd.to_timedelta([2], "s").as_unit("ms")}).to_parquet(tmp_path / "t")
    for reading, value in [(Reading(), 2), (Reading.from_json(None), 2000)]:
        [(_, values, _)] = new_rows(tmp_path / "t", with_reading([Feature("wait")], reading))
        assert values.tolist() == [[value]]


def test_the_user_overrules_the_model(read_after):
    assert read_after(GERMAN, "income\trooms\n85.500\t3\n", FileParams(decimal=".")) == [[85.5, 3]]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_the_training_files_code_page_is_remembered(read_after, encoding):
    training = "city,y\nМосква,a\nТверь,b\n".encode("cp1251")
    assert read_after(training, "city\nТверь\n".encode(encoding), encoding="cp1251") == [[1]]


def test_typed_values_follow_the_training_file_too(load):
    assert typed_values("85.500", load(GERMAN).features[:1]) == [85500]
    with pytest.raises(InputError, match="would be 300%"):
        typed_values("3", load("rate,y\n3%,a\n28%,b\n").features)


@pytest.mark.parametrize("last", ["Total,1,1", ",250,150"])
def test_a_totals_row_is_not_predicted(read_after, monkeypatch, last):
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 100)
    with pytest.raises(InputError, match=r"row 102.* totals row"):
        read_after("a,b,y\n1,2,a\n2,1,b\n", "id,a,b\n" + "p,2.5,1.5\n" * 100 + last)


def test_test_labels_are_read_as_the_training_labels_were(load, saved):
    table = load("x,y\n1,a\n2,b\n3,unknown\n", missing=["unknown"])
    sheet = read_sheet(saved("x,y\n1,b.\n2,a.\n3,unknown\n", "test.csv"))
    labels = label_values(sheet, "y", table.labels.names, (), table.reading)
    np.testing.assert_equal(labels, [1, 0, np.nan])


@pytest.mark.parametrize("fitted", [bool, "boolean", int, object])
@pytest.mark.parametrize("asked", [bool, int, float, object])
def test_booleans_and_zero_one_are_the_same_values(fitted, asked):
    X = pd.DataFrame({"on": [True, False]})
    model = KNNClassifier(1).fit(X.astype(fitted), ["a", "b"])
    assert model.predict(X.astype(asked)).tolist() == ["a", "b"]


def test_a_question_mark_leaves_a_frames_numbers_as_numbers():
    X = pd.DataFrame({"x": ["1.5", "?", "2.5"], "z": [1, 2, 3]})
    assert KNNImputer(2).fit_transform(X)[:, 0].tolist() == [1.5, 2, 2.5]


def test_a_word_among_a_frames_numbers_is_named():
    X = pd.DataFrame({"x": [*map(str, range(20)), "about 5"]})
    sweep = sweep_k(X, np.arange(21) % 2)
    assert "Column x, position 20: 'about 5' is a word among numbers" in " ".join(
        repr(sweep).split()
    )
