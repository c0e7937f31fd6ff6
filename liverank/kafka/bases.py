"""A base is the graph folded up to a cut of the log, with its ranks. Both layers start from the newest one."""

import asyncio
from collections.abc import Collection

from liverank.codec import Decoder, encode
from liverank.errors import LiverankError
from liverank.kafka.chunks import Assembler
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished
from liverank.partition import Partition, SavedPartition

_decode = Decoder[SavedPartition](SavedPartition)


async def write_base(graph: KafkaGraph, partition: Partition) -> tuple[int, int]:
    """Returns the span of offsets to put in the manifest."""
    saved = await asyncio.to_thread(lambda: encode(partition.save()))
    span = await graph.kafka.send_chunked(graph.topics.bases, partition.number, saved)
    return span.start, span.stop


async def load_partitions(graph: KafkaGraph, base: Finished | None, numbers: Collection[int]) -> dict[int, Partition]:
    """These partitions as the base has them, or empty before the first base."""
    model, count = graph.definition.model, graph.definition.partitions
    if base is None:
        return {number: await asyncio.to_thread(Partition, model, number, count) for number in numbers}
    partitions, assembler = {}, Assembler()
    async for number, records in graph.kafka.read(graph.topics.bases, {n: range(*base.spans[n]) for n in numbers}):
        for record in records:
            # A worker of an abandoned attempt may have written in between. The base itself ends the span.
            if (saved := assembler.add(record.value)) and record.offset + 1 == base.spans[number][1]:
                partitions[number] = await asyncio.to_thread(Partition, model, number, count, _decode(saved))
    if missing := set(numbers) - set(partitions):
        raise LiverankError(f"the base of generation {base.generation} lacks partitions {sorted(missing)}")
    return partitions
