"""The partitions' sketches, published to a real Redis and asked through the API's own functions."""

import asyncio
from uuid import uuid4

import numpy as np
import pytest

from liverank.arrays import select
from liverank.codec import Decoder, encode
from liverank.definition import Definition
from liverank.graph.model import Model
from liverank.names import Names, page_ids, rows_by_partition
from liverank.settings import Service
from liverank.sketches.links import LinkSketches, SavedLinks
from liverank.sketches.traffic import SavedTraffic, TrafficSketches
from liverank.traffic.columns import Searches, Texts, Visits
from liverank.typeahead.text import query_key
from liverank.view.sketch_tables import LINKS, TRAFFIC, SketchHeader
from liverank.view.store import Store, Write
from serving.sketches.tables import Tables
from serving.sketches.visitors import Filters, visitors


class Bench:
    def __init__(self, servers, runner, partitions):
        self.partitions, self._run = partitions, runner.run
        self.store = Store(Service(servers.kafka, servers.redis, f"test-{uuid4().hex[:8]}"))
        self.traffic = [TrafficSketches(number, partitions) for number in range(partitions)]
        self.links = [LinkSketches(number, partitions) for number in range(partitions)]
        self._tables, self._headers = Tables(self.store), {}
        self._run(self.store.register(Definition("test", Model(), partitions, 1)))

    def visit(self, rows):
        """Each row is time, page, visitor, address and segment."""
        times, *texts = zip(*rows, strict=True)
        visits = Visits(np.array(times, np.int64), *map(Texts.of, texts))
        for own, part in self._shares(self.traffic, visits.page.value_ids()[visits.page.codes]):
            own.add_visits(select(visits, part))
        self.publish()

    def search(self, rows):
        """Each row is time, query, visitor, weight and whether it is public."""
        times, queries, people, weights, public = zip(*rows, strict=True)
        searches = Searches(np.array(times), Texts.of(queries), Texts.of(people), np.array(weights), np.array(public))
        for own, part in self._shares(self.traffic, page_ids([query_key(query).encode() for query in queries])):
            own.add_searches(select(searches, part))
        self.publish()

    def name(self, pages):
        encoded = [page.encode() for page in pages]
        for own, part in self._shares(self.links, ids := page_ids(encoded)):
            own.add_names(Names.of(ids[part], [encoded[row] for row in part]))
        self.publish()

    def link_hosts(self, sources, targets):
        for own, part in self._shares(self.links, targets):
            own.add_host_links(sources[part], targets[part])
        self.publish()

    def restart(self):
        """From what was saved, and without telling Redis, which must already hold the same."""
        for owners, saved in (self.traffic, SavedTraffic), (self.links, SavedLinks):
            for number, own in enumerate(owners):
                owners[number] = type(own)(number, self.partitions, Decoder(saved)(encode(own.save())))
                fields = owners[number].pack(True).fields
                key = self.store.keys.sketches(TRAFFIC if owners is self.traffic else LINKS, number)
                stored = self._run(self.store.redis.hgetall(key))
                assert {int(field): value for field, value in stored.items() if field != b"header"} == fields

    def publish(self):
        writes = []
        for kind, owners in (TRAFFIC, self.traffic), (LINKS, self.links):
            for number, own in enumerate(owners):
                key, (fields, description, whole) = self.store.keys.sketches(kind, number), own.pack(False)
                header = encode(SketchHeader(self.store.instance, 0, 0, description))
                writes.append(Write(key, self._headers.get(key), header, fields, whole))
                self._headers[key] = header
        assert self._run(self.store.write(writes)) == [write.header for write in writes]

    def ask(self, question, *arguments):
        return self._run(question(self._tables, *arguments))

    def visitors(self, span, by=None, limit=10_000, **filters):
        return self.ask(visitors, Filters(**filters), span, by, limit)

    def close(self):
        self._run(self.store.redis.delete(self.store.keys.registration, *self._headers))
        self._run(self.store.__aexit__())

    def _shares(self, owners, ids):
        return zip(owners, rows_by_partition(ids, self.partitions), strict=True)


@pytest.fixture
def new_bench(servers):
    benches = []
    with asyncio.Runner() as runner:
        yield lambda partitions=3: benches.append(Bench(servers, runner, partitions)) or benches[-1]
        for bench in benches:
            bench.close()
