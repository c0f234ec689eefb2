"""The default estimators against a default random forest, and other usual models."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn import ensemble, linear_model, neighbors
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nearkin
from benchmarks.measure import Row, duration, seconds, times
from benchmarks.real import DEVELOPMENT, HELD_OUT, Problem, real_problems
from benchmarks.tables import Tables, mnist, with_missing

# Added to error rates before dividing, so that a table with almost no errors does not swing a mean.
FLOOR = 0.005
_GRID = {"n_neighbors": [1, 3, 7, 15, 31, 63], "p": [1, 2], "weights": ["uniform", "distance"]}
OURS = {"classes": nearkin.KNNClassifierCV, "numbers": nearkin.KNNRegressorCV}
_FORESTS = {"classes": ensemble.RandomForestClassifier, "numbers": ensemble.RandomForestRegressor}


def real_tables(tables: Tables) -> Iterator[Row]:
    """Errors on a test quarter, over a default forest's, and how often 90% ranges hold."""
    for title, collection in (("held-out", HELD_OUT), ("development", DEVELOPMENT)):
        for task in OURS:
            measured = []
            for problem in real_problems(tables, task, collection):
                n_seeds = 2 if len(problem.y) > 2500 else 3 if len(problem.y) > 1200 else 6
                forest, measures = _measure(problem, n_seeds, _peers(task))
                measured.append(measures)
                yield _row(problem, forest, measures)
            if measured:
                yield from _summaries(f"{title} {task}", pd.DataFrame(measured))


def hard_tables(tables: Tables) -> Iterator[Row]:
    """The same on larger tables and awkward shapes."""
    for problem in _hard_problems(tables):
        yield _row(problem, *_measure(problem, 1 if len(problem.y) > 1000 else 10, {}))


def load_kernels() -> None:
    """Compile or load every kernel, so that no timed table pays for that."""
    X = np.random.default_rng(0).normal(size=(300, 3))
    for ours in OURS.values():
        ours(boost=True).fit(X, (X[:, 0] * X[:, 1] > 0).astype(int))


def against_one_forest(tables: Tables) -> Iterator[Row]:
    """A default fit, with all its tuning, against scoring one forest on ten such splits, once."""
    splits = ShuffleSplit(10, test_size=0.3, random_state=0)
    # This starts the forest's workers, so that no table pays for that.
    cross_val_score(_FORESTS["numbers"](), np.eye(9), np.arange(9), cv=4, n_jobs=-1)
    load_kernels()
    ratios = []
    for task, ours in OURS.items():
        for name, _, X, y in real_problems(tables, task):
            score = partial(cross_val_score, _FORESTS[task](), _one_hot(X), y, cv=splits, n_jobs=-1)
            forest, own = seconds(score, most=1), seconds(partial(ours().fit, X, y), 0.6, 2)
            ratios.append(forest / own)
            yield {"Table": name, "nearkin": duration(own), "Speed-up": times(forest / own)}
    yield {"Table": "geometric mean", "Speed-up": times(geometric_mean(ratios))}


def _peers(task: str) -> dict[str, Any]:
    boosting, linear, nearest = {
        "classes": (
            ensemble.HistGradientBoostingClassifier(random_state=0),
            linear_model.LogisticRegression(max_iter=1000),
            neighbors.KNeighborsClassifier(),
        ),
        "numbers": (
            ensemble.HistGradientBoostingRegressor(random_state=0),
            linear_model.RidgeCV(np.logspace(-2, 4, 13)),
            neighbors.KNeighborsRegressor(),
        ),
    }[task]
    tuned = GridSearchCV(
        nearest, _GRID, cv=ShuffleSplit(3, test_size=0.3, random_state=0), n_jobs=-1
    )
    return {
        "Boosting": boosting,
        "Linear": make_pipeline(StandardScaler(), linear),
        "Tuned kNN": make_pipeline(StandardScaler(), tuned),
    }


