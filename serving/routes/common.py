"""What the handlers share."""

import asyncio
from importlib import import_module
from typing import Annotated, Any

from litestar import Request
from litestar.params import Parameter

from serving.backend import Backend

AnyRequest = Request[Any, Any, Any]
Wait = Annotated[bool, Parameter(description="Answer 200 once it is done, or 202 after `timeout`.")]
Timeout = Annotated[float, Parameter(gt=0, le=600, description="How many seconds `wait` may take.")]
DEFAULT_WAIT_S = 30.0


def backend_of(request: AnyRequest) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def preload(module: str) -> None:
    """For what is slow to import and seldom needed, so that other requests go on meanwhile."""
    await asyncio.to_thread(import_module, module)
