"""Add predictions into tallies as they arrive, so that none need be kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.data.target import Target
from nearkin.neighbors.tally import add_confusions, add_errors


class TallyBuilder(ABC):
    """The tallies of one kind, under each of several ways to sort the validations into bins."""

    def __init__(
        self, truth: Target, binnings: Sequence[np.ndarray], n_candidates: int, n_ks: int
    ) -> None:
        """`truth` and each binning are by validation. The first binning is by split."""
        self._truth, self._binnings = truth, binnings
        # Until the end, a class's tallies at every k lie together, as one row adds to them all.
        self._tallies = [self._zeros(bins.max() + 1, n_candidates, n_ks) for bins in binnings]

    def _zeros(self, n_bins: int, n_candidates: int, n_ks: int) -> np.ndarray:
        return np.zeros((n_bins, n_candidates, n_ks, 3))

    @abstractmethod
    def add(self, candidate: int, validations: np.ndarray, predictions: Predictions) -> None:
        """Add predictions (n_validations, n_ks)."""

    def results(self) -> list[np.ndarray]:
        """Return the tallies (n_bins, n_candidates, n_ks, ...) of each binning."""
        return [np.moveaxis(tallies, -2, 2) for tallies in self._tallies]

    def _bins(self, validations: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return zip((bins[validations] for bins in self._binnings), self._tallies, strict=True)

    def _add_terms(
        self, candidate: int, validations: np.ndarray, k: int, terms: np.ndarray
    ) -> None:
        """Add what each validation gives to each cell of its tally: `terms` is (n_cells, n)."""
        for bins, tallies in self._bins(validations):
            sums = [np.bincount(bins, column, len(tallies)) for column in terms]
            here = tallies[:, candidate, ..., k, :]
            here += np.stack(sums, axis=1).reshape(here.shape)


class Confusions(TallyBuilder):
    def _zeros(self, n_bins: int, n_candidates: int, n_ks: int) -> np.ndarray:
        return np.zeros((n_bins, n_candidates, len(self._weights), n_ks, 3), self._weights.dtype)

    def add(self, candidate: int, validations: np.ndarray, predictions: Predictions) -> None:
        truth = self._truth.values[validations]
        for bins, tallies in self._bins(validations):
            add_confusions(predictions.values, truth, self._weights, bins, tallies, candidate)

    @cached_property
    def _weights(self) -> np.ndarray:
        if not self._truth.costs:
            return np.ones(len(self._truth.names), np.int32)
        # Otherwise accuracy would pick the k at which the user's costs matter least.
        return np.array(self._truth.costs, np.float64)


class Errors(TallyBuilder):
    def _zeros(self, n_bins: int, n_candidates: int, n_ks: int) -> np.ndarray:
        return np.zeros((n_bins, n_candidates, n_ks, 5))

    def add(self, candidate: int, validations: np.ndarray, predictions: Predictions) -> None:
        truth = self._truth.values[validations]
        for bins, tallies in self._bins(validations):
            add_errors(predictions.values, truth, self._center, bins, tallies, candidate)

    @cached_property
    def _center(self) -> float:
        return float(self._truth.values.mean())


class Ratios(TallyBuilder):
    def add(self, candidate: int, validations: np.ndarray, predictions: Predictions) -> None:
        truth = self._truth.values[validations]
        for k, predicted in enumerate(np.maximum(predictions.values, 0).T):
            squares = (np.log1p(predicted) - np.log1p(truth)) ** 2
            # As in scikit-learn, a truth of 0 counts as the least step of a float.
            relative = abs(predicted - truth) / np.maximum(truth, np.finfo(np.float64).eps)
            self._add_terms(
                candidate, validations, k, np.array([np.ones(len(truth)), squares, relative])
            )


class Losses(TallyBuilder):
    def add(self, candidate: int, validations: np.ndarray, predictions: Predictions) -> None:
        truth = self._truth.values[validations]
        for k in range(predictions.details.shape[1]):
            self._add_terms(candidate, validations, k, _losses(predictions.details[:, k], truth))


class Ranks(TallyBuilder):
    """A rank is among a split's predictions, so parts of a split wait for the rest."""

    def _zeros(self, n_bins: int, n_candidates: int, n_ks: int) -> np.ndarray:
        return np.zeros((n_bins, n_candidates, len(self._labels), n_ks, 3))

    def add(self, candidate: int, validations: np.ndarray, predictions: Predictions) -> None:
        splits = self._binnings[0][validations]
        for split in np.unique(splits):
            parts = self._waiting.setdefault((candidate, split), [])
            parts.append((validations[splits == split], predictions.details[splits == split]))
            if sum(len(own) for own, _ in parts) == self._sizes[split]:
                whole = zip(*self._waiting.pop((candidate, split)), strict=True)
                self._add_split(candidate, *map(np.concatenate, whole))

    def _add_split(
        self, candidate: int, validations: np.ndarray, probabilities: np.ndarray
    ) -> None:
        truth = self._truth.values[validations]
        for k in range(probabilities.shape[1]):
            terms = [_ranks(probabilities[:, k, label], truth == label) for label in self._labels]
            self._add_terms(candidate, validations, k, np.vstack(terms))

    @cached_property
    def _labels(self) -> Sequence[int]:
        classes = self._truth.classes
        return range(len(classes.names)) if len(classes.names) > 2 else [classes.positive]

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.bincount(self._binnings[0])

    @cached_property
    def _waiting(self) -> dict[tuple[int, int], list[tuple[np.ndarray, np.ndarray]]]:
        return {}


