"""A fitted model: the training rows, their geometry, and the rules that combine them."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.data.dataset import Dataset
from nearkin.data.reading import Reading
from nearkin.data.table import Table
from nearkin.geometry.geometry import Geometry, fit_geometry
from nearkin.geometry.importance import importances
from nearkin.geometry.scale import fit_scaler
from nearkin.model.calibration import Calibration
from nearkin.model.combine import Found
from nearkin.model.conformal import Conformal
from nearkin.model.references import References
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.search import make_requests
from nearkin.neighbors.threads import Threads
from nearkin.neighbors.vote import shift_vote
from nearkin.params.sections import ModelSettings


@dataclass(frozen=True)
class Source:
    """How the user knows the training rows."""

    ids: np.ndarray  # (n_rows,): each row's identifier, or else its number
    id_column: str | None = None
    target: str | None = None
    columns: tuple[str, ...] = ()  # every column of the file, for new rows that have no header
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of(cls, table: Table) -> "Source":
        columns = tuple(column.name for column in table.columns)
        return cls(table.ids, table.id_column, table.target, columns, table.reading)


def with_fills(values: np.ndarray, fills: np.ndarray) -> np.ndarray:
    """Return `values` with `fills` in its missing values, row by row."""
    complete = values.copy() if len(fills) else values
    complete[np.isnan(values)] = fills
    return complete


class Answers(NamedTuple):
    predictions: Predictions  # (n_queries,)
    queries: np.ndarray  # the rows that were asked about, imputed
    nearest: np.ndarray  # (n_queries,): the distance of the nearest training row
    unknown: np.ndarray  # (n_queries,): as `Model.unknown` gives it


# Takes the positions of some queries, and what was found for them.
Recorder = Callable[[np.ndarray, Found], None]


@dataclass(frozen=True)
class Model:
    dataset: Dataset  # the training rows with their missing values, as donors for new rows
    settings: ModelSettings
    source: Source
    geometry: Geometry
    complete: np.ndarray  # the training rows imputed, as neighbors
    conformal: Conformal | None = None  # how wrong the same settings were in validation
    calibration: Calibration | None = None

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        settings: ModelSettings,
        source: Source,
        threads: Threads,
        factors: np.ndarray | None = None,
        complete: np.ndarray | None = None,
    ) -> "Model":
        """The pipeline gives `factors` and `complete`, which its earlier stages have made."""
        dataset.check_suits(settings.variant, settings.log_target)
        if factors is None:
            factors = fit_scaler(dataset.values, dataset.features, settings.scale).factors
        if complete is None:
            imputer = Imputer(dataset.values, dataset.is_category, factors, settings.impute_k)
            complete = imputer.complete(dataset.values, threads)
        fit = fit_geometry(dataset, complete, factors, [settings])
        if fit.complete is not complete:
            values = np.where(np.isnan(dataset.values), np.nan, fit.complete)
            dataset = replace(dataset, features=fit.features, values=values)
        return cls(dataset, settings, source, fit.geometry, fit.complete)

    def __post_init__(self) -> None:
        if self.settings.k > len(self.dataset):
            raise InputError(
                f"k is {self.settings.k}, but there are only n_samples = {len(self.dataset)} "
                f"training rows. Lower it to {len(self.dataset)} or less."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the index out of a pickle, since it is quick to build again."""
        return Model, tuple(getattr(self, part.name) for part in fields(self))

    def predict(
        self,
        values: np.ndarray | None,
        threads: Threads,
        detailed: bool = True,
        also: Recorder | None = None,
    ) -> Answers:
        """Predict rows in the user's units; or with None, each training row from the others."""
        queries = self.complete if values is None else self.imputer.complete(values, threads)
        predictions = self.dataset.target.empty_predictions((len(queries),), detailed)
        nearest = np.empty(len(queries))
        unknown = np.zeros(len(queries)) if values is None else self.unknown(values)

        def record(positions: np.ndarray, found: Found) -> None:
            [part] = self.references.combine(found, detailed or bool(self.calibration))
            part = part.at((slice(None), 0))
            if self.calibration:
                part = self._calibrated(part, unknown[positions, None])
            predictions.put(positions, part)
            nearest[positions] = found.neighbors.distances[found.neighbors.starts]
            if also:
                also(positions, found)

        own_rows = np.arange(len(queries)) if values is None else None
        self.search(queries, self.settings.k, threads, record, own_rows)
        return Answers(predictions, queries, nearest, unknown)

    def spans(self, answers: Answers, coverage: float) -> np.ndarray:
        """Return each answer's range, or its set of classes."""
        assert self.conformal
        target = self.dataset.target
        return self.conformal.spans(answers.predictions, answers.unknown, coverage, target)

    def unknown(self, values: np.ndarray) -> np.ndarray:
        """Return the share of what the columns tell that each row's missing values hide.

        Such as the training rows have count as none, since validation allowed for them.
        """
        if not (is_missing := np.isnan(values)).any():
            return np.zeros(len(values))
        told, usual = self._told
        return ((is_missing @ told - usual) / max(1 - usual, 1e-9)).clip(0, 1).round(12)

    def search(
        self,
        queries: np.ndarray,
        k: int,
        threads: Threads,
        record: Recorder,
        own_rows: np.ndarray | None = None,
    ) -> None:
        """Search for complete queries, each without its own row if it is a training row.

        `record` may be called on any thread.
        """
        if own_rows is not None and k >= len(self.dataset):
            raise InputError(
                f"k is {k}, but a training row has only {len(self.dataset) - 1} others. Lower it."
            )
        references, ks = self.references, np.array([k])
        index, placed = references.index, references.place(queries)

        def run(block: np.ndarray) -> None:
            requests = make_requests(np.arange(len(block)))
            if own_rows is not None:
                own = own_rows[block]
                requests = make_requests(np.arange(len(block)), 0, 0, index.point_of_row[own], own)
            trends = references.trends(queries[block])
            for part, found in references.search(placed[block], trends, requests, ks):
                record(block[part], found)

        for _ in threads.map(run, index.blocks(placed, k + self.dataset.target.n_details)):
            pass

    def _calibrated(self, votes: Predictions, unknown: np.ndarray) -> Predictions:
        """The less is known of a row, the nearer its probabilities are to the classes' shares."""
        assert self.calibration
        target = self.dataset.target.classes
        probabilities = self.calibration.probabilities(votes.details)
        probabilities += unknown * (target.sizes / len(target.values) - probabilities)
        return Predictions(*shift_vote(votes.values, probabilities, 0, self.class_weights))

    @cached_property
    def _told(self) -> tuple[np.ndarray, float]:
        """Each column's share of the variance, and the most that training rows usually lack."""
        told = self.importances**2 / (self.importances @ self.importances or 1)
        return told, float(np.quantile(np.isnan(self.dataset.values) @ told, 0.99))

    @cached_property
    def class_weights(self) -> np.ndarray:
        """What a classifier multiplies each class's probability by, to decide between them."""
        return self.dataset.target.classes.decision_weights(
            self.settings.class_weight == "balanced"
        )

    @cached_property
    def importances(self) -> np.ndarray:
        is_hamming = self.settings.distance == "hamming"
        return importances(self.geometry, self.complete, self.dataset, is_hamming)

    @property
    def column_shares(self) -> dict[str, float]:
        """Each of the user's columns, with its features' share of the distance."""
        shares = self.dataset.sum_by_column(self.importances).tolist()
        return dict(zip(self.dataset.columns, shares, strict=True))

    @cached_property
    def imputer(self) -> Imputer:
        dataset, factors = self.dataset, self.geometry.factors
        return Imputer(dataset.values, dataset.is_category, factors, self.settings.impute_k)

    @cached_property
    def references(self) -> References:
        settings = self.settings
        return References(
            self.dataset, self.complete, self.geometry, [settings], settings, [settings.k]
        )
