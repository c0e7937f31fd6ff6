"""The records of the log, and how a batch of changes is cut into them."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from liverank.arrays import Ids, Longs, select
from liverank.codec import Decoder, Record, encode
from liverank.graph.changes import Batch, Changes, Origin
from liverank.limits import MAX_RECORD_BYTES
from liverank.names import Names, rows_by_partition

_ROWS_PER_BLOCK = MAX_RECORD_BYTES // 45  # 33 bytes a change, 12 its origin

Wave = list[tuple[int, bytes]]  # at most one record for each partition of the log


class NamesBlock(Record, tag=1):
    """Goes to the owner of the names. A name does not imply that its page exists."""

    names: Names


class ChangesBlock(Record, tag=2):
    """Goes to the owner of the sources. Rows from a file have no origin, so they always apply."""

    changes: Changes
    events_partition: int = -1
    origin: Origin | None = None


decode_block = Decoder[NamesBlock | ChangesBlock](NamesBlock | ChangesBlock)


def waves(batch: Batch, partitions: int, events_partition: int = -1, origin: Origin | None = None) -> Iterator[Wave]:
    """The batch's records. Each wave must be acknowledged before the next is sent.

    That puts a name in the log before any link that needs it, and keeps a failed block from being overtaken, which
    would raise the readers' high-water mark past its rows.
    """

    def changes_blocks(rows: Longs) -> Iterator[bytes]:
        for start in range(0, len(rows), _ROWS_PER_BLOCK):
            part = rows[start : start + _ROWS_PER_BLOCK]
            yield encode(ChangesBlock(select(batch.changes, part), events_partition, origin and select(origin, part)))

    for blocks in (
        [_names_blocks(batch.ids, batch.names, rows) for rows in rows_by_partition(batch.ids, partitions)],
        [changes_blocks(rows) for rows in rows_by_partition(batch.changes.source, partitions)],
    ):
        for wave in zip_longest(*blocks):
            yield [(partition, block) for partition, block in enumerate(wave) if block]


def _names_blocks(ids: Ids, names: list[bytes], rows: Longs) -> Iterator[bytes]:
    if not len(rows):
        return
    block = Names.of(ids[rows], [names[row] for row in rows.tolist()])
    if block.ids.nbytes + block.text.nbytes <= MAX_RECORD_BYTES or len(rows) == 1:
        yield encode(NamesBlock(block))
    else:
        for part in np.array_split(rows, min(len(rows), 2 + len(block.text) // MAX_RECORD_BYTES)):
            yield from _names_blocks(ids, names, part)
