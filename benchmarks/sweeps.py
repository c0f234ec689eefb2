"""`sweep_k` against the expert's loop and GridSearchCV, on the same splits."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, normalize

import nearkin
from benchmarks.measure import Row, duration, megabytes, peak_bytes, seconds, times
from benchmarks.peers import Work, accuracies, expert_loop, fastest, searches, split_seconds
from benchmarks.tables import Pairs, Tables, draw_pairs, embeddings, five_folds, mnist
from tests import reference

_N_CHECKED = 8
_PEER_BUDGET = 0.8  # seconds, where a peer is timed on its first splits only


def one_five_fold(tables: Tables) -> Iterator[Row]:
    """k 1 to 15 on one run of five folds, where no row is validated twice."""
    ratios = []
    for name, X, y in tables.numeric():
        row, _, ratio = _race(X, y, five_folds(y), Work(), whole=True)
        ratios.append(ratio)
        yield {"Table": f"{name}, {len(X):,} x {X.shape[1]}", **row}
    yield {"Table": "geometric mean", "Speed-up": times(geometric_mean(ratios))}


def default_settings(tables: Tables) -> Iterator[Row]:
    """k 1 to 15 on 10 splits."""
    ratios, grid_ratios = [], []
    for name, X, y in tables.numeric():
        pairs = draw_pairs(y, 10)
        row, ours, ratio = _race(X, y, pairs, Work(), whole=True)
        ratios.append(ratio)
        grid_ratios.append(_grid_search(X, y, pairs) / ours)
        numbers = y + np.random.default_rng(0).normal(size=len(y))
        yield {
            "Table": name,
            **row,
            "Over GridSearchCV": times(grid_ratios[-1]),
            "Numbers, over classes": times(
                seconds(partial(_ours, X, numbers, pairs, Work())) / ours
            ),
            "Our memory": megabytes(peak_bytes(partial(_ours, X, y, pairs, Work()))),
        }
    means = (times(geometric_mean(each)) for each in (ratios, grid_ratios))
    yield dict(
        zip(["Table", "Speed-up", "Over GridSearchCV"], ["geometric mean", *means], strict=True)
    )


def wide_rows(_: Tables) -> Iterator[Row]:
    """k 1 to 15 on five folds, against faiss, which for the cosine is given unit vectors."""
    search = searches("euclidean", 384)["faiss"]

    def by_angle(train: np.ndarray, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        return search(normalize(train), normalize(queries), k)

    for name, (X, y) in {"MNIST": mnist(), "embeddings": embeddings(20_000, 384)}.items():
        row, pairs = {"Table": f"{name}, {len(X):,} x {X.shape[1]}"}, five_folds(y)
        for distance, theirs in (("euclidean", search), ("cosine", by_angle)):
            work = Work(distance=distance)
            ours = seconds(partial(_ours, X, y, pairs, work))
            peer = seconds(partial(expert_loop, theirs, X, y, pairs, work))
            row[distance] = f"{duration(ours)}, {times(peer / ours)}"
        yield row


def many_splits(tables: Tables) -> Iterator[Row]:
    """k 1 to 15 on 100 splits."""
    for name, X, y in tables.numeric():
        yield {"Table": name, **_race(X, y, draw_pairs(y, 100), Work())[0]}


def other_settings(tables: Tables) -> Iterator[Row]:
    """The speed-up over the fastest library that offers each setting."""
    settings = {
        "k to 200": Work(k=range(1, 201)),
        "Manhattan": Work(distance="manhattan"),
        "Minkowski 3": Work(distance="minkowski"),
        "Distance weights": Work(weights="distance"),
        "Standard scaling": Work(scale="standard"),
    }
    for name, X, y in tables.numeric():
        pairs = draw_pairs(y, 10)
        ratios = {title: _race(X, y, pairs, work)[2] for title, work in settings.items()}
        yield {"Table": name} | {title: times(ratio) for title, ratio in ratios.items()}


def special_tables(tables: Tables) -> Iterator[Row]:
    """Small tables, mixed columns with missing values, and a few rows repeated many times."""
    for name, load in (("Iris", load_iris), ("wine", load_wine)):
        X, y = load(return_X_y=True)
        yield {"Table": name, **_race(X, y, draw_pairs(y, 10), Work(), whole=True)[0]}
    if adult := tables.public("adult"):
        pairs = draw_pairs(adult[1], 10)
        ours = seconds(partial(_ours, *adult, pairs, Work()), 4)
        peer = seconds(partial(_one_hot_loop, *adult, pairs))
        yield {"Table": "adult", **_comparison(ours, "one-hot pipeline", peer)}
    rng = np.random.default_rng(0)
    distinct = rng.normal(size=(50, 8))
    for n_rows in (100_000, 1_000_000):
        X, y = distinct[rng.integers(0, 50, n_rows)], rng.integers(0, 3, n_rows)
        ours = seconds(partial(nearkin.sweep_k, X, y, splits=10), 4)
        yield {"Table": f"{n_rows:,} rows, 50 distinct", "nearkin": duration(ours)}
    for n_rows in (3000, 20_000):
        X = pd.DataFrame(rng.integers(0, 4, (n_rows, 8))).astype("category")
        sweep = partial(nearkin.sweep_k, X, rng.integers(0, 2, n_rows), splits=10)
        for distance in ("euclidean", "chebyshev"):
            ours = seconds(partial(sweep, distance=distance))
            yield {"Table": f"{n_rows:,} x 8 categories, {distance}", "nearkin": duration(ours)}


def _ours(X: np.ndarray | pd.DataFrame, y: np.ndarray, pairs: Pairs, work: Work) -> pd.DataFrame:
    return nearkin.sweep_k(X, y, splits=pairs, **asdict(work)).scores


def _race(
    X: np.ndarray, y: np.ndarray, pairs: Pairs, work: Work, whole: bool = False
) -> tuple[Row, float, float]:
    _check(X, y, pairs, work)
    name, search = fastest(X, y, pairs, work)
    most = 7 if len(X) > 1000 else 200
    one = split_seconds(search, X, y, pairs, work, 2 * _PEER_BUDGET)
    peer = one * len(pairs)
    if timed := pairs if whole else pairs[: int(_PEER_BUDGET / one)]:
        peer = seconds(partial(expert_loop, search, X, y, timed, work), most=most)
        peer *= len(pairs) / len(timed)
    ours = seconds(partial(_ours, X, y, pairs, work), most=most)
    return _comparison(ours, name, peer), ours, peer / ours


def _comparison(ours: float, name: str, peer: float) -> Row:
    return {
        "nearkin": duration(ours),
        "Fastest peer": f"{duration(peer)}, {name}",
        "Speed-up": times(peer / ours),
    }


def _check(X: np.ndarray, y: np.ndarray, pairs: Pairs, work: Work) -> None:
    """Hold a sample of predictions to brute force. Each gets a split of its own, to be seen."""
    singles = [(train, validate[:1]) for train, validate in pairs[:_N_CHECKED]]
    scores = _ours(X, y, [*singles, *pairs[:2]], work)
    settings = asdict(work)
    ks = list(settings.pop("k"))[:: len(work.k) // 15]
    for split, (train, [row]) in enumerate(singles):
        [winners], _ = reference.predict(X[train], y[train], X[[row]], ks, **settings)
        found = scores[(scores.split == split) & scores.k.isin(ks)].accuracy
        if found.tolist() != (winners == y[row]).tolist():
            raise AssertionError(f"Row {row} differs from brute force under {work}.")


def _grid_search(X: np.ndarray, y: np.ndarray, pairs: Pairs) -> float:
    """Return the time of its 150 fits, scaled up from as few as 2, with its workers started."""

    def search(ks: range, splits: Pairs) -> None:
        model = make_pipeline(MinMaxScaler(), KNeighborsClassifier())
        grid = {"kneighborsclassifier__n_neighbors": ks}
        GridSearchCV(model, grid, cv=splits, n_jobs=-1, refit=False).fit(X, y)

    if (sample := seconds(partial(search, range(7, 9), pairs[:1]), 3, 2)) > 0.4:
        return sample * 75
    return seconds(partial(search, Work().k, pairs[:2]), most=1) * 5


def _one_hot_loop(X: pd.DataFrame, y: np.ndarray, pairs: Pairs) -> None:
    words = X.select_dtypes(exclude="number").columns
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), words),
        remainder=MinMaxScaler(),
    )
    for train, validate in pairs:
        search = NearestNeighbors(n_neighbors=15, n_jobs=-1).fit(
            prepare.fit_transform(X.iloc[train])
        )
        found = search.kneighbors(prepare.transform(X.iloc[validate]))
        accuracies(found, y[train], y[validate], Work())
