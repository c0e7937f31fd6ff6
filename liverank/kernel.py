"""How kernels are compiled.

numba's cache on disk watches only a kernel's own file. `make` empties it when any source changes, since kernels inline
helpers from other files.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiles a loop that allocates nothing.

    Without numba's runtime, passing a tuple of arrays to a helper does not count a reference to each of them.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def inlined(function: Function) -> Function:
    """Compiles a helper into the kernels that call it."""
    return cast(Function, numba.njit(nogil=True, error_model="numpy", _nrt=False, forceinline=True)(function))
