"""Writes a survey's tables beside those in use, then switches to them."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from batch.survey.crew import Crew
from liverank.arrays import Longs
from liverank.codec import encode
from liverank.level_names import Level
from liverank.survey.layout import Rows, SurveyKeys, SurveyPointer, decode_survey_pointer, index_field, pack_rows
from liverank.view.layout import HEADER, Field
from liverank.view.pointers import Pointer
from liverank.view.store import Store

_REPLACED_TABLE_TTL_S = 10  # for the questions that are under way

Fields = dict[Field, bytes]


class Tables:
    def __init__(self, store: Store, crew: Crew, attempt: int) -> None:
        self._store, self._crew = store, crew
        self._keys = SurveyKeys(store.keys).tables(crew.shuffle.partitions, attempt)
        self._counts = Counter[int]()

    async def write(self, fields_of: Callable[[int], Fields]) -> None:
        """Packs and writes a partition at a time. No field may be written twice."""
        for number in self._crew.shuffle.numbers:
            fields = await self._crew.priority.step(fields_of, number)
            await self._store.fill({self._keys[number]: fields})
            self._counts[number] += len(fields)

    async def close(self) -> list[int]:
        """Returns, once all partitions are written, how many fields each has."""
        await self.write(lambda _: {HEADER: encode(None)})
        return await self._crew.share(int, self._counts.__getitem__)


def bucket_fields(level: Level, kind: str, rows: Rows, buckets: Longs) -> Fields:
    """`buckets` has the bucket of each row, in rising order."""
    starts = np.flatnonzero(np.diff(buckets, prepend=-1)).tolist()
    spans = zip(buckets[starts].tolist(), starts, [*starts[1:], len(rows)], strict=False)
    return {index_field(level, kind, bucket): pack_rows(rows[start:end]) for bucket, start, end in spans}


async def is_whole(store: Store, pointer: SurveyPointer) -> bool:
    tables = SurveyKeys(store.keys).tables(len(pointer.cut), pointer.attempt)
    return await store.call([("HLEN", table) for table in tables]) == pointer.field_counts


async def switch(store: Store, pointer: SurveyPointer) -> None:
    """Does nothing if a later attempt has switched, or if Redis has lost a part: then another survey is started."""
    keys = SurveyKeys(store.keys)
    stored = await store.get(keys.pointer)
    if (not stored or decode_survey_pointer(stored).attempt <= pointer.attempt) and await is_whole(store, pointer):
        current = Pointer(store, keys.pointer, partial(keys.tables, len(pointer.cut)), _REPLACED_TABLE_TTL_S)
        await current.move(stored, encode(pointer), pointer.attempt)
