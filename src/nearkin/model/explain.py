"""Say why a row got its prediction."""

from dataclasses import dataclass

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.model.model import Answers, Model
from nearkin.model.nearest import Lister
from nearkin.model.outliers import OutlierCheck
from nearkin.neighbors.threads import Threads


@dataclass(frozen=True)
class Explanation:
    """For classes, the amounts are in the probability of the predicted class."""

    prediction: Predictions
    values: np.ndarray  # (n_features,): the query with its missing values filled
    imputed: np.ndarray  # (n_features,) bool
    rows: np.ndarray  # the training rows that count, nearest first
    distances: np.ndarray
    weights: np.ndarray  # shares, which add up to 1
    drivers: np.ndarray  # (n_columns,): each column's share of the distance to those rows
    outside: np.ndarray  # (n_features,) bool: an unseen category, or well beyond the range
    is_far: bool
    tied_classes: np.ndarray  # those that got the most votes, if there are several
    unadjusted: float  # the neighbors' own answer
    adjustments: np.ndarray  # (n_features,): zeros, unless the variant is adjusted
    correction: float  # what clipping, and calibrating a probability, adds
    total: float  # the sum of the three above


def explain(
    model: Model, values: np.ndarray, threads: Threads, outliers: OutlierCheck | None = None
) -> tuple[Answers, list[Explanation]]:
    lister, outliers = Lister(model), outliers or OutlierCheck(model)
    answers = model.predict(values, threads, also=lister)
    listed, trend = lister.listed(), model.geometry.trend
    outside, are_far = outliers.outside(answers.queries), outliers.are_far(answers)
    is_used = (model.geometry.factors > 0) | [f.kind == "date" for f in model.dataset.features]
    imputed = np.isnan(values) & is_used

    explanations = []
    for number, query in enumerate(answers.queries):
        own, prediction = listed.of(number), answers.predictions.at(number)
        rows, distances, weights = (column[own.weights > 0] for column in own[1:])
        parts = model.references.combiner.break_down(prediction, rows)
        unadjusted, adjustments = float(weights @ parts.answers), np.zeros(len(query))
        if trend:
            adjustments = trend.adjustments(
                query, model.complete[rows], parts.answers, weights, parts.output
            )
        rest = round(parts.total - unadjusted - adjustments.sum(), 12) if parts.is_corrected else 0
        explanations.append(
            Explanation(
                prediction,
                np.where(imputed[number], query, values[number]),
                imputed[number],
                rows,
                distances,
                weights,
                _drivers(model, query, rows, weights),
                outside[number],
                bool(are_far[number]),
                parts.tied_classes,
                unadjusted,
                adjustments,
                rest + 0.0,
                parts.total,
            )
        )
    return answers, explanations


def _drivers(model: Model, query: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each column's share of the sum that the distance is a root of, over the neighbors."""
    references = model.references
    distance, placed = (
        references.index.distance,
        references.place(np.vstack([query, model.complete[rows]])),
    )
    differences = abs(placed[1:] - placed[0])
    differences = (
        np.where(distance.is_category, differences > 0, differences) * references.index.factors
    )
    apart = differences.any(axis=1)
    terms = (differences[apart] / differences[apart].max(axis=1, keepdims=True)) ** distance.p
    by_axis = weights[apart] @ (terms / terms.sum(axis=1, keepdims=True))
    columns = references.columns_of_axes
    shares = np.bincount(columns, by_axis[: len(columns)], len(query))
    return model.dataset.sum_by_column(shares) / (shares.sum() or 1)
