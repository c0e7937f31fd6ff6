"""Turns errors into RFC 9457 problem documents."""

import logging
from http import HTTPStatus
from typing import Any

import msgspec
from litestar import Response
from litestar.exceptions import HTTPException

from liverank import metrics
from liverank.errors import InputError, LiverankError, UnavailableError
from serving.answers import Problem
from serving.missing import MissingError
from serving.parameters import explained
from serving.routes.common import AnyRequest

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_MAX_DETAIL_LENGTH = 2000  # a message may quote what was sent


def problem(request: AnyRequest, error: Exception) -> Response[Problem]:
    headers: dict[str, str] = {}
    if isinstance(error, InputError | UnavailableError):
        status, detail, headers = refusal(error)
    elif isinstance(error, HTTPException) and error.status_code == 413:
        most = request.route_handler.resolve_request_max_body_size()
        status, detail = 413, f"this request's body can be at most {most:,} bytes"
    elif isinstance(error, HTTPException) and error.status_code < 500:
        status, headers = error.status_code, error.headers or {}
        faults = error.extra if isinstance(error.extra, list) else []
        detail = "; ".join(explained(request, fault["key"], fault["message"]) for fault in faults) or error.detail
    else:
        log.error("%s %s failed", request.method, request.url.path, exc_info=error)
        status, detail = 500, str(error) if isinstance(error, LiverankError) else "the server's log has the cause"
    return Response(_counted(status, detail), status_code=status, media_type=MEDIA_TYPE, headers=headers)


def refusal(error: InputError | UnavailableError) -> tuple[int, str, dict[str, str]]:
    """The status, the detail and the headers."""
    if isinstance(error, UnavailableError):
        return 503, str(error), {"retry-after": "1"}
    return 404 if isinstance(error, MissingError) else 400, str(error), {}


async def send_problem(send: Any, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
    """For plain ASGI, outside the framework."""
    named = {"content-type": MEDIA_TYPE, **(headers or {})}
    fields = [(name.encode(), value.encode()) for name, value in named.items()]
    await send({"type": "http.response.start", "status": status, "headers": fields})
    await send({"type": "http.response.body", "body": msgspec.json.encode(_counted(status, detail))})


def _counted(status: int, detail: str) -> Problem:
    metrics.PROBLEMS.labels(status).inc()
    return Problem(HTTPStatus(status).phrase, status, detail[:_MAX_DETAIL_LENGTH])
