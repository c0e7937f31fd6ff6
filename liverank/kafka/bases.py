"""A base is the graph folded up to a cut of the log, with its ranks. Both layers start from the newest one."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Mapping

from liverank.blocks import LogRecord
from liverank.codec import Decoder, encode
from liverank.errors import LiverankError
from liverank.graph.shard import Shard
from liverank.kafka.chunks import Assembler
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.provision import lost
from liverank.kafka.runs import Finished, read_runs
from liverank.partition import Partition, SavedPartition

_CHUNKS_AT_ONCE = 64

_decode = Decoder[SavedPartition](SavedPartition)


async def write_base(graph: KafkaGraph, partition: Partition) -> tuple[int, int]:
    """Returns the span of offsets to put in the manifest."""
    return await write_saved(graph, partition.number, await asyncio.to_thread(partition.save))


async def write_saved(graph: KafkaGraph, number: int, saved: SavedPartition) -> tuple[int, int]:
    span = await graph.kafka.send_chunked(graph.topics.bases, number, await asyncio.to_thread(encode, saved))
    return span.start, span.stop


async def read_base(
    graph: KafkaGraph, base: Finished, numbers: Collection[int]
) -> AsyncIterator[tuple[int, SavedPartition]]:
    missing, assembler = set(numbers), Assembler()
    for spans in _in_groups({number: range(*base.spans[number]) for number in numbers}):
        async for number, records in graph.kafka.read(graph.topics.bases, spans):
            for record in records:
                # A worker of an abandoned attempt may have written in between. The base itself ends the span.
                if (message := assembler.add(record.value)) and record.offset + 1 == base.spans[number][1]:
                    missing.remove(number)
                    saved, message = await asyncio.to_thread(_decode, message), None
                    yield number, saved
                    del saved
    if missing:
        raise LiverankError(f"the base of generation {base.generation} lacks partitions {sorted(missing)}")


def _in_groups(spans: Mapping[int, range]) -> Iterator[dict[int, range]]:
    """Partitions that are read together are in memory together, so large ones are read in turn."""
    group: dict[int, range] = {}
    for number, span in spans.items():
        if group and sum(map(len, group.values())) + len(span) > _CHUNKS_AT_ONCE:
            yield group
            group = {}
        group[number] = span
    yield group


async def load_partitions(
    graph: KafkaGraph, base: Finished | None, numbers: Collection[int], shard: Shard | None = None
) -> dict[int, Partition]:
    """These partitions as the base has them, or empty before the first base: in this shard, or each in its own."""
    await checked_log_starts(graph, base)
    model, count = graph.definition.model, graph.definition.partitions
    if base is None:
        return {number: await asyncio.to_thread(Partition, model, number, count, None, shard) for number in numbers}
    return {
        number: await asyncio.to_thread(Partition, model, number, count, saved, shard)
        async for number, saved in read_base(graph, base, numbers)
    }


async def catch_up(graph: KafkaGraph, partitions: Mapping[int, Partition], ends: Mapping[int, int]) -> None:
    """Reads the log into the partitions, up to these offsets."""
    tails = {number: range(partition.offset, ends[number]) for number, partition in partitions.items()}
    async for number, records in read_log(graph, tails):
        await asyncio.to_thread(partitions[number].read, records)


async def read_log(graph: KafkaGraph, spans: Mapping[int, range]) -> AsyncIterator[tuple[int, list[LogRecord]]]:
    async for number, records in graph.kafka.read(graph.topics.log, spans):
        yield number, [LogRecord(record.offset, record.timestamp, record.value) for record in records]


async def checked_log_starts(graph: KafkaGraph, base: Finished | None) -> list[int]:
    """Where the log starts. That may be past this base after a trim, but never past the newest."""
    starts = await graph.kafka.start_offsets(graph.topics.log, graph.definition.partitions)
    if not _reaches(base, starts) and not _reaches((await read_runs(graph)).finished, starts):
        raise lost(graph.kafka.service.graph, f"the topic {graph.topics.log} no longer has records that no base holds")
    return starts


def _reaches(base: Finished | None, offsets: list[int]) -> bool:
    return all(offset <= (base.started.cut[number] if base else 0) for number, offset in enumerate(offsets))
