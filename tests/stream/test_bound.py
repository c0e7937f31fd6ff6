"""Live shards on a hostile network: any mix of their published figures must bound the true error."""

import copy
import itertools
import os
import random
from collections import defaultdict, deque
from types import SimpleNamespace

import numpy as np
import pytest

from liverank.codec import encode
from liverank.graph.model import Model
from liverank.graph.shard import Shard
from liverank.names import page_id
from liverank.partition import Partition
from liverank.view.bound import bounded_offsets, live_bound
from liverank.view.layout import ENTRY, Keys, decode_live_header
from stream import live_view
from stream.live_shard import LiveShard
from stream.live_view import LiveView
from stream.messages import decode_bundle
from tests.support.in_memory import Log, solve_in_lockstep
from tests.support.reference import SOLVER_ERROR, Replay, assert_ranks, distance, random_events

PAGES = 14
NAMES = {page_id(f"p{number}"): f"p{number}" for number in range(PAGES)}


class Simulation:
    """Each action is given a partition, and concerns the shard that holds it."""

    def __init__(self, seed, partitions, model):
        self.random, self.model, self.count = random.Random(seed), model, partitions
        self.events = random_events(self.random, 10_000, PAGES)
        self.log = Log(partitions, model)
        self.history = [[] for _ in range(partitions)]  # each partition's events, with the log offset after each
        self.base = [None] * partitions
        self.wires = defaultdict(deque)  # by the sender's first partition and the partition sent to
        self.epoch = 0
        self.views = [None] * partitions
        self.tables = [{} for _ in range(partitions)]
        self.published = [[] for _ in range(partitions)]
        self.rebalance(0)

    def start(self, numbers, kept=()):
        shard = Shard(self.model, numbers, self.count)
        partitions = {n: Partition(self.model, n, self.count, self.base[n], shard) for n in numbers if n not in kept}
        for number in kept:
            partitions[number] = copy.copy(self.views[number].shard.partitions[number])
            partitions[number].move_to(shard)
        view = LiveView(LiveShard(partitions.values()), Keys("g"))
        for number in numbers:
            self.views[number] = view
        self.claim(numbers[0])

    def restart(self, number):
        self.start(self.views[number].shard.shard.held)

    def rebalance(self, _):
        owners = [self.random.randrange(self.count) for _ in range(self.count)]
        for owner in set(owners):
            numbers = [number for number in range(self.count) if owners[number] == owner]
            self.start(numbers, [number for number in numbers if self.views[number] and self.random.random() < 0.5])

    def haunt(self, number):
        """A worker that has lost its partitions claims some, speaks once, and is gone."""
        rightful = list(self.views)
        self.start(sorted({number, self.random.randrange(self.count)}))
        for partition in self.views[number].shard.partitions.values():
            partition.read(self.log.records[partition.number])
        self.step(number)
        self.views = rightful

    def claim(self, number):
        self.epoch += 1
        self.views[number].shard.begin_epoch(self.epoch, list(map(len, self.log.records)))

    def add_event(self, _):
        event = next(self.events)
        number = page_id(event.get("source", event.get("page"))) % self.count
        self.log.add([event])
        self.history[number].append((len(self.log.records[number]), event))

    def run_batch(self, _):
        solve_in_lockstep(state := self.log.partitions())
        self.base = [partition.save() for partition in state]

    def read_log(self, number):
        partition = (shard := self.views[number].shard).partitions[number]
        if partition.offset < len(self.log.records[number]):
            partition.read(self.log.records[number][: partition.offset + 5])
            shard.touch()

    def resume(self, number):
        self.views[number].shard.resume()

    def step(self, number, slack=None):
        if (shard := self.views[number].shard).busy:
            for to, message in shard.step(float(self.random.choice([0, 0, 0.001, 0.1]) if slack is None else slack)):
                self.wires[shard.shard.held[0], to].append(encode([message]))

    def deliver(self, number, faults=True):
        for (_, receiver), wire in self.wires.items():
            while receiver == number and wire and (not faults or self.random.random() < 0.7):
                fate = self.random.random() if faults else 1
                message = wire[0] if fate < 0.05 else wire.popleft()  # comes twice
                if 0.05 <= fate < 0.08 and wire:  # is lost, or overtaken
                    wire.extend([message] if fate < 0.065 else [])
                else:
                    self.views[number].shard.receive(*decode_bundle(message))

    def repair(self, number):
        self.views[number].shard.ask_again()
        if self.views[number].shard.superseded:
            self.claim(number)

    def publish(self, number, faults=True):
        view = self.views[number]
        tables = {Keys("g").live(number): number for number in view.shard.partitions}
        view.stored |= {key: self.tables[number].get("header") for key, number in tables.items()}
        for write in view.writes("", self.random.choice([False, True]) if faults else False):
            view.stored[write.key] = write.header
            if write.key in tables and not (faults and self.random.random() < 0.02):  # or else it is lost
                table = self.tables[tables[write.key]]
                if write.replaces_all:
                    table.clear()
                table |= {**write.fields, "header": write.header}
                entries = np.frombuffer(b"".join(v for field, v in table.items() if isinstance(field, int)), ENTRY)
                ranks = {NAMES[id_]: rank for id_, rank in entries.tolist()}
                self.published[tables[write.key]].append((decode_live_header(write.header), ranks))

    def judge(self, mix):
        """The served ranks, their bound, and the exact ranks of the graph that it refers to."""
        replay, headers = Replay((), self.model.damping, self.model.seeds), [header for header, _ in mix]
        for number, end in enumerate(bounded_offsets(headers)):
            replay.apply(event for offset, event in self.history[number] if offset <= end)
        served = {page: rank for _, ranks in mix for page, rank in ranks.items()}
        total = sum(served.values()) or 1
        bound = live_bound(headers, self.model.damping)
        return {page: rank / total for page, rank in served.items()}, bound, replay.ranks()

    def heal(self):
        numbers = range(self.count)
        for number in numbers:
            self.resume(number)
        for _ in range(2000):
            for number in numbers:
                self.read_log(number)
                self.deliver(number, faults=False)
                self.repair(number)
                self.step(number, 0)
                self.publish(number, faults=False)
            shards = [view.shard for view in self.views]
            caught_up = all(shards[n].partitions[n].offset == len(self.log.records[n]) for n in numbers)
            is_pending = any(view.deferred or view.shard.busy or view.shard.superseded for view in self.views)
            if caught_up and not any(self.wires.values()) and not is_pending:
                return
        pytest.fail("the shards never came to rest")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIMULATIONS", 16))))
