"""Learning has one BLAS thread, whichever thread it runs on, and leaves the user's setting."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from nearkin import KNNRegressorCV
from nearkin.geometry import learn
from nearkin.geometry.blas import BLAS_LIMIT


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_every_split_of_every_fit_learns_with_one_blas_thread(monkeypatch):
    seen, fit_trend = set(), learn.fit_trend

    def watched(*arguments):
        seen.update(blas_threads())
        return fit_trend(*arguments)

    monkeypatch.setattr(learn, "fit_trend", watched)
    X = np.random.default_rng(0).normal(size=(100, 3))
    with threadpool_limits(2, "blas"):
        for _ in range(2):
            KNNRegressorCV(variant="adjusted", n_jobs=2).fit(X, X.sum(axis=1))
        assert (seen, blas_threads()) == ({1}, {2})


def test_the_limit_lasts_until_the_last_thread_leaves():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b:
        a.submit(BLAS_LIMIT.__enter__).result()
        b.submit(BLAS_LIMIT.__enter__).result()
        a.submit(BLAS_LIMIT.__exit__).result()
        assert blas_threads() == {1}
        b.submit(BLAS_LIMIT.__exit__).result()
        assert blas_threads() == {2}
