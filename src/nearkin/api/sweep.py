"""Sweep k from Python: arrays, DataFrames and splitters in."""

from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from nearkin.api.result import Sweep
from nearkin.base.errors import InputError
from nearkin.columns.inputs import Inputs, read_inputs
from nearkin.params.keys import Interface, Key, SettingError, Settings, interface
from nearkin.params.sections import MAX_K, Params
from nearkin.params.validate import params_from
from nearkin.selection.copies import distance_to_screen
from nearkin.selection.grouping import copies_that_matter
from nearkin.selection.plan import make_plan
from nearkin.selection.setup import SweepSetup, Workers
from nearkin.splits.draw import draw_splits, splits_for
from nearkin.splits.splits import Splits, splits_from_pairs


def sweep_k(
    X: Any,
    y: Any,
    k: Any = None,
    splits: Any = "auto",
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
    gap: int | str = 0,
    class_weight: str | dict[Any, float] | None = None,
    score: str | None = None,
    rule: str = "best",
    impute_k: int = 5,
    log_target: bool | None = None,
    boost: bool | None = None,
    not_missing: Any = (),
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Score every k on every split, with scaling, imputation and learning fitted inside each.

    `X` is an array or a DataFrame, which may have missing values and categories. `k` lists the
    values to try: by default 1 to 15, or up to 128 with a learned variant. `splits` is a count,
    "auto" for ten or fewer as the table needs, "leave_one_out", a scikit-learn splitter, or
    (train, validation) pairs of positions.

    `groups` and `time` give a value for each row, or name a column of X. `groups` may also be
    "duplicates", or False to let copied rows part; `time` may be "row". The other arguments are
    those of params.yaml.
    """
    settings: Settings = {
        Key.K: k,
        Key.N_SPLITS: splits,
        Key.DISTANCES: distance,
        Key.P: p,
        Key.SCALE: scale,
        Key.WEIGHTS: weights,
        Key.TIES: ties,
        Key.SEED: seed,
        Key.VARIANTS: variant,
        Key.TASK: task,
        Key.TEST_SIZE: test_size,
        Key.STRATIFY: stratify,
        Key.GROUP: groups,
        Key.TIME: time,
        Key.GAP: gap,
        Key.CLASS_WEIGHT: class_weight,
        Key.SCORE: score,
        Key.RULE: rule,
        Key.IMPUTE_K: impute_k,
        Key.LOG_TARGET: log_target,
        Key.BOOST: boost,
        Key.NOT_MISSING: not_missing,
    }
    return sweep_arrays(X, y, settings, Workers(n_jobs, scheduler), "function")


def sweep_arrays(X: Any, y: Any, settings: Settings, workers: Workers, caller: Interface) -> Sweep:
    """Run `sweep_k` for one of the interfaces in Python."""
    splits, groups = settings[Key.N_SPLITS], settings[Key.GROUP]
    with_row_order = settings[Key.TIME] is not False
    # These are objects, which params.yaml could not hold.
    objects = {Key.K, Key.GROUP, Key.TIME}
    if not isinstance(splits, Integral):
        objects.add(Key.N_SPLITS)
    are_drawn = isinstance(splits, Integral) or (isinstance(splits, str) and splits == "auto")
    if not are_drawn and settings[Key.TIME] is None:  # The caller's own splits overrule any dates.
        settings = settings | {Key.TIME: False}
    if isinstance(settings.get(Key.CLASS_WEIGHT), dict):
        objects.add(Key.CLASS_WEIGHT)

    with interface(caller):
        params = params_from({key: value for key, value in settings.items() if key not in objects})
        ks = _k_values(settings[Key.K])
        inputs = read_inputs(X, y, params.load.task, settings, params.sweep.may_learn)
        _require_variety(inputs)
        finds_copies = are_drawn and groups is None
        learned = None
        if finds_copies:
            learned = distance_to_screen(inputs.dataset, params.sweep.may_learn)
            copies = copies_that_matter(inputs.dataset, learned, params.sweep.may_learn, workers)
            inputs = replace(inputs, dataset=replace(inputs.dataset, group=copies))
        # The final model would learn the same again, unless its rows are grouped or imputed.
        if inputs.dataset.groups is not None or inputs.dataset.has_missing:
            learned = None
        if are_drawn:
            chosen = splits_for(inputs.dataset, params)
        else:
            chosen = _given_splits(splits, inputs, params, X)
        plan = make_plan(inputs.dataset, chosen, params, ks)
        setup = SweepSetup.of(inputs.dataset, chosen, plan, workers)
        may_part_copies = not finds_copies and not inputs.dataset.group
        return Sweep(
            setup, params.select_k, caller, inputs, with_row_order, may_part_copies, learned
        )


def _require_variety(inputs: Inputs) -> None:
    target = inputs.dataset.target
    if not np.ptp(target.values):
        value = target.text(target.values[0])
        raise InputError(
            f"y holds only one {target.noun}, {value}, in n_samples = {len(target.values):,} "
            "rows. Give rows of at least two."
        )


def _k_values(k: Any) -> list[int]:
    if k is None:
        return []
    values = list(islice(k, MAX_K + 1)) if np.iterable(k) else [k]
    if not values or not all(isinstance(v, Integral) and 1 <= int(v) <= MAX_K for v in values):
        raise SettingError(
            Key.K,
            f"is {k!r:.60}, but it should be whole numbers from 1 to {MAX_K:,}, such as "
            "range(1, 16).",
        )
    return list(map(int, values))


def _given_splits(splits: Any, inputs: Inputs, params: Params, X: Any) -> Splits:
    dataset = inputs.dataset
    if type(splits).__name__ == "LeaveOneOut" or (
        isinstance(splits, str) and splits == "leave_one_out"
    ):
        return draw_splits(dataset, params.split.model_copy(update={"method": "leave_one_out"}))
    if isinstance(splits, str) or not (hasattr(splits, "split") or np.iterable(splits)):
        raise SettingError(
            Key.N_SPLITS,
            f'is {splits!r:.60}, but it should be a count, "auto", "leave_one_out", a '
            "splitter, or a list of (train, validation) pairs.",
        )
    if hasattr(splits, "split"):
        # A splitter sorts the groups, so it has to see them as they were given.
        groups = inputs.given_groups
        if groups is None or np.any(groups != groups) or None in groups:
            groups = dataset.groups
        splits = splits.split(X, dataset.target.values, groups)
    pairs = splits_from_pairs(splits, len(dataset))
    return replace(pairs, groups=dataset.groups, gap=params.split.gap)
