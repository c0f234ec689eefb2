import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nearkin import InputError, KNNClassifier, load_model
from nearkin.base.archive import read_archive, write_archive
from tests.projects import nearkin

# Written by the first release, with k = 7. It must open in every later one.
VERSION_1 = Path(__file__).parents[1] / "fixtures/iris-v1.nearkin"


def test_a_version_1_file_opens_and_predicts_as_a_fresh_fit_does(iris):
    model = load_model(VERSION_1)
    queries = (iris[0] + 0.05).mask(np.eye(150, 4, dtype=bool))
    fresh = KNNClassifier(7).fit(*iris)
    assert (model.predict_proba(queries) == fresh.predict_proba(queries)).all()
    assert model.explain(queries).equals(
        fresh.explain(queries).astype(model.explain(queries).dtypes)
    )


@pytest.mark.parametrize("task", ["classes", "numbers"])
@pytest.mark.parametrize("version", [2, 3])
def test_a_stored_file_gives_the_answers_stored_beside_it(task, version):
    """Each is an adjusted model with a category and missing values, and gives a range or a set.

    Those of format 3 also have a date, a text, a unit, trees, and ranges for new values.
    """
    path = VERSION_1.with_name(f"{task}-v{version}.nearkin")
    expected = pd.read_csv(path.with_suffix(".csv"))
    rows = expected.iloc[:, : expected.columns.get_loc("prediction")].to_csv(index=False)
    result = nearkin("predict", "--model", path, "--file", "-", "--coverage", 0.8, input=rows)
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(result.stdout)), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("axis_columns", lambda columns: columns + 9),
        ("axis_starts", lambda starts: starts * 2),
        ("trend_heights", lambda heights: heights[:, :1]),
        ("trend_knots", lambda knots: knots * 0),
        ("surprises", lambda surprises: surprises[:0]),
    ],
)
def test_a_learned_model_whose_arrays_do_not_fit_is_refused(tmp_path, name, damage):
    header, arrays = read_archive(VERSION_1.with_name("classes-v2.nearkin"))
    write_archive(tmp_path / "model", header, **arrays | {name: damage(arrays[name])})
    with pytest.raises(InputError, match="is damaged"):
        load_model(tmp_path / "model")


def test_a_version_1_file_keeps_its_own_reading(tmp_path):
    """The first release read 3% as 3 and aa as Aa. It wrote the predictions beside the model."""
    path = VERSION_1.with_name("loans-v1.nearkin")
    written = VERSION_1.with_name("loans-v1-predictions.csv")
    expected = pd.read_csv(written, dtype=str, keep_default_na=False)
    rows = expected.iloc[:, :4]
    rows.to_csv(tmp_path / "new.csv", index=False)
    result = nearkin("predict", "--model", path, "--file", tmp_path / "new.csv")
    without_far = [line.rpartition(",")[0] for line in result.stdout.splitlines()]
    assert without_far == written.read_text().splitlines()
    shares = expected.iloc[:, 5:].astype(float)
    np.testing.assert_allclose(load_model(path).predict_proba(rows), shares, atol=1e-12)


def test_the_file_opens_in_numpy_without_pickle(iris):
    with np.load(VERSION_1, allow_pickle=False) as arrays:
        assert (arrays["values"] == iris[0]).all(axis=None)


def test_a_newer_format_is_refused_as_such(tmp_path):
    write_archive(tmp_path / "model", {"format": "nearkin-model", "format_version": 4})
    with pytest.raises(InputError, match=r"has model format 4.* Install a newer nearkin"):
        load_model(tmp_path / "model")


def test_damage_to_any_byte_is_refused_or_harmless(tmp_path, iris, seeds):
    content, rng = VERSION_1.read_bytes(), np.random.default_rng(0)
    expected, n_refused = load_model(VERSION_1).predict_proba(iris[0]), 0
    for _ in range(100 * len(seeds)):
        at = rng.integers(len(content))
        rest = content[at + 1 :] if rng.random() < 0.8 else b""
        (tmp_path / "model").write_bytes(content[:at] + rng.bytes(1) + rest)
        try:
            assert (load_model(tmp_path / "model").predict_proba(iris[0]) == expected).all()
        except InputError as error:
            n_refused += "is damaged" in str(error)
    assert n_refused > 80 * len(seeds)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("labels", lambda labels: labels + 1),
        ("labels", lambda labels: labels - 1),
        ("labels", lambda labels: labels[:-1]),
        ("values", lambda values: values[:, :3]),
        ("values", lambda values: values * np.inf),
        ("values", lambda values: values.astype(np.float32)),
        ("factors", lambda factors: factors * np.nan),
        ("factors", lambda factors: -factors),
        ("fills", lambda _: np.ones(1)),
        ("ids", lambda ids: ids[:5]),
    ],
)
def test_arrays_that_would_mislead_the_kernels_are_refused(tmp_path, name, change):
    header, arrays = read_archive(VERSION_1)
    write_archive(tmp_path / "model", header, **arrays | {name: change(arrays[name])})
    with pytest.raises(InputError, match="is damaged"):
        load_model(tmp_path / "model")
