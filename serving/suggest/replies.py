"""Suggestions as HTTP replies, and a short way for well-formed requests past the framework's handling of parameters."""

import re
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec
from litestar import Litestar
from xxhash import xxh3_64_hexdigest

from liverank.typeahead.keys import KINDS, Kind, typed_prefix
from liverank.typeahead.layout import MAX_LIMIT
from serving.suggest.snapshot import Reply, Snapshot, Suggestions
from serving.suggest.suggester import Suggester

Format = Literal["json", "opensearch"]
Outcome = tuple[int, list[tuple[bytes, bytes]], bytes]  # a status, headers and a body

DEFAULT_LIMIT = 10
MAX_TYPED_LENGTH = 2000
OPENSEARCH_MEDIA_TYPE = "application/x-suggestions+json"

_CACHE_CONTROL = b"cache-control", b"max-age=5"
_JSON, _OPENSEARCH = (b"content-type", b"application/json"), (b"content-type", OPENSEARCH_MEDIA_TYPE.encode())
_NAMES = frozenset((b"q", b"kind", b"limit", b"format"))
_KINDS = {kind.encode(): kind for kind in KINDS}
_FORMATS: dict[bytes, Format] = {b"json": "json", b"opensearch": "opensearch"}
_LIMITS = {b"%d" % limit: limit for limit in range(1, MAX_LIMIT + 1)}

_encode = msgspec.json.Encoder().encode
_parameters = re.compile(rb"(?:^|&)([^&=]+)=?([^&]*)").findall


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


def _question(query_string: bytes) -> Question | None:
    """None if there is anything to refuse, which the handler then puts into words."""
    given = dict(_parameters(query_string))
    if not _NAMES.issuperset(given) and any(name[:1] != b"_" for name in given.keys() - _NAMES):
        return None
    try:
        typed = unquote_to_bytes(given[b"q"].replace(b"+", b" ")).decode()
        kind, format = _KINDS[given.get(b"kind", b"queries")], _FORMATS[given.get(b"format", b"json")]
        limit = _LIMITS[given[b"limit"]] if b"limit" in given else DEFAULT_LIMIT
    except (KeyError, UnicodeDecodeError):
        return None
    return Question(typed, kind, limit, format) if len(typed) <= MAX_TYPED_LENGTH else None


class SuggestShortcut:
    """See `serving/shortcuts.py`. It also keeps the replies, by their query strings."""

    def __init__(self, app: Litestar) -> None:
        self._app = app
        self._suggesters: dict[Kind, Suggester] = {}

    async def answer(self, scope: Any) -> Outcome | None:
        query_string = scope["query_string"]
        if not (reply := self._cached(query_string)):
            if not (question := _question(query_string)):
                return None
            self._suggesters = self._suggesters or suggesters_of(self._app)
            suggester = self._suggesters[question.kind]
            snapshot = suggester.trusted() or await suggester.snapshot()
            if not (reply := snapshot.replies.get(query_string)):
                snapshot.replies.put(query_string, reply := await reply_to(question, snapshot))
        return outcome(reply, scope["headers"])

    def _cached(self, query_string: bytes) -> Reply | None:
        for suggester in self._suggesters.values():
            if (snapshot := suggester.trusted()) and (reply := snapshot.replies.get(query_string)):
                return reply
        return None
