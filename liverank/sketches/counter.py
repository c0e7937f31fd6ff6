"""datasketch's HyperLogLog++, imported without the rest of that package.

The package's `__init__` imports SciPy for its other sketches, which takes hundreds of times as long as this module.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType


def _import_alone(package: str, module: str) -> ModuleType:
    """Leaves nothing in `sys.modules`, so a program that imports the package later gets all of it."""
    if package in sys.modules or not (spec := find_spec(package)):
        return import_module(f"{package}.{module}")
    sys.modules[package] = module_from_spec(spec)
    try:
        return import_module(f"{package}.{module}")
    finally:
        for name in list(sys.modules):
            if name.partition(".")[0] == package:
                del sys.modules[name]


HyperLogLogPlusPlus = _import_alone("datasketch", "hyperloglog").HyperLogLogPlusPlus
