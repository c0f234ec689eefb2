"""Look closely at the chosen model: its mistakes, and a picture of the classes."""

from dataclasses import replace

import numpy as np

from nearkin.features.dataset import Dataset
from nearkin.model.model import Model, Source
from nearkin.model.nearest import nearest_others
from nearkin.neighbors.threads import Threads
from nearkin.report.checks import run_checks
from nearkin.report.findings import MOST_NAMED, Findings, HardRow, Neighbor, Portrait, level_step
from nearkin.selection.outcome import Outcome
from nearkin.selection.plan import Plan
from nearkin.selection.scores import confusion_matrix
from nearkin.selection.splits import Splits
from nearkin.selection.sweep import sweep

_N_HARD_ROWS = 10
_N_NEIGHBORS = 5
_N_DRAWN_ROWS = 2000
_N_DRAWN_CLASSES = 30
_GRID = 200


def evaluate(
    model: Model,
    scaled: np.ndarray,
    splits: Splits,
    plan: Plan,
    winners: np.ndarray,
    outcome: Outcome,
    fixed_k: int,
) -> Findings:
    dataset = model.dataset
    setting, best = outcome.position(plan)
    fixed_k = min(fixed_k, int(splits.n_training.min()))
    if fixed_k in plan.ks:
        at_fixed_k = winners[setting, :, plan.ks.index(fixed_k)]
    else:
        chosen = replace(
            plan, ks=(fixed_k,), distances=(outcome.distance,), weights=(outcome.weights,)
        )
        at_fixed_k = sweep(dataset, splits, chosen).ravel()
    rows, _ = splits.validations
    truth, predicted = dataset.labels[rows], winners[setting, :, best]
    return Findings(
        fixed_k,
        confusion_matrix(truth, at_fixed_k, len(dataset.classes)),
        confusion_matrix(truth, predicted, len(dataset.classes)),
        run_checks(dataset, splits, plan, winners, outcome),
        _hard_rows(model, splits, predicted),
        _portrait(model, scaled),
    )


def _hard_rows(model: Model, splits: Splits, predicted: np.ndarray) -> list[HardRow]:
    labels, classes, ids = model.dataset.labels, model.dataset.classes, model.source.ids
    rows, _ = splits.validations
    is_wrong = predicted != labels[rows]
    n_wrong = np.bincount(rows[is_wrong], minlength=len(labels))
    hardest = np.lexsort((splits.times_validated, -n_wrong))[:_N_HARD_ROWS]
    hardest = hardest[n_wrong[hardest] > 0]
    if not len(hardest):
        return []
    distances, found = nearest_others(model, hardest, min(_N_NEIGHBORS, len(labels) - 1), Threads())
    return [
        HardRow(
            str(ids[row]),
            classes[labels[row]],
            classes[np.bincount(predicted[is_wrong & (rows == row)]).argmax()],
            int(n_wrong[row]),
            int(splits.times_validated[row]),
            [
                Neighbor(str(ids[other]), classes[labels[other]], float(f"{distance:.3g}"))
                for other, distance in zip(found[number], distances[number], strict=True)
            ],
        )
        for number, row in enumerate(hardest)
    ]


def _portrait(model: Model, scaled: np.ndarray) -> Portrait:
    dataset = model.dataset
    largest = np.argsort(-dataset.class_sizes, kind="stable")[:_N_DRAWN_CLASSES]
    rows = np.flatnonzero(np.isin(dataset.labels, largest))
    rows = np.random.default_rng(0).choice(rows, min(len(rows), _N_DRAWN_ROWS), replace=False)
    labels, values = dataset.labels[rows], model.complete[rows]
    too_many_to_name = np.array([len(f.categories) > MOST_NAMED for f in dataset.features])
    columns = np.lexsort((-_separation(values, labels), too_many_to_name))[:3]

    pair = columns[:2]
    features = tuple(dataset.features[column] for column in pair)
    sample = Dataset(features, np.ascontiguousarray(values[:, pair]), dataset.classes, labels)
    settings = model.settings.model_copy(update={"k": min(model.settings.k, len(rows))})
    flat = Model.fit(sample, settings, Source(rows), Threads())
    limits = np.array([[0.0, 1.0], [0.0, 1.0]])
    for axis in range(len(pair)):
        limits[axis] = _limits(sample.values[:, axis])
    x, y = (low + (np.arange(_GRID) + 0.5) * (high - low) / _GRID for low, high in limits)
    grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)[:, : len(pair)]
    grid = np.where(sample.is_category, grid.round(), grid)
    regions = flat.predict(grid, Threads(), shares=False).labels.reshape(_GRID, _GRID)
    return Portrait(columns, labels, values[:, columns], scaled[rows][:, columns], limits, regions)


def _separation(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the share of each column's variance that lies between the classes."""
    centered = (values - values.mean(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-300)
    between = sum(
        centered[labels == label].sum(axis=0) ** 2 / size
        for label, size in zip(*np.unique(labels, return_counts=True), strict=True)
    )
    return (between / np.maximum((centered**2).sum(axis=0), 1e-300)).round(9)


def _limits(column: np.ndarray) -> tuple[float, float]:
    """Return an axis's range: whole cells if it has few levels, or else all but far outliers."""
    low, high = column.min(), column.max()
    padding = level_step(column) / 2 or (low == high) * max(0.5, abs(low) * 1e-6)
    if not padding:
        inner_low, inner_high = np.quantile(column, [0.02, 0.98])
        if reach := (inner_high - inner_low) / 2:
            low, high = max(low, inner_low - reach), min(high, inner_high + reach)
        padding = (high - low) / 20
    return low - padding, high + padding
