"""Predict validation rows under one distance: one search serves every split and every k."""

from collections.abc import Sequence

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.features.dataset import Dataset
from nearkin.geometry.geometry import Geometry
from nearkin.model.references import References, Subsets
from nearkin.neighbors.points import stable_order, with_unique_values_merged
from nearkin.neighbors.search import make_requests
from nearkin.selection.plan import Plan
from nearkin.selection.splits import Splits
from nearkin.selection.stand_ins import NO_BATCH, StandIns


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
        self._splits, self._ks = splits, np.array(plan.ks)
        self._candidates = candidates = [plan.candidates[at] for at in family]
        self._geometry, self._method = geometry, plan.method
        self._dataset, self._positions = dataset, None
        self._subsets: Subsets | None = Subsets(splits.train, np.atleast_2d(geometry.factors))
        if len(splits) == 1 and not splits.leave_one_out:
            self._positions, self._subsets = np.flatnonzero(splits.train), None
            self._dataset = training or dataset.take(self._positions)

        distance, is_category = candidates[0].distance, dataset.is_category
        rows, self._stand_ins = complete, None
        if geometry.axes is None and distance == "hamming":
            rows = with_unique_values_merged(complete)
        has_kinds = np.any(np.atleast_2d(geometry.factors).all(axis=0) & is_category)
        if geometry.axes is None and distance == "chebyshev" and has_kinds:
            self._stand_ins = StandIns(complete, is_category, geometry.factors, splits, plan.ks[-1])
        self.references = self._index(None if rows is dataset.values else rows)
        # The rows that some split validates. A block is positions among them.
        self.rows = np.flatnonzero(splits.times_validated)
        queries = complete if len(self.rows) == len(complete) else complete.take(self.rows, axis=0)
        self._queries = self.references.place(queries)
        self._trends = self.references.trends(queries)

    def blocks(self, size: int) -> list[np.ndarray]:
        index = self.references.index
        if self._stand_ins:
            order = stable_order(self._stand_ins.batches[self.rows] - NO_BATCH)
        elif len(index.point_of_row) == len(self._splits.train):  # The queries are in the tree.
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
        if self._stand_ins is None:
            return self._predict(self.references, block, detailed)
        batches, parts = self._stand_ins.batches[self.rows[block]], []
        for batch in np.unique(batches):
            own = self.references
            if batch != NO_BATCH:
                own = self._index(self._stand_ins.rows_for(batch))
            parts.append(self._predict(own, block[batches == batch], detailed))
        validations, predictions = zip(*parts, strict=True)
        joined = (np.concatenate(arrays, axis=1) for arrays in zip(*predictions, strict=True))
        return np.concatenate(validations), Predictions(*joined)

    def _index(self, rows: np.ndarray | None) -> References:
        """Index the training rows, as `rows` has them if it is given."""
        if rows is None:
            rows = self._dataset.values
        elif self._positions is not None:
            rows = rows.take(self._positions, axis=0)
        settings = (self._candidates, self._method, int(self._ks[-1]), self._subsets)
        return References(self._dataset, rows, self._geometry, *settings)

    def _predict(
        self, references: References, block: np.ndarray, detailed: bool
    ) -> tuple[np.ndarray, Predictions]:
        rows = self.rows[block]
        requests = self._requests(references, rows)
        shape = (len(self._candidates), len(requests), len(self._ks))
        result = self._dataset.target.empty_predictions(shape, detailed)
        queries = self._queries.take(block, axis=0)
        trends = None if self._trends is None else self._trends[block]
        for part, found in references.search(queries, trends, requests, self._ks):
            for candidate, predictions in enumerate(references.combine(found, detailed)):
                result.put((candidate, part), predictions)
        return self._splits.validations_of(rows), result

    def _requests(self, references: References, rows: np.ndarray) -> np.ndarray:
        if self._splits.leave_one_out:
            own = references.index.point_of_row[rows]
            return make_requests(np.arange(len(rows)), 0, rows, own, rows)
        validated = self._splits.validate.take(rows, axis=0)
        queries, splits = np.divmod(np.flatnonzero(validated), validated.shape[1])
        return make_requests(queries, splits, splits)
