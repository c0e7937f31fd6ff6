"""Checks of both layers against ranks that are known exactly. The long run has them for more and larger graphs."""

import pytest

from tests.support.cluster import eventually, liverank, ranks_in_csv
from tests.support.reference import HAND_CASES, assert_ranks, case_events, unlink

HAND_FLAGS = sorted({flags for flags, _, _ in HAND_CASES.values()})


def check_hand_cases(new_cluster, partitions, flags):
    cluster = new_cluster("--partitions", partitions, *flags)
    workers = min(partitions, 1 if flags else 2)
    cluster.start_workers(stream=workers, batch=workers)
    for links, expected in (case[1:] for case in HAND_CASES.values() if case[0] == flags):
        cluster.post(events := case_events(links))
        assert_ranks(*cluster.export(layer="live"), expected, 1e-3, slack=0)
        cluster.run_batch()
        assert_ranks(*cluster.export(layer="batch"), expected, 1e-6, slack=0)
        cluster.post([unlink(event["source"], event["target"]) for event in events])


def check_star(new_cluster, folder, leaves):
    (path := folder / "star.csv").write_text("source,target\n" + "".join(f"hub,{n}\n" for n in range(leaves)))
    hub = 1 / (leaves + 1.85)  # it has only the restart, and passes 0.85 of that on
    leaf = hub * (1 + 0.85 / leaves)
    liverank("rank", path, "--out", out := folder / "ranks.csv")
    ranks = ranks_in_csv(out.read_text())
    assert len(ranks) == leaves + 1 and (ranks["hub"], ranks["7"]) == pytest.approx((hub, leaf), rel=1e-7)
    cluster = new_cluster("--partitions", 2)
    cluster.start_workers(stream=1, batch=1)
    cluster.run("ingest", "--wait", path)
    cluster.run_batch()
    status = cluster.settle()
    assert (status["pages"], status["links"]) == (leaves + 1, leaves)
    for layer, closeness in (("live", 1e-3), ("batch", 1e-6)):
        found = [_eventually_rank(cluster, page, layer) for page in ("hub", leaves - 1)]
        assert found == pytest.approx([hub, leaf], rel=closeness)


def _eventually_rank(cluster, page, layer):
    def rank():
        answer = cluster.http.get("/v1/rank", params={"page": page, "layer": layer}).json()
        return answer.get("error_bound", 1) <= 1e-3 and answer["rank"]

    return eventually(rank)
