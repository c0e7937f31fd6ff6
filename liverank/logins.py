"""A process waits for servers that are away. This keeps it from waiting for one that will never let it in."""

import asyncio
from contextlib import suppress

from liverank.errors import RefusedError, UnavailableError
from liverank.kafka.refusal import PATIENCE_S, explain
from liverank.settings import Service
from liverank.view.store import Store


def check_logins(service: Service) -> None:
    """Raises RefusedError for a wrong password or a certificate that cannot be trusted."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:  # which leaves Faust's loop in its place
        for failure in (runner.run(_try_kafka(service)), runner.run(_try_redis(service))):
            if isinstance(failure, RefusedError):
                raise failure


async def _try_kafka(service: Service) -> UnavailableError | None:
    security = service.kafka_security
    return None if security.is_open else await explain(service.brokers, security.client_options())


async def _try_redis(service: Service) -> UnavailableError | None:
    try:
        with suppress(TimeoutError):
            async with Store(service) as store, asyncio.timeout(PATIENCE_S):
                await store.get(store.keys.registration)
    except UnavailableError as error:
        return error
    return None
