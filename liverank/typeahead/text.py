"""What counts as the same query.

Punctuation stays, so `c++` is not `c#`. Only the marks that people leave out when they type are dropped: a vowel sign
of Hindi or Thai, or the voicing mark of kana, makes another letter.
"""

import re
import unicodedata

MIN_VISITORS = 3  # before that many have searched for a query, it is somebody's private matter

_OPTIONAL_MARKS = (
    "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff"  # the accents of Latin, Greek and Cyrillic
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points
    "\u0640\u064b-\u065f\u0670"  # Arabic vowels and the stretching stroke
    "\u200c\u200d\ufe00-\ufe0f"  # joiners and variation selectors
)
_INVISIBLE = "\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U0010ffff"

_drop_marks = re.compile(f"[{_OPTIONAL_MARKS}]").sub
_drop_invisible = re.compile(f"[{_INVISIBLE}]").sub
_replace_gaps = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+").sub

# Unicode does not take these apart, but a keyboard without them has a usual stand-in.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2013\u2014", "-")
)


def tidy(text: str) -> str:
    """The text as it is shown: on one line, with single spaces, and with nothing that steers a terminal."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    return unicodedata.normalize("NFC", _replace_gaps(" ", _drop_invisible("", text)).strip())


def query_key(query: str) -> str:
    """Equal for queries that differ only in case, accents and spacing. Searches are partitioned by it."""
    text = tidy(query)
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return tidy(_drop_marks("", apart).translate(_PLAIN))
