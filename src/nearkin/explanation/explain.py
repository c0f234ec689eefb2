"""Say why a row got its prediction, and on what evidence."""

from dataclasses import dataclass

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.explanation.background import draw_background
from nearkin.explanation.counterfactual import Change, ChangeFinder
from nearkin.explanation.shapley import find_reasons
from nearkin.model.model import Answers, Model
from nearkin.model.nearest import Lister
from nearkin.model.outliers import OutlierCheck
from nearkin.neighbors.threads import Threads


@dataclass(frozen=True)
class Neighborhood:
    """The evidence. For classes, the amounts are in the probability of the predicted class."""

    prediction: Predictions
    values: np.ndarray  # (n_features,): the query with its missing values filled
    imputed: np.ndarray  # (n_features,) bool
    rows: np.ndarray  # the training rows that count, nearest first
    distances: np.ndarray
    weights: np.ndarray  # shares, which add up to 1
    adjusted: np.ndarray  # what each row says, once corrected for how it differs from the query
    drivers: np.ndarray  # (n_columns,): each column's share of the distance to those rows
    outside: np.ndarray  # (n_features,) bool: an unseen category, or well beyond the range
    is_strange: bool  # far in a way that no range allows for
    novel: np.ndarray  # (n_novelties,) bool: far in a way that one does
    tied_classes: np.ndarray  # those that got the most votes, if there are several
    unadjusted: float  # the neighbors' own answer
    adjustments: np.ndarray  # (n_features,): zeros, unless the variant is adjusted
    correction: float  # what clipping, and calibrating a probability, adds
    total: float  # the sum of the three above

    @property
    def is_far(self) -> bool:
        return self.is_strange or bool(self.novel.any())


@dataclass(frozen=True)
class Explanation:
    typical: float
    parts: np.ndarray  # (n_columns,): they lead from the typical prediction to the evidence's total
    change: Change | None  # for classes, the smallest that would give another
    evidence: Neighborhood


class Explainer:
    def __init__(self, model: Model, outliers: OutlierCheck, threads: Threads) -> None:
        self._model, self._outliers, self._threads = model, outliers, threads
        self._background = draw_background(model, threads)
        self._changes = ChangeFinder(model) if model.dataset.target.names else None

    def explain(self, values: np.ndarray) -> tuple[Answers, list[Explanation]]:
        answers, evidence = neighborhoods(self._model, values, self._threads, self._outliers)
        reasons = find_reasons(self._model, self._background, values, answers, self._threads)
        explanations = []
        for row, typical, parts, own in zip(values, *reasons, evidence, strict=True):
            change = None
            if self._changes:
                change = self._changes.smallest(row, int(own.prediction.values), self._threads)
            explanations.append(Explanation(float(typical), parts, change, own))
        return answers, explanations


def neighborhoods(
    model: Model, values: np.ndarray, threads: Threads, outliers: OutlierCheck
) -> tuple[Answers, list[Neighborhood]]:
    lister = Lister(model)
    answers = model.predict(values, threads, also=lister)
    listed, trend = lister.listed(), model.geometry.trend
    outside, novel = outliers.outside(answers.queries), outliers.are_novel(answers)
    are_strange = outliers.are_strange(answers)
    is_used = (model.geometry.factors > 0) | [f.kind == "date" for f in model.dataset.features]
    imputed = np.isnan(values) & is_used

    found = []
    for number, query in enumerate(answers.queries):
        own, prediction = listed.of(number), answers.predictions.at(number)
        rows, distances, weights = (column[own.weights > 0] for column in own[1:])
        parts = model.references.combiner.break_down(prediction, rows)
        unadjusted, adjustments = float(weights @ parts.answers), np.zeros(len(query))
        adjusted = parts.answers * 1.0
        if trend:
            theirs = model.complete[rows]
            adjustments = trend.adjustments(query, theirs, parts.answers, weights, parts.output)
            adjusted = trend.adjusted(query, theirs, parts.answers, parts.output)
        rest = round(parts.total - unadjusted - adjustments.sum(), 12) if parts.is_corrected else 0
        found.append(
            Neighborhood(
                prediction=prediction,
                values=np.where(imputed[number], query, values[number]),
                imputed=imputed[number],
                rows=rows,
                distances=distances,
                weights=weights,
                adjusted=adjusted,
                drivers=_drivers(model, query, rows, weights),
                outside=outside[number],
                is_strange=bool(are_strange[number]),
                novel=novel[number],
                tied_classes=parts.tied_classes,
                unadjusted=unadjusted,
                adjustments=adjustments,
                correction=rest + 0.0,
                total=parts.total,
            )
        )
    return answers, found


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
