"""Run a sweep's tasks on a Dask cluster. Imported only when one is named."""

import logging
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from nearkin.base.errors import InputError, listing
from nearkin.base.version import build_id
from nearkin.neighbors.threads import Threads
from nearkin.selection.jobs import Job, TaskResult

_PATIENCE = 3  # seconds
# Dask spends many milliseconds on each of its tasks, so a worker's thread gets ours in about
# this many runs: few enough to cost nothing, and enough to keep the workers level.
_TURNS = 50
# Taken at import, since a long-lived worker keeps running old code after an upgrade on disk.
_BUILD = build_id()


def run_on_cluster(job: Job, address: str) -> Iterator[TaskResult]:
    """Yield each task's result, in order. Dask runs a dead worker's tasks elsewhere."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            'A cluster is named, but Dask is not installed. Install nearkin with ".[dask]".'
        ) from None
    _check_address(address)
    try:
        with warnings.catch_warnings():
            # Dask would print a table of versions above the error that names the Python.
            warnings.filterwarnings("ignore", r"(?s)Mismatched versions.*\| python ")
            client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except OSError:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one, correct the address, or name "
            "none to run on this machine."
        ) from None
    with _without_dask_logs(), client:
        try:
            _check_cluster(client, address)
            [shared] = client.scatter([job], broadcast=True, hash=False)
            size = len(job.tasks) // (_TURNS * sum(client.nthreads().values())) + 1
            runs = [list(job.tasks[i : i + size]) for i in range(0, len(job.tasks), size)]
            futures = client.map(_run, runs, job=shared, build=_BUILD, pure=False)
            for future in futures:
                yield from future.result()
                future.release()
        except CancelledError, OSError, distributed.KilledWorker:
            raise InputError(
                f"The cluster at {address} lost its scheduler, or every worker that held the "
                "table. Check the workers' memory and logs, and run again."
            ) from None


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Dask's client logs a traceback for each failure that is also raised, and explained here."""
    logger = logging.getLogger("distributed.client")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _run(tasks: list[Any], job: Job, build: str) -> list[TaskResult]:
    if build != _BUILD:  # A worker that joined after the check.
        raise InputError(_mismatch([_BUILD], build))
    # Dask already runs as many tasks at once as the worker has threads.
    return [job.run(task, Threads(1)) for task in tasks]


def _check_address(address: str) -> None:
    """A client that fails on its address hangs as Python exits, so none is made."""
    from distributed import Security, comm

    try:
        comm.get_address_host_port(address)
    except ValueError:
        raise InputError(
            f"{address} is not a scheduler's address. Write it as tcp://HOST:PORT."
        ) from None
    if address.startswith("tls://") and not Security().get_connection_args("client")["ssl_context"]:
        raise InputError(
            f"{address} needs certificates. Name them under distributed.comm.tls in Dask's "
            "configuration."
        )


def _check_cluster(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise InputError(
            f"The cluster at {address} has no workers. Start some with `dask worker {address}`."
        ) from None
    workers = _check_python(client, address)

    # Dask sends a nested function by value, so even a worker without nearkin can run it.
    def their_build() -> str:
        try:
            from nearkin.selection import cluster
        except ImportError:
            return "none"
        return cluster._BUILD

    # The scheduler unpacks the tasks, which takes nearkin too.
    if client.run_on_scheduler(their_build) == "none":
        raise InputError(f"The scheduler at {address} lacks nearkin. Install it there too.")
    if others := set(client.run(their_build, workers=workers).values()) - {_BUILD}:
        raise InputError(_mismatch(sorted(others), _BUILD))


def _check_python(client: Any, address: str) -> list[str]:
    """Return the workers checked. A function travels as bytecode, which crashes another Python."""

    def python(versions: dict[str, Any]) -> str:
        return ".".join(versions["host"]["python"].split(".")[:2])

    versions = client.get_versions()
    ours = python(versions["client"])
    roles = {"a scheduler": [versions["scheduler"]], "workers": versions["workers"].values()}
    for role, members in roles.items():
        if others := set(map(python, members)) - {ours}:
            raise InputError(
                f"The cluster at {address} has {role} on Python {listing(sorted(others))}; this "
                f"is Python {ours}. Use the same one everywhere."
            )
    return list(versions["workers"])


def _mismatch(theirs: list[str], ours: str) -> str:
    return (
        f"The cluster has workers with another version of nearkin ({listing(theirs)}); this is "
        f"{ours}. Install the same one everywhere, and restart the workers."
    )
