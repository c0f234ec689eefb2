"""Predict validation rows under one distance: one search serves every split and every k."""

import numpy as np

from nearkin.features.dataset import Dataset
from nearkin.neighbors.distance import Distance, factors_for
from nearkin.neighbors.points import count_rows, with_unique_values_merged
from nearkin.neighbors.search import Index, make_requests
from nearkin.neighbors.vote import Rules, Voters, vote
from nearkin.selection.plan import Plan
from nearkin.selection.splits import Splits


class Validator:
    def __init__(
        self, dataset: Dataset, splits: Splits, plan: Plan, distance: str, factors: np.ndarray
    ) -> None:
        """Index a table without gaps. `factors` has a row for each split, or each row left out."""
        self._dataset, self._splits = dataset, splits
        self._ks = np.array(plan.ks)
        self._rules = [Rules.named(name, plan.class_weight, plan.ties) for name in plan.weights]

        values, train, labels = dataset.values, splits.train, dataset.labels
        if distance == "hamming":
            values = with_unique_values_merged(values)
        if len(splits) == 1 and not splits.leave_one_out:
            values, train, labels = (part[train[:, 0]] for part in (values, train, labels))
        self._index = Index(
            values,
            factors_for(distance, factors),
            Distance.named(distance, plan.p, dataset.is_category),
            train,
            labels,
            unmerged=plan.ks[-1] + 1 if plan.ties == "first" else 0,
        )
        sizes = count_rows(labels.astype(np.int64), train, len(dataset.classes))
        sizes, firsts = sizes.T.astype(np.int64, order="C"), self._index.rows
        self._voters = Voters(labels[firsts], firsts, sizes, dataset.class_weights)

        rows = self._index.order(dataset.values)
        # The rows that some split validates, in the order that is quickest to search.
        self.rows = rows[splits.times_validated[rows] > 0]

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Return the winners (n_weightings, n_validations, n_ks) of `rows`, split by split."""
        requests = self._requests(rows)
        shape = (len(self._rules), len(requests), len(self._ks))
        winners = np.empty(shape, self._dataset.label_type)
        queries = self._dataset.values.take(rows, axis=0)
        k = int(self._ks[-1])
        for part, neighbors in self._index.search(queries, requests, k):
            asked = requests.take(part, axis=0)
            for weighting, rules in enumerate(self._rules):
                winners[weighting, part], _ = vote(neighbors, asked, self._voters, self._ks, rules)
        return winners

    def _requests(self, rows: np.ndarray) -> np.ndarray:
        if self._splits.leave_one_out:
            own, own_labels = self._index.point_of_row[rows], self._dataset.labels[rows]
            return make_requests(np.arange(len(rows)), 0, rows, own, own_labels)
        queries, splits = np.nonzero(self._splits.validate.take(rows, axis=0))
        return make_requests(queries, splits, splits)
