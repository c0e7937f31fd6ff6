"""A Faust agent that only counts events in a table: `counter.py KAFKA TOPIC SECONDS`. Prints its steady rate."""

import asyncio
import os
import sys
import tempfile
import time

import faust
import uvloop

kafka, topic, seconds = sys.argv[1:]
asyncio.set_event_loop(loop := uvloop.new_event_loop())
app = faust.App(
    "counter",
    broker=f"kafka://{kafka}",
    datadir=tempfile.mkdtemp(),
    store="memory://",
    topic_partitions=1,
    web_enabled=False,
)
counts = app.Table("counts", default=int)


@app.agent(app.topic(topic, value_serializer="json"))
async def count(events):
    started, done = 0.0, 0
    async for event in events:
        counts[event["type"]] += 1
        started, done = started or time.perf_counter(), done + 1
        if done % 1000 == 0 and (taken := time.perf_counter() - started) > float(seconds):
            os.write(1, f"\n{done / taken}\n".encode())  # after what Faust's spinner has written
            os._exit(0)


app.finalize()
faust.Worker(app, loop=loop, loglevel="warning", quiet=True, redirect_stdouts=False).execute_from_commandline()
