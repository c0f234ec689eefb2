"""The estimators against scikit-learn's."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale

import nearkin
from benchmarks.measure import Row, duration, megabytes, peak_bytes, seconds, times
from benchmarks.tables import Tables, gaussian, with_missing
from tests import reference

_N_QUERIES = 10_000


def imputer(tables: Tables) -> Iterator[Row]:
    """KNNImputer.fit_transform with 10% missing values, or 4% in the wide table."""
    inputs = {
        "Gaussian, 20,000 x 10": with_missing(gaussian(20_000, 10)[0]),
        "Gaussian, 150 x 2,500": with_missing(gaussian(150, 2500)[0], 0.04),
    }
    if satellite := tables.public("Satellite"):
        inputs["Satellite"] = with_missing(satellite[0].to_numpy(float))
    for name, X in inputs.items():
        ours, peer = (partial(kind().fit_transform, X) for kind in (nearkin.KNNImputer, KNNImputer))
        np.testing.assert_allclose(ours()[:3], reference.impute(X, X[:3]), atol=1e-12)
        our_time, peer_time = seconds(ours), seconds(peer)
        yield {
            "Table": name,
            "nearkin": f"{duration(our_time)}, {megabytes(peak_bytes(ours))}",
            "scikit-learn": f"{duration(peer_time)}, {megabytes(peak_bytes(peer))}",
            "Speed-up": times(peer_time / our_time),
        }


def classifier(tables: Tables) -> Iterator[Row]:
    """KNNClassifier against scikit-learn's fastest algorithm, which is given scaled rows."""
    for name, X, y in tables.numeric():
        rng = np.random.default_rng(0)
        order = rng.permutation(len(X))
        train, queries = order[len(X) // 4 :], rng.choice(order[: len(X) // 4], _N_QUERIES)
        ours = _times(nearkin.KNNClassifier(), X, y, train, queries)
        peers = [
            _times(
                KNeighborsClassifier(algorithm=kind, n_jobs=n_jobs),
                minmax_scale(X),
                y,
                train,
                queries,
            )
            for kind, n_jobs in (("brute", None), ("kd_tree", -1), ("kd_tree", None))
            if kind == "brute" or X.shape[1] < 100
        ]
        titles = ("Fit, and 10,000 queries", "One query", "Fit, and one query")
        yield {"Table": name} | {
            title: f"{duration(our)}, {times(peer / our)}"
            for title, our, peer in zip(titles, ours, np.min(peers, axis=0), strict=True)
        }


def _times(
    model: Any, X: np.ndarray, y: np.ndarray, train: np.ndarray, queries: np.ndarray
) -> tuple[float, float, float]:
    known, labels, rows = X[train], y[train], X[queries]
    batch = seconds(lambda: model.fit(known, labels).predict(rows), 1)
    single = seconds(lambda: [model.predict(row[None]) for row in rows[:50]], 1) / 50
    return batch, single, seconds(lambda: model.fit(known, labels).predict(rows[:1]), 0.5)
