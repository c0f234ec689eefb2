"""A sample of the table in the few columns that count most, and what they alone would predict."""

from dataclasses import replace

import numpy as np

from nearkin.base.arrays import centered_ranks
from nearkin.data.dataset import Dataset
from nearkin.data.feature import plain_mask
from nearkin.evaluation.findings import MOST_NAMED, PlotSample, level_step
from nearkin.geometry.scale import Scaler
from nearkin.model.model import Model, Source
from nearkin.neighbors.threads import Threads

_N_DRAWN_ROWS = 2000
_N_DRAWN_CLASSES = 30
_GRID = 200
# Columns whose ranks correlate more than this are one quantity.
_SAME = 0.98


def draw_plot_sample(model: Model, scaler: Scaler) -> PlotSample:
    dataset, target = model.dataset, model.dataset.target
    classes = target.classes
    largest = np.argsort(-classes.sizes, kind="stable")[:_N_DRAWN_CLASSES]
    rows = np.flatnonzero(np.isin(classes.values, largest))
    rows = np.random.default_rng(0).choice(rows, min(len(rows), _N_DRAWN_ROWS), replace=False)
    labels, values = classes.values[rows], model.complete[rows]
    # In a plain distance all columns count alike, so the target has to say which are telling.
    merits = model.importances if model.geometry.axes else _separation(values, labels)
    too_many_to_name = np.array([len(f.categories) > MOST_NAMED for f in dataset.features])
    order = np.lexsort((-merits, too_many_to_name))
    # The plain features are those that a reader knows, and that have a scale.
    is_plain = plain_mask(dataset.features)
    is_shown = (
        is_plain if is_plain.any() else np.array([f.kind != "text" for f in dataset.features])
    )
    columns = _distinct_quantities(values, order[is_shown[order]])

    pair = columns[:2]
    features = tuple(replace(dataset.features[column], part="", of="") for column in pair)
    sample = Dataset(features, np.ascontiguousarray(values[:, pair]), target.take(rows))
    settings = model.settings.model_copy(update={"k": min(model.settings.k, len(rows))})
    flat = Model.fit(sample, settings, Source(rows), Threads())
    limits = np.array([[0.0, 1.0], [0.0, 1.0]])
    for axis in range(len(pair)):
        limits[axis] = _limits(sample.values[:, axis])
    x, y = (low + (np.arange(_GRID) + 0.5) * (high - low) / _GRID for low, high in limits)
    grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)[:, : len(pair)]
    grid = np.where(sample.is_category, grid.round(), grid)
    predicted = flat.predict(grid, Threads(), detailed=False).predictions.values
    regions = target.as_classes(predicted).values.reshape(_GRID, _GRID)

    # A far outlier would squeeze the other rows into a corner.
    factors = np.where(is_plain, scaler.factors, 1 / np.fmax(np.ptp(values, axis=0), 1e-300))
    scaled = ((dataset.values[rows] - scaler.offsets) * factors)[:, columns]
    values = values[:, columns]
    lows, highs = np.array([_limits(column) for column in values.T]).T
    scaled = np.where((values < lows) | (values > highs), np.nan, scaled)
    return PlotSample(columns, labels, values, scaled, limits, regions)


def _distinct_quantities(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return the first three columns in `order` of which none is a copy of another."""
    chosen: dict[int, np.ndarray] = {}
    for column in order:
        ranks = centered_ranks(values[:, column], fewest=0)
        ranks /= np.linalg.norm(ranks) or 1
        if all(abs(ranks @ other) < _SAME for other in chosen.values()):
            chosen[column] = ranks
        if len(chosen) == 3:
            break
    return np.array(list(chosen))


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
