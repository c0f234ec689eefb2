"""Predict validation rows under one distance: one search serves every split and every k."""

from collections.abc import Sequence

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.features.dataset import Dataset
from nearkin.geometry.geometry import Geometry
from nearkin.model.references import References, Subsets
from nearkin.neighbors.points import (
    stable_order,
    with_unique_rows_merged,
    with_unique_values_merged,
)
from nearkin.neighbors.search import make_requests
from nearkin.selection.plan import Plan
from nearkin.selection.splits import Splits


class Validator:
    def __init__(
        self,
        dataset: Dataset,
        complete: np.ndarray,
        splits: Splits,
        plan: Plan,
        family: Sequence[int],
        geometry: Geometry,
        training: Dataset | None = None,
    ) -> None:
        """Index `complete`, the rows without gaps, for a family: candidates that share a search.

        With several splits, the geometry has factors for each, or for each row left out.
        With one, `training` spares a copy of its rows.
        """
        self._splits, self._ks, self._target = splits, np.array(plan.ks), dataset.target
        self._n_candidates = len(family)
        candidates, rows = [plan.candidates[at] for at in family], complete
        distance = candidates[0].distance if geometry.axes is None else None
        if distance == "hamming":
            rows = with_unique_values_merged(complete)
        elif distance == "chebyshev" and dataset.is_category.all() and geometry.factors.all():
            rows = with_unique_rows_merged(complete)
        subsets: Subsets | None = Subsets(splits.train, np.atleast_2d(geometry.factors))
        if len(splits) == 1 and not splits.leave_one_out:
            positions = np.flatnonzero(splits.train)
            training = training or dataset.take(positions)
            rows = training.values if rows is dataset.values else rows.take(positions, axis=0)
            dataset, subsets = training, None
        self.references = References(
            dataset, rows, geometry, candidates, plan.method, plan.ks[-1], subsets
        )
        # The rows that some split validates. A block is positions among them.
        self.rows = np.flatnonzero(splits.times_validated)
        queries = complete if len(self.rows) == len(complete) else complete.take(self.rows, axis=0)
        self._queries = self.references.place(queries)
        self._trends = self.references.trends(queries)

    def blocks(self, size: int) -> list[np.ndarray]:
        index = self.references.index
        if len(index.point_of_row) == len(self._splits.train):  # The queries are in the tree.
            keys = index.point_of_row[self.rows] + 1
            if index.packs_each and len(self.rows) == len(numbers := self._splits.validations[1]):
                # A run of queries from one fold can be packed under that fold's own scaling.
                keys = keys + (len(index.points) + 1) * numbers
            order = stable_order(keys)
        else:
            order = index.order(self._queries)
        return [order[start : start + size] for start in range(0, len(order), size)]

    def predict(self, block: np.ndarray, detailed: bool) -> tuple[np.ndarray, Predictions]:
        """Return a block's validations, and their predictions (n_candidates, n, n_ks)."""
        rows = self.rows[block]
        requests = self._requests(rows)
        shape = (self._n_candidates, len(requests), len(self._ks))
        result = self._target.empty_predictions(shape, detailed)
        queries = self._queries.take(block, axis=0)
        trends = None if self._trends is None else self._trends[block]
        for part, found in self.references.search(queries, trends, requests, self._ks):
            for candidate, predictions in enumerate(self.references.combine(found, detailed)):
                result.put((candidate, part), predictions)
        return self._splits.validations_of(rows), result

    def _requests(self, rows: np.ndarray) -> np.ndarray:
        if self._splits.leave_one_out:
            own = self.references.index.point_of_row[rows]
            return make_requests(np.arange(len(rows)), 0, rows, own, rows)
        validated = self._splits.validate.take(rows, axis=0)
        queries, splits = np.divmod(np.flatnonzero(validated), validated.shape[1])
        return make_requests(queries, splits, splits)
