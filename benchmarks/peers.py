"""What an expert would write with the best exact libraries, each on every core."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.tables import Pairs

Found = tuple[np.ndarray, np.ndarray]
Search = Callable[[np.ndarray, np.ndarray, int], Found]

_POWERS = {"euclidean": 2, "manhattan": 1, "minkowski": 3}
logging.getLogger("sklearnex").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Work:
    """One sweep's settings, in the names that `sweep_k` uses."""

    k: range = range(1, 16)
    distance: str = "euclidean"
    p: int = 3
    weights: str = "uniform"
    scale: str = "minmax"


def _estimator(
    package: str, algorithm: str, distance: str, train: np.ndarray, queries: np.ndarray, k: int
) -> Found:
    metric = {"metric": distance, "p": _POWERS.get(distance, 2)}
    search = import_module(f"{package}.neighbors").NearestNeighbors
    return (
        search(n_neighbors=k, algorithm=algorithm, n_jobs=-1, **metric)
        .fit(train)
        .kneighbors(queries)
    )


def _faiss(distance: str, train: np.ndarray, queries: np.ndarray, k: int) -> Found:
    import faiss

    metrics = {2: faiss.METRIC_L2, 1: faiss.METRIC_L1, 3: faiss.METRIC_Lp}
    index = faiss.IndexFlat(train.shape[1], metrics[_POWERS[distance]])
    index.metric_arg = _POWERS[distance]
    index.add(train.astype(np.float32))
    sums, rows = index.search(queries.astype(np.float32), k)
    return np.maximum(sums, 0) ** (1 / _POWERS[distance]), rows


def _scipy(distance: str, train: np.ndarray, queries: np.ndarray, k: int) -> Found:
    tree = cKDTree(train, balanced_tree=False)
    return tree.query(queries, k, p=_POWERS[distance], workers=-1)


def _pykdtree(train: np.ndarray, queries: np.ndarray, k: int) -> Found:
    from pykdtree.kdtree import KDTree

    return KDTree(train).query(queries, k)


def searches(distance: str, n_columns: int) -> dict[str, Search]:
    """Return the installed libraries that offer a distance."""
    found: dict[str, Search] = {
        "scikit-learn brute": partial(_estimator, "sklearn", "brute", distance),
        "scikit-learn tree": partial(_estimator, "sklearn", "kd_tree", distance),
    }
    found["cKDTree"] = partial(_scipy, distance)
    if find_spec("faiss"):
        found["faiss"] = partial(_faiss, distance)
    if find_spec("sklearnex"):
        found["intelex brute"] = partial(_estimator, "sklearnex", "brute", distance)
    if distance == "euclidean" and find_spec("sklearnex"):
        found["intelex tree"] = partial(_estimator, "sklearnex", "kd_tree", distance)
    if distance == "euclidean" and find_spec("pykdtree") and n_columns < 128:
        found["pykdtree"] = _pykdtree
    return found


def accuracies(found: Found, labels: np.ndarray, truth: np.ndarray, work: Work) -> list[float]:
    """Vote for every k along one list of neighbors."""
    distances, rows = found
    n_classes = labels.max() + 1
    votes = np.zeros(len(rows) * n_classes, np.float32)
    cells = (labels[rows] + n_classes * np.arange(len(rows))[:, None]).T.copy()
    result = []
    for rank in range(work.k[-1]):
        votes[cells[rank]] += 1 if work.weights == "uniform" else 1 / (distances[:, rank] + 1e-30)
        result.append(np.mean(votes.reshape(-1, n_classes).argmax(axis=1) == truth))
    return result


def expert_loop(
    search: Search, X: np.ndarray, y: np.ndarray, pairs: Pairs, work: Work
) -> np.ndarray:
    """In each split: scale on the training rows, search once, and vote for every k."""
    scores = []
    for train, validate in pairs:
        known = X[train]
        spread = np.ptp(known, axis=0) if work.scale == "minmax" else known.std(axis=0)
        origin, factor = (
            known.min(axis=0) if work.distance == "cosine" else known[0].copy(),
            1 / np.where(spread > 0, spread, np.inf),
        )
        found = search((known - origin) * factor, (X[validate] - origin) * factor, work.k[-1])
        scores.append(accuracies(found, y[train], y[validate], work))
    return np.array(scores)


def split_seconds(
    search: Search, X: np.ndarray, y: np.ndarray, pairs: Pairs, work: Work, budget: float
) -> float:
    """Return the time of one split. If that is over the budget, it is scaled up from a part."""
    train, validate = pairs[0]

    def cost(n_queries: int) -> float:
        start = time.perf_counter()
        expert_loop(search, X, y, [(train, validate[:n_queries])], work)
        return time.perf_counter() - start

    fixed, n_queries = min(cost(1), cost(1)), 16
    while (varying := cost(n_queries) - fixed) < budget / 4 and n_queries < len(validate):
        n_queries *= 4
    return fixed + varying * max(len(validate) / n_queries, 1)


def fastest(X: np.ndarray, y: np.ndarray, pairs: Pairs, work: Work) -> tuple[str, Search]:
    """Race the libraries on one split: briefly, so that the hopeless drop out, and then in full."""
    contenders = searches(work.distance, X.shape[1])
    rough = {name: split_seconds(contenders[name], X, y, pairs, work, 0.2) for name in contenders}
    best = min(rough, key=rough.__getitem__)
    if len(close := [name for name in rough if rough[name] <= 3 * rough[best]]) > 1:
        trials = [name for name in close for _ in range(4 if rough[best] < 0.2 else 1)]
        best = min(trials, key=lambda name: split_seconds(contenders[name], X, y, pairs, work, 2))
    return best, contenders[best]
