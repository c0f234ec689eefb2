"""A sweep as independent tasks, which threads or a cluster's workers may run in any order."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import groupby
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.features.dataset import Dataset
from nearkin.features.scale import fit_factors, fit_factors_by_split, fit_factors_without_each_row
from nearkin.geometry.geometry import Geometry, fit_geometry
from nearkin.neighbors.impute import Imputer
from nearkin.neighbors.search import block_size
from nearkin.neighbors.threads import Threads
from nearkin.params.choices import VARIANTS
from nearkin.selection.plan import Plan, check_refits
from nearkin.selection.splits import Splits
from nearkin.selection.validator import Validator

# A table with more cells than this has its splits fitted one at a time, to bound memory.
_MOST_CELLS_SIDE_BY_SIDE = 4_000_000

# Positions among a plan's candidates, of some that share a search.
Family = tuple[int, ...]


class Piece(NamedTuple):
    """Part of a sweep's result."""

    candidates: Family  # empty for the trend alone, which counts as one, with one k
    validations: np.ndarray
    predictions: Predictions  # (n_candidates, n_validations, n_ks)


@dataclass
class Job(ABC):
    dataset: Dataset
    splits: Splits
    plan: Plan
    families: Sequence[Family]
    detailed: bool
    # In leave-one-out, the rows or groups that this job leaves out.
    left_out: np.ndarray | None = None

    title = "Searching"

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a worker the inputs alone. It builds an index faster than one would arrive."""
        return type(self), tuple(getattr(self, part.name) for part in fields(self) if part.init)

    @property
    @abstractmethod
    def tasks(self) -> Sequence[Any]: ...

    @abstractmethod
    def run(self, task: Any, threads: Threads) -> list[Piece]: ...

    def run_all(self, threads: Threads) -> Iterator[list[Piece]]:
        shares = threads.shared_by(len(self.tasks))
        return threads.map(lambda at: self.run(self.tasks[at], shares[at]), range(len(shares)))

    def _block_size(self, splits: Splits) -> int:
        n_queries = int(np.count_nonzero(splits.times_validated))
        n_answers = (
            self.plan.ks[-1] + len(self.plan.ks) * self.dataset.target.n_details * self.detailed
        )
        n_answers *= len(splits.validations[0]) // n_queries
        return block_size(n_queries, self.dataset.values, n_answers)


@dataclass
class AllSplitsAtOnce(Job):
    """For plain candidates on rows that every split sees alike. A task is a block of rows."""

    _lock: Lock = field(default_factory=Lock, init=False)
    _validators: dict[Family, tuple[Validator, list[np.ndarray]]] = field(
        default_factory=dict, init=False
    )
    _factors: np.ndarray | None = field(default=None, init=False)

    @cached_property
    def tasks(self) -> list[tuple[Family, int]]:
        n_queries = np.count_nonzero(self.splits.times_validated)
        n_blocks = -(-n_queries // self._block_size(self.splits))
        return [(family, block) for family in self.families for block in range(n_blocks)]

    def run_all(self, threads: Threads) -> Iterator[list[Piece]]:
        self._fit_factors(threads)
        yield from super().run_all(threads)
        self._validators.clear()

    def run(self, task: tuple[Family, int], threads: Threads) -> list[Piece]:
        family, number = task
        with self._lock:
            if family not in self._validators:
                geometry, complete = Geometry(self._fit_factors(threads)), self._complete(threads)
                made = Validator(self.dataset, complete, self.splits, self.plan, family, geometry)
                self._validators[family] = made, made.blocks(self._block_size(self.splits))
        validator, blocks = self._validators[family]
        block = blocks[number]
        if self.left_out is not None:
            block = block[np.isin(block, self.left_out)]
        return [Piece(family, *validator.predict(block, self.detailed))] if len(block) else []

    def _complete(self, threads: Threads) -> np.ndarray:
        if not self.dataset.has_gaps:
            return self.dataset.values
        return _whole_imputer(self.dataset, self.plan).complete(self.dataset.values, threads)

    def _fit_factors(self, threads: Threads) -> np.ndarray:
        """Return each split's factors, fitted on its training rows alone."""
        if self._factors is None:
            values, features = self.dataset.values, self.dataset.features
            method, map_ = self.plan.method.scale, threads.map if values.size > 50_000 else map
            if self.splits.leave_one_out and self.dataset.has_gaps:
                self._factors = np.tile(fit_factors(values, features, method), (len(values), 1))
            elif self.splits.leave_one_out:
                self._factors = fit_factors_without_each_row(values, features, method)
            else:
                by_split = fit_factors_by_split(values, self.splits.train, features, method, map_)
                self._factors = by_split if len(by_split) > 1 else by_split[0]
        return self._factors


