"""Runs a `liverank` command with traps around the real functions, so that the product needs no hooks for tests.

FAULTS_TRAPS names the folder of the traps. FAULTS_HURRY shortens the timeouts, so that more faults fit in a minute.
"""

import inspect
import os
import sys
from functools import wraps
from types import FunctionType

from aiokafka import AIOKafkaConsumer

from liverank.blocks import NamesBlock, decode_block
from liverank.kafka import chunks, client, runs
from liverank.view.store import Store
from tests.faults.points import Trap
from tests.faults.timeouts import HURRIED


def trap(point):
    return Trap(os.environ["FAULTS_TRAPS"], point)


def after(owner, name, point):
    """`point` is a name, or gives one from the call's arguments."""
    real = getattr(owner, name)

    def reached(result, arguments):
        if found := point(*arguments) if callable(point) else point:
            trap(found).spring()
        return result

    async def awaiting(*arguments, **options):
        return reached(await real(*arguments, **options), arguments)

    def calling(*arguments, **options):
        return reached(real(*arguments, **options), arguments)

    setattr(owner, name, wraps(real)(awaiting if inspect.iscoroutinefunction(real) else calling))


def sent(_, topic, records, *__):
    if not records:
        return None
    kind, value = topic.split(".", 2)[2], records[0][1]
    if kind == "log":
        return "names sent" if isinstance(decode_block(value), NamesBlock) else "changes sent"
    if kind == "runs":
        return f"run {type(runs._decode(value)).__name__.lower()}"
    if kind in ("sketches", "bases", "shuffle") and chunks.Assembler().add(value) is None:
        _, place, count = chunks._HEAD.unpack_from(value)
        return f"{kind} sent" if place + 1 == count else f"{kind} half sent"
    return f"{kind} sent"


def in_two_at_least(message):
    """A small graph's messages would fit one chunk, with no middle to die in."""
    limit = {"MAX_RECORD_BYTES": min(chunks.MAX_RECORD_BYTES, len(message) // 2 + 1)}
    return FunctionType(chunks.chunks.__code__, vars(chunks) | limit)(message)


def trap_kafka():
    client.chunks = in_two_at_least
    after(client.Kafka, "send", sent)
    send = client.Kafka.send
    client.Kafka.send = lambda kafka, topic, records, *key, **more: send(kafka, topic, list(records), *key, **more)
    after(client.Kafka, "delete_before", lambda _, topic, __: f"{topic.rpartition('.')[2]} trimmed")


def trap_stream(hurry):
    from stream import traffic_loop

    write, half = Store.write, trap("tables half written")

    async def in_halves(store, writes):
        if len(writes) < 2 or not half.is_armed():
            return await write(store, writes)
        headers = await write(store, writes[: len(writes) // 2])
        half.spring()
        return headers + await write(store, writes[len(writes) // 2 :])

    Store.write = in_halves
    after(Store, "write", lambda _, writes: writes and "tables written")
    after(AIOKafkaConsumer, "commit", "offsets committed")
    if hurry:
        traffic_loop._FIRST_SAVE_S = traffic_loop._SAVE_INTERVAL_S = 1.0
        traffic_loop._REST_PER_SAVE = 4


def trap_batch(hurry):
    from batch import attempt, pagerank, schedule

    after(attempt, "load_partitions", "base loaded")
    after(pagerank.Task, "map", "mapped")
    after(pagerank.Task, "reduce", "reduced")
    after(attempt, "write_table", "view written")
    after(attempt, "switch", "view switched")
    if hurry:
        schedule.RETRY_MS = 1000


def main():
    if hurry := bool(os.environ.get("FAULTS_HURRY")):
        client.SESSION_MS = HURRIED.session_s * 1000
        client.Kafka.__init__.__defaults__ = (HURRIED.deadline_s,)
    if layer := {"stream": trap_stream, "batch": trap_batch}.get(sys.argv[1]):
        trap_kafka()
        layer(hurry)
    from liverank_cli.main import main

    main()


if __name__ == "__main__":
    main()
