"""What the test stage says of a file."""

import numpy as np
import pandas as pd
import pytest

from nearkin.evaluation.held_out import score_file
from nearkin.model.file import read_model
from tests.selection.related_rows import rows, towns
from tests.sweeps import sweep_file


@pytest.fixture
def trained(tmp_path):
    """Train on a table, and return a function that gives the details of a test table."""

    def trained(table):
        sweep, path = sweep_file(table, tmp_path)
        model = read_model(path)

        def tested(frame):
            frame.to_csv(tmp_path / "test.csv", index=False)
            return score_file(model, sweep._answer, tmp_path / "test.csv")[1]

        return tested

    return trained


@pytest.mark.parametrize("is_classes", [False, True])
def test_fair_files_of_any_size_are_seldom_doubted_and_others_are(trained, is_classes):
    rng = np.random.default_rng(0)

    def drawn(n_rows, noise=0.7):
        frame = rows(rng, n_rows, noise=noise)
        return frame.assign(y=np.where(frame.y > 0, "up", "down")) if is_classes else frame

    tested = trained(drawn(800))
    assert sum(bool(tested(drawn(n))["checks"]) for n in [5, 20, 100, 2000] * 25) <= 2
    assert tested(drawn(5000))["held"] == pytest.approx(0.91, abs=0.03)
    [worse], [better] = (tested(drawn(1000, noise))["checks"] for noise in (2, 0.01))
    assert "another time or source" in worse
    assert "related to training rows" in better


def test_training_rows_in_a_test_file_are_counted(trained):
    rng = np.random.default_rng(0)
    table = rows(rng, 800)
    checks = trained(table)(pd.concat([table[:20], rows(rng, 180)]))["checks"]
    assert checks[0].startswith("20 of the 200 test rows are also training rows")


def test_rows_that_repeat_by_nature_are_not_counted(trained):
    rng = np.random.default_rng(0)
    frame = rows(rng, 1200).round().assign(y=lambda each: np.where(each.y > 0, "up", "down"))
    assert trained(frame[:800])(frame[800:])["checks"] == []


def test_a_file_is_held_to_the_figure_for_its_kind_of_row(trained):
    table, fresh = towns(np.random.default_rng(0))
    tested, (known, new) = trained(table), fresh.values()
    assert tested(new)["checks"] == []
    assert tested(known.assign(y=known.y + 1.3))["checks"]
