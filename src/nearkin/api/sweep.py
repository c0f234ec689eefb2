"""Sweep k from Python: arrays, DataFrames and splitters in."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from nearkin.api.result import Sweep
from nearkin.base.errors import InputError, renamed
from nearkin.evaluation.validation import Swept
from nearkin.features.inputs import Inputs, read_inputs, with_copies
from nearkin.params.sections import MAX_K, Params
from nearkin.params.validate import params_from_arguments
from nearkin.selection.draw import draw_splits, splits_for
from nearkin.selection.plan import make_plan
from nearkin.selection.splits import Splits, splits_from_pairs
from nearkin.tables.target import Classes

# The key in params.yaml of each argument that is one.
_KEYS = {
    "task": "load.task",
    "scale": "scale.method",
    "impute_k": "impute.k",
    "splits": "split.n_splits",
    "test_size": "split.test_size",
    "stratify": "split.stratify",
    "groups": "split.group",
    "time": "split.time",
    "gap": "split.gap",
    "seed": "split.seed",
    "variant": "sweep.variants",
    "distance": "sweep.distances",
    "p": "sweep.p",
    "weights": "sweep.weights",
    "class_weight": "sweep.class_weight",
    "ties": "sweep.ties",
    "score": "select_k.score",
    "rule": "select_k.rule",
}


def sweep_k(
    X: Any,
    y: Any,
    k: Any = None,
    splits: Any = 10,
    distance: str | list[str] | None = None,
    p: float = 2,
    scale: str = "minmax",
    weights: str | list[str] | None = None,
    ties: str = "shared",
    seed: int = 0,
    *,
    variant: str | list[str] | None = "plain",
    task: str | None = None,
    test_size: float = 0.3,
    stratify: bool = True,
    groups: Any = None,
    time: Any = None,
    gap: int = 0,
    class_weight: str | dict[Any, float] | None = None,
    score: str | None = None,
    rule: str = "best",
    impute_k: int = 5,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Score every k on every split, with scaling, imputation and learning fitted inside each.

    `X` is an array or a DataFrame, which may have gaps and categories. `k` lists the values to
    try: by default 1 to 15, or up to 128 with a learned variant. `splits` is a count,
    "leave_one_out", a scikit-learn splitter, or (train, validation) pairs of positions.

    `groups` and `time` give a value for each row, or name a column of X. `groups` may also be
    "duplicates", or False to let copied rows part; `time` may be "row". The other arguments are
    those of params.yaml.
    """
    return run_sweep(X, y, locals(), {})


def run_sweep(
    X: Any, y: Any, given: Mapping[str, Any], names: Mapping[str, str], keep: bool = False
) -> Sweep:
    """Run `sweep_k` on the arguments in `given`. `names` says what the caller calls them."""
    splits, groups, class_weight = given["splits"], given["groups"], given.get("class_weight")
    settings = {**given, "groups": None, "time": None}
    settings["splits"] = splits if isinstance(splits, Integral) else 1
    settings["class_weight"] = None if isinstance(class_weight, dict) else class_weight
    called = {key: names.get(name, name) for name, key in _KEYS.items()}
    params = params_from_arguments(
        {key: (called[key], settings[name]) for name, key in _KEYS.items() if name in settings}
    )
    ks = () if given["k"] is None else _k_values(given["k"], names.get("k", "k"))
    try:
        inputs = read_inputs(X, y, params.load.task, class_weight, groups, given["time"])
        _require_variety(inputs)
        if isinstance(splits, Integral) and groups is None:
            inputs = with_copies(inputs, is_heeded=True)
        chosen = _splits(splits, inputs, params, X, called["split.n_splits"])
        plan = make_plan(inputs.dataset, chosen, params, ks, k_name="The largest k")
        swept = Swept(inputs.dataset, chosen, plan, None, given["n_jobs"], given.get("scheduler"))
        return Sweep(swept, params.select_k, keep, inputs, called)
    except InputError as error:
        raise InputError(renamed(str(error), called)) from None


def _require_variety(inputs: Inputs) -> None:
    target = inputs.dataset.target
    if not np.ptp(target.values):
        kind, value = "class" if isinstance(target, Classes) else "value", target.values[0]
        raise InputError(
            f"y holds only one {kind}, {target.text(value)}, in n_samples = {len(target.values):,} "
            "rows. Give rows of at least two."
        )


def _k_values(k: Any, name: str) -> list[int]:
    values = list(islice(k, MAX_K + 1)) if np.iterable(k) else [k]
    if not values or not all(isinstance(v, Integral) and 1 <= int(v) <= MAX_K for v in values):
        raise InputError(
            f"{name} is {k!r:.60}, but it should be whole numbers from 1 to {MAX_K:,}, such as "
            "range(1, 16)."
        )
    return list(map(int, values))


def _splits(splits: Any, inputs: Inputs, params: Params, X: Any, name: str) -> Splits:
    dataset = inputs.dataset
    if isinstance(splits, Integral):
        return splits_for(dataset, params)
    if type(splits).__name__ == "LeaveOneOut" or (
        isinstance(splits, str) and splits == "leave_one_out"
    ):
        return draw_splits(dataset, params.split.model_copy(update={"method": "leave_one_out"}))
    if isinstance(splits, str) or not (hasattr(splits, "split") or np.iterable(splits)):
        raise InputError(
            f'{name} is {splits!r:.60}, but it should be a count, "leave_one_out", a splitter, '
            "or a list of (train, validation) pairs."
        )
    if hasattr(splits, "split"):
        # A splitter sorts the groups, so it has to see them as they were given.
        groups = inputs.given_groups
        if groups is None or np.any(groups != groups) or None in groups:
            groups = dataset.groups
        splits = splits.split(X, dataset.target.values, groups)
    pairs = splits_from_pairs(splits, len(dataset))
    return replace(pairs, groups=dataset.groups, gap=params.split.gap)
