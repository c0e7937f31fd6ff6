"""Answers well-formed requests for suggestions past the framework, as `serving/shortcuts.py` describes."""

import re
from typing import Any
from urllib.parse import unquote_to_bytes

from litestar import Litestar

from liverank.typeahead.keys import KINDS, Kind
from liverank.typeahead.layout import MAX_LIMIT
from serving.suggest.replies import (
    DEFAULT_LIMIT,
    MAX_TYPED_LENGTH,
    Format,
    Outcome,
    Question,
    outcome,
    reply_to,
    suggesters_of,
)
from serving.suggest.snapshot import Reply
from serving.suggest.suggester import Suggester

_NAMES = frozenset((b"q", b"kind", b"limit", b"format"))
_KINDS = {kind.encode(): kind for kind in KINDS}
_FORMATS: dict[bytes, Format] = {b"json": "json", b"opensearch": "opensearch"}
_LIMITS = {b"%d" % limit: limit for limit in range(1, MAX_LIMIT + 1)}

_parameters = re.compile(rb"(?=[^&])([^&=]*)=?([^&]*)").findall


def _question(query_string: bytes) -> Question | None:
    """None if there is anything to refuse, which the handler then puts into words."""
    given = dict(pairs := _parameters(query_string))
    if len(given) < len(pairs):
        return None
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
    """It keeps the replies, by their query strings."""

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
