import asyncio
from types import SimpleNamespace

import pytest

from batch.shuffle import Shuffle
from liverank.errors import UnavailableError


def test_a_round_whose_send_fails_leaves_no_reader_to_take_the_next_attempts_records():
    fetches = []

    async def getmany(**_):
        fetches.append(await asyncio.sleep(0))
        return {}

    async def send_chunked(*_):
        await asyncio.sleep(0.001)
        raise UnavailableError("away")

    async def fail_a_round():
        graph = SimpleNamespace(
            definition=SimpleNamespace(partitions=2), kafka=SimpleNamespace(send_chunked=send_chunked)
        )
        shuffle = Shuffle(graph, SimpleNamespace(seek=lambda *_: None, getmany=getmany), 0, {0: 0}, "shuffle")
        with pytest.raises(UnavailableError):
            await shuffle.exchange(int, {0: [1, 2]})
        assert fetches
        fetches.clear()
        await asyncio.sleep(0.01)

    asyncio.run(fail_a_round())
    assert not fetches
