from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from tests.support.cluster import liverank


def test_the_first_command_fixes_the_graph_even_when_several_race(servers):
    environment = {"LIVERANK_KAFKA": servers.kafka, "LIVERANK_REDIS": servers.redis, "LIVERANK_GRAPH": uuid4().hex}

    def init(*flags):
        return liverank("init", *flags, environment=environment, check=False)

    assert "--damping of up to 0.9999, not 0.99999" in init("--damping", 0.99999).stderr
    with ThreadPoolExecutor() as pool:
        tries = dict(zip((2, 3, 4), pool.map(lambda count: init("--partitions", count), (2, 3, 4)), strict=True))
    (winner,) = [count for count, done in tries.items() if done.returncode == 0]
    assert all(f"has --partitions {winner}, not" in done.stderr for count, done in tries.items() if count != winner)
    assert f"partitions {winner}," in init().stderr
    assert "has --damping 0.85, not 0.5" in init("--damping", 0.5).stderr
    assert "has no seeds" in init("--seed", "a").stderr
