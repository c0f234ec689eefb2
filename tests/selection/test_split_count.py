"""How many splits a table gets where the user has not said."""

import numpy as np
import pytest

from nearkin import sweep_k
from nearkin.data.link import Link
from nearkin.params.sections import SplitParams
from nearkin.splits.draw import draw_splits
from tests.sweeps import dataset_of


def table(n_rows, rare_share=0.5):
    return np.random.default_rng(0).random((n_rows, 2)), np.arange(n_rows) < rare_share * n_rows


def n_splits(*arguments, **settings):
    return sweep_k(*arguments, k=[1], **settings).scores.split.nunique()


@pytest.mark.parametrize("n_rows", [150, 4000, 4300, 5000, 5500])
def test_the_splits_are_the_fewest_that_match_ten_of_4000_rows(n_rows):
    def variance(n_splits, n_rows):  # Nadeau and Bengio's, with 30% held out.
        return (1 / n_splits + 3 / 7) / n_rows

    enough = [m for m in range(1, 11) if variance(m, n_rows) <= variance(10, 4000)]
    assert n_splits(*table(n_rows)) == min(enough, default=10)


def test_a_large_table_gets_three_unless_a_number_is_stated():
    assert n_splits(*table(20_000)) == 3
    assert n_splits(*table(20_000), splits=10) == 10


def test_few_groups_or_a_rare_class_that_is_scored_keep_all_ten():
    assert n_splits(*table(20_000), groups=np.arange(20_000) % 100) == 10
    assert n_splits(*table(20_000, 0.01), score="balanced_accuracy") == 10
    assert n_splits(*table(20_000, 0.01)) == 3


def test_a_forecast_keeps_all_ten():
    assert n_splits(*table(20_000, 0.3), time="row") == 10


@pytest.mark.parametrize(("n_rows", "n_folds", "expected"), [(100, 4, 12), (20_000, 5, 5)])
def test_kfold_gets_whole_repeats(n_rows, n_folds, expected):
    params = SplitParams(method="kfold", n_folds=n_folds)
    assert len(draw_splits(dataset_of(table(n_rows)[1]), params)) == expected


def test_a_forecast_of_groups_gets_whole_repeats_too():
    rows = np.arange(600)
    dataset = dataset_of(rows % 2 == 0, time=Link("day", rows), group=Link("shop", rows % 25))
    assert len(draw_splits(dataset, SplitParams(method="kfold", n_folds=4))) == 12
