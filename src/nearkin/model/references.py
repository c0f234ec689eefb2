"""Training rows, indexed under one distance: what every prediction is made from."""

from collections.abc import Iterator, Sequence

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.data.dataset import Dataset
from nearkin.geometry.geometry import Geometry
from nearkin.geometry.sphere import Sphere
from nearkin.model.combine import COMBINERS, Found
from nearkin.neighbors.distance import Distance, factors_for
from nearkin.neighbors.search import Index
from nearkin.neighbors.vote import shift_vote
from nearkin.neighbors.weigh import Weighting
from nearkin.params.choices import VARIANTS
from nearkin.params.sections import Candidate, Method


class References:
    def __init__(
        self,
        dataset: Dataset,
        complete: np.ndarray,
        geometry: Geometry,
        candidates: Sequence[Candidate],
        method: Method,
        ks: Sequence[int],
        counted: np.ndarray | None = None,
        may_smooth: bool = True,
    ) -> None:
        """Index `complete`, the dataset's complete rows, for candidates of one distance.

        `counted` (n_rows, n_subsets) marks several sets of training rows that share the index.
        """
        self._ks = np.array(ks)
        is_learned = VARIANTS[candidates[0].variant].is_learned
        self._smooths = may_smooth and is_learned and dataset.target.costs is not None
        self._geometry, self._dataset = geometry, dataset
        self._weightings = [Weighting.named(each.weights, method.ties) for each in candidates]
        # Each candidate's place among the trends. Where nothing could be learned there are none.
        places = {form: at for at, form in enumerate(geometry.trends)}
        self._adjusted_by = [
            places.get(each.trend_form) if VARIANTS[each.variant].is_adjusted else None
            for each in candidates
        ]

        name, space = candidates[0].distance, geometry.space(complete, dataset)
        self._sphere = Sphere(space, dataset, geometry, method.scale) if name == "cosine" else None
        if self._sphere:
            space = self._sphere.project(space, are_queries=False)
        if counted is None:
            counted = np.ones((len(complete), 1), np.bool_)
        combiner = COMBINERS[dataset.target.task]
        self.index = Index(
            space.coordinates,
            factors_for(name, np.atleast_2d(space.factors)),
            Distance.named(name, candidates[0].p, space.is_category),
            counted,
            combiner.merged_by(dataset.target),
            # One more is the horizon, and another may be left out.
            unmerged=ks[-1] + 2 if method.ties == "first" else 0,
        )
        balanced = method.class_weight == "balanced"
        trends = self.trends(complete)
        log_shifts = [trend.log_shift for trend in geometry.trends.values()]
        self.combiner = combiner(self.index, dataset.target, counted, trends, balanced, log_shifts)

    @property
    def columns_of_axes(self) -> np.ndarray:
        """The feature that each coordinate comes from. Any further coordinates come from none."""
        columns = self._geometry.columns_of_axes(self._dataset)
        return columns[self._sphere.axes] if self._sphere else columns

    def place(self, values: np.ndarray) -> np.ndarray:
        """Return the coordinates of complete queries."""
        space = self._geometry.space(values, self._dataset)
        return (self._sphere.project(space, True) if self._sphere else space).coordinates

    def trends(self, values: np.ndarray) -> np.ndarray | None:
        """Return the trends' outputs side by side."""
        outputs = [trend.strength * trend.of(values) for trend in self._geometry.trends.values()]
        return np.hstack(outputs) if outputs else None

    def empty_predictions(self, n_requests: int, detailed: bool) -> list[Predictions]:
        shape = (n_requests, len(self._ks))
        return [self._dataset.target.empty_predictions(shape, detailed) for _ in self._weightings]

    def predict(
        self, queries: np.ndarray, trends: np.ndarray | None, requests: np.ndarray, detailed: bool
    ) -> list[Predictions]:
        """Return each candidate's predictions (n_requests, n_ks) for placed queries."""
        results = self.empty_predictions(len(requests), detailed)
        for part, found in self.search(queries, trends, requests, self._ks):
            for result, predictions in zip(results, self.combine(found, detailed), strict=True):
                result.put(part, predictions)
        return results

    def search(
        self, queries: np.ndarray, trends: np.ndarray | None, requests: np.ndarray, ks: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Found]]:
        """Yield the neighbors of placed queries, in parts, each with its requests' positions."""
        needs_horizon = any(weighting.tapered for weighting in self._weightings)
        for part, neighbors in self.index.search(queries, requests, int(ks[-1]), needs_horizon):
            yield part, Found(neighbors, requests.take(part, axis=0), ks, trends)

    def combine(self, found: Found, detailed: bool) -> list[Predictions]:
        """Return each candidate's predictions (n_requests, n_ks)."""
        results: dict[int, Predictions] = {}
        for weighting in dict.fromkeys(self._weightings):
            mine = [at for at, other in enumerate(self._weightings) if other == weighting]
            adjusted_by = [self._adjusted_by[at] for at in mine]
            combined = self.combiner.combine(
                found, weighting, adjusted_by, detailed or self._smooths
            )
            if self._smooths:
                combined = [self._smoothed(votes, found.ks, detailed) for votes in combined]
            results.update(zip(mine, combined, strict=True))
        return [results[at] for at in range(len(results))]

    def _smoothed(self, votes: Predictions, ks: np.ndarray, detailed: bool) -> Predictions:
        """Add one more voter, of the table's own mix: k rows cannot rule out a costly class."""
        classes = self._dataset.target.classes
        shifts = (classes.priors - votes.details) / (ks[:, None] + 1)
        winners, shares = shift_vote(*votes, shifts, classes.class_weights)
        return Predictions(winners, shares[..., slice(None if detailed else 0)])
