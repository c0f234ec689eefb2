"""A few training rows that stand for them all, as what a row is compared with."""

from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import class_indicators
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads
from nearkin.splits.order import content_order

MOST_ROWS = 256
_MOST_CANDIDATES, _MOST_AXES, _MOST_INDICATORS = 2000, 64, 8


class Background(NamedTuple):
    """Any first few of the rows resemble the whole table as well as so few can."""

    rows: np.ndarray  # positions among the training rows
    values: np.ndarray  # (n_rows, n_features), complete
    outputs: np.ndarray  # (n_rows, n_outputs)
    columns: np.ndarray  # the user's columns, in an order that their content decides


def outputs_at(model: Model, values: np.ndarray, threads: Threads) -> np.ndarray:
    """Return (n_rows, n_outputs): each class's probability, or else the number."""
    is_classes = bool(model.dataset.target.names)
    predictions = model.predict(values, threads, detailed=is_classes).predictions
    return predictions.details if is_classes else predictions.values[:, None]


def draw_background(model: Model, threads: Threads) -> Background:
    """Each next row is the one that brings the means nearest to the table's (Welling, 2009)."""
    dataset = model.dataset
    order, features = content_order(dataset)
    candidates = order[:: len(order) // _MOST_CANDIDATES + 1]
    values = model.complete[candidates]
    outputs = outputs_at(model, values, threads)
    traits = _traits(model, values, outputs)

    chosen, excess = [], np.zeros(traits.shape[1])
    lengths = (traits**2).sum(axis=1)
    for _ in range(min(MOST_ROWS, len(candidates))):
        # Rounded, so that the last bits of a sum do not decide between rows.
        best = int((lengths + 2 * traits @ excess).round(6).argmin())
        chosen.append(best)
        excess += traits[best]
        lengths[best] = np.inf
    places = np.argsort(features)[list(dataset.columns.values())]
    return Background(candidates[chosen], values[chosen], outputs[chosen], np.argsort(places))


def _traits(model: Model, values: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Return what the chosen rows should match the table in, each with a mean of 0."""
    coordinates, _, is_category = model.geometry.space(values, model.dataset)
    shares = model.importances[model.geometry.columns_of_axes(model.dataset)]
    parts = [_standardized(outputs) / np.sqrt(outputs.shape[1])]
    for axis in np.argsort(-shares, kind="stable")[:_MOST_AXES]:
        own = coordinates[:, [axis]]
        if is_category[axis]:
            own = class_indicators(own[:, 0].astype(np.int64) + 1, _MOST_INDICATORS)
        else:  # Matching the means alone would favor rows in the middle.
            own = np.hstack([own, abs(own - np.median(own))])
        parts.append(_standardized(own) * np.sqrt(shares[axis] / max(own.shape[1], 1)))
    return np.hstack(parts)


def _standardized(columns: np.ndarray) -> np.ndarray:
    # As shares of the range, squares neither overflow nor vanish.
    spans = np.ptp(columns, axis=0)
    centered = (columns - columns.mean(axis=0)) / np.where(spans > 0, spans, np.inf)
    return centered / np.where(spans > 0, centered.std(axis=0), 1)
