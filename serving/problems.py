"""Turns errors into RFC 9457 problem documents."""

import logging
from http import HTTPStatus

from litestar import Response
from litestar.exceptions import HTTPException

from liverank.errors import InputError, UnavailableError
from serving.answers import Problem
from serving.routes.common import AnyRequest

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


def problem(request: AnyRequest, error: Exception) -> Response[Problem]:
    headers: dict[str, str] = {}
    if isinstance(error, InputError):
        status, detail = 400, str(error)
    elif isinstance(error, UnavailableError):
        status, detail, headers = 503, str(error), {"retry-after": "1"}
    elif isinstance(error, HTTPException) and error.status_code < 500:
        status, headers = error.status_code, error.headers or {}
        faults = error.extra if isinstance(error.extra, list) else []
        detail = "; ".join(f"{fault['key']}: {fault['message']}" for fault in faults) or error.detail
    else:
        log.error("%s %s failed", request.method, request.url.path, exc_info=error)
        status, detail = 500, "the server's log has the cause"
    document = Problem(HTTPStatus(status).phrase, status, detail)
    return Response(document, status_code=status, media_type=MEDIA_TYPE, headers=headers)
