"""After `Replacement`'s changes, partitions that held any graph hold the wanted one."""

import random

import pytest

from liverank import replacement
from liverank.arrays import select
from liverank.event_rows import EventRows
from liverank.events import Link, OutLink, Page, Remove, Unlink
from liverank.graph.admission import Admission
from liverank.graph.model import Model
from liverank.graph.shard import Shard
from liverank.names import page_ids
from liverank.replacement import Replacement

PARTITIONS = 3


class Holder:
    def __init__(self, partition=0, partitions=1):
        self.shard, self.admission = Shard(Model(), partition, partitions), Admission()

    def take(self, changes):
        own = changes.source % self.shard.partitions == self.shard.held[0]
        self.shard.apply(self.admission.current(select(changes, own), 0))

    def state(self):
        return self.shard.save(), self.admission.versions(0)


def contents(holders):
    links, declared, versions = {}, set(), {}
    for saved, times in (holder.state() for holder in holders):
        weights = saved.link_weight if len(saved.link_weight) else [1] * len(saved.link_target)
        ends = zip(saved.ids.repeat(saved.out_count), saved.ids[saved.link_target], strict=True)
        links.update(zip(ends, weights, strict=True))
        declared.update(saved.ids[saved.declared != 0])
        versions.update(zip(times.ids, times.time_ms, strict=True))
    return links, declared, versions


def random_changes(choose):
    def page():
        return choose.randrange(14)

    makers = [
        lambda: Link(page(), page(), choose.choice([1, 1, 2, 0]), choose.random() < 0.2),
        lambda: Link(page(), page()),
        lambda: Unlink(page(), page()),
        lambda: Page(page()),
        lambda: Page(page(), [page(), OutLink(page(), 3)][: choose.randrange(3)], time=choose.randrange(5)),
        lambda: Remove(page(), time=choose.randrange(5)),
    ]
    rows = EventRows()
    rows.add([choose.choice(makers)() for _ in range(choose.randrange(1, 40))], 0, 0)
    return rows.batch().changes


def replace(service, files):
    plan = Replacement(*files.state(), PARTITIONS)
    sent = [changes for number, holder in enumerate(service) for changes in plan.changes(number, *holder.state())]
    for changes in sent:
        for holder in service:
            holder.take(changes)
    return plan, sent


@pytest.mark.parametrize("seed", range(40))
def test_any_graph_becomes_any_other(monkeypatch, seed):
    monkeypatch.setattr(replacement, "_LINKS_AT_ONCE", 4)
    choose, files = random.Random(seed), Holder()
    service, history = [Holder(number, PARTITIONS) for number in range(PARTITIONS)], random_changes(choose)
    for holder in service:
        holder.take(history)
    files.take(random_changes(choose))
    (old, old_declared, old_versions), (new, declared, versions) = contents(service), contents([files])

    plan, _ = replace(service, files)
    links_after, declared_after, versions_after = contents(service)
    assert (links_after, declared_after) == (new, declared)
    for page, time_ms in versions_after.items():
        assert time_ms == max(old_versions.get(page, 0), versions.get(page, 0))
    assert set(versions) <= set(versions_after)
    assert (plan.links.added, plan.links.removed) == (len(new.keys() - old), len(old.keys() - new))
    assert plan.links.reweighted == sum(old[link] != new[link] for link in old.keys() & new)
    before, after = old_declared.union(*old), declared.union(*new)
    assert [set(ids) for ids in plan.pages(page_ids([]))[:2]] == [after - before, before - after]
    assert replace(service, files)[1] == []