def test_the_bound_holds_in_flight_and_the_shards_settle(seed, monkeypatch):
    monkeypatch.setattr(live_view, "time", SimpleNamespace(monotonic=itertools.count(100, 0.02).__next__))
    monkeypatch.setattr(live_view, "_FIELDS_AT_ONCE", 1 if seed % 3 else 800)  # so that small moves go in slices
    model = Model([0.85, 0.3][seed % 2], {"p0": 1.0, "p5": 0.5} if seed % 4 == 3 else {})
    simulation = Simulation(seed, [2, 3, 4, 1, 5][seed % 5], model)
    actions = {"add_event": 2, "read_log": 14, "step": 40, "deliver": 30, "publish": 20, "repair": 6}
    actions |= {"resume": 3, "restart": 0.15, "rebalance": 0.15, "haunt": 0.1, "claim": 0.1, "run_batch": 0.1}
    choose, telling = simulation.random, 0
    for _ in range(5000):
        (action,) = choose.choices(list(actions), list(actions.values()))
        getattr(simulation, action)(choose.randrange(simulation.count))
        if action == "publish" and all(simulation.published):
            ranks, bound, exact = simulation.judge([choose.choice(seen[-4:]) for seen in simulation.published])
            assert distance(ranks, exact) <= bound + SOLVER_ERROR
            telling += bound < 2
    assert telling > 50
    simulation.heal()
    last = [seen[-1] for seen in simulation.published]
    assert all(header.offsets == list(map(len, simulation.log.records)) for header, _ in last)
    assert_ranks(*simulation.judge(last), 1e-3)


def test_a_stale_shard_does_not_fill_an_emptied_redis():
    simulation = Simulation(1, 1, Model())
    simulation.add_event(0)
    simulation.heal()
    for _ in range(5):  # its successor has read and published these
        simulation.add_event(0)
    simulation.tables[0].clear()
    for _ in range(3):
        simulation.publish(0, faults=False)
        simulation.repair(0)
        simulation.step(0)
    assert not simulation.tables[0]
    simulation.heal()
    assert simulation.published[0][-1][0].offsets == [len(simulation.log.records[0])]


def test_a_shard_that_claims_again_is_silent_until_it_has_heard_the_others():
    simulation = Simulation(1, 2, Model())
    simulation.start([0]), simulation.start([1]), simulation.heal()
    simulation.claim(0), simulation.step(0)
    assert not simulation.views[0].shard.can_publish
    simulation.heal()
    assert simulation.views[0].shard.can_publish


def test_small_moves_go_out_even_while_large_ones_fill_every_write(monkeypatch):
    monkeypatch.setattr(live_view, "time", SimpleNamespace(monotonic=itertools.count(100, 0.5).__next__))
    monkeypatch.setattr(live_view, "_FIELDS_AT_ONCE", 1e-9)
    simulation, shares = Simulation(1, 1, Model()), []
    ranks = simulation.views[0]._ranks
    pack = ranks.pack_changes
    ranks.pack_changes = lambda *arguments: shares.append(arguments[2]) or pack(*arguments)
    for _ in range(20):
        simulation.add_event(0), simulation.read_log(0), simulation.step(0), simulation.publish(0, faults=False)
    assert min(shares) == pytest.approx(0.1)
