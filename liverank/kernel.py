"""How kernels are compiled.

numba's cache on disk watches only a kernel's own file. `make` empties it when any source changes, since kernels inline
helpers from other files.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_compile = partial(numba.njit, nogil=True, error_model="numpy", _nrt=False)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads a kernel without first importing all that numba can compile, which takes longer than a small graph does.

    Only code that uses numba's runtime needs any of that, and compiling still imports it.
    """

    def load_overload(self, signature: object, target_context: object) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


def kernel(function: Function) -> Function:
    """Compiles a loop that allocates nothing.

    Without numba's runtime, passing a tuple of arrays to a helper does not count a reference to each of them.
    """
    return _cached(function)


def summing_kernel(function: Function) -> Function:
    """A kernel that may add in any order, so that it can add several numbers at once."""
    return _cached(function, fastmath={"reassoc"})


def _cached(function: Function, **options: object) -> Function:
    compiled = _compile(**options)(function)
    compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compiles a helper into the kernels that call it."""
    return cast(Function, _compile(forceinline=True, fastmath=False)(function))
