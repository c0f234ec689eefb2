"""A fitted model: the training rows, their geometry, and the rules that combine them."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nearkin.base.errors import InputError
from nearkin.base.predictions import Predictions
from nearkin.base.progress import Progress
from nearkin.data.dataset import Dataset
from nearkin.data.reading import Reading
from nearkin.data.table import Cells, Table
from nearkin.geometry.geometry import Geometry, fit_geometry
from nearkin.geometry.importance import importances
from nearkin.geometry.scale import fit_scaler
from nearkin.model.calibration import Calibration, with_doubt
from nearkin.model.combine import Found
from nearkin.model.conformal import Conformal
from nearkin.model.novelty import Novelty
from nearkin.model.references import References
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.search import make_requests
from nearkin.neighbors.threads import Threads
from nearkin.neighbors.vote import shift_vote
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import ModelSettings

if TYPE_CHECKING:
    from nearkin.geometry.learn import LearnedDistance


@dataclass(frozen=True)
class Source:
    """How the user knows the training rows."""

    ids: np.ndarray  # (n_rows,): each row's identifier, or else its number
    id_column: str | None = None
    target: str | None = None
    columns: tuple[str, ...] = ()  # every column of the file, for new rows that have no header
    reading: Reading = field(default_factory=Reading)
    shown: Cells = field(default_factory=dict)  # the columns of `load.show`

    @classmethod
    def of(cls, table: Table, shown: Cells | None = None) -> Source:
        columns = tuple(column.name for column in table.columns)
        return cls(table.ids, table.id_column, table.target, columns, table.reading, shown or {})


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
    novelty: np.ndarray  # (n_queries, n_novelties): as `Novelty.how_far` gives it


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
    novelties: tuple[Novelty, ...] = ()
    group_size: int = 1  # so many nearest rows may be a training row's own group

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        settings: ModelSettings,
        source: Source,
        threads: Threads,
        factors: np.ndarray | None = None,
        complete: np.ndarray | None = None,
        distance: LearnedDistance | None = None,
    ) -> Model:
        """The last three are for a caller that has already made them from these rows."""
        dataset.check_suits(settings)
        if factors is None:
            factors = fit_scaler(dataset.values, dataset.features, settings.scale).factors
        if complete is None:
            imputer = Imputer(dataset.values, dataset.is_category, factors, settings.impute_k)
            complete = imputer.complete(dataset.values, threads)
        with Progress("Fitting the model" if VARIANTS[settings.variant].is_learned else None):
            fit = fit_geometry(dataset, complete, factors, [settings], threads, distance)
        if fit.complete is not complete:
            values = np.where(np.isnan(dataset.values), np.nan, fit.complete)
            dataset = replace(dataset, features=fit.features, values=values)
        size = (
            1 if dataset.groups is None else np.median(np.bincount(dataset.groups)[dataset.groups])
        )
        return cls(dataset, settings, source, fit.geometry, fit.complete, group_size=int(size))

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
        unknown, novelty = np.zeros(len(queries)), np.zeros((len(queries), len(self.novelties)))
        if values is not None:
            unknown = self.unknown(values)
            for at, each in enumerate(self.novelties):
                novelty[:, at] = each.how_far(values, self._known_values[at])
            queries = self._with_codes_in_range(queries)
        # A plain vote's shares stay as the textbook defines them, whatever values are missing.
        doubts = self._doubts(unknown if self.calibration else np.zeros(len(queries)), novelty)
        is_classes = bool(self.dataset.target.names)

        def record(positions: np.ndarray, found: Found) -> None:
            [part] = self.references.combine(found, detailed or self._decides_again)
            part = part.at((slice(None), 0))
            if is_classes and part.details.size:
                part = self._with_probabilities(part, doubts[positions])
            predictions.put(positions, part)
            nearest[positions] = found.neighbors.distances[found.neighbors.starts]
            if also:
                also(positions, found)

        own_rows = np.arange(len(queries)) if values is None else None
        self.search(queries, self.settings.k, threads, record, own_rows)
        return Answers(predictions, queries, nearest, unknown, novelty)

    def spans(self, answers: Answers, coverage: float) -> np.ndarray:
        """Return each answer's range, or its set of classes: the widest of those that apply."""
        assert self.conformal
        self.conformal.check(coverage)
        target, doubts = self.dataset.target, self._doubts(answers.unknown, answers.novelty)
        spans = self.conformal.spans(answers.predictions, doubts, coverage, target)
        is_sized = np.zeros(len(spans), np.bool_)
        for novelty, how_far in zip(self.novelties, answers.novelty.T, strict=True):
            if novelty.conformal and len(rows := np.flatnonzero(how_far)):
                predictions = novelty.with_signs(answers.predictions.at(rows), how_far[rows])
                own = novelty.conformal.spans(predictions, doubts[rows], coverage, target)
                # A new value's distance says nothing of its error, so the usual range gives way.
                widens = (is_sized[rows] | novelty.is_order)[:, None]
                spans[rows] = np.where(widens, self.conformal.union(spans[rows], own), own)
                is_sized[rows] = True
        return spans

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

    def is_code(self, feature: int) -> bool:
        """Tell a feature whose values name something, such as a postcode, and may be new."""
        return any(each.feature == feature and not each.is_order for each in self.novelties)

    def _with_codes_in_range(self, queries: np.ndarray) -> np.ndarray:
        """A new store is no stranger for having a large number."""
        for novelty, known in zip(self.novelties, self._known_values, strict=True):
            at = novelty.feature
            if at is not None and not novelty.is_order and not self.dataset.is_category[at]:
                queries = queries.copy()
                queries[:, at] = queries[:, at].clip(known[0], known[-1])
        return queries

    def _doubts(self, unknown: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        """The greatest of a row's novelties counts, since a new town has a new postcode too."""
        doubts = (novelty > 0) * [each.doubt for each in self.novelties]
        return unknown + doubts.max(axis=1, initial=0)

    def _with_probabilities(self, votes: Predictions, doubts: np.ndarray) -> Predictions:
        """The less is known of a row, the nearer its probabilities are to the classes' shares."""
        priors = self.dataset.target.classes.priors
        if self.calibration:
            votes = votes._replace(details=self.calibration.probabilities(votes.details))
            if self._decides_again:
                shifts = doubts[:, None] * (priors - votes.details)
                return Predictions(*shift_vote(*votes, shifts, self.class_weights))
        return with_doubt(votes, doubts, priors, self.class_weights) if doubts.any() else votes

    @property
    def _decides_again(self) -> bool:
        """Format 2 weights the calibrated probabilities, where later ones weight the vote."""
        return self.calibration is not None and self.calibration.weights is None

    @cached_property
    def _known_values(self) -> list[np.ndarray]:
        columns = (self.dataset.values[:, each.feature or 0] for each in self.novelties)
        return [np.unique(column[~np.isnan(column)]) for column in columns]

    @cached_property
    def _told(self) -> tuple[np.ndarray, float]:
        """Each column's share of the variance, and the most that training rows usually lack."""
        told = self.importances**2 / (self.importances @ self.importances or 1)
        return told, float(np.quantile(np.isnan(self.dataset.values) @ told, 0.99))

    @cached_property
    def medians(self) -> np.ndarray:
        """The middle value of each feature, which is one that a training row has."""
        return np.sort(self.complete, axis=0)[len(self.complete) // 2]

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
        rows, settings = (self.dataset, self.complete, self.geometry), self.settings
        return References(
            *rows, [settings], settings, [settings.k], may_smooth=not self._decides_again
        )
