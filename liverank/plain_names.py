"""Tells the names that need no check and no parser, which most are.

A plain name is printable ASCII within the limit on length. It is either a word with no `:`, `#` or `+` (as in `#N/A`
and `1.2E+18`), or a URL of a narrow class that the WHATWG rules leave as it is.
"""

from string import ascii_letters, ascii_lowercase, digits

import numpy as np

from liverank.arrays import Bytes, Longs, Mask
from liverank.kernel import inlined, kernel
from liverank.limits import MAX_NAME_LENGTH
from liverank.names import NAME_END, canonical

_WORD, _HOST, _PATH = 1, 2, 4
_PLACES = np.zeros(256, np.uint8)  # where each byte may stand
_PLACES[[byte for byte in range(0x20, 0x7F) if byte not in b":#+"]] |= _WORD
_PLACES[list(f"{ascii_lowercase}{digits}-.".encode())] |= _HOST
_PLACES[list(f"{ascii_letters}{digits}-._~!$&()*+,;=:@/%?".encode())] |= _PATH
_HTTP, _SLASHES, _PUNYCODE, _ENCODED_DOT = (np.frombuffer(part, np.uint8) for part in (b"http", b"://", b"n--", b"%2"))
_S, _A, _Z, _SLASH, _DOT, _SPACE, _PERCENT = b"saz/. %"


def odd_rows(names: list[bytes]) -> Longs:
    """Those that are not plain."""
    ends, is_odd = np.cumsum(np.fromiter(map(len, names), np.int64, len(names)) + 1), np.empty(len(names), np.bool_)
    _judge(np.frombuffer(NAME_END.join([*names, b""]), np.uint8), ends, is_odd)
    return np.flatnonzero(is_odd)


def make_canonical(names: list[bytes]) -> None:
    for row in odd_rows(names).tolist():
        names[row] = canonical(names[row].decode()).encode()


@kernel
def _judge(text: Bytes, ends: Longs, is_odd: Mask) -> None:
    start = 0
    for row, end in enumerate(ends):
        name = text[start : end - 1]
        is_odd[row] = not (0 < len(name) <= MAX_NAME_LENGTH and (_is_plain_url(name) or _is_word(name)))
        start = end


@inlined
def _has(name: Bytes, start: int, part: Bytes) -> bool:
    found = start + len(part) <= len(name)
    for place in range(len(part)):
        found = found and name[start + place] == part[place]
    return found


@inlined
def _all_may_stand(name: Bytes, where: int) -> bool:
    allowed = np.uint8(where)
    for place in range(len(name)):
        allowed = np.uint8(allowed & _PLACES[name[place]])
    return bool(allowed)


@inlined
def _is_word(name: Bytes) -> bool:
    return bool(name[0] != _SPACE and name[-1] != _SPACE and _all_may_stand(name, _WORD))


@inlined
def _is_plain_url(name: Bytes) -> bool:
    if len(name) < 9 or not _has(name, 0, _HTTP) or not _has(name, 4 + (name[4] == _S), _SLASHES):
        return False
    label = end = 7 + (name[4] == _S)
    while end < len(name) and _PLACES[name[end]] & _HOST:
        if _has(name, end, _PUNYCODE) or (name[end] == _DOT and end == label):
            return False
        end += 1
        label = end if name[end - 1] == _DOT else label
    # A last label that starts with a digit may make the host an address.
    return bool(end < len(name) and name[end] == _SLASH and _A <= name[label] <= _Z and _is_plain_path(name[end:]))


@inlined
def _is_plain_path(path: Bytes) -> bool:
    """With no segment that could be `.` or `..`, spelt out or encoded."""
    firsts, seconds, doubtful = path[:-1], path[1:], False
    for place in range(len(firsts)):
        doubtful |= (firsts[place] == _SLASH) & ((seconds[place] == _DOT) | (seconds[place] == _PERCENT))
    for place in range(len(firsts) if doubtful else 0):
        if firsts[place] == _SLASH and (seconds[place] == _DOT or _has(seconds, place, _ENCODED_DOT)):
            return False
    return _all_may_stand(path, _PATH)
