"""Add predictions into tallies as they arrive, so that none need be kept."""

from collections.abc import Sequence

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.neighbors.tally import add_confusions, add_errors
from nearkin.tables.target import Classes, Target


class Counter:
    """The tallies of one kind, under each of several ways to sort the validations into bins."""

    def __init__(
        self, kind: str, truth: Target, binnings: Sequence[np.ndarray], shape: tuple[int, int]
    ) -> None:
        """`truth` and each binning are by validation. The first binning is by split."""
        self._kind, self._truth, self._binnings = kind, truth, binnings
        n_classes = truth.n_details
        own, dtype = {
            "confusions": ((n_classes, 3), np.int32),
            "errors": ((5,), np.float64),
            "losses": ((3,), np.float64),
            "ranks": ((n_classes if n_classes > 2 else 1, 3), np.float64),
        }[kind]
        # Until the end, a class's tallies at every k lie together, as one row adds to them all.
        n_candidates, n_ks = shape
        cells = (n_candidates, *own[:-1], n_ks, own[-1])
        self._tallies = [np.zeros((bins.max() + 1, *cells), dtype) for bins in binnings]
        self._center = float(truth.values.mean())

    def add(self, candidate: int, validations: np.ndarray, predictions: Predictions) -> None:
        """Add predictions (n, n_ks). For ranks, they must be those of whole splits."""
        truth = self._truth.values[validations]
        bins = [binning[validations] for binning in self._binnings]
        if self._kind == "confusions":
            for where, tallies in zip(bins, self._tallies, strict=True):
                add_confusions(predictions.values, truth, where, tallies, candidate)
        elif self._kind == "errors":
            for where, tallies in zip(bins, self._tallies, strict=True):
                add_errors(predictions.values, truth, self._center, where, tallies, candidate)
        else:
            for k in range(predictions.details.shape[1]):
                terms = self._terms(predictions.details[:, k], truth, bins[0])
                for where, tallies in zip(bins, self._tallies, strict=True):
                    sums = [np.bincount(where, column, len(tallies)) for column in terms]
                    here = tallies[:, candidate, ..., k, :]
                    here += np.stack(sums, axis=1).reshape(here.shape)

    def results(self) -> list[np.ndarray]:
        truth, results = self._truth, [np.moveaxis(each, -2, 2) for each in self._tallies]
        if self._kind != "confusions" or not isinstance(truth, Classes) or not truth.costs:
            return results
        # Otherwise accuracy would pick the k at which the user's costs matter least.
        weights = truth.class_weights / truth.class_weights[truth.values].mean()
        return [tallies * weights[:, None] for tallies in results]

    def _terms(self, chances: np.ndarray, truth: np.ndarray, splits: np.ndarray) -> np.ndarray:
        """Return what each validation adds to each cell of its tally: (n_cells, n)."""
        if self._kind == "losses":
            return _losses(chances, truth)
        assert isinstance(self._truth, Classes)
        labels = range(chances.shape[1]) if chances.shape[1] > 2 else [self._truth.positive]
        terms = np.zeros((len(labels), 3, len(truth)))
        for split in np.unique(splits):
            rows = np.flatnonzero(splits == split)
            for at, label in enumerate(labels):
                terms[at][:, rows] = _ranks(chances[rows, label], truth[rows] == label)
        return terms.reshape(-1, len(truth))


def _losses(chances: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """As in scikit-learn, two classes halve the Brier loss, and no chance counts as quite 0."""
    own, tiny = chances[np.arange(len(truth)), truth], np.finfo(np.float64).eps
    brier = np.einsum("ij,ij->i", chances, chances) - 2 * own + 1
    halved = brier / 2 if chances.shape[1] == 2 else brier
    return np.array([np.ones(len(truth)), halved, -np.log(own.clip(tiny, 1 - tiny))])


def _ranks(chances: np.ndarray, is_sought: np.ndarray) -> np.ndarray:
    """Return each row's count, and its part in ROC AUC and in average precision: (3, n).

    A sought row's part is the share of other rows below it, or the precision down to it. To that
    is added each row's effect on the other rows' parts, which sums to 0 over the split. It makes a
    resample of the rows vary as it would if they were ranked afresh (DeLong and others, 1988).
    """
    if is_sought.all() or not is_sought.any():
        return np.zeros((3, len(chances)))
    # Rounding must not part a tie.
    _, levels = np.unique(-chances.round(12), return_inverse=True)
    sought, sizes = np.bincount(levels, is_sought), np.bincount(levels)
    others = sizes - sought
    below = 1 - (np.cumsum(others) - others / 2) / others.sum()
    above = (np.cumsum(sought) - sought / 2) / sought.sum()
    area = below @ sought / sought.sum()
    in_area = np.where(
        is_sought, below[levels], (above - area)[levels] * sought.sum() / others.sum()
    )

    precisions, pulls = np.cumsum(sought) / np.cumsum(sizes), sought / np.cumsum(sizes)
    gained, lost = (np.cumsum(part[::-1])[::-1] for part in (pulls, pulls * precisions))
    return np.array([is_sought, in_area, is_sought * (precisions + gained)[levels] - lost[levels]])
