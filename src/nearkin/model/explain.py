"""Say why a row got its prediction."""

from dataclasses import dataclass

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.model.familiar import Familiar
from nearkin.model.model import Answers, Model
from nearkin.model.nearest import Lister
from nearkin.neighbors.distance import TOLERANCE
from nearkin.neighbors.threads import Threads
from nearkin.tables.target import Classes


@dataclass(frozen=True)
class Explanation:
    """For classes, the amounts are in the chance of the predicted class."""

    prediction: Predictions
    values: np.ndarray  # (n_features,): the query with its gaps filled
    imputed: np.ndarray  # (n_features,) bool
    rows: np.ndarray  # the training rows that count, nearest first
    distances: np.ndarray
    weights: np.ndarray  # shares, which add up to 1
    drivers: np.ndarray  # (n_features,): each column's share of the distance to those rows
    outside: np.ndarray  # (n_features,) bool: an unseen category, or well beyond the range
    is_far: bool
    tied_classes: np.ndarray  # those that got the most votes, if there are several
    unadjusted: float  # the neighbors' own answer
    adjustments: np.ndarray  # (n_features,): zeros, unless the variant is adjusted
    correction: float  # what clipping, and calibrating a chance, adds
    total: float  # the sum of the three above


def explain(
    model: Model, values: np.ndarray, threads: Threads, familiar: Familiar | None = None
) -> tuple[Answers, list[Explanation]]:
    lister, familiar = Lister(model), familiar or Familiar(model)
    answers = model.predict(values, threads, also=lister)
    listed, target, trend = lister.listed(), model.dataset.target, model.geometry.trend
    outside, are_far = familiar.outside(answers.queries), familiar.are_far(answers)
    imputed = np.isnan(values) & (model.geometry.factors > 0)

    explanations = []
    for number, query in enumerate(answers.queries):
        own, prediction = listed.of(number), answers.predictions.at(number)
        rows, distances, weights = (column[own.weights > 0] for column in own[1:])
        theirs, output, total = target.values[rows], 0, float(prediction.values)
        tied = rows[:0]
        if isinstance(target, Classes):
            output = int(prediction.values)
            theirs, total = theirs == output, float(prediction.details[output])
            votes = prediction.details * model.class_weights
            tied = np.flatnonzero(votes >= votes.max() * (1 - TOLERANCE))
        unadjusted, adjustments = float(weights @ theirs), np.zeros(len(query))
        if trend:
            adjustments = trend.adjustments(query, model.complete[rows], weights, output)
        rest = total - unadjusted - adjustments.sum()
        rest = round(rest, 12) if isinstance(target, Classes) else rest * (total == 0)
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
                tied if len(tied) > 1 else tied[:0],
                unadjusted,
                adjustments,
                rest + 0.0,
                total,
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
    gaps = abs(placed[1:] - placed[0])
    gaps = np.where(distance.is_category, gaps > 0, gaps) * references.index.factors
    apart = gaps.any(axis=1)
    terms = (gaps[apart] / gaps[apart].max(axis=1, keepdims=True)) ** distance.p
    by_axis = weights[apart] @ (terms / terms.sum(axis=1, keepdims=True))
    columns = references.columns_of_axes
    shares = np.bincount(columns, by_axis[: len(columns)], len(query))
    return shares / (shares.sum() or 1)
