"""PageRank that is always current.

`rank` ranks a graph in this process, and `Client` talks to a running service; docs/python.md describes both. The rest
of this package is the library under the speed, batch and serving layers.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from liverank.errors import InputError, LiverankError, UnavailableError

__all__ = ["Client", "InputError", "LiverankError", "Ranks", "UnavailableError", "rank"]

if TYPE_CHECKING:
    from liverank.python.client import Client
    from liverank.python.ranking import rank
    from liverank.python.ranks import Ranks
else:
    # Every command imports this package, and numba and polars take most of a second.
    _HOMES = {"Client": "client", "Ranks": "ranks", "rank": "ranking"}

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'liverank' has no attribute {name!r}")
        return getattr(import_module(f"liverank.python.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
