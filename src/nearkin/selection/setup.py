"""All that a sweep is given."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nearkin.data.dataset import Dataset
from nearkin.geometry.scale_splits import split_factors, training_extremes
from nearkin.selection.plan import Plan
from nearkin.splits.splits import Splits

_FEWEST_CELLS_FOR_THREADS = 50_000


class Workers(NamedTuple):
    """Where a sweep runs, which changes no result."""

    n_jobs: int | None = None
    scheduler: str | None = None


@dataclass(frozen=True)
class SweepSetup:
    dataset: Dataset
    splits: Splits
    factors: np.ndarray  # (n_splits, n_features): the scale of each split's training rows
    plan: Plan
    workers: Workers = field(default_factory=Workers)

    @classmethod
    def of(cls, dataset: Dataset, splits: Splits, plan: Plan, workers: Workers) -> SweepSetup:
        """Fit each split's scale, as the pipeline's scale stage does."""
        from nearkin.neighbors.threads import Threads  # It imports numba.

        is_large = dataset.values.size > _FEWEST_CELLS_FOR_THREADS
        threads = Threads(workers.n_jobs if is_large else 1)
        minimum, maximum = training_extremes(dataset, splits)
        factors = split_factors(dataset, splits, plan.method.scale, maximum - minimum, threads.map)
        return cls(dataset, splits, factors, plan, workers)
