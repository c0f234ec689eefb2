"""Reach a sweep's own predictions, which the public API keeps to itself."""

import numpy as np

from nearkin.data.classes import Classes
from nearkin.data.dataset import Dataset
from nearkin.data.feature import Feature
from nearkin.data.numbers import Numbers
from nearkin.params.sections import Params
from nearkin.selection.plan import make_plan
from nearkin.selection.setup import SweepSetup, Workers
from nearkin.selection.sweep import predict_validations


def dataset_of(labels, values=None, categorical=(), **links):
    """Labels that are floats are numbers, and any others are classes."""
    labels = np.array(list(labels))
    names, codes = np.unique(labels, return_inverse=True)
    target = Classes(codes.astype(np.int32), tuple(map(str, names)))
    values = np.arange(len(codes), dtype=float)[:, None] if values is None else values
    features = tuple(
        Feature(f"x{j}", "category", tuple("0123456789")) if j in categorical else Feature(f"x{j}")
        for j in range(values.shape[1])
    )
    return Dataset(
        features, values, Numbers(labels) if labels.dtype.kind == "f" else target, **links
    )


def predictions_of(dataset, splits, ks, scale="minmax", distance=None, **sweep):
    """Return the predictions (n_candidates, n_validations, n_ks)."""
    params = Params(
        load={"path": "", "target": None},
        scale={"method": scale},
        sweep={"distances": distance, **sweep},
    )
    plan = make_plan(dataset, splits, params, ks)
    return predict_validations(SweepSetup.of(dataset, splits, plan, Workers())).values
