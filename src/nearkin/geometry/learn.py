"""Learn a distance, and a trend if asked, from training rows."""

import warnings
from contextlib import ExitStack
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
    """Learn from a dataset with no missing values. If no column varies, nothing is learned."""
    with _THREAD_LIMIT:
        sample = draw_sample(dataset)
        if not len(sample.columns) or not np.ptp(sample.labels):
            return None, None
        is_category = sample.is_category[sample.columns]
        numbers = cut_into_pieces(sample, sample.columns[~is_category])
        categories = [describe_category(sample, j) for j in sample.columns[is_category]]
        axes, shares = learn_axes(sample, numbers, categories)
        if not with_trend:
            return axes, None
        n_outputs = dataset.target.n_details if sample.is_classes else 1
        return axes, fit_trend(sample, numbers, categories, shares, n_outputs)


class _ThreadLimit:
    """Keeps BLAS to one thread, so that its sums do not depend on the number of cores.

    It also mutes scikit-learn: a trend that stops short of converging is scored like any other.
    Both settings are the whole process's, so they last from the first thread in to the last out.
    """

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock, self._n_inside, self._settings = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._n_inside == 0:
                self._settings.enter_context(self._libraries.limit(limits=1))
                self._settings.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module="sklearn|scipy")
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if self._n_inside == 0:
                self._settings.close()


_THREAD_LIMIT = _ThreadLimit()
