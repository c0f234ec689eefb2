"""A fitted model: the training rows, their scaling, and the rules they vote by."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.features.dataset import Dataset
from nearkin.features.scale import fit_factors
from nearkin.neighbors.confirm import Neighbors
from nearkin.neighbors.distance import Distance, factors_for
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.search import Index, block_size, make_requests
from nearkin.neighbors.threads import Threads
from nearkin.neighbors.vote import Rules, Voters, vote
from nearkin.params.sections import ModelSettings
from nearkin.tables.feature import Reading
from nearkin.tables.table import Table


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
    """Return `values` with `fills` in its gaps, row by row."""
    complete = values.copy() if len(fills) else values
    complete[np.isnan(values)] = fills
    return complete


class Prediction(NamedTuple):
    labels: np.ndarray  # (n_queries,): positions in the classes
    probabilities: np.ndarray  # (n_queries, n_classes): shares of the vote


class Ballot(NamedTuple):
    """How some of the queries were voted on."""

    queries: np.ndarray  # their positions
    neighbors: Neighbors
    winners: np.ndarray
    votes: np.ndarray  # one for each entry of `neighbors`


@dataclass(frozen=True)
class Model:
    dataset: Dataset  # the training rows with their gaps, as donors for new rows
    settings: ModelSettings
    source: Source
    factors: np.ndarray
    complete: np.ndarray  # the training rows with their gaps filled, as voters

    @classmethod
    def fit(
        cls, dataset: Dataset, settings: ModelSettings, source: Source, threads: Threads
    ) -> "Model":
        factors = fit_factors(dataset.values, dataset.features, settings.scale)
        imputer = Imputer(dataset.values, dataset.is_category, factors, settings.impute_k)
        return cls(dataset, settings, source, factors, imputer.complete(dataset.values, threads))

    def __post_init__(self) -> None:
        if self.settings.k > len(self.dataset):
            raise InputError(
                f"k is {self.settings.k}, but there are only n_samples = {len(self.dataset)} "
                f"training rows. Lower it to {len(self.dataset)} or less."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the index out of a pickle, since it is quick to build again."""
        return Model, tuple(getattr(self, field.name) for field in fields(self))

    def predict(self, values: np.ndarray, threads: Threads, shares: bool = True) -> Prediction:
        """Predict rows in the user's units. With `shares` off, no probabilities are made."""
        n_classes = len(self.dataset.classes) if shares else 0
        result = Prediction(np.empty(len(values), np.int32), np.empty((len(values), n_classes)))

        def record(ballot: Ballot) -> None:
            result.labels[ballot.queries] = ballot.winners
            if shares:
                result.probabilities[ballot.queries] = self._probabilities(ballot)

        self.hold_votes(self.imputer.complete(values, threads), threads, record)
        return result

    def hold_votes(
        self, queries: np.ndarray, threads: Threads, record: Callable[[Ballot], None]
    ) -> None:
        """Search for queries that have no gaps, and pass each ballot to `record`, on any thread."""
        index, settings = self.index, self.settings
        rules = Rules.named(settings.weights, settings.class_weight, settings.ties)
        ks = np.array([settings.k])

        def run(block: np.ndarray) -> None:
            requests = make_requests(np.arange(len(block)))
            for part, neighbors in index.search(queries[block], requests, settings.k):
                winners, votes = vote(neighbors, requests[part], self._voters, ks, rules)
                record(Ballot(block[part], neighbors, winners[:, 0], votes))

        for _ in threads.map(run, list(self._blocks(queries))):
            pass

    @cached_property
    def imputer(self) -> Imputer:
        dataset = self.dataset
        return Imputer(dataset.values, dataset.is_category, self.factors, self.settings.impute_k)

    @cached_property
    def index(self) -> Index:
        settings = self.settings
        return Index(
            self.complete,
            factors_for(settings.distance, self.factors)[None],
            Distance.named(settings.distance, settings.p, self.dataset.is_category),
            labels=self.dataset.labels,
            unmerged=settings.k if settings.ties == "first" else 0,
        )

    @cached_property
    def _voters(self) -> Voters:
        dataset, rows = self.dataset, self.index.rows
        return Voters(dataset.labels[rows], rows, dataset.class_sizes[None], dataset.class_weights)

    def _blocks(self, queries: np.ndarray) -> Iterator[np.ndarray]:
        order = self.index.order(queries)
        size = block_size(len(queries), self.complete, self.settings.k)
        return (order[start : start + size] for start in range(0, len(order), size))

    def _probabilities(self, ballot: Ballot) -> np.ndarray:
        n_queries, n_classes = len(ballot.queries), len(self.dataset.classes)
        cells = ballot.neighbors.owners() * n_classes + self._voters.labels[ballot.neighbors.points]
        votes = np.bincount(cells, ballot.votes, n_queries * n_classes).reshape(-1, n_classes)
        shares = votes / votes.sum(axis=1, keepdims=True)
        # A tie's winner gets the least bit more, so that argmax always agrees with the label.
        tied = np.flatnonzero(shares.argmax(axis=1) != ballot.winners)
        shares[tied, ballot.winners[tied]] = np.nextafter(shares[tied].max(axis=1), 1)
        return shares
