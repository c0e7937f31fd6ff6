"""Suggestions as HTTP replies."""

from typing import Any, Literal, NamedTuple

import msgspec
from litestar import Litestar
from xxhash import xxh3_64_hexdigest

from liverank.typeahead.keys import KINDS, Kind, typed_prefix
from serving.suggest.snapshot import Reply, Snapshot, Suggestions
from serving.suggest.suggester import Suggester

Format = Literal["json", "opensearch"]
Outcome = tuple[int, list[tuple[bytes, bytes]], bytes]  # a status, headers and a body

DEFAULT_LIMIT = 10
MAX_TYPED_LENGTH = 2000
OPENSEARCH_MEDIA_TYPE = "application/x-suggestions+json"

_CACHE_CONTROL = b"cache-control", b"max-age=5"
_JSON, _OPENSEARCH = (b"content-type", b"application/json"), (b"content-type", OPENSEARCH_MEDIA_TYPE.encode())

_encode = msgspec.json.Encoder().encode


class Question(NamedTuple):
    typed: str
    kind: Kind
    limit: int
    format: Format


def suggesters_of(app: Litestar) -> dict[Kind, Suggester]:
    if "suggesters" not in app.state:
        app.state.suggesters = {kind: Suggester(app.state.backend, kind) for kind in KINDS}
    suggesters: dict[Kind, Suggester] = app.state.suggesters
    return suggesters


async def reply_to(question: Question, snapshot: Snapshot) -> Reply:
    typed, kind, limit, format = question
    found = await snapshot.suggest(typed_prefix(kind, typed), limit)
    body = _encode(Suggestions(found) if format == "json" else [typed, [suggestion.text for suggestion in found]])
    etag = b'"%s"' % xxh3_64_hexdigest(body).encode()
    return Reply(body, ((b"etag", etag), _CACHE_CONTROL, _JSON if format == "json" else _OPENSEARCH))


def outcome(reply: Reply, request_headers: Any) -> Outcome:
    """A 304 if the client says that it has the reply."""
    for name, value in request_headers:
        if name == b"if-none-match" and (reply.headers[0][1] in value or value == b"*"):
            return 304, [*reply.headers[:-1]], b""
    return 200, [*reply.headers], reply.body