BUILDERS: dict[str, type[TallyBuilder]] = {
    "confusions": Confusions,
    "errors": Errors,
    "ratios": Ratios,
    "losses": Losses,
    "ranks": Ranks,
}


def tally_each(
    kind: str, truth: Target, splits: np.ndarray, models: Sequence[Predictions]
) -> np.ndarray:
    """Return the tallies (n_splits, n_models, 1, ...) of models that have no k."""
    builder = BUILDERS[kind](truth, [splits], len(models), 1)
    for number, predictions in enumerate(models):
        builder.add(number, np.arange(len(splits)), predictions.at((slice(None), None)))
    return builder.results()[0]


def tally_by_block(
    kind: str, truth: Target, splits: np.ndarray, blocks: np.ndarray, predictions: Predictions
) -> np.ndarray:
    """Return one model's tallies (n_blocks, ...)."""
    builder = BUILDERS[kind](truth, [splits, blocks], 1, 1)
    builder.add(0, np.arange(len(splits)), predictions.at((slice(None), None)))
    return builder.results()[1][:, 0, 0]


def _losses(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """As in scikit-learn, two classes halve the Brier loss, and no probability is quite 0."""
    own, tiny = probabilities[np.arange(len(truth)), truth], np.finfo(np.float64).eps
    brier = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * own + 1
    halved = brier / 2 if probabilities.shape[1] == 2 else brier
    return np.array([np.ones(len(truth)), halved, -np.log(own.clip(tiny, 1 - tiny))])


def _ranks(probabilities: np.ndarray, is_sought: np.ndarray) -> np.ndarray:
    """Return each row's count, and its part in ROC AUC and in average precision: (3, n).

    A sought row's part is the share of other rows below it, or the precision down to it. To that
    is added each row's effect on the other rows' parts, which sums to 0 over the split. It makes a
    resample of the rows vary as it would if they were ranked afresh (DeLong and others, 1988).
    """
    if is_sought.all() or not is_sought.any():
        return np.zeros((3, len(probabilities)))
    # Rounding must not part a tie.
    _, levels = np.unique(-probabilities.round(12), return_inverse=True)
    sought, sizes = np.bincount(levels, is_sought), np.bincount(levels)
    others = sizes - sought
    below = 1 - (np.cumsum(others) - others / 2) / others.sum()
    above = (np.cumsum(sought) - sought / 2) / sought.sum()
    area = below @ sought / sought.sum()
    in_area = np.where(
        is_sought, below[levels], (above - area)[levels] * sought.sum() / others.sum()
    )

    precisions, shares = np.cumsum(sought) / np.cumsum(sizes), sought / np.cumsum(sizes)
    gained, lost = (np.cumsum(part[::-1])[::-1] for part in (shares, shares * precisions))
    return np.array([is_sought, in_area, is_sought * (precisions + gained)[levels] - lost[levels]])
