"""Learn a distance, and a trend if asked, from training rows."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from nearkin.data.dataset import Dataset
from nearkin.geometry.axes import Axes, learn_axes
from nearkin.geometry.categories import describe_category
from nearkin.geometry.pieces import cut_into_pieces
from nearkin.geometry.regression import fit_trend
from nearkin.geometry.sample import draw_sample
from nearkin.geometry.trend import Trend


def learn(dataset: Dataset, with_trend: bool) -> tuple[Axes | None, Trend | None]:
    """Learn from a dataset without gaps. If no column varies there is nothing to learn."""
    with _Calm.held():
        sample = draw_sample(dataset)
        if not len(sample.columns) or not np.ptp(sample.labels):
            return None, None
        is_category = sample.is_category[sample.columns]
        numbers = sample.columns[~is_category]
        pieces = cut_into_pieces(sample.values.T[numbers])
        categories = [describe_category(sample, j) for j in sample.columns[is_category]]
        axes, shares = learn_axes(sample, numbers, pieces, categories)
        if not with_trend:
            return axes, None
        n_outputs = 1 if sample.classes is None else dataset.target.n_details
        return axes, fit_trend(sample, numbers, pieces, categories, shares, n_outputs)


class _Calm:
    """Keeps BLAS to one thread, so that its sums do not depend on the number of cores.

    It also mutes scikit-learn: a trend that stops short of converging is judged like any other.
    Both settings are the whole process's, so they last from the first thread in to the last out.
    """

    _lock, _n_inside, _settings = Lock(), 0, ExitStack()
    _libraries = ThreadpoolController().select(user_api="blas")

    @classmethod
    @contextmanager
    def held(cls) -> Iterator[None]:
        with cls._lock:
            if not cls._n_inside:
                cls._settings.enter_context(cls._libraries.limit(limits=1))
                cls._settings.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module="sklearn|scipy")
            cls._n_inside += 1
        try:
            yield
        finally:
            with cls._lock:
                cls._n_inside -= 1
                if not cls._n_inside:
                    cls._settings.close()
