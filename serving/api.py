"""Assembles the REST API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from litestar import Litestar
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin

from liverank.limits import MAX_BODY_BYTES
from liverank.settings import Settings
from serving.backend import Backend
from serving.openapi import openapi
from serving.parameters import check_parameters
from serving.problems import problem
from serving.routes import crawl, dashboard, health, questions, ranks, sketches, suggest, writes

_ROUTES = (ranks, questions, writes, sketches, suggest, crawl, health, dashboard)


def create_app(settings: Settings) -> Litestar:
    @asynccontextmanager
    async def connected(app: Litestar) -> AsyncIterator[None]:
        async with Backend(settings) as app.state.backend:
            yield

    return Litestar(
        [openapi, *(handler for module in _ROUTES for handler in module.HANDLERS)],
        lifespan=[connected],
        before_request=check_parameters,
        exception_handlers={Exception: problem},
        request_max_body_size=MAX_BODY_BYTES,
        logging_config=None,
        openapi_config=OpenAPIConfig("liverank", version("liverank"), render_plugins=[JsonRenderPlugin()]),
    )
