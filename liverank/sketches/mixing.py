"""From an id to the bits that a sketch uses. These work on numpy arrays and, compiled, on one id in a kernel."""

from typing import Any

import numpy as np


def mixed(ids: Any) -> Any:
    """SplitMix64. A caller's ids may be 1, 2, 3..., and those of one partition agree in their low bits."""
    bits = ids + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def probe(first: Any, step: Any, number: Any, size: Any) -> Any:
    """Double hashing: the bit that an item's probe of this number takes in a Bloom layer of `size` bytes."""
    return (((first + number * step) >> np.uint64(32)) * size) >> np.uint64(29)


def probes_of(ids: Any, size: int, probes: int) -> Any:
    """A row of bits for each id."""
    first = mixed(ids)[:, None]
    return probe(first, mixed(first), np.arange(probes, dtype=np.uint64), np.uint64(size))
