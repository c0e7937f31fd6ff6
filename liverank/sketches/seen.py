"""The Bloom filter of a partition's pages, and which chunks of it have changed."""

from collections.abc import Iterator

import numpy as np

from liverank.arrays import Ids
from liverank.sketches.bloom import BloomFilter, Layer
from liverank.sketches.layout import SEEN_CHUNK_WORDS, SEEN_ERROR_RATE, Kind, field
from liverank.sketches.mixing import probes_of, word_of
from liverank.view.layout import Field

_FIRST_CAPACITY = 16_384


class SeenPages:
    def __init__(self, saved: list[Layer]) -> None:
        self._filter = BloomFilter(_FIRST_CAPACITY, SEEN_ERROR_RATE / 2)
        self._filter.layers = [layer.copy() for layer in saved]
        self._changed: dict[int, set[int]] = {}  # chunks, by layer

    def shapes(self) -> list[tuple[int, int]]:
        return [(len(layer.words), layer.probes) for layer in self._filter.layers]

    def add(self, ids: Ids) -> None:
        last = max(len(self._filter.layers) - 1, 0)
        new = ids[self._filter.add(ids)]
        for depth, layer in enumerate(self._filter.layers[last:] if len(new) else (), last):
            changed, chunks = self._changed.setdefault(depth, set()), _chunks(layer)
            if len(new) * layer.probes < len(chunks):
                places = word_of(probes_of(new, layer.probes), len(layer.words))
                changed.update((places // SEEN_CHUNK_WORDS).ravel().tolist())
            elif len(changed) < len(chunks):
                changed.update(chunks)

    def save(self) -> list[Layer]:
        return [layer.copy() for layer in self._filter.layers]

    def pack(self, whole: bool) -> Iterator[tuple[Field, bytes]]:
        changed, self._changed = self._changed, {}
        for depth, layer in enumerate(self._filter.layers):
            for chunk in _chunks(layer) if whole else changed.get(depth, ()):
                words = layer.words[chunk * SEEN_CHUNK_WORDS : (chunk + 1) * SEEN_CHUNK_WORDS]
                if np.count_nonzero(words):
                    yield field(Kind.SEEN, chunk, depth), words.tobytes()


def _chunks(layer: Layer) -> range:
    return range(-(-len(layer.words) // SEEN_CHUNK_WORDS))
