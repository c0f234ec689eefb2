"""Keep BLAS to one thread, so that its sums do not depend on the number of cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which is found only once loaded.
from threadpoolctl import OpenBLASController, ThreadpoolController


class _ThreadLimit:
    """OpenBLAS has one setting for the process, so it lasts from the first thread in to the last.

    MKL has one for each thread, so every thread sets it.
    """

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock, self._n_inside = Lock(), 0

    def __enter__(self) -> None:
        with self._lock, _in_control():
            limit = self._libraries.limit(limits=1)
            if self._n_inside == 0:
                self._first_limit = limit
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock, _in_control():
            self._n_inside -= 1
            if self._n_inside == 0:
                self._first_limit.restore_original_limits()


@contextmanager
def _in_control() -> Iterator[None]:
    """threadpoolctl lets only the first thread that limits OpenBLAS do so, and ignores the rest."""
    OpenBLASController.clear_controlling_thread(force=True)
    try:
        yield
    finally:
        OpenBLASController.clear_controlling_thread()


BLAS_LIMIT = _ThreadLimit()
