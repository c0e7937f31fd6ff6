import asyncio
import gc
from uuid import uuid4

import pytest

from liverank.crawler.journal import Journal
from liverank.settings import Settings
from liverank_cli import crawl_worker


class StartedAgainError(Exception):
    pass


def test_a_worker_outlasts_a_broker_that_goes_while_it_starts(servers, tmp_path, monkeypatch):
    starts = []

    async def run():
        gone = await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0)

        async def lose_the_broker(journal, plan):
            if starts:
                raise StartedAgainError
            starts.append(journal)
            journal.kafka._options["bootstrap_servers"] = f"127.0.0.1:{gone.sockets[0].getsockname()[1]}"
            return plan

        monkeypatch.setattr(Journal, "catch_up", lose_the_broker)
        settings = Settings(kafka=servers.kafka, redis=servers.redis, graph=f"test-{uuid4().hex[:8]}", partitions=1)
        async with gone:
            await crawl_worker.run_worker(settings, 1, "", str(tmp_path), None)

    monkeypatch.setattr(Journal, "create", lambda _: asyncio.sleep(0))
    monkeypatch.setattr(crawl_worker, "_RETRY_S", 0)
    monkeypatch.setattr(crawl_worker, "make_room_for_many_hosts", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)
    with pytest.raises(StartedAgainError):
        asyncio.run(run())
