"""What Redis holds of a survey: a pointer, and for each partition one hash that is never changed.

    `host/trusted/...`   the fields of a table of ranks (see `liverank.view.layout`), for a level and a seed set
    `page:p7`            bucket 7 of a level's pages, as `PAGE` rows in the order of their ids
    `page:i7`, `page:o7` their strongest links in and out, as `LINK` rows, page after page
    `page:h7`            their ranks in the earlier generations, as floats, each XORed with the one before
    `host:n7`            their names, for sites only, each closed by the byte 0xFF
    `page:m12`           the partition's biggest movers since generation 12
    `page:best`          the references of its best pages

Rows are stored a byte plane at a time and compressed, so bytes that all rows share take no room. A link names its
other end by a reference: that page's cell (its bucket times the number of partitions, plus its partition) in the high
32 bits, and its place in the bucket in the low ones. That comes to 3 or 4 bytes, where an id would take 8.
"""

from typing import Any, NamedTuple

import numpy as np
from cramjam import zstd
from numpy.typing import NDArray

from liverank.arrays import Floats, Ids, Longs
from liverank.codec import Decoder, Record
from liverank.level_names import Level
from liverank.survey.plan import Keep
from liverank.view.layout import Keys, Summary, buckets_of

Rows = NDArray[Any]

# A page that has gone keeps its row, with position 0, for as long as it has a history. Ranks are unnormalised.
PAGE = np.dtype(
    [
        ("id", "<u8"),
        ("rank", "<f8"),
        ("position", "<u4"),
        ("in_count", "<u4"),
        ("out_count", "<u4"),
        ("out_weight", "<f8"),
        ("restart", "<f8"),
        ("declared", "?"),
    ]
)
LINK = np.dtype([("ref", "<u8"), ("weight", "<f8")])  # the weight is negated for nofollow
MAX_MOVERS = 100
_MOST_PER_BUCKET = 128  # on average: enough to compress, and still quick to unpack for one page
_PLACE_BITS = np.uint64(32)


class SurveyKeys(NamedTuple):
    keys: Keys

    @property
    def pointer(self) -> str:
        return self.keys.prefix + "survey"

    def tables(self, partitions: int, attempt: int) -> list[str]:
        return [f"{self.keys.prefix}{{{number}}}:survey:{attempt}" for number in range(partitions)]


def ranks_field(level: Level, seeds: str, field: int | str) -> str:
    return f"{level}/{seeds}/{field}"


def index_field(level: Level, kind: str, number: int | str = "") -> str:
    return f"{level}:{kind}{number}"


class Generation(Record):
    number: int
    as_of_ms: int
    total: float  # of its unnormalised ranks
    error_bound: float


class Ranking(Record):
    level: Level
    seeds: str  # the name of the set; empty for the plain ranks
    seeds_found: int
    error_bound: float
    summaries: list[Summary]


class LevelIndex(Record):
    bits: int
    pages: int
    links: int
    generations: list[Generation]  # the last is the one surveyed


class SurveyPointer(Record):
    """Names the tables that count, and says what they hold."""

    instance: str
    attempt: int
    base_attempt: int
    plan_offset: int
    answers: int
    generation: int
    cut: list[int]
    damping: float
    restart: float  # of a new page
    keep: Keep
    seed_sets: list[str]
    rankings: list[Ranking]
    indexes: dict[Level, LevelIndex]
    field_counts: list[int]


decode_survey_pointer = Decoder[SurveyPointer](SurveyPointer)


def index_bits(pages: int, partitions: int) -> int:
    return max(1, (pages // partitions // _MOST_PER_BUCKET).bit_length())


def cells_of_ids(ids: Ids, bits: int, partitions: int) -> Longs:
    cells: Longs = buckets_of(ids, bits) * partitions + (ids % np.uint64(partitions)).astype(np.int64)
    return cells


def references(cells: Longs, places: Longs) -> Ids:
    refs: Ids = cells.astype(np.uint64) << _PLACE_BITS | places.astype(np.uint64)
    return refs


def cells_and_places(refs: Ids) -> tuple[Longs, Longs]:
    return (refs >> _PLACE_BITS).astype(np.int64), refs.astype(np.uint32).astype(np.int64)


def pack_rows(rows: Rows) -> bytes:
    """Takes an array of records, or one with a row of numbers for each page."""
    return bytes(zstd.compress(np.ascontiguousarray(rows).view(np.uint8).reshape(len(rows), -1).T.tobytes(), level=1))


def unpack_rows(packed: bytes, dtype: np.dtype[Any], columns: int = 1) -> Rows:
    """The rows' items, one after another."""
    planes = np.frombuffer(bytes(zstd.decompress(packed)) if packed else b"", np.uint8)
    return np.frombuffer(planes.reshape(dtype.itemsize * columns, -1).T.tobytes(), dtype)


def history_rows(columns: list[NDArray[np.float32]]) -> Rows:
    """A rank that has hardly moved shares its high bytes with the one before, so those become zeros."""
    rows = np.stack(columns, axis=1).view(np.uint32)
    rows[:, 1:] ^= rows[:, :-1].copy()
    return rows


def earlier_ranks(packed: bytes, generations: int, place: int) -> NDArray[np.float32]:
    """One page's, from its bucket of `history_rows`."""
    row = unpack_rows(packed, np.dtype("<u4"), generations).reshape(-1, generations)[place]
    ranks: NDArray[np.float32] = np.bitwise_xor.accumulate(row).view(np.float32)
    return ranks


def shares_of(weight: Floats, out_weight: Floats) -> Floats:
    """The part of its source's passed rank that each link carries."""
    shares: Floats = np.divide(weight, out_weight, out=np.zeros(len(weight)), where=weight > 0)
    return shares
