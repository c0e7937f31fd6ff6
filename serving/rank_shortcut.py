"""Answers the commonest request, `GET /v1/rank?page=`, as its handler would.

The framework takes several times as long over routing and parameters as the lookup does.
"""

from typing import Any
from urllib.parse import unquote_plus

import msgspec
from litestar import Litestar

from liverank.errors import UnavailableError
from liverank.limits import MAX_NAME_LENGTH
from serving.answers import Rank, about
from serving.guard import App
from serving.problems import send_problem

_START = b"page="
_encode = msgspec.json.Encoder().encode


def with_rank_shortcut(app: Litestar) -> App:
    async def shortcut(scope: Any, receive: Any, send: Any) -> None:
        if not (scope.get("path") == "/v1/rank" and scope["method"] == "GET" and _is_plain(scope["query_string"])):
            return await app(scope, receive, send)
        page = unquote_plus(scope["query_string"][len(_START) :].decode())
        try:
            view, (found,) = await app.state.backend.lookups.ranks([page], None)
        except UnavailableError as error:
            return await send_problem(send, 503, str(error), [(b"retry-after", b"1")])
        except Exception:
            return await app(scope, receive, send)  # the handler meets it again, and reports it
        if found.rank is None or found.score is None:
            return await send_problem(send, 404, f"the graph has no page {found.page!r}")
        body = _encode(Rank(found.page, found.rank, found.score, **about(view)))
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    return shortcut


def _is_plain(query: bytes) -> bool:
    return (
        query.startswith(_START)
        and len(_START) < len(query) <= MAX_NAME_LENGTH
        and b"&" not in query
        and query.isascii()
    )
