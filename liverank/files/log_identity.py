"""Names a log's rows by their content, so that a row counts once however often, and in whatever form, it is read.

Rows are numbered from 1 and given a key. The service ignores a row if it has had that number, or a higher one, under
the same key.
"""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import NamedTuple

import polars as pl
from xxhash import xxh3_128


class Stretch(NamedTuple):
    key: str
    first_row: int
    rows: pl.DataFrame


def growing(batches: Iterable[pl.DataFrame]) -> Iterator[Stretch]:
    """For a log that may be read again when it is longer.

    Rows 1, 2, 4, 8 and so on each start a key, which is the hash of the log up to and with that row. Adding rows
    changes no key, and two logs that merely begin alike soon have different ones.
    """
    content, row, key = xxh3_128(), 1, ""
    for batch in batches:
        while batch.height:
            room = 2 ** row.bit_length() - row
            rows, batch = batch.head(room), batch.slice(room)
            content.update(_text(rows.head(1)))
            key = content.hexdigest() if row.bit_count() == 1 else key
            content.update(_text(rows.slice(1)))
            yield Stretch(key, row, rows)
            row += rows.height


def whole(batches: Iterable[pl.DataFrame]) -> Iterator[Stretch]:
    """For rows without times, where different lists may well begin alike. The key is the hash of them all."""
    content, count, row = xxh3_128(b"whole"), 0, 1
    with TemporaryFile(prefix="liverank-") as spool:
        for batch in batches:
            if batch.height:
                content.update(_text(batch))
                pickle.dump(batch, spool)
                count += 1
        spool.seek(0)
        for _ in range(count):
            batch = pickle.load(spool)
            yield Stretch(content.hexdigest(), row, batch)
            row += batch.height


def _text(rows: pl.DataFrame) -> bytes:
    return rows.write_csv(include_header=False, float_scientific=True, float_precision=15).encode()
