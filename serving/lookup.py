"""The ranks of given pages. Lookups that come while one is under way share the next round trip to Redis."""

import struct
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import get_args

import numpy as np

from liverank.names import canonical, page_id
from serving.answers import PageRank
from serving.merge import Layer, View
from serving.reader import Fields, Reader
from serving.shared_trips import SharedTrips

_RANK = struct.Struct("<8xd")

_Found = tuple[View, list[PageRank]]


class Lookups:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._trips = {layer: SharedTrips(partial(self._answers, layer)) for layer in (None, *get_args(Layer))}

    async def ranks(self, pages: Sequence[str], layer: Layer | None) -> _Found:
        return await self._trips[layer].ask([canonical(page) for page in pages])

    async def _answers(self, layer: Layer | None, lookups: list[list[str]]) -> list[_Found]:
        view, ranks = await self._read([page for pages in lookups for page in pages], layer)
        return [(view, ranks[start:end]) for start, end in pairwise(accumulate(map(len, lookups), initial=0))]

    async def _read(self, pages: list[str], layer: Layer | None) -> _Found:
        ids = [page_id(page) for page in pages]

        def buckets(view: View) -> Fields:
            fields: list[list[int]] = [[] for _ in view.tables]
            for id_ in ids:
                partition = id_ % len(fields)
                fields[partition].append(id_ >> (64 - view.tables[partition][1]))
            return fields

        view, values = await self._reader.read(layer, buckets)
        in_order = [iter(partition) for partition in values]
        ranks = [_find(next(in_order[id_ % len(values)]), id_) for id_ in ids]
        scores = view.scale.scores(np.array([rank or 0.0 for rank in ranks])).tolist()
        return view, [
            PageRank(page, None, None) if rank is None else PageRank(page, rank / view.total, score)
            for page, rank, score in zip(pages, ranks, scores, strict=True)
        ]


def _find(bucket: bytes, id_: int) -> float | None:
    place = bucket.find(id_.to_bytes(8, "little"))
    return None if place < 0 else _RANK.unpack_from(bucket, place)[0]
