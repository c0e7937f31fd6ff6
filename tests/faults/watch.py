"""Looks at the service all through the faults: at the views in Redis, and at the API's answers."""

import threading
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import httpx
import numpy as np
from redis import RedisError

from liverank.view.bound import bounded_offsets
from liverank.view.layout import ENTRY, HEADER, Keys, decode_batch_pointer, decode_live_header
from serving.merge import batch_view, live_view, merged


class Sample(NamedTuple):
    layer: str
    offsets: list[int]  # the part of the log that the bound refers to
    bound: float
    ids: np.ndarray
    ranks: np.ndarray


class Watch:
    """`complaints` is what was wrong at first sight. The samples' bounds are checked later, when Kafka can be read."""

    def __init__(self, client, redis, load, partitions):
        self.samples, self.complaints, self.statuses = [], [], Counter()
        self.shown = {"live": -1, "batch": -1}  # the last batch whose witness each layer has shown
        self._redis, self._load, self._keys, self._partitions = redis, load, Keys(client.graph), partitions
        self._http = httpx.Client(base_url=client.http.base_url, timeout=30, trust_env=False)
        self._reached = {name: [0] * partitions for name in ("live", "batch", "served")}
        self._last, self._stopping = {}, threading.Event()
        self._threads = [threading.Thread(target=self._repeat, args=[look], daemon=True) for look in self._looks()]

    def start(self):
        for thread in self._threads:
            thread.start()

    def stop(self):
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._http.close()

    def _looks(self):
        return self.look_at_redis, self.ask_api

    def _repeat(self, look):
        while not self._stopping.wait(0.15):
            try:
                with suppress(RedisError, httpx.TransportError):
                    look()
            except Exception as error:
                self._complain(f"the watch itself failed: {error!r}")

    def _complain(self, text):
        self.complaints.append(f"{time.strftime('%H:%M:%S')} {text}")

    def look_at_redis(self):
        """Takes the views as the API does, with its own code for the bound, but keeps the offsets that it omits."""
        reading = self._redis.pipeline().info("server").get(self._keys.batch_pointer)
        for number in range(self._partitions):
            reading.hgetall(self._keys.live(number))
        server, stored, *tables = reading.execute()
        headers = [decode_live_header(table[HEADER.encode()]) for table in tables if table]
        pointer, live, batch = stored and decode_batch_pointer(stored), None, None
        if sum(header.instance == server["run_id"] for header in headers) == self._partitions:
            live = live_view(headers, self._keys, 0.85, 0)
            self._keep(live, bounded_offsets(headers), tables)
        if pointer and pointer.instance == server["run_id"]:
            batch = batch_view(pointer, self._keys)
            if all(tables := [self._redis.hgetall(key) for key, _ in batch.tables]):
                self._keep(batch, batch.offsets, tables)
        if served := merged(live, batch):
            self._advance("served", served.offsets, may_go_back=live is not None and served is batch)

    def _keep(self, view, offsets, tables):
        self._advance(view.layer, view.offsets)
        if self._last.get(view.layer) != (figures := (offsets, view.error_bound)):
            self._last[view.layer] = figures
            buckets = (bucket for table in tables for field, bucket in table.items() if field.isdigit())
            entries = np.frombuffer(b"".join(buckets), ENTRY)
            self.samples.append(Sample(view.layer, *figures, entries["id"], entries["rank"] / view.total))

    def _advance(self, name, offsets, may_go_back=False):
        """Only the fall back from a stalled live view to the batch view may show less than before."""
        if not may_go_back and any(now < before for now, before in zip(offsets, self._reached[name], strict=True)):
            self._complain(f"the {name} view went back from {self._reached[name]} to {offsets}")
        self._reached[name] = offsets

    def ask_api(self):
        for layer, shown in self.shown.items():
            later = {n: batch.witness for n, batch in enumerate(self._load.batches[shown + 1 :], shown + 1)}
            later = dict([(number, page) for number, page in later.items() if page][:1000])
            answer = self._http.post("/v1/rank", params={"layer": layer}, json={"pages": list(later.values())})
            if answer.status_code == 200:
                found = zip(later, answer.json()["ranks"], strict=True)
                self.shown[layer] = max((number for number, page in found if page["rank"]), default=shown)
            self._expect_page(self.shown[layer], layer=layer)
        self._expect_page(min(self.shown.values()) if min(self.shown.values()) >= 0 else -1)

    def _expect_page(self, number, **params):
        if number >= 0:
            page = self._load.batches[number].witness
            status = self._http.get("/v1/rank", params={"page": page, **params}).status_code
            self.statuses[params.get("layer", "merged"), status] += 1
            if status not in (200, 503):
                self._complain(f"{page!r} had a rank, and now gets a {status} with {params}")
