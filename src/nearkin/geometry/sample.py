"""The rows that learning looks at. Their number is bounded, so its cost stops growing."""

from dataclasses import dataclass, replace

import numpy as np

from nearkin.base.arrays import in_order_of_appearance
from nearkin.data.classes import Classes
from nearkin.data.dataset import Dataset
from nearkin.splits.order import content_order

N_FOLDS = 4
_N_RUNS = 3 * N_FOLDS  # of time
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 32_768, 4096, 4_000_000


@dataclass(frozen=True)
class Sample:
    """Rows in a shuffled order that their content decides."""

    values: np.ndarray  # (n_rows, n_features), without gaps
    columns: np.ndarray  # the features that vary, in an order that their content decides
    is_category: np.ndarray  # (n_features,)
    labels: np.ndarray  # (n_rows,): codes among `classes`, or else standardized numbers
    classes: np.ndarray | None  # the target's classes that occur
    unit: float  # what a label of 1 stands for, in numbers
    center: float
    groups: np.ndarray  # (n_rows,): a row never learns from its own group, which may be itself
    runs: np.ndarray | None  # (n_rows,): runs of time. A row learns from earlier runs alone
    folds: np.ndarray  # (n_rows,): whole groups or runs, to hold out in turn

    @property
    def outputs(self) -> np.ndarray:
        """The target as columns (n_rows, n_outputs) of numbers: one for each class."""
        if self.classes is None:
            return self.labels[:, None]
        return (self.labels[:, None] == np.arange(len(self.classes))).astype(np.float32)


def draw_sample(dataset: Dataset) -> Sample:
    """Sample a dataset that has no gaps."""
    rows, columns = content_order(_without_unused_codes(dataset))
    size = min(len(rows), max(min(_MOST_ROWS, _MOST_CELLS // len(columns)), _FEWEST_ROWS))
    # Even steps take their share of each set of equal rows, which lie together.
    part = dataset.take(rows[np.random.default_rng(0).permutation(size) * len(rows) // size])

    groups = np.arange(size) if part.groups is None else in_order_of_appearance(part.groups)
    runs, folds = None, groups % N_FOLDS
    if part.times is not None:
        runs = np.searchsorted(np.sort(part.times), part.times) * _N_RUNS // size
        folds = runs * N_FOLDS // _N_RUNS
    classes, center, unit = None, 0.0, 1.0
    if isinstance(part.target, Classes):
        classes, labels = np.unique(part.target.values, return_inverse=True)
    else:
        labels = part.target.values.clip(*usual_range(np.sort(part.target.values)))
        center, unit = labels.mean(), labels.std() or 1.0
        labels = (labels - center) / unit
    columns = columns[(part.values != part.values[0]).any(axis=0)[columns]]
    shared = (part.values, columns, part.is_category)
    return Sample(*shared, labels, classes, unit, center, groups, runs, folds)


def usual_range(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the range of values sorted along their last axis, without any far outliers."""
    trim = ordered.shape[-1] // 20
    least, low, high, most = (ordered[..., at] for at in (0, trim, -1 - trim, -1))
    reach = np.where(high > low, 2 * (high - low), np.inf)
    return np.maximum(least, low - reach), np.minimum(most, high + reach)


def _without_unused_codes(dataset: Dataset) -> Dataset:
    """Number categories and classes as a table of these rows alone would."""

    def renumbered(codes: np.ndarray) -> np.ndarray:
        codes = codes.astype(np.int64)
        return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]

    values, target = dataset.values, dataset.target
    if dataset.is_category.any():
        values = values.copy()
        for j in np.flatnonzero(dataset.is_category):
            values[:, j] = renumbered(values[:, j])
    if isinstance(target, Classes):
        target = replace(target, values=renumbered(target.values))
    return replace(dataset, values=values, target=target)