def _measure(
    problem: Problem, n_seeds: int, peers: dict[str, Any]
) -> tuple[float, dict[str, float]]:
    """Return the forest's error, and the other measures."""
    _, task, X, y = problem
    is_classes, encoded, runs = task == "classes", _one_hot(X, fill=False), []
    for seed in range(n_seeds):
        train, test = train_test_split(np.arange(len(y)), test_size=0.25, random_state=seed)
        ours = {"nearkin": OURS[task](), "Plain": OURS[task](variant="plain")}
        others = {"Forest": _FORESTS[task](random_state=0, n_jobs=-1), **peers}
        filled = SimpleImputer(strategy="median").fit(encoded[train]).transform(encoded)
        # A forest takes minutes on thousands of dense columns of zeros.
        filled, run = csr_matrix(filled) if np.mean(filled != 0) < 0.01 else filled, {}
        for name, model in (ours | others).items():
            known, new = (X.iloc[rows] if name in ours else filled[rows] for rows in (train, test))
            said = model.fit(known, y[train]).predict(new)
            run[name] = (
                np.mean(said != y[test]) if is_classes else np.mean((said - y[test]) ** 2) ** 0.5
            )
            if is_classes and name in ("nearkin", "Forest"):
                truth = y[test, None] == model.classes_
                run[f"{name} Brier"] = ((model.predict_proba(new) - truth) ** 2).sum(axis=1).mean()
        run["Held"] = _held(ours["nearkin"], X.iloc[test], y[test], is_classes)
        runs.append(run)
    means, floor = pd.DataFrame(runs).mean(), FLOOR * is_classes
    names = ["nearkin", "Plain", *peers]
    measures = dict((means[names] + floor) / (means["Forest"] + floor))
    if is_classes:
        measures["Brier"] = means["nearkin Brier"] / means["Forest Brier"]
    return means["Forest"], measures | {"Held": means["Held"]}


def _held(model: Any, X: pd.DataFrame, y: np.ndarray, is_classes: bool) -> float:
    if is_classes:
        return (model.predict_set(X) & (y[:, None] == model.classes_)).any(axis=1).mean()
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


def _row(problem: Problem, forest: float, measures: dict[str, float]) -> Row:
    error = f"{forest:.1%}" if problem.task == "classes" else f"{forest:,.5g}"
    name = f"{problem.name}, {len(problem.y):,} x {problem.X.shape[1]:,}"
    return {"Table": name, "Forest's error": error} | {k: f"{v:.2f}" for k, v in measures.items()}


def _summaries(title: str, measured: pd.DataFrame) -> Iterator[Row]:
    """Yield the mean over the tables, and the median, which no single table can swing."""
    means = measured.apply(geometric_mean)
    means["Held"] = measured["Held"].mean()  # It is no ratio.
    for statistic, values in (("mean", means), ("median", measured.median())):
        cells = {name: f"**{value:.3f}**" for name, value in values.items()}
        yield {"Table": f"**{title}, {statistic}**"} | cells


def _one_hot(X: pd.DataFrame, fill: bool = True) -> np.ndarray:
    return pd.get_dummies(X.fillna(X.median(numeric_only=True)) if fill else X).to_numpy(np.float32)


def _hard_problems(tables: Tables) -> Iterator[Problem]:
    for name in ("adult", "letter", "Shuttle", "spam"):
        if found := tables.public(name):
            yield Problem(name, "classes", *found)
    X, y = mnist()
    yield Problem("MNIST", "classes", pd.DataFrame(X), y)
    if found := tables.public("Satellite"):
        X = pd.DataFrame(with_missing(found[0].to_numpy(float), 1 / 3))
        yield Problem("Satellite, a third missing", "classes", X, found[1])

    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 6))
    y = X[:, 0] + abs(X[:, 1]) + 0.5 * rng.normal(size=60)
    yield Problem("few rows", "numbers", pd.DataFrame(X), y)
    y, X = rng.integers(0, 2, 100), rng.normal(size=(100, 5000))
    X[:, :20] += y[:, None]
    yield Problem("20 columns that tell", "classes", pd.DataFrame(X), y)
    y, X = rng.integers(0, 100, 6000), rng.normal(size=(6000, 20))
    X[:, :10] += 1.5 * rng.normal(size=(100, 10))[y]
    yield Problem("100 classes", "classes", pd.DataFrame(X), y)
    codes = rng.integers(0, 2000, 8000)
    X = pd.DataFrame(rng.normal(size=(8000, 3)), columns=[*"abc"])
    y = rng.normal(size=2000)[codes] + X.a * X.b + 0.5 * rng.normal(size=8000)
    yield Problem("2,000 categories", "numbers", X.assign(shop=pd.Categorical(codes)), y.to_numpy())
