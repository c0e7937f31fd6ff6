"""The quick way through a block of text: where the wanted fields are, and a fingerprint of each.

It takes 64 bytes a step, as masks of quotes, separators and line ends, and makes no strings. It gives up on a block
that has anything to skip or refuse, or a quote in an odd place; `dialect` then reads that block.
"""

import secrets
from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Ids, Ints, Longs
from liverank.files.dialect import SPACES, Dialect
from liverank.kernel import inlined, kernel
from liverank.simd import LANES, bit_count, folded_product, lowest_bit, matches, word_at

PADDING = LANES  # the zeros that must follow a block
ABSENT = -1  # the start of a field that its row is too short to have

_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT, _BACKTICK = b'\t\n\r "#%`'
_ONE, _TOP = np.uint64(1), np.uint64(63)
_SECRET = np.array([secrets.randbits(64) for _ in range(3)], np.uint64)  # so that no file can aim at a collision


class Fields(NamedTuple):
    """The first three are by wanted column, then by row."""

    start: Ints
    end: Ints
    key: Ids
    line: Ints  # of each row, from 0


class _Layout(NamedTuple):
    separator: int
    place: Longs  # for each column of the table, its place among the wanted ones, or -1
    is_literal: bool
    is_spaced: bool
    secret: Ids


def scan(block: Bytes, dialect: Dialect, width: int, columns: list[int]) -> tuple[Fields, int] | None:
    """These columns, and the number of lines. The first column is one that no row of data leaves empty."""
    if max(columns) >= width or len(set(columns)) < len(columns) or len(block) >= 2**31:
        return None
    place = np.full(width, -1)
    place[columns] = range(len(columns))
    lines = _count_lines(block)
    shape = len(columns), lines + 1  # a row may be begun that no LF ends
    fields = Fields(*np.empty((2, *shape), np.int32), np.empty(shape, np.uint64), np.empty(lines + 1, np.int32))  # type: ignore[call-arg]
    layout = _Layout(ord(dialect.separator), place, dialect.is_literal, dialect.separator == SPACES, _SECRET)
    rows = _split(block, layout, fields)
    return None if rows < 0 else (Fields._make(column[..., :rows] for column in fields), lines)


def key_of(field: str) -> int:
    data = field.encode()
    return _key_of(np.frombuffer(bytearray(data + bytes(PADDING)), np.uint8), len(data), _SECRET)


def unquoted(block: Bytes, starts: Ints, ends: Ints, is_literal: bool) -> Bytes:
    """The text of these fields, each closed by a CR, which no field holds."""
    text = np.empty(int((ends - starts).sum()) + len(starts), np.uint8)
    return text[: _unquote(block, starts, ends, is_literal, text)]


@kernel
def _count_lines(block: Bytes) -> int:
    count = 0
    for base in range(0, len(block) - PADDING, LANES):
        count += bit_count(matches(block, base, _LF))
    return count


@kernel
def _split(block: Bytes, layout: _Layout, fields: Fields) -> int:
    """Returns the number of rows, or -1 to give up."""
    row = column = start = line = first_line = 0
    quoted = last_closing = last_cr = np.uint64(0)
    last_edge = _ONE
    for base in range(0, len(block) - PADDING, LANES):
        quotes = np.uint64(0) if layout.is_literal else matches(block, base, _QUOTE)
        separators, lfs = matches(block, base, layout.separator), matches(block, base, _LF)
        crs, edges = matches(block, base, _CR), separators | lfs | quotes
        quoted = _running_parity(quotes) ^ (np.uint64(0) - (quoted >> _TOP))
        closing = quotes & ~quoted
        odd = quotes & quoted & ~(edges << _ONE | last_edge)
        odd |= (closing << _ONE | last_closing) & ~(edges | crs) | (crs << _ONE | last_cr) & ~lfs
        if odd or (layout.is_spaced and quotes | matches(block, base, _TAB)):
            return -1
        last_edge, last_closing, last_cr = edges >> _TOP, closing >> _TOP, crs >> _TOP
        ends = (separators | lfs) & ~quoted
        while ends:
            bit = lowest_bit(ends)
            ends &= ends - _ONE
            end = base + bit
            if column == len(layout.place) or (layout.is_spaced and block[start] <= _SPACE):
                return -1
            if column == 0 and not layout.is_literal and _may_be_skipped(block, start, end):
                return -1
            if layout.place[column] >= 0:
                _note(block, start, end, fields, layout.place[column], row, layout.secret)
            start, column = end + 1, column + 1
            if block[end] == _LF:
                for place in layout.place[column:]:
                    if place >= 0:
                        fields.start[place, row], fields.end[place, row], fields.key[place, row] = ABSENT, ABSENT, 0
                if _is_empty(block, fields.start[0, row], fields.end[0, row]):
                    return -1
                fields.line[row] = first_line
                row, column, first_line = row + 1, 0, line + bit_count(lfs << (_TOP - np.uint64(bit)))
        line += bit_count(lfs)
    return row if start == len(block) - PADDING else -1


