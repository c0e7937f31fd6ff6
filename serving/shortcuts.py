"""Answers the commonest requests as their handlers would, as plain ASGI.

The framework takes several times as long over routing and parameters as a lookup does. A shortcut gives None for a
request with anything unusual in it, which the handler then answers or refuses.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import unquote_plus

import msgspec
from litestar import Litestar

from liverank.errors import InputError, UnavailableError
from liverank.limits import MAX_NAME_LENGTH
from serving.answers import rank_answer
from serving.guard import App
from serving.problems import refusal, send_problem
from serving.suggest.replies import Outcome
from serving.suggest.shortcut import SuggestShortcut

Shortcut = Callable[[Any], Awaitable[Outcome | None]]

_PAGE = b"page="
_encode = msgspec.json.Encoder().encode


def with_shortcuts(app: Litestar) -> App:
    shortcuts: dict[str, Shortcut] = {"/v1/rank": partial(_one_rank, app), "/v1/suggest": SuggestShortcut(app).answer}

    async def answer(scope: Any, receive: Any, send: Any) -> None:
        outcome = None
        if (shortcut := shortcuts.get(scope.get("path"))) and scope["method"] == "GET":
            try:
                outcome = await shortcut(scope)
            except (InputError, UnavailableError) as error:
                return await send_problem(send, *refusal(error))
            except Exception:
                pass  # the handler meets it again, and reports it
        if outcome is None:
            return await app(scope, receive, send)
        status, headers, body = outcome
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    return answer


async def _one_rank(app: Litestar, scope: Any) -> Outcome | None:
    query = scope["query_string"]
    is_plain = len(_PAGE) < len(query) <= MAX_NAME_LENGTH and b"&" not in query and query.isascii()
    if not (is_plain and query.startswith(_PAGE)):
        return None
    page = unquote_plus(query[len(_PAGE) :].decode(), errors="strict")
    view, (found,) = await app.state.backend.lookups.ranks([page], None)
    body = _encode(rank_answer(view, found))
    return 200, [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))], body
