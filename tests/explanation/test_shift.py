import numpy as np
import pandas as pd
import pytest

from nearkin import KNNClassifierCV
from nearkin.explanation.shift import ShiftCheck


def applicants(rng, n_rows):
    X = pd.DataFrame(rng.normal(size=(n_rows, 6))).add_prefix("x")
    X["income"] = rng.lognormal(10.8, 0.4, n_rows).round(-2)
    X["owns"] = rng.choice(["house", "flat", "none"], n_rows, p=[0.5, 0.4, 0.1])
    risk = 4 * (10.4 - np.log(X.income)) + X.x0 + 2 * (X.owns == "none")
    return X, risk + rng.logistic(size=n_rows) > 0


@pytest.fixture(scope="module")
def shifted():
    model = KNNClassifierCV().fit(*applicants(np.random.default_rng(0), 1500))

    def shifted(*batches):
        check = ShiftCheck(model._model)
        for batch in batches:
            check.add(model._values(batch))
        return check.shifted()

    return shifted


def test_ordinary_batches_of_any_size_are_left_in_peace(shifted):
    rng = np.random.default_rng(1)
    sizes = [1, 3, 10, 30, 100, 1000] * 50 + [30_000] * 5
    assert sum(bool(shifted(applicants(rng, n)[0])) for n in sizes) <= 3


def test_a_shift_is_named_only_in_a_column_that_matters(shifted):
    X, _ = applicants(np.random.default_rng(1), 100)
    [found] = shifted(X.assign(income=0.6 * X.income, x5=X.x5 + 1))
    assert found.startswith("income (median ")
    assert shifted(X.assign(owns="none")) == ["owns (100% none, against 11%)"]


def test_a_sorted_file_is_judged_as_a_whole(shifted):
    X = applicants(np.random.default_rng(1), 20_000)[0].sort_values("income")
    assert shifted(X[:8000])
    assert not shifted(X[:8000], X[8000:])