@inlined
def _running_parity(bits: np.uint64) -> np.uint64:
    for shift in (1, 2, 4, 8, 16, 32):
        bits ^= bits << np.uint64(shift)
    return bits


@inlined
def _may_be_skipped(block: Bytes, start: int, end: int) -> bool:
    """Whether a row with this first field could be blank, a comment or a code fence."""
    if block[start] == _PERCENT:  # two encoded bytes, as in %C3%81, begin a name
        return not (end - start >= 6 and ord("C") <= block[start + 1] <= ord("F") and block[start + 3] == _PERCENT)
    if block[start] >= 0x80:
        return _is_invisible(block[start], block[start + 1], block[start + 2])
    return bool(block[start] <= _SPACE or block[start] == _HASH or block[start] == _BACKTICK)


@inlined
def _is_invisible(first: int, second: int, third: int) -> bool:
    """Whether these bytes begin a byte-order mark, or one of Unicode's usual spaces."""
    if first == 0xE2 and second == 0x80:
        return bool(third <= 0x8A or 0xA8 <= third <= 0xAF)
    is_wide_space = first == 0xE3 and second == 0x80 and third == 0x80
    return bool((first == 0xC2 and second == 0xA0) or (first == 0xEF and second == 0xBB) or is_wide_space)


@inlined
def _is_empty(block: Bytes, start: int, end: int) -> bool:
    return bool(start == end or (end - start == 2 and block[start] == _QUOTE))


@inlined
def _is_space(byte: int) -> bool:
    return byte <= _SPACE and (byte == _SPACE or byte == _TAB or byte == _CR)  # noqa: SIM109 - as in `fold`


@inlined
def _note(block: Bytes, start: int, end: int, fields: Fields, place: int, row: int, secret: Ids) -> None:
    while start < end and _is_space(block[end - 1]):
        end -= 1
    while start < end and _is_space(block[start]):
        start += 1
    fields.start[place, row], fields.end[place, row] = start, end
    fields.key[place, row] = _fingerprint(block, start, end, secret)


@inlined
def _fingerprint(block: Bytes, start: int, end: int, secret: Ids) -> np.uint64:
    """In the manner of wyhash. As wide as a page's id, so two names are as unlikely to share it."""
    state, length = secret[0], np.uint64(end - start)
    while end - start >= 16:
        state = folded_product(word_at(block, start) ^ secret[1], word_at(block, start + 8) ^ state)
        start += 16
    whole = word_at(block, start) if end - start >= 8 else np.uint64(0)
    part = word_at(block, start + ((end - start) & 8)) & ((_ONE << np.uint64(8 * ((end - start) & 7))) - _ONE)
    key: np.uint64 = folded_product(folded_product(whole ^ secret[1], part ^ state) ^ secret[2], length ^ secret[1])
    return key


@kernel
def _key_of(block: Bytes, length: int, secret: Ids) -> int:
    return _fingerprint(block, 0, length, secret)  # type: ignore[return-value]


@kernel
def _unquote(block: Bytes, starts: Ints, ends: Ints, is_literal: bool, text: Bytes) -> int:
    size = 0
    for row, start in enumerate(starts):
        is_quoted = not is_literal and start < ends[row] and block[start] == _QUOTE
        field, room, is_odd = block[np.int64(start) + is_quoted : ends[row] - is_quoted], text[size:], False
        for at in range(len(field)):
            room[at] = field[at]
            is_odd |= (field[at] == _QUOTE) | (field[at] == _CR)
        at = 0 if is_odd else len(field)
        size += at
        while at < len(field):
            text[size] = field[at]
            size += field[at] != _CR
            at += 2 if is_quoted and field[at] == _QUOTE else 1
        text[size] = _CR
        size += 1
    return size
