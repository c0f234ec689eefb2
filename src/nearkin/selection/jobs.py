"""A sweep as independent tasks, which threads or a cluster's workers may run in any order."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.data.words import with_word_scores
from nearkin.geometry.geometry import Geometry, fit_geometry
from nearkin.model.references import References
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.points import stable_order, with_unique_values_merged
from nearkin.neighbors.search import block_size, in_blocks, make_requests
from nearkin.neighbors.threads import Threads
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Candidate
from nearkin.selection.setup import SweepSetup
from nearkin.selection.tallies import TRENDS
from nearkin.splits.splits import HeldOut

# Past so many cells in the table and its trend, splits are fitted one at a time, to bound memory.
_MOST_CELLS_SIDE_BY_SIDE = 4_000_000

# Positions among a plan's candidates, of some that share a search.
Family = tuple[int, ...]


class TaskResult(NamedTuple):
    validations: np.ndarray
    by_candidate: dict[int, Predictions]  # each (n_validations, n_ks)
    trends: dict[str, Predictions]  # what each trend predicts alone: (n_validations,)


@dataclass
class Job(ABC):
    setup: SweepSetup
    families: Sequence[Family]
    detailed: bool

    title = "Searching"

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a worker the inputs alone. It builds an index faster than one would arrive."""
        return type(self), (self.setup, self.families, self.detailed)

    @property
    @abstractmethod
    def tasks(self) -> Sequence[Any]: ...

    @abstractmethod
    def run(self, task: Any, threads: Threads) -> TaskResult: ...

    def run_all(self, threads: Threads) -> Iterator[TaskResult]:
        shares = threads.shared_by(len(self.tasks))
        return threads.map(lambda at: self.run(self.tasks[at], shares[at]), range(len(shares)))

    def _candidates(self, family: Family) -> list[Candidate]:
        return [self.setup.plan.candidates[at] for at in family]

    @property
    def _n_trend_outputs(self) -> int:
        """How many numbers a trend gives each row: one for each class, or else one, or none."""
        candidates = (each for family in self.families for each in self._candidates(family))
        if not any(VARIANTS[each.variant].is_adjusted for each in candidates):
            return 0
        return len(self.setup.dataset.target.names) or 1

    def _block_size(self, n_queries: int, n_validations: int) -> int:
        dataset, ks = self.setup.dataset, self.setup.plan.ks
        # An adjusted vote takes every class's share, whether or not they are kept.
        has_details = self.detailed or self._n_trend_outputs > 1
        n_details = len(ks) * dataset.target.n_details if has_details else 0
        n_answers = (ks[-1] + n_details) * (n_validations // n_queries)
        return block_size(n_queries, dataset.values, n_answers)


@dataclass
class SplitBySplit(Job):
    """The general path. A task fits one split, and predicts its validation rows."""

    title = "Fitting each split"

    @property
    def tasks(self) -> range:
        return range(len(self.setup.splits))

    def run_all(self, threads: Threads) -> Iterator[TaskResult]:
        dataset = self.setup.dataset
        if dataset.values.size + len(dataset) * self._n_trend_outputs > _MOST_CELLS_SIDE_BY_SIDE:
            return (self.run(task, threads) for task in self.tasks)
        return super().run_all(threads)

    def run(self, task: int, threads: Threads) -> TaskResult:
        dataset, plan, split = self.setup.dataset, self.setup.plan, self.setup.splits[task]
        training, factors = dataset.take(split.training), self.setup.factors[task]
        given = dataset.values.take(split.validation, axis=0)
        imputer = Imputer(training.values, training.is_category, factors, plan.method.impute_k)
        complete, imputed = (imputer.complete(rows, threads) for rows in (training.values, given))

        result, learned = TaskResult(split.positions, {}, {}), None
        for family in self.families:
            candidates = self._candidates(family)
            if VARIANTS[candidates[0].variant].is_learned:
                # Families that differ only in their distance share what is learned.
                fit = learned = learned or fit_geometry(
                    training, complete, factors, plan.candidates, threads
                )
            else:
                fit = fit_geometry(training, complete, factors, candidates, threads)
            geometry, features, rows = fit
            queries = with_word_scores(given, imputed, features)
            if geometry.axes is None and candidates[0].distance == "hamming":
                rows = with_unique_values_merged(np.vstack([rows, queries]))[: len(rows)]
            references = References(training, rows, geometry, candidates, plan.method, plan.ks)
            trends = references.trends(queries)
            predictions = self._predict(references, queries, trends, threads)
            result.by_candidate.update(zip(family, predictions, strict=True))
            for at, form in enumerate(geometry.trends):
                assert trends is not None
                alone = references.combiner.from_trend(trends, at)
                if not plan.needs_probabilities:
                    alone = alone._replace(details=np.empty((len(queries), 0)))
                result.trends[TRENDS[form]] = alone
            del references  # Two indexes of a large table would double the peak of memory.
        return result

    def _predict(
        self,
        references: References,
        queries: np.ndarray,
        trends: np.ndarray | None,
        threads: Threads,
    ) -> list[Predictions]:
        placed = references.place(queries)
        size = self._block_size(len(queries), len(queries))
        if threads.count == 1:  # Small blocks keep threads level, and would only slow a single one.
            size *= 4
        blocks = in_blocks(references.index.order(placed), size)
        results = references.empty_predictions(len(queries), self.detailed)

        def predict(block: np.ndarray) -> list[Predictions]:
            own_trends = None if trends is None else trends[block]
            requests = make_requests(np.arange(len(block)))
            return references.predict(
                placed.take(block, axis=0), own_trends, requests, self.detailed
            )

        for block, parts in zip(blocks, threads.map(predict, blocks), strict=True):
            for result, part in zip(results, parts, strict=True):
                result.put(block, part)
        return results


@dataclass
class AllSplitsAtOnce(Job):
    """The fast path, for plain rows with nothing missing. One search serves every split.

    A task is a block of rows.
    """

    _lock: Lock = field(default_factory=Lock, init=False)
    _indexed: dict[Family, tuple[References, list[np.ndarray]]] = field(
        default_factory=dict, init=False
    )

    @cached_property
    def tasks(self) -> list[tuple[Family, int]]:
        n_blocks = math.ceil(len(self._queries) / self._size)
        return [(family, block) for family in self.families for block in range(n_blocks)]

    def run(self, task: tuple[Family, int], threads: Threads) -> TaskResult:
        family, number = task
        with self._lock:
            if family not in self._indexed:
                self._indexed[family] = self._index(family)
        references, blocks = self._indexed[family]
        splits, rows = self.setup.splits, blocks[number]
        positions = splits.validations_of(rows)
        queries = np.repeat(np.arange(len(rows)), splits.times_validated[rows])
        numbers = splits.validations[1][positions]
        if isinstance(splits, HeldOut):
            requests = make_requests(queries, numbers, numbers)
        else:  # Each row is searched for among all the others.
            requests = make_requests(queries, 0, numbers, references.index.point_of_row[rows], rows)
        values = references.place(self.setup.dataset.values.take(rows, axis=0))
        predictions = references.predict(values, None, requests, self.detailed)
        return TaskResult(positions, dict(zip(family, predictions, strict=True)), {})

    @cached_property
    def _queries(self) -> np.ndarray:
        return np.flatnonzero(self.setup.splits.times_validated)

    @cached_property
    def _size(self) -> int:
        return self._block_size(len(self._queries), len(self.setup.splits.validations[0]))

    def _index(self, family: Family) -> tuple[References, list[np.ndarray]]:
        """Return the rows indexed for every split, and blocks of queries that lie together."""
        dataset, splits, plan = self.setup.dataset, self.setup.splits, self.setup.plan
        candidates, rows = self._candidates(family), dataset.values
        if candidates[0].distance == "hamming":
            rows = with_unique_values_merged(rows)
        counted = splits.train if isinstance(splits, HeldOut) else None
        geometry = Geometry(self.setup.factors)
        references = References(dataset, rows, geometry, candidates, plan.method, plan.ks, counted)

        index, numbers = references.index, splits.validations[1]
        keys = index.point_of_row[self._queries] + 1
        if index.packs_each and len(self._queries) == len(numbers):
            # A run of queries from one fold can be packed under that fold's own scaling.
            keys = keys + (len(index.points) + 1) * numbers
        return references, in_blocks(self._queries[stable_order(keys)], self._size)


def make_jobs(setup: SweepSetup, detailed: bool) -> list[Job]:
    families: dict[tuple[bool, str], list[int]] = {}
    for at, candidate in enumerate(setup.plan.candidates):
        search = VARIANTS[candidate.variant].is_learned, candidate.distance
        families.setdefault(search, []).append(at)
    by_path: dict[type[Job], list[Family]] = {}
    for family in families.values():
        is_shared = setup.plan.shares_search(
            setup.plan.candidates[family[0]], setup.dataset, setup.splits
        )
        by_path.setdefault(AllSplitsAtOnce if is_shared else SplitBySplit, []).append(tuple(family))
    return [path(setup, members, detailed) for path, members in by_path.items()]
