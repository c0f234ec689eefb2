"""Tell when a batch of rows has, as a whole, moved away from the training rows."""

import math
from collections.abc import Iterator

import numpy as np

from nearkin.data.feature import UNSEEN
from nearkin.explanation.background import outputs_at
from nearkin.explanation.comparables import cell_text
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads

_MOST_KEPT, _MOST_TRAINING_ROWS, _N_SWAPPED = 5000, 50_000, 1000
_FALSE_ALARMS = 0.005
# A shift matters if it moves the mean prediction by this much of the target's standard deviation.
_LEAST_EFFECT = 0.1


class ShiftCheck:
    """Keeps a sample of the rows that it is shown."""

    def __init__(self, model: Model) -> None:
        self._model, self._rng = model, np.random.default_rng(0)
        self._rows, self._keys = model.dataset.values[:0], np.zeros(0)

    def add(self, rows: np.ndarray) -> None:
        keys = np.append(self._keys, self._rng.random(len(rows)))
        kept = np.argsort(keys)[:_MOST_KEPT]
        is_old = kept < len(self._rows)
        self._rows = np.vstack([self._rows[kept[is_old]], rows[kept[~is_old] - len(self._rows)]])
        self._keys = np.append(keys[kept[is_old]], keys[kept[~is_old]])

    def shifted(self) -> list[str]:
        """Name each column that differs beyond chance and moves the predictions, worst first."""
        dataset = self._model.dataset
        trained = dataset.values[:: len(dataset) // _MOST_TRAINING_ROWS + 1]
        found = {}
        for at in self._differing(trained):
            if (effect := self._effect(at, trained)) > _LEAST_EFFECT:
                found[dataset.features[at].column] = effect, self._words(at, trained)
        return [words for _, words in sorted(found.values(), reverse=True)]

    def _differing(self, trained: np.ndarray) -> Iterator[int]:
        """This is the Kolmogorov-Smirnov test, which on codes and ties errs towards silence."""
        model, features = self._model, self._model.dataset.features
        # New rows are always later, and a short stretch of them has a season of its own.
        orders = [each.feature for each in model.novelties if each.is_order]
        tested = [
            at
            for at, feature in enumerate(features)
            if features[model.dataset.columns[feature.column]].kind != "date"
            and feature.kind != "text"
            and at not in orders
        ]
        for at in tested:
            new, old = (_known(rows[:, at]) for rows in (self._rows, trained))
            # A group's rows are alike, and may count for only one.
            spread = model.group_size * (1 / max(len(new), 1) + 1 / max(len(old), 1))
            limit = math.sqrt(math.log(2 * len(tested) / _FALSE_ALARMS) / 2 * spread)
            if limit < 1 and _largest_gap(np.sort(new), np.sort(old)) > limit:
                yield at

    def _effect(self, at: int, trained: np.ndarray) -> float:
        """Predict the rows as they are, and again with this feature as it was in training."""
        model, threads, target = self._model, Threads(), self._model.dataset.target
        rows = np.resize(self._rows, (_N_SWAPPED, self._rows.shape[1]))
        old, swapped = np.sort(_known(trained[:, at])), rows.copy()
        steps = (np.random.default_rng(0).permutation(_N_SWAPPED) + 0.5) / _N_SWAPPED
        swapped[:, at] = old[(steps * len(old)).astype(np.int64)]
        moves = outputs_at(model, rows, threads) - outputs_at(model, swapped, threads)
        priors = target.classes.priors if target.names else None
        spread = target.values.std() if priors is None else np.sqrt(priors * (1 - priors))
        return float((abs(moves.mean(axis=0)) / np.maximum(spread, 1e-300)).max())

    def _words(self, at: int, trained: np.ndarray) -> str:
        feature = self._model.dataset.features[at]
        new, old = (_known(rows[:, at]) for rows in (self._rows, trained))
        if feature.is_number and len(np.unique(old)) > 2 and not self._model.is_code(at):
            if feature.of:
                return feature.name
            now, before = (cell_text(np.median(each), feature, 4) for each in (new, old))
            return f"{feature.name} (median {now}, against {before})"
        values, sizes = np.unique(new, return_counts=True)
        usual = np.array([np.mean(old == value) for value in values])
        chief = (sizes / len(new) - usual).argmax()
        name = "new" if values[chief] == UNSEEN else cell_text(values[chief], feature) or "given"
        return (
            f"{feature.column} ({sizes[chief] / len(new):.0%} {name}, against {usual[chief]:.0%})"
        )


def _largest_gap(first: np.ndarray, second: np.ndarray) -> float:
    """Return how far apart the cumulative shares of two sorted samples ever are."""
    marks = np.append(first, second)
    shares = [np.searchsorted(each, marks, "right") / len(each) for each in (first, second)]
    return float(abs(shares[0] - shares[1]).max())


def _known(column: np.ndarray) -> np.ndarray:
    return column[~np.isnan(column)]
