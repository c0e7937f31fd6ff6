"""The ranks worked out by hand, from both layers. `tests/cli` has them from `liverank rank`."""

import pytest

from tests.support.reference import HAND_CASES, assert_ranks, case_events, unlink


@pytest.mark.parametrize("partitions", [1, 2, 7])
def test_both_layers_give_the_ranks_worked_out_by_hand(new_cluster, partitions):
    for flags in sorted({flags for flags, _, _ in HAND_CASES.values()}):
        cluster = new_cluster("--partitions", partitions, *flags)
        workers = min(partitions, 1 if flags else 2)
        cluster.start_workers(stream=workers, batch=workers)
        for links, expected in (case[1:] for case in HAND_CASES.values() if case[0] == flags):
            cluster.post(events := case_events(links))
            assert_ranks(*cluster.export(layer="live"), expected, 1e-3, slack=0)
            cluster.run_batch()
            assert_ranks(*cluster.export(layer="batch"), expected, 1e-6, slack=0)
            cluster.post([unlink(event["source"], event["target"]) for event in events])
        cluster.stop()
