"""Runs a `liverank` command as if it had been idle for years, and had bad luck at each change of partitions."""

import asyncio

from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.consumer.subscription_state import SubscriptionState
from faust.transport.consumer import Consumer

from liverank_cli.main import main
from stream import traffic_loop

IDLE = "no fetch for years"
_YEARS_S = 10 * 365 * 86400
_idle_time, _seek = SubscriptionState.fetcher_idle_time.fget, Consumer.perform_seek
_assign = GroupCoordinator._perform_assignment


def idle_time(state):
    if (idle_s := _idle_time(state)) < 3 or any(topic.endswith(".events") for topic in state.topics):
        return idle_s
    print(IDLE, flush=True)
    return _YEARS_S


async def seek_late(consumer):
    await asyncio.sleep(2)  # a worker without partitions looks for some once a second
    await _seek(consumer)


async def assign_as_if_the_topics_were_new(coordinator, response):
    """Once: the broker that is asked has yet to hear of them."""
    if coordinator.group_id.endswith(".stream"):
        GroupCoordinator._perform_assignment = _assign
        await coordinator._client.force_metadata_update()
        coordinator._cluster._partitions.clear()
    return await _assign(coordinator, response)


if __name__ == "__main__":
    SubscriptionState.fetcher_idle_time, Consumer.perform_seek = property(idle_time), seek_late
    GroupCoordinator._perform_assignment = assign_as_if_the_topics_were_new
    traffic_loop._FIRST_SAVE_S = _YEARS_S
    main()
