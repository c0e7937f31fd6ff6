import random

import igraph
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liverank.codec import Decoder, encode
from liverank.errors import InputError
from liverank.graph import solver
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.graph.shard import Shard
from liverank.partition import SavedPartition
from tests.support.in_memory import Log, ranks_of, solve_in_lockstep
from tests.support.reference import HAND_CASES, Replay, assert_ranks, case_events, link, random_events


def model_of(flags):
    given_flags = dict([flags]) if flags else {}
    return Model(float(given_flags.get("--damping", 0.85)), {flags[1]: 1.0} if "--seed" in given_flags else {})


@pytest.mark.parametrize("partitions", [1, 2, 7])
@pytest.mark.parametrize("case", HAND_CASES)
def test_ranks_worked_out_by_hand(case, partitions):
    flags, links, expected = HAND_CASES[case]
    state = Log(partitions, model_of(flags)).add(case_events(links)).partitions()
    bound = solve_in_lockstep(state).error_bound
    assert_ranks(ranks_of(state), bound, expected, 1e-6, slack=0)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([0, 0.5, 0.85, 0.95]), st.booleans())
def test_a_warm_start_from_a_base_agrees_with_a_replay(seed, partitions, damping, seeded):
    seeds = {"p0": 1.0, "p3": 0.25} if seeded else {}
    events = list(random_events(random.Random(seed), 240, 30))
    log, replay, saved = Log(partitions, Model(damping, seeds)), Replay((), damping, seeds), [None] * partitions
    for start in range(0, len(events), 80):
        log.add(events[start : start + 30]).add(events[start + 30 : start + 80])
        replay.apply(events[start : start + 80])
        groups = [group for group in np.array_split(range(partitions), 1 + (seed + start) % 3) if len(group)]
        state = [partition for group in groups for partition in log.shared(group.tolist(), saved)]
        for partition in state:
            partition.read(log.records[partition.number])
        bound = solve_in_lockstep(state).error_bound
        assert_ranks(ranks_of(state), bound, replay.ranks(), 1e-6)
        assert sum(shard.link_count for shard in {p.shard for p in state}) == sum(map(len, replay.links.values()))
        saved = [Decoder(SavedPartition)(encode(partition.save())) for partition in state]


def test_a_warm_start_with_nothing_changed_only_checks():
    state = (log := Log(3).add(list(random_events(random.Random(1), 40_000, 40_000)))).partitions()
    cold = solve_in_lockstep(state)
    warm = solve_in_lockstep([log.partition(p.number, p.save()) for p in state])
    assert cold.rounds > 10
    assert warm.rounds == 2


def test_a_well_mixed_graph_takes_few_rounds():
    choose = random.Random(1).randrange
    state = Log(4).add([link(choose(11_000), choose(11_000)) for _ in range(110_000)]).partitions()
    assert solve_in_lockstep(state).rounds < 25  # shrinking by the damping alone would take about 70


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1e290 / 3])
def test_only_the_ratios_of_weights_matter(scale):
    state = Log(1).add([link("a", "b", scale), link("a", "c", 3 * scale), link("b", "a", scale)]).partitions()
    bound = solve_in_lockstep(state).error_bound
    assert_ranks(ranks_of(state), bound, Replay([link("a", "b"), link("a", "c", 3), link("b", "a")]).ranks(), 1e-6)


def test_a_bound_below_the_rounding_is_refused_and_one_near_it_is_met():
    log = Log(2).add(case_events(HAND_CASES["repeat"][1]))
    with pytest.raises(InputError, match="out of floating point's reach"):
        solve_in_lockstep(log.partitions(), 1e-17)
    bound = solve_in_lockstep(state := log.partitions(), 1e-13).error_bound
    assert_ranks(ranks_of(state), bound, HAND_CASES["repeat"][2], 1e-13, slack=0)


@pytest.mark.parametrize("lanes", [1, 2, 3])
@pytest.mark.parametrize("shape", ["random", "ring", "chain backwards", "star"])
def test_any_number_of_lanes_meets_the_bound(monkeypatch, lanes, shape):
    monkeypatch.setattr(solver, "lanes_for", lambda _: lanes)
    pages, choose = np.arange(1, 30_000), np.random.default_rng(1).integers
    source, target = {
        "random": (choose(0, 30_000, 200_000), choose(0, 30_000, 200_000)),
        "ring": (np.r_[0, pages, 5], np.r_[pages, 0, 20_000]),
        "chain backwards": (pages, pages - 1),
        "star": (np.r_[pages, pages * 0], np.r_[pages * 0, pages]),
    }[shape]
    shard = Shard(Model())
    shard.apply(Changes.links(source.astype(np.uint64), target.astype(np.uint64)))
    bound, slots = solver.solve_alone(shard, 1e-6), shard.pages()
    exact = np.array(igraph.Graph(np.unique(np.c_[source, target], axis=0), directed=True).pagerank())
    ranks = shard.slots.rank[slots]
    assert np.abs(ranks / ranks.sum() - exact[shard.ids[slots]]).sum() <= bound <= 1e-6
