"""A Dask cluster against local threads."""

import pickle
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

import nearkin
from benchmarks.measure import BIN, Row, duration, megabytes, seconds, times
from benchmarks.tables import Tables, gaussian
from nearkin.columns.inputs import read_inputs
from nearkin.neighbors.threads import Threads
from nearkin.params.keys import Key
from nearkin.params.validate import params_from
from nearkin.selection.jobs import make_jobs
from nearkin.selection.plan import make_plan
from nearkin.selection.setup import SweepSetup, Workers
from nearkin.splits.draw import draw_splits

_SHAPE, _N_SPLITS = (200_000, 32), 10


def two_workers(_: Tables) -> Iterator[Row]:
    """A plain sweep on two one-thread workers on this machine and on two threads."""
    X, y = gaussian(*_SHAPE)
    nearkin.sweep_k(X[:999], y[:999])
    local = seconds(partial(nearkin.sweep_k, X, y, splits=_N_SPLITS, n_jobs=2), most=1)
    with _cluster() as address:
        sweep = partial(nearkin.sweep_k, splits=_N_SPLITS, scheduler=address)
        sweep(X[:9999], y[:9999])
        remote = seconds(partial(sweep, X, y), most=1)
    measures = {
        "table": f"{len(X):,} x {X.shape[1]}",
        "two threads": duration(local),
        "two workers": f"{duration(remote)}, {times(remote / local)}",
    }
    for name, value in (measures | _what_does_not_divide(X, y)).items():
        yield {"Measure": name, "Value": value}


@contextmanager
def _cluster() -> Iterator[str]:
    """Yield a scheduler on loopback, with two workers started as docs/cluster.md starts them."""
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        options = ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"]
        command = [BIN / "dask", "worker", cluster.scheduler_address, *options]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=60)
            yield cluster.scheduler_address
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()


def _what_does_not_divide(X: np.ndarray, y: np.ndarray) -> dict[str, str]:
    """Measure the work that more machines cannot share, and the bytes that travel."""
    params = params_from({Key.N_SPLITS: _N_SPLITS})
    dataset = read_inputs(X, y, None, {}, learns=False).dataset
    start = time.perf_counter()
    splits = draw_splits(dataset, params.split)
    [job] = make_jobs(
        SweepSetup.of(dataset, splits, make_plan(dataset, splits, params), Workers()),
        detailed=False,
    )
    sent = pickle.dumps(job)
    piece = pickle.loads(sent).run(job.tasks[0], Threads(1))
    return {
        "serial: splitting, packing, a worker's index and one task": duration(
            time.perf_counter() - start
        ),
        "sent to each worker": megabytes(len(sent)),
        "returned in all": megabytes(len(pickle.dumps(piece)) * len(job.tasks)),
    }
