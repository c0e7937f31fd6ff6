"""Which suggestions are hidden. A rule holds for both kinds, whatever the case and accents, until it is lifted."""

import re
from collections.abc import Iterable
from typing import Literal

from liverank.codec import Decoder, Record
from liverank.errors import InputError
from liverank.typeahead.keys import readable
from liverank.typeahead.text import query_key

MAX_RULES = 10_000
MAX_RULE_LENGTH = 500

Action = Literal["delete", "block"]  # one suggestion, or all that have these words

# Chinese, Japanese and Thai put no space between words, and Korean joins particles to them.
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff"
_words = re.compile(f"[{_UNSPACED}+#]|[^{_UNSPACED} -/:-@[-`{{-~\u00a1-\u00bf\u2000-\u2e7f]+").findall


class Rules(Record):
    offset: int  # how far they reflect their topic
    deleted: list[str]
    blocked: list[str]


NO_RULES = Rules(0, [], [])
decode_rules = Decoder[Rules](Rules)


def rule_text(action: Action, text: str) -> str:
    """The form in which a rule is kept."""
    key = query_key(text)
    if not (key and len(key) <= MAX_RULE_LENGTH):
        raise InputError(f"the text of a rule takes 1 to {MAX_RULE_LENGTH} characters, not {len(key)}")
    if action == "block" and not _phrase(key):
        raise InputError(f"{text!r} has no word to block")
    return key


def _phrase(text: str) -> tuple[str, ...]:
    return tuple(_words(query_key(readable(text))))


class Filter:
    def __init__(self, deleted: Iterable[str], blocked: Iterable[str]) -> None:
        self._deleted = set(deleted)
        self._phrases = set(map(_phrase, blocked))
        self._first_words = {phrase[0] for phrase in self._phrases}
        self._lengths = set(map(len, self._phrases))
        self.has_rules = bool(self._deleted or self._phrases)

    def hides(self, text: str) -> bool:
        if self._deleted and query_key(text) in self._deleted:
            return True
        words = _phrase(text) if self._phrases else ()
        return not self._first_words.isdisjoint(words) and any(
            words[start : start + length] in self._phrases for start in range(len(words)) for length in self._lengths
        )
