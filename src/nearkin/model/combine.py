"""Turn neighbors into predictions: a vote for classes, and a mean for numbers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.data.classes import Classes
from nearkin.data.numbers import Numbers
from nearkin.data.target import Target
from nearkin.neighbors.average import Outputs, average
from nearkin.neighbors.confirm import QUERY, Neighbors
from nearkin.neighbors.distance import TOLERANCE
from nearkin.neighbors.points import count_rows, point_means
from nearkin.neighbors.search import Index
from nearkin.neighbors.vote import Voters, shift_vote, vote
from nearkin.neighbors.weigh import Weighting


class Found(NamedTuple):
    """Some requests and their neighbors."""

    neighbors: Neighbors
    requests: np.ndarray
    ks: np.ndarray
    query_trends: np.ndarray | None  # (n_queries, n_outputs)

    @property
    def trends(self) -> np.ndarray:
        """The trend (n_requests, 1, n_outputs) at each request's query."""
        assert self.query_trends is not None
        return self.query_trends[self.requests[:, QUERY], None]


class Breakdown(NamedTuple):
    """One prediction as a number that is the sum of its parts: a class's is its probability."""

    output: int  # which of the trend's outputs it is
    total: float
    answers: np.ndarray  # what each neighbor says of that number
    tied_classes: np.ndarray  # those that got the most votes, if there are several
    is_corrected: bool  # whether clipping or calibration may have moved it


class Combiner(ABC):
    def __init__(
        self,
        index: Index,
        target: Target,
        counted: np.ndarray,
        trends: np.ndarray | None,
        balanced: bool,
        log_shifts: Sequence[float | None],
    ) -> None:
        """`counted` (n_rows, n_subsets) and `trends` (n_rows, n_outputs) are by indexed row.

        A trend that has a log shift adjusts a neighbor by its ratio, and not its difference.
        """
        self._index, self._target, self._counted = index, target, counted
        self._trends, self._balanced, self._log_shifts = trends, balanced, log_shifts

    @staticmethod
    @abstractmethod
    def merged_by(target: Target) -> np.ndarray | None:
        """Return what equal rows must also share to become one point."""

    @abstractmethod
    def combine(
        self, found: Found, weighting: Weighting, adjusted_by: Sequence[int | None], detailed: bool
    ) -> list[Predictions]:
        """Return predictions (n_requests, n_ks), for each trend in `adjusted_by`, or none."""

    @abstractmethod
    def from_trend(self, trends: np.ndarray, at: int) -> Predictions:
        """Return what one of the trends (n, n_outputs) would predict with no neighbors."""

    @abstractmethod
    def break_down(self, prediction: Predictions, rows: np.ndarray) -> Breakdown:
        """`rows` are the prediction's neighbors."""

    def _outputs(self, by_row: np.ndarray) -> Outputs:
        index = self._index
        means = point_means(index.point_of_row, self._counted, len(index.rows), by_row)
        return Outputs(means, index.rows, by_row)


