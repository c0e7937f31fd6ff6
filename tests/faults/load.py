"""A steady stream of every kind of event, by Kafka and by POST, with a record of what became of each batch."""

import asyncio
import itertools
import json
import logging
import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import httpx
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from tests.support.reference import link, random_events

HUB = "hub"
BAD_RECORD = b"not JSON"
_PAUSE_S = 0.1
_SEND_DEADLINE_S = 10


@dataclass
class Batch:
    route: str
    events: list
    witness: str | None  # a page that only this batch names, and that is never removed
    acknowledged: bool = False  # otherwise in doubt: it may take effect, or not
    refused: bool = False  # for certain, so it must never take effect
    status: int | None = None  # of a POST
    seconds: float | None = None


class Load:
    """Nothing is sent twice, so a repeat in the results is the service's own."""

    def __init__(self, client, seed):
        self.batches = []
        self._client, self._random = client, random.Random(seed)
        self._changes = random_events(self._random, 10**9, 300)
        self._stopping = False
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), daemon=True)

    def start(self):
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it would report each retry during an outage
        self._thread.start()

    def stop(self):
        self._stopping = True
        self._thread.join()

    def acknowledged(self, since=0):
        return [batch for batch in self.batches[since:] if batch.acknowledged]

    def _next(self, route):
        number, pick = len(self.batches), self._random.randrange
        # Equal times go by order, where the two routes' clocks would race.
        events = [e | {"time": 1} if "page" in e else e for e in itertools.islice(self._changes, pick(1, 16))]
        events += [{"type": "visit", "page": f"p{pick(20)}", "visitor": f"v{pick(2000)}"} for _ in range(pick(5))]
        events += [{"type": "search", "query": f"query {pick(5)}", "visitor": f"v{pick(99)}"} for _ in range(pick(3))]
        if witness := f"witness {number}" if pick(5) == 0 else None:
            events.append(link(witness, HUB))
        self.batches.append(Batch(route, [event | {"meta": number} for event in events], witness))
        return self.batches[-1]

    async def _run(self):
        await asyncio.gather(self._post(), self._produce())

    async def _post(self):
        async with httpx.AsyncClient(base_url=self._client.http.base_url, timeout=90, trust_env=False) as http:
            while not self._stopping:
                batch, started = self._next("POST"), time.monotonic()
                with suppress(httpx.TransportError):
                    batch.status = (await http.post("/v1/events", json=batch.events)).status_code
                    batch.acknowledged = batch.status == 202
                batch.seconds = time.monotonic() - started
                await asyncio.sleep(_PAUSE_S)

    async def _produce(self):
        while not self._stopping:
            producer = AIOKafkaProducer(bootstrap_servers=self._client.kafka, enable_idempotence=True)
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(producer.start(), _SEND_DEADLINE_S)
                await self._produce_with(producer)
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(producer.stop(), 1)
            await asyncio.sleep(_PAUSE_S)

    async def _produce_with(self, producer):
        topic = f"liverank.{self._client.graph}.events"
        while not self._stopping:
            batch = self._next("Kafka")
            async with asyncio.timeout(_SEND_DEADLINE_S):
                await producer.send_and_wait(topic, json.dumps(batch.events).encode())
                batch.acknowledged = True
                if batch.witness:
                    await producer.send_and_wait(topic, BAD_RECORD)
            await asyncio.sleep(_PAUSE_S)
