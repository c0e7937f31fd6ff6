"""An index of suggestions in Redis.

All keys that start with the same character are in one section, in order, and cut into blocks. A prefix that many keys
have is *common*, and has its top list worked out. Any other prefix lies within three blocks, which the directory
points to. So a lookup is one round trip, and the millions of prefixes that complete to little take no room.

    `S:N`        block N of section S: for each key, a line break and then `key TAB weight TAB text`
    `S>PREFIX`   a top list, best first: for each suggestion, `weight TAB text` and a line break
    `S`          the section's `Directory`

Each is compressed with LZ4, and is a field of the one of `TABLES` hashes that its own hash picks. The hashes have no
hash tag, so they spread over the slots of a Redis Cluster, and no popular letter makes one node busy.
"""

import cramjam
from xxhash import xxh3_64_intdigest

from liverank.codec import Decoder, Record
from liverank.typeahead.keys import Kind
from liverank.typeahead.sieve import Hashes, Sieve
from liverank.view.layout import Keys

TABLES = 64
MAX_LIMIT = 100
BLOCK_KEYS = 64
COMMON_KEYS = 2 * BLOCK_KEYS  # a prefix that more keys have is common
SIEVED_LENGTHS = (3, 4, 5, 6, 8, 11, 15)
LAST = "\U0010ffff"  # sorts after whatever can follow a prefix


class Directory(Record):
    fences: tuple[str, ...]  # the first key of each block
    # For each common prefix, the characters after it: those that make another common prefix, a tab, and the others.
    # One character with no tab follows in all of its keys: then it has no list, since the longer prefix's is the same.
    common: dict[str, str]
    # These two rule out most repairs of a typo, without a look at any block.
    starts: Sieve  # each key's beginnings of `SIEVED_LENGTHS`
    shortened: Hashes  # each common prefix less any one of its characters


class IndexPointer(Record):
    """Names the tables that count."""

    attempt: int
    answers: int  # it reflects all that was there when the requests for runs before this offset were made
    inputs: list[int]  # what it was built from
    sections: int
    fields: int  # in all tables together
    suggestions: int
    newest_ms: int  # the time as of which its weights hold
    started_ms: int
    finished_ms: int


decode_directory = Decoder[Directory](Directory)
decode_index_pointer = Decoder[IndexPointer](IndexPointer)


class SuggestKeys:
    def __init__(self, keys: Keys) -> None:
        self._prefix = keys.prefix + "suggest:"
        self.rules = self._prefix + "rules"

    def pointer(self, kind: Kind) -> str:
        return self._prefix + kind

    def tables(self, kind: Kind, attempt: int) -> list[str]:
        return [f"{self._prefix}{kind}:{attempt}:{table}" for table in range(TABLES)]


def compress(content: bytes) -> bytes:
    return bytes(cramjam.lz4.compress_block(content, mode="high_compression", compression=3))


def decompress(packed: bytes) -> bytes:
    return bytes(cramjam.lz4.decompress_block(packed))


def table_of(field: str) -> int:
    return xxh3_64_intdigest(field.encode()) % TABLES


def section_of(key: str, sections: int) -> int:
    return ord(key[0]) % sections


def block_field(section: int, number: int) -> str:
    return f"{section}:{number}"


def list_field(section: int, prefix: str) -> str:
    return f"{section}>{prefix}"
