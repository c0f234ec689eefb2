"""The smallest change to one column that would give a row another class."""

from typing import NamedTuple

import numpy as np

from nearkin.base.arrays import unique_rows
from nearkin.data.dataset import Dataset
from nearkin.model.model import Model
from nearkin.neighbors.threads import Threads

_MOST_COLUMNS, _MOST_CATEGORIES = 32, 32
# A number's values are tried at so many steps, and then as finely again before the first success.
_N_STEPS, _N_ROUNDS = 24, 3


class Change(NamedTuple):
    feature: int
    value: float
    label: int  # the class that is then predicted
    size: float  # as a share of the column's range; a whole one for a category


class _Options(NamedTuple):
    """The values that a column has in training: ascending, or for names the commonest first."""

    feature: int
    stop: int  # the column's features end before this one
    rows: np.ndarray  # (n_values, n_own_features)
    is_ordered: bool


class ChangeFinder:
    """Every change is to a value that a training row has, and is checked by predicting it."""

    def __init__(self, model: Model) -> None:
        self._model, dataset = model, model.dataset
        firsts = list(dataset.columns.values())
        stops = [*firsts[1:], len(dataset.features)]
        shares = dataset.sum_by_column(model.importances)
        names = list(dataset.columns)
        chief = sorted(range(len(firsts)), key=lambda at: (-shares[at], names[at]))[:_MOST_COLUMNS]
        self._options = [
            _options(dataset, firsts[at], stops[at], model.is_code(firsts[at]))
            for at in chief
            if dataset.features[firsts[at]].is_plain
        ]

    def smallest(self, values: np.ndarray, label: int, threads: Threads) -> Change | None:
        """`values` is one row, which is predicted as `label`."""
        best, spans = None, [np.arange(len(each.rows)) for each in self._options]
        for _ in range(_N_ROUNDS):
            tried = [_steps(span, each) for span, each in zip(spans, self._options, strict=True)]
            if not any(map(len, tried)):
                break
            for at, labels in enumerate(self._labels(values, tried, threads)):
                options, successes = self._options[at], np.flatnonzero(labels != label)
                spans[at] = spans[at][:0]
                if not len(successes) or np.isnan(values[options.feature]):
                    continue
                sizes = _sizes(options, values[options.feature])
                nearest = successes[sizes[tried[at][successes]].argmin()]
                place = tried[at][nearest]
                if best is None or sizes[place] < best.size:
                    value = options.rows[place, 0]
                    best = Change(options.feature, value, int(labels[nearest]), sizes[place])
                if options.is_ordered:
                    spans[at] = _untried_before(place, tried[at], options, values[options.feature])
        return best

    def _labels(
        self, values: np.ndarray, tried: list[np.ndarray], threads: Threads
    ) -> list[np.ndarray]:
        parts = []
        for options, places in zip(self._options, tried, strict=True):
            rows = np.tile(values, (len(places), 1))
            rows[:, options.feature : options.stop] = options.rows[places]
            parts.append(rows)
        labels = self._model.predict(np.vstack(parts), threads, detailed=False).predictions.values
        return np.split(labels, np.cumsum(list(map(len, tried)))[:-1])


def _options(dataset: Dataset, feature: int, stop: int, is_code: bool) -> _Options:
    own = dataset.values[:, feature:stop]
    rows, sizes = unique_rows(own[~np.isnan(own).any(axis=1)])
    is_ordered = dataset.features[feature].is_number and not is_code
    if not is_ordered:
        rows = rows[np.argsort(-sizes, kind="stable")[:_MOST_CATEGORIES]]
    return _Options(feature, stop, rows, is_ordered)


def _steps(span: np.ndarray, options: _Options) -> np.ndarray:
    if not options.is_ordered or len(span) <= _N_STEPS:
        return span
    return span[np.linspace(0, len(span) - 1, _N_STEPS).round().astype(np.int64)]


def _sizes(options: _Options, own: float) -> np.ndarray:
    values = options.rows[:, 0]
    if not options.is_ordered:
        return np.ones(len(values))
    return abs(values - own) / (np.ptp(values) or 1)


def _untried_before(place: int, tried: np.ndarray, options: _Options, own: float) -> np.ndarray:
    """Return the places between a success and the last failure on the way to it."""
    start = np.searchsorted(options.rows[:, 0], own)
    if place >= start:
        return np.arange(tried[tried < place].max(initial=start - 1) + 1, place)
    return np.arange(place + 1, tried[tried > place].min(initial=start))