@dataclass
class SplitBySplit(Job):
    """For whatever each split fits anew: fills, a learned geometry, directions. A task is one."""

    title = "Fitting each split"

    @cached_property
    def tasks(self) -> list[int]:
        return list(range(len(self.splits)) if self.left_out is None else self.left_out)

    def run_all(self, threads: Threads) -> Iterator[list[Piece]]:
        if self.dataset.values.size > _MOST_CELLS_SIDE_BY_SIDE:
            return (self.run(task, threads) for task in self.tasks)
        return super().run_all(threads)

    def run(self, task: int, threads: Threads) -> list[Piece]:
        split, validations = self.splits.only(task)
        training = self.dataset.take(np.flatnonzero(split.train))
        geometry, complete = self._fit(split, training, threads)
        pieces = []
        for family in self.families:
            own = geometry.for_variant(self._fullest([family]))
            validator = Validator(self.dataset, complete, split, self.plan, family, own, training)
            pieces.append(
                Piece(family, validations, self._predict(validator, split, family, threads))
            )
            if own.trend and all(piece.candidates for piece in pieces):
                trends = own.trend.of(complete[validator.rows])
                alone = validator.references.combiner.from_trend(trends)
                pieces.append(Piece((), validations, alone.at((None, slice(None), None))))
            del validator
        return pieces

    def _fit(
        self, split: Splits, training: Dataset, threads: Threads
    ) -> tuple[Geometry, np.ndarray]:
        dataset, variant = self.dataset, self._fullest(self.families)
        known = None if dataset.has_gaps else training.values
        geometry, imputer, filled = fit_geometry(
            training, self.plan.method, variant, threads, known
        )
        if not dataset.has_gaps:
            return geometry, dataset.values
        complete, validated = np.nan_to_num(dataset.values), split.validate[:, 0]
        complete[split.train[:, 0]] = filled
        complete[validated] = imputer.complete(dataset.values[validated], threads)
        return geometry, complete

    def _predict(
        self, validator: Validator, split: Splits, family: Family, threads: Threads
    ) -> Predictions:
        shape = (len(family), len(validator.rows), len(self.plan.ks))
        result = self.dataset.target.empty_predictions(shape, self.detailed)
        # Small blocks keep threads level, and would only slow a single one.
        size = self._block_size(split) * (1 if threads.count > 1 else 4)
        blocks = validator.blocks(size)
        for at, predictions in threads.map(lambda b: validator.predict(b, self.detailed), blocks):
            result.put((slice(None), at), predictions)
        return result

    def _fullest(self, families: Sequence[Family]) -> str:
        variants = {self.plan.candidates[at].variant for family in families for at in family}
        return max(variants, key=lambda name: VARIANTS[name][:2])


def make_jobs(dataset: Dataset, splits: Splits, plan: Plan, detailed: bool) -> list[Job]:
    def search_of(at: int) -> tuple[bool, str]:
        return VARIANTS[plan.candidates[at].variant].is_learned, plan.candidates[at].distance

    def job(kind: type[Job], families: list[Family], left_out: np.ndarray | None) -> list[Job]:
        if not families or (left_out is not None and not len(left_out)):
            return []
        if kind is SplitBySplit and left_out is not None:
            check_refits(len(left_out), len(dataset))
        return [kind(dataset, splits, plan, families, detailed, left_out)]

    ordered = sorted(range(len(plan.candidates)), key=search_of)
    families = {search: tuple(members) for search, members in groupby(ordered, search_of)}
    apart = [f for (is_learned, name), f in families.items() if is_learned or name == "cosine"]
    shared = [family for family in families.values() if family not in apart]
    if not splits.leave_one_out:
        if dataset.has_gaps or "ranks" in plan.tallies:
            shared, apart = [], shared + apart
        return job(AllSplitsAtOnce, shared, None) + job(SplitBySplit, apart, None)
    units = np.unique(splits.units)
    if splits.groups is not None:
        return job(SplitBySplit, shared + apart, units)
    matters = _matters_if_left_out(dataset, plan) if shared else np.ones(len(units), np.bool_)
    return [
        *job(SplitBySplit, apart, units),
        *job(SplitBySplit, shared, units[matters]),
        *job(AllSplitsAtOnce, shared, units[~matters] if matters.any() else None),
    ]


def _whole_imputer(dataset: Dataset, plan: Plan) -> Imputer:
    return fit_geometry(dataset, plan.method, "plain", Threads(1), dataset.values)[1]


def _matters_if_left_out(dataset: Dataset, plan: Plan) -> np.ndarray:
    """Return a mask of the rows without which some gap might be filled differently."""
    values, scale = dataset.values, plan.method.scale
    gaps = np.isnan(values)
    if not gaps.any():
        return np.zeros(len(values), np.bool_)
    matters = gaps.any(axis=1)
    if scale not in ("minmax", "none") or matters.mean() > 0.5:
        return np.ones_like(matters)
    # The only row at an end of a column's range sets its scale.
    for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
        is_at_end = values == end
        matters |= (is_at_end & (is_at_end.sum(axis=0) == 1)).any(axis=1)
    # Donors whose vote ties are settled by the categories' sizes, which any row may tip.
    for column in values.T[dataset.is_category & gaps.any(axis=0)]:
        codes = np.nan_to_num(column).astype(np.int64)
        sizes = np.bincount(codes, ~np.isnan(column))
        matters |= ((abs(sizes - sizes[:, None]) <= 1).sum(axis=1) > 1)[codes]
    return matters | _whole_imputer(dataset, plan).donor_rows()
