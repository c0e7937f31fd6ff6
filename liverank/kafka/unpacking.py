"""Bounds the memory that other people's records can take. A megabyte of zstd can unpack to gigabytes, and aiokafka
would unpack all of a fetch at once. It has no setting for that, so `bound_unpacking` replaces parts of its fetcher."""

import mmap
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import cramjam
from aiokafka import ConsumerRecord
from aiokafka.codec import snappy_decode
from aiokafka.consumer import fetcher
from aiokafka.record._crecords import default_records

from liverank.limits import MAX_BODY_BYTES, MAX_UNPACKED_BYTES

_unpacked = threading.local()  # `size` is that of the batch that this thread unpacked last


class _TooLarge(Exception):
    pass


@dataclass
class _UnreadBatch(ConsumerRecord):  # type: ignore[misc]
    """Stands for all the records of a batch that was not unpacked."""

    last_offset: int


def why_too_large(record: ConsumerRecord) -> str:
    """For a record whose `serialized_value_size` is above MAX_BODY_BYTES."""
    if not isinstance(record, _UnreadBatch):
        return f"the record has {record.serialized_value_size:,} bytes, and the limit is {MAX_BODY_BYTES:,}"
    return (
        f"the compressed batch of offsets {record.offset} to {record.last_offset} is damaged, or unpacks to more than "
        f"{MAX_UNPACKED_BYTES:,} bytes: lower the producer's batch size"
    )


@cache
def bound_unpacking() -> None:
    for name in ("gzip", "lz4", "zstd"):
        setattr(default_records, f"{name}_decode", partial(_unpack, getattr(cramjam, name).decompress_into))
    default_records.snappy_decode = lambda packed: _noted(snappy_decode(packed))  # it cannot shrink by more than 22
    fetcher.PartitionRecords = _PartitionRecords


def _unpack(decompress_into: Callable[[Any, Any], int], packed: Any) -> bytes:
    with mmap.mmap(-1, MAX_UNPACKED_BYTES, mmap.MAP_PRIVATE) as room:  # only the pages that are written take memory
        try:
            return _noted(room[: decompress_into(packed, room)])
        except cramjam.DecompressionError:
            raise _TooLarge from None


def _noted(batch: bytes) -> bytes:
    _unpacked.size = len(batch)
    return batch


class _Batches:
    """Ends a fetch early once much has been unpacked. The rest is fetched again."""

    def __init__(self, batches: Any) -> None:
        self._batches, self._size = batches, 0
        self.last: Any = None

    def has_next(self) -> bool:
        self._size += vars(_unpacked).pop("size", 0)
        return (self.last is None or self._size < MAX_BODY_BYTES) and bool(self._batches.has_next())

    def next_batch(self) -> Any:
        self.last = self._batches.next_batch()
        return self.last


class _PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self) -> Iterator[ConsumerRecord]:
        self._records: Any = _Batches(self._records)
        try:
            yield from super()._unpack_records()
        except _TooLarge:
            batch = self._records.last
            first, self.next_fetch_offset = batch.base_offset, batch.next_offset
            place = (*self._tp, first, batch.max_timestamp, batch.timestamp_type)
            yield _UnreadBatch(*place, None, None, None, -1, MAX_UNPACKED_BYTES, (), batch.next_offset - 1)
