"""A HyperLogLog for each of any number of keys, and one for all keys together.

A row is 8 bytes: a key's fingerprint, then a coupon. So a key takes room only for the registers that it uses. A field
that outgrows its limit drops its lowest ranks, and a row with a fingerprint of 0 says up to which.
"""

import numpy as np

from liverank.arrays import Ids
from liverank.sketches.layout import KEYED_PARTS, Kind, field, fingerprint, part_of
from liverank.sketches.registers import RANK_MASK, Coupons, Registers, highest, registers_of
from liverank.sketches.table import Table

MAX_FIELD_ROWS = 65_536
_ALL = 1 << 32  # the id whose fingerprint the rows of all keys together bear


def keyed_field(kind: Kind, key: int | None) -> int:
    return int(field(kind, KEYED_PARTS if key is None else part_of(key, KEYED_PARTS)))


def add_keyed(table: Table, kind: Kind, keys: Ids, coupons: Coupons) -> None:
    """A key of 0 counts only towards all together."""
    known = keys != 0
    heads = field(kind, part_of(keys[known], KEYED_PARTS).astype(np.int64))
    due = table.scatter(heads, fingerprint(keys[known]) << 32 | coupons[known])
    if table.append(keyed_field(kind, None), (np.uint64(_ALL) | coupons).tobytes()):
        due.append(keyed_field(kind, None))
    for head in due:
        table.replace(head, _folded(np.frombuffer(table.joined(head), np.uint64)).tobytes())


def read_keyed(stored: bytes, key: int | None) -> tuple[Registers, int]:
    """The key's registers in one field, and the rank up to which some may be missing."""
    rows = np.frombuffer(stored, np.uint64)
    return registers_of(rows[rows >> 32 == fingerprint(_ALL if key is None else key)]), _level(rows)


def merged_keyed(stored: list[bytes]) -> bytes:
    parts = [np.frombuffer(value, np.uint64) for value in stored]
    level = np.array([max(map(_level, parts))], np.uint64)
    return _folded(np.concatenate([level, *parts])).tobytes()


def _level(rows: Ids) -> int:
    return int(rows[0]) if len(rows) and rows[0] <= RANK_MASK else 0


def _folded(rows: Ids) -> Ids:
    level, rows = _level(rows), highest(rows)
    while len(rows := rows[rows & RANK_MASK > level]) > MAX_FIELD_ROWS:
        level += 1
    return np.concatenate((np.array([level], np.uint64), rows)) if level else rows
