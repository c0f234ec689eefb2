"""The rows that learning looks at. Their number is bounded, so its cost stops growing."""

from dataclasses import dataclass, replace

import numpy as np

from nearkin.base.arrays import class_indicators, in_order_of_appearance
from nearkin.data.dataset import Dataset
from nearkin.data.target import Target
from nearkin.splits.order import content_order

N_FOLDS = 4
_N_PERIODS = 3 * N_FOLDS
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 32_768, 4096, 4_000_000


@dataclass(frozen=True)
class Sample:
    """Rows in a shuffled order that their content decides."""

    rows: np.ndarray  # their positions in the dataset
    values: np.ndarray  # (n_rows, n_features), none missing
    columns: np.ndarray  # the features that vary, in an order that their content decides
    is_category: np.ndarray  # (n_features,)
    is_classes: bool
    labels: np.ndarray  # (n_rows,): class codes, or else standardized numbers
    unclipped: np.ndarray  # the same, with far outliers left where they are
    center: float  # a number is center + unit * label
    unit: float
    groups: np.ndarray  # (n_rows,): a row never learns from its own group, which may be itself
    periods: np.ndarray | None  # (n_rows,): in time. A row learns from earlier periods alone
    folds: np.ndarray  # (n_rows,): whole groups or periods, to hold out in turn

    def with_labels(self, target: Target) -> Sample:
        """Return the same rows, with a numeric target on another scale."""
        if self.is_classes:
            return self
        labels, center, unit = _standardized(target.values)
        unclipped = (target.values[self.rows] - center) / unit
        return replace(
            self, labels=labels[self.rows], unclipped=unclipped, center=center, unit=unit
        )

    @property
    def has_far_labels(self) -> bool:
        return bool((self.labels != self.unclipped).any())

    def with_far_labels(self) -> Sample:
        spread = self.unclipped.std()
        labels = self.unclipped / spread
        return replace(self, labels=labels, unclipped=labels, unit=self.unit * spread)

    def outputs(self, most_classes: int) -> np.ndarray:
        """Return the target as columns: the number, or an indicator of each commonest class."""
        if not self.is_classes:
            return self.labels[:, None]
        return class_indicators(self.labels, most_classes)


def draw_sample(dataset: Dataset) -> Sample:
    """Sample a dataset that has no missing values."""
    target = dataset.target
    is_classes = target.task == "classes"
    if is_classes:
        labels, center, unit = target.values, 0.0, 1.0
        target = replace(target, values=_renumbered(labels))
    else:
        labels, center, unit = _standardized(target.values)

    # Codes that no row has must not change the order, or a split would differ from a fit on it.
    values = dataset.values.copy() if dataset.is_category.any() else dataset.values
    for column in np.flatnonzero(dataset.is_category):
        values[:, column] = _renumbered(values[:, column])
    rows, columns = content_order(replace(dataset, values=values, target=target))

    size = min(len(rows), max(min(_MOST_ROWS, _MOST_CELLS // len(columns)), _FEWEST_ROWS))
    # Even steps take their share of each set of equal rows, which lie together.
    rows = rows[np.random.default_rng(0).permutation(size) * len(rows) // size]
    part = dataset.take(rows)
    varies = (part.values != part.values[0]).any(axis=0)

    groups = np.arange(size) if part.groups is None else in_order_of_appearance(part.groups)
    periods, folds = None, groups % N_FOLDS
    if part.times is not None:
        periods = np.searchsorted(np.sort(part.times), part.times) * _N_PERIODS // size
        folds = periods * N_FOLDS // _N_PERIODS
    return Sample(
        rows=rows,
        values=part.values,
        columns=columns[varies[columns]],
        is_category=part.is_category,
        is_classes=is_classes,
        labels=labels[rows],
        unclipped=(dataset.target.values[rows] - center) / unit,
        center=center,
        unit=unit,
        groups=groups,
        periods=periods,
        folds=folds,
    )


def usual_range(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the range of values sorted along their last axis, without any far outliers."""
    trim = ordered.shape[-1] // 20
    least, low, high, most = (ordered[..., at] for at in (0, trim, -1 - trim, -1))
    reach = np.where(high > low, 2 * (high - low), np.inf)
    return np.maximum(least, low - reach), np.minimum(most, high + reach)


def _standardized(numbers: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Return z-scores, their center and their unit. One stray label must not rule the loss."""
    ordered = np.sort(numbers)  # Sums in this order do not depend on the order of the rows.
    low, high = usual_range(ordered)
    ordered = ordered.clip(low, high)
    center, unit = ordered.mean(), ordered.std() or 1.0
    return (numbers.clip(low, high) - center) / unit, center, unit


def _renumbered(codes: np.ndarray) -> np.ndarray:
    """Number the codes that occur from 0, in the same order."""
    codes = codes.astype(np.int64)
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
