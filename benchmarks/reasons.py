"""Shapley values of a tuned model, against shap's for a default random forest."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import nearkin
from benchmarks.measure import Row, duration, seconds, times
from benchmarks.tables import Tables

_N_QUERIES, _N_PEER_QUERIES = 1000, 20


def against_tree_explainer(tables: Tables) -> Iterator[Row]:
    """The reasons of 1,000 rows. TreeExplainer is timed on 20 of them, and scaled up."""
    import shap

    for n_rows, n_columns in ((300, 20), (1000, 20), (10_000, 20), (2000, 200)):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n_rows + _N_QUERIES, n_columns))
        y = X[:, :8] @ np.linspace(1, 0.2, 8) + X[:, 0] * X[:, 1] + rng.normal(size=len(X))
        known, queries = X[:n_rows], X[n_rows:]
        row = {"Training table": f"{n_rows:,} x {n_columns}"}
        for task, ours, theirs, labels in (
            ("Classes", nearkin.KNNClassifierCV, RandomForestClassifier, y[:n_rows] > 0),
            ("Numbers", nearkin.KNNRegressorCV, RandomForestRegressor, y[:n_rows]),
        ):
            model = ours().fit(known, labels)
            explainer = shap.TreeExplainer(theirs(n_jobs=-1, random_state=0).fit(known, labels))
            own = seconds(partial(model.reasons, queries))
            few = partial(explainer.shap_values, queries[:_N_PEER_QUERIES], check_additivity=False)
            peer = seconds(few) * _N_QUERIES / _N_PEER_QUERIES
            row[task] = f"{duration(own)}, {times(peer / own)}"
        yield row
