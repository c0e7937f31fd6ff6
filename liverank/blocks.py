"""The records of the log, and how a batch of changes is cut into them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from secrets import randbits
from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Ids, Longs, select
from liverank.codec import Decoder, Record, check_rows, encode
from liverank.graph.changes import LISTED, Batch, Changes, Origin
from liverank.limits import MAX_RECORD_BYTES
from liverank.names import Names, rows_by_partition
from liverank.record_checks import check_names

_ROWS_PER_BLOCK = MAX_RECORD_BYTES // 45  # 33 bytes a change, 12 its origin

Wave = list[tuple[int, bytes]]  # at most one record of each kind for each partition of the log


class LogRecord(NamedTuple):
    offset: int
    timestamp: int
    value: bytes


class Errand(NamedTuple):
    """What a writer has sent names ahead for. They are held until it starts an errand past this one's `last`."""

    writer: int  # a partition of the events topic, or a random negative number for a batch from a file
    first: int = 0  # offsets in the events topic
    last: int = 0


class NamesBlock(Record, tag=1):
    """Goes to the owner of the names. A name does not imply that its page exists."""

    names: Names
    errand: Errand

    def __post_init__(self) -> None:
        check_names(self.names)


class ChangesBlock(Record, tag=2):
    """Goes to the owner of the sources. Rows from a file have no origin, so they always apply."""

    changes: Changes
    events_partition: int = -1
    origin: Origin | None = None

    def __post_init__(self) -> None:
        check_rows(*self.changes, *(self.origin or ()))


class HostLinksBlock(Record, tag=3):
    """Ids of hosts that link to other hosts, each pair once. Goes to the owner of the target hosts."""

    source_hosts: Ids
    target_hosts: Ids

    def __post_init__(self) -> None:
        check_rows(self.source_hosts, self.target_hosts)


Block = NamesBlock | ChangesBlock | HostLinksBlock

decode_block = Decoder[Block](Block)


def as_waves(blocks: Sequence[Iterable[bytes]]) -> Iterator[Wave]:
    """From each partition's blocks, in their order."""
    for wave in zip_longest(*blocks):
        yield [(partition, block) for partition, block in enumerate(wave) if block]


def waves(batch: Batch, partitions: int, events_partition: int = -1, origin: Origin | None = None) -> Iterator[Wave]:
    """The batch's records. Each wave must be acknowledged before the next is sent.

    That puts a name in the log before any link that needs it, and keeps a failed block from being overtaken, which
    would raise the readers' high-water mark past its rows.
    """

    def changes_blocks(rows: Longs) -> Iterator[bytes]:
        while len(rows):
            part, rows = np.split(rows, [_block_length(batch.changes.action[rows[: _ROWS_PER_BLOCK + 1]])])
            yield encode(ChangesBlock(select(batch.changes, part), events_partition, origin and select(origin, part)))

    errand = Errand(events_partition, *origin.offset[[0, -1]].tolist()) if origin else Errand(-1 - randbits(62))
    owners = rows_by_partition(batch.ids, partitions)
    names = as_waves([_names_blocks(batch.ids, batch.names, rows, errand) for rows in owners])
    hosts = as_waves(_host_links_blocks(batch, partitions))
    yield from ([*named, *linked] for named, linked in zip_longest(names, hosts, fillvalue=()))
    yield from as_waves([changes_blocks(rows) for rows in rows_by_partition(batch.changes.source, partitions)])
    if not origin:
        done = encode(NamesBlock(Names.of(batch.ids[:0], []), Errand(errand.writer, 1, 1)))
        yield [(partition, done) for partition, rows in enumerate(owners) if len(rows)]


def _block_length(actions: Bytes) -> int:
    """Keeps a page's list of links in one block if it can, so that readers see which of the links are new."""
    starts = np.flatnonzero(actions[1:] != LISTED)
    return int(starts[-1]) + 1 if len(actions) > _ROWS_PER_BLOCK and len(starts) else _ROWS_PER_BLOCK


def _host_links_blocks(batch: Batch, partitions: int) -> list[list[bytes]]:
    from liverank.host_links import host_links  # numba is slow to import, and the API has no use for it

    source_hosts, target_hosts = host_links(batch)
    return [
        [
            encode(HostLinksBlock(source_hosts[part], target_hosts[part]))
            for part in np.split(rows, range(_ROWS_PER_BLOCK, len(rows), _ROWS_PER_BLOCK))
            if len(part)
        ]
        for rows in rows_by_partition(target_hosts, partitions)
    ]


def _names_blocks(ids: Ids, names: list[bytes], rows: Longs, errand: Errand) -> Iterator[bytes]:
    if not len(rows):
        return
    block = Names.of(ids[rows], [names[row] for row in rows.tolist()])
    if block.ids.nbytes + block.text.nbytes <= MAX_RECORD_BYTES or len(rows) == 1:
        yield encode(NamesBlock(block, errand))
    else:
        for part in np.array_split(rows, min(len(rows), 2 + len(block.text) // MAX_RECORD_BYTES)):
            yield from _names_blocks(ids, names, part, errand)
