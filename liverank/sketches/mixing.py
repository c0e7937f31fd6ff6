"""From an id to the bits that a sketch uses. These work on numpy arrays and, compiled, on one id in a kernel."""

from typing import Any

import numpy as np

BITS_PER_PROBE = 4


def mixed(ids: Any) -> Any:
    """SplitMix64. A caller's ids may be 1, 2, 3..., and those of one partition agree in their low bits."""
    bits = ids + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def word_of(probe: Any, words: Any) -> Any:
    """The word that a probe takes in a Bloom layer of so many."""
    return ((probe >> np.uint64(32)) * words) >> np.uint64(32)


def bits_of(probe: Any) -> Any:
    """The `BITS_PER_PROBE` bits that it takes in that word."""
    one, low = np.uint64(1), np.uint64(63)
    first_two = one << (probe & low) | one << (probe >> np.uint64(6) & low)
    return first_two | one << (probe >> np.uint64(12) & low) | one << (probe >> np.uint64(18) & low)


def probes_of(ids: Any, probes: int) -> Any:
    """Double hashing: a row of probes for each id, each one step on from the last."""
    first = mixed(ids)[:, None]
    return first + np.arange(probes, dtype=np.uint64) * mixed(first)
