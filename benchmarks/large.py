"""Large tables: the default estimators against a default CatBoost, in errors and in time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import nearkin
from benchmarks.real import LARGE_DEVELOPMENT, LARGE_FILES, LARGE_HELD_OUT, Problem, real_problems
from benchmarks.tables import Tables

_MOST_ROWS = 24_000
_OURS = {"classes": nearkin.KNNClassifierCV, "numbers": nearkin.KNNRegressorCV}


def development_problems(tables: Tables) -> Iterator[Problem]:
    for name in LARGE_FILES:
        if found := tables.public(name):
            rows = np.random.default_rng(0).permutation(len(found[1]))[:_MOST_ROWS]
            yield Problem(name, "classes", found[0].iloc[rows], found[1][rows])
    for task in _OURS:
        yield from real_problems(tables, task, LARGE_DEVELOPMENT, _MOST_ROWS)


def held_out_problems(tables: Tables) -> Iterator[Problem]:
    for task in _OURS:
        yield from real_problems(tables, task, LARGE_HELD_OUT, _MOST_ROWS)


def with_named_categories(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses a missing category."""
    words = X.select_dtypes(exclude="number")
    return X.assign(**{name: X[name].astype("string").fillna("").astype(object) for name in words})


def catboost(task: str, X: pd.DataFrame, **settings: Any) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if task == "classes" else CatBoostRegressor
    categories = list(X.select_dtypes(exclude="number"))
    return kind(cat_features=categories, allow_writing_files=False, verbose=False, **settings)
