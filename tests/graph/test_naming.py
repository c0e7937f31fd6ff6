"""Dead names go, and no page is ever without its name: in bases, and in the table that both layers write."""

import random

import numpy as np
import pytest

from liverank.blocks import LogRecord, waves
from liverank.codec import Decoder, encode
from liverank.limits import REMOVAL_MEMORY_MS
from liverank.naming import HELD_FOR_FILE_MS
from liverank.partition import Partition, SavedPartition
from liverank.view.name_layout import unpack_bucket
from liverank.view.name_packer import NamePacker
from tests.support.in_memory import Log, ranks_of, rows_of, solve_in_lockstep
from tests.support.reference import link, random_events, unlink

decode = Decoder(SavedPartition)


class Service:
    def __init__(self, partitions):
        self.log, self.base, self.attempt = Log(partitions), [None] * partitions, 0

    def load(self, number):
        saved = self.base[number] and decode(self.base[number])
        return Partition(self.log.model, number, len(self.base), saved)

    def append(self, record, time_ms=0):
        number, value = record
        self.log.records[number].append(LogRecord(len(self.log.records[number]), time_ms, value))

    def ends(self):
        return [len(records) for records in self.log.records]

    def run(self, cut=None):
        """Returns the partitions of the new base. It fails if any page lacks its name."""
        state = [self.load(number) for number in range(len(self.base))]
        for partition, records, end in zip(state, self.log.records, cut or self.ends(), strict=True):
            partition.read(records[:end])
            partition.read_names(records[end:])
        solve_in_lockstep(state, 0.1)
        self.attempt += 1
        for partition in state:
            partition.drop_unused_names(self.attempt)
        self.base, self.pages = [encode(partition.save()) for partition in state], set(ranks_of(state))
        return state

    def names_after(self, runs):
        state = [self.run() for _ in range(runs)][-1]
        return {name.decode() for partition in state for name in partition.names.of(partition.names.ids)}


def records_of(events, partitions, first_offset=None):
    """As a file sends them, or with `first_offset` as the gateway does."""
    rows = rows_of(events, first_offset or 0)
    source = () if first_offset is None else (0, rows.origin())
    return [record for wave in waves(rows.batch(), partitions, *source) for record in wave]


def test_a_name_outlives_its_page_by_one_base_and_comes_back_with_it():
    service = Service(1)
    service.log.add([link("a", "b"), link("c", "d")])
    service.run()
    service.log.add([unlink("c", "d")]).add([link("a", "b")])
    assert service.names_after(1) == set("abcd")
    assert service.names_after(2) == set("ab")
    service.log.add([link("b", "d")])
    assert service.names_after(3) == service.pages == set("abd")


@pytest.mark.parametrize("first_offset", [None, 0])
def test_names_wait_for_their_links_through_any_number_of_runs(first_offset):
    service = Service(1)
    names, *rest = records_of([link("a", "b")], 1, first_offset)
    service.append(names)
    assert service.names_after(5) == {"a", "b"}
    for record in rest:
        service.append(record)
    assert service.names_after(5) == service.pages == {"a", "b"}


def test_what_a_killed_ingest_held_and_what_was_removed_are_forgotten_in_the_stated_time():
    service = Service(1)
    service.append(records_of([link("x", "y")], 1)[0])
    service.log.add([{"type": "remove", "page": "z"}])
    service.log.add([link("a", "b")], time_ms=min(HELD_FOR_FILE_MS, REMOVAL_MEMORY_MS) - 1)
    assert service.names_after(4) == set("abxy")
    assert len(decode(service.base[0]).versions.ids) == 1
    service.log.add([link("a", "b")], time_ms=max(HELD_FOR_FILE_MS, REMOVAL_MEMORY_MS))
    assert service.names_after(2) == set("ab")
    assert len(decode(service.base[0]).versions.ids) == 0


class Table:
    def __init__(self):
        self.header, self.fields = None, {}

    def take(self, packer):
        if write := packer.write_over(self.header):
            self.header, self.fields = write.header, write.fields if write.replaces_all else self.fields | write.fields

    def names(self):
        return {name.decode() for bucket in self.fields.values() if bucket for name in unpack_bucket(bucket)}


@pytest.mark.parametrize("seed", range(3))
def test_slow_writers_torn_cuts_and_two_layers_leave_no_page_without_its_name(seed):
    choose, count = random.Random(seed), 3
    service, tables, editions = Service(count), [Table() for _ in range(count)], set()
    sending, offset, cut = {"gateway": [], "file": []}, 0, [0] * count

    def restart():
        state = [service.load(number) for number in range(count)]
        return state, [NamePacker("", partition.names) for partition in state]

    def write(steps):
        nonlocal offset
        for writer in choose.choices(list(sending), k=steps):
            if not sending[writer]:
                page = choose.randrange(40)
                events = [
                    *random_events(choose, 2, 40),
                    *({"type": "remove", "page": f"p{page - n}"} for n in range(9)),
                ]
                sending[writer] = records_of(events, count, offset if writer == "gateway" else None)
                offset += len(events)
            service.append(sending[writer].pop(0))

    def shown():
        return set().union(*(table.names() for table in tables))

    live, packers = restart()
    for _ in range(80):
        for number in choose.sample(range(count), count):
            write(choose.choice([0, 0, 0, 5]))
            cut[number] = service.ends()[number]
        write(choose.choice([0, 0, 10]))
        if is_ahead := choose.random() < 0.6:
            write(3)
        state, served = service.run(cut), getattr(service, "served", set())
        if is_ahead:
            write(15)
            live, packers = restart() if choose.random() < 0.2 else (live, packers)
            for partition, packer, table in zip(live, packers, tables, strict=True):
                partition.read(service.log.records[partition.number])
                table.take(packer)
        for partition, table in zip(state, tables, strict=True):
            table.take(NamePacker("", partition.names))
            editions.add(partition.names.edition)
        assert shown() >= service.pages | served
        service.served = service.pages
        if is_ahead:
            solve_in_lockstep(now := service.log.partitions(), 0.5)
            assert shown() >= set(ranks_of(now))
    assert len(editions) > 10


def test_long_urls_take_a_fraction_of_their_length_and_a_new_one_rewrites_one_bucket():
    urls = [f"https://www.example.org/articles/{number % 50}/a-title-of-some-length-{number}" for number in range(5000)]
    log, table = Log(1).add([link(url, urls[0]) for url in urls]), Table()
    partition = log.partition(0)
    table.take(packer := NamePacker("", partition.names))
    assert table.names() == set(urls)
    assert np.sum([len(bucket) for bucket in table.fields.values()]) < sum(map(len, urls)) / 5
    partition.read(log.add([link("new", urls[0])]).records[0])
    assert len(packer.write_over(table.header).fields) == 1
    table.take(packer)
    assert table.names() == {*urls, "new"}
