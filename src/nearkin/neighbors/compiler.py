"""How kernels are compiled and cached."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn, cast

import numba
from numba.core import caching, codegen, event
from numba.core.runtime import rtsys

from nearkin.base.errors import InputError, tell
from nearkin.base.version import digest

# Kernels allocate nothing, so they can do without reference counting, which would otherwise
# cost an atomic operation for every array passed to a helper.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_internal = partial(numba.njit, no_cpython_wrapper=True, **_OPTIONS)

_HELPERS = digest(Path(__file__).parent)
_folder_digest = cache(digest)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    if numba.config.DISABLE_JIT:
        return cast(F, _refuse_to_interpret)
    # numba names a cache entry after the function, and would not notice an edit to a helper
    # in another file. Helpers lie in the kernel's folder, or in this one.
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += f"_{_folder_digest(folder)}{_HELPERS}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        compiled._cache = _Cache(function)
    return compiled


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call."""
    return _internal(forceinline=True)(function)


def summing_helper[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper whose sums may be reordered, which lets them use vector registers."""
    return _internal(forceinline=True, fastmath={"reassoc", "contract"})(function)


def outlined_helper[F: Callable[..., Any]](function: F) -> F:
    """Compile a helper that is seldom called, and would only crowd its caller."""
    return _internal()(function)


@cache
def has_avx512() -> bool:
    """Tell whether kernels are compiled for AVX-512, whose registers hold four times AVX2's."""
    stated = numba.config.CPU_FEATURES
    return "+avx512bw" in (codegen.get_host_cpu_features() if stated is None else stated)


def _refuse_to_interpret(*_: Any) -> NoReturn:
    raise InputError("NUMBA_DISABLE_JIT is set, but the search runs only when compiled. Unset it.")


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, made to cost only a compilation when its files are damaged."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that compiling needs, which takes a third of a second.
        rtsys.initialize(context)
        load = self._load_overload  # Outside the `try`, so that a rename in numba is an error.
        try:
            return load(signature, context)
        except Exception:  # Unpickling a damaged file may raise anything.
            try:
                self.flush()
            except OSError:
                self.disable()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the pause on a first run."""

    given = False

    def on_start(self, compilation: Any) -> None:
        function = compilation.data["dispatcher"].py_func
        if function.__qualname__.endswith(_HELPERS) and not self.given:
            self.given = True
            tell("Compiling the search for this machine. This takes a few seconds, once.")

    def on_end(self, compilation: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Notice())
