"""A Dask cluster against local threads."""

import pickle
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import nearkin
from benchmarks.measure import Row, duration, megabytes, seconds, times
from benchmarks.tables import Tables, gaussian
from nearkin.features.dataset import Dataset
from nearkin.neighbors.threads import Threads
from nearkin.params import params_from_arguments
from nearkin.selection.jobs import AllSplitsAtOnce
from nearkin.selection.plan import Plan
from nearkin.selection.splits import draw_splits
from nearkin.tables.feature import Feature

_SHAPE = (330_000, 32)


def two_workers(_: Tables) -> Iterator[Row]:
    """A sweep of about a minute, on two one-thread workers on this machine and on two threads."""
    from distributed import LocalCluster

    X, y = gaussian(*_SHAPE)
    nearkin.sweep_k(X[:999], y[:999])
    local = seconds(partial(nearkin.sweep_k, X, y, n_jobs=2), most=1)
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        sweep = partial(nearkin.sweep_k, scheduler=cluster.scheduler_address)
        sweep(X[:9999], y[:9999])
        remote = seconds(partial(sweep, X, y), most=1)
    measures = {
        "table": f"{len(X):,} x {X.shape[1]}",
        "two threads": duration(local),
        "two workers": f"{duration(remote)}, {times(remote / local)}",
    }
    for name, value in (measures | _what_does_not_divide(X, y)).items():
        yield {"Measure": name, "Value": value}


def _what_does_not_divide(X: np.ndarray, y: np.ndarray) -> dict[str, str]:
    """Measure the work that more machines cannot share, and the bytes that travel."""
    params = params_from_arguments({})
    features = tuple(Feature(str(j)) for j in range(X.shape[1]))
    dataset = Dataset(features, X, ("a", "b", "c"), y.astype(np.int32))
    start = time.perf_counter()
    job = AllSplitsAtOnce(dataset, draw_splits(dataset, params.split), Plan.of(params))
    sent = pickle.dumps(job)
    piece = pickle.loads(sent).run(job.tasks[0], Threads(1))
    return {
        "serial: splitting, packing, a worker's index and one task": duration(
            time.perf_counter() - start
        ),
        "sent to each worker": megabytes(len(sent)),
        "returned in all": megabytes(len(pickle.dumps(piece)) * len(job.tasks)),
    }
