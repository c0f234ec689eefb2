"""Run blocks of work on threads. Kernels release the GIL, so this uses every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from numbers import Integral
from threading import Event

import numba

from nearkin.base.errors import InputError


class Threads:
    """A number of threads, for one call. None outlives a finished `map`, so forking is safe."""

    def __init__(self, n_jobs: int | None = None, stopped: Event | None = None) -> None:
        """Use `n_jobs` threads. None or -1 means every core, and -2 all but one."""
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise InputError(f"n_jobs is {n_jobs!r}. Give a number of cores, or -1 for all.")
        # The cores this process may run on, unless the variable of that name says otherwise.
        n_cores = numba.config.NUMBA_NUM_THREADS
        n_jobs = n_jobs or -1
        self.count = n_jobs if n_jobs > 0 else max(n_cores + 1 + n_jobs, 1)
        self._stopped = stopped or Event()

    def shared_by(self, n_tasks: int) -> list[Threads]:
        """Return the threads that each task may use. The last few get any that would stand idle."""
        n_last = n_tasks % self.count
        alone, last = (Threads(n, self._stopped) for n in (1, self.count // max(n_last, 1)))
        return [alone] * (n_tasks - n_last) + [last] * n_last

    def stop_if_cancelled(self) -> None:
        """End a task whose result nobody waits for. A long one calls this now and then."""
        if self._stopped.is_set():
            raise CancelledError

    def map[T, R](self, function: Callable[[T], R], tasks: Sequence[T]) -> Iterator[R]:
        """Yield the results in order. After Ctrl-C or an error, no further task starts."""

        def run(task: T) -> R:
            self.stop_if_cancelled()
            return function(task)

        if self.count == 1 or len(tasks) <= 1:
            yield from map(run, tasks)
            return
        pool = ThreadPoolExecutor(min(self.count, len(tasks)))
        try:
            yield from pool.map(run, tasks)
        except BaseException:
            # Tasks under way end by themselves, and Ctrl-C should not wait for them.
            self._stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
            raise
        pool.shutdown()
