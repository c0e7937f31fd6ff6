"""The keys under which a suggestion is filed, and the prefix that typed text stands for.

A suggestion has one key for each of its words, from there to its end. Typed text finds it if a key starts with that.
"""

import re
import unicodedata
from contextlib import suppress
from typing import Literal
from urllib.parse import unquote

from liverank.typeahead.text import query_key

Kind = Literal["queries", "pages"]
KINDS: tuple[Kind, ...] = ("queries", "pages")

MAX_KEYS = 12  # of one suggestion: past that, the words in its middle do not find it
MAX_KEY_LENGTH = 200
_FIRST_KEYS = 4

# On a Korean keyboard these take two strokes. A consonant is one key whether it closes a syllable or opens the next.
_TWO_STROKES = (
    "ㅘㅗㅏ ㅙㅗㅐ ㅚㅗㅣ ㅝㅜㅓ ㅞㅜㅔ ㅟㅜㅣ ㅢㅡㅣ "
    "ㄳㄱㅅ ㄵㄴㅈ ㄶㄴㅎ ㄺㄹㄱ ㄻㄹㅁ ㄼㄹㅂ ㄽㄹㅅ ㄾㄹㅌ ㄿㄹㅍ ㅀㄹㅎ ㅄㅂㅅ"
)

_later_words = re.compile(r"[ \-/(\"\u3001\u30fb]+(?=.)").finditer
_scheme = re.compile(r"\s*https?:/*", re.IGNORECASE).match
_replace_punycode = re.compile(r"\bxn--([a-z0-9-]+)").sub
_replace_separators = re.compile(r"[ /_\-.:,;?&=()]+").sub


def _stroke_table() -> dict[int, str]:
    pairs = {word[0]: word[1:] for word in _TWO_STROKES.split()}
    table = {}
    for jamo in range(0x1100, 0x1200):
        with suppress(KeyError):  # old letters are on no keyboard
            letter = unicodedata.lookup("HANGUL LETTER " + unicodedata.name(chr(jamo)).split(" ", 2)[2])
            table[jamo] = pairs.get(letter, letter)
    return table


_STROKES = _stroke_table()


def _strokes(key: str) -> str:
    """Spells Korean as it is typed, so that a syllable that is still being composed is a prefix of its word."""
    return key if key.isascii() else unicodedata.normalize("NFD", key).translate(_STROKES)


def _decode_label(label: re.Match[str]) -> str:
    with suppress(UnicodeError):
        return label[1].encode().decode("punycode")
    return label[0]


def readable(name: str) -> str:
    """A name as people read it: without a URL's scheme, and without escapes."""
    if scheme := _scheme(name):
        host, slash, path = name[scheme.end() :].partition("/")
        return _replace_punycode(_decode_label, host) + slash + unquote(path)
    return unquote(name)


def typed_prefix(kind: Kind, typed: str) -> str:
    """A trailing space says that the last word is whole. In a page's name, punctuation counts as a space."""
    key = query_key(readable(typed) if kind == "pages" else typed)
    if key and typed[-1].isspace():
        key += " "
    return _strokes(_replace_separators(" ", key).lstrip() if kind == "pages" else key)


def keys_of(kind: Kind, text: str) -> list[str]:
    whole = typed_prefix(kind, text)
    keys = [whole, *[whole[gap.end() :] for gap in _later_words(whole)]] if whole else []
    del keys[_FIRST_KEYS : _FIRST_KEYS - MAX_KEYS]
    return keys if len(whole) <= MAX_KEY_LENGTH else [key[:MAX_KEY_LENGTH] for key in keys]