class Vote(Combiner):
    _target: Classes

    @staticmethod
    def merged_by(target: Target) -> np.ndarray:
        return target.values

    def combine(
        self, found: Found, weighting: Weighting, adjusted_by: Sequence[int | None], detailed: bool
    ) -> list[Predictions]:
        neighbors, requests, ks, _ = found
        adjusting = {at for at in adjusted_by if at is not None}
        votes = vote(neighbors, requests, self._voters, ks, weighting, detailed or bool(adjusting))
        results: dict[int | None, tuple[np.ndarray, np.ndarray]] = {None: votes}
        if adjusting:
            shifts = found.trends - average(neighbors, requests, self._trend_outputs, ks, weighting)
            weights = self._target.decision_weights(self._balanced)
            for at in adjusting:
                results[at] = shift_vote(*votes, self._of_trend(shifts, at), weights)
        details = slice(None if detailed else 0)
        return [Predictions(results[at][0], results[at][1][..., details]) for at in adjusted_by]

    def from_trend(self, trends: np.ndarray, at: int) -> Predictions:
        own = self._of_trend(trends, at)
        return Predictions((own * self._target.decision_weights(self._balanced)).argmax(1), own)

    def _of_trend(self, outputs: np.ndarray, at: int) -> np.ndarray:
        n_classes = len(self._target.names)
        return np.ascontiguousarray(outputs[..., at * n_classes : (at + 1) * n_classes])

    def break_down(self, prediction: Predictions, rows: np.ndarray) -> Breakdown:
        winner = int(prediction.values)
        votes = prediction.details * self._target.decision_weights(self._balanced)
        tied = np.flatnonzero(votes >= votes.max() * (1 - TOLERANCE))
        tied = tied if len(tied) > 1 else tied[:0]
        total = float(prediction.details[winner])
        return Breakdown(winner, total, self._target.values[rows] == winner, tied, True)

    @cached_property
    def _voters(self) -> Voters:
        labels, rows = self._target.values, self._index.rows
        sizes = count_rows(labels.astype(np.int64), self._counted, len(self._target.names))
        sizes = sizes.T.astype(np.int64, order="C")
        return Voters(labels[rows], rows, labels, sizes, self._target.class_weights, self._balanced)

    @cached_property
    def _trend_outputs(self) -> Outputs:
        assert self._trends is not None
        return self._outputs(self._trends)


class WeightedMean(Combiner):
    _target: Numbers

    @staticmethod
    def merged_by(target: Target) -> None:
        """Equal rows tie, so their mean stands for them all."""

    def combine(
        self, found: Found, weighting: Weighting, adjusted_by: Sequence[int | None], detailed: bool
    ) -> list[Predictions]:
        outputs, centers = self._answers(tuple(adjusted_by), detailed)
        means = average(found.neighbors, found.requests, outputs, found.ks, weighting)
        nearest = found.neighbors.distances[found.neighbors.starts, None]
        results = []
        for number, at in enumerate(adjusted_by):
            values, details = means[..., number], means[..., :0]
            if detailed:
                squares = means[..., len(adjusted_by) + number] - (values - centers[number]) ** 2
                spreads = np.sqrt(np.maximum(squares, 0))
                details = np.stack(np.broadcast_arrays(spreads, nearest), axis=-1)
            if at is not None:
                trend, shift = found.trends[..., at], self._log_shifts[at]
                if shift is None:
                    values = values + trend
                else:
                    values = values * trend - shift
                    details[..., :1] *= trend[..., None]
                values = np.maximum(values, self._target.floor)
            results.append(Predictions(values, details))
        return results

    def from_trend(self, trends: np.ndarray, at: int) -> Predictions:
        return Predictions(trends[:, at] - (self._log_shifts[at] or 0), trends[:, :0])

    def break_down(self, prediction: Predictions, rows: np.ndarray) -> Breakdown:
        total = float(prediction.values)
        return Breakdown(0, total, self._target.values[rows], rows[:0], total == self._target.floor)

    @cached_property
    def _prepared(self) -> dict[object, tuple[Outputs, np.ndarray]]:
        return {}

    def _answers(
        self, adjusted_by: tuple[int | None, ...], detailed: bool
    ) -> tuple[Outputs, np.ndarray]:
        """Return the targets with each trend taken out, and their squares about a center."""
        if (adjusted_by, detailed) not in self._prepared:
            answers = np.column_stack([self._without_trend(at) for at in adjusted_by])
            centers = np.median(answers, axis=0) if detailed else answers[0]
            by_row = np.hstack([answers, (answers - centers) ** 2]) if detailed else answers
            self._prepared[adjusted_by, detailed] = self._outputs(by_row), centers
        return self._prepared[adjusted_by, detailed]

    def _without_trend(self, at: int | None) -> np.ndarray:
        if at is None or self._trends is None:
            return self._target.values
        if (shift := self._log_shifts[at]) is None:
            return self._target.values - self._trends[:, at]
        return (self._target.values + shift) / self._trends[:, at]


COMBINERS: dict[str, type[Combiner]] = {"classes": Vote, "numbers": WeightedMean}
