"""Sweep k from Python: arrays, DataFrames and splitters in."""

from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from nearkin.api.result import Sweep
from nearkin.errors import InputError
from nearkin.features import frames
from nearkin.features.dataset import Dataset
from nearkin.params.sections import MAX_K, SplitParams
from nearkin.params.validate import params_from_arguments
from nearkin.selection.plan import Plan, usual_k_max
from nearkin.selection.splits import Splits, draw_splits, groups_of, splits_from_pairs


def sweep_k(
    X: Any,
    y: Any,
    k: Any = None,
    splits: Any = 10,
    distance: str | list[str] = "euclidean",
    p: float = 2,
    scale: str = "minmax",
    weights: str | list[str] = "uniform",
    ties: str = "shared",
    seed: int = 0,
    *,
    test_size: float = 0.3,
    stratify: bool = True,
    groups: Any = None,
    class_weight: str | dict[Any, float] | None = None,
    score: str = "accuracy",
    rule: str = "best",
    impute_k: int = 5,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Score every k on every split, with scaling and imputation fitted inside each split.

    `X` is an array or a DataFrame, which may have gaps and categories. `k` lists the values to
    try: by default 1 to 15, or as many as a small table allows. `splits` is a count,
    "leave_one_out", a scikit-learn splitter, or (train, validation) pairs of positions. `groups`
    gives each row's group, or is "duplicates". The other arguments are those of params.yaml.
    """
    by_name = None if isinstance(class_weight, dict) else class_weight
    params = params_from_arguments(
        {
            "scale.method": ("scale", scale),
            "impute.k": ("impute_k", impute_k),
            "split.n_splits": ("splits", splits if isinstance(splits, Integral) else 1),
            "split.test_size": ("test_size", test_size),
            "split.stratify": ("stratify", stratify),
            "split.seed": ("seed", seed),
            "sweep.distances": ("distance", distance),
            "sweep.p": ("p", p),
            "sweep.weights": ("weights", weights),
            "sweep.class_weight": ("class_weight", by_name),
            "sweep.ties": ("ties", ties),
            "select_k.score": ("score", score),
            "select_k.rule": ("rule", rule),
        }
    )
    ks = None if k is None else _k_values(k)

    rows = frames.as_rows(X)
    features = frames.learn_features(rows)
    classes, labels = frames.encode_labels(y, len(rows))
    if len(classes) < 2:
        raise InputError(f"y holds only one class, {classes[0]}. Give rows of at least two.")
    by_duplicates = isinstance(groups, str) and groups == "duplicates"
    codes = None if groups is None or by_duplicates else _group_codes(groups, len(rows))
    names, given = tuple(map(str, classes)), frames.encode_class_weights(class_weight, classes)
    dataset = Dataset(features, frames.encode_rows(rows, features), names, labels, codes, given)

    split = params.split.model_copy(update={"group": "duplicates" if by_duplicates else None})
    chosen = _splits(splits, dataset, split, rows)
    ks = ks or list(range(1, usual_k_max(chosen) + 1))
    plan = Plan.of(params, ks, k_name="The largest k")
    return Sweep(dataset, chosen, plan, params.select_k, n_jobs, scheduler)


def _k_values(k: Any) -> list[int]:
    values = list(islice(k, MAX_K + 1)) if np.iterable(k) else [k]
    if not values or not all(isinstance(v, Integral) and 1 <= int(v) <= MAX_K for v in values):
        raise InputError(
            f"k is {k!r:.60}, but it should be whole numbers from 1 to {MAX_K:,}, such as "
            "range(1, 16)."
        )
    return list(map(int, values))


def _group_codes(groups: Any, n_rows: int) -> np.ndarray:
    if np.shape(groups) != (n_rows,):
        raise InputError(
            f'groups should have one value for each of {n_rows:,} rows, or be "duplicates".'
        )
    codes, _ = pd.factorize(np.asarray(groups))
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes


def _splits(splits: Any, dataset: Dataset, params: SplitParams, rows: Any) -> Splits:
    if isinstance(splits, Integral):
        return draw_splits(dataset, params)
    if type(splits).__name__ == "LeaveOneOut" or (
        isinstance(splits, str) and splits == "leave_one_out"
    ):
        return draw_splits(dataset, params.model_copy(update={"method": "leave_one_out"}))
    if isinstance(splits, str) or not (hasattr(splits, "split") or np.iterable(splits)):
        raise InputError(
            f'splits is {splits!r:.60}, but it should be a count, "leave_one_out", a splitter, '
            "or a list of (train, validation) pairs."
        )
    groups = groups_of(dataset, params)
    if hasattr(splits, "split"):
        splits = splits.split(rows, dataset.labels, groups)
    return replace(splits_from_pairs(splits, len(dataset)), groups=groups)
