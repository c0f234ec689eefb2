"""A sweep as independent tasks, which threads or a cluster's workers may run in any order."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from nearkin.features.dataset import Dataset
from nearkin.features.scale import fit_factors, fit_factors_by_split, fit_factors_without_each_row
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.search import block_size
from nearkin.neighbors.threads import Threads
from nearkin.selection.plan import Plan
from nearkin.selection.splits import Splits
from nearkin.selection.validator import Validator


class Piece(NamedTuple):
    """A task's share of the sweep's result."""

    first_setting: int
    validations: np.ndarray
    winners: np.ndarray  # (some settings, len(validations), n_ks)


class Job(ABC):
    tasks: Sequence[Any]

    def __init__(self, dataset: Dataset, splits: Splits, plan: Plan) -> None:
        self.dataset, self.splits, self.plan = dataset, splits, plan

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a worker the inputs alone. It builds an index faster than one would arrive."""
        return type(self), (self.dataset, replace(self.splits), self.plan)

    @abstractmethod
    def run(self, task: Any, threads: Threads) -> Piece:
        """Do one task."""

    def run_all(self, threads: Threads) -> Iterator[Piece]:
        share = threads.shared_by(len(self.tasks))
        return threads.map(lambda task: self.run(task, share), self.tasks)

    def assemble(self, pieces: Iterable[Piece]) -> np.ndarray:
        shape = (len(self.plan.settings), len(self.splits.validations[0]), len(self.plan.ks))
        result = np.empty(shape, self.dataset.label_type)
        for first, validations, winners in pieces:
            result[first : first + len(winners), validations] = winners
        return result


class AllSplitsAtOnce(Job):
    """For a table without gaps. A task is a block of rows, under one distance."""

    def __init__(
        self, dataset: Dataset, splits: Splits, plan: Plan, factors: np.ndarray | None = None
    ) -> None:
        super().__init__(dataset, splits, plan)
        self._factors = factors
        self._validators: dict[str, Validator] = {}
        self._lock = Lock()
        n_queries = int(np.count_nonzero(splits.times_validated))
        n_answers = plan.ks[-1] * (len(splits.validations[0]) // n_queries)
        self._size = block_size(n_queries, dataset.values, n_answers)
        starts = range(0, n_queries, self._size)
        self.tasks = [(distance, start) for distance in plan.distances for start in starts]

    def run_all(self, threads: Threads) -> Iterator[Piece]:
        self._fit_factors(threads)
        return super().run_all(threads)

    def run(self, task: tuple[str, int], threads: Threads) -> Piece:
        distance, start = task
        with self._lock:
            if distance not in self._validators:
                self._validators[distance] = Validator(
                    self.dataset, self.splits, self.plan, distance, self._fit_factors(threads)
                )
        validator = self._validators[distance]
        rows = validator.rows[start : start + self._size]
        first_setting = self.plan.distances.index(distance) * len(self.plan.weights)
        return Piece(first_setting, self.splits.validations_of(rows), validator.predict(rows))

    def _fit_factors(self, threads: Threads) -> np.ndarray:
        """Return each split's factors, fitted on its training rows alone."""
        values, features, method = self.dataset.values, self.dataset.features, self.plan.scale
        if self._factors is None and self.splits.leave_one_out:
            self._factors = fit_factors_without_each_row(values, features, method)
        elif self._factors is None:
            map_ = threads.map if values.size > 50_000 else map
            self._factors = fit_factors_by_split(values, self.splits.train, features, method, map_)
        return self._factors


class SplitBySplit(Job):
    """For a table with gaps, which each split fills differently. A task is a split."""

    def __init__(self, dataset: Dataset, splits: Splits, plan: Plan) -> None:
        super().__init__(dataset, splits, plan)
        self.tasks = range(len(dataset) if splits.leave_one_out else len(splits))

    def run(self, task: int, threads: Threads) -> Piece:
        dataset = self.dataset
        split, validations = self.splits.only(task)
        training = dataset.values.compress(split.train[:, 0], axis=0)
        factors = fit_factors(training, dataset.features, self.plan.scale)
        imputer = Imputer(training, dataset.is_category, factors, self.plan.impute_k)
        filled = replace(dataset, values=imputer.complete(dataset.values, threads))
        job = AllSplitsAtOnce(filled, split, self.plan, factors[None])
        return Piece(0, validations, job.assemble(job.run_all(threads)))
