"""The ranks of given pages. Lookups that come while one is under way share the next round trip to Redis."""

import asyncio
import struct
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from liverank.names import canonical, page_id
from serving.answers import PageRank
from serving.merge import Layer, View
from serving.reader import Fields, Reader

_RANK = struct.Struct("<8xd")

_Waiting = tuple[list[str], asyncio.Future[tuple[View, list[PageRank]]]]


class Lookups:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._waiting: defaultdict[Layer | None, list[_Waiting]] = defaultdict(list)
        self._serving: asyncio.Task[None] | None = None

    async def ranks(self, pages: Sequence[str], layer: Layer | None) -> tuple[View, list[PageRank]]:
        answer = asyncio.get_running_loop().create_future()
        self._waiting[layer].append(([canonical(page) for page in pages], answer))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        found: tuple[View, list[PageRank]] = await answer
        return found

    async def _serve(self) -> None:
        while self._waiting:
            layer = next(iter(self._waiting))
            waiting = self._waiting.pop(layer)
            try:
                view, ranks = await self._read([page for pages, _ in waiting for page in pages], layer)
            except Exception as error:
                for _, answer in waiting:
                    if not answer.cancelled():
                        answer.set_exception(error)
                continue
            end = 0
            for pages, answer in waiting:
                end += len(pages)
                if not answer.cancelled():
                    answer.set_result((view, ranks[end - len(pages) : end]))

    async def _read(self, pages: list[str], layer: Layer | None) -> tuple[View, list[PageRank]]:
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
