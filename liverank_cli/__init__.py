"""The command line and the local stack: the only place that assembles the parts."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


class _OwnLayers:
    """Finds the layers beside this package, whatever else of their common names is on PYTHONPATH or in the way."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_layer = name in ("stream", "batch", "serving")
        return PathFinder.find_spec(name, [str(Path(__file__).parents[1])]) if is_layer else None


sys.meta_path.insert(0, _OwnLayers)
