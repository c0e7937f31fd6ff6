"""Live shards on a hostile network: any mix of their published figures must bound the true error."""

import random
from collections import deque

import numpy as np
import pytest

from liverank.codec import encode
from liverank.graph.model import Model
from liverank.names import page_id
from liverank.view.layout import ENTRY, Keys, decode_live_header
from serving.merge import live_bound
from stream.live_shard import LiveShard
from stream.live_view import LiveView
from stream.messages import decode_bundle
from tests.support.in_memory import Log, solve_in_lockstep
from tests.support.reference import SOLVER_ERROR, Replay, assert_ranks, distance, random_events

PAGES = 14
NAMES = {page_id(f"p{number}"): f"p{number}" for number in range(PAGES)}


class Simulation:
    def __init__(self, seed, partitions, model):
        self.random, self.model, self.count = random.Random(seed), model, partitions
        self.events = random_events(self.random, 10_000, PAGES)
        self.log = Log(partitions, model)
        self.history = [[] for _ in range(partitions)]  # each partition's events, with the log offset after each
        self.base = [None] * partitions
        self.wires = {(a, b): deque() for a in range(partitions) for b in range(partitions) if a != b}
        self.epoch = 0
        self.views = [None] * partitions
        self.tables = [{} for _ in range(partitions)]
        self.published = [[] for _ in range(partitions)]
        for number in range(partitions):
            self.restart(number)

    def restart(self, number):
        partition = Log(self.count, self.model).partition(number, self.base[number])
        self.views[number] = view = LiveView(LiveShard(partition), Keys("g"))
        view.stored[Keys("g").live(number)] = self.tables[number].get("header")
        self.claim(number)

    def claim(self, number):
        self.epoch += 1
        self.views[number].shard.begin_epoch(self.epoch, len(self.log.records[number]))

    def add_event(self, _):
        event = next(self.events)
        number = page_id(event.get("source", event.get("page"))) % self.count
        self.log.add([event])
        self.history[number].append((len(self.log.records[number]), event))

    def run_batch(self, _):
        solve_in_lockstep(state := self.log.partitions())
        self.base = [partition.save() for partition in state]

    def read_log(self, number):
        shard = self.views[number].shard
        shard.partition.read(self.log.records[number][: shard.partition.offset + 3])
        shard.touch()

    def resume(self, number):
        self.views[number].shard.resume()

    def step(self, number, slack=None):
        if (shard := self.views[number].shard).busy:
            for message in shard.step(float(self.random.choice([0, 0, 0.001, 0.1]) if slack is None else slack)):
                self.wires[number, message.receiver].append(encode([message]))

    def deliver(self, number, faults=True):
        for (_, receiver), wire in self.wires.items():
            while receiver == number and wire and (not faults or self.random.random() < 0.7):
                fate = self.random.random() if faults else 1
                message = wire[0] if fate < 0.05 else wire.popleft()  # comes twice
                if 0.05 <= fate < 0.08 and wire:  # is lost, or overtaken
                    wire.extend([message] if fate < 0.065 else [])
                else:
                    self.views[number].shard.receive(*decode_bundle(message))

    def ask_again(self, number):
        self.views[number].shard.ask_again()

    def publish(self, number, ignored_move=None):
        table, ignored_move = (
            self.tables[number],
            self.random.choice([0, 0.3]) if ignored_move is None else ignored_move,
        )
        for write in self.views[number].writes("", ignored_move):
            self.views[number].stored[write.key] = write.header
            if write.key.endswith("live"):
                if write.replaces_all:
                    table.clear()
                table |= {**write.fields, "header": write.header}
                entries = np.frombuffer(b"".join(v for field, v in table.items() if isinstance(field, int)), ENTRY)
                self.published[number].append(
                    (decode_live_header(write.header), {NAMES[i]: r for i, r in entries.tolist()})
                )

    def judge(self, mix):
        """The served ranks, their bound, and the exact ranks of the graph at the mix's offsets."""
        replay = Replay((), self.model.damping, self.model.seeds)
        for number, (header, _) in enumerate(mix):
            replay.apply(event for offset, event in self.history[number] if offset <= header.offsets[number])
        served = {page: rank for _, ranks in mix for page, rank in ranks.items()}
        total = sum(served.values()) or 1
        bound = live_bound([header for header, _ in mix], self.model.damping)
        return {page: rank / total for page, rank in served.items()}, bound, replay.ranks()

    def heal(self):
        for number in range(self.count):
            self.resume(number)
        for _ in range(2000):
            for number in range(self.count):
                if self.views[number].shard.partition.offset < len(self.log.records[number]):
                    self.read_log(number)
                self.deliver(number, faults=False)
                self.ask_again(number)
                self.step(number, 0)
            caught_up = all(
                v.shard.partition.offset == len(r) for v, r in zip(self.views, self.log.records, strict=True)
            )
            if caught_up and not any(self.wires.values()) and not any(view.shard.busy for view in self.views):
                return
        pytest.fail("the shards never came to rest")


@pytest.mark.parametrize("seed", range(16))
def test_the_bound_holds_in_flight_and_the_shards_settle(seed):
    model = Model([0.85, 0.3][seed % 2], {"p0": 1.0, "p5": 0.5} if seed % 4 == 3 else {})
    simulation = Simulation(seed, [2, 3, 4, 1, 3][seed % 5], model)
    actions = {"add_event": 3, "read_log": 12, "step": 40, "deliver": 30, "publish": 20, "ask_again": 6}
    actions |= {"resume": 3, "restart": 0.3, "claim": 0.2, "run_batch": 0.1}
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
    for number in range(simulation.count):
        simulation.publish(number, 0)
    last = [seen[-1] for seen in simulation.published]
    assert all(header.offsets == list(map(len, simulation.log.records)) for header, _ in last)
    assert_ranks(*simulation.judge(last), 1e-3)
