"""Large tables: the default estimators against a default CatBoost, in errors and in time."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.accuracy import FLOOR, OURS, load_kernels
from benchmarks.measure import Row, duration
from benchmarks.real import LARGE_DEVELOPMENT, LARGE_FILES, LARGE_HELD_OUT, Problem, real_problems
from benchmarks.standard import standard_problems
from benchmarks.tables import Tables

_MOST_ROWS = 24_000


def large_tables(tables: Tables) -> Iterator[Row]:
    """Errors on a test quarter, and the time of a whole tuning, over one default CatBoost's."""
    load_kernels()
    collections = {
        "standard": standard_problems(tables, _MOST_ROWS),
        "held-out": _held_out(tables),
        "development": _development(tables),
    }
    for title, problems in collections.items():
        measured = []
        for problem in problems:
            row, ratios = _measure(problem)
            measured.append(ratios)
            yield row | {name: f"{ratio:.2f}" for name, ratio in ratios.items()}
        if measured:
            means = np.exp(np.log(pd.DataFrame(measured)).mean())
            yield {"Table": f"**{title}**"} | {
                name: f"**{mean:.3f}**" for name, mean in means.items()
            }


def _development(tables: Tables) -> Iterator[Problem]:
    for name in LARGE_FILES:
        if found := tables.public(name):
            rows = np.random.default_rng(0).permutation(len(found[1]))[:_MOST_ROWS]
            yield Problem(name, "classes", found[0].iloc[rows], found[1][rows])
    for task in OURS:
        yield from real_problems(tables, task, LARGE_DEVELOPMENT, _MOST_ROWS)


def _held_out(tables: Tables) -> Iterator[Problem]:
    for task in OURS:
        yield from real_problems(tables, task, LARGE_HELD_OUT, _MOST_ROWS)


def _measure(problem: Problem) -> tuple[Row, dict[str, float]]:
    name, task, X, y = problem
    train, test = train_test_split(np.arange(len(y)), test_size=0.25, random_state=0)

    def fitted(model: Any, X: pd.DataFrame) -> tuple[float, float]:
        """Return the error rate or the RMSE, and the time of the fit."""
        start = time.perf_counter()
        model.fit(X.iloc[train], y[train])
        seconds, said = time.perf_counter() - start, model.predict(X.iloc[test]).ravel()
        if task == "numbers":
            return np.mean((said - y[test]) ** 2) ** 0.5, seconds
        return np.mean(said != y[test]) + FLOOR, seconds

    ours = OURS[task]()
    theirs = fitted(_catboost(task, X), _with_named_categories(X))
    errors, seconds = np.divide(fitted(ours, X), theirs)
    without_trees = fitted(OURS[task](boost=False), X)[0] / theirs[0]
    row = {
        "Table": f"{name}, {len(y):,} x {X.shape[1]}",
        "CatBoost's error": f"{theirs[0] - FLOOR:.1%}"
        if task == "classes"
        else f"{theirs[0]:,.4g}",
        "Its fit": duration(theirs[1]),
        "Winner": "boosted" if ours.boost_ else ours.variant_,
    }
    return row, {"Errors": errors, "Without trees": without_trees, "Time": seconds}


def _with_named_categories(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses a missing category."""
    words = X.select_dtypes(exclude="number")
    return X.assign(**{name: X[name].astype("string").fillna("").astype(object) for name in words})


def _catboost(task: str, X: pd.DataFrame) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if task == "classes" else CatBoostRegressor
    categories = list(X.select_dtypes(exclude="number"))
    return kind(cat_features=categories, allow_writing_files=False, verbose=False)
