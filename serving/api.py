"""Assembles the REST API."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from litestar import Litestar
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin

from liverank.errors import UnavailableError
from liverank.limits import MAX_BODY_BYTES
from liverank.settings import Settings
from serving.backend import Backend
from serving.openapi import openapi
from serving.problems import problem
from serving.routes import crawl, health, ranks, sketches, suggest, writes

log = logging.getLogger(__name__)

_ROUTES = (ranks, writes, sketches, suggest, crawl, health)


def create_app(settings: Settings) -> Litestar:
    @asynccontextmanager
    async def connected(app: Litestar) -> AsyncIterator[None]:
        async with Backend(settings) as app.state.backend:
            try:
                await app.state.backend.kafka.open()
            except UnavailableError as error:
                log.warning("serving reads only, for now: %s", error)
            yield

    return Litestar(
        [openapi, *(handler for module in _ROUTES for handler in module.HANDLERS)],
        lifespan=[connected],
        exception_handlers={Exception: problem},
        request_max_body_size=MAX_BODY_BYTES,
        logging_config=None,
        openapi_config=OpenAPIConfig("liverank", version("liverank"), render_plugins=[JsonRenderPlugin()]),
    )
